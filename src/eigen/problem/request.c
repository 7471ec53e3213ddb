#include "eigen/problem/request.h"

#include <inttypes.h>

#include "eigen/problem/parts.h"
#include "eigen/problem/start.h"

enum { LARGEST_FORMED_ORDER = 50000 };

static ritz_status check_companion(const matrix *a, const char *role, const matrix *stiffness)
{
    const int64_t order = matrix_total_rows(stiffness);
    if (a && (matrix_total_rows(a) != order || matrix_total_columns(a) != order))
        return FAIL(RITZ_BAD_INPUT,
                    "the sizes differ: %s is %" PRId64 " x %" PRId64 ", and %s is %" PRId64 " x %" PRId64,
                    name_or(stiffness, "the matrix"), order, order, name_or(a, role), matrix_total_rows(a),
                    matrix_total_columns(a));
    return RITZ_OK;
}

static ritz_status check_labels(const matrix *stiffness, const matrix *mass)
{
    for (int64_t i = 0; mass && mass->labels && stiffness->labels && i < matrix_total_rows(mass); i++)
        if (mass->labels[i].node != stiffness->labels[i].node ||
            mass->labels[i].direction != stiffness->labels[i].direction)
            return FAIL(RITZ_BAD_INPUT,
                        "row %" PRId64
                        " is another unknown in %s than in %s; the modes solver matches them by label",
                        i + 1, name_or(mass, "the mass matrix"), name_or(stiffness, "the matrix"));
    return RITZ_OK;
}

static ritz_status check_options(const ritz_eig_options *o, int64_t order)
{
    const int64_t values = o->damping ? 2 * order : order;
    if ((unsigned)o->which > RITZ_SMALLEST_IMAGINARY || (unsigned)o->format > RITZ_FORMAT_MERGE ||
        (unsigned)o->method > RITZ_METHOD_LOBPCG || (unsigned)o->precond > RITZ_PRECOND_BLOCK_JACOBI ||
        (unsigned)o->factor > RITZ_FACTOR_MULTIFRONTAL)
        return FAIL(RITZ_BAD_INPUT,
                    "`which`, `format`, `method`, `precond` or `factor` is none of its constants");
    if (o->which != RITZ_ALL && o->which != RITZ_INTERVAL && (o->count < 1 || o->count > values))
        return FAIL(RITZ_BAD_INPUT,
                    "k is %" PRId64 ", but a matrix of order %" PRId64 " has only 1 to %" PRId64
                    " eigenvalues to ask for",
                    o->count, order, values);
    if (!(o->tolerance > 0 && o->tolerance < 1))
        return FAIL(RITZ_BAD_INPUT, "the tolerance must lie between 0 and 1, and it is %g", o->tolerance);
    if (o->max_iterations < 1)
        return FAIL(RITZ_BAD_INPUT, "the iteration limit must be 1 or more, and it is %" PRId64,
                    o->max_iterations);
    if ((o->which == RITZ_NEAREST || o->which >= RITZ_ABOVE) &&
        !(isfinite(o->shift) && isfinite(o->imaginary_shift)))
        return FAIL(RITZ_BAD_INPUT, "the shift is %g, not finite",
                    isfinite(o->shift) ? o->imaginary_shift : o->shift);
    if (o->imaginary_shift != 0 && o->which != RITZ_NEAREST && o->which != RITZ_FARTHEST)
        return FAIL(RITZ_BAD_INPUT, "a complex shift serves only to find the values nearest it, or farthest");
    if (o->shifted_inverse && o->which != RITZ_NEAREST)
        return FAIL(RITZ_BAD_INPUT, "a shifted inverse serves only to find the values nearest its shift");
    if (o->waives_completeness && (o->certify || o->which == RITZ_ALL || which_is_counted(o->which)))
        return FAIL(RITZ_BAD_INPUT,
                    "completeness cannot be waived for a whole spectrum or where values are counted");
    if (start_confines(o) && method_is_dense(o->method))
        return FAIL(RITZ_BAD_INPUT, "a dense method cannot keep to the space that a start reaches");
    return start_check(o, order);
}

static ritz_status check_interval(const ritz_eig_options *o, bool has_entries)
{
    if (o->which == RITZ_INTERVAL && !(o->low <= o->high))
        return FAIL(RITZ_BAD_INPUT, "the interval's low edge, %g, must not lie above its high edge, %g",
                    o->low, o->high);
    if (!has_entries)
        return FAIL(RITZ_BAD_INPUT,
                    "an interval is counted by a factorization, and a callback has no entries");
    if (o->method != RITZ_METHOD_AUTO && o->method != RITZ_METHOD_SHIFT_INVERT && !method_is_dense(o->method))
        return FAIL(RITZ_BAD_INPUT,
                    "an interval needs factorizations, so its method is shift-invert or a dense one");
    if (o->which == RITZ_INTERVAL && o->vectors_out)
        return FAIL(RITZ_BAD_INPUT,
                    "the count of an interval is not known beforehand, so `vectors_out` cannot serve");
    return RITZ_OK;
}

static bool have_entries(const matrix *stiffness, const matrix *mass)
{
    return matrix_has_entries(stiffness) && (!mass || matrix_has_entries(mass));
}

static ritz_status check_callbacks(const matrix *stiffness, const matrix *mass, const ritz_eig_options *o)
{
    if (have_entries(stiffness, mass))
        return RITZ_OK;
    if (o->certify)
        return FAIL(RITZ_BAD_INPUT,
                    "an inertia count needs the entries of the matrices, and a callback has none");
    if (o->method == RITZ_METHOD_SHIFT_INVERT && !o->shifted_inverse)
        return FAIL(RITZ_BAD_INPUT,
                    "a callback cannot be factorized: shift-invert needs a shifted inverse with it");
    return RITZ_OK;
}

static ritz_status check_kind(const matrix *mass, const ritz_eig_options *o)
{
    if (request_is_general(o) && (o->symmetric_only || o->definite_mass))
        return FAIL(RITZ_BAD_INPUT, "the options ask for a symmetric problem, and for one that is not");
    if (o->damping && (!mass || (o->which != RITZ_NEAREST && o->which != RITZ_ALL)))
        return FAIL(RITZ_BAD_INPUT,
                    "a quadratic problem needs a mass matrix, and finds the values near a `shift`, or all");
    if (o->damping && o->start)
        return FAIL(RITZ_BAD_INPUT, "a quadratic problem takes no start");
    if (SCALAR_PARTS == 2 && o->method == RITZ_METHOD_JACOBI)
        return FAIL(RITZ_BAD_INPUT, "Jacobi takes only real matrices; the other dense methods take any");
    return RITZ_OK;
}

static ritz_status check_lobpcg(const ritz_eig_options *o, int64_t order)
{
    if (o->preconditioner && o->precond != RITZ_PRECOND_AUTO)
        return FAIL(RITZ_BAD_INPUT, "a preconditioner is given, and another is asked for");
    if (request_has_preconditioner(o) && o->method != RITZ_METHOD_AUTO && o->method != RITZ_METHOD_LOBPCG)
        return FAIL(RITZ_BAD_INPUT, "of the methods only LOBPCG takes a preconditioner");
    if ((request_has_preconditioner(o) || o->method == RITZ_METHOD_LOBPCG) && o->which != RITZ_SMALLEST &&
        o->which != RITZ_LARGEST)
        return FAIL(
            RITZ_BAD_INPUT,
            "LOBPCG, the method with a preconditioner, finds only the smallest or the largest values");
    if (request_needs_lobpcg(o) && (o->method != RITZ_METHOD_LOBPCG || o->certify))
        return FAIL(RITZ_BAD_INPUT, "`absolute_tolerance`, `constraints` and `keeps_approximations` serve "
                                    "only LOBPCG, without a count");
    if (!(o->absolute_tolerance >= 0))
        return FAIL(RITZ_BAD_INPUT, "the absolute tolerance is %g, and must not be negative",
                    o->absolute_tolerance);
    if (!o->constraints)
        return RITZ_OK;
    if (o->constraint_count < 1 || o->constraint_count > order - o->count)
        return FAIL(RITZ_BAD_INPUT,
                    "there are %" PRId64 " constraints, and the order leaves room for 1 to %" PRId64,
                    o->constraint_count, order - o->count);
    for (int64_t i = 0; i < SCALAR_PARTS * order * o->constraint_count; i++)
        if (!isfinite(o->constraints[i]))
            return FAIL(RITZ_BAD_INPUT, "the constraints hold %g, which is not finite", o->constraints[i]);
    return RITZ_OK;
}

static ritz_status check_loads(const ritz_eig_options *o, int64_t order)
{
    if (!o->loads)
        return RITZ_OK;
    if (o->which != RITZ_SMALLEST || !o->symmetric_only || SCALAR_PARTS == 2 || o->waives_completeness ||
        o->vectors_out || request_needs_lobpcg(o) || o->load_count < 1 || o->load_count > INT32_MAX / order)
        return FAIL(RITZ_BAD_INPUT,
                    "`loads` are one or more columns for the smallest values of a real problem "
                    "with `symmetric_only`, a proof, and its vectors in the result");
    for (int64_t i = 0; i < order * o->load_count; i++)
        if (!isfinite(o->loads[i]))
            return FAIL(RITZ_BAD_INPUT, "the loads hold %g, which is not finite", o->loads[i]);
    return RITZ_OK;
}

ritz_status request_check(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options)
{
    if (stiffness->rows != stiffness->columns || matrix_total_rows(stiffness) == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "%s is %" PRId64 " x %" PRId64 ", and eigenvalues need a square matrix that is not empty",
                    name_or(stiffness, "the matrix"), stiffness->rows, stiffness->columns);
    TRY(check_companion(mass, "the mass matrix", stiffness));
    TRY(check_companion(options->shifted_inverse, "the shifted inverse", stiffness));
    TRY(check_companion(options->mass_inverse, "the inverse mass", stiffness));
    TRY(check_companion(options->damping, "the damping matrix", stiffness));
    TRY(check_companion(options->preconditioner, "the preconditioner", stiffness));
    TRY(check_labels(stiffness, mass));
    TRY(check_labels(stiffness, options->damping));
    TRY(check_options(options, matrix_total_rows(stiffness)));
    if (which_is_counted(options->which))
        TRY(check_interval(options, have_entries(stiffness, mass)));
    TRY(check_kind(mass, options));
    TRY(check_loads(options, matrix_total_rows(stiffness)));
    TRY(check_lobpcg(options, matrix_total_rows(stiffness)));
    return check_callbacks(stiffness, mass, options);
}

bool request_can_form(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options)
{
    return !(have_entries(stiffness, mass) && have_entries(stiffness, options->damping)) &&
           !request_has_preconditioner(options) && options->method == RITZ_METHOD_AUTO &&
           !options->shifted_inverse && !stiffness->share && stiffness->rows <= LARGEST_FORMED_ORDER;
}
