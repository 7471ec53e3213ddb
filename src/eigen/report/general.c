#include "base/sort.h"
#include "eigen/report/report.h"

/* The passed pairs by real and then imaginary part. Equal pairs nest, as unequal ones of one real part do,
 * so that each value's conjugate is at its mirror place among those. */
static ritz_status sort_passed(const general_pairs *pairs, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    int32_t *before = NEW(&temporary, int32_t, pairs->count),
                          *positions = NEW(&temporary, int32_t, pairs->count);
    double *keys = NEW(&temporary, double, pairs->count);
    TRY(temporary.status);
    int count = 0;
    for (int i = pairs->count - 1; i >= 0; i--)
        if (general_passes(pairs, i) && pairs->imaginary[i] < 0)
            order[count++] = i;
    for (int i = 0; i < pairs->count; i++)
        if (general_passes(pairs, i) && pairs->imaginary[i] >= 0)
            order[count++] = i;
    const double *const parts[] = {pairs->imaginary, pairs->real};
    for (int pass = 0; pass < LENGTH(parts); pass++) {
        for (int i = 0; i < count; i++)
            keys[i] = parts[pass][before[i] = order[i]];
        sort_positions(count, keys, positions);
        for (int i = 0; i < count; i++)
            order[i] = before[positions[i]];
    }
    return RITZ_OK;
}

/* Unit length, and a real, positive sum under fixed positive weights. */
static ritz_status find_factors(const general_pairs *pairs, double complex *factors)
{
    LOCAL_SCOPE(temporary);
    const block weights = block_create(&temporary, pairs->vectors.space, 1);
    double *sums = NEW(&temporary, double, pairs->count), *lengths = NEW(&temporary, double, pairs->count);
    TRY(temporary.status);
    TRY(report_sign_weights(weights));
    TRY(block_inner(pairs->vectors, weights, sums));
    TRY(general_norms(pairs->vectors, pairs->imaginary, lengths));
    for (int c = 0; c < pairs->count; c++) {
        const double complex sum = sums[c] + (pairs->imaginary[c] > 0 ? sums[c + 1] : 0) * I;
        factors[c] = (sum == 0 ? 1 : conj(sum) / cabs(sum)) / lengths[c];
    }
    return RITZ_OK;
}

/* The column of the value with the negative imaginary part gets the real part of its conjugate's vector. */
static ritz_status write_vectors(const general_pairs *pairs, const int32_t *order, block sorted)
{
    LOCAL_SCOPE(temporary);
    const int count = sorted.width;
    double complex *factors = NEW(&temporary, double complex, pairs->count);
    double *weights = NEW(&temporary, double, 2 * (int64_t)count);
    int32_t *picks = NEW(&temporary, int32_t, 2 * (int64_t)count);
    const block second = block_create(&temporary, sorted.space, count);
    TRY(temporary.status);
    TRY(find_factors(pairs, factors));
    for (int c = 0; c < count; c++) {
        const double imaginary = pairs->imaginary[order[c]];
        picks[c] = order[c] - (imaginary < 0);
        picks[count + c] = picks[c] + (imaginary != 0);
        const double complex scale = factors[picks[c]];
        weights[c] = imaginary > 0 ? cimag(scale) : creal(scale);
        weights[count + c] = imaginary > 0 ? creal(scale) : -cimag(scale);
    }
    TRY(block_gather(pairs->vectors, picks, sorted));
    TRY(block_gather(pairs->vectors, picks + count, second));
    TRY(block_add_scaled_columns(sorted, weights, 0, sorted));
    return block_add_scaled_columns(second, weights + count, 1, sorted);
}

static ritz_status report_vectors(const eigenproblem *p, const report *out, const general_pairs *pairs,
                                  const int32_t *order)
{
    LOCAL_SCOPE(temporary);
    vector_outlet outlet;
    TRY(report_open_vectors(&temporary, p, out, general_passed(pairs), &outlet));
    if (outlet.sorted.width == 0)
        return RITZ_OK;
    TRY(write_vectors(pairs, order, outlet.sorted));
    return report_close_vectors(&outlet);
}

static ritz_status report_pairs(const eigenproblem *p, const general_pairs *pairs, const report *out)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = &out->result->visible;
    const int64_t count = general_passed(pairs);
    double *real = NEW(&out->result->owned, double, 4 * count);
    int32_t *order = NEW(&temporary, int32_t, pairs->count);
    TRY(out->result->owned.status);
    TRY(temporary.status);
    TRY(sort_passed(pairs, order));
    double *imaginary = real + count, *residuals = imaginary + count, *bounds = residuals + count;
    for (int64_t i = 0; i < count; i++) {
        real[i] = ldexp(pairs->real[order[i]], p->stiffness_exponent);
        imaginary[i] = ldexp(pairs->imaginary[order[i]], p->stiffness_exponent);
        residuals[i] = pairs->residuals[order[i]] / pairs->scales[order[i]];
        bounds[i] = ldexp(pairs->bounds[order[i]], p->stiffness_exponent);
        if (!isfinite(imaginary[i]))
            return FAIL(RITZ_BAD_INPUT, "an eigenvalue lies past %.1e, the largest float64", DBL_MAX);
    }
    r->count = count;
    r->values = real;
    r->imaginary = imaginary;
    r->residuals = pairs->vectors.data ? residuals : NULL;
    r->rounding_bounds = bounds;
    r->orthogonality = NAN;
    return p->options.values_only ? RITZ_OK : report_vectors(p, out, pairs, order);
}

static ritz_status add_notes(monitor *m, const eigenproblem *p, const general_pairs *pairs)
{
    if (pairs->was_balanced)
        TRY(monitor_note(m, "It was balanced by a diagonal similarity that spans 1e%.0f%s.%s",
                         pairs->balance_decades,
                         pairs->was_split ? ", and split into its irreducible blocks" : "",
                         p->options.values_only ? " The residuals are those of the balanced matrix." : ""));
    if (general_passed(pairs) > p->goal.count)
        TRY(monitor_note(m, "One more value than was asked for keeps a conjugate pair whole."));
    double worst = 0;
    for (int i = 0; i < pairs->count; i++)
        if (general_passes(pairs, i) && pairs->conditions[i] > FAR_FROM_NORMAL)
            worst = larger(worst, pairs->errors[i] / larger(pairs->scales[i], pairs->radius));
    if (worst > p->tolerance)
        TRY(monitor_note(m, "The matrix is far from normal, so values may be wrong by %.0e of their size.",
                         fmin(1, worst)));
    if (pairs->needed_norm_floor)
        TRY(monitor_note(
            m,
            pairs->vectors.data
                ? "Some residuals are small only against the norm of the matrix, as a whole spectrum's are."
                : "Without vectors, the values were checked by the traces of the matrix and its square."));
    return RITZ_OK;
}

static void explain(const eigenproblem *p, const general_pairs *pairs)
{
    const int i = general_first_in_doubt(pairs);
    if (i >= 0)
        status_set_message(
            "the matrix is so far from normal that small residuals prove nothing: the value found at "
            "%.4g%+.4gi has a condition of %.0e or more, and rounding alone moves it",
            ldexp(pairs->real[i], p->stiffness_exponent), ldexp(pairs->imaginary[i], p->stiffness_exponent),
            pairs->conditions[i]);
    else if (pairs->cause)
        status_set_message("%s", pairs->cause);
}

ritz_status report_general(const found_set *found, report *r)
{
    monitor *m = found->monitor;
    TRY(add_notes(m, found->problem, &found->general));
    TRY(report_pairs(found->problem, &found->general, r));
    if (found->completeness == RITZ_COMPLETENESS_NONE)
        explain(found->problem, &found->general);
    m->stop = m->stop == RITZ_OK ? RITZ_NOT_CONVERGED : m->stop; /* which counts only without completeness */
    return RITZ_OK;
}
