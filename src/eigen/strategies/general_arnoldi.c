/* Rounds of Arnoldi, each more careful than the one before, until the values pass. */
#include "eigen/problem/start.h"
#include "eigen/solvers/arnoldi.h"
#include "eigen/strategies/general.h"
#include "eigen/transform/general.h"

enum { ROUNDS = 3 };

typedef struct {
    eigen_run *run;
    const eigenproblem *problem;
    arnoldi solver;
    general_transform transform;
} rounds;

static ritz_status extract(scope *s, rounds *r, trial *t)
{
    LOCAL_SCOPE(temporary);
    arnoldi *a = &r->solver;
    const int count = arnoldi_count(a);
    double *numbers = NEW_ZEROS(&temporary, double, 3 * (int64_t)count);
    TRY(temporary.status);
    const dense_spectrum values = {numbers, numbers + count, NULL, numbers + 2 * (int64_t)count};
    block vectors;
    TRY(trial_create(s, a->monitor, r->problem, count, t, &vectors));
    if (count == 0)
        return RITZ_OK;
    const block whole = r->problem->damping ? block_create(&temporary, a->request.space, count) : vectors;
    TRY(temporary.status);
    TRY(arnoldi_extract(a, &values, whole));
    if (r->problem->damping)
        TRY(block_copy(general_transform_vectors(&r->transform, whole), vectors));
    trial_set_values(t, &values, NULL);
    t->unseen = a->krylov.locked + a->krylov.left_over < whole.space->global ? a->worst_condition : 0;
    return RITZ_OK;
}

static bool only_values_fail(const trial *t)
{
    bool all_fit = t->complete;
    for (int i = 0; i < t->count; i++)
        all_fit &= t->found.pairs[i].fits;
    return all_fit && !trial_succeeded(t);
}

/* Next to an eigenvalue the inverse is so large that its rounding swamps the other values. */
static ritz_status prepare_round(rounds *r, int round, const trial *before)
{
    const eigenproblem *p = r->problem;
    arnoldi *a = &r->solver;
    general_transform *t = &r->transform;
    const bool inverts = p->goal.which == RITZ_NEAREST;
    a->accuracy = round == 0 ? 0.01 * p->tolerance : DBL_EPSILON;
    a->mode = inverts ? ON_INVERSE : ON_MATRIX;
    a->may_filter = goal_is_outermost(&p->goal) && !a->is_confined &&
                    (round == 0 || (a->may_filter && (round == 1 || only_values_fail(before))));
    const int last = round > 0 ? trial_finite(before) - 1 : -1;
    const double reach = last < 0 ? 0 : goal_complex_key(&p->goal, pair_value(&before->found.pairs[last]));
    const double move = round == 1   ? 0.01
                        : p->damping ? 0.1
                                     : -0.1; /* a damped structure has no value to the right */
    t->factorizations = 0;
    if (inverts)
        TRY(general_transform_invert(t, goal_shift(&p->goal) + move * reach, reach));
    else if (round == 0)
        TRY(general_transform_direct(t));
    a->pole = t->pole;
    if (t->factorizations > 0) {
        r->run->record.factorizations += t->factorizations;
        r->run->record.factor = factor_size(t->factor);
        r->run->record.engine = factor_name(t->factor);
    }
    return RITZ_OK;
}

/* A value errs by its condition times its residual, so a small residual is not always enough. */
static bool could_improve(const trial *t, double tolerance)
{
    bool could = false;
    for (int i = 0; i < t->count; i++) {
        const pair *p = &t->found.pairs[i];
        could |= p->error > tolerance * p->scale && 100 * p->bound < tolerance * cabs(pair_value(p));
    }
    return could;
}

static const char *explain(const arnoldi *a)
{
#define ADVICE " (`shift` is faster and more accurate for inner or small values)"
    if (a->stalled && (a->is_hopeless || a->worst_condition > FAR_FROM_NORMAL))
        return "the matrix is so far from normal that its eigenvectors cannot be told apart";
    if (a->is_ringed)
        return "the values lie in a ring round the shift, and the nearest cannot be told from the rest "
               "(move the shift towards the ring)";
    if (a->mode == ON_INVERSE)
        return a->stalled ? "Arnoldi stagnated" : "rounding keeps the residuals above the tolerance";
    return a->stalled ? "Arnoldi stagnated" ADVICE
                      : "rounding keeps the residuals above the tolerance" ADVICE;
#undef ADVICE
}

/* A probe on A itself is a whole search, and a slower one if a start has left no time to fit a polynomial. */
static ritz_status take_start(const eigenproblem *p, arnoldi *a)
{
    if (!p->options.start || !(p->options.waives_completeness || p->goal.which == RITZ_NEAREST))
        return RITZ_OK;
    a->start = block_create(a->memory, p->space, 1);
    a->is_confined = start_confines(&p->options);
    TRY(a->memory->status);
    return start_fill(a->monitor, &p->options, a->start);
}

/* Another vector that reaches the same space. */
static ritz_status vary_start(const eigenproblem *p, arnoldi *a)
{
    TRY(operator_apply(a->request.a ? a->request.a : a->inverse, a->start, a->work));
    return vector_add(a->request.a ? 0.618 / larger(p->least_row, p->largest_row) : 0.618 * p->least_row,
                      a->work, 1, a->start);
}

/* Each round starts from other vectors, so it has the one before it as a witness to its values. */
static ritz_status run_round(scope *s, rounds *r, int round, const trial *before, trial *found)
{
    const eigenproblem *p = r->problem;
    arnoldi *a = &r->solver;
    bool complete = false;
    TRY(prepare_round(r, round, before));
    if (round > 0 && a->is_confined)
        TRY(vary_start(p, a));
    TRY(arnoldi_search(a, &complete));
    TRY(extract(s, r, found));
    TRY(trial_verify(found));
    const double complex pole = a->mode == ON_INVERSE ? a->pole : NAN;
    if (round > 0)
        trial_confirm(found, (witness){before->count, before->found.pairs, pole});
    found->complete = complete;
    found->is_of_whole_spectrum = a->krylov.locked == a->request.space->global;
    found->cause = explain(a);
    return RITZ_OK;
}

ritz_status general_arnoldi(scope *s, eigen_run *run, const eigenproblem *p, trial *best)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(previous);
    rounds r = {.run = run, .problem = p};
    arnoldi *a = &r.solver;
    trial before = {0}; /* it lies in `previous`, or in `s` if it is the best */
    run->record.method = p->options.method == RITZ_METHOD_SHIFT_INVERT ? "shift-invert arnoldi" : "arnoldi";
    TRY(general_transform_create(&memory, run->monitor, p, &r.transform));
    const arnoldi_request request = {&r.transform.space,
                                     p->goal.which != RITZ_NEAREST ? &r.transform.op
                                     : p->mass                     ? NULL
                                                                   : p->stiffness,
                                     p->mass ? NULL : p->stored_stiffness,
                                     p->goal,
                                     p->tolerance,
                                     p->least_row,
                                     run->plan.patience,
                                     p->options.waives_completeness,
                                     p->goal.which == RITZ_NEAREST ? plan_arnoldi_width(&run->facts) : 1};
    TRY(arnoldi_create(&memory, run->monitor, request, a));
    TRY(take_start(p, a));
    a->inverse = &r.transform.op;
    for (int round = 0; round < ROUNDS && run->monitor->stop == RITZ_OK && !a->stalled; round++) {
        LOCAL_SCOPE(latest);
        trial found;
        TRY(run_round(&latest, &r, round, &before, &found));
        trial_keep_better(s, best, &latest, &found);
        scope_close(&previous);
        previous = scope_move(&latest);
        before = found;
        a->only_improves = trial_succeeded(best);
        if (a->only_improves && (round > 0 || !could_improve(best, p->tolerance)))
            break;
        if (round > 0 && !a->has_filtered && !(a->mode == ON_INVERSE && r.transform.factor) &&
            !only_values_fail(&found))
            break; /* nothing is left to change */
    }
    return RITZ_OK;
}
