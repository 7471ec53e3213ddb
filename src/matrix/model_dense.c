/* Dense models: a random matrix, and one with a known spectrum. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/model.h"

enum { NORMAL_SEED = 4, PAIR_SEED = 100, ANGLE_SEED = 200, GROUPS = 10 };

/* Box and Muller. */
static double normal(int64_t position)
{
    const double radius = sqrt(-2 * log(random_uniform(NORMAL_SEED, 2 * (uint64_t)position)));
    return radius * cos(2 * M_PI * random_uniform(NORMAL_SEED, 2 * (uint64_t)position + 1));
}

static void copy_upper_to_lower(int64_t n, double *a)
{
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            a[i * n + j] = a[j * n + i];
}

ritz_status model_random(scope *s, int64_t n, matrix **result)
{
    TRY(matrix_create_dense(s, n, n, result));
    double *a = (*result)->values;
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i; j < n; j++)
            a[i * n + j] = normal(i * n + j) + normal(j * n + i);
    copy_upper_to_lower(n, a);
    return RITZ_OK;
}

ritz_status model_random_rows(scope *s, int64_t n, row_range range, matrix **rows)
{
    TRY(matrix_create_dense(s, range.end - range.first, n, rows));
    double *a = (*rows)->values;
#pragma omp parallel for
    for (int64_t i = range.first; i < range.end; i++)
        for (int64_t j = 0; j < n; j++)
            a[(i - range.first) * n + j] = normal(i * n + j) + normal(j * n + i);
    return RITZ_OK;
}

double model_spectrum_value(int64_t order, spectrum_kind kind, int64_t i)
{
    const double fraction = (double)(i + 1) / (double)order;
    const int64_t group = i * GROUPS / order + 1;
    switch (kind) {
    case SPECTRUM_GRADED:
        return pow(10, -12 * (1 - fraction));
    case SPECTRUM_CLUSTERED:
        return (double)group / GROUPS + 1e-6 * fraction;
    case SPECTRUM_REPEATED:
        return (double)group / GROUPS;
    default:
        return fraction;
    }
}

/* G, which turns each pair of `partners` by its own angle. */
typedef struct {
    int64_t n;
    int32_t *partners;
    double *cosines, *sines;
} rotation;

/* Q is 2 log₂ n of them: as full as a QR factor, for O(n² log n) work. */
static int rounds_of(int64_t n)
{
    return 2 * (ilogb((double)n) + 1);
}

static ritz_status rotation_create(scope *s, int64_t n, rotation *g)
{
    *g = (rotation){.n = n, .partners = NEW(s, int32_t, n)};
    g->cosines = NEW(s, double, n / 2);
    g->sines = NEW(s, double, n / 2);
    return s->status;
}

/* A sign of −1 gives its transpose. */
static void rotation_draw(const rotation *g, int round, double sign)
{
    random_permutation(PAIR_SEED + (uint64_t)round, g->n, g->partners);
    for (int64_t pair = 0; pair < g->n / 2; pair++) {
        const double angle = 2 * M_PI * random_uniform(ANGLE_SEED + (uint64_t)round, (uint64_t)pair);
        g->cosines[pair] = cos(angle);
        g->sines[pair] = sign * sin(angle);
    }
}

/* A ← G A */
static void rotate_rows(const rotation *g, double *a)
{
#pragma omp parallel for
    for (int64_t pair = 0; pair < g->n / 2; pair++) {
        double *x = a + g->partners[2 * pair] * g->n, *y = a + g->partners[2 * pair + 1] * g->n;
        const double cosine = g->cosines[pair], sine = g->sines[pair];
        for (int64_t j = 0; j < g->n; j++) {
            const double first = x[j];
            x[j] = cosine * first - sine * y[j];
            y[j] = sine * first + cosine * y[j];
        }
    }
}

/* A ← A Gᵀ */
static void rotate_columns(const rotation *g, int64_t rows, double *a)
{
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t pair = 0; pair < g->n / 2; pair++) {
            double *x = a + i * g->n + g->partners[2 * pair], *y = a + i * g->n + g->partners[2 * pair + 1];
            const double first = *x;
            *x = g->cosines[pair] * first - g->sines[pair] * *y;
            *y = g->sines[pair] * first + g->cosines[pair] * *y;
        }
    }
}

ritz_status model_spectrum(scope *s, int64_t n, spectrum_kind kind, matrix **result)
{
    LOCAL_SCOPE(temporary);
    rotation g;
    TRY(matrix_create_dense(s, n, n, result));
    TRY(rotation_create(&temporary, n, &g));
    double *a = memset((*result)->values, 0, (size_t)(n * n) * sizeof *a);
    for (int64_t i = 0; i < n; i++)
        a[i * n + i] = model_spectrum_value(n, kind, i);
    for (int round = 0; round < rounds_of(n); round++) {
        rotation_draw(&g, round, 1);
        rotate_rows(&g, a);
        rotate_columns(&g, n, a);
    }
    copy_upper_to_lower(n, a);
    return RITZ_OK;
}

/* Rows of the identity, times Q, Λ and Qᵀ, so that no other row is needed. */
ritz_status model_spectrum_rows(scope *s, int64_t n, spectrum_kind kind, row_range range, matrix **result)
{
    LOCAL_SCOPE(temporary);
    const int64_t rows = range.end - range.first;
    rotation g;
    TRY(matrix_create_dense(s, rows, n, result));
    TRY(rotation_create(&temporary, n, &g));
    double *a = memset((*result)->values, 0, (size_t)(rows * n) * sizeof *a);
    for (int64_t i = 0; i < rows; i++)
        a[i * n + range.first + i] = 1;
    for (int round = rounds_of(n) - 1; round >= 0; round--) {
        rotation_draw(&g, round, -1);
        rotate_columns(&g, rows, a);
    }
    for (int64_t j = 0; j < n; j++) {
        const double value = model_spectrum_value(n, kind, j);
        for (int64_t i = 0; i < rows; i++)
            a[i * n + j] *= value;
    }
    for (int round = 0; round < rounds_of(n); round++) {
        rotation_draw(&g, round, 1);
        rotate_columns(&g, rows, a);
    }
    return RITZ_OK;
}
