/* What can be said of a request before any work. */
#include <inttypes.h>
#include <math.h>

#include "linear/solver.h"
#include "linear/system.h"

static ritz_status check_numbers(const ritz_solve_options *o)
{
    if ((unsigned)o->method > RITZ_SOLVE_DIRECT || (unsigned)o->precond > RITZ_PRECOND_BLOCK_JACOBI ||
        (unsigned)o->format > RITZ_FORMAT_MERGE)
        return FAIL(RITZ_BAD_INPUT, "`method`, `precond` or `format` is none of its constants");
    if (!(o->tolerance >= 0 && isfinite(o->tolerance)) ||
        !(o->absolute_tolerance >= 0 && isfinite(o->absolute_tolerance)))
        return FAIL(RITZ_BAD_INPUT, "the tolerances must be finite and not negative, and they are %g and %g",
                    o->tolerance, o->absolute_tolerance);
    if (o->max_iterations < 0 || o->restart < 0)
        return FAIL(RITZ_BAD_INPUT,
                    "the iteration limit and the restart cannot be negative, and they are %" PRId64 " and %d",
                    o->max_iterations, o->restart);
    return isfinite(o->shift) ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the shift is %g, not finite", o->shift);
}

static ritz_status check_coordinates(const matrix *points, int64_t order)
{
    if (points->kind == MATRIX_CALLBACK || points->columns < 2 || points->columns > 3 || points->rows == 0 ||
        order % points->rows != 0)
        return FAIL(RITZ_BAD_INPUT,
                    "the coordinates are %" PRId64 " x %" PRId64
                    ": they need 2 or 3 columns, and a row for each node of the %" PRId64 " unknowns",
                    points->rows, points->columns, order);
    return RITZ_OK;
}

ritz_status linear_check_request(const matrix *a, const ritz_solve_options *o)
{
    const matrix *m = o->preconditioner;
    const int64_t order = matrix_total_rows(a);
    const bool builds = o->precond != RITZ_PRECOND_AUTO && o->precond != RITZ_PRECOND_NONE;
    if (a->rows != a->columns || order == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "%s is %" PRId64 " x %" PRId64 ", and a solve needs a square matrix that is not empty",
                    a->name ? a->name : "the matrix", a->rows, a->columns);
    TRY(check_numbers(o));
    if (m && (matrix_total_rows(m) != order || matrix_total_columns(m) != order))
        return FAIL(RITZ_BAD_INPUT,
                    "the sizes differ: the matrix has order %" PRId64 ", and the preconditioner is %" PRId64
                    " x %" PRId64,
                    order, matrix_total_rows(m), matrix_total_columns(m));
    if (m && builds)
        return FAIL(RITZ_BAD_INPUT, "a preconditioner is given, and another is asked for");
    if (o->method == RITZ_SOLVE_DIRECT && (m || builds))
        return FAIL(RITZ_BAD_INPUT, "the direct method takes no preconditioner");
    if (a->kind == MATRIX_CALLBACK && !a->borrowed && linear_needs_entries(o))
        return FAIL(RITZ_BAD_INPUT, "%s needs the entries of the matrix, and a callback has none",
                    builds ? "that preconditioner" : "the direct method");
    return o->coordinates ? check_coordinates(o->coordinates, order) : RITZ_OK;
}

bool linear_suits_gpu(const matrix *a, const ritz_solve_options *o, bool started)
{
    if (a->kind == MATRIX_CALLBACK || (o->preconditioner && o->preconditioner->kind == MATRIX_CALLBACK))
        return false;
    if (!((double)matrix_total_entries(a) > (started ? 3e5 : 1e7)))
        return false;
    /* Sparse LU, and any factorization across ranks, runs on the host. */
    return o->method != RITZ_SOLVE_DIRECT || a->kind != MATRIX_SPARSE ||
           (!a->share && (o->mirror || symmetry_examine(a).kind != SYMMETRY_NONE));
}
