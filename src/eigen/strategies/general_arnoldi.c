/* Rounds of Arnoldi, each more careful than the one before, until the values pass. */
#include "eigen/problem/start.h"
#include "eigen/solvers/arnoldi.h"
#include "eigen/strategies/general.h"

enum { ROUNDS = 3, MOST_NUDGES = 5 };

typedef struct {
    eigen_run *run;
    const eigenproblem *problem;
    arnoldi solver;
    factor *lu;
} rounds;

/* A pole that is an eigenvalue exactly is nudged aside. Values are still ranked by the user's shift. */
static ritz_status factorize(rounds *r, double pole)
{
    const eigenproblem *p = r->problem;
    monitor_enter(r->run->monitor, "factorize");
    if (!r->lu)
        TRY(factor_create(r->solver.memory, p->stored_stiffness, NULL, STRUCTURE_GENERAL, p->options.factor,
                          &r->lu));
    double nudge = 1e-9 * larger(fabs(pole), p->least_row);
    for (int attempt = 0; attempt < MOST_NUDGES; attempt++) {
        inertia counts;
        TRY(factor_compute(r->lu, 1, -pole, &counts));
        r->run->record.factorizations++;
        r->run->record.factor = factor_size(r->lu);
        if (!counts.singular) {
            r->solver.pole = pole;
            r->solver.inverse = factor_inverse(r->lu);
            r->run->record.engine = factor_name(r->lu);
            return RITZ_OK;
        }
        pole += nudge;
        nudge *= 100;
    }
    return FAIL(RITZ_LIBRARY_ERROR, "the shifted matrix is singular at every shift that was tried");
}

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
    TRY(arnoldi_extract(a, &values, vectors));
    trial_set_values(t, &values, NULL);
    t->unseen = a->krylov.locked + a->krylov.left_over < vectors.space->global ? a->worst_condition : 0;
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
    const bool inverts = p->goal.which == RITZ_NEAREST;
    a->accuracy = round == 0 ? 0.01 * p->tolerance : DBL_EPSILON;
    a->mode = inverts ? ON_INVERSE : ON_MATRIX;
    a->may_filter = !inverts && !a->is_confined &&
                    (round == 0 || (a->may_filter && (round == 1 || only_values_fail(before))));
    if (!inverts || p->shifted_inverse)
        return RITZ_OK;
    const int last = before->count - 1;
    const double reach = last < 0 ? 0 : goal_complex_key(&p->goal, pair_value(&before->found.pairs[last]));
    return factorize(r, p->goal.shift + (round == 1 ? 0.01 : -0.1) * reach);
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
    TRY(operator_apply(p->stiffness, a->start, a->work));
    return vector_add(0.618 / larger(p->least_row, p->largest_row), a->work, 1, a->start);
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
    const double pole = a->mode == ON_INVERSE ? a->pole : NAN;
    if (round > 0)
        trial_confirm(found, (witness){before->count, before->found.pairs, pole});
    found->complete = complete;
    found->is_of_whole_spectrum = a->krylov.locked == p->space->global;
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
    const arnoldi_request request = {
        p->space,     p->stiffness, p->stored_stiffness, p->goal,
        p->tolerance, p->least_row, run->plan.patience,  p->options.waives_completeness};
    TRY(arnoldi_create(&memory, run->monitor, request, a));
    TRY(take_start(p, a));
    a->inverse = p->shifted_inverse;
    a->pole = p->goal.shift;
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
        if (round > 0 && !a->has_filtered && !r.lu && !only_values_fail(&found))
            break; /* nothing is left to change */
    }
    return RITZ_OK;
}
