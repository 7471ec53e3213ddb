/* Steps that take each of a batch of small Hermitian matrices to a real tridiagonal one, and its vectors
 * back. A subgroup has one matrix, and its members take neighbouring columns. */
#ifndef RITZ_BACKEND_STEPS_BATCH_REDUCE_H
#define RITZ_BACKEND_STEPS_BATCH_REDUCE_H

#include "backend/steps/step.h"
#include "base/random.h"

#define EACH_OWN_COLUMN(j, first, n, item)                                                                   \
    for (int64_t j = (first) + (item) % SUBGROUP; j < (n); j += SUBGROUP)

STEP scalar lower_entry(const scalar *a, int64_t n, int64_t i, int64_t j)
{
    return i == j  ? scalar_of(scalar_real(a[i * n + i]), 0)
           : j < i ? a[i * n + j]
                   : scalar_conj(a[j * n + i]);
}

/* The power of two that brings the largest entry near 1. */
STEP int batch_exponent(const scalar *a, int64_t n, int64_t item)
{
    double largest = 0;
    int exponent = 0;
    for (int64_t i = 0; i < n; i++)
        EACH_OWN_COLUMN (j, 0, i + 1, item)
            largest = greater(largest, scalar_abs(lower_entry(a, n, i, j)));
    largest = subgroup_greatest(largest);
    if (isfinite(largest))
        (void)frexp(largest, &exponent);
    return -exponent;
}

/* Turns what follows the diagonal in row k into v of the reflector I − τ v vᵀ, and the diagonal entry into τ.
 * Returns the real number that the reflector leaves below the diagonal. */
STEP double make_reflector(scalar *row, int64_t k, int64_t n, int64_t item)
{
    double squares = 0;
    EACH_OWN_COLUMN (j, k + 1, n, item)
        squares += scalar_abs_squared(row[j]);
    squares = subgroup_sum(squares);
    const scalar first = scalar_conj(row[k + 1]);
    const double beta = squares < 1e-280 ? 0 : -copysign(sqrt(squares), scalar_real(first));
    subgroup_wait();
    EACH_OWN_COLUMN (j, k, n, item)
        row[j] = beta == 0    ? scalar_of(0, 0)
                 : j == k     ? (beta - first) / beta
                 : j == k + 1 ? scalar_of(1, 0)
                              : scalar_conj(row[j]) / (first - beta);
    subgroup_wait();
    return beta;
}

/* Applies that of row k to both sides of the rows below it. `p` is room for a vector. */
STEP void reflect_rest(scalar *w, int64_t k, int64_t n, scalar *p, int64_t item)
{
    const scalar *v = w + k * n, tau = v[k];
    double along = 0;
    EACH_OWN_COLUMN (j, k + 1, n, item) {
        scalar sum = 0;
        for (int64_t i = k + 1; i < n; i++)
            sum += scalar_conj(w[i * n + j]) * v[i];
        p[j] = tau * sum;
        along += scalar_real(scalar_conj(sum) * v[j]);
    }
    along = subgroup_sum(along) * scalar_abs_squared(tau) / 2;
    EACH_OWN_COLUMN (j, k + 1, n, item)
        p[j] -= along * v[j];
    subgroup_wait();
    for (int64_t i = k + 1; i < n; i++)
        EACH_OWN_COLUMN (j, k + 1, n, item)
            w[i * n + j] -= v[i] * scalar_conj(p[j]) + p[i] * scalar_conj(v[j]);
    subgroup_wait();
}

typedef struct {
    int64_t order;
    const scalar *matrices;
    scalar *reflectors;  /* order + 1 rows for each */
    double *tridiagonal; /* in full */
} reduce_small_arguments;

STEP void reduce_small_step(const reduce_small_arguments *s, int64_t item)
{
    const int64_t n = s->order, number = item / SUBGROUP;
    const scalar *a = s->matrices + number * n * n;
    scalar *w = s->reflectors + number * (n + 1) * n;
    double *t = s->tridiagonal + number * n * n;
    const int exponent = batch_exponent(a, n, item);
    for (int64_t i = 0; i < n; i++) {
        EACH_OWN_COLUMN (j, 0, n, item) {
            w[i * n + j] = scalar_ldexp(lower_entry(a, n, i, j), exponent);
            t[i * n + j] = 0;
        }
    }
    subgroup_wait();
    for (int64_t k = 0; k < n; k++) {
        const double diagonal = scalar_real(w[k * n + k]),
                     below = k + 1 < n ? make_reflector(w + k * n, k, n, item) : 0;
        if (item % SUBGROUP == 0)
            t[k * n + k] = ldexp(diagonal, -exponent);
        if (item % SUBGROUP == 0 && k + 1 < n)
            t[(k + 1) * n + k] = ldexp(below, -exponent);
        if (below != 0)
            reflect_rest(w, k, n, w + n * n, item);
    }
}

/* Raises each error to what the matrix itself shows: the residuals, or else the Frobenius norm. */
typedef struct {
    int64_t order;
    const scalar *matrices, *reflectors;
    const double *values, *real_vectors;
    scalar *vectors; /* may be null */
    double *errors;
} restore_small_arguments;

STEP void restore_column(const scalar *w, int64_t n, const double *z, scalar *x)
{
    for (int64_t i = 0; i < n; i++)
        x[i * n] = z[i * n];
    for (int64_t k = n - 2; k >= 0; k--) {
        const scalar *v = w + k * n;
        scalar along = 0;
        for (int64_t i = k + 1; i < n; i++)
            along += scalar_conj(v[i]) * x[i * n];
        along = along * v[k];
        for (int64_t i = k + 1; i < n; i++)
            x[i * n] -= along * v[i];
    }
    scalar sum = 0; /* the phase is that of a matrix solved alone */
    for (int64_t i = 0; i < n; i++)
        sum += random_sign_weight((uint64_t)i) * x[i * n];
    for (int64_t i = 0; i < n; i++)
        x[i * n] = x[i * n] * scalar_conj(scalar_sign(sum));
}

STEP void restore_small_step(const restore_small_arguments *s, int64_t item)
{
    const int64_t n = s->order, number = item / SUBGROUP, first = number * n * n;
    const scalar *a = s->matrices + first;
    const int exponent = batch_exponent(a, n, item);
    const double half = ldexp(1.0, exponent / 2), rest = ldexp(1.0, exponent - exponent / 2);
    double residual = 0, of_entries = 0, of_values = 0;
    EACH_OWN_COLUMN (j, 0, n, item) {
        const double value = s->values[number * n + j] * half * rest;
        scalar *x = s->vectors ? s->vectors + first + j : NULL;
        if (x)
            restore_column(s->reflectors + number * (n + 1) * n, n, s->real_vectors + first + j, x);
        of_values += value * value;
        for (int64_t i = 0; i < n; i++) {
            of_entries += scalar_abs_squared(lower_entry(a, n, i, j) * half * rest);
            scalar sum = x ? -value * x[i * n] : scalar_of(0, 0);
            for (int64_t k = 0; k < n && x; k++)
                sum += lower_entry(a, n, i, k) * half * rest * x[k * n];
            residual = greater(residual, scalar_abs(sum));
        }
    }
    const double norm = sqrt(subgroup_sum(of_entries)), miss = fabs(norm - sqrt(subgroup_sum(of_values)));
    const double error = greater(subgroup_greatest(residual), miss) / norm;
    if (item % SUBGROUP == 0 && norm > 0 && s->errors[number] >= 0)
        s->errors[number] = greater(s->errors[number], error);
}

#endif
