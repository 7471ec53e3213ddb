/* Judges complex eigenpairs in real arithmetic, and hands them to the user. */
#include "base/sort.h"
#include "eigen/general.h"
#include "eigen/report.h"

enum { WITNESS_MARGIN = 4, ZERO_MARGIN = 30, TIE_MARGIN = 100, NEARLY_NORMAL = 20 };

/* The relative error that a value may always have. It leaves room for the √ε by which a double value with one
 * vector splits. */
static const double least_error_limit = 1e-6;

ritz_status general_pairs_create(scope *s, int count, general_pairs *pairs)
{
    *pairs = (general_pairs){.count = count, .fits = NEW_ZEROS(s, bool, count)};
    pairs->is_sure = NEW_ZEROS(s, bool, count);
    double **const arrays[] = {&pairs->real,   &pairs->imaginary, &pairs->conditions, &pairs->scales,
                               &pairs->floors, &pairs->residuals, &pairs->bounds,     &pairs->errors};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW_ZEROS(s, double, count);
    return s->status;
}

void general_pairs_scale(general_pairs *pairs, int exponent)
{
    double *const arrays[] = {pairs->real,      pairs->imaginary, pairs->scales, pairs->floors,
                              pairs->residuals, pairs->bounds,    pairs->errors};
    for (int k = 0; k < LENGTH(arrays); k++)
        for (int i = 0; i < pairs->count; i++)
            arrays[k][i] = ldexp(arrays[k][i], exponent);
    pairs->norm_floor = ldexp(pairs->norm_floor, exponent);
    pairs->radius = ldexp(pairs->radius, exponent);
}

int general_passed(const general_pairs *pairs)
{
    int passed = 0;
    for (int i = 0; i < pairs->count; i++)
        passed += general_passes(pairs, i);
    return passed;
}

int general_first_in_doubt(const general_pairs *pairs)
{
    for (int i = 0; i < pairs->count; i++)
        if (pairs->fits[i] && !pairs->is_sure[i])
            return i;
    return -1;
}

void general_keep_better(scope *s, general_pairs *best, scope *found_memory, const general_pairs *found)
{
    if (!general_succeeded(found) &&
        (general_succeeded(best) || general_passed(found) < general_passed(best)))
        return;
    scope_close(s);
    *s = scope_move(found_memory);
    *best = *found;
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

static ritz_status measure_chunk(const general_problem *p, general_pairs *pairs, int first, int width)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = &p->job->space;
    const block x = block_create(&temporary, space, width), product = block_create(&temporary, space, width);
    double *values = NEW_ZEROS(&temporary, double, width * width), *lengths = NEW(&temporary, double, width);
    const double *real = pairs->real + first, *imaginary = pairs->imaginary + first;
    double *residuals = pairs->residuals + first, *floors = pairs->floors + first;
    TRY(temporary.status);
    for (int c = 0; c < width; c++) {
        values[c * width + c] = real[c];
        if (imaginary[c] != 0)
            values[c * width + c + (imaginary[c] > 0 ? 1 : -1)] = imaginary[c];
        floors[c] = hypot(real[c], imaginary[c]);
    }
    TRY(block_copy(block_columns(pairs->vectors, first, width), x));
    TRY(norms_of(x, imaginary, lengths));
    TRY(operator_apply(p->a.op, x, product));
    TRY(block_combine(-1, x, values, 1, product));
    TRY(norms_of(product, imaginary, residuals));
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, x));
    TRY(operator_apply_as(p->a.op, PRODUCT_ABSOLUTE, x, product));
    TRY(block_add_scaled_columns(x, floors, 1, product));
    TRY(norms_of(product, imaginary, floors));
    for (int c = 0; c < width; c++) {
        residuals[c] /= lengths[c];
        floors[c] /= lengths[c];
    }
    return RITZ_OK;
}

static double modulus(const general_pairs *pairs, int i)
{
    return hypot(pairs->real[i], pairs->imaginary[i]);
}

/* The least row covers a vector that lies in empty rows, and so has no rounding of its own. */
static double local_size(const general_problem *p, const general_pairs *pairs, int i)
{
    return larger(pairs->floors[i], p->a.least_row);
}

static void judge_vector(const general_problem *p, general_pairs *pairs, int i)
{
    const bool is_tight =
        pairs->residuals[i] <= p->job->options->tolerance * pairs->scales[i] + ROUNDING * pairs->floors[i];
    pairs->fits[i] = is_tight || pairs->residuals[i] <= pairs->norm_floor;
    pairs->needed_norm_floor |= pairs->fits[i] && !is_tight;
}

ritz_status general_measure(const general_problem *p, general_pairs *pairs, int first, int count)
{
    TRY(measure_chunk(p, pairs, first, count));
    for (int i = first; i < first + count; i++)
        judge_vector(p, pairs, i);
    return RITZ_OK;
}

static void find_scales(const general_problem *p, general_pairs *pairs)
{
    double stand_in = p->a.least_row > 0 ? p->a.least_row : 1;
    for (int i = 0; i < pairs->count; i++) {
        const bool is_zero = modulus(pairs, i) <= ROUNDING * local_size(p, pairs, i);
        pairs->scales[i] = is_zero ? 0 : modulus(pairs, i);
        stand_in = is_zero ? stand_in : fmin(stand_in, pairs->scales[i]);
    }
    for (int i = 0; i < pairs->count; i++)
        pairs->scales[i] = pairs->scales[i] > 0 ? pairs->scales[i] : stand_in;
}

/* A value that may well be zero has no size of its own to be judged by. */
static bool is_small_error(const general_problem *p, const general_pairs *pairs, int i, double error,
                           double tolerance)
{
    const double size = modulus(pairs, i) <= ZERO_MARGIN * error ? local_size(p, pairs, i) : 0;
    return error <=
           larger(tolerance, least_error_limit) * larger(larger(pairs->scales[i], size), pairs->radius) +
               FAR_FROM_NORMAL * ROUNDING * pairs->floors[i];
}

ritz_status general_verify(const general_problem *p, general_pairs *pairs)
{
    job_enter(p->job, "verify");
    for (int first = 0, end = 0; first < pairs->count; first = end) {
        end = (int)least(pairs->count, first + block_chunk_width(&p->job->space));
        end += pairs->imaginary[end - 1] > 0;
        TRY(measure_chunk(p, pairs, first, end - first));
    }
    find_scales(p, pairs);
    const double tolerance = p->job->options->tolerance;
    for (int i = 0; i < pairs->count; i++) {
        const double condition = pairs->conditions[i];
        judge_vector(p, pairs, i);
        pairs->bounds[i] = condition * DBL_EPSILON * pairs->floors[i];
        pairs->errors[i] = condition * pairs->residuals[i] + pairs->bounds[i];
        /* The more of a condition shows in a part of the space, the more may lie hidden in the rest. */
        const double error = larger(1, pairs->unseen * pairs->unseen) * pairs->errors[i];
        pairs->is_sure[i] = pairs->unseen <= NEARLY_NORMAL && is_small_error(p, pairs, i, error, tolerance);
    }
    return RITZ_OK;
}

/* Of values that tie for the last place, the witness may have taken others. */
static double distance_to(const general_problem *p, const general_witness *w, double complex value)
{
    double distance = INFINITY;
    for (int i = 0; i < w->count; i++)
        distance = smaller(distance, cabs(w->real[i] + w->imaginary[i] * I - value));
    if (w->count == p->job->space.global || w->count < p->job->goal.count)
        return distance;
    const double complex last = w->real[w->count - 1] + w->imaginary[w->count - 1] * I;
    return smaller(distance, TIE_MARGIN * fabs(general_key(p, last) - general_key(p, value)));
}

void general_confirm(const general_problem *p, general_pairs *pairs, const general_witness *witness)
{
    /* Two wrong values lie on one contour of the pseudospectrum, and so nearer each other than the truth. */
    const double tolerance = p->job->options->tolerance / 100;
    for (int i = 0; i < pairs->count; i++) {
        if (pairs->is_sure[i])
            continue;
        const double complex value = pairs->real[i] + pairs->imaginary[i] * I;
        const double error = WITNESS_MARGIN * distance_to(p, witness, value);
        /* Where A − pole·I is singular to rounding, every search finds the pole itself. */
        const bool is_the_pole =
            cabs(value - witness->pole) <= ZERO_MARGIN * (error + ROUNDING * cabs(value));
        pairs->is_sure[i] = !is_the_pole && is_small_error(p, pairs, i, error, tolerance);
        pairs->errors[i] = larger(error, DBL_EPSILON * pairs->floors[i]);
        pairs->bounds[i] = smaller(pairs->bounds[i], pairs->errors[i]);
    }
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
    TRY(norms_of(pairs->vectors, pairs->imaginary, lengths));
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

static ritz_status report_vectors(job *j, const general_pairs *pairs, const int32_t *order)
{
    LOCAL_SCOPE(temporary);
    vector_outlet outlet;
    TRY(report_open_vectors(&temporary, j, general_passed(pairs), &outlet));
    if (outlet.sorted.width == 0)
        return RITZ_OK;
    TRY(write_vectors(pairs, order, outlet.sorted));
    return report_close_vectors(&outlet);
}

ritz_status general_report(const general_problem *p, const general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = &p->job->result->visible;
    const int64_t count = general_passed(pairs);
    double *real = NEW(&p->job->result->owned, double, 4 * count);
    int32_t *order = NEW(&temporary, int32_t, pairs->count);
    TRY(p->job->result->owned.status);
    TRY(temporary.status);
    TRY(sort_passed(pairs, order));
    double *imaginary = real + count, *residuals = imaginary + count, *bounds = residuals + count;
    for (int64_t i = 0; i < count; i++) {
        real[i] = ldexp(pairs->real[order[i]], p->a.exponent);
        imaginary[i] = ldexp(pairs->imaginary[order[i]], p->a.exponent);
        residuals[i] = pairs->residuals[order[i]] / pairs->scales[order[i]];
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
    return p->job->options->values_only ? RITZ_OK : report_vectors(p->job, pairs, order);
}
