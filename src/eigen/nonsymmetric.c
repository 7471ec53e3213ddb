/* Checks, scales and plans a problem that need not be symmetric. */
#include "eigen/nonsymmetric.h"

#include <inttypes.h>
#include <stdlib.h>

#include "eigen/general.h"
#include "eigen/report.h"
#include "eigen/validate.h"
#include "linear/iteration.h"

enum {
    DENSE_SHARE = 5, /* from k = n / this on, the whole spectrum is cheaper */
    LEAST_DENSE_ORDER = 300,
    LARGEST_DENSE_RESCUE = 4000,
    PATIENCE = 1000,
    PATIENCE_WITH_RESCUE = 100
};

static ritz_status refuse(const matrix *a, const char *what)
{
    const symmetry found = a->kind == MATRIX_CALLBACK ? (symmetry){0} : symmetry_examine(a);
    if (found.kind != SYMMETRY_NONE)
        return FAIL(RITZ_BAD_INPUT, "%s needs a symmetric matrix, and this is taken as not symmetric", what);
    return FAIL(RITZ_BAD_INPUT,
                "%s needs a symmetric matrix, and in %s entry (%" PRId64 ", %" PRId64
                ") is %.15g, and (%" PRId64 ", %" PRId64 ") is %.15g, counted from 1",
                what, name_or(a, "this one"), found.row + 1, found.column + 1,
                matrix_entry(a, found.row, found.column), found.column + 1, found.row + 1,
                matrix_entry(a, found.column, found.row));
}

static ritz_status check_request(job *j, const matrix *a)
{
    const ritz_eig_options *o = j->options;
    const matrix *unused = NULL;
    if (a->kind != MATRIX_CALLBACK && !o->nonsymmetric && !o->mirror && o->method == RITZ_METHOD_ARNOLDI &&
        symmetry_examine(a).kind == SYMMETRY_ONE_TRIANGLE)
        return validate_symmetric(j, a, "the matrix", &unused);
    if (o->method != RITZ_METHOD_AUTO && o->method != RITZ_METHOD_ARNOLDI && o->method != RITZ_METHOD_DENSE &&
        o->method != RITZ_METHOD_SHIFT_INVERT)
        return refuse(a, o->method == RITZ_METHOD_LANCZOS ? "Lanczos" : "that method");
    if (o->certify)
        return refuse(a, "an inertia count");
    if (o->method == RITZ_METHOD_SHIFT_INVERT && o->which != RITZ_NEAREST)
        return refuse(a, "shift-invert without a shift (--near)");
    if (o->factor == RITZ_FACTOR_MULTIFRONTAL && o->which == RITZ_NEAREST)
        return refuse(a, "the multifrontal factorization");
    if (o->which == RITZ_NEAREST && a->kind == MATRIX_CALLBACK && !o->shifted_inverse &&
        o->method != RITZ_METHOD_DENSE)
        return FAIL(RITZ_BAD_INPUT,
                    "a callback cannot be factorized: the values near a shift need a shifted inverse");
    return RITZ_OK;
}

/* One product shows the size of a callback's entries. */
static ritz_status scale_callback(general_problem *p)
{
    LOCAL_SCOPE(temporary);
    job *j = p->job;
    const block x = block_create(&temporary, &j->space, 1), y = block_create(&temporary, &j->space, 1);
    krylov_state *state = NULL;
    double sums[KRYLOV_SUMS];
    TRY(krylov_state_create(&temporary, j->space.backend, &state));
    TRY(block_random(job_next_seed(j), -1, 1, x));
    TRY(operator_apply(p->a.op, x, y));
    TRY(krylov_sums(&j->space, SWEEP_MAGNITUDE, (krylov_vectors){.x = y.data}, state, sums));
    if (!isfinite(sums[0]))
        return FAIL(RITZ_BAD_INPUT, "the callback gives numbers that are not finite");
    const double typical = sums[0] / (double)j->space.global;
    p->a.exponent = isnormal(typical) && abs(ilogb(typical)) > SAFE_EXPONENT ? ilogb(typical) : 0;
    p->a.least_row = ldexp(typical, -p->a.exponent);
    return operator_from_callback(j->memory, &p->a.host, ldexp(1, -p->a.exponent), &p->a.op);
}

static ritz_status take_inverse(general_problem *p, const matrix *inverse)
{
    scope *s = p->job->memory;
    matrix *scaled = NULL;
    resident_matrix *resident = NULL;
    if (inverse->kind == MATRIX_CALLBACK)
        return operator_from_callback(s, inverse, ldexp(1, p->a.exponent), &p->shifted_inverse);
    TRY(matrix_scale(s, inverse, p->a.exponent, &scaled));
    TRY(resident_create(s, p->job->space.backend, scaled, &resident));
    return operator_from_resident(s, resident, &p->shifted_inverse);
}

static bool prefers_dense(const job *j, const matrix *a)
{
    const ritz_eig_options *o = j->options;
    if (o->method != RITZ_METHOD_AUTO)
        return o->method == RITZ_METHOD_DENSE;
    return o->which == RITZ_ALL || (a->rows > LEAST_DENSE_ORDER && DENSE_SHARE * o->count >= a->rows);
}

static ritz_status prepare(general_problem *p, const matrix *a, bool dense)
{
    job *j = p->job;
    const ritz_solve_options use = {.method = dense ? RITZ_SOLVE_DIRECT : RITZ_SOLVE_GMRES,
                                    .precond = RITZ_PRECOND_NONE,
                                    .format = j->options->format,
                                    .mirror = j->options->mirror};
    TRY(system_create(j->memory, &j->space, a, &use, &p->a));
    if (a->kind == MATRIX_CALLBACK)
        TRY(scale_callback(p));
    p->shift = j->goal.which == RITZ_NEAREST ? ldexp(j->options->shift, -p->a.exponent) : 0;
    if (!isfinite(p->shift))
        return FAIL(RITZ_BAD_INPUT, "the shift %g is out of all proportion to the matrix", j->options->shift);
    return j->options->shifted_inverse ? take_inverse(p, j->options->shifted_inverse) : RITZ_OK;
}

static ritz_status add_notes(job *j, const general_pairs *pairs)
{
    const ritz_which which = j->goal.which;
    const bool was_told = j->options->nonsymmetric || j->options->method == RITZ_METHOD_ARNOLDI;
    TRY(job_note(
        j, "The matrix %s not symmetric%s.", was_told ? "was taken as" : "is",
        which == RITZ_SMALLEST || which == RITZ_LARGEST ? ", so values are ranked by their real parts" : ""));
    if (pairs->passed > j->goal.count)
        TRY(job_note(j, "One more value than was asked for keeps a conjugate pair whole."));
    if (pairs->sensitivity > j->options->tolerance)
        TRY(job_note(j,
                     "The matrix is far from normal: the values are exact for a matrix very near it, but may "
                     "differ from its own by %.0e of their size, or by much more.",
                     fmin(1, pairs->sensitivity)));
    if (pairs->needed_norm_floor)
        TRY(job_note(
            j,
            pairs->vectors.data
                ? "Some residuals are small only against the norm of the matrix, as a whole spectrum's are."
                : "Without vectors, the values were checked by the traces of the matrix and its square."));
    return RITZ_OK;
}

ritz_status nonsymmetric_solve(job *j, const matrix *a)
{
    LOCAL_SCOPE(found);
    TRY(check_request(j, a));
    const bool dense = prefers_dense(j, a);
    const bool may_rescue = j->options->method == RITZ_METHOD_AUTO && a->kind != MATRIX_CALLBACK &&
                            a->rows <= LARGEST_DENSE_RESCUE;
    general_problem p = {.job = j, .patience = may_rescue ? PATIENCE_WITH_RESCUE : PATIENCE};
    general_pairs pairs = {0};
    TRY(prepare(&p, a, dense));
    TRY(dense ? general_dense(&found, &p, &pairs) : general_arnoldi(&found, &p, &pairs));
    if (!dense && may_rescue && !general_succeeded(&pairs) && j->stop == RITZ_OK) {
        TRY(job_note(j, "Arnoldi did not converge, so the whole spectrum was computed."));
        TRY(general_dense(&found, &p, &pairs));
    }
    profile_enter(j->space.backend->profile, "report");
    TRY(add_notes(j, &pairs));
    TRY(general_report(&p, &pairs));
    ritz_eig_result *r = &j->result->visible;
    if (general_succeeded(&pairs))
        r->completeness = pairs.is_of_whole_spectrum ? RITZ_COMPLETENESS_FULL : RITZ_COMPLETENESS_PROBE;
    j->goal.count = (int)most(j->goal.count, pairs.count);
    j->stop = j->stop == RITZ_OK ? RITZ_NOT_CONVERGED : j->stop; /* which counts only without completeness */
    const ritz_status status = report_finish(j);
    r->factorizations = p.factorizations;
    return status;
}
