#include "matrix/symmetry.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/assemble.h"
#include "matrix/share.h"

enum {
    FEWEST_PRINTED_DIGITS = 6,
    MOST_PRINTED_DIGITS = 10,
    SHORT_BITS = 34,
    SAMPLED_ROWS = 32,
    NOISE_SPREAD = 8,
    EVEN_NOISE = 100,
    ONE_SIDED = 10
};

/* Each is a share of the scale that its name gives. An entry whose terms cancelled keeps their noise. */
static const double noise_of_entry = 1e-10, noise_of_rows = 1e-9, noise_of_diagonal = 1e-13;
/* The same for short numbers, which were summed in float32 or lost their leading bits by cancellation. */
static const double short_noise_of_rows = 1e-4, short_noise_of_diagonal = 8 * FLT_EPSILON;
/* The rows of a graded matrix are large by entries that say nothing of its small ones. */
static const double most_noise_of_grade = 1e-2;
static const double centred_share = 1e-3;

typedef enum { DIFFERS, ROUNDED_IF_SHORT, ROUNDED } likeness;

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

static bool is_short(double x)
{
    int exponent = 0;
    const double bits = ldexp(frexp(x, &exponent), SHORT_BITS);
    return bits == rint(bits);
}

/* Whole numbers that float32 holds exactly were counted or typed, not rounded. */
static bool are_short_and_rounded(double a, double b)
{
    const bool are_counts = a == rint(a) && b == rint(b) && larger(fabs(a), fabs(b)) < 1 / FLT_EPSILON;
    return is_short(a) && is_short(b) && !are_counts;
}

/* Off the diagonal, where a penalty does not count. */
static bool row_reaches(const matrix *m, int64_t i, double size)
{
    const matrix_row row = matrix_row_at(m, i);
    for (int64_t p = 0; p < row.count; p++)
        if (scalar_abs(row.values[p]) >= size && row_column(row, p) != i)
            return true;
    return false;
}

static bool rows_reach(const matrix *m, int64_t i, int64_t j, double size)
{
    return row_reaches(m, i, size) && row_reaches(m, j, size);
}

/* Exact data can be short too. Rounding shows in that it parts large entries a little. */
static bool shows_short_rounding(double a, double b)
{
    return a != b && fabs(a - b) <= short_noise_of_rows * fabs(a) && are_short_and_rounded(a, b);
}

typedef struct {
    bool is_full;
    double noise; /* that every entry has, or 0 */
} row_sample;

/* Centring a Gram matrix leaves the same noise in every entry, also in the small rows of points near the
 * mean. Such a matrix is full, its rows add up to zero, and most entries show noise of one size. */
static row_sample sample_rows(const matrix *m)
{
    double rows = 0, centred = 0, filled = 0, unequal = 0, noisy = 0, sum = 0, largest = 0;
    if (4 * (double)matrix_entries(m) < (double)m->rows * (double)m->rows)
        return (row_sample){0};
    for (int64_t i = 0; i < m->rows; i += 1 + m->rows / SAMPLED_ROWS, rows++) {
        const matrix_row row = matrix_row_at(m, i);
        double total = 0, size = 0;
        for (int64_t p = 0; p < row.count; p++) {
            const double a = scalar_real(row.values[p]),
                         b = scalar_real(matrix_entry(m, row_column(row, p), i));
            const bool is_noisy =
                a != b && (fabs(a - b) <= noise_of_entry * fabs(a) || shows_short_rounding(a, b));
            total += a;
            size += fabs(a);
            filled += a != 0;
            unequal += a != b;
            noisy += is_noisy;
            sum += is_noisy ? fabs(a - b) : 0;
            largest = larger(largest, is_noisy ? fabs(a - b) : 0);
        }
        centred += fabs(total) <= centred_share * size;
    }
    const bool is_full = 4 * filled >= rows * (double)m->rows;
    const bool is_even = 2 * centred > rows && 2 * noisy > unequal && largest * noisy <= EVEN_NOISE * sum;
    return (row_sample){is_full, is_full && is_even ? NOISE_SPREAD * largest : 0};
}

/* `size` is that of the larger of the two entries that a and b are parts of. */
static likeness compare_parts(const matrix *m, row_sample sample, int64_t i, int64_t j, double a, double b,
                              double size)
{
    const double difference = fabs(a - b);
    if (difference <= noise_of_entry * size || difference <= sample.noise)
        return ROUNDED;
    const double first = scalar_abs(matrix_entry(m, i, i)), second = scalar_abs(matrix_entry(m, j, j));
    const bool are_short = is_short(a) && is_short(b);
    if (difference <= noise_of_diagonal * fmin(first, second) ||
        (are_short && difference <= 4 * FLT_EPSILON * size) ||
        (are_short_and_rounded(a, b) && difference <= short_noise_of_diagonal * fmin(first, second)) ||
        differ_in_last_digit(a, b))
        return ROUNDED;
    const double grade = sqrt(first) * sqrt(second);
    if (grade > 0 && difference > most_noise_of_grade * larger(size, grade))
        return DIFFERS;
    /* That is for kernels and weights. In a stencil, whose rows cancel, so much is a convection. */
    if (are_short && (sample.is_full || (a > 0 && b > 0)) &&
        rows_reach(m, i, j, difference / short_noise_of_rows))
        return ROUNDED_IF_SHORT;
    return rows_reach(m, i, j, difference / noise_of_rows) ? ROUNDED : DIFFERS;
}

/* Damping puts imaginary parts on the diagonal, and may be far smaller than any noise of an export. */
static likeness compare_diagonal(const matrix *m, row_sample sample, int64_t i, scalar entry)
{
    const double part = fabs(scalar_imaginary(entry));
    const bool is_single = is_short(scalar_real(entry)) && are_short_and_rounded(part, part);
    const double least_size = part / (is_single ? short_noise_of_diagonal : noise_of_diagonal);
    return part <= sample.noise || scalar_abs(entry) >= least_size || row_reaches(m, i, least_size) ? ROUNDED
                                                                                                    : DIFFERS;
}

static likeness compare(const matrix *m, row_sample sample, int64_t i, int64_t j, scalar a, scalar b)
{
    if (i == j)
        return compare_diagonal(m, sample, i, a);
    const double size = larger(scalar_abs(a), scalar_abs(b));
    return (likeness)least(compare_parts(m, sample, i, j, scalar_real(a), scalar_real(b), size),
                           compare_parts(m, sample, i, j, scalar_imaginary(a), scalar_imaginary(b), size));
}

/* The first row of a diagonal whose imaginary parts have one sign, as no rounding gives them; or else −1. A
 * product with a conjugate can leave the same half a unit in every row. */
static int64_t find_damped_row(const matrix *a)
{
    int64_t first = -1, positive = 0, negative = 0;
    for (int64_t i = 0; SCALAR_PARTS == 2 && i < a->rows; i++) {
        const scalar entry = matrix_entry(a, i, i);
        const double part = scalar_imaginary(entry);
        const double unit =
            is_short(scalar_real(entry)) && are_short_and_rounded(part, part) ? FLT_EPSILON : DBL_EPSILON;
        positive += part > 0;
        negative += part < 0;
        first = first < 0 && fabs(part) > unit * scalar_abs(entry) ? i : first;
    }
    return ONE_SIDED * (1 + least(positive, negative)) < positive + negative ? first : -1;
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
    int64_t first_mismatch = n * n, first_short = n * n;
    const row_sample sample = sample_rows(a);
    int64_t rises = 0, falls = 0; /* rounding goes both ways */
    bool exact = true, has_lower = false, has_upper = false, shows_rounding = false,
         has_complex_diagonal = false;
#pragma omp parallel for schedule(dynamic, 64) reduction(min : first_mismatch, first_short) reduction(&& : exact) \
    reduction(|| : has_lower, has_upper, shows_rounding, has_complex_diagonal) reduction(+ : rises, falls)
    for (int64_t i = 0; i < n; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            if (j == i ? scalar_imaginary(row.values[p]) == 0 : row.values[p] == 0)
                continue;
            has_lower |= j < i;
            has_upper |= j > i;
            if (first_mismatch < i * n + j && j != i)
                continue;
            const scalar value = row.values[p], image = scalar_conj(matrix_entry(a, j, i));
            if (image == value)
                continue;
            const likeness found = compare(a, sample, i, j, value, image);
            rises += j < i && scalar_real(value) < scalar_real(image);
            falls += j < i && scalar_real(value) > scalar_real(image);
            exact = false;
            shows_rounding = shows_rounding || shows_short_rounding(scalar_real(value), scalar_real(image));
            has_complex_diagonal |= j == i && found == DIFFERS;
            if (found == DIFFERS)
                first_mismatch = least(first_mismatch, i * n + j);
            else if (found == ROUNDED_IF_SHORT)
                first_short = least(first_short, i * n + j);
        }
    }
    if (first_mismatch == n * n && (!shows_rounding || ONE_SIDED * (1 + least(rises, falls)) < rises + falls))
        first_mismatch = first_short;
    const int64_t damped = first_mismatch == n * n ? find_damped_row(a) : -1;
    has_complex_diagonal |= damped >= 0;
    first_mismatch = damped >= 0 ? damped * n + damped : first_mismatch;
    if (first_mismatch == n * n)
        return (symmetry){.kind = exact ? SYMMETRY_EXACT : SYMMETRY_ROUNDED};
    const int64_t i = first_mismatch / n, j = first_mismatch % n;
    const scalar value = matrix_entry(a, i, j), image = matrix_entry(a, j, i);
    return (symmetry){(has_lower && has_upper) || has_complex_diagonal ? SYMMETRY_NONE
                                                                       : SYMMETRY_ONE_TRIANGLE,
                      i,
                      j,
                      false,
                      {scalar_real(value), scalar_imaginary(value)},
                      {scalar_real(image), scalar_imaginary(image)}};
}

symmetry_words symmetry_describe(const symmetry *found)
{
    symmetry_words words;
    char numbers[2][64];
    for (int k = 0; k < 2; k++) {
        const double *parts = k == 0 ? found->value : found->image;
        snprintf(numbers[k], sizeof numbers[k], parts[1] == 0 ? "%.15g" : "%.15g%+.15gj", parts[0], parts[1]);
    }
    if (found->row == found->column)
        snprintf(words.text, sizeof words.text, "diagonal entry %" PRId64 ", counted from 1, is %s",
                 found->row + 1, numbers[0]);
    else
        snprintf(
            words.text, sizeof words.text,
            "entry (%" PRId64 ", %" PRId64 ") is %s, and (%" PRId64 ", %" PRId64 ") is %s, counted from 1",
            found->row + 1, found->column + 1, numbers[0], found->column + 1, found->row + 1, numbers[1]);
    return words;
}

static ritz_status restore_dense(scope *s, const matrix *a, double weight, matrix **restored)
{
    const int64_t n = a->rows;
    TRY(matrix_create_dense(s, n, n, restored));
    scalar *values = (*restored)->values;
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            values[i * n + j] =
                i == j ? scalar_real(a->values[i * n + i])
                       : weight * a->values[i * n + j] + weight * scalar_conj(a->values[j * n + i]);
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
            triplets_add(&t, i, a->indices[p],
                         a->indices[p] == i ? scalar_real(a->values[p]) : weight * a->values[p]);
    return assemble(s, &t, MIRROR_SYMMETRIC, restored);
}
