#include "eigen/verify/verify.h"

#include <string.h>

/* Four packed blocks, and host arrays with one number for each of their columns. */
typedef struct {
    block x, mass_x, product, spare;
    double *mass_norm, *mass_length, *mass_rounding, *first, *second;
    scalar *gram, *factors;
    int32_t *partners;
} workspace;

static ritz_status create_workspace(scope *s, const found_set *found, int width, int columns, workspace *w)
{
    block *const blocks[] = {&w->x, &w->mass_x, &w->product, &w->spare};
    double **const arrays[] = {&w->mass_norm, &w->mass_length, &w->mass_rounding, &w->first, &w->second};
    for (int i = 0; i < LENGTH(blocks); i++)
        *blocks[i] = block_create(s, found->problem->space, width);
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(s, double, width);
    w->gram = NEW(s, scalar, (int64_t)columns * width);
    w->factors = NEW(s, scalar, width);
    w->partners = NEW(s, int32_t, width);
    return s->status;
}

static void reshape(workspace *w, int width)
{
    block *const blocks[] = {&w->x, &w->mass_x, &w->product, &w->spare};
    for (int i = 0; i < LENGTH(blocks); i++)
        *blocks[i] = block_reshape(*blocks[i], width);
}

static bool is_symmetric(const found_set *found)
{
    return found->problem->structure == STRUCTURE_SYMMETRIC;
}

ritz_status verify_squared_lengths(block x, const pair *pairs, double *squares)
{
    TRY(block_dots(x, x, squares));
    for (int c = 0; c < x.width; c++)
        if (pair_partner(&pairs[c]) > 0)
            squares[c] = squares[c + 1] = squares[c] + squares[c + 1];
    return RITZ_OK;
}

/* to −= λ · from */
static ritz_status subtract_values(const workspace *w, const pair *pairs, block from, block to)
{
    bool has_conjugates = false;
    for (int c = 0; c < from.width; c++) {
        w->factors[c] = -scalar_of(pairs[c].value, pairs[c].imaginary);
        w->second[c] = pairs[c].imaginary;
        w->partners[c] = c + pair_partner(&pairs[c]);
        has_conjugates |= w->partners[c] != c;
    }
    TRY(block_add_turned_columns(from, w->factors, 1, to));
    if (!has_conjugates)
        return RITZ_OK;
    TRY(block_gather(from, w->partners, w->spare));
    return block_add_scaled_columns(w->spare, w->second, 1, to);
}

static ritz_status load(const found_set *found, int first, int width, workspace *w)
{
    const eigenproblem *p = found->problem;
    reshape(w, width);
    TRY(block_copy(block_columns(found->locked.storage, first, width), w->x));
    if (!p->damping)
        return operator_apply(p->mass, w->x, w->mass_x);
    TRY(operator_apply(p->mass, w->x, w->product));
    TRY(operator_apply(p->damping, w->x, w->mass_x));
    TRY(block_add(-1, w->mass_x, 0, w->mass_x));
    return subtract_values(w, found->pairs + first, w->product, w->mass_x);
}

/* The values of a general problem are the solver's, since a quotient of its vectors would be no better. */
static ritz_status measure_residuals(const found_set *found, product_mode mode, const workspace *w,
                                     pair *pairs)
{
    TRY(operator_apply_as(found->problem->stiffness, mode, w->x, w->product));
    if (is_symmetric(found)) {
        TRY(block_dots(w->x, w->product, w->first));
        for (int c = 0; c < w->x.width; c++)
            pairs[c].value = w->first[c] / w->mass_norm[c];
    }
    TRY(subtract_values(w, pairs, w->mass_x, w->product));
    TRY(verify_squared_lengths(w->product, pairs, w->first));
    for (int c = 0; c < w->x.width; c++)
        pairs[c].residual = sqrt(w->first[c] / w->mass_length[c]);
    return RITZ_OK;
}

/* Leaves |x| in x, |M||x| in `spare`, and (|K| + |λ||M|)|x| in `product`. */
static ritz_status measure_floors(const found_set *found, const workspace *w, pair *pairs)
{
    TRY(block_entrywise(ENTRY_ABSOLUTE, w->x, w->x));
    TRY(operator_apply_as(found->problem->mass, PRODUCT_ABSOLUTE, w->x, w->spare));
    for (int c = 0; c < w->x.width; c++)
        w->first[c] = cabs(pair_value(&pairs[c]));
    if (found->problem->damping) {
        TRY(operator_apply_as(found->problem->damping, PRODUCT_ABSOLUTE, w->x, w->product));
        TRY(block_add_scaled_columns(w->spare, w->first, 0, w->spare));
        TRY(block_add(1, w->product, 1, w->spare));
    }
    TRY(operator_apply_as(found->problem->stiffness, PRODUCT_ABSOLUTE, w->x, w->product));
    TRY(block_add_scaled_columns(w->spare, w->first, 1, w->product));
    TRY(verify_squared_lengths(w->product, pairs, w->first));
    for (int c = 0; c < w->x.width; c++)
        pairs[c].floor = ROUNDING * sqrt(w->first[c] / w->mass_length[c]);
    return RITZ_OK;
}

/* From what measure_floors has left. */
static ritz_status measure_bounds(const workspace *w, pair *pairs)
{
    TRY(block_dots(w->x, w->spare, w->mass_rounding));
    TRY(block_dots(w->x, w->product, w->first));
    for (int c = 0; c < w->x.width; c++) {
        pairs[c].bound = DBL_EPSILON * w->first[c] / w->mass_norm[c];
        pairs[c].mass_bound = DBL_EPSILON * fabs(pairs[c].value) * w->mass_rounding[c] / w->mass_norm[c];
    }
    return RITZ_OK;
}

static ritz_status measure_overlaps(const found_set *found, int first, const workspace *w, pair *pairs)
{
    const int width = w->x.width;
    TRY(block_inner(block_columns(found->locked.storage, 0, first + width), w->mass_x, w->gram));
    for (int c = 0; c < width; c++) {
        const double limit = larger(ORTHOGONALITY_LIMIT, ROUNDING * w->mass_rounding[c]);
        pairs[c].overlap = 0;
        pairs[c].is_oblique = false;
        for (int64_t i = 0; i <= first + c; i++) {
            const double error = scalar_abs(w->gram[i * width + c] - (i == first + c));
            pairs[c].overlap += (i == first + c ? 1 : 2) * error * error;
            pairs[c].is_oblique |= !(error <= limit);
        }
    }
    return RITZ_OK;
}

/* Only a sparse matrix has a more precise product. */
static bool loses_digits(const found_set *found, const pair *pairs, int count)
{
    const resident_matrix *stored = found->problem->stored_stiffness;
    for (int c = 0; c < count && stored && !stored->is_dense; c++)
        if (pairs[c].bound > 0.01 * found->problem->tolerance * fabs(pairs[c].value))
            return true;
    return false;
}

static ritz_status measure_chunk(found_set *found, int first, int width, workspace *w)
{
    pair *pairs = found->pairs + first;
    TRY(load(found, first, width, w));
    if (is_symmetric(found))
        TRY(block_dots(w->x, w->mass_x, w->mass_norm));
    TRY(verify_squared_lengths(w->mass_x, pairs, w->mass_length));
    for (int c = 0; c < width && found->problem->damping; c++)
        w->mass_length[c] =
            larger(w->mass_length[c], DBL_MIN / DBL_EPSILON); /* as at a rigid-body mode's zero */
    TRY(measure_residuals(found, PRODUCT_PLAIN, w, pairs));
    TRY(measure_floors(found, w, pairs));
    if (!is_symmetric(found))
        return RITZ_OK;
    TRY(measure_bounds(w, pairs));
    TRY(measure_overlaps(found, first, w, pairs));
    if (!loses_digits(found, pairs, width))
        return RITZ_OK;
    /* Kx cancels in a stiff model. Without that error the quotient is right to the square of the vector's. */
    TRY(block_copy(block_columns(found->locked.storage, first, width), w->x));
    return measure_residuals(found, PRODUCT_COMPENSATED, w, pairs);
}

/* The second term covers a vector that lies in empty rows, and so has no rounding of its own. It takes the
 * smallest row, since a penalty row would make every value zero. */
static bool is_zero_to_rounding(const found_set *found, const pair *p)
{
    const double own = is_symmetric(found) ? ROUNDING / DBL_EPSILON * p->bound : p->floor;
    return cabs(pair_value(p)) <= own + ROUNDING * found->problem->least_row;
}

void verify_set_scales(found_set *found, int count)
{
    double nearest = INFINITY;
    for (int i = 0; i < count; i++)
        if (!is_zero_to_rounding(found, &found->pairs[i]))
            nearest = fmin(nearest, cabs(pair_value(&found->pairs[i])));
    const double stand_in = fmin(nearest, found->problem->least_row);
    for (pair *p = found->pairs; p < found->pairs + count; p++)
        p->scale = larger(is_zero_to_rounding(found, p) ? stand_in : 0, cabs(pair_value(p)));
}

ritz_status verify_measure_unscaled(found_set *found, int first, int count)
{
    LOCAL_SCOPE(temporary);
    const int chunk = (int)least(count, block_chunk_width(found->problem->space)), end = first + count;
    workspace w;
    TRY(create_workspace(&temporary, found, chunk, is_symmetric(found) ? end : 0, &w));
    for (int at = first, width = 0; at < end; at += width) {
        width = (int)least(chunk, end - at);
        width -= pair_partner(&found->pairs[at + width - 1]) > 0;
        TRY(measure_chunk(found, at, width, &w));
    }
    return RITZ_OK;
}

ritz_status verify_measure(found_set *found, int first, int count)
{
    TRY(verify_measure_unscaled(found, first, count));
    verify_set_scales(found, first + count);
    return RITZ_OK;
}

ritz_status verify_measure_overlaps(found_set *found, int count)
{
    LOCAL_SCOPE(temporary);
    enum { WIDE_CHUNK = 128 }; /* each reads all the vectors before it */
    const int chunk = (int)least(count, WIDE_CHUNK);
    workspace w;
    TRY(create_workspace(&temporary, found, chunk, count, &w));
    memset(w.mass_rounding, 0, (size_t)chunk * sizeof *w.mass_rounding);
    for (int at = 0; at < count; at += chunk) {
        TRY(load(found, at, (int)least(chunk, count - at), &w));
        TRY(measure_overlaps(found, at, &w, found->pairs + at));
    }
    return RITZ_OK;
}

ritz_status verify_form_residuals(scope *s, const found_set *found, const linear_operator *stiffness,
                                  int first, int count, block *residuals)
{
    LOCAL_SCOPE(temporary);
    const int chunk = (int)least(count, block_chunk_width(found->problem->space));
    workspace w;
    *residuals = block_create(s, found->problem->space, count);
    TRY(s->status);
    TRY(create_workspace(&temporary, found, chunk, 0, &w));
    for (int at = 0; at < count; at += chunk) {
        TRY(load(found, first + at, (int)least(chunk, count - at), &w));
        TRY(operator_apply_as(stiffness, PRODUCT_COMPENSATED, w.x, w.product));
        TRY(subtract_values(&w, found->pairs + first + at, w.mass_x, w.product));
        TRY(block_copy(w.product, block_columns(*residuals, at, w.x.width)));
    }
    return RITZ_OK;
}

bool verify_passes(const found_set *found, const pair *p)
{
    return !p->is_oblique && isfinite(p->floor) &&
           p->residual <= found->problem->tolerance * p->scale + p->floor;
}

/* The residual test proves little where only the floor lets it pass, or where its scale is a stand-in. */
static bool needs_inverse_test(const found_set *found, const pair *p)
{
    return larger(p->floor, p->residual) > found->problem->tolerance * fabs(p->value);
}

/* ‖x − Sx/θ‖_M for each of some ascending columns. Components along the vectors before it do not count: those
 * have passed, x is orthogonal to them, and S magnifies the rounding along them. */
static ritz_status inverse_defects(const found_set *found, const transform *t, const int32_t *columns,
                                   const workspace *w, double *defects)
{
    const int width = w->x.width;
    const block before = block_columns(found->locked.storage, 0, columns[width - 1] + 1);
    TRY(block_gather(before, columns, w->x));
    TRY(operator_apply(found->problem->mass, w->x, w->mass_x));
    TRY(operator_apply(t->inverse, w->mass_x, w->product));
    TRY(operator_apply(found->problem->mass, w->product, w->spare));
    TRY(block_inner(before, w->spare, w->gram));
    for (int c = 0; c < width; c++) {
        w->second[c] = scalar_real(w->gram[(int64_t)columns[c] * width + c]);
        for (int64_t i = columns[c] + 1; i < before.width; i++)
            w->gram[i * width + c] = 0;
    }
    TRY(block_combine(-1, before, w->gram, 1, w->product));
    TRY(operator_apply(found->problem->mass, w->product, w->spare));
    TRY(block_dots(w->product, w->spare, defects));
    for (int c = 0; c < width; c++)
        defects[c] = sqrt(fabs(defects[c])) / fabs(w->second[c]);
    return RITZ_OK;
}

/* A solve repeats itself to about ε√κ, and a correction to εκ, where κ is the condition of this one value. A
 * vector on one side of a bipartite matrix has no rounding of its own, but its solve has. */
static double allowed_defect(const found_set *found, const transform *t, const pair *p, bool corrected)
{
    const double distance = fabs(p->value - t->shift),
                 rounding = p->bound + DBL_EPSILON * found->problem->least_row;
    const double condition = 1 + rounding / DBL_EPSILON / larger(distance, rounding);
    const double allowed =
        found->problem->tolerance + fmin(found->cluster_width / distance, 1e-2) + ROUNDING * sqrt(condition) +
        (corrected
             ? DBL_EPSILON * condition + ROUNDING * found->problem->least_row / larger(distance, rounding)
             : 0);
    /* Seen from a far shift, small values are all alike, and any mixture of their vectors would pass. */
    const double resolution =
        (found->problem->tolerance * p->scale + ROUNDING / DBL_EPSILON * rounding) / distance;
    return t->fixed ? allowed : resolution < ROUNDING ? -1 : fmin(allowed, resolution);
}

/* Lowers `passed` to the first candidate that needs the test and fails it. */
static ritz_status test_inverse(found_set *found, const transform *t, bool corrected, int *passed)
{
    LOCAL_SCOPE(temporary);
    const int first = found->locked.size;
    int32_t *columns = NEW(&temporary, int32_t, *passed), count = 0;
    TRY(temporary.status);
    for (int i = first; i < first + *passed; i++)
        if (needs_inverse_test(found, &found->pairs[i]))
            columns[count++] = i;
    const int chunk = (int)least(count, block_chunk_width(found->problem->space));
    workspace w;
    TRY(create_workspace(&temporary, found, chunk, first + *passed, &w));
    for (int at = 0; at < count && columns[at] < first + *passed; at += chunk) {
        reshape(&w, (int)least(chunk, count - at));
        TRY(inverse_defects(found, t, columns + at, &w, w.first));
        for (int c = w.x.width - 1; c >= 0; c--)
            if (!(w.first[c] <= allowed_defect(found, t, &found->pairs[columns[at + c]], corrected)))
                *passed = columns[at + c] - first;
    }
    return RITZ_OK;
}

/* With no inverse at hand the floor is trusted only so far. If one can be had, that is hardly at all;
 * otherwise as far as leaves the value, whose error is about the residual squared, within the tolerance. */
static double unaided_limit(const found_set *found)
{
    const double tolerance = found->problem->tolerance;
    return larger(tolerance, problem_may_factorize(found->problem) ? 1e-10 : 0.01 * sqrt(tolerance));
}

ritz_status verify_candidates(found_set *found, const transform *t, int count, bool corrected, int *passed)
{
    const bool has_inverse = t && t->inverted;
    TRY(verify_measure(found, found->locked.size, count));
    const pair *p = found->pairs + found->locked.size;
    for (*passed = 0; *passed < count && verify_passes(found, p); ++*passed, p++)
        if (!has_inverse && p->residual > unaided_limit(found) * p->scale)
            break;
    return has_inverse ? test_inverse(found, t, corrected, passed) : RITZ_OK;
}
