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
static void check_invariants(trial *t, invariants sums)
{
    const double allowed = ROUNDING * sums.norm * (4 + sqrt(t->count));
    pair *pairs = t->found.pairs;
    for (int i = 0; i < t->count; i++) {
        sums.trace -= pairs[i].value;
        sums.trace_of_square -= pairs[i].value * pairs[i].value - pairs[i].imaginary * pairs[i].imaginary;
    }
    for (int i = 0; i < t->count; i++) {
        pairs[i].fits = fabs(sums.trace) <= allowed && fabs(sums.trace_of_square) <= allowed * sums.norm;
        pairs[i].scale = t->radius;
        pairs[i].floor = ROUNDING * sums.norm;
        pairs[i].bound = INFINITY; /* until a second computation shows it */
    }
    t->needed_norm_floor = true;
}

/* Sorting is stable, so the two values of a pair stay together. */
static ritz_status take_wanted(scope *s, monitor *m, const eigenproblem *p, const dense_spectrum *all,
                               trial *t)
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
    block vectors;
    TRY(trial_create(s, m, p, count, t, all->vectors ? &vectors : NULL));
    trial_set_values(t, all, order);
    for (int c = 0; c < count && p->goal.which == RITZ_ALL; c++)
        t->radius = larger(t->radius, cabs(pair_value(&t->found.pairs[c])));
    if (t->radius > EVEN_ROWS * p->least_row) /* a penalty is no scale to judge the other values by */
        t->radius = p->least_row;
    t->complete = t->is_of_whole_spectrum = true;
    if (!all->vectors)
        return RITZ_OK;
    const double *by_columns =
        backend_borrow(space->backend, &temporary, all->vectors, n * n, sizeof(double));
    const int32_t *picks = backend_borrow(space->backend, &temporary, order, count, sizeof *order);
    TRY(temporary.status);
    return KERNEL(space->backend, gather, TRANSPOSED, view_packed(by_columns, n, n), picks,
                  block_view(vectors));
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
                           dense_spectrum all, trial *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = p->space->global;
    trial second;
    monitor_enter(run->monitor, "dense");
    if (run->monitor->stop != RITZ_OK)
        return RITZ_OK;
    all.vectors = NULL;
    TRY(copy_by_rows(p, copy));
    transpose(n, copy);
    TRY(jiggle(run->monitor, n, copy));
    TRY(dense_spectrum_compute((int)n, copy, balances, &all));
    TRY(trial_create(&temporary, run->monitor, p, (int)n, &second, NULL));
    trial_set_values(&second, &all, NULL);
    trial_confirm(t, (witness){second.count, second.found.pairs, NAN});
    return RITZ_OK;
}

static ritz_status solve(scope *s, eigen_run *run, const eigenproblem *p, bool with_vectors,
                         dense_round round, trial *t)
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
    TRY(take_wanted(s, run->monitor, p, &all, t));
    t->cause =
        "the dense solver is accurate only against the norm of the matrix (`shift` finds small values)";
    if (p->goal.which == RITZ_ALL)
        t->norm_floor = 4 * ROUNDING * sums.norm;
    if (with_vectors)
        TRY(trial_verify(t));
    else
        check_invariants(t, sums);
    return trial_first_in_doubt(t) ? confirm(run, p, copy, balances, all, t) : RITZ_OK;
}

ritz_status general_dense(scope *s, eigen_run *run, const eigenproblem *p, trial *best)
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
    for (int i = 0; i < LENGTH(even) && !trial_succeeded(best); i++) {
        const dense_round round = is_uneven && p->goal.which == RITZ_NEAREST ? uneven[i] : even[i];
        if (round == AS_GIVEN && trial_first_in_doubt(best))
            continue;
        LOCAL_SCOPE(latest);
        trial found;
        monitor_enter(run->monitor, "dense");
        if (run->monitor->stop != RITZ_OK)
            break;
        TRY(solve(&latest, run, p, with_vectors || round == WITH_INVERSE, round, &found));
        trial_keep_better(s, best, &latest, &found);
    }
    return RITZ_OK;
}
