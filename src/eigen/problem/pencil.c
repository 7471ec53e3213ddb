/* Poses a symmetric problem. */
#include <inttypes.h>

#include "eigen/problem/parts.h"
#include "eigen/problem/rows.h"
#include "sparse/summary.h"

static ritz_status note_rounding(monitor *m, const char *role)
{
    return monitor_note(m, "The two triangles of %s differ by rounding, and their mean was used.", role);
}

ritz_status pencil_symmetric(scope *s, monitor *m, bool may_mirror, const matrix *a, const char *role,
                             const matrix **symmetric)
{
    const symmetry found = symmetry_examine(a);
    const char *name = name_or(a, role);
    *symmetric = a;
    if (found.is_mirror_image)
        return a->summary && a->summary->was_averaged ? note_rounding(m, role) : RITZ_OK;
    if (found.kind == SYMMETRY_NONE)
        return FAIL(RITZ_BAD_INPUT, "%s is not " SYMMETRIC_WORD ": %s", name, symmetry_describe(&found).text);
    if (found.kind == SYMMETRY_ONE_TRIANGLE && !may_mirror)
        return FAIL(
            RITZ_BAD_INPUT,
            "%s holds only its %s triangle, but is not marked symmetric: add the other or use `mirror` if it "
            "stands for a symmetric matrix, or use `nonsymmetric` if it is meant as written",
            name, found.row < found.column ? "upper" : "lower");
    matrix *restored = NULL;
    TRY(symmetry_restore(s, a, found.kind == SYMMETRY_ONE_TRIANGLE ? 1 : 0.5, &restored));
    restored->name = a->name;
    *symmetric = restored;
    return found.kind == SYMMETRY_ROUNDED ? note_rounding(m, role) : RITZ_OK;
}

/* The sizes lie in `temporary`. */
static ritz_status measure(scope *s, scope *temporary, monitor *m, const char *role,
                           const linear_operator *op, row_sizes *r, eigenproblem *p)
{
    r->sizes = NEW(temporary, double, p->space->local);
    r->diagonal = NEW(temporary, double, p->space->local);
    TRY(temporary->status);
    if (!op && r->matrix->kind == MATRIX_CALLBACK)
        TRY(operator_from_callback(temporary, r->matrix, 1, &op));
    if (op)
        return rows_sample(m, op, role, r, p);
    if (p->options.nonsymmetric && (symmetry_examine(r->matrix).kind != SYMMETRY_EXACT ||
                                    (r->matrix->summary && r->matrix->summary->was_averaged)))
        return FAIL(RITZ_BAD_INPUT, "%s is not " SYMMETRIC_WORD " as written", name_or(r->matrix, role));
    TRY(pencil_symmetric(s, m, p->options.mirror, r->matrix, role, &r->matrix));
    rows_measure_entries(r);
    return RITZ_OK;
}

static ritz_status set_goal(eigenproblem *p)
{
    goal *g = &p->goal;
    g->shift = ldexp(p->options.shift, p->mass_exponent - p->stiffness_exponent);
    g->low = ldexp(p->options.low, p->mass_exponent - p->stiffness_exponent);
    g->high = ldexp(p->options.high, p->mass_exponent - p->stiffness_exponent);
    if (g->side)
        g->low = g->high = g->shift;
    /* From far outside the spectrum, rounding would make all distances equal. */
    const double outside = (p->mass_is_diagonal ? 1 : 1e8) * p->largest_row;
    if (g->which == RITZ_NEAREST && fabs(g->shift) > outside && problem_has_entries(p) &&
        !p->mass_is_singular && !p->options.shifted_inverse)
        g->which = g->shift < 0 ? RITZ_SMALLEST : RITZ_LARGEST;
    /* By Gershgorin's discs, all values may have one sign. */
    if (g->which == RITZ_MAGNITUDE && problem_is_grid(p) &&
        2 * larger(p->lowest_diagonal, -p->highest_diagonal) >= p->largest_row && !p->mass_is_singular)
        g->which = p->lowest_diagonal > 0 ? RITZ_LARGEST : RITZ_SMALLEST;
    if (!p->mass_is_singular)
        return RITZ_OK;
    if (g->which == RITZ_LARGEST || g->which == RITZ_MAGNITUDE)
        return FAIL(RITZ_BAD_INPUT, "the mass matrix is singular, so the largest eigenvalues are infinite");
    if (g->which == RITZ_ALL && p->rows_with_mass > 0)
        g->count = (int)p->rows_with_mass;
    if (p->options.loads && p->rows_with_mass > 0)
        g->count = (int)least(g->count, p->rows_with_mass);
    if (g->which != RITZ_INTERVAL && g->count > p->rows_with_mass)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %d, but only %" PRId64 " rows have mass, so no more eigenvalues are finite",
                    g->count, p->rows_with_mass);
    return RITZ_OK;
}

ritz_status pencil_pose(scope *s, monitor *m, const matrix *stiffness, const matrix *given_mass,
                        const linear_operator *op, eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    backend *b = p->space->backend;
    const bool wants_top = p->goal.which != RITZ_SMALLEST && p->goal.which != RITZ_NEAREST;
    row_sizes k = {.matrix = stiffness}, mass = {.matrix = given_mass};
    TRY(measure(s, &temporary, m, "the matrix", op, &k, p));
    TRY(rows_scale(p->space, wants_top, &k));
    if (mass.matrix) {
        TRY(measure(s, &temporary, m, "the mass matrix", NULL, &mass, p));
        TRY(rows_scale(p->space, false, &mass));
    }
    TRY(rows_summarize(&k, mass.matrix ? &mass : NULL, p));
    p->stiffness_exponent = k.exponent;
    p->stiffness_is_single = k.is_single && k.exponent == 0;
    p->mass_exponent = mass.exponent;
    TRY(op ? operator_scaled(s, op, ldexp(1, -k.exponent), &p->stiffness)
           : scaled_operator(s, b, k.matrix, -k.exponent, &p->stored_stiffness, &p->stiffness));
    p->held_stiffness = p->stiffness;
    p->tunable[0] = (resident_matrix *)p->stored_stiffness;
    if (mass.matrix) {
        TRY(scaled_operator(s, b, mass.matrix, -mass.exponent, &p->stored_mass, &p->mass));
        p->tunable[1] = (resident_matrix *)p->stored_mass;
        TRY(mass_examine(m, name_or(p->given_mass, "the mass matrix"), p));
    }
    return set_goal(p);
}
