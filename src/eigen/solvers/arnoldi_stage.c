#include "base/random.h"
#include "eigen/solvers/arnoldi.h"
#include "linear/iteration.h"

enum {
    STEPS_BETWEEN_TESTS = 8,
    PLAIN_CYCLES = 2,         /* before a polynomial is tried on a sparse matrix */
    COSTLY_PLAIN_CYCLES = 20, /* and where products may cost more than orthogonalization */
    FILTER_PATIENCE = 60,
    IMPROVING_PATIENCE = 15,
    BLOCK_PATIENCE = 3,
    HOPELESS_CYCLES = 30
};

/* A probe ends once its best Ritz pair has a residual of this times its distance from the wanted values. The
 * start then held about this little of any value that was missed. */
static const double probe_tolerance = 1e-4;

/* A condition number past which Arnoldi will not converge. It is measured among the wanted vectors alone,
 * which understates it by far. */
static const double hopeless_condition = 1e5;

typedef struct {
    int count;
    double threshold;
    int wanted, converged;
    int64_t cycles, progress_cycle; /* on the present function of A */
    double least_excess;            /* the best ratio so far of the worst residual to what is allowed */
    bool done;
} stage;

static double complex value_of_matrix(const arnoldi *a, double complex value)
{
    if (a->mode != ON_INVERSE)
        return value;
    return cabs(value) > DBL_MIN / DBL_EPSILON ? a->pole + 1 / value : DBL_MAX * DBL_EPSILON;
}

/* Smaller is more wanted, for a Ritz value of the present function of A. */
static double arnoldi_key(const void *context, double complex value)
{
    const arnoldi *a = context;
    return a->mode == ON_POLYNOMIAL ? -cabs(value)
                                    : goal_complex_key(&a->request.goal, value_of_matrix(a, value));
}

static double locked_key(const void *context, double complex value)
{
    const arnoldi *a = context;
    return goal_complex_key(&a->request.goal, a->request.a ? value : value_of_matrix(a, value));
}

ritz_status arnoldi_project(arnoldi *a, int count)
{
    const span *v = &a->krylov.v;
    if (!a->request.a)
        TRY(span_project_operator(v, count, a->inverse, a->projected, count + 1));
    for (int64_t j = 0; j < count && a->request.a; j++) {
        TRY(operator_apply(a->request.a, span_vector(v, (int)j), a->work));
        TRY(span_dots(v, count, a->work, a->projected + j * (count + 1)));
    }
    TRY(schur_compute(&a->locked_form, a->projected, count + 1, count));
    schur_sort(&a->locked_form, count, locked_key, a);
    return RITZ_OK;
}

double complex arnoldi_value(const arnoldi *a, int i)
{
    const double complex value = schur_value(&a->locked_form, i);
    return a->request.a ? value : value_of_matrix(a, value);
}

/* The residual under the present function that leaves one of accuracy · |λ| under A. */
static double allowed_residual(const arnoldi *a, double complex value)
{
    const double size = cabs(value);
    if (a->mode == ON_MATRIX)
        return larger(a->accuracy * size, DBL_EPSILON * a->krylov.norm / 4);
    const ellipse *e = &a->filter;
    const double share = a->mode == ON_INVERSE ? cabs(value_of_matrix(a, value)) * size
                                               : fabs(fabs(e->centre) - e->radius) / e->radius;
    const bool is_outermost = a->mode == ON_POLYNOMIAL && a->request.goal.which == RITZ_MAGNITUDE;
    return larger(a->accuracy * (is_outermost ? 1 : fmin(1, share)), DBL_EPSILON / 4) * size;
}

static double residual_at(const krylov_schur *k, int i)
{
    const int partner = conjugate_partner(k->ritz.imaginary[i]);
    double length = 0;
    for (int row = 0; row < k->width; row++)
        length = hypot(length, hypot(scalar_abs(k->coupling[i * k->width + row]),
                                     partner ? scalar_abs(k->coupling[(i + partner) * k->width + row]) : 0));
    return length;
}

/* How far Ritz value i is from showing that nothing else lies below the threshold; 1 or less once it has. */
static double probe_excess(const arnoldi *a, int i, double threshold)
{
    const double complex value = schur_value(&a->krylov.ritz, i);
    const double gap = arnoldi_key(a, value) - threshold, size = cabs(value);
    const double own_gap = a->mode == ON_INVERSE ? fmin(gap * size * size, size) : gap;
    return residual_at(&a->krylov, i) /
           larger(DBL_MIN, larger(probe_tolerance * own_gap, allowed_residual(a, value)));
}

/* The recurrence itself may show that no value hides before that key, but for the first Ritz values. */
static bool excludes_others(const arnoldi *a, int first, double key)
{
    const goal *g = &a->request.goal;
    const int direction = (g->which == RITZ_LARGEST) - (g->which == RITZ_SMALLEST);
    const krylov_border border = {a->mode == ON_INVERSE ? 1 / key : direction < 0 ? key : -key, direction};
    const bool has_border =
        a->mode == ON_MATRIX ? goal_is_outermost(g) : a->mode == ON_INVERSE && a->pole == goal_shift(g);
    return has_border && random_excludes_share(krylov_schur_hidden_share(&a->krylov, first, border),
                                               a->request.space->global, 1);
}

/* An eigenvector mixes the Schur vectors before it, so all of those must meet the strictest need. */
static void judge(arnoldi *a, stage *s)
{
    const krylov_schur *k = &a->krylov;
    int wanted = 0;
    while (wanted < least(s->count, k->size) && arnoldi_key(a, schur_value(&k->ritz, wanted)) < s->threshold)
        wanted++;
    s->wanted = schur_whole_pairs(&k->ritz, wanted);
    s->converged = 0;
    double allowed = INFINITY, worst = 0,
           excess = s->wanted == 0 && k->size > 0 ? probe_excess(a, 0, s->threshold) : 0;
    for (int i = 0; i < s->wanted; i++) {
        allowed = larger(DBL_MIN, fmin(allowed, allowed_residual(a, schur_value(&k->ritz, i))));
        worst = larger(worst, residual_at(k, i));
        excess = worst / allowed;
        s->converged += excess <= 1;
    }
    if (s->wanted == 0 && excess > 1 && excludes_others(a, 0, s->threshold))
        excess = 0;
    if (k->width > 1 && s->wanted < k->size && !a->request.skips_probes)
        excess =
            larger(excess, probe_excess(a, s->wanted, arnoldi_key(a, schur_value(&k->ritz, s->wanted - 1))));
    s->done = excess <= 1 && k->size > 0 &&
              (s->wanted < k->size || k->size >= least(s->count, krylov_schur_room(k)));
    if (excess < s->least_excess / 2) {
        s->least_excess = excess;
        s->progress_cycle = s->cycles;
    }
    a->monitor->converged = k->locked + s->converged;
}

/* Far from normality the eigenvectors are nearly parallel, and converge long before the Schur vectors do, if
 * those ever do. */
static ritz_status judge_by_eigenvectors(arnoldi *a, const stage *s)
{
    LOCAL_SCOPE(temporary);
    const krylov_schur *k = &a->krylov;
    const int64_t count = s->wanted;
    dense_spectrum small;
    TRY(schur_leading_spectrum(&temporary, &k->ritz, s->wanted, &small));
    double worst_condition = 0;
    for (int64_t c = 0; c < count; c += 1 + conjugate_partner(small.imaginary[c])) {
        const scalar *y = small.vectors + c * count;
        double complex residual = 0;
        for (int64_t i = 0; i < count; i++)
            residual += k->coupling[i] * conjugate_entry(y, count, small.imaginary[c], i);
        if (!(cabs(residual) <= 0.5 * a->request.tolerance * hypot(small.real[c], small.imaginary[c])))
            return RITZ_OK;
        worst_condition = larger(worst_condition, small.conditions[c]);
    }
    a->is_hopeless |= worst_condition > hopeless_condition;
    return RITZ_OK;
}

static ritz_status begin(arnoldi *a, stage *s, block first)
{
    const linear_operator *const operators[] = {
        [ON_MATRIX] = a->request.a, [ON_POLYNOMIAL] = &a->filter.op, [ON_INVERSE] = a->inverse};
    *s = (stage){.count = s->count, .threshold = s->threshold, .least_excess = INFINITY};
    return krylov_schur_start(&a->krylov, operators[a->mode], a->width, first);
}

/* How many Ritz values past the wanted ones the edge of a polynomial lies. */
static int extra_values(int count)
{
    return (int)most(4, count / 4);
}

/* If the residuals go on falling as they have, from 1. */
static int steps_to_go(const arnoldi *a, const stage *s, int size)
{
    const double gained = -log(s->least_excess * (isinf(s->threshold) ? a->accuracy : probe_tolerance)),
                 foreseen = size * log(s->least_excess) / gained;
    return s->cycles == 0 && gained > 0 && foreseen > 0 ? (int)fmin(2 + 0.8 * foreseen, size)
                                                        : STEPS_BETWEEN_TESTS;
}

/* Where a step costs more than a test of the Ritz values, it tests them before the basis is full. */
static ritz_status fill_and_judge(arnoldi *a, stage *s)
{
    krylov_schur *k = &a->krylov;
    const int room = krylov_schur_room(k);
    const bool is_costly =
        a->mode == ON_INVERSE ||
        (s->cycles == 0 && a->request.goal.which == RITZ_MAGNITUDE && s->count < room / 8) ||
        (a->mode != ON_MATRIX ? 16 : 1) * a->request.space->global > 8 * (int64_t)room * room;
    const int foreseen = isinf(s->threshold) ? s->count + extra_values(s->count) : s->wanted;
    const int next_test = k->width > 1
                              ? (int)most(k->size + 2 * k->width, 2 * s->count + 10 * k->width)
                              : (int)most(k->size, (a->mode == ON_INVERSE ? 2 : 1) * foreseen +
                                                       STEPS_BETWEEN_TESTS * (a->mode != ON_INVERSE)) +
                                    (int)most(steps_to_go(a, s, k->size), k->size / 8);
    const int end = is_costly ? (int)least(room, next_test) : room;
    while (k->size < end && !krylov_schur_is_full(k) && a->monitor->stop == RITZ_OK) {
        TRY(krylov_schur_extend(k));
        monitor_enter(a->monitor, "arnoldi");
        if (a->is_confined && k->size >= s->count && krylov_schur_is_invariant(k))
            break;
    }
    TRY(krylov_schur_analyse(k, s->count + 2, arnoldi_key, a));
    judge(a, s);
    return s->done || s->wanted == 0 || a->is_hopeless || k->width > 1 ? RITZ_OK
                                                                       : judge_by_eigenvectors(a, s);
}

/* A polynomial is fitted early in the first stage, while a fresh start loses little. Its Ritz values soon
 * show a better place for its edge, and so on. */
static ritz_status consider_filter(arnoldi *a, stage *s)
{
    krylov_schur *k = &a->krylov;
    if (!a->may_filter || k->locked > 0 || !krylov_schur_is_full(k))
        return RITZ_OK;
    if (!a->filter.samples)
        TRY(ellipse_create(a->memory, a->request.space, &k->ritz, &a->filter));
    const int period = a->request.stored && !a->request.stored->is_dense ? PLAIN_CYCLES : COSTLY_PLAIN_CYCLES;
    const bool is_time = a->mode == ON_MATRIX ? (s->cycles + 1) % period == 0 && s->cycles < 8 * period
                                              : s->cycles < 2 && ellipse_may_steepen(&a->filter);
    if (!is_time || s->least_excess * a->accuracy < 1e-5)
        return RITZ_OK;
    const int edge = (int)least(k->size - 1, s->count + extra_values(s->count));
    TRY(arnoldi_project(a, k->size));
    if (!ellipse_fit(&a->filter, &a->locked_form, edge))
        return RITZ_OK;
    a->mode = ON_POLYNOMIAL;
    a->has_filtered = true;
    for (int64_t i = 0; i < k->size; i++) {
        k->rotation[i] = 0;
        for (int64_t c = 0; c < edge; c++)
            k->rotation[i] += a->locked_form.z[c * k->size + i];
    }
    TRY(span_combine(&k->v, 0, k->size, k->rotation, a->work));
    return begin(a, s, a->work);
}

/* Ritz values that were not eigenvalues may have put the edge among the wanted ones. */
static bool filter_fails(const arnoldi *a, const stage *s)
{
    if (a->mode != ON_POLYNOMIAL)
        return false;
    const bool is_damped = s->wanted > 0 && cabs(schur_value(&a->krylov.ritz, s->wanted - 1)) < 1;
    return (is_damped && s->cycles > 8) || s->cycles - s->progress_cycle > FILTER_PATIENCE;
}

/* Where the values ring the pole, so do the Ritz values that restarts drop, and they damp a wanted value as
 * soon as any other. A long probe then shows nothing. */
static bool probe_is_blind(const arnoldi *a, const stage *s)
{
    enum { LONG_PROBE = 16, SECTORS = 8 };
    if (a->mode != ON_INVERSE || isinf(s->threshold) || s->cycles < LONG_PROBE)
        return false;
    unsigned sectors = 0;
    for (int i = 0; i < a->krylov.size; i++) {
        const double complex value = schur_value(&a->krylov.ritz, i);
        if (arnoldi_key(a, value) < 1.03 * s->threshold)
            sectors |= 1U << (lround(carg(value) / (2 * M_PI) * SECTORS) + SECTORS) % SECTORS;
    }
    return __builtin_popcount(sectors) > SECTORS / 2;
}

static ritz_status restart(arnoldi *a, stage *s)
{
    krylov_schur *k = &a->krylov;
    const int kept = (int)least(k->size - 2 * k->width, s->wanted + 2 * (k->size - s->wanted) / 5);
    s->cycles++;
    krylov_schur_sort(k, kept, arnoldi_key, a);
    return krylov_schur_restart(k, schur_whole_pairs(&k->ritz, kept));
}

/* What A magnifies most, the inverse damps most. One more step with it turns a small residual under the
 * inverse into a small one under A. */
static ritz_status purify(arnoldi *a, int first)
{
    krylov_schur *k = &a->krylov;
    TRY(span_apply(&k->v, first, k->locked - first, a->inverse, first));
    for (int i = first; i < k->locked; i++)
        TRY(krylov_schur_adopt(k, i));
    return RITZ_OK;
}

static ritz_status note_conditions(arnoldi *a, int count)
{
    LOCAL_SCOPE(temporary);
    const schur *ritz = &a->krylov.ritz;
    dense_spectrum all;
    if (count > 0)
        TRY(schur_leading_spectrum(&temporary, ritz, ritz->size, &all));
    for (int i = 0; i < count; i++)
        a->worst_condition =
            larger(a->worst_condition, dense_spectrum_condition(&all, ritz->size, schur_value(ritz, i)));
    return RITZ_OK;
}

ritz_status arnoldi_stage(arnoldi *a, int count, double threshold)
{
    krylov_schur *k = &a->krylov;
    stage s = {.count = count, .threshold = threshold};
    a->finished = a->is_hopeless = a->is_ringed = false;
    TRY(begin(a, &s, a->start));
    if (!a->is_confined)
        a->start = (block){0};
    for (;;) {
        TRY(fill_and_judge(a, &s));
        if (s.done || a->monitor->stop != RITZ_OK)
            break;
        TRY(consider_filter(a, &s));
        if (!krylov_schur_is_full(k))
            continue;
        if (filter_fails(a, &s)) {
            a->mode = ON_MATRIX;
            a->may_filter = false;
            return RITZ_OK;
        }
        monitor_step(a->monitor, a->monitor->converged);
        const int64_t patience = k->width > 1       ? BLOCK_PATIENCE
                                 : a->only_improves ? IMPROVING_PATIENCE
                                 : a->is_hopeless   ? HOPELESS_CYCLES
                                                    : a->request.patience;
        a->is_ringed = probe_is_blind(a, &s);
        a->stalled = a->is_ringed || s.cycles - s.progress_cycle > patience;
        if (a->stalled || a->monitor->stop != RITZ_OK)
            break;
        TRY(restart(a, &s));
    }
    a->finished = s.done;
    a->has_looked_further = s.done && k->width > 1;
    a->is_own_probe = s.done && k->locked == 0 && a->request.goal.count == 1 && s.wanted > 0 &&
                      excludes_others(a, s.wanted, arnoldi_key(a, schur_value(&k->ritz, 0)));
    a->width = 1;
    const int first = k->locked;
    const int locked =
        s.converged - (s.converged > 0 && conjugate_partner(k->ritz.imaginary[s.converged - 1]) > 0);
    TRY(note_conditions(a, a->stalled ? s.wanted : locked));
    TRY(krylov_schur_lock(k, locked));
    return a->mode == ON_INVERSE ? purify(a, first) : RITZ_OK;
}
