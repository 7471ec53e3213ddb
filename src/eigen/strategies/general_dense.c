/* The whole spectrum of a problem that need not be symmetric, by LAPACK on the host. */
#include "backend/steps/step.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/sort.h"
#include "eigen/strategies/general.h"
#include "eigen/transform/formed.h"

/* Past this order LAPACK's 32-bit indices into the matrix overflow. */
enum { LARGEST_ORDER = 46340 };

/* Past this ratio of the rows only vectors can show that the small values are right. */
static const double drowning_rows = 1e6;

typedef enum { BALANCED, AS_GIVEN, WITH_INVERSE } dense_round;

typedef struct {
    double complex trace, trace_of_square;
    double norm;
} invariants;

static invariants invariants_of(int64_t n, const scalar *a)
{
    invariants sums = {0};
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            sums.trace_of_square += a[i * n + j] * a[j * n + i];
            sums.norm += scalar_abs_squared(a[i * n + j]);
        }
        sums.trace += a[i * n + i];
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
        sums.trace -= pair_value(&pairs[i]);
        sums.trace_of_square -= pair_value(&pairs[i]) * pair_value(&pairs[i]);
    }
    for (int i = 0; i < t->count; i++) {
        pairs[i].fits = cabs(sums.trace) <= allowed && cabs(sums.trace_of_square) <= allowed * sums.norm;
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
    const int64_t n = problem_value_count(p);
    double *keys = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    int finite = 0;
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++) {
        finite += isfinite(all->real[i]);
        keys[i] = isfinite(all->real[i]) ? goal_complex_key(&p->goal, all->real[i] + all->imaginary[i] * I)
                                         : INFINITY;
    }
    sort_positions(n, keys, order);
    const int wanted = p->goal.which == RITZ_ALL && finite > 0 ? finite : p->goal.count;
    if (finite < (p->goal.which == RITZ_ALL || p->goal.which == RITZ_NEAREST ? wanted : n))
        return general_refuse_infinite(p, finite);
    const int count = wanted + (conjugate_partner(all->imaginary[order[wanted - 1]]) > 0);
    block vectors;
    TRY(trial_create(s, m, p, count, t, all->vectors ? &vectors : NULL));
    trial_set_values(t, all, order);
    for (int c = 0; c < count && p->goal.which == RITZ_ALL; c++)
        t->radius = larger(t->radius, cabs(pair_value(&t->found.pairs[c])));
    if (t->radius > EVEN_ROWS * p->least_row) /* a penalty is no scale to judge the other values by */
        t->radius = p->least_row;
    t->complete = t->is_of_whole_spectrum = t->is_of_finite_values = true;
    if (!all->vectors)
        return RITZ_OK;
    const scalar *by_columns =
        backend_borrow(space->backend, &temporary, all->vectors, n * n, sizeof(scalar));
    const int32_t *picks = backend_borrow(space->backend, &temporary, order, count, sizeof *order);
    TRY(temporary.status);
    return KERNEL(space->backend, gather, FLIPPED,
                  view_part(view_packed(by_columns, n, n), 0, n, 0, space->global), picks,
                  block_view(vectors));
}

/* A mild similarity, which changes every rounding error and little else. */
static void jiggle(uint64_t seed, int64_t n, double *scales, scalar *a)
{
    for (int64_t i = 0; i < n; i++)
        scales[i] = 1 + random_uniform(seed, (uint64_t)i);
    for (int64_t i = 0; i < n && a; i++)
        for (int64_t k = 0; k < n; k++)
            a[i * n + k] *= scales[k] / scales[i];
}

/* Overwrites the values of `all`. */
static ritz_status confirm(eigen_run *run, const formed_pencil *f, bool balances, dense_spectrum all,
                           trial *t)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = f->problem;
    const int64_t n = f->order;
    const uint64_t seed = monitor_next_seed(run->monitor);
    trial second;
    monitor_enter(run->monitor, "dense");
    if (run->monitor->stop != RITZ_OK)
        return RITZ_OK;
    all.vectors = NULL;
    TRY(formed_fill(f));
    jiggle(seed, n, all.real, f->a);
    jiggle(seed, n, all.real, f->b);
    TRY(formed_spectrum(f, balances, &all));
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
    formed_pencil f;
    dense_spectrum all;
    TRY(formed_create(&temporary, p, &f));
    TRY(dense_spectrum_create(&temporary, f.order, with_vectors, &all));
    TRY(formed_fill(&f));
    const invariants sums = invariants_of(f.order, f.a);
    if (!isfinite(sums.norm))
        return FAIL(RITZ_BAD_INPUT, "the norm of the matrix is not finite");
    const double spread = f.b ? f.unit * sqrt((double)f.order) / invariants_of(f.order, f.b).norm : 1;
    TRY(formed_spectrum(&f, balances, &all));
    if (round == WITH_INVERSE) {
        TRY(formed_fill(&f));
        TRY(dense_spectrum_mend_small(
            (int)f.order, f.a, p->goal.which == RITZ_NEAREST ? goal_shift(&p->goal) : -M_LN2 * p->least_row,
            &all));
    }
    TRY(take_wanted(s, run->monitor, p, &all, t));
    t->cause =
        "the dense solver is accurate only against the norm of the matrix (`shift` finds small values)";
    if (p->goal.which == RITZ_ALL)
        t->norm_floor = 4 * ROUNDING * sums.norm * spread;
    if (with_vectors)
        TRY(trial_verify(t));
    else
        check_invariants(t, sums);
    return trial_first_in_doubt(t) ? confirm(run, &f, balances, all, t) : RITZ_OK;
}

ritz_status general_dense(scope *s, eigen_run *run, const eigenproblem *p, trial *best)
{
    const double n = (double)problem_value_count(p);
    const bool is_uneven = p->largest_row > drowning_rows * p->least_row;
    const bool with_vectors = p->goal.which != RITZ_ALL || !p->options.values_only || is_uneven || p->mass;
    if (n > LARGEST_ORDER)
        return FAIL(RITZ_BAD_INPUT, "LAPACK takes dense matrices up to order %d, and this is %.0f",
                    LARGEST_ORDER, n);
    TRY(memory_require(sizeof(scalar) * n * (with_vectors ? (p->mass ? 5 : 3) * n + p->goal.count : n),
                       "the dense solver"));
    run->record.method = "dense";
    run->record.engine = "LAPACK";
    /* LAPACK's balancing makes small values more accurate, and now and then spoils the vectors. */
    static const dense_round even[] = {BALANCED, AS_GIVEN, WITH_INVERSE},
                             uneven[] = {WITH_INVERSE, BALANCED, AS_GIVEN};
    for (int i = 0; i < LENGTH(even) && !trial_succeeded(best); i++) {
        const dense_round round = is_uneven && p->goal.which == RITZ_NEAREST ? uneven[i] : even[i];
        if (p->mass ? round == WITH_INVERSE : round == AS_GIVEN && trial_first_in_doubt(best))
            continue;
        LOCAL_SCOPE(latest);
        trial found = {0};
        monitor_enter(run->monitor, "dense");
        if (run->monitor->stop != RITZ_OK)
            break;
        TRY(solve(&latest, run, p, with_vectors || round == WITH_INVERSE, round, &found));
        trial_keep_better(s, best, &latest, &found);
    }
    return RITZ_OK;
}
