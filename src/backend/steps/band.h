/* Steps of the reduction to a band, and of the way back. */
#ifndef RITZ_BACKEND_STEPS_BAND_H
#define RITZ_BACKEND_STEPS_BAND_H

#include "backend/steps/step.h"

enum { BAND = 32 };

/* v = scale · (x − image · e) reflects x onto image · e. */
typedef struct {
    scalar image;
    double scale;
} reflector;

STEP double inverse_root(double x)
{
#ifdef __CUDACC__
    return rsqrt(x);
#else
    return 1 / sqrt(x);
#endif
}

/* The matrix is scaled, so a column whose squares could underflow is negligible, and is left as it is. */
STEP reflector reflector_for(double squared_length, scalar head)
{
    const double length = sqrt(squared_length);
    const reflector none = {head, 0}, found = {-length * scalar_sign(head),
                                               inverse_root(squared_length + length * scalar_abs(head))};
    return squared_length < 1e-280 ? none : found;
}

/* An item is an entry of `sums`, whose rows share out those of `a`. */
typedef struct {
    view a, sums;
} sum_magnitudes_arguments;

STEP void sum_magnitudes_step(const sum_magnitudes_arguments *s, int64_t item)
{
    double sum = 0;
    for (int64_t i = item / s->a.columns, j = item % s->a.columns; i < s->a.rows; i += s->sums.rows)
        sum += scalar_abs(*view_at(s->a, i, j));
    s->sums.data[item] = sum;
}

/* With Y = A V T and M = TᵀVᵀY, the reflected matrix is A − V Wᵀ − W Vᵀ for W = Y − ½ V M. This writes [V W]
 * to `left` and [W V] to `right`. An item is an entry of V. */
typedef struct {
    view v, y, m, left, right;
} finish_panel_arguments;

STEP void finish_panel_step(const finish_panel_arguments *s, int64_t item)
{
    const int64_t i = item / BAND, j = item % BAND;
    scalar sum = 0;
    for (int p = 0; p < BAND; p++)
        sum += *view_at(s->v, i, p) * *view_at(s->m, p, j);
    *view_at(s->left, i, j) = *view_at(s->right, i, BAND + j) = *view_at(s->v, i, j);
    *view_at(s->left, i, BAND + j) = *view_at(s->right, i, j) = *view_at(s->y, i, j) - sum / 2;
}

/* Row j of `band` gets column j of `a` from its diagonal on, by way of the upper triangle, and zeros up to 2
 * · BAND, as room for the bulges.
 */
typedef struct {
    view a, band;
} copy_band_arguments;

STEP void copy_band_step(const copy_band_arguments *s, int64_t item)
{
    const int64_t j = item / (2 * BAND), distance = item % (2 * BAND);
    const scalar upper = distance <= BAND && j + distance < s->a.rows ? *view_at(s->a, j, j + distance) : 0;
    s->band.data[item] = distance == 0 ? scalar_of(scalar_real(upper), 0) : scalar_conj(upper);
}

/* The lower trapezoid of `a`, and zeros above it, to a packed `v`. */
typedef struct {
    view a, v;
} copy_reflectors_arguments;

STEP void copy_reflectors_step(const copy_reflectors_arguments *s, int64_t item)
{
    const int64_t i = item / s->v.columns, j = item % s->v.columns;
    s->v.data[item] = i >= j ? *view_at(s->a, i, j) : 0;
}

/* A product of reflectors is I − V T Vᵀ, where T⁻¹ is the upper triangle of VᵀV with this on its diagonal. */
STEP double half_of_square(double squared_length)
{
    return squared_length > 0 ? squared_length / 2 : 1;
}

typedef struct {
    view gram;
} halve_diagonal_arguments;

STEP void halve_diagonal_step(const halve_diagonal_arguments *s, int64_t i)
{
    *view_at(s->gram, i, i) = half_of_square(scalar_real(*view_at(s->gram, i, i)));
}

/* x = diag(phases) · real, which is packed. */
typedef struct {
    const double *real;
    const scalar *phases;
    view x;
} turn_rows_arguments;

STEP void turn_rows_step(const turn_rows_arguments *s, int64_t item)
{
    const int64_t i = item / s->x.columns;
    *view_at(s->x, i, item % s->x.columns) = s->real[item] * s->phases[i];
}

#endif
