/* Judges complex eigenpairs in real arithmetic, and hands them to the user. */
#include "base/sort.h"
#include "eigen/general.h"

enum { PHASE_SEED = 6 };

ritz_status general_pairs_create(scope *s, int count, general_pairs *pairs)
{
    *pairs = (general_pairs){.count = count, .passes = NEW_ZEROS(s, bool, count)};
    double **const arrays[] = {&pairs->real, &pairs->imaginary, &pairs->conditions, &pairs->residuals,
                               &pairs->bounds};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(s, double, count);
    return s->status;
}

/* The norm of each vector, of which a pair has one between its two columns. */
static ritz_status norms_of(block x, const double *imaginary, double *norms)
{
    TRY(block_dots(x, x, norms));
    for (int c = 0; c < x.width; c++) {
        if (imaginary[c] > 0)
            norms[c] = norms[c + 1] = norms[c] + norms[c + 1];
        norms[c] = sqrt(norms[c]);
    }
    return RITZ_OK;
}

/* Leaves ‖Ax − λx‖ in the residuals and ‖(|A| + |λ|)|x|‖ in the bounds, both over ‖x‖. */
static ritz_status measure_chunk(const general_problem *p, general_pairs *pairs, int first, int width)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = &p->job->space;
    const block x = block_create(&temporary, space, width), product = block_create(&temporary, space, width);
    double *values = NEW_ZEROS(&temporary, double, width * width), *lengths = NEW(&temporary, double, width);
    const double *real = pairs->real + first, *imaginary = pairs->imaginary + first;
    double *residuals = pairs->residuals + first, *bounds = pairs->bounds + first;
    TRY(temporary.status);
    for (int c = 0; c < width; c++) {
        values[c * width + c] = real[c];
        if (imaginary[c] != 0)
            values[c * width + c + (imaginary[c] > 0 ? 1 : -1)] = imaginary[c];
        bounds[c] = hypot(real[c], imaginary[c]);
    }
    TRY(block_copy(block_columns(pairs->vectors, first, width), x));
    TRY(norms_of(x, imaginary, lengths));
    TRY(operator_apply(p->a.op, x, product));
    TRY(block_combine(-1, x, values, 1, product));
    TRY(norms_of(product, imaginary, residuals));
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, x));
    TRY(operator_apply_as(p->a.op, PRODUCT_ABSOLUTE, x, product));
    TRY(block_add_scaled_columns(x, bounds, 1, product));
    TRY(norms_of(product, imaginary, bounds));
    for (int c = 0; c < width; c++) {
        residuals[c] /= lengths[c];
        bounds[c] /= lengths[c];
    }
    return RITZ_OK;
}

static double modulus(const general_pairs *pairs, int i)
{
    return hypot(pairs->real[i], pairs->imaginary[i]);
}

/* The least row covers a vector that lies in empty rows, and so has no rounding of its own. */
static bool is_zero_to_rounding(const general_problem *p, const general_pairs *pairs, int i)
{
    return modulus(pairs, i) <= ROUNDING * larger(pairs->bounds[i], p->a.least_row);
}

ritz_status general_verify(const general_problem *p, general_pairs *pairs)
{
    job_enter(p->job, "verify");
    for (int first = 0, end = 0; first < pairs->count; first = end) {
        end = (int)least(pairs->count, first + block_chunk_width(&p->job->space));
        end += pairs->imaginary[end - 1] > 0;
        TRY(measure_chunk(p, pairs, first, end - first));
    }
    double stand_in = p->a.least_row > 0 ? p->a.least_row : 1;
    for (int i = 0; i < pairs->count; i++)
        if (!is_zero_to_rounding(p, pairs, i))
            stand_in = fmin(stand_in, modulus(pairs, i));
    pairs->passed = 0;
    for (int i = 0; i < pairs->count; i++) {
        const double scale = is_zero_to_rounding(p, pairs, i) ? stand_in : modulus(pairs, i);
        const bool is_tight =
            pairs->residuals[i] <= p->job->options->tolerance * scale + ROUNDING * pairs->bounds[i];
        pairs->passes[i] = is_tight || pairs->residuals[i] <= pairs->norm_floor;
        pairs->needed_norm_floor |= pairs->passes[i] && !is_tight;
        pairs->passed += pairs->passes[i];
        pairs->residuals[i] /= scale;
        pairs->bounds[i] *= DBL_EPSILON * pairs->conditions[i];
        if (pairs->passes[i] && pairs->conditions[i] > FAR_FROM_NORMAL)
            pairs->sensitivity =
                larger(pairs->sensitivity,
                       larger(pairs->bounds[i] / scale, pairs->conditions[i] * pairs->residuals[i]));
    }
    return RITZ_OK;
}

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
        if (pairs->passes[i] && pairs->imaginary[i] < 0)
            order[count++] = i;
    for (int i = 0; i < pairs->count; i++)
        if (pairs->passes[i] && pairs->imaginary[i] >= 0)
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
    TRY(block_random(PHASE_SEED, 0, 1, weights));
    TRY(block_inner(pairs->vectors, weights, sums));
    TRY(norms_of(pairs->vectors, pairs->imaginary, lengths));
    for (int c = 0; c < pairs->count; c++) {
        const double complex sum = sums[c] + (pairs->imaginary[c] > 0 ? sums[c + 1] : 0) * I;
        factors[c] = (sum == 0 ? 1 : conj(sum) / cabs(sum)) / lengths[c];
    }
    return RITZ_OK;
}

/* The column of the value with the negative imaginary part gets the real part of its conjugate's vector. */
static ritz_status report_vectors(const general_problem *p, const general_pairs *pairs, const int32_t *order)
{
    LOCAL_SCOPE(temporary);
    job *j = p->job;
    const int64_t n = j->space.local, count = pairs->passed;
    double *vectors = NEW(&j->result->owned, double, n * count);
    double *host =
        backend_is_host(j->space.backend) ? pairs->vectors.data : NEW(&temporary, double, n * pairs->count);
    double complex *factors = NEW(&temporary, double complex, pairs->count);
    TRY(j->result->owned.status);
    TRY(temporary.status);
    j->result->visible.vectors = vectors;
    if (count == 0 || !host)
        return RITZ_OK;
    TRY(find_factors(pairs, factors));
    if (host != pairs->vectors.data)
        TRY(block_download(pairs->vectors, host));
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++) {
        for (int64_t c = 0; c < count; c++) {
            const double imaginary = pairs->imaginary[order[c]];
            const int first = order[c] - (imaginary < 0);
            const double *parts = host + i * pairs->count + first;
            const double complex entry = factors[first] * (parts[0] + (imaginary == 0 ? 0 : parts[1]) * I);
            vectors[i * count + c] = imaginary > 0 ? cimag(entry) : creal(entry);
        }
    }
    return RITZ_OK;
}

ritz_status general_report(const general_problem *p, const general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = &p->job->result->visible;
    const int64_t count = pairs->passed;
    double *real = NEW(&p->job->result->owned, double, 4 * count);
    int32_t *order = NEW(&temporary, int32_t, pairs->count);
    TRY(p->job->result->owned.status);
    TRY(temporary.status);
    TRY(sort_passed(pairs, order));
    double *imaginary = real + count, *residuals = imaginary + count, *bounds = residuals + count;
    for (int64_t i = 0; i < count; i++) {
        real[i] = ldexp(pairs->real[order[i]], p->a.exponent);
        imaginary[i] = ldexp(pairs->imaginary[order[i]], p->a.exponent);
        residuals[i] = pairs->residuals[order[i]];
        bounds[i] = ldexp(pairs->bounds[order[i]], p->a.exponent);
        if (!isfinite(imaginary[i]))
            return FAIL(RITZ_BAD_INPUT, "an eigenvalue lies past %.1e, the largest float64", DBL_MAX);
    }
    r->count = count;
    r->values = real;
    r->imaginary = imaginary;
    r->residuals = pairs->vectors.data ? residuals : NULL;
    r->rounding_bounds = bounds;
    r->orthogonality = NAN;
    return p->job->options->values_only ? RITZ_OK : report_vectors(p, pairs, order);
}
