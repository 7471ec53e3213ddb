/* Poses a problem that need not be symmetric. */
#include <inttypes.h>
#include <stdlib.h>

#include "eigen/problem/parts.h"
#include "eigen/problem/rows.h"
#include "linear/iteration.h"
#include "linear/system.h"
#include "sparse/summary.h"

static ritz_status refuse(const matrix *a, const char *what)
{
    const symmetry found = a->kind == MATRIX_CALLBACK || a->summary ? (symmetry){0} : symmetry_examine(a);
    if (found.kind != SYMMETRY_NONE)
        return FAIL(RITZ_BAD_INPUT, "%s needs a symmetric matrix, and this is taken as not symmetric", what);
    return FAIL(RITZ_BAD_INPUT,
                "%s needs a symmetric matrix, and in %s entry (%" PRId64 ", %" PRId64
                ") is %.15g, and (%" PRId64 ", %" PRId64 ") is %.15g, counted from 1",
                what, name_or(a, "this one"), found.row + 1, found.column + 1, found.value, found.column + 1,
                found.row + 1, found.image);
}

static ritz_status check_request(scope *s, monitor *m, const matrix *a, const ritz_eig_options *o)
{
    const matrix *unused = NULL;
    if (a->kind != MATRIX_CALLBACK && !o->nonsymmetric && !o->mirror && o->method == RITZ_METHOD_ARNOLDI &&
        symmetry_examine(a).kind == SYMMETRY_ONE_TRIANGLE)
        return pencil_symmetric(s, m, false, a, "the matrix", &unused);
    if (o->method != RITZ_METHOD_AUTO && o->method != RITZ_METHOD_ARNOLDI && o->method != RITZ_METHOD_DENSE &&
        o->method != RITZ_METHOD_SHIFT_INVERT)
        return refuse(a, o->method == RITZ_METHOD_LANCZOS ? "Lanczos" : "that method");
    if (o->certify)
        return refuse(a, "an inertia count");
    if (o->method == RITZ_METHOD_SHIFT_INVERT && o->which != RITZ_NEAREST)
        return refuse(a, "shift-invert without `shift`");
    if (o->factor == RITZ_FACTOR_MULTIFRONTAL && o->which == RITZ_NEAREST)
        return refuse(a, "the multifrontal factorization");
    return RITZ_OK;
}

/* One product shows the size of a callback's entries. */
static ritz_status scale_callback(scope *s, monitor *m, const matrix *a, eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, p->space, 1), y = block_create(&temporary, p->space, 1);
    krylov_state *state = NULL;
    double sums[KRYLOV_SUMS];
    TRY(krylov_state_create(&temporary, p->space->backend, &state));
    TRY(block_random(monitor_next_seed(m), -1, 1, x));
    TRY(operator_apply(p->stiffness, x, y));
    TRY(krylov_sums(p->space, SWEEP_MAGNITUDE, (krylov_vectors){.x = y.data}, state, sums));
    if (!isfinite(sums[0]))
        return FAIL(RITZ_BAD_INPUT, "the callback gives numbers that are not finite");
    double noise = 0;
    TRY(rows_allow_for_noise(m, p->stiffness, p, &noise));
    const double typical = sums[0] / (double)p->space->global;
    p->stiffness_exponent = isnormal(typical) && abs(ilogb(typical)) > SAFE_EXPONENT ? ilogb(typical) : 0;
    p->least_row = typical > 0 ? ldexp(typical, -p->stiffness_exponent) : 1;
    return operator_from_callback(s, a, ldexp(1, -p->stiffness_exponent), &p->stiffness);
}

ritz_status problem_take_general(scope *s, const matrix *a, eigenproblem *p)
{
    /* As for a direct solve, which leaves the layout to problem_tune. */
    const ritz_solve_options use = {
        .method = RITZ_SOLVE_DIRECT, .precond = RITZ_PRECOND_NONE, .mirror = p->options.mirror};
    linear_system *system = NEW(s, linear_system, 1);
    TRY(s->status);
    TRY(system_create(s, p->space, a, &use, system));
    p->structure = STRUCTURE_GENERAL;
    p->held_stiffness = p->stiffness = system->op;
    p->stored_stiffness = p->tunable[0] = system->resident;
    p->stiffness_exponent = system->exponent;
    p->least_row = system->least_row > 0 ? system->least_row : 1;
    p->largest_row = system->largest_row;
    return RITZ_OK;
}

ritz_status general_pose(scope *s, monitor *m, bool wants_entries, eigenproblem *p)
{
    const ritz_eig_options *o = &p->options;
    const matrix *a = p->given_stiffness;
    if (p->goal.which == RITZ_INTERVAL || (o->vectors_out && !o->nonsymmetric))
        return FAIL(RITZ_BAD_INPUT,
                    "the matrix is taken as not symmetric, and %s serves only symmetric problems",
                    p->goal.which != RITZ_INTERVAL ? "`vectors_out` without `nonsymmetric`" : "an interval");
    if (wants_entries || !o->nonsymmetric)
        TRY(summary_complete(&a));
    TRY(check_request(s, m, a, o));
    TRY(problem_take_general(s, a, p));
    if (a->kind == MATRIX_CALLBACK)
        TRY(scale_callback(s, m, a, p));
    p->goal.shift = p->goal.which == RITZ_NEAREST ? ldexp(o->shift, -p->stiffness_exponent) : 0;
    if (!isfinite(p->goal.shift))
        return FAIL(RITZ_BAD_INPUT, "the shift %g is out of all proportion to the matrix", o->shift);
    const bool was_told = o->nonsymmetric || o->method == RITZ_METHOD_ARNOLDI;
    return monitor_note(m, "The matrix %s not symmetric%s.", was_told ? "was taken as" : "is",
                        goal_is_at_an_end(&p->goal) ? ", so values are ranked by their real parts" : "");
}
