/* Checks, scales and plans a problem that need not be symmetric. */
#include "eigen/nonsymmetric.h"

#include <inttypes.h>
#include <stdlib.h>

#include "backend/outline.h"
#include "eigen/callbacks.h"
#include "eigen/general_plan.h"
#include "eigen/report.h"
#include "eigen/validate.h"
#include "linear/iteration.h"

enum {
    DENSE_SHARE = 5, /* from k = n / this on, the whole spectrum is cheaper */
    LEAST_DENSE_ORDER = 300
};

static ritz_status refuse(const matrix *a, const char *what)
{
    const symmetry found = a->kind == MATRIX_CALLBACK || a->outline ? (symmetry){0} : symmetry_examine(a);
    if (found.kind != SYMMETRY_NONE)
        return FAIL(RITZ_BAD_INPUT, "%s needs a symmetric matrix, and this is taken as not symmetric", what);
    return FAIL(RITZ_BAD_INPUT,
                "%s needs a symmetric matrix, and in %s entry (%" PRId64 ", %" PRId64
                ") is %.15g, and (%" PRId64 ", %" PRId64 ") is %.15g, counted from 1",
                what, name_or(a, "this one"), found.row + 1, found.column + 1, found.value, found.column + 1,
                found.row + 1, found.image);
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
    j->is_prepared = true;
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
    double noise = 0;
    TRY(callbacks_allow_for_noise(j, p->a.op, &noise));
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

static bool prefers_dense(const job *j)
{
    const ritz_eig_options *o = j->options;
    if (o->method != RITZ_METHOD_AUTO)
        return o->method == RITZ_METHOD_DENSE;
    const int64_t n = j->space.global;
    return o->which == RITZ_ALL || (!j->space.group && n > LEAST_DENSE_ORDER && DENSE_SHARE * o->count >= n);
}

static ritz_status prepare(general_problem *p, const matrix *a, bool dense)
{
    job *j = p->job;
    TRY(general_take_matrix(j->memory, p, a, dense));
    if (a->kind == MATRIX_CALLBACK)
        TRY(scale_callback(p));
    p->shift = j->goal.which == RITZ_NEAREST ? ldexp(j->options->shift, -p->a.exponent) : 0;
    if (!isfinite(p->shift))
        return FAIL(RITZ_BAD_INPUT, "the shift %g is out of all proportion to the matrix", j->options->shift);
    return j->options->shifted_inverse ? take_inverse(p, j->options->shifted_inverse) : RITZ_OK;
}

static ritz_status note_the_kind(job *j)
{
    const ritz_which which = j->goal.which;
    const bool was_told = j->options->nonsymmetric || j->options->method == RITZ_METHOD_ARNOLDI;
    return job_note(
        j, "The matrix %s not symmetric%s.", was_told ? "was taken as" : "is",
        which == RITZ_SMALLEST || which == RITZ_LARGEST ? ", so values are ranked by their real parts" : "");
}

static ritz_status add_notes(job *j, const general_pairs *pairs)
{
    if (general_passed(pairs) > j->goal.count)
        TRY(job_note(j, "One more value than was asked for keeps a conjugate pair whole."));
    double worst = 0;
    for (int i = 0; i < pairs->count; i++)
        if (general_passes(pairs, i) && pairs->conditions[i] > FAR_FROM_NORMAL)
            worst = larger(worst, pairs->errors[i] / larger(pairs->scales[i], pairs->radius));
    if (worst > j->options->tolerance)
        TRY(job_note(j, "The matrix is far from normal, so values may be wrong by %.0e of their size.",
                     fmin(1, worst)));
    if (pairs->needed_norm_floor)
        TRY(job_note(
            j,
            pairs->vectors.data
                ? "Some residuals are small only against the norm of the matrix, as a whole spectrum's are."
                : "Without vectors, the values were checked by the traces of the matrix and its square."));
    return RITZ_OK;
}

static void explain(const general_problem *p, const general_pairs *pairs)
{
    const int i = general_first_in_doubt(pairs);
    if (i >= 0)
        status_set_message(
            "the matrix is so far from normal that small residuals prove nothing: the value found at "
            "%.4g%+.4gi has a condition of %.0e or more, and rounding alone moves it",
            ldexp(pairs->real[i], p->a.exponent), ldexp(pairs->imaginary[i], p->a.exponent),
            pairs->conditions[i]);
    else if (pairs->cause)
        status_set_message("%s", pairs->cause);
}

ritz_status nonsymmetric_solve(job *j, const matrix *a)
{
    LOCAL_SCOPE(found);
    const bool dense = prefers_dense(j),
               factorizes = j->goal.which == RITZ_NEAREST && !j->options->shifted_inverse;
    if (dense || factorizes || !j->options->nonsymmetric) /* these read the entries on the host */
        TRY(outline_complete(&a));
    TRY(check_request(j, a));
    general_problem p = {.job = j};
    general_pairs pairs = {0};
    TRY(prepare(&p, a, dense));
    TRY(note_the_kind(j));
    TRY(general_solve(&found, &p, dense, &pairs));
    if (!general_succeeded(&pairs) && a->outline && j->stop == RITZ_OK) {
        scope_close(&found);
        pairs = (general_pairs){0};
        TRY(outline_complete(&a)); /* for balancing */
        TRY(prepare(&p, a, dense));
        TRY(general_solve(&found, &p, dense, &pairs));
    }
    if (!general_succeeded(&pairs))
        explain(&p, &pairs);
    profile_enter(j->space.backend->profile, "report");
    TRY(add_notes(j, &pairs));
    TRY(general_report(&p, &pairs));
    ritz_eig_result *r = &j->result->visible;
    if (general_succeeded(&pairs))
        r->completeness = pairs.is_of_whole_spectrum ? RITZ_COMPLETENESS_FULL : RITZ_COMPLETENESS_PROBE;
    j->goal.count = (int)most(j->goal.count, pairs.count - pairs.left_out);
    j->stop = j->stop == RITZ_OK ? RITZ_NOT_CONVERGED : j->stop; /* which counts only without completeness */
    const ritz_status status = report_finish(j);
    r->factorizations = p.factorizations;
    return status;
}
