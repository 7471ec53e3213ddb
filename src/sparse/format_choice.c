/* Products are bound by memory, so the choice is mostly a count of bytes. */
#include "sparse/formats.h"

#include "base/arithmetic.h"
#include "sparse/csr.h"

enum {
    MOST_PADDING = 16,
    HARMLESS_BYTES = 1 << 20,
    MOST_DIAGONALS = 512,
    STALLING_ROW = 1 << 14, /* one warp needs longer for it than a conversion takes */
    CACHED_MATRIX_BYTES = 8 << 20
};

/* A conversion with its survey, in CSR products of one vector. */
static const double conversion_products = 15;
/* About as many as keep a GPU's memory busy. */
static const double resident_threads = 1e5;

const char *format_name(ritz_format format)
{
    static const char *const names[] = {"auto", "csr", "csc", "coo",  "ell",
                                        "hyb",  "dia", "bsr", "sell", "merge"};
    return (unsigned)format < LENGTH(names) ? names[format] : NULL;
}

static double csr_bytes(const csr_view *a, int value)
{
    return (double)(a->entries * (value + 4) + 8 * a->rows);
}

bool format_explodes(const csr_view *a, double bytes)
{
    return bytes > HARMLESS_BYTES + MOST_PADDING * csr_bytes(a, 8);
}

/* The mean, so that the padding is never larger than the matrix. */
int64_t format_hybrid_length(const csr_view *a)
{
    return a->rows > 0 ? (a->entries + a->rows / 2) / a->rows : 0;
}

/* The items of a stream without the first entries of each row. */
static ritz_status count_items(const sparse_survey *v, ritz_format format, int64_t left_out, int64_t *items)
{
    LOCAL_SCOPE(temporary);
    layout_conversion c = {.to = {.format = format, .csr = v->a}, .parameter = left_out};
    c.to.stream.starts = NEW_ON(v->backend, &temporary, int64_t, v->a.rows + 1);
    TRY(temporary.status);
    TRY(KERNEL_OF(v->backend, sparse, convert, STEP_COUNT_ITEMS, &c, v->a.rows));
    return KERNEL_OF(v->backend, algebra, lengths_to_offsets, v->a.rows, c.to.stream.starts, items);
}

static ritz_status diagonal_bytes(sparse_survey *v, int value, double *bytes)
{
    TRY(survey_diagonals(v));
    const double each = (double)v->a.rows * value + 4;
    if (!format_explodes(&v->a, each * (double)v->upper_diagonals))
        TRY(survey_symmetry(v));
    *bytes = each * (double)(v->symmetric ? v->upper_diagonals : v->diagonals);
    return RITZ_OK;
}

ritz_status format_bytes(sparse_survey *v, ritz_format format, float_type value_type, double *bytes)
{
    const int value = float_bytes(value_type), sliced = value + (survey_is_narrow(v) ? 2 : 4);
    const double rows = (double)v->a.rows, entries = (double)v->a.entries;
    const bool has_warps = v->backend->tuning->has_warps;
    int64_t items = 0;
    *bytes = csr_bytes(&v->a, value);
    if (format == RITZ_FORMAT_CSC) {
        *bytes = entries * (value + (has_warps ? 8 : 4)) + 8 * (double)v->a.columns;
    } else if (format == RITZ_FORMAT_COO) {
        *bytes = entries * (value + 8);
    } else if (format == RITZ_FORMAT_ELL) {
        *bytes = rows * (double)v->longest * sliced;
    } else if (format == RITZ_FORMAT_HYB) {
        TRY(count_items(v, format, format_hybrid_length(&v->a), &items));
        *bytes = rows * (double)format_hybrid_length(&v->a) * sliced + (double)items * (value + 8);
    } else if (format == RITZ_FORMAT_DIA) {
        TRY(diagonal_bytes(v, value, bytes));
    } else if (format == RITZ_FORMAT_BSR) {
        TRY(survey_blocks(v));
        *bytes = entries * v->block_fill * (value + 4.0 / (v->block_size * v->block_size)) +
                 8 * rows / v->block_size;
    } else if (format == RITZ_FORMAT_SELL) {
        TRY(survey_slices(v));
        *bytes = (double)(v->slices.steps * v->slices.height * sliced + 8 * v->slices.count) +
                 (v->slices.order ? 4 * rows : 0);
    } else if (format == RITZ_FORMAT_MERGE && has_warps) {
        TRY(count_items(v, format, 0, &items));
        *bytes = (double)items * (value + 4);
    }
    return RITZ_OK;
}

/* No format saves more than about half, and a block costs about one product for every eight vectors. */
static bool stays_csr(const backend *b, const csr_view *a, const product_use *use)
{
    const double product = csr_bytes(a, 8),
                 saved = 0.5 * product * use->products * (1 + (use->width - 1) / 8.0);
    return a->entries == 0 || saved < conversion_products * product + b->tuning->survey_bytes;
}

static ritz_status choose_for_blocks(sparse_survey *v, format_choice *choice)
{
    TRY(survey_blocks(v));
    /* A block reads each of its rows of x once, and pays for that with the arithmetic on its padding. */
    if (survey_has_blocks(v))
        *choice = (format_choice){RITZ_FORMAT_BSR, "its dense blocks use each row of x several times"};
    else
        *choice =
            (format_choice){RITZ_FORMAT_CSR, "it has no dense blocks, and the vectors outweigh the matrix"};
    return RITZ_OK;
}

/* The time of a product on a GPU, as the bytes that could be streamed in it. */
static double device_cost(const sparse_survey *v, ritz_format format, double bytes)
{
    const double rows = (double)v->a.rows, idle = larger(1, resident_threads / rows);
    if (format == RITZ_FORMAT_CSR)
        return 1.1 * bytes + 8 * rows;
    if (format == RITZ_FORMAT_BSR)
        return 1.1 * bytes + 24 * rows / v->block_size;
    /* These have a thread for each row. The second reading of a triangle comes from L2. */
    return idle * (format == RITZ_FORMAT_DIA && v->symmetric ? 1.4 : 1) * bytes;
}

/* The time of a product on a core, in steps of CSR's loop: its instructions, and its bytes past the cache. */
static double host_cost(const sparse_survey *v, ritz_format format, double bytes)
{
    const double rows = (double)v->a.rows, entries = (double)v->a.entries;
    const double streaming = csr_bytes(&v->a, 8) > CACHED_MATRIX_BYTES ? 0.1 * bytes : 0;
    if (format == RITZ_FORMAT_SELL)
        return streaming + 0.85 * (double)(v->slices.steps * v->slices.height) +
               (v->slices.order ? 3.5 : 2) * rows;
    if (format == RITZ_FORMAT_BSR && v->block_size > 1)
        return streaming + (0.3 + 0.8 / v->block_size) * v->block_fill * entries + 2.5 * rows;
    if (format == RITZ_FORMAT_DIA)
        return streaming + (0.42 * (double)v->diagonals + 0.6) * rows;
    return streaming + entries + 2.5 * rows;
}

static ritz_status choose_for_vectors(sparse_survey *v, const product_use *use, format_choice *choice)
{
    static const format_choice candidates[] = {
        {RITZ_FORMAT_CSR, "the other formats would add more padding than they save"},
        {RITZ_FORMAT_SELL, "neighbouring rows are of similar length, so slices need little padding"},
        {RITZ_FORMAT_BSR, "its dense blocks need only one index each"},
        {RITZ_FORMAT_DIA, "its entries lie on few diagonals, which need no indices"}};
    double lowest = INFINITY;
    for (const format_choice *c = candidates; c < candidates + LENGTH(candidates); c++) {
        double bytes = 0;
        if (c->format == RITZ_FORMAT_DIA && v->longest > MOST_DIAGONALS)
            continue;
        TRY(format_bytes(v, c->format, use_value_type(use), &bytes));
        const double cost = (v->backend->tuning->has_warps ? device_cost : host_cost)(v, c->format, bytes);
        if (cost < lowest) {
            lowest = cost;
            *choice = *c;
        }
    }
    if (choice->format == RITZ_FORMAT_DIA && v->symmetric)
        choice->reason = "it is symmetric and lies on few diagonals, so one triangle serves, with no indices";
    return RITZ_OK;
}

ritz_status format_choose(sparse_survey *v, const product_use *use, format_choice *choice)
{
    if (use->format != RITZ_FORMAT_AUTO)
        *choice = (format_choice){use->format, "it was asked for"};
    else if (v->backend->tuning->has_warps && use->width > 1 && v->longest > STALLING_ROW &&
             survey_is_skewed(v))
        *choice = (format_choice){RITZ_FORMAT_MERGE, "its longest row would hold up every product"};
    else if (stays_csr(v->backend, &v->a, use))
        *choice = (format_choice){RITZ_FORMAT_CSR, "the products would not pay for a conversion"};
    else if (use->width == 1 && v->a.entries < v->backend->tuning->launch_entries)
        *choice = (format_choice){RITZ_FORMAT_CSR, "it is so small that launching the kernel is what costs"};
    else if (survey_is_skewed(v))
        *choice = (format_choice){RITZ_FORMAT_MERGE, "a few rows are far longer than the rest"};
    else
        TRY(use->width > 1 ? choose_for_blocks(v, choice) : choose_for_vectors(v, use, choice));
    /* The solver needs room too, and no format takes much more than CSR, twice over at most. */
    const double bytes = csr_bytes(&v->a, 8);
    double available = INFINITY;
    if (use->format == RITZ_FORMAT_AUTO && bytes > 64 * HARMLESS_BYTES)
        TRY(backend_available(v->backend, &available));
    if (available < 3 * bytes)
        *choice = (format_choice){RITZ_FORMAT_CSR, "a second copy would take too much of the free memory"};
    return RITZ_OK;
}
