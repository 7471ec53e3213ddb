/* An eigenproblem across ranks: the same solver on all of them, or on rank 0 if its method needs the whole
 * matrix. */
#include "eigen/eigen.h"
#include "eigen/plan/plan.h"
#include "mpi/collective.h"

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

static bool runs_on_root(const problem *p)
{
    const ritz_eig_options *o = p->asked;
    if (p->ranks->team.size == 1)
        return true;
    if (o->method == RITZ_METHOD_AUTO && o->which != RITZ_ALL && has_callback(p))
        return false;
    const bool is_general =
        o->nonsymmetric || (!p->matrices[MASS] && p->given->share->symmetry.kind == SYMMETRY_NONE);
    return plan_needs_whole_matrix(p->given, o) ||
           (is_general && o->method == RITZ_METHOD_AUTO && p->given->share->order <= LARGEST_DENSE_RESCUE);
}

static ritz_status solve(problem *p, ritz_eig_result **result)
{
    p->options.shifted_inverse = p->matrices[SHIFTED_INVERSE];
    p->options.mass_inverse = p->matrices[MASS_INVERSE];
    return context_eig(p->context, p->matrices[STIFFNESS], p->matrices[MASS], &p->options, result);
}

/* ---- On rank 0 ---- */

static ritz_status share_numbers(scope *s, ranks *r, const double **numbers, int64_t count)
{
    const void *array = *numbers;
    TRY(ranks_share_array(s, r, &array, count * (int64_t)sizeof **numbers));
    *numbers = array;
    return RITZ_OK;
}

/* Pointers arrive as those of rank 0, and so say only what is there. */
static ritz_status share_report(ranks *r, eigen_result *e)
{
    ritz_eig_result *v = &e->visible;
    TRY(ranks_broadcast(r, v, sizeof *v));
    v->notes = e->notes;
    const double **const arrays[] = {&v->values, &v->residuals, &v->rounding_bounds, &v->mass_rounding_bounds,
                                     &v->imaginary};
    const char **const texts[] = {&v->method, &v->device, &v->reason};
    for (int i = 0; i < LENGTH(arrays); i++)
        TRY(share_numbers(&e->owned, r, arrays[i], v->count));
    for (int i = 0; i < LENGTH(texts); i++)
        TRY(ranks_share_text(&e->owned, r, texts[i]));
    for (int i = 0; i < v->note_count; i++)
        TRY(ranks_share_text(&e->owned, r, &e->notes[i]));
    if (v->note_count < MOST_NOTES)
        e->notes[v->note_count++] =
            "Rank 0 solved this alone, since its size or its method calls for the whole matrix.";
    return RITZ_OK;
}

static ritz_status share_vectors(const problem *p, eigen_result *e)
{
    ritz_eig_result *v = &e->visible;
    const int64_t count = p->given->rows * v->count;
    double *own = NEW(&e->owned, double, count);
    TRY(e->owned.status);
    TRY(route_vectors(p->ranks, p->given->share->starts, ranks_is_root(p->ranks) ? v->order : 0, NULL,
                      v->count, (strided){(double *)v->vectors, v->count, 1}, (strided){own, v->count, 1}));
    v->vectors = p->asked->vectors_out ? NULL : own;
    if (!p->asked->vectors_out)
        return RITZ_OK;
    backend *b = NULL;
    TRY(context_backend(p->context, p->asked->vectors_memory, &b));
    TRY(backend_upload(b, own, p->asked->vectors_out, (size_t)count * sizeof *own));
    return backend_synchronize(b);
}

/* `status` is that of rank 0. */
static ritz_status share_result(const problem *p, ritz_status status, ritz_eig_result **result)
{
    LOCAL_SCOPE(temporary);
    const char *message = status_message();
    TRY(ranks_broadcast(p->ranks, &status, sizeof status));
    TRY(ranks_share_text(&temporary, p->ranks, &message));
    if (!ranks_is_root(p->ranks)) {
        LOCAL_SCOPE(first);
        eigen_result *e = NEW_ZEROS(&first, eigen_result, 1);
        TRY(first.status);
        e->owned = scope_move(&first);
        *result = &e->visible;
    }
    TRY(share_report(p->ranks, (eigen_result *)*result));
    if ((*result)->imaginary && p->asked->vectors_out && !p->asked->nonsymmetric)
        return FAIL(RITZ_BAD_INPUT,
                    "`vectors_out` needs `nonsymmetric` for a matrix that is taken as not symmetric");
    if ((*result)->vectors)
        TRY(share_vectors(p, (eigen_result *)*result));
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "%s", message);
}

static ritz_status solve_on_root(problem *p, ritz_eig_result **result)
{
    LOCAL_SCOPE(gathered);
    for (int i = 0; i < MATRICES; i++)
        if (p->matrices[i])
            TRY(spread_gather(&gathered, p->matrices[i], (matrix **)&p->matrices[i]));
    if (p->ranks->team.size == 1)
        return solve(p, result);
    p->options.vectors_out = NULL;
    p->options.vectors_memory = RITZ_HOST_MEMORY;
    const ritz_status status = ranks_is_root(p->ranks) ? solve(p, result) : RITZ_OK;
    scope_close(&gathered);
    return status_has_result(status) ? share_result(p, status, result) : status;
}

/* ---- On all ranks ---- */

static int tell_progress(void *user, const ritz_progress *progress)
{
    const problem *p = user;
    return collective_stop(p->ranks,
                           p->asked->progress && p->asked->progress(p->asked->progress_user, progress) != 0);
}

static ritz_status arrange(scope *s, problem *p, reordering *order)
{
    if (!has_callback(p) && !p->asked->vectors_out)
        TRY(reordering_find(s, p->given, order));
    for (int i = 0; i < MATRICES; i++)
        TRY(reordering_apply(s, order, p->given, &p->matrices[i]));
    p->options.progress = tell_progress;
    p->options.progress_user = p;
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
    const ritz_status status = solve(p, result);
    if (*result && (*result)->vectors && order.places)
        TRY(team_settle(&p->ranks->team, put_back(p, &order, (eigen_result *)*result)));
    return status;
}

ritz_status collective_eig(ritz_context *context, const matrix *a, const matrix *mass,
                           const ritz_eig_options *options, ritz_eig_result **result)
{
    ranks *r = ranks_of(context->team);
    problem p = {context, r,       a, {a, mass, options->shifted_inverse, options->mass_inverse},
                 options, *options};
    r->traffic = (ritz_traffic){0};
    const ritz_status status =
        runs_on_root(&p) ? team_settle(&r->team, solve_on_root(&p, result)) : solve_on_all(&p, result);
    r->wants_stop = r->stops = false;
    if (!status_has_result(status)) {
        ritz_eig_result_free(*result);
        *result = NULL;
    }
    return status;
}
