#include "linear/system.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "linear/refine.h"
#include "sparse/summary.h"
#include "vectors/span.h"

/* Products that a solve is likely to take, against which a layout must pay for itself. */
enum { PLAIN_PRODUCTS = 500, PRECONDITIONED_PRODUCTS = 50, UNTUNED_PRODUCTS = 20 };

typedef struct {
    double least, largest; /* of the largest entries of the rows that are not empty */
    bool one_signed, dominant;
} row_survey;

typedef struct {
    double largest, sum, diagonal; /* the first two of the sizes of its entries */
} row_sizes;

static row_sizes measure_row(const matrix *a, int64_t i)
{
    if (a->summary)
        return (row_sizes){a->summary->largest[i], a->summary->sums[i], scalar_real(a->diagonal[i])};
    const matrix_row row = matrix_row_at(a, i), coupling = matrix_coupling_at(a, i);
    row_sizes r = {.sum = matrix_coupling_size(a, i)};
    for (int64_t p = 0; p < coupling.count; p++)
        r.largest = larger(r.largest, scalar_abs(coupling.values[p]));
    for (int64_t p = 0; p < row.count; p++) {
        r.largest = larger(r.largest, scalar_abs(row.values[p]));
        r.sum += scalar_abs(row.values[p]);
        r.diagonal = row_column(row, p) == i ? scalar_real(row.values[p]) : r.diagonal;
    }
    return r;
}

static ritz_status survey_rows(const matrix *a, row_survey *rows)
{
    double low = INFINITY, high = 0;
    bool positive = true, negative = true, dominant = true;
#pragma omp parallel for reduction(min : low) reduction(max : high) reduction(&& : positive, negative, dominant)
    for (int64_t i = 0; i < a->rows; i++) {
        const row_sizes r = measure_row(a, i);
        low = r.largest > 0 && r.largest < low ? r.largest : low;
        high = larger(high, r.largest);
        positive &= r.diagonal > 0;
        negative &= r.diagonal < 0;
        dominant &= fabs(r.diagonal) > 0.55 * r.sum;
    }
    double worst[] = {-low, high, !positive, !negative, !dominant};
    TRY(team_max(matrix_team(a), worst, LENGTH(worst)));
    *rows = (row_survey){fmin(-worst[0], worst[1]), worst[1], worst[2] == 0 || worst[3] == 0, worst[4] == 0};
    return RITZ_OK;
}

static ritz_status weigh_rows(scope *s, backend *b, linear_system *system)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = system->host.rows;
    double *weights = NEW(backend_source_scope(b, s, &temporary), double, n);
    TRY(s->status);
    TRY(temporary.status);
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++) {
        const double sum = measure_row(&system->host, i).sum;
        weights[i] = sum > 0 ? fmin(1 / sum, 0x1p500) : 0;
    }
    system->weights = backend_borrow(b, s, weights, n, sizeof *weights);
    return s->status;
}

ritz_status system_complete(matrix *a)
{
    const matrix *complete = a;
    TRY(summary_complete(&complete));
    *a = *complete;
    return RITZ_OK;
}

static ritz_status mirror_and_shift(scope *s, const ritz_solve_options *o, matrix *a)
{
    LOCAL_SCOPE(temporary);
    matrix *changed = NULL;
    if (o->mirror || o->shift != 0)
        TRY(system_complete(a));
    if (o->mirror && symmetry_examine(a).kind == SYMMETRY_ONE_TRIANGLE) {
        TRY(symmetry_restore(s, a, 1, &changed));
        *a = *changed;
    }
    if (o->shift == 0)
        return RITZ_OK;
    double *diagonal = NEW(&temporary, double, a->rows);
    TRY(temporary.status);
    for (int64_t i = 0; i < a->rows; i++)
        diagonal[i] = -o->shift;
    TRY(matrix_add_diagonal(s, a, diagonal, &changed));
    *a = *changed;
    return matrix_check_finite(a);
}

static bool is_plain(const ritz_solve_options *o)
{
    return o->precond == RITZ_PRECOND_NONE || o->precond == RITZ_PRECOND_JACOBI;
}

typedef struct {
    scope *memory;
    resident_matrix *a;
    product_use use;
    int64_t products;
} deferred_layout;

static ritz_status apply_deferring(void *state, product_mode mode, block x, block y)
{
    deferred_layout *d = state;
    if (++d->products == UNTUNED_PRODUCTS)
        TRY(resident_tune(d->memory, d->a, &d->use));
    return resident_multiply(d->a, mode, block_view(x), block_view(y));
}

/* An easy system is solved before a layout would be made, so a plain iteration on a CPU starts without one.
 */
static ritz_status tune(scope *s, const ritz_solve_options *o, resident_matrix *a, const linear_operator **op)
{
    const double likely = o->method == RITZ_SOLVE_DIRECT ? 2
                          : is_plain(o)                  ? PLAIN_PRODUCTS
                                                         : PRECONDITIONED_PRODUCTS;
    const product_use use = {.format = o->format,
                             .type = FLOAT64,
                             .width = 1,
                             .products =
                                 o->max_iterations > 0 ? fmin(likely, (double)o->max_iterations) : likely};
    if (o->precond != RITZ_PRECOND_NONE || o->method == RITZ_SOLVE_DIRECT || o->format != RITZ_FORMAT_AUTO ||
        a->remote || a->backend->tuning->queues_work) {
        TRY(resident_tune(s, a, &use));
        return operator_from_resident(s, a, op);
    }
    deferred_layout *d = NEW(s, deferred_layout, 1);
    scope *memory = scope_child(s);
    TRY(s->status);
    *d = (deferred_layout){memory, a, use, 0};
    return operator_create(s, apply_deferring, d, op);
}

static ritz_status take_entries(scope *s, backend *b, const ritz_solve_options *o, linear_system *system)
{
    TRY(mirror_and_shift(s, o, &system->host));
    row_survey rows;
    TRY(survey_rows(&system->host, &rows));
    const int middle = rows.largest > 0 ? (ilogb(rows.least) + ilogb(rows.largest)) / 2 : 0;
    /* A user's preconditioner has the inverse of the user's scale, and the two cancel. */
    if ((middle < -SAFE_EXPONENT || middle > SAFE_EXPONENT) && !o->preconditioner) {
        matrix *scaled = NULL;
        TRY(system_complete(&system->host));
        TRY(matrix_scale(s, &system->host, -middle, &scaled));
        system->host = *scaled;
        system->exponent = middle;
    }
    system->least_row = ldexp(rows.least, -system->exponent);
    system->largest_row = ldexp(rows.largest, -system->exponent);
    system->one_signed = rows.one_signed;
    system->dominant = rows.dominant;
    if (rows.largest > WEIGHTED_SLACK * rows.least)
        TRY(weigh_rows(s, b, system));
    if (o->method == RITZ_SOLVE_AUTO || !is_plain(o) ||
        (system->host.kind == MATRIX_DENSE && o->method <= RITZ_SOLVE_MINRES &&
         !b->tuning->queues_work)) /* it will be asked, and a layout can gain from it */
        system_is_symmetric(system);
    TRY(resident_create(s, b, &system->host, &system->resident));
    return tune(s, o, system->resident, &system->op);
}

typedef struct {
    const linear_operator *op;
    double shift;
} shifted;

static ritz_status apply_shifted(void *state, product_mode mode, block x, block y)
{
    const shifted *a = state;
    TRY(operator_apply_as(a->op, mode, x, y));
    return vector_add(mode == PRODUCT_ABSOLUTE ? fabs(a->shift) : -a->shift, x, 1, y);
}

static ritz_status take_callback(scope *s, backend *b, const ritz_solve_options *o, linear_system *system)
{
    system->knows_symmetry = true;
    system->symmetry.kind = o->nonsymmetric ? SYMMETRY_NONE : SYMMETRY_EXACT;
    const resident_matrix *borrowed = system->host.borrowed;
    if (borrowed && borrowed->backend == b) { /* so that the host need not wait for each product */
        resident_matrix *own = NEW(s, resident_matrix, 1);
        TRY(s->status);
        *own = *borrowed;
        TRY(tune(s, o, own, &system->op));
    } else {
        TRY(operator_from_callback(s, &system->host, 1, &system->op));
    }
    if (o->shift == 0)
        return RITZ_OK;
    shifted *a = NEW(s, shifted, 1);
    TRY(s->status);
    *a = (shifted){system->op, o->shift};
    return operator_create(s, apply_shifted, a, &system->op);
}

ritz_status system_create(scope *s, const row_space *space, const matrix *a,
                          const ritz_solve_options *options, linear_system *result)
{
    *result = (linear_system){.given = a};
    if (linear_needs_entries(options))
        TRY(summary_create(s, &a));
    result->host = *a;
    return a->kind == MATRIX_CALLBACK ? take_callback(s, space->backend, options, result)
                                      : take_entries(s, space->backend, options, result);
}

bool system_is_symmetric(linear_system *system)
{
    if (!system->knows_symmetry) {
        const matrix *a = &system->host;
        system->symmetry = a->summary
                               ? (symmetry){.kind = a->summary->symmetry, .is_mirror_image = a->symmetric}
                               : symmetry_examine(a);
        system->host.symmetric = system->symmetry.is_mirror_image;
    }
    system->knows_symmetry = true;
    return system->symmetry.kind == SYMMETRY_EXACT || system->symmetry.kind == SYMMETRY_ROUNDED;
}

/* Nearly dominated by its diagonal, and with a cell Péclet number up to about 1. */
static bool is_diffusive_row(const matrix *a, int64_t i)
{
    const matrix_row row = matrix_row_at(a, i);
    double sum = 0, difference = 0;
    for (int64_t p = 0; p < row.count; p++) {
        sum += scalar_abs(row.values[p]);
        difference += scalar_abs(row.values[p] - scalar_conj(matrix_entry(a, row_column(row, p), i)));
    }
    const double diagonal = scalar_abs(matrix_entry(a, i, i));
    return diagonal > 0.45 * sum && difference <= 0.5 * diagonal;
}

bool system_is_diffusive(const linear_system *system)
{
    enum { SAMPLED_ROWS = 400 };
    const matrix *a = &system->host;
    if (!system->one_signed || a->share || !a->values)
        return false;
    int found = 0;
    for (uint64_t k = 0; k < SAMPLED_ROWS; k++)
        found += is_diffusive_row(a, (int64_t)(random_bits(0, k) % (uint64_t)a->rows));
    return 10 * found >= 9 * SAMPLED_ROWS;
}

bool system_is_meshed_structure(linear_system *system)
{
    enum { SHORTEST_MEAN_ROW = 24, HUB_RATIO = 4 };
    const matrix *a = &system->host;
    if (a->kind != MATRIX_SPARSE || a->share || matrix_entries(a) < SHORTEST_MEAN_ROW * a->rows ||
        !system_is_symmetric(system))
        return false;
    const double mean = (double)matrix_entries(a) / (double)a->rows;
    int64_t long_rows = 0, hubs = 0, repeats = 0;
    for (int64_t i = 1; i < a->rows; i++) {
        const int64_t length = a->offsets[i + 1] - a->offsets[i];
        long_rows += (double)length > 1.15 * mean;
        hubs += (double)length > HUB_RATIO * mean;
        repeats += length == a->offsets[i] - a->offsets[i - 1];
    }
    /* The rows of one node have one length, which those of a graph seldom do. */
    return 20 * long_rows > a->rows && 100 * hubs < a->rows && 4 * repeats > a->rows;
}
