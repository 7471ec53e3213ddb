#include "eigen/general_plan.h"

#include "eigen/eigen.h"
#include "eigen/general_restore.h"

enum { PATIENCE = 1000, PATIENCE_WITH_RESCUE = 100 };

/* Ranges of D, as powers of two: from which on it is worth a search before any trouble shows, and a try. */
enum { CLEAR_DRIFT = 16, LEAST_DRIFT = 3 };

/* Flops of inverse iteration for each entry of the matrix, past which a second search is the cheaper hope. */
static const double costly_mending = 3e6;

typedef struct {
    scope *memory; /* of the best pairs */
    general_pairs *best;
    general_problem *problem;
    balance balance; /* with no matrix if there can be none */
    bool dense, tried_as_given, tried_balanced;
    const char *method, *engine; /* that gave the best pairs, */
    bool was_balanced;           /* and on what */
} attempts;

ritz_status general_take_matrix(scope *s, general_problem *p, const matrix *a, bool dense)
{
    const ritz_solve_options use = {.method = dense ? RITZ_SOLVE_DIRECT : RITZ_SOLVE_GMRES,
                                    .precond = RITZ_PRECOND_NONE,
                                    .format = p->job->options->format,
                                    .mirror = p->job->options->mirror};
    return system_create(s, &p->job->space, a, &use, &p->a);
}

static bool is_open(const attempts *t)
{
    return !general_succeeded(t->best) && t->problem->job->stop == RITZ_OK;
}

static ritz_status search(scope *s, const attempts *t, general_problem *p, general_pairs *found)
{
    *found = (general_pairs){0};
    return t->dense ? general_dense(s, p, found) : general_arnoldi(s, p, found);
}

static void offer(attempts *t, scope *memory, const general_pairs *found, bool balanced)
{
    general_keep_better(t->memory, t->best, memory, found);
    if (t->best->real != found->real)
        return;
    t->method = t->problem->job->method;
    t->engine = t->problem->job->engine;
    t->was_balanced = balanced;
}

static ritz_status try_as_given(attempts *t)
{
    LOCAL_SCOPE(memory);
    general_pairs found;
    if (t->tried_as_given || !is_open(t))
        return RITZ_OK;
    t->tried_as_given = true;
    const int64_t factorizations = t->problem->factorizations;
    const ritz_status status = search(&memory, t, t->problem, &found);
    /* Far from normality the inverse can overflow. */
    if (status == RITZ_BAD_INPUT && t->balance.a && t->problem->factorizations > factorizations)
        found =
            (general_pairs){.cause = "the matrix is so far from normal that its shifted inverse overflows"};
    else
        TRY(status);
    offer(t, &memory, &found, false);
    return RITZ_OK;
}

static ritz_status search_balanced(scope *s, const attempts *t, general_pairs *found)
{
    LOCAL_SCOPE(temporary);
    general_problem *p = t->problem, q = *p;
    matrix *balanced = NULL;
    TRY(balance_apply(&temporary, &t->balance, &balanced));
    TRY(general_take_matrix(&temporary, &q, balanced, t->dense));
    q.shift = ldexp(p->shift, -q.a.exponent);
    TRY(search(s, t, &q, found));
    p->factorizations = q.factorizations;
    general_pairs_scale(found, q.a.exponent);
    return RITZ_OK;
}

static ritz_status restore(attempts *t, general_pairs *found)
{
    LOCAL_SCOPE(temporary);
    restoration r;
    double flops = 0;
    TRY(restoration_start(&temporary, t->problem, &t->balance, found, &r));
    TRY(restoration_flops(&r, &flops));
    if (flops > costly_mending * (double)matrix_entries(t->balance.a))
        TRY(try_as_given(t));
    return flops > 0 && isfinite(flops) && is_open(t) ? restoration_mend(&r) : RITZ_OK;
}

static ritz_status try_balanced(attempts *t, double least_range)
{
    LOCAL_SCOPE(memory);
    job *j = t->problem->job;
    general_pairs found;
    if (!t->balance.a || !is_open(t))
        return RITZ_OK;
    TRY(balance_optimize(j, &t->balance));
    if (t->balance.range < least_range && !(t->balance.has_couplings && t->tried_as_given))
        return RITZ_OK;
    TRY(search_balanced(&memory, t, &found));
    if (general_succeeded(&found))
        found.cause = "the values were found on the balanced matrix, but float64 cannot hold their vectors";
    if (!j->options->values_only && found.count > 0)
        TRY(restore(t, &found));
    offer(t, &memory, &found, true);
    t->tried_balanced = true;
    return RITZ_OK;
}

static ritz_status try_near_edge(attempts *t)
{
    LOCAL_SCOPE(memory);
    general_pairs found = {0};
    const ritz_status status = general_near_edge(&memory, t->problem, &found);
    if (status != RITZ_OK || !general_succeeded(&found))
        return status == RITZ_NO_MEMORY || status == RITZ_BAD_INPUT ? RITZ_OK : status;
    offer(t, &memory, &found, false);
    return job_note(t->problem->job,
                    "Arnoldi did not converge, so shift-invert searched the edge of the spectrum.");
}

/* Balancing is not always for the better, so whichever form comes first, the other follows if it fails. */
static ritz_status try_both_forms(attempts *t)
{
    t->tried_as_given = t->tried_balanced = false;
    const double drift = t->balance.is_optimal ? LEAST_DRIFT : CLEAR_DRIFT;
    if (t->balance.range >= drift)
        TRY(try_balanced(t, drift));
    TRY(try_as_given(t));
    return t->tried_balanced ? RITZ_OK : try_balanced(t, LEAST_DRIFT);
}

ritz_status general_solve(scope *s, general_problem *p, bool dense, general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    job *j = p->job;
    const bool is_stored = system_has_entries(&p->a) && !p->a.host.outline && !j->space.group;
    const bool may_rescue = !dense && is_stored && j->options->method == RITZ_METHOD_AUTO &&
                            j->space.global <= LARGEST_DENSE_RESCUE;
    attempts t = {.memory = s, .best = pairs, .problem = p, .dense = dense};
    p->patience = may_rescue ? PATIENCE_WITH_RESCUE : PATIENCE;
    if (is_stored && !p->shifted_inverse)
        TRY(balance_survey(&temporary, &p->a.host, &t.balance));
    TRY(try_both_forms(&t));
    if (!dense && is_stored && j->options->method == RITZ_METHOD_AUTO && j->goal.which != RITZ_NEAREST &&
        is_open(&t))
        TRY(try_near_edge(&t));
    if (may_rescue && is_open(&t)) {
        TRY(job_note(j, "Arnoldi did not converge, so the whole spectrum was computed."));
        t.dense = true;
        TRY(try_both_forms(&t));
    }
    j->method = t.method;
    j->engine = t.engine;
    if (!t.was_balanced)
        return RITZ_OK;
    return job_note(j, "It was balanced by a diagonal similarity that spans 1e%.0f%s.%s",
                    t.balance.range * log10(2),
                    t.balance.has_couplings ? ", and split into its irreducible blocks" : "",
                    j->options->values_only ? " The residuals are those of the balanced matrix." : "");
}
