#include "matrix/symmetry.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/assemble.h"
#include "matrix/share.h"

enum { FEWEST_PRINTED_DIGITS = 6, MOST_PRINTED_DIGITS = 10 };

static const double relative_rounding = 1e-10;
/* An entry whose terms cancelled in assembly keeps noise on the scale of the diagonal. */
static const double assembly_noise = 1e-13;

static bool is_whole(double x)
{
    return fabs(x - rint(x)) < 1e-4;
}

/* Two equal values can be printed one unit apart in the last digit of a short format. */
static bool differ_in_last_digit(double a, double b)
{
    const double leading = pow(10, floor(log10(fmin(fabs(a), fabs(b)))));
    for (int digits = FEWEST_PRINTED_DIGITS; digits <= MOST_PRINTED_DIGITS; digits++) {
        const double unit = leading / pow(10, digits - 1);
        if (is_whole(a / unit) && is_whole(b / unit))
            return fabs(a - b) < 1.5 * unit;
    }
    return false;
}

static bool is_single_precision(double x)
{
    return fabs(x) <= FLT_MAX && x == (double)(float)x;
}

static bool equal_to_rounding(const matrix *m, int64_t i, int64_t j, double a, double b)
{
    const double size = larger(fabs(a), fabs(b)), difference = fabs(a - b);
    if (difference <= relative_rounding * size)
        return true;
    if (difference <= assembly_noise * fmin(fabs(matrix_entry(m, i, i)), fabs(matrix_entry(m, j, j))))
        return true;
    if (is_single_precision(a) && is_single_precision(b) && difference <= 4 * FLT_EPSILON * size)
        return true;
    return differ_in_last_digit(a, b);
}

/* One pass in storage order, wrong once in 2⁶⁴. */
uint64_t symmetry_hash(const matrix *a, int64_t first_row)
{
    uint64_t sum = 0;
#pragma omp parallel for schedule(dynamic, 256) reduction(+ : sum)
    for (int64_t i = first_row; i < first_row + a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i - first_row);
        for (int64_t p = 0; p < row.count; p++)
            sum += random_entry_hash(i, row_column(row, p), row.values[p]);
    }
    return sum;
}

symmetry symmetry_examine(const matrix *a)
{
    if (a->share)
        return a->share->symmetry;
    if (a->symmetric || symmetry_hash(a, 0) == 0)
        return (symmetry){.kind = SYMMETRY_EXACT, .is_mirror_image = true};
    const int64_t n = a->rows;
    int64_t first_mismatch = n * n;
    bool exact = true, has_lower = false, has_upper = false;
#pragma omp parallel for schedule(dynamic, 64) reduction(min : first_mismatch) reduction(&& : exact) \
    reduction(|| : has_lower, has_upper)
    for (int64_t i = 0; i < n; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            if (j == i || row.values[p] == 0)
                continue;
            has_lower |= j < i;
            has_upper |= j > i;
            if (first_mismatch < i * n + j)
                continue;
            const double image = matrix_entry(a, j, i);
            exact &= image == row.values[p];
            if (image != row.values[p] && !equal_to_rounding(a, i, j, row.values[p], image))
                first_mismatch = i * n + j;
        }
    }
    if (first_mismatch == n * n)
        return (symmetry){.kind = exact ? SYMMETRY_EXACT : SYMMETRY_ROUNDED};
    const int64_t i = first_mismatch / n, j = first_mismatch % n;
    return (symmetry){has_lower && has_upper ? SYMMETRY_NONE : SYMMETRY_ONE_TRIANGLE,
                      i,
                      j,
                      false,
                      matrix_entry(a, i, j),
                      matrix_entry(a, j, i)};
}

static ritz_status restore_dense(scope *s, const matrix *a, double weight, matrix **restored)
{
    const int64_t n = a->rows;
    TRY(matrix_create_dense(s, n, n, restored));
    double *values = (*restored)->values;
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            values[i * n + j] =
                i == j ? a->values[i * n + i] : weight * a->values[i * n + j] + weight * a->values[j * n + i];
    (*restored)->symmetric = true;
    return RITZ_OK;
}

ritz_status symmetry_restore(scope *s, const matrix *a, double weight, matrix **restored)
{
    if (a->share)
        return a->share->calls->restore(s, a, weight, restored);
    if (a->kind == MATRIX_DENSE)
        return restore_dense(s, a, weight, restored);
    LOCAL_SCOPE(temporary);
    triplets t;
    TRY(triplets_create(&temporary, a->rows, a->rows, matrix_entries(a), &t));
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            triplets_add(&t, i, a->indices[p], a->indices[p] == i ? a->values[p] : weight * a->values[p]);
    return assemble(s, &t, MIRROR_SYMMETRIC, restored);
}
