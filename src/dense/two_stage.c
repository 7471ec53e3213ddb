#include "dense/two_stage.h"

#include "backend/kernels/band.h"
#include "base/arithmetic.h"

enum {
    DELAYED_COLUMNS = 512, /* at this rank an update is bound by arithmetic, and no longer by memory */
    CACHED_ORDER = 2048,   /* up to here an update costs less than the corrections for putting it off */
    STRIP_ROWS = 1024,
    UNDONE_COLUMNS = 512,
    SUMMING_ROWS = 32,
    HARMLESS_EXPONENT = 100
};

/* The matrix stands for a − left · rightᵀ, over the first `delayed` columns of those two. */
typedef struct {
    backend *backend;
    view a, left, right;
    int64_t delayed;
    view vt, y, small;
} band_reduction;

/* Reflectors square the entries, so a matrix far from 1 is divided by 2 to this exponent. */
static ritz_status scale(backend *b, view a, int *exponent)
{
    LOCAL_SCOPE(temporary);
    const view parts = view_create(b, &temporary, SUMMING_ROWS, a.columns);
    const view sums = view_create(b, &temporary, 1, a.columns);
    scalar *on_host = NEW(&temporary, scalar, a.columns);
    double norm = 0;
    TRY(temporary.status);
    TRY(KERNEL_OF(b, band, sum_magnitudes, parts.rows * a.columns, &(sum_magnitudes_arguments){a, parts}));
    TRY(KERNEL_OF(b, band, sum_magnitudes, a.columns, &(sum_magnitudes_arguments){parts, sums}));
    TRY(backend_download(b, sums.data, on_host, (size_t)a.columns * sizeof *on_host));
    for (int64_t j = 0; j < a.columns; j++) {
        if (!scalar_is_finite(on_host[j]))
            return FAIL(RITZ_BAD_INPUT, "the reduced matrix has an entry past %.1e, the largest float64",
                        DBL_MAX);
        norm = larger(norm, scalar_real(on_host[j]));
    }
    *exponent = norm > 0 && fabs(logb(norm)) > HARMLESS_EXPONENT ? ilogb(larger(norm, DBL_MIN)) : 0;
    return *exponent ? KERNEL(b, add, ldexp(1, -*exponent), a, 0, a) : RITZ_OK;
}

static view delayed_part(const band_reduction *r, view factor, int64_t first, int64_t end)
{
    return view_part(factor, first, end - first, 0, r->delayed);
}

/* Brings rows first_row … end_row of the columns first_column … end_column up to date. */
static ritz_status update(const band_reduction *r, int64_t first_row, int64_t end_row, int64_t first_column,
                          int64_t end_column)
{
    return KERNEL(r->backend, gemm, -1, AS_IS, delayed_part(r, r->left, first_row, end_row), TRANSPOSED,
                  delayed_part(r, r->right, first_column, end_column), 1,
                  view_part(r->a, first_row, end_row - first_row, first_column, end_column - first_column));
}

/* A large matrix computes its lower triangle, a strip at a time, and mirrors it. */
static ritz_status update_rest(band_reduction *r, int64_t first)
{
    const int64_t n = r->a.rows, strip = n - first > CACHED_ORDER ? STRIP_ROWS : n;
    for (int64_t row = first; row < n; row += strip) {
        const int64_t rows = least(strip, n - row);
        TRY(update(r, row, row + rows, first, row + rows));
        TRY(KERNEL(r->backend, gather, TRANSPOSED, view_part(r->a, row, rows, first, row - first), NULL,
                   view_part(r->a, first, row - first, row, rows)));
    }
    r->delayed = 0;
    return RITZ_OK;
}

/* Clears the BAND columns before `first` below the band. */
static ritz_status reduce_panel(band_reduction *r, int64_t first)
{
    backend *b = r->backend;
    const int64_t n = r->a.rows, rows = n - first;
    const view v = view_part(r->a, first, rows, first - BAND, BAND), m = view_rows(r->small, 0, BAND);
    const view vt = view_rows(r->vt, 0, rows), y = view_rows(r->y, 0, rows);
    TRY(KERNEL_OF(b, band, reflect_panel, v, view_part(r->a, first - BAND, BAND, first, least(rows, BAND)),
                  vt));
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, view_part(r->a, first, rows, first, rows), AS_IS, vt, 0, y));
    if (r->delayed > 0) {
        const view along = view_rows(r->small, 0, r->delayed);
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, delayed_part(r, r->right, first, n), AS_IS, vt, 0, along));
        TRY(KERNEL(b, gemm, -1, AS_IS, delayed_part(r, r->left, first, n), AS_IS, along, 1, y));
    }
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, vt, AS_IS, y, 0, m));
    const finish_panel_arguments finish = {v, y, m, view_part(r->left, first, rows, r->delayed, 2 * BAND),
                                           view_part(r->right, first, rows, r->delayed, 2 * BAND)};
    r->delayed += 2 * BAND;
    return KERNEL_OF(b, band, finish_panel, rows * BAND, &finish);
}

/* Leaves the band in the upper triangle, and the reflectors below it in the lower. */
static ritz_status reduce_to_band(backend *b, view a)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows, columns = n > CACHED_ORDER ? DELAYED_COLUMNS : 2 * BAND;
    band_reduction r = {.backend = b,
                        .a = a,
                        .left = view_create(b, &temporary, n, columns),
                        .right = view_create(b, &temporary, n, columns),
                        .vt = view_create(b, &temporary, n, BAND),
                        .y = view_create(b, &temporary, n, BAND),
                        .small = view_create(b, &temporary, columns, BAND)};
    TRY(temporary.status);
    for (int64_t first = BAND; first < n; first += BAND) {
        TRY(reduce_panel(&r, first));
        if (r.delayed == columns || n - first <= CACHED_ORDER)
            TRY(update_rest(&r, first));
        else
            TRY(update(&r, first, n, first, first + BAND));
    }
    return RITZ_OK;
}

/* A diagonal similarity takes the phases out of the entries below the diagonal. */
static ritz_status make_real(scope *s, const scalar *entries, const tridiagonal *t, two_stage *stages)
{
    scalar *phases = NEW(s, scalar, t->order), phase = 1;
    TRY(s->status);
    for (int64_t i = 0; i < t->order; i++) {
        const scalar below = entries[t->order + i];
        t->diagonal[i] = scalar_real(entries[i]);
        t->off_diagonal[i] = REAL_OR_COMPLEX(below, scalar_abs(below));
        phases[i] = phase;
        phase = scalar_sign(phase * scalar_sign(below));
    }
    if (stages && SCALAR_PARTS == 2)
        stages->phases = backend_borrow(stages->backend, s, phases, t->order, sizeof *phases);
    return s->status;
}

static ritz_status reduce_band(scope *s, backend *b, view a, two_stage *stages, tridiagonal *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    const view band = view_create(b, &temporary, n, 2 * BAND);
    scalar *entries = NEW_ON(b, &temporary, scalar, 2 * n), *on_host = NEW(&temporary, scalar, 2 * n);
    *t = (tridiagonal){n, NEW(s, double, n), NEW(s, double, n)};
    TRY(temporary.status);
    TRY(s->status);
    TRY(KERNEL_OF(b, band, copy_band, n * band.columns, &(copy_band_arguments){a, band}));
    TRY(KERNEL_OF(b, band, chase_bulges, band, stages ? a : (view){0}, entries, entries + n));
    TRY(backend_download(b, entries, on_host, 2 * (size_t)n * sizeof *entries));
    return make_real(s, on_host, t, stages);
}

/* Returns the exponent that it divided by. That of a zero matrix takes any value back to 0. */
static int normalize(const tridiagonal *t)
{
    double norm = 0;
    int exponent = 0;
    for (int64_t i = 0; i < t->order; i++)
        norm = larger(norm, fabs(t->diagonal[i]) + fabs(t->off_diagonal[i]) +
                                (i > 0 ? fabs(t->off_diagonal[i - 1]) : 0));
    frexp(norm, &exponent);
    for (int64_t i = 0; i < t->order; i++) {
        t->diagonal[i] = ldexp(t->diagonal[i], -exponent);
        t->off_diagonal[i] = ldexp(t->off_diagonal[i], -exponent);
    }
    return norm > 0 ? exponent : 2 * DBL_MIN_EXP;
}

ritz_status two_stage_values(scope *s, backend *b, view a, double *values, two_stage *stages)
{
    tridiagonal t;
    int exponent = 0;
    TRY(scale(b, a, &exponent));
    TRY(reduce_to_band(b, a));
    if (stages)
        *stages = (two_stage){.backend = b, .reflectors = a};
    TRY(reduce_band(s, b, a, stages, &t));
    exponent += normalize(&t);
    TRY(stages ? tridiagonal_divide(s, b, &t, values, &stages->divided) : tridiagonal_bisect(b, &t, values));
    for (int64_t i = 0; i < a.rows; i++)
        values[i] = ldexp(values[i], exponent);
    return RITZ_OK;
}

/* x ← (I − V T Vᵀ) x for many panels at a time, last first. */
static ritz_status undo_panels(backend *b, view a, view x)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = most(a.rows - BAND, 0), widest = least(count, UNDONE_COLUMNS);
    scalar *reflectors = NEW_ON(b, &temporary, scalar, count * widest);
    scalar *squares = NEW_ON(b, &temporary, scalar, widest * widest);
    const view products = view_create(b, &temporary, widest, x.columns);
    TRY(temporary.status);
    for (int64_t first = round_up(count, UNDONE_COLUMNS) - UNDONE_COLUMNS; first >= 0;
         first -= UNDONE_COLUMNS) {
        const int64_t rows = count - first, columns = least(rows, UNDONE_COLUMNS);
        const view v = view_packed(reflectors, rows, columns),
                   inverse_t = view_packed(squares, columns, columns);
        const view changed = view_rows(x, first + BAND, rows), along = view_rows(products, 0, columns);
        TRY(KERNEL_OF(b, band, copy_reflectors, rows * columns,
                      &(copy_reflectors_arguments){view_part(a, first + BAND, rows, first, columns), v}));
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, v, AS_IS, v, 0, inverse_t));
        TRY(KERNEL_OF(b, band, halve_diagonal, columns, &(halve_diagonal_arguments){inverse_t}));
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, v, AS_IS, changed, 0, along));
        TRY(KERNEL(b, trsm, FROM_LEFT, AS_IS, inverse_t, along));
        TRY(KERNEL(b, gemm, -1, AS_IS, v, AS_IS, along, 1, changed));
    }
    return RITZ_OK;
}

static ritz_status find_tridiagonal_vectors(const two_stage *stages, const int32_t *picks, view x)
{
    LOCAL_SCOPE(temporary);
    backend *b = stages->backend;
    if (!stages->phases)
        return tridiagonal_vectors(b, stages->divided, picks, view_parts(x));
    const real_view real = {NEW_ON(b, &temporary, double, x.rows * x.columns), x.rows, x.columns, x.columns};
    TRY(temporary.status);
    TRY(tridiagonal_vectors(b, stages->divided, picks, real));
    return KERNEL_OF(b, band, turn_rows, x.rows * x.columns,
                     &(turn_rows_arguments){real.data, stages->phases, x});
}

ritz_status two_stage_vectors(const two_stage *stages, const int32_t *picks, view x)
{
    backend *b = stages->backend;
    TRY(find_tridiagonal_vectors(stages, picks, x));
    TRY(KERNEL_OF(b, band, undo_chase, stages->reflectors, x));
    return undo_panels(b, stages->reflectors, x);
}
