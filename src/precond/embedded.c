#include "precond/embedded.h"

#include "matrix/embed.h"

struct embedded_precond {
    row_space space;
    scope *values;
    precond *real;
};

static ritz_status embed(embedded_precond *p, const matrix *a, resident_matrix **resident)
{
    matrix *real = NULL;
    scope_close(p->values);
    TRY(matrix_embed(p->values, a, &real));
    return resident_create(p->values, p->space.backend, real, resident);
}

ritz_status embedded_precond_create(scope *s, backend *b, const matrix *a, const precond_options *options,
                                    embedded_precond **result)
{
    embedded_precond *p = *result = NEW(s, embedded_precond, 1);
    scope *values = scope_child(s);
    TRY(s->status);
    *p = (embedded_precond){.space = row_space_whole(b, 2 * a->rows), .values = values};
    precond_options real = *options;
    if (real.kind == PRECOND_JACOBI && !real.symmetric)
        real = (precond_options){.kind = PRECOND_BLOCK_JACOBI, .block_size = 2};
    real.coordinates = NULL; /* they are for elasticity */
    resident_matrix *resident = NULL;
    TRY(embed(p, a, &resident));
    return precond_create(s, resident, &p->space, &real, &p->real);
}

ritz_status embedded_precond_refresh(embedded_precond *p, const matrix *a)
{
    resident_matrix *resident = NULL;
    TRY(embed(p, a, &resident));
    return precond_refresh(p->real, resident);
}

const char *embedded_precond_name(const embedded_precond *p)
{
    return precond_name(p->real);
}

/* A complex row of the block becomes a row of real parts and a row of imaginary ones, and the other way. */
ritz_status embedded_precond_apply(const embedded_precond *p, int width, const double *x, double *y)
{
    LOCAL_SCOPE(temporary);
    const block in = {&p->space, (double *)x, width, width}, out = {&p->space, y, width, width};
    if (width == 1)
        return operator_apply(precond_operator(p->real), in, out);
    const row_space rows = row_space_whole(p->space.backend, p->space.local / 2);
    const block work = block_create(&temporary, &p->space, width), wide = {&rows, y, 2 * width, 2 * width};
    int32_t *apart = NEW(&temporary, int32_t, wide.width), *together = NEW(&temporary, int32_t, wide.width);
    TRY(temporary.status);
    for (int32_t j = 0; j < wide.width; j++) {
        together[j] = j / 2 + j % 2 * width;
        apart[together[j]] = j;
    }
    TRY(block_gather((block){&rows, in.data, wide.width, wide.width}, apart, wide));
    TRY(operator_apply(precond_operator(p->real), out, work));
    return block_gather((block){&rows, work.data, wide.width, wide.width}, together, wide);
}
