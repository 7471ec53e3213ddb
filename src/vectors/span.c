#include "vectors/span.h"

#include "backend/kernels/krylov.h"
#include "base/arithmetic.h"

/* Vectors that lie a multiple of a page apart would crowd into the same sets of the cache. */
enum { DOUBLES_PER_PAGE = 512, STAGGER = 32 };
enum { NEWEST = 2, WIDEST_BLOCK = 16 };

ritz_status vector_add(double alpha, block x, double beta, block y)
{
    return vector_combine(alpha, x, 0, (block){0}, beta, y);
}

ritz_status vector_combine(double alpha, block x, double beta, block y, double gamma, block z)
{
    return KERNEL_OF(z.space->backend, krylov, combine, z.space->local * z.width, alpha, x.data, beta, y.data,
                     gamma, z.data);
}

ritz_status vector_clear(block x)
{
    return KERNEL(x.space->backend, fill, 0, 0, block_view(x));
}

ritz_status sum_on_backend(const row_space *space, scalar *values, int count)
{
    if (!space->group)
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    scalar *host = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    TRY(backend_download(space->backend, values, host, (size_t)count * sizeof *host));
    TRY(space->sum(space->group, (double *)host, SCALAR_PARTS * count));
    return backend_upload(space->backend, host, values, (size_t)count * sizeof *host);
}

ritz_status span_create(scope *s, const row_space *space, int capacity, span *v)
{
    backend *b = space->backend;
    int64_t stride = round_up(space->local, STAGGER);
    stride += stride % DOUBLES_PER_PAGE == 0 ? STAGGER : 0;
    *v = (span){.space = space,
                .vectors = {NEW_ON(b, s, scalar, stride * capacity), capacity, space->local, stride}};
    v->first_pass = NEW_ON(b, s, scalar, capacity + 1);
    v->second_pass = NEW_ON(b, s, scalar, capacity + 1);
    return s->status;
}

static ritz_status project(const span *v, view rows, const scalar *parts, scalar *w, scalar *dots)
{
    TRY(KERNEL_OF(v->space->backend, krylov, project, rows, parts, w, dots));
    return sum_on_backend(v->space, dots, (int)rows.rows + 1);
}

/* Classical Gram–Schmidt twice, in three passes over the basis. */
ritz_status span_orthonormalize(const span *v, int j, scalar *column)
{
    backend *b = v->space->backend;
    const view before = view_rows(v->vectors, 0, j);
    scalar *w = span_vector(v, j).data;
    TRY(project(v, before, NULL, w, column));
    TRY(project(v, before, column, w, v->second_pass));
    return KERNEL_OF(b, krylov, normalize, before, column, v->second_pass, w);
}

/* A product lies mostly along the newest vectors. With those taken out first, one pass of Gram–Schmidt seldom
 * cancels enough to need a second. */
ritz_status span_orthonormalize_now(const span *v, int j, scalar *column)
{
    backend *b = v->space->backend;
    const int count = (int)least(j, NEWEST);
    const view before = view_rows(v->vectors, 0, j), newest = view_rows(v->vectors, j - count, count);
    const size_t bytes = (size_t)(j + 1) * sizeof *column;
    scalar *w = span_vector(v, j).data, along_newest[NEWEST];
    double taken = 0;
    TRY(project(v, newest, NULL, w, v->first_pass));
    TRY(project(v, newest, v->first_pass, w, v->second_pass));
    TRY(backend_download(b, v->first_pass, along_newest, (size_t)count * sizeof *column));
    TRY(project(v, before, NULL, w, v->first_pass));
    TRY(backend_download(b, v->first_pass, column, bytes));
    for (int i = 0; i < j; i++)
        taken += scalar_abs_squared(column[i]);
    const bool once = taken < 0.2 * scalar_real(column[j]);
    TRY(once ? KERNEL(b, fill, 0, 0, view_packed(v->second_pass, 1, j + 1))
             : project(v, before, v->first_pass, w, v->second_pass));
    scalar *sums = once ? v->second_pass : v->first_pass, *last = once ? v->first_pass : v->second_pass;
    TRY(KERNEL_OF(b, krylov, normalize, before, sums, last, w));
    TRY(backend_download(b, sums, column, bytes));
    for (int i = 0; i < count; i++)
        column[j - count + i] += along_newest[i];
    return RITZ_OK;
}

ritz_status span_project_block(const span *v, int first, int count, scalar *along)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->space->backend;
    const view before = view_rows(v->vectors, 0, first), w = view_rows(v->vectors, first, count);
    const view passes[] = {view_create(b, &temporary, count, first),
                           view_create(b, &temporary, count, first)};
    TRY(temporary.status);
    for (int pass = 0; pass < LENGTH(passes); pass++) {
        TRY(KERNEL(b, gemm, 1, AS_IS, w, TRANSPOSED, before, 0, passes[pass]));
        TRY(sum_on_backend(v->space, passes[pass].data, count * first));
        TRY(KERNEL(b, gemm, -1, AS_IS, passes[pass], AS_IS, before, 1, w));
    }
    TRY(KERNEL(b, add, 1, passes[0], 1, passes[1]));
    return backend_download(b, passes[1].data, along, (size_t)count * (size_t)first * sizeof *along);
}

ritz_status span_dots(const span *v, int count, block w, scalar *dots)
{
    backend *b = v->space->backend;
    TRY(KERNEL_OF(b, krylov, project, view_rows(v->vectors, 0, count), NULL, w.data, v->second_pass));
    TRY(backend_download(b, v->second_pass, dots, (size_t)(count + 1) * sizeof *dots));
    return v->space->sum(v->space->group, (double *)dots, SCALAR_PARTS * (count + 1L));
}

ritz_status span_take_out(const span *v, int count, const double *lengths, block w)
{
    LOCAL_SCOPE(temporary);
    scalar *dots = NEW(&temporary, scalar, count + 1);
    TRY(temporary.status);
    TRY(span_dots(v, count, w, dots));
    for (int j = 0; j < count; j++)
        dots[j] /= lengths[j] * lengths[j];
    TRY(backend_upload(v->space->backend, dots, v->first_pass, (size_t)count * sizeof *dots));
    return project(v, view_rows(v->vectors, 0, count), v->first_pass, w.data, v->second_pass);
}

/* Each row of `to` becomes the image of that of `from`. */
static ritz_status apply_to_rows(const row_space *space, const linear_operator *op, view from, view to)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, space, (int)from.rows),
                y = block_create(&temporary, space, (int)from.rows);
    TRY(temporary.status);
    TRY(KERNEL(space->backend, gather, FLIPPED, from, NULL, block_view(x)));
    TRY(operator_apply(op, x, y));
    return KERNEL(space->backend, gather, FLIPPED, block_view(y), NULL, to);
}

ritz_status span_apply(const span *v, int first, int count, const linear_operator *op, int to)
{
    for (int done = 0; done < count; done += WIDEST_BLOCK) {
        const view rows = view_rows(v->vectors, first + done, least(WIDEST_BLOCK, count - done));
        TRY(apply_to_rows(v->space, op, rows, view_rows(v->vectors, to + done, rows.rows)));
    }
    return RITZ_OK;
}

ritz_status span_project_operator(const span *v, int count, const linear_operator *op, scalar *h, int pitch)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->space->backend;
    const view images = view_create(b, &temporary, least(WIDEST_BLOCK, count), v->space->local),
               dots = view_create(b, &temporary, count, pitch);
    TRY(temporary.status);
    TRY(KERNEL(b, fill, 0, 0, dots));
    for (int first = 0; first < count; first += WIDEST_BLOCK) {
        const view some = view_rows(images, 0, least(WIDEST_BLOCK, count - first));
        TRY(apply_to_rows(v->space, op, view_rows(v->vectors, first, some.rows), some));
        TRY(KERNEL(b, gemm, 1, AS_IS, some, TRANSPOSED, view_rows(v->vectors, 0, count), 0,
                   view_part(dots, first, some.rows, 0, count)));
    }
    TRY(backend_download(b, dots.data, h, (size_t)count * (size_t)pitch * sizeof *h));
    return v->space->sum(v->space->group, (double *)h, SCALAR_PARTS * (int64_t)count * pitch);
}

ritz_status span_combine(const span *v, int first, int count, const scalar *c, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->space->backend;
    const scalar *coefficients = backend_borrow(b, &temporary, c, (int64_t)count * y.width, sizeof *c);
    TRY(temporary.status);
    return KERNEL(b, gemm, 1, FLIPPED, view_rows(v->vectors, first, count), AS_IS,
                  view_packed(coefficients, count, y.width), 0, block_view(y));
}

ritz_status span_rotate(const span *v, int first, int count, const scalar *c, int kept)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->space->backend;
    const int64_t n = v->space->local, panel_rows = least(n, b->tuning->span_rotation_rows);
    const scalar *coefficients = backend_borrow(b, &temporary, c, (int64_t)count * kept, sizeof *c);
    const view storage = view_create(b, &temporary, panel_rows, kept);
    TRY(temporary.status);
    for (int64_t top = 0; top < n && kept > 0; top += panel_rows) {
        const view panel = view_rows(storage, 0, least(panel_rows, n - top));
        TRY(KERNEL(b, gemm, 1, FLIPPED, view_part(v->vectors, first, count, top, panel.rows), AS_IS,
                   view_packed(coefficients, count, kept), 0, panel));
        TRY(KERNEL(b, gather, FLIPPED, panel, NULL, view_part(v->vectors, first, kept, top, panel.rows)));
    }
    return RITZ_OK;
}
