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

/* A ← G A Gᵀ, where G turns each pair of `partners` by its own angle. */
static void rotate_pairs(int64_t n, double *a, const int32_t *partners, const double *cosines,
                         const double *sines)
{
#pragma omp parallel for
    for (int64_t pair = 0; pair < n / 2; pair++) {
        double *x = a + partners[2 * pair] * n, *y = a + partners[2 * pair + 1] * n;
        for (int64_t j = 0; j < n; j++) {
            const double first = x[j];
            x[j] = cosines[pair] * first - sines[pair] * y[j];
            y[j] = sines[pair] * first + cosines[pair] * y[j];
        }
    }
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++) {
        for (int64_t pair = 0; pair < n / 2; pair++) {
            double *x = a + i * n + partners[2 * pair], *y = a + i * n + partners[2 * pair + 1];
            const double first = *x;
            *x = cosines[pair] * first - sines[pair] * *y;
            *y = sines[pair] * first + cosines[pair] * *y;
        }
    }
}

/* Q is 2 log₂ n rounds of random plane rotations: as full as a QR factor, for O(n² log n) work. */
ritz_status model_spectrum(scope *s, int64_t n, spectrum_kind kind, matrix **result)
{
    LOCAL_SCOPE(temporary);
    TRY(matrix_create_dense(s, n, n, result));
    int32_t *partners = NEW(&temporary, int32_t, n);
    double *cosines = NEW(&temporary, double, n / 2), *sines = NEW(&temporary, double, n / 2);
    TRY(temporary.status);
    double *a = memset((*result)->values, 0, (size_t)(n * n) * sizeof *a);
    for (int64_t i = 0; i < n; i++)
        a[i * n + i] = model_spectrum_value(n, kind, i);
    for (int round = 0; round < 2 * (ilogb((double)n) + 1); round++) {
        random_permutation(PAIR_SEED + (uint64_t)round, n, partners);
        for (int64_t pair = 0; pair < n / 2; pair++) {
            const double angle = 2 * M_PI * random_uniform(ANGLE_SEED + (uint64_t)round, (uint64_t)pair);
            cosines[pair] = cos(angle);
            sines[pair] = sin(angle);
        }
        rotate_pairs(n, a, partners, cosines, sines);
    }
    copy_upper_to_lower(n, a);
    return RITZ_OK;
}
