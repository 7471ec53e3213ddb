#include <inttypes.h>
#include <stdio.h>

#include "api/context.h"
#include "api/core.h"
#include "base/arithmetic.h"
#include "matrix/embed.h"
#include "matrix/statistics.h"
#include "sparse/csr.h"
#include "sparse/timing.h"

_Static_assert(RITZ_FORMATS == RITZ_FORMAT_MERGE + 1, "a format is not counted");

enum { MOST_WIDTH = 1 << 16 };

struct ritz_product {
    ritz_context *context;
    ritz_product_options options;
    resident_matrix *given; /* as the user has it */
    resident_matrix *tuned; /* transposed if that was asked for */
    double setup_seconds;
    scope *layout_memory;
    scope owned;
};

const char *ritz_format_name(ritz_format format)
{
    return format_name(format);
}

ritz_product_options ritz_product_defaults(void)
{
    return (ritz_product_options){.width = 1, .products = INFINITY};
}

static ritz_status check_width(int width, int lowest)
{
    if (width < lowest || width > MOST_WIDTH)
        return FAIL(RITZ_BAD_INPUT, "the number of vectors must lie between %d and %d, and it is %d", lowest,
                    MOST_WIDTH, width);
    return RITZ_OK;
}

static ritz_status check_options(const ritz_product_options *o)
{
    if (!format_name(o->format) || (unsigned)o->precision > RITZ_PRECISION_SINGLE ||
        (unsigned)o->memory > RITZ_DEVICE_MEMORY)
        return FAIL(RITZ_BAD_INPUT, "the format, the precision or the memory is not one that ritz.h names");
    if (!(o->products >= 0))
        return FAIL(RITZ_BAD_INPUT, "the expected number of products cannot be %g", o->products);
    return check_width(o->width, 1);
}

static product_use use_of(const ritz_product_options *o)
{
    return (product_use){o->format, o->precision == RITZ_PRECISION_SINGLE ? FLOAT32 : FLOAT64, o->width,
                         o->products, o->precision == RITZ_PRECISION_MIXED};
}

static ritz_status backend_for(ritz_context *context, ritz_memory memory, backend **b)
{
    *b = &context->cpu;
    return memory == RITZ_DEVICE_MEMORY || context->choice == DEVICE_CUDA ? context_gpu(context, b) : RITZ_OK;
}

static ritz_status check_range(const ritz_product_options *o, const double *values, int64_t count)
{
    const double limit = o->precision == RITZ_PRECISION_DOUBLE ? DBL_MAX : FLT_MAX;
    for (int64_t p = 0; p < count; p++)
        if (!(fabs(values[p]) <= limit))
            return FAIL(RITZ_BAD_INPUT,
                        "value %" PRId64 " of the matrix is %g, which is not finite in float%d", p, values[p],
                        limit == DBL_MAX ? 64 : 32);
    return RITZ_OK;
}

static ritz_status orient(scope *s, backend *b, csr_view a, bool symmetric, bool transposed,
                          resident_matrix **oriented)
{
    csr_view wanted = a;
    if (transposed && !symmetric)
        TRY(csr_transpose(s, b, &a, &wanted));
    return resident_wrap(s, b, &wanted, symmetric, oriented);
}

/* Takes over the scope. A failure leaves the product as it was. */
static ritz_status lay_out(ritz_product *p, scope *s, csr_view a, bool symmetric)
{
    backend *b = p->given->backend;
    const product_use use = use_of(&p->options);
    resident_matrix *tuned = NULL;
    TRY(backend_synchronize(b));
    const double start = clock_seconds();
    TRY(orient(s, b, a, symmetric, p->options.transposed, &tuned));
    TRY(resident_tune(s, tuned, &use));
    TRY(backend_synchronize(b));
    p->setup_seconds = clock_seconds() - start;
    p->tuned = tuned;
    scope_close(p->layout_memory);
    *p->layout_memory = scope_move(s);
    return RITZ_OK;
}

ritz_status ritz_product_create(ritz_context *context, const ritz_matrix *a,
                                const ritz_product_options *options, ritz_product **product)
{
    LOCAL_SCOPE(owned);
    LOCAL_SCOPE(layout_memory);
    REQUIRE(product);
    *product = NULL;
    REQUIRE(context);
    REQUIRE(a);
    TRY(matrix_check_whole(a));
    TRY(context_check_real(a, "this kind of product"));
    ENTER_LIBRARY(context);
    ritz_product *p = NEW(&owned, ritz_product, 1);
    TRY(owned.status);
    *p = (ritz_product){.context = context, .options = options ? *options : ritz_product_defaults()};
    backend *b = NULL;
    TRY(CHECK_RESERVED(p->options));
    TRY(check_options(&p->options));
    TRY(backend_for(context, p->options.memory, &b));
    TRY(matrix_as_sparse(&owned, a, &a));
    if (p->options.precision != RITZ_PRECISION_DOUBLE)
        TRY(check_range(&p->options, a->values, matrix_entries(a)));
    TRY(resident_create(&owned, b, a, &p->given));
    p->layout_memory = scope_child(&owned);
    TRY(owned.status);
    TRY(lay_out(p, &layout_memory, p->given->sparse, a->symmetric));
    p->owned = scope_move(&owned);
    *product = p;
    return RITZ_OK;
}

void ritz_product_free(ritz_product *product)
{
    if (product)
        scope_close(&product->owned);
}

static const sparse_layout *layout_of(const ritz_product *p)
{
    return resident_layout(p->tuned, use_of(&p->options).type, p->options.width);
}

ritz_status ritz_product_set_values(ritz_product *product, const double *values, ritz_memory memory)
{
    LOCAL_SCOPE(layout_memory);
    LOCAL_SCOPE(temporary);
    REQUIRE(product);
    csr_view a = product->given->sparse;
    if (a.entries == 0)
        return RITZ_OK;
    REQUIRE(values);
    ENTER_LIBRARY(product->context);
    backend *b = product->given->backend, *gpu = NULL;
    const size_t bytes = (size_t)a.entries * sizeof *values;
    if (memory == RITZ_DEVICE_MEMORY) {
        double *copy = NEW(&temporary, double, a.entries);
        TRY(temporary.status);
        TRY(context_gpu(product->context, &gpu));
        TRY(backend_download(gpu, values, copy, bytes));
        values = copy;
    }
    TRY(check_range(&product->options, values, a.entries));
    TRY(backend_synchronize(b));
    double *kept = NEW_ON(b, &layout_memory, double, a.entries);
    a.values = kept;
    TRY(layout_memory.status);
    TRY(backend_upload(b, values, kept, bytes));
    product->options.format = layout_of(product)->format;
    return lay_out(product, &layout_memory, a, false);
}

static ritz_status recur_through_bus(const resident_matrix *a, recurrence r)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->backend;
    const size_t row_bytes = (size_t)r.width * (size_t)float_bytes(r.type);
    void *host_y = r.y;
    r.x = backend_borrow(b, &temporary, r.x, a->sparse.columns, row_bytes);
    r.y = r.beta != 0 ? (void *)backend_borrow(b, &temporary, r.y, a->sparse.rows, row_bytes)
                      : backend_allocate(b, &temporary, a->sparse.rows, row_bytes);
    if (r.forcing)
        r.forcing = backend_borrow(b, &temporary, r.forcing, a->sparse.rows, row_bytes);
    if (r.weights)
        r.weights = backend_borrow(b, &temporary, r.weights, 1, row_bytes);
    TRY(temporary.status);
    TRY(resident_recur(a, &r));
    return backend_download(b, r.y, host_y, (size_t)a->sparse.rows * row_bytes);
}

static ritz_status check_recurrence(const csr_view *a, const recurrence *r)
{
    const uintptr_t row_bytes = (uintptr_t)r->width * (uintptr_t)float_bytes(r->type), x = (uintptr_t)r->x,
                    y = (uintptr_t)r->y;
    if (!r->y || (!r->x && a->columns > 0))
        return FAIL(RITZ_BAD_INPUT, "a vector of the product is null");
    if (r->shift != 0 && a->rows != a->columns)
        return FAIL(RITZ_BAD_INPUT, "a shift needs a square matrix, and this is %" PRId64 " x %" PRId64,
                    a->rows, a->columns);
    if (a->columns > 0 && x < y + (uintptr_t)a->rows * row_bytes && y < x + (uintptr_t)a->columns * row_bytes)
        return FAIL(RITZ_BAD_INPUT, "x and y of a product must not overlap");
    return RITZ_OK;
}

ritz_status ritz_product_recur(ritz_product *product, const ritz_recurrence *terms, int width, const void *x,
                               void *y)
{
    REQUIRE(product);
    REQUIRE(terms);
    ENTER_LIBRARY(product->context);
    const resident_matrix *a = product->tuned;
    backend *b = a->backend;
    const recurrence r = {use_of(&product->options).type,
                          width,
                          terms->alpha,
                          terms->shift,
                          terms->beta,
                          x,
                          y,
                          terms->forcing,
                          terms->weights};
    TRY(check_width(width, 0));
    if (width == 0 || a->sparse.rows == 0)
        return RITZ_OK;
    TRY(check_recurrence(&a->sparse, &r));
    TRY(backend_synchronize(b));
    if (backend_needs_copy(b, product->options.memory))
        return recur_through_bus(a, r);
    TRY(resident_recur(a, &r));
    return backend_synchronize(b);
}

ritz_status ritz_product_apply(ritz_product *product, int width, const void *x, void *y)
{
    return ritz_product_recur(product, &(ritz_recurrence){.alpha = 1}, width, x, y);
}

ritz_product_layout ritz_product_describe(const ritz_product *product)
{
    const sparse_layout *a = layout_of(product);
    return (ritz_product_layout){a->format,
                                 product->tuned->backend->name,
                                 (int)most(a->rows.size, 1),
                                 a->diagonals.mirrored,
                                 a->slices.narrow,
                                 layout_bytes(a),
                                 product->setup_seconds};
}

ritz_status ritz_product_time(ritz_product *product, int width, double *seconds)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(product);
    REQUIRE(seconds);
    ENTER_LIBRARY(product->context);
    TRY(check_width(width, 1));
    const resident_matrix *a = product->tuned;
    backend *b = a->backend;
    const float_type type = use_of(&product->options).type;
    TRY(backend_synchronize(b));
    const view x = view_create(b, &temporary, a->sparse.columns, width),
               y = view_create(b, &temporary, a->sparse.rows, width);
    TRY(temporary.status);
    const double ordinary = 0x1.0000040000000p1; /* as two float32, its bits are 2 and 2 */
    TRY(KERNEL(b, fill, ordinary, ordinary, x));
    return time_product(a, &(recurrence){.type = type, .width = width, .alpha = 1, .x = x.data, .y = y.data},
                        seconds);
}

ritz_status ritz_measure_bandwidth(ritz_context *context, ritz_memory memory, double *bytes_per_second)
{
    REQUIRE(context);
    REQUIRE(bytes_per_second);
    ENTER_LIBRARY(context);
    backend *b = NULL;
    TRY(backend_for(context, memory, &b));
    return time_triad(b, bytes_per_second);
}

static ritz_status summarize_formats(const resident_matrix *a, const product_use *use,
                                     ritz_matrix_summary *summary)
{
    LOCAL_SCOPE(temporary);
    sparse_survey v;
    format_choice choice;
    TRY(survey_start(&temporary, a->backend, &a->sparse, a->symmetric, &v));
    TRY(format_choose(&v, use, &choice));
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++) {
        TRY(format_bytes(&v, (ritz_format)format, use_value_type(use), summary->bytes + format));
        summary->refused[format] = format_explodes(&v.a, summary->bytes[format]);
    }
    summary->bytes[RITZ_FORMAT_AUTO] = summary->bytes[choice.format];
    summary->chosen = choice.format;
    summary->reason = choice.reason;
    summary->diagonals = v.diagonals;
    summary->block_size = survey_has_blocks(&v) ? v.block_size : 1;
    summary->lower_bandwidth = v.below;
    summary->upper_bandwidth = v.above;
    snprintf(summary->device, sizeof summary->device, "%s", a->backend->name);
    return RITZ_OK;
}

static void keep_to_csr(ritz_matrix_summary *summary)
{
    for (int format = RITZ_FORMAT_CSC; format < RITZ_FORMATS; format++)
        summary->refused[format] = true;
    summary->bytes[RITZ_FORMAT_CSR] += (double)summary->entries * sizeof(double);
    summary->bytes[RITZ_FORMAT_AUTO] = summary->bytes[RITZ_FORMAT_CSR];
    summary->chosen = RITZ_FORMAT_CSR;
    summary->reason = "a complex matrix has no other format";
}

ritz_status ritz_matrix_summarize(ritz_context *context, const ritz_matrix *a,
                                  const ritz_product_options *options, ritz_matrix_summary *summary)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(context);
    REQUIRE(a);
    TRY(matrix_check_whole(a));
    REQUIRE(summary);
    ENTER_LIBRARY(context);
    const ritz_product_options o = options ? *options : ritz_product_defaults();
    TRY(CHECK_RESERVED(o));
    const product_use use = use_of(&o);
    backend *b = NULL;
    resident_matrix *resident = NULL;
    TRY(check_options(&o));
    TRY(backend_for(context, o.memory, &b));
    const matrix *given = a;
    TRY(matrix_magnitudes(&temporary, &a));
    TRY(matrix_as_sparse(&temporary, a, &a));
    TRY(matrix_summarize_rows(a, summary));
    summary->symmetry = core_for(given->is_complex)->symmetry(given);
    TRY(resident_create(&temporary, b, a, &resident));
    TRY(orient(&temporary, b, resident->sparse, summary->symmetry == RITZ_SYMMETRIC, o.transposed,
               &resident));
    TRY(summarize_formats(resident, &use, summary));
    if (given->is_complex)
        keep_to_csr(summary);
    if (o.transposed) { /* these describe A itself */
        const int64_t lower = summary->upper_bandwidth;
        summary->upper_bandwidth = summary->lower_bandwidth;
        summary->lower_bandwidth = lower;
    }
    return RITZ_OK;
}

ritz_status ritz_matrix_density(const ritz_matrix *a, int cell_rows, int cell_columns, double *counts)
{
    REQUIRE(a);
    TRY(matrix_check_whole(a));
    REQUIRE(counts);
    if (a->kind == MATRIX_CALLBACK || cell_rows < 1 || cell_columns < 1)
        return FAIL(RITZ_BAD_INPUT, "a density needs a matrix with entries, and at least one cell");
    LOCAL_SCOPE(temporary);
    TRY(matrix_magnitudes(&temporary, &a));
    matrix_density(a, cell_rows, cell_columns, counts);
    return RITZ_OK;
}
