/* The whole spectrum of a matrix that need not be symmetric, by LAPACK on the host. */
#include "backend/steps/step.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/sort.h"
#include "eigen/strategies/general.h"
#include "sparse/summary.h"

/* Past this order LAPACK's 32-bit indices into the matrix overflow. */
enum { LARGEST_ORDER = 46340 };

/* Past this ratio of the rows only vectors can show that the small values are right. */
static const double drowning_rows = 1e6;

typedef enum { BALANCED, AS_GIVEN, WITH_INVERSE } dense_round;

typedef struct {
    double trace, trace_of_square, norm;
} invariants;

static ritz_status copy_by_rows(const eigenproblem *p, double *copy)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = p->space;
    if (p->stored_stiffness) {
        const matrix *a = p->stored_stiffness->host;
        TRY(summary_complete(&a));
        for (int64_t i = 0; i < space->global; i++)
            matrix_expand_row(a, i, copy + i * space->global);
        return RITZ_OK;
    }
    const block all = block_create(&temporary, space, (int)space->global);
    TRY(temporary.status);
    TRY(KERNEL(space->backend, fill, 0, 1, block_view(all)));
    TRY(operator_apply_wide(p->stiffness, all, all));
    return block_download(all, copy);
}

static invariants transpose(int64_t n, double *copy)
{
    invariants sums = {0};
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double lower = copy[i * n + j], upper = copy[j * n + i];
            copy[i * n + j] = upper;
            copy[j * n + i] = lower;
            sums.trace_of_square += (i == j ? 1 : 2) * lower * upper;
            sums.norm += i == j ? lower * lower : lower * lower + upper * upper;
        }
        sums.trace += copy[i * n + i];
    }
    sums.norm = sqrt(sums.norm);
    return sums;
}

/* With no vectors, the sums of the values and of their squares are what can be checked. */
static void check_invariants(general_pairs *pairs, invariants sums)
{
    const double allowed = ROUNDING * sums.norm * (4 + sqrt(pairs->count));
    for (int i = 0; i < pairs->count; i++) {
        sums.trace -= pairs->real[i];
        sums.trace_of_square -= pairs->real[i] * pairs->real[i] - pairs->imaginary[i] * pairs->imaginary[i];
    }
    const bool holds = fabs(sums.trace) <= allowed && fabs(sums.trace_of_square) <= allowed * sums.norm;
    for (int i = 0; i < pairs->count; i++) {
        pairs->fits[i] = holds;
        pairs->scales[i] = pairs->radius;
        pairs->floors[i] = sums.norm;
        pairs->bounds[i] = INFINITY; /* until a second computation shows it */
    }
    pairs->needed_norm_floor = true;
}

/* Sorting is stable, so the two values of a pair stay together. */
static ritz_status take_wanted(scope *s, const eigenproblem *p, const dense_spectrum *all,
                               general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = p->space;
    const int64_t n = space->global;
    double *keys = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        keys[i] = goal_complex_key(&p->goal, all->real[i] + fabs(all->imaginary[i]) * I);
    sort_positions(n, keys, order);
    const int count = p->goal.count + (all->imaginary[order[p->goal.count - 1]] > 0);
    TRY(general_pairs_create(s, count, pairs));
    for (int c = 0; c < count; c++) {
        pairs->real[c] = all->real[order[c]];
        pairs->imaginary[c] = all->imaginary[order[c]];
        pairs->conditions[c] = all->vectors ? all->conditions[order[c]] : 1;
        if (p->goal.which == RITZ_ALL)
            pairs->radius = larger(pairs->radius, hypot(pairs->real[c], pairs->imaginary[c]));
    }
    if (pairs->radius > EVEN_ROWS * p->least_row) /* a penalty is no scale to judge the other values by */
        pairs->radius = p->least_row;
    pairs->complete = pairs->is_of_whole_spectrum = true;
    if (!all->vectors)
        return RITZ_OK;
    const double *by_columns =
        backend_borrow(space->backend, &temporary, all->vectors, n * n, sizeof(double));
    const int32_t *picks = backend_borrow(space->backend, &temporary, order, count, sizeof *order);
    pairs->vectors = block_create(s, space, count);
    TRY(temporary.status);
    TRY(s->status);
    return KERNEL(space->backend, gather, TRANSPOSED, view_packed(by_columns, n, n), picks,
                  block_view(pairs->vectors));
}

/* A mild similarity, which changes every rounding error and little else. */
static ritz_status jiggle(monitor *m, int64_t n, double *copy)
{
    LOCAL_SCOPE(temporary);
    double *scales = NEW(&temporary, double, n);
    TRY(temporary.status);
    const uint64_t seed = monitor_next_seed(m);
    for (int64_t i = 0; i < n; i++)
        scales[i] = 1 + random_uniform(seed, (uint64_t)i);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < n; k++)
            copy[i * n + k] *= scales[k] / scales[i];
    return RITZ_OK;
}

/* Overwrites the values of `all`. */
static ritz_status confirm(eigen_run *run, const eigenproblem *p, double *copy, bool balances,
                           dense_spectrum all, general_pairs *pairs)
{
    const int64_t n = p->space->global;
    monitor_enter(run->monitor, "dense");
    if (run->monitor->stop != RITZ_OK)
        return RITZ_OK;
    all.vectors = NULL;
    TRY(copy_by_rows(p, copy));
    transpose(n, copy);
    TRY(jiggle(run->monitor, n, copy));
    TRY(dense_spectrum_compute((int)n, copy, balances, &all));
    general_confirm(p, pairs, &(general_witness){(int)n, all.real, all.imaginary, NAN});
    return RITZ_OK;
}

static ritz_status solve(scope *s, eigen_run *run, const eigenproblem *p, bool with_vectors,
                         dense_round round, general_pairs *pairs)
{
    const bool balances = round != AS_GIVEN;
    LOCAL_SCOPE(temporary);
    const int64_t n = p->space->global;
    double *copy = NEW(&temporary, double, n * n);
    dense_spectrum all;
    TRY(dense_spectrum_create(&temporary, n, with_vectors, &all));
    TRY(copy_by_rows(p, copy));
    const invariants sums = transpose(n, copy);
    if (!isfinite(sums.norm))
        return FAIL(RITZ_BAD_INPUT, "the norm of the matrix is not finite");
    TRY(dense_spectrum_compute((int)n, copy, balances, &all));
    if (round == WITH_INVERSE) {
        TRY(copy_by_rows(p, copy));
        transpose(n, copy);
        TRY(dense_spectrum_mend_small(
            (int)n, copy, p->goal.which == RITZ_NEAREST ? p->goal.shift : -M_LN2 * p->least_row, &all));
    }
    TRY(take_wanted(s, p, &all, pairs));
    pairs->cause =
        "the dense solver is accurate only against the norm of the matrix (`shift` finds small values)";
    if (p->goal.which == RITZ_ALL)
        pairs->norm_floor = 4 * ROUNDING * sums.norm;
    if (with_vectors)
        TRY(general_verify(run->monitor, p, pairs));
    else
        check_invariants(pairs, sums);
    return general_first_in_doubt(pairs) < 0 ? RITZ_OK : confirm(run, p, copy, balances, all, pairs);
}

ritz_status general_dense(scope *s, eigen_run *run, const eigenproblem *p, general_pairs *pairs)
{
    const double n = (double)p->space->global;
    const bool is_uneven = p->largest_row > drowning_rows * p->least_row;
    const bool with_vectors = p->goal.which != RITZ_ALL || !p->options.values_only || is_uneven;
    if (n > LARGEST_ORDER)
        return FAIL(RITZ_BAD_INPUT, "LAPACK takes dense matrices up to order %d, and this is %.0f",
                    LARGEST_ORDER, n);
    TRY(memory_require(8 * n * (with_vectors ? 3 * n + p->goal.count : n), "the dense solver"));
    run->record.method = "dense";
    run->record.engine = "LAPACK";
    /* LAPACK's balancing makes small values more accurate, and now and then spoils the vectors. */
    static const dense_round even[] = {BALANCED, AS_GIVEN, WITH_INVERSE},
                             uneven[] = {WITH_INVERSE, BALANCED, AS_GIVEN};
    for (int i = 0; i < LENGTH(even) && !general_succeeded(pairs); i++) {
        const dense_round round = is_uneven && p->goal.which == RITZ_NEAREST ? uneven[i] : even[i];
        if (round == AS_GIVEN && general_first_in_doubt(pairs) >= 0)
            continue;
        LOCAL_SCOPE(latest);
        general_pairs found;
        monitor_enter(run->monitor, "dense");
        if (run->monitor->stop != RITZ_OK)
            break;
        TRY(solve(&latest, run, p, with_vectors || round == WITH_INVERSE, round, &found));
        general_keep_better(s, pairs, &latest, &found);
    }
    return RITZ_OK;
}
