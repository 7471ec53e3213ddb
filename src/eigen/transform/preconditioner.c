#include "eigen/transform/preconditioner.h"

#include "precond/precond.h"

static ritz_status build(scope *s, const eigenproblem *p, precond_kind kind, precond **made)
{
    const precond_options o = {.kind = kind, .symmetric = true, .double_only = p->options.double_only};
    return team_agree(p->space->group, precond_create(s, p->stored_stiffness, p->space, &o, made));
}

ritz_status preconditioner_create(scope *s, monitor *m, const eigenproblem *p, bool is_soft_end,
                                  const linear_operator **op, const char **name)
{
    const ritz_eig_options *o = &p->options;
    const resident_matrix *stored = p->stored_stiffness;
    const bool is_auto = o->precond == RITZ_PRECOND_AUTO;
    *op = NULL;
    *name = o->preconditioner ? "the given preconditioner" : NULL;
    if (o->preconditioner)
        return scaled_operator(s, p->space->backend, o->preconditioner, p->stiffness_exponent, &stored, op);
    if (o->precond == RITZ_PRECOND_NONE || (is_auto && !(is_soft_end && stored && !stored->is_dense)))
        return RITZ_OK;
    if (!stored)
        return FAIL(RITZ_BAD_INPUT,
                    "that preconditioner needs the entries of the matrix, and a callback has none");
    precond *made = NULL;
    monitor_enter(m, "precondition");
    const ritz_status status = build(s, p, is_auto ? PRECOND_AMG : precond_kind_of(o->precond), &made);
    if (is_auto && status == RITZ_BAD_INPUT) /* multigrid does not suit the matrix */
        return RITZ_OK;
    TRY(status);
    *op = precond_operator(made);
    *name = precond_name(made);
    return RITZ_OK;
}
