/* Poses a problem that need not be symmetric. */
#include <stdlib.h>

#include "eigen/problem/parts.h"
#include "eigen/problem/request.h"
#include "eigen/problem/rows.h"
#include "linear/iteration.h"
#include "linear/system.h"
#include "sparse/summary.h"

enum { STIFFNESS, MASS, DAMPING, ROLES };
static const char *const roles[ROLES] = {"the matrix", "the mass matrix", "the damping matrix"};

/* One matrix of the problem. The user's is this one times 2 to the exponent. */
typedef struct {
    const linear_operator *op;
    resident_matrix *stored;
    int exponent;
    double least_row, largest_row;
} term;

static symmetry symmetry_of(const matrix *a)
{
    return !a || a->kind == MATRIX_CALLBACK || a->summary ? (symmetry){0} : symmetry_examine(a);
}

static ritz_status refuse(const matrix *const given[ROLES], const char *what)
{
    for (int role = STIFFNESS; role < DAMPING && !given[DAMPING]; role++) {
        const symmetry found = symmetry_of(given[role]);
        if (found.kind == SYMMETRY_NONE)
            return FAIL(RITZ_BAD_INPUT, "%s needs a " SYMMETRIC_WORD " matrix, and in %s %s", what,
                        name_or(given[role], role == STIFFNESS ? "this one" : roles[role]),
                        symmetry_describe(&found).text);
    }
    return FAIL(RITZ_BAD_INPUT, "%s needs a " SYMMETRIC_WORD " matrix, and this is %s", what,
                given[DAMPING] ? "a quadratic problem" : "taken as not " SYMMETRIC_WORD);
}

static ritz_status check_request(const matrix *const given[ROLES], const ritz_eig_options *o)
{
    if (o->method != RITZ_METHOD_AUTO && o->method != RITZ_METHOD_ARNOLDI && o->method != RITZ_METHOD_DENSE &&
        o->method != RITZ_METHOD_SHIFT_INVERT)
        return refuse(given, o->method == RITZ_METHOD_LANCZOS ? "Lanczos" : "that method");
    if (o->certify)
        return refuse(given, "an inertia count");
    if (request_has_preconditioner(o))
        return refuse(given, "a preconditioner");
    if (o->method == RITZ_METHOD_SHIFT_INVERT && o->which != RITZ_NEAREST)
        return refuse(given, "shift-invert without `shift`");
    if (o->factor == RITZ_FACTOR_MULTIFRONTAL && o->which == RITZ_NEAREST && !given[DAMPING])
        return refuse(given, "the multifrontal factorization");
    return RITZ_OK;
}

/* Refuses a lone triangle. Where a factorization can gain from it, a matrix that is symmetric says so. */
static ritz_status interpret(scope *s, monitor *m, const eigenproblem *p, int role, const matrix **a)
{
    const ritz_eig_options *o = &p->options;
    if (!*a || o->nonsymmetric || (*a)->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    const symmetry_kind kind = symmetry_of(*a).kind;
    if (kind == SYMMETRY_NONE || (kind != SYMMETRY_ONE_TRIANGLE && !p->given_mass))
        return RITZ_OK;
    matrix *copy = NEW(s, matrix, 1);
    TRY(s->status);
    TRY(pencil_symmetric(s, m, o->mirror, *a, roles[role], a));
    *copy = **a;
    copy->symmetric = true;
    *a = copy;
    return RITZ_OK;
}

/* One product shows the size of a callback's entries. */
static ritz_status scale_callback(scope *s, monitor *m, const matrix *a, eigenproblem *p, term *t)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, p->space, 1), y = block_create(&temporary, p->space, 1);
    krylov_state *state = NULL;
    double sums[KRYLOV_SUMS];
    TRY(krylov_state_create(&temporary, p->space->backend, &state));
    TRY(block_random(monitor_next_seed(m), -1, 1, x));
    TRY(operator_apply(t->op, x, y));
    TRY(krylov_sums(p->space, SWEEP_MAGNITUDE, (krylov_vectors){.x = y.data}, state, sums));
    if (!isfinite(sums[0]))
        return FAIL(RITZ_BAD_INPUT, "the callback gives numbers that are not finite");
    double noise = 0;
    TRY(rows_allow_for_noise(m, t->op, p, &noise));
    const double typical = sums[0] / (double)p->space->global;
    t->exponent = isnormal(typical) && abs(ilogb(typical)) > SAFE_EXPONENT ? ilogb(typical) : 0;
    t->least_row = typical > 0 ? ldexp(typical, -t->exponent) : 1;
    t->largest_row = t->least_row;
    return operator_from_callback(s, a, ldexp(1, -t->exponent), &t->op);
}

static ritz_status take_term(scope *s, monitor *m, const matrix *a, eigenproblem *p, term *t)
{
    /* As for a direct solve, which leaves the layout to problem_tune. */
    const ritz_solve_options use = {
        .method = RITZ_SOLVE_DIRECT, .precond = RITZ_PRECOND_NONE, .mirror = p->options.mirror};
    *t = (term){.least_row = 1, .largest_row = 1};
    if (!a)
        return RITZ_OK;
    linear_system *system = NEW(s, linear_system, 1);
    TRY(s->status);
    TRY(system_create(s, p->space, a, &use, system));
    *t = (term){system->op, system->resident, system->exponent, system->least_row > 0 ? system->least_row : 1,
                system->largest_row};
    return a->kind == MATRIX_CALLBACK ? scale_callback(s, m, a, p, t) : RITZ_OK;
}

static ritz_status rescale(scope *s, const eigenproblem *p, const matrix *a, int exponent, term *t)
{
    if (exponent == t->exponent)
        return RITZ_OK;
    t->least_row = ldexp(t->least_row, t->exponent - exponent);
    t->largest_row = ldexp(t->largest_row, t->exponent - exponent);
    t->exponent = exponent;
    return scaled_operator(s, p->space->backend, a, -exponent, (const resident_matrix **)&t->stored, &t->op);
}

ritz_status problem_take_general(scope *s, monitor *m, const matrix *a, const matrix *mass, eigenproblem *p)
{
    const matrix *damping = p->options.damping;
    term k, b, c;
    TRY(take_term(s, m, a, p, &k));
    TRY(take_term(s, m, mass, p, &b));
    TRY(take_term(s, m, damping, p, &c));
    if (damping) {
        TRY(rescale(s, p, a, k.exponent + (k.exponent + b.exponent) % 2, &k));
        TRY(rescale(s, p, damping, (k.exponent + b.exponent) / 2, &c));
    }
    p->structure = STRUCTURE_GENERAL;
    p->held_stiffness = p->stiffness = k.op;
    p->mass = b.op;
    p->damping = c.op;
    p->stored_stiffness = p->tunable[0] = k.stored;
    p->stored_mass = p->tunable[1] = b.stored;
    p->stored_damping = c.stored;
    p->stiffness_exponent = k.exponent;
    p->mass_exponent = b.exponent;
    p->least_row = pow(k.least_row / larger(b.largest_row, b.least_row), damping ? 0.5 : 1);
    p->largest_row = pow(k.largest_row / b.least_row, damping ? 0.5 : 1);
    return RITZ_OK;
}

static ritz_status set_shift(eigenproblem *p)
{
    const ritz_eig_options *o = &p->options;
    const bool has_shift = p->goal.which == RITZ_NEAREST || p->goal.which == RITZ_FARTHEST;
    p->goal.shift = has_shift ? ldexp(o->shift, -problem_value_exponent(p)) : 0;
    p->goal.imaginary_shift = has_shift ? ldexp(o->imaginary_shift, -problem_value_exponent(p)) : 0;
    if (!scalar_is_finite(goal_shift(&p->goal)))
        return FAIL(RITZ_BAD_INPUT, "the shift %g is out of all proportion to the matrix", o->shift);
    return RITZ_OK;
}

ritz_status general_pose(scope *s, monitor *m, bool wants_entries, eigenproblem *p)
{
    const ritz_eig_options *o = &p->options;
    const matrix *given[ROLES] = {p->given_stiffness, p->given_mass, o->damping};
    if (p->goal.which == RITZ_INTERVAL || (o->vectors_out && !o->nonsymmetric && SCALAR_PARTS == 1))
        return FAIL(RITZ_BAD_INPUT,
                    "the %s is taken as not " SYMMETRIC_WORD ", and %s serves only " SYMMETRIC_WORD
                    " problems",
                    p->given_mass ? "pencil" : "matrix",
                    p->goal.which != RITZ_INTERVAL ? "`vectors_out` without `nonsymmetric`" : "an interval");
    for (int role = STIFFNESS; role < ROLES; role++)
        if (given[role] && (wants_entries || !o->nonsymmetric))
            TRY(summary_complete(&given[role]));
    TRY(check_request(given, o));
    for (int role = STIFFNESS; role < ROLES; role++)
        TRY(interpret(s, m, p, role, &given[role]));
    p->options.damping = given[DAMPING];
    TRY(problem_take_general(s, m, given[STIFFNESS], given[MASS], p));
    TRY(set_shift(p));
    if (p->damping)
        return RITZ_OK;
    return monitor_note(m, "The %s %s not " SYMMETRIC_WORD "%s.", p->given_mass ? "pencil" : "matrix",
                        request_is_general(o) ? "was taken as" : "is",
                        goal_is_at_an_end(&p->goal) ? ", so values are ranked by their real parts" : "");
}
