/* The check of a whole spectrum, which is a few GEMMs. Only a few numbers for each vector reach the host. */
#include "eigen/verify/verify.h"

enum { NARROWEST_CHUNK = 1024, WIDEST_CHUNK = 2048 };

/* A row for each of these, with a column for each vector. */
enum { QUOTIENT, LENGTH_SQUARED, RESIDUAL_SQUARED, OVERLAP_BEFORE, OVERLAP_WITHIN, MEASURES };

static ritz_status measure_chunk(const found_set *found, int first, block x, block product, view measures)
{
    backend *b = found->problem->space->backend;
    const view own = block_view(x), work = block_view(product);
    const view before = view_rows(work, 0, first), within = view_rows(work, first, x.width);
    TRY(block_copy(block_columns(found->locked.storage, first, x.width), x));
    TRY(operator_apply(found->problem->stiffness, x, product));
    TRY(KERNEL(b, column_dots, own, work, view_at(measures, QUOTIENT, first)));
    TRY(KERNEL(b, column_dots, own, own, view_at(measures, LENGTH_SQUARED, first)));
    TRY(KERNEL(b, add_scaled_columns, own, view_at(measures, QUOTIENT, first), -1, work));
    TRY(KERNEL(b, column_dots, work, work, view_at(measures, RESIDUAL_SQUARED, first)));
    TRY(KERNEL(b, fill, 0, 0, before));
    TRY(KERNEL(b, fill, 0, 1, within));
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, block_view(block_columns(found->locked.storage, 0, first + x.width)),
               AS_IS, own, -1, view_rows(work, 0, first + x.width)));
    TRY(KERNEL(b, column_dots, before, before, view_at(measures, OVERLAP_BEFORE, first)));
    return KERNEL(b, column_dots, within, within, view_at(measures, OVERLAP_WITHIN, first));
}

static double measured(view measures, int which, int column)
{
    return scalar_real(*view_at(measures, which, column));
}

ritz_status verify_measure_whole(found_set *found, double norm)
{
    LOCAL_SCOPE(temporary);
    backend *b = found->problem->space->backend;
    const int n = found->problem->goal.count,
              chunk = (int)least(n, n < 4 * WIDEST_CHUNK ? NARROWEST_CHUNK : WIDEST_CHUNK);
    const block x = block_create(&temporary, found->problem->space, chunk),
                product = block_create(&temporary, found->problem->space, chunk);
    const view measures = view_create(b, &temporary, MEASURES, n);
    const view on_host = view_packed(NEW(&temporary, scalar, (int64_t)MEASURES * n), MEASURES, n);
    TRY(temporary.status);
    for (int first = 0; first < n; first += chunk) {
        const int width = (int)least(chunk, n - first);
        TRY(measure_chunk(found, first, block_reshape(x, width), block_reshape(product, width), measures));
    }
    TRY(backend_download(b, measures.data, on_host.data, (size_t)MEASURES * (size_t)n * sizeof(scalar)));
    for (int c = 0; c < n; c++) {
        const double overlap =
            2 * measured(on_host, OVERLAP_BEFORE, c) + measured(on_host, OVERLAP_WITHIN, c);
        found->pairs[c] =
            (pair){.value = measured(on_host, QUOTIENT, c) / measured(on_host, LENGTH_SQUARED, c),
                   .residual = sqrt(measured(on_host, RESIDUAL_SQUARED, c)),
                   .bound = DBL_EPSILON * norm,
                   .overlap = overlap,
                   .is_oblique = !(sqrt(overlap) <= ORTHOGONALITY_LIMIT)};
    }
    verify_set_scales(found, n);
    return RITZ_OK;
}
