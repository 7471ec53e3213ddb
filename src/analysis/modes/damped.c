/* From the values of (K + λC + λ²M) x = 0 to modes: one for each conjugate pair, each real value and each
 * rigid-body motion. The last has a double zero with one vector, which rounding parts either way. */
#include <complex.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "base/sort.h"
#include "sparse/summary.h"
#include "vectors/operator.h"

/* The share of a vector that must be new for it to be another rigid-body motion. */
static const double least_novelty = 1e-3;

typedef struct {
    const ritz_eig_result *solved;
    block x;          /* its vectors */
    int32_t *partner; /* the column of each value's conjugate, which is its own if it is real */
    double *masses;   /* xᴴMx */
    double *decays;   /* xᴴCx / xᴴMx, so that λ is a root of λ² + decay · λ + xᴴKx / xᴴMx */
    double *reaches;  /* how far the digits of K can move that last term */
    double precision; /* of the entries of K */
} solution;

/* Among values of one real part, each one's conjugate is at its mirror place. */
static void find_partners(const solution *v)
{
    const ritz_eig_result *r = v->solved;
    for (int32_t first = 0, end = 0; first < r->count; first = end) {
        while (end < r->count && r->values[end] == r->values[first])
            end++;
        for (int32_t c = first; c < end; c++)
            v->partner[c] = r->imaginary[c] == 0 ? c : first + end - 1 - c;
    }
}

/* xᴴAx, or |x|ᵀ|A||x| */
static ritz_status weigh(const solution *v, const matrix *a, product_mode mode, double *sums)
{
    LOCAL_SCOPE(temporary);
    resident_matrix *stored = NULL;
    const linear_operator *op = NULL;
    const block x = block_create(&temporary, v->x.space, v->x.width),
                y = block_create(&temporary, v->x.space, v->x.width);
    TRY(temporary.status);
    TRY(resident_create(&temporary, x.space->backend, a, &stored));
    TRY(operator_from_resident(&temporary, stored, &op));
    TRY(mode == PRODUCT_ABSOLUTE ? block_entrywise(ENTRY_ABSOLUTE, v->x, x) : block_copy(v->x, x));
    TRY(operator_apply_as(op, mode, x, y));
    TRY(block_dots(x, y, sums));
    for (int32_t c = 0; c < x.width; c++)
        if (v->partner[c] > c)
            sums[c] = sums[v->partner[c]] += sums[c];
    return RITZ_OK;
}

static ritz_status examine(scope *s, const structure *t, solution *v)
{
    v->partner = NEW(s, int32_t, v->x.width);
    v->masses = NEW(s, double, v->x.width);
    v->decays = NEW(s, double, v->x.width);
    v->reaches = NEW(s, double, v->x.width);
    TRY(s->status);
    if (v->x.width == 0)
        return RITZ_OK;
    find_partners(v);
    TRY(modes_precision(t->stiffness, t->printed_digits[0], &v->precision));
    TRY(weigh(v, t->mass, PRODUCT_PLAIN, v->masses));
    TRY(weigh(v, t->stiffness, PRODUCT_ABSOLUTE, v->reaches));
    TRY(weigh(v, t->damping, PRODUCT_PLAIN, v->decays));
    for (int c = 0; c < v->x.width; c++) {
        v->decays[c] = v->masses[c] > 0 ? v->decays[c] / v->masses[c] : 0;
        v->reaches[c] *= v->masses[c] > 0 ? v->precision / v->masses[c] : 0;
    }
    return RITZ_OK;
}

static double complex value_of(const solution *v, int32_t c)
{
    return v->solved->values[c] + v->solved->imaginary[c] * I;
}

static double size_of(const solution *v, int32_t c)
{
    return cabs(value_of(v, c));
}

/* The product of the two roots is the stiffness. Where that is zero, the larger root is the decay of the
 * motion. */
static bool is_zero(const solution *v, int32_t c)
{
    const double size = size_of(v, c), other = cabs(value_of(v, c) + v->decays[c]);
    return size <= 2 * other &&
           size * other <= v->reaches[c] * larger(1, ASSEMBLY_ROUNDINGS * DBL_EPSILON / v->precision);
}

/* Of a value whose imaginary part is not negative. */
static double complex entry_of(const solution *v, int64_t row, int32_t c)
{
    const double *entries = v->x.data + row * v->x.stride;
    return v->partner[c] == c ? entries[c] : entries[v->partner[c]] + entries[c] * I;
}

/* Gram–Schmidt against the `count` motions in hand. The vector has unit length. */
static bool adds_motion(const solution *v, int32_t c, int count, double complex *motions)
{
    const int64_t n = v->solved->order;
    double complex *own = motions + count * n;
    double squared = 0;
    for (int64_t i = 0; i < n; i++)
        own[i] = entry_of(v, i, c);
    for (const double complex *other = motions; other < own; other += n) {
        double complex along = 0;
        for (int64_t i = 0; i < n; i++)
            along += conj(other[i]) * own[i];
        for (int64_t i = 0; i < n; i++)
            own[i] -= along * other[i];
    }
    for (int64_t i = 0; i < n; i++)
        squared += creal(conj(own[i]) * own[i]);
    for (int64_t i = 0; i < n; i++)
        own[i] /= sqrt(squared);
    return sqrt(squared) > least_novelty;
}

/* Lowers `count` if there are not so many. */
static ritz_status pick_modes(const solution *v, int32_t *picks, int64_t *count)
{
    LOCAL_SCOPE(temporary);
    const int total = v->x.width;
    double *sizes = NEW(&temporary, double, total);
    int32_t *order = NEW(&temporary, int32_t, total), zeros = 0, rigid = 0, picked = 0;
    TRY(temporary.status);
    for (int32_t c = 0; c < total; c++) {
        sizes[c] = size_of(v, c);
        zeros += is_zero(v, c);
    }
    double complex *motions = NEW(&temporary, double complex, zeros * v->solved->order);
    TRY(temporary.status);
    sort_positions(total, sizes, order);
    for (const int32_t *c = order; c < order + total && picked < *count; c++) {
        if (v->solved->imaginary[*c] < 0 || (is_zero(v, *c) && !adds_motion(v, *c, rigid, motions)))
            continue;
        rigid += is_zero(v, *c);
        picks[picked++] = *c;
    }
    *count = picked;
    return RITZ_OK;
}

/* With xᴴMx = 1, and zeros at the unknowns that are held. */
static ritz_status report_shapes(const structure *t, const solution *v, const int32_t *picks,
                                 ritz_eig_result *shown)
{
    const int64_t count = shown->count;
    double complex *shapes =
        NEW(backend_source_scope(t->home, t->result, t->memory), double complex, t->order * count);
    TRY(t->result->status);
    TRY(t->memory->status);
    for (int64_t i = 0; i < t->order; i++) {
        for (int64_t c = 0; c < count; c++) {
            const double mass = v->masses[picks[c]];
            shapes[i * count + c] =
                t->places[i] < 0 ? 0 : entry_of(v, t->places[i], picks[c]) / (mass > 0 ? sqrt(mass) : 1);
        }
    }
    shown->vectors = backend_borrow(t->home, t->result, shapes, t->order * count, sizeof *shapes);
    TRY(t->result->status);
    return backend_synchronize(t->home);
}

static ritz_status report_values(structure *t, const solution *v, const int32_t *picks,
                                 ritz_eig_result *shown, ritz_modes_result *result)
{
    const ritz_eig_result *r = v->solved;
    double *values = NULL, *imaginary = NULL, *residuals = NULL, *bounds = NULL, *hertz = NULL,
           *uncertainties = NULL, *ratios = NULL;
    double **const arrays[] = {&values, &imaginary, &residuals, &bounds, &hertz, &uncertainties, &ratios};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(t->result, double, shown->count);
    ritz_mode_kind *kinds = NEW(t->result, ritz_mode_kind, shown->count);
    TRY(t->result->status);
    int64_t overdamped = 0, growing = 0;
    for (int64_t i = 0; i < shown->count; i++) {
        const int32_t c = picks[i];
        const double size = size_of(v, c), reach = v->reaches[c];
        const bool is_rigid = is_zero(v, c);
        values[i] = r->values[c];
        imaginary[i] = r->imaginary[c];
        residuals[i] = r->residuals[c];
        bounds[i] = r->rounding_bounds[c];
        hertz[i] = size / (2 * M_PI);
        const double slope = cabs(2 * value_of(v, c) + v->decays[c]);
        uncertainties[i] =
            ((is_rigid ? size : 0) + (reach > 0 ? fmin(sqrt(reach), reach / slope) : 0)) / (2 * M_PI);
        ratios[i] = is_rigid ? 0 : -values[i] / size;
        kinds[i] = is_rigid ? RITZ_MODE_RIGID : RITZ_MODE_ELASTIC;
        result->rigid_body_modes += is_rigid;
        overdamped += ratios[i] == 1;
        growing += !is_rigid && values[i] > larger(bounds[i], 10 * residuals[i] * size);
    }
    shown->values = values;
    shown->imaginary = imaginary;
    shown->residuals = residuals;
    shown->rounding_bounds = bounds;
    result->frequencies = hertz;
    result->uncertainties = uncertainties;
    result->damping_ratios = ratios;
    result->kinds = kinds;
    if (overdamped > 0)
        TRY(STRUCTURE_NOTE(
            t, "Real values, which decay without oscillating and count as a mode each: %" PRId64 ".",
            overdamped));
    return growing > 0 ? STRUCTURE_NOTE(t, "Modes that grow, so that the structure is unstable: %" PRId64 ".",
                                        growing)
                       : RITZ_OK;
}

ritz_status damped_translate(structure *t, const ritz_eig_options *asked, ritz_eig_options *solver)
{
    if (asked->which != RITZ_SMALLEST || !matrix_has_entries(t->stiffness) || !matrix_has_entries(t->mass) ||
        !matrix_has_entries(t->damping))
        return FAIL(
            RITZ_BAD_INPUT,
            "with damping, the lowest modes are found, not a band, and they need the entries of K, M and C");
    if (solver->count > t->stiffness->rows)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %" PRId64 ", but %" PRId64 " free unknowns have no more modes than that",
                    solver->count, t->stiffness->rows);
    TRY(summary_complete(&t->stiffness));
    TRY(summary_complete(&t->mass));
    solver->which = RITZ_NEAREST;
    solver->shift = solver->imaginary_shift = 0;
    solver->count *= 2;
    solver->damping = t->damping;
    solver->symmetric_only = solver->values_only = false;
    solver->vectors_memory = RITZ_HOST_MEMORY;
    return RITZ_OK;
}

ritz_status damped_report(structure *t, backend *host, const ritz_eig_options *asked, int64_t wanted,
                          const ritz_eig_result *solved, ritz_modes_result *result)
{
    LOCAL_SCOPE(temporary);
    const row_space space = row_space_whole(host, solved->order);
    solution v = {.solved = solved,
                  .x = {&space, (double *)solved->vectors, (int)solved->count, (int)solved->count}};
    ritz_eig_result *shown = NEW(t->result, ritz_eig_result, 1);
    int32_t *picks = NEW(&temporary, int32_t, wanted);
    TRY(t->result->status);
    TRY(examine(&temporary, t, &v));
    *shown = *solved;
    shown->order = t->order;
    shown->count = wanted;
    shown->is_complex = true;
    shown->vectors = NULL;
    *result = (ritz_modes_result){.eig = shown, .fixed_count = t->order - solved->order};
    TRY(pick_modes(&v, picks, &shown->count));
    TRY(report_values(t, &v, picks, shown, result));
    if (!asked->values_only)
        TRY(report_shapes(t, &v, picks, shown));
    TRY(modes_report_labels(t, result));
    return modes_join_notes(t, shown);
}
