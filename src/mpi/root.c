/* An eigenproblem whose method needs the whole matrix in one process. */
#include "eigen/eigen.h"
#include "mpi/collective.h"

typedef struct {
    ritz_context *context;
    ranks *ranks;
    const matrix *given;
    const ritz_eig_options *asked;
} problem;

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
    const int64_t width = v->count * (1 + v->is_complex), count = p->given->rows * width;
    double *own = NEW(&e->owned, double, count);
    TRY(e->owned.status);
    TRY(route_vectors(p->ranks, p->given->share->starts, ranks_is_root(p->ranks) ? v->order : 0, NULL, width,
                      (strided){(double *)v->vectors, width, 1}, (strided){own, width, 1}));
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

static ritz_status solve(const problem *p, const matrix *mass, ritz_eig_result **result)
{
    LOCAL_SCOPE(gathered);
    ritz_eig_options o = *p->asked;
    const matrix *a = p->given, **const all[] = {&a, &mass, &o.shifted_inverse, &o.mass_inverse};
    for (int i = 0; i < LENGTH(all); i++)
        if (*all[i])
            TRY((*all[i])->share->calls->gather(&gathered, *all[i], (matrix **)all[i]));
    if (p->ranks->team.size == 1)
        return context_eig(p->context, a, mass, &o, result);
    o.vectors_out = NULL;
    o.vectors_memory = RITZ_HOST_MEMORY;
    const ritz_status status =
        ranks_is_root(p->ranks) ? context_eig(p->context, a, mass, &o, result) : RITZ_OK;
    scope_close(&gathered);
    return status_has_result(status) ? share_result(p, status, result) : status;
}

ritz_status collective_eig_on_root(ritz_context *context, const matrix *a, const matrix *mass,
                                   const ritz_eig_options *options, ritz_eig_result **result)
{
    const problem p = {context, ranks_of(context->team), a, options};
    return team_settle(context->team, solve(&p, mass, result));
}
