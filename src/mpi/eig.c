/* An eigenproblem across ranks: by slices of the spectrum, by a dense engine, with the rows shared, or on
 * rank 0. */
#include "base/memory.h"
#include "dense/choice.h"
#include "eigen/eigen.h"
#include "eigen/plan/plan.h"
#include "eigen/problem/request.h"
#include "mpi/collective.h"

/* Matrices of the full order that one process needs for a dense problem, with the gathering. */
enum { DENSE_COPIES = 6, LEAST_ROWS_A_RANK = 4 };

enum { STIFFNESS, MASS, SHIFTED_INVERSE, MASS_INVERSE, MATRICES };

typedef struct {
    ritz_context *context;
    ranks *ranks;
    const matrix *given, *matrices[MATRICES];
    const ritz_eig_options *asked;
    ritz_eig_options options;
} problem;

static bool has_callback(const problem *p)
{
    for (int i = 0; i < MATRICES; i++)
        if (is_callback(p->matrices[i]))
            return true;
    return false;
}

static bool is_complex(const problem *p)
{
    return p->given->is_complex || ritz_matrix_is_complex(p->matrices[MASS]) ||
           p->asked->imaginary_shift != 0;
}

static bool is_plainly_symmetric(const problem *p)
{
    for (int i = 0; i < MATRICES; i++)
        if (p->matrices[i] && (i > MASS || p->matrices[i]->share->symmetry.kind == SYMMETRY_NONE))
            return false;
    return !has_callback(p) && !request_is_general(p->asked);
}

static int tell_progress(void *user, const ritz_progress *progress)
{
    const problem *p = user;
    return collective_stop(p->ranks,
                           p->asked->progress && p->asked->progress(p->asked->progress_user, progress) != 0);
}

static ritz_status align_mass(scope *s, problem *p)
{
    const matrix **mass = &p->matrices[MASS];
    return team_settle(&p->ranks->team, *mass ? (*mass)->share->calls->align(s, p->given, mass) : RITZ_OK);
}

/* ---- By slices. They leave the result null if they do not suit. ---- */

static ritz_status solve_by_slices(problem p, ritz_eig_result **result)
{
    LOCAL_SCOPE(aligned);
    const bool is_forced = p.ranks->sharing == RITZ_SHARE_SLICES;
    if (p.ranks->sharing == RITZ_SHARE_ROWS || !is_plainly_symmetric(&p) ||
        !plan_may_slice_across(p.given, p.matrices[MASS], p.asked, is_forced))
        return RITZ_OK;
    TRY(align_mass(&aligned, &p));
    return context_eig_by(p.context, is_forced ? ROAD_FORCED_SLICES : ROAD_SLICES, p.given, p.matrices[MASS],
                          &p.options, result);
}

/* ---- By the dense engine, likewise ---- */

static bool wants_reduction(const problem *p)
{
    const ritz_eig_options *o = p->asked;
    const int64_t order = p->given->share->order;
    return spread_dense_engine() != NO_DENSE_ENGINE && is_plainly_symmetric(p) &&
           !which_is_counted(o->which) && !o->definite_mass &&
           order > most(ALWAYS_DENSE_ORDER, LEAST_ROWS_A_RANK * (int64_t)p->ranks->team.size) &&
           (o->method == RITZ_METHOD_DENSE ||
            (o->method == RITZ_METHOD_AUTO && (o->which == RITZ_ALL || dense_is_cheaper(order, o->count))));
}

/* One GPU is many times as fast as an engine on the hosts. */
static ritz_status fits_first_gpu(const problem *p, bool *fits)
{
    const double order = (double)p->given->share->order;
    const double bytes = order * order * sizeof(double) * DENSE_COPIES * (1 + is_complex(p));
    backend *gpu = NULL;
    double available = 0;
    *fits = p->context->choice != DEVICE_CPU && p->ranks->sharing != RITZ_SHARE_ROWS &&
            spread_dense_engine() == DENSE_ENGINE_ON_HOST;
    if (*fits && ranks_is_root(p->ranks))
        *fits = context_gpu(p->context, &gpu) == RITZ_OK && backend_available(gpu, &available) == RITZ_OK &&
                bytes <= fmin(available, memory_available());
    return team_all(&p->ranks->team, fits);
}

static ritz_status weigh_engine(const problem *p, bool *suits)
{
    const matrix *mass = p->matrices[MASS];
    bool fits = false;
    TRY(fits_first_gpu(p, &fits));
    *suits = !fits;
    for (int64_t i = 0; mass && i < mass->rows; i++) { /* a singular one needs a factorization */
        const int64_t at = matrix_position(mass, i, i);
        *suits &= at >= 0 && mass->values[at * (1 + mass->is_complex)] > 0;
    }
    return team_all(&p->ranks->team, suits);
}

/* Values that a reduction drowns are left to the methods of one process. */
static ritz_status solve_by_engine(problem p, ritz_eig_result **result)
{
    LOCAL_SCOPE(aligned);
    bool suits = false;
    if (wants_reduction(&p))
        TRY(team_settle(&p.ranks->team, weigh_engine(&p, &suits)));
    if (!suits)
        return RITZ_OK;
    TRY(align_mass(&aligned, &p));
    p.options.method = RITZ_METHOD_DENSE;
    const ritz_status status = context_eig(p.context, p.given, p.matrices[MASS], &p.options, result);
    if (*result && p.asked->method == RITZ_METHOD_AUTO)
        (*result)->reason = "much of the spectrum is wanted";
    if (status != RITZ_NOT_CONVERGED)
        return status;
    ritz_eig_result_free(*result);
    *result = NULL;
    return RITZ_OK;
}

/* ---- With the rows shared ---- */

static bool runs_on_root(const problem *p)
{
    const ritz_eig_options *o = p->asked;
    if (p->ranks->team.size == 1 || is_complex(p))
        return true;
    if (o->method == RITZ_METHOD_AUTO && o->which != RITZ_ALL && has_callback(p))
        return false;
    const bool is_general =
        o->nonsymmetric || (!p->matrices[MASS] && p->given->share->symmetry.kind == SYMMETRY_NONE);
    return plan_needs_whole_matrix(p->given, o) ||
           (is_general && o->method == RITZ_METHOD_AUTO && p->given->share->order <= LARGEST_DENSE_RESCUE);
}

static ritz_status arrange(scope *s, problem *p, reordering *order)
{
    if (!has_callback(p) && !p->asked->vectors_out)
        TRY(reordering_find(s, p->given, order));
    for (int i = 0; i < MATRICES; i++)
        TRY(reordering_apply(s, order, p->given, &p->matrices[i]));
    return RITZ_OK;
}

static ritz_status put_back(const problem *p, const reordering *order, eigen_result *e)
{
    double *vectors = NEW(&e->owned, double, p->given->rows * e->visible.count);
    TRY(e->owned.status);
    TRY(reordering_leave(p->ranks, order, e->visible.count, e->visible.vectors, vectors));
    e->visible.vectors = vectors;
    return RITZ_OK;
}

static ritz_status solve_on_all(problem *p, ritz_eig_result **result)
{
    LOCAL_SCOPE(arranged);
    reordering order = {0};
    TRY(team_settle(&p->ranks->team, arrange(&arranged, p, &order)));
    p->options.shifted_inverse = p->matrices[SHIFTED_INVERSE];
    p->options.mass_inverse = p->matrices[MASS_INVERSE];
    const ritz_status status =
        context_eig(p->context, p->matrices[STIFFNESS], p->matrices[MASS], &p->options, result);
    if (*result && (*result)->vectors && order.places)
        TRY(team_settle(&p->ranks->team, put_back(p, &order, (eigen_result *)*result)));
    return status;
}

static ritz_status solve(problem *p, ritz_eig_result **result)
{
    if (p->ranks->team.size > 1)
        TRY(solve_by_slices(*p, result));
    if (p->ranks->team.size > 1 && !*result)
        TRY(solve_by_engine(*p, result));
    if (*result)
        return RITZ_OK;
    return runs_on_root(p) ? collective_eig_on_root(p->context, p->given, p->matrices[MASS], p->asked, result)
                           : solve_on_all(p, result);
}

ritz_status collective_eig(ritz_context *context, const matrix *a, const matrix *mass,
                           const ritz_eig_options *options, ritz_eig_result **result)
{
    ranks *r = ranks_of(context->team);
    problem p = {context, r,       a, {a, mass, options->shifted_inverse, options->mass_inverse},
                 options, *options};
    p.options.progress = tell_progress;
    p.options.progress_user = &p;
    r->traffic = (ritz_traffic){0};
    const ritz_status status = solve(&p, result);
    r->wants_stop = r->stops = false;
    if (!status_has_result(status)) {
        ritz_eig_result_free(*result);
        *result = NULL;
    }
    return status;
}
