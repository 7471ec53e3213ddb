/* The count that some loads need. It is not known beforehand, so it grows as pairs are found. */
#include "eigen/strategies/strategies.h"

enum { MOST_GROWTH = 3 };

/* Sums of squares in the order of the values. `needed` stays 0 unless they reach 1 for every load. */
static ritz_status add_up(const found_set *found, int *needed, double *least_sum)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = found->problem;
    const int width = (int)p->options.load_count, count = (int)least(found->locked.size, p->goal.count);
    const block loads = block_create(&temporary, p->space, width);
    scalar *products = NEW(&temporary, scalar, (int64_t)found->locked.size * width);
    double *sums = NEW_ZEROS(&temporary, double, width);
    int32_t *order = NULL;
    TRY(found_rank(found, &temporary, &order));
    TRY(block_upload_real(p->options.loads, loads));
    TRY(block_inner(basis_vectors(&found->locked), loads, products));
    for (int rank = 0; rank < count && *needed == 0; rank++) {
        *least_sum = INFINITY;
        for (int c = 0; c < width; c++) {
            sums[c] += ldexp(scalar_abs_squared(products[order[rank] * width + c]), -p->mass_exponent);
            *least_sum = fmin(*least_sum, sums[c]);
        }
        *needed = *least_sum >= 1 ? rank + 1 : 0;
    }
    return RITZ_OK;
}

ritz_status loads_count(const eigen_run *run, int *count)
{
    const eigenproblem *p = run->problem;
    const int64_t limit = least(p->options.count, p->mass ? p->rows_with_mass : p->space->global);
    double least_sum = 0;
    *count = 0;
    TRY(add_up(&run->found, count, &least_sum));
    if (*count > 0)
        return RITZ_OK;
    const double growth =
        run->plan.method == RITZ_METHOD_DENSE ? INFINITY : fmin(MOST_GROWTH, 0.8 + 1 / least_sum);
    const bool has_run_out = run->found.locked.size < p->goal.count;
    *count = has_run_out ? run->found.locked.size : (int)fmin(ceil(growth * p->goal.count), (double)limit);
    return RITZ_OK;
}
