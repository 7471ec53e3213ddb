#include "eigen/verify/general.h"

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

ritz_status general_norms(block x, const double *imaginary, double *norms)
{
    TRY(block_dots(x, x, norms));
    for (int c = 0; c < x.width; c++) {
        if (imaginary[c] > 0)
            norms[c] = norms[c + 1] = norms[c] + norms[c + 1];
        norms[c] = sqrt(norms[c]);
    }
    return RITZ_OK;
}

static ritz_status measure_chunk(const eigenproblem *p, general_pairs *pairs, int first, int width)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = p->space;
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
    TRY(general_norms(x, imaginary, lengths));
    TRY(operator_apply(p->stiffness, x, product));
    TRY(block_combine(-1, x, values, 1, product));
    TRY(general_norms(product, imaginary, residuals));
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, x));
    TRY(operator_apply_as(p->stiffness, PRODUCT_ABSOLUTE, x, product));
    TRY(block_add_scaled_columns(x, floors, 1, product));
    TRY(general_norms(product, imaginary, floors));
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
static double local_size(const eigenproblem *p, const general_pairs *pairs, int i)
{
    return larger(pairs->floors[i], p->least_row);
}

static void judge_vector(const eigenproblem *p, general_pairs *pairs, int i)
{
    const bool is_tight =
        pairs->residuals[i] <= p->tolerance * pairs->scales[i] + ROUNDING * pairs->floors[i];
    pairs->fits[i] = is_tight || pairs->residuals[i] <= pairs->norm_floor;
    pairs->needed_norm_floor |= pairs->fits[i] && !is_tight;
}

ritz_status general_measure(const eigenproblem *p, general_pairs *pairs, int first, int count)
{
    TRY(measure_chunk(p, pairs, first, count));
    for (int i = first; i < first + count; i++)
        judge_vector(p, pairs, i);
    return RITZ_OK;
}

static void find_scales(const eigenproblem *p, general_pairs *pairs)
{
    double stand_in = p->least_row > 0 ? p->least_row : 1;
    for (int i = 0; i < pairs->count; i++) {
        const bool is_zero = modulus(pairs, i) <= ROUNDING * local_size(p, pairs, i);
        pairs->scales[i] = is_zero ? 0 : modulus(pairs, i);
        stand_in = is_zero ? stand_in : fmin(stand_in, pairs->scales[i]);
    }
    for (int i = 0; i < pairs->count; i++)
        pairs->scales[i] = pairs->scales[i] > 0 ? pairs->scales[i] : stand_in;
}

/* A value that may well be zero has no size of its own to be judged by. */
static bool is_small_error(const eigenproblem *p, const general_pairs *pairs, int i, double error,
                           double tolerance)
{
    const double size = modulus(pairs, i) <= ZERO_MARGIN * error ? local_size(p, pairs, i) : 0;
    return error <=
           larger(tolerance, least_error_limit) * larger(larger(pairs->scales[i], size), pairs->radius) +
               FAR_FROM_NORMAL * ROUNDING * pairs->floors[i];
}

ritz_status general_verify(monitor *m, const eigenproblem *p, general_pairs *pairs)
{
    monitor_enter(m, "verify");
    for (int first = 0, end = 0; first < pairs->count; first = end) {
        end = (int)least(pairs->count, first + block_chunk_width(p->space));
        end += pairs->imaginary[end - 1] > 0;
        TRY(measure_chunk(p, pairs, first, end - first));
    }
    find_scales(p, pairs);
    const double tolerance = p->tolerance;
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
static double distance_to(const eigenproblem *p, const general_witness *w, double complex value)
{
    double distance = INFINITY;
    for (int i = 0; i < w->count; i++)
        distance = smaller(distance, cabs(w->real[i] + w->imaginary[i] * I - value));
    if (w->count == p->space->global || w->count < p->goal.count)
        return distance;
    const double complex last = w->real[w->count - 1] + w->imaginary[w->count - 1] * I;
    return smaller(distance,
                   TIE_MARGIN * fabs(goal_complex_key(&p->goal, last) - goal_complex_key(&p->goal, value)));
}

void general_confirm(const eigenproblem *p, general_pairs *pairs, const general_witness *witness)
{
    /* Two wrong values lie on one contour of the pseudospectrum, and so nearer each other than the truth. */
    const double tolerance = p->tolerance / 100;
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
