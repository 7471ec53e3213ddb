/* A strategy takes a transform and a solver, and hands what they find to verification. One that shows the
 * answer to be complete sets the completeness. One that falls short keeps what has passed, for the next to
 * build on. */
#ifndef RITZ_EIGEN_STRATEGIES_STRATEGIES_H
#define RITZ_EIGEN_STRATEGIES_STRATEGIES_H

#include "eigen/plan/plan.h"
#include "eigen/report/report.h"
#include "eigen/transform/balance.h"
#include "eigen/transform/shifted.h"

/* A stretch of the spectrum, as seen from one end: a value λ lies at end · λ. */
typedef struct {
    double edges[2];
    int64_t counts[2]; /* of the eigenvalues before each edge */
} stretch;

/* One attempt at a problem. Only the driver and the strategies see it. */
typedef struct {
    const eigenproblem *problem;
    monitor *monitor;
    scope *memory;
    plan_facts facts;
    plan plan;
    shifted_pencil pencil;
    found_set found;
    method_record record;
    bool defers_proof;     /* the count may still grow, so a search ends once it has the pairs */
    stretch interval;      /* the goal's, a little widened, as it was counted */
    balance *balance;      /* of a general matrix, once it has been surveyed */
    const char *shortfall; /* why the best search of a general matrix so far is incomplete */
} eigen_run;

/* ---- run.c ---- */

ritz_status run_create(scope *s, monitor *m, const eigenproblem *p, eigen_run *run);
/* Checks and scales the matrices, and counts an interval. `wants_entries` is as for problem_pose. */
ritz_status run_pose(eigen_run *run, bool wants_entries, eigenproblem *p);
/* The first gathers the facts, chooses, and lays the matrices out. The second only chooses again. */
ritz_status run_make_plan(eigen_run *run);
ritz_status run_choose_plan(eigen_run *run);
/* Measures a fact that a plan needs. */
ritz_status run_measure(eigen_run *run, plan_need need);

/* As plan_review, with whatever that needs measured. */
ritz_status run_review(eigen_run *run, double seconds_left, bool *turns_to_inverse);
/* What that would do first. It orders nothing. */
ritz_status run_advise(eigen_run *run, double seconds_left, plan_advice *advice);

/* The expected seconds of Lanczos before a review could lead anywhere. */
double run_first_review(const eigen_run *run);

static inline bool run_is_open(const eigen_run *run)
{
    return run->found.completeness == RITZ_COMPLETENESS_NONE && run->monitor->stop == RITZ_OK;
}

/* loads.c: the fewest of the found pairs that serve the loads of the options, or else the count to try next.
 */
ritz_status loads_count(const eigen_run *run, int *count);

/* ---- Symmetric problems ---- */

/* dense.c: all values of a standard problem with no vectors, checked by the trace and the Frobenius norm. It
 * falls short if the small ones are drowned. */
ritz_status dense_values_strategy(eigen_run *run);
/* dense.c: the wanted pairs from the whole spectrum. The second starts afresh after a search that has given
 * up. */
ritz_status dense_strategy(eigen_run *run);
ritz_status dense_rescue_strategy(eigen_run *run);

/* filter.c: filtered subspace iteration at one end. If it falls short, it sets the method of the search that
 * follows. */
ritz_status filter_strategy(eigen_run *run);

/* preconditioned.c: LOBPCG at one end. If it falls short, Lanczos follows where it can. */
ritz_status lobpcg_strategy(eigen_run *run);
/* few.c: plain Lanczos, and a probe of its own. A search must follow. */
ritz_status few_values_strategy(eigen_run *run);
/* resume.c: from a start with a vector for each value, by one factorization. A search must follow. */
ritz_status resume_strategy(eigen_run *run);
/* search.c: rounds of Lanczos, until a count or a probe shows that nothing is missing. */
ritz_status search_strategy(eigen_run *run);

/* slices.c: a shift for each slice of the spectrum. The first serves a large count at one end, and a search
 * must follow. */
ritz_status slices_strategy(eigen_run *run);
ritz_status interval_strategy(eigen_run *run);
/* Moves the edge on by a hair where it meets an eigenvalue exactly. */
ritz_status slices_count_before(eigen_run *run, spectrum_end end, double direction, double *edge,
                                int64_t *count);
/* Finds the values of a stretch that has been counted, and says whether those counts prove them complete. */
ritz_status slices_fill(eigen_run *run, spectrum_end end, const stretch *whole, bool *is_complete);
/* cuts.c: each member of a team has the whole problem, and they count side by side. It cuts the first `count`
 * values of a stretch into nearly equal parts, the last of which may reach past them. A far edge that is
 * unknown is infinite. */
ritz_status cuts_find(eigen_run *run, team *t, spectrum_end end, const stretch *whole, int64_t count,
                      int parts, stretch *slices, bool *found);
/* While the problem is posed: counts the goal's interval, and makes that the goal's count. */
ritz_status interval_count(eigen_run *run, eigenproblem *p);

/* ---- General problems, in general.c. Each tries the matrix as it is given, and balanced. ---- */

ritz_status general_arnoldi_strategy(eigen_run *run);
ritz_status general_dense_strategy(eigen_run *run);
/* After Arnoldi has failed: by shift-invert from the edge of the spectrum, and by the whole spectrum. */
ritz_status general_edge_strategy(eigen_run *run);
ritz_status general_rescue_strategy(eigen_run *run);

#endif
