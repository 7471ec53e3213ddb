#include <inttypes.h>
#include <stdio.h>

#include "precond/method.h"

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    const precond *p = state;
    (void)mode;
    return p->method->apply(p, x, y);
}

static ritz_status take_matrix(precond *p, const resident_matrix *a)
{
    scope_close(p->numbers);
    p->a = a->sparse;
    return a->dense.data ? csr_from_dense(p->numbers, p->backend, a->dense, &p->a) : RITZ_OK;
}

ritz_status precond_create(scope *s, const resident_matrix *a, const row_space *space,
                           const precond_options *options, precond **result)
{
    static const precond_method *const methods[PRECOND_AMG + 1] = {[PRECOND_JACOBI] = &jacobi_method};
    precond *p = NEW(s, precond, 1);
    scope *memory = scope_child(s), *numbers = scope_child(s);
    TRY(s->status);
    *p = (precond){.method = methods[options->kind],
                   .options = *options,
                   .space = space,
                   .backend = space->backend,
                   .memory = memory,
                   .numbers = numbers,
                   .op = {apply, p},
                   .name = "none"};
    *result = p;
    if (options->kind == PRECOND_NONE)
        return RITZ_OK;
    if (!p->method)
        return FAIL(RITZ_BAD_INPUT, "this preconditioner is not built yet");
    TRY(take_matrix(p, a));
    TRY(p->method->analyse(p));
    return p->method->compute(p);
}

ritz_status precond_refresh(precond *p, const resident_matrix *a)
{
    if (!p->method)
        return RITZ_OK;
    const csr_view before = p->a;
    TRY(take_matrix(p, a));
    if (p->a.rows != before.rows || p->a.entries != before.entries) {
        p->a = before;
        return FAIL(RITZ_BAD_INPUT,
                    "the preconditioner was set up for another pattern, of %" PRId64 " rows and %" PRId64
                    " entries",
                    before.rows, before.entries);
    }
    return p->method->compute(p);
}

const linear_operator *precond_operator(const precond *p)
{
    return p->method ? &p->op : NULL;
}

const double *precond_diagonal(const precond *p)
{
    return p->diagonal;
}

const char *precond_name(const precond *p)
{
    return p->name;
}
