/* Plain twins of the GPU's kernels, so that the two-stage solver runs, and is tested, without one. */
#include <string.h>

#include "backend/cpu/steps.h"
#include "backend/kernels/band.h"
#include "base/arithmetic.h"

enum { UNDONE_AT_ONCE = 32 }; /* columns, which stay in the cache through all sweeps */

/* x ← (I − vvᵀ) x, for at most BAND columns. */
static void reflect_rows(const scalar *v, int64_t v_step, view x)
{
    scalar along[BAND] = {0};
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.columns; j++)
            along[j] += scalar_conj(v[i * v_step]) * *view_at(x, i, j);
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.columns; j++)
            *view_at(x, i, j) -= v[i * v_step] * along[j];
}

/* Replaces x by its reflector, and returns what that leaves in the head of x. */
static scalar make_reflector(scalar *x, int64_t count, int64_t step)
{
    double squared = 0;
    for (int64_t i = 0; i < count; i++)
        squared += scalar_abs_squared(x[i * step]);
    const reflector h = reflector_for(squared, x[0]);
    x[0] -= h.image;
    for (int64_t i = 0; i < count; i++)
        x[i * step] *= h.scale;
    return h.image;
}

static ritz_status reflect_panel(device *d, view panel, view r, view vt)
{
    for (int64_t j = 0; j < r.columns; j++) {
        scalar *v = view_at(panel, j, j);
        *view_at(r, j, j) = scalar_conj(make_reflector(v, panel.rows - j, panel.stride));
        reflect_rows(v, panel.stride, (view){v + 1, panel.rows - j, BAND - j - 1, panel.stride});
        for (int64_t c = j + 1; c < BAND; c++) {
            *view_at(r, c, j) = scalar_conj(*view_at(panel, j, c));
            *view_at(panel, j, c) = 0;
        }
    }
    scalar gram[BAND * BAND];
    const view inverse_t = {gram, BAND, BAND, BAND};
    TRY(cpu_gemm(d, 1, TRANSPOSED, panel, AS_IS, panel, 0, inverse_t));
    for (int j = 0; j < BAND; j++)
        *view_at(inverse_t, j, j) = 1;
    TRY(cpu_add(d, 1, panel, 0, vt));
    return cpu_trsm(d, FROM_RIGHT, AS_IS, inverse_t, vt);
}

/* Part of the upper triangle of the conjugate matrix. A step to the next row of the band is one along the
 * diagonal. */
static view band_part(view band, int64_t row, int64_t column)
{
    return (view){view_at(band, row, column - row), least(BAND, band.rows - row),
                  least(BAND, band.rows - column), band.stride - 1};
}

static void reflect_both_sides(const scalar *v, view upper)
{
    scalar w[BAND] = {0};
    double along = 0;
    for (int64_t i = 0; i < upper.rows; i++) {
        for (int64_t j = 0; j < upper.rows; j++)
            w[i] += conjugate_if(j < i, *view_at(upper, least(i, j), most(i, j))) * v[j];
        along += scalar_real(scalar_conj(v[i]) * w[i]);
    }
    for (int64_t i = 0; i < upper.rows; i++)
        w[i] -= along / 2 * v[i];
    for (int64_t i = 0; i < upper.rows; i++)
        for (int64_t j = i; j < upper.rows; j++)
            *view_at(upper, i, j) -= v[i] * scalar_conj(w[j]) + w[i] * scalar_conj(v[j]);
}

/* Clears the first row of x past its head by a reflector from the right, which it leaves in v. */
static void clear_row(view x, scalar *v)
{
    memcpy(v, x.data, (size_t)x.columns * sizeof *v);
    memset(x.data, 0, (size_t)x.columns * sizeof *v);
    x.data[0] = make_reflector(v, x.columns, 1);
    for (int64_t i = 1; i < x.rows; i++)
        reflect_rows(v, 1, (view){view_at(x, i, 0), x.columns, 1, 1});
}

static ritz_status chase_bulges(device *d, view band, view reflectors, scalar *diagonal, scalar *off_diagonal)
{
    for (int64_t sweep = 0; sweep < band.rows; sweep++) {
        view bulge = band_part(band, sweep, sweep + 1);
        bulge.rows = 1;
        for (int64_t first = sweep + 1; first < band.rows; first += BAND) {
            scalar v[BAND];
            clear_row(bulge, v);
            if (reflectors.data)
                memcpy(view_at(reflectors, sweep, first), v, (size_t)bulge.columns * sizeof *v);
            for (int64_t i = 0; i < bulge.columns; i++)
                v[i] = scalar_conj(v[i]);
            reflect_both_sides(v, band_part(band, first, first));
            bulge = band_part(band, first, first + BAND);
            reflect_rows(v, 1, bulge);
        }
        diagonal[sweep] = *view_at(band, sweep, 0);
        off_diagonal[sweep] = *view_at(band, sweep, 1);
    }
    return RITZ_OK;
}

static ritz_status undo_chase(device *d, view reflectors, view x)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t column = 0; column < x.columns; column += UNDONE_AT_ONCE)
        for (int64_t sweep = x.rows - 2; sweep >= 0; sweep--)
            for (int64_t first = sweep + 1; first < x.rows; first += BAND)
                reflect_rows(view_at(reflectors, sweep, first), 1,
                             (view){view_at(x, first, column), least(BAND, x.rows - first),
                                    least(UNDONE_AT_ONCE, x.columns - column), x.stride});
    return RITZ_OK;
}

BAND_STEPS(DEFINE_STEP)

const struct band_kernels cpu_band_kernels = {.reflect_panel = reflect_panel,
                                              .chase_bulges = chase_bulges,
                                              .undo_chase = undo_chase,
                                              BAND_STEPS(LIST_STEP)};
