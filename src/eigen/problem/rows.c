#include "eigen/problem/rows.h"

#include <inttypes.h>

#include "backend/steps/step.h"
#include "base/sort.h"
#include "sparse/summary.h"

enum {
    HARMLESS_EXPONENT = 64, /* a matrix this near to 1 is not copied for the sake of scaling */
    HIGHEST_EXPONENT = 900,
    SAMPLES = 4,
    NOISE_SEED = 9,
    PARALLEL_ROWS = 1 << 16
};

void rows_measure_entries(row_sizes *r)
{
    const matrix *a = r->matrix;
    if (a->summary) {
#pragma omp parallel for if (a->rows > PARALLEL_ROWS)
        for (int64_t i = 0; i < a->rows; i++) {
            r->sizes[i] = a->summary->sums[i];
            r->diagonal[i] = scalar_real(a->diagonal[i]);
        }
        r->is_single = a->summary->is_single;
        return;
    }
    bool is_single = SCALAR_PARTS == 1;
#pragma omp parallel for schedule(dynamic, 256) reduction(&& : is_single)
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        double sum = matrix_coupling_size(a, i);
#pragma omp simd reduction(+ : sum)
        for (int64_t p = 0; p < row.count; p++)
            sum += scalar_abs(row.values[p]);
        for (int64_t p = 0; is_single && p < row.count; p++)
            is_single = sum <= FLT_MAX && row.values[p] == (float)scalar_real(row.values[p]);
        r->sizes[i] = fmin(sum, DBL_MAX);
        r->diagonal[i] = matrix_diagonal(a, i);
    }
    for (int64_t p = 0; a->coupling && is_single && p < matrix_entries(a->coupling); p++)
        is_single = scalar_abs(a->coupling->values[p]) <= FLT_MAX &&
                    a->coupling->values[p] == (float)scalar_real(a->coupling->values[p]);
    r->is_single = is_single;
}

/* Below the first is the rounding of float64, and above the second a function that is not linear. */
static const double least_noise = 1e-13, most_noise = 1e-4;

ritz_status rows_allow_for_noise(monitor *m, const linear_operator *op, eigenproblem *p, double *noise)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, p->space, 2), y = block_create(&temporary, p->space, 2);
    const block first = block_columns(y, 0, 1), second = block_columns(y, 1, 1);
    double sizes[2];
    TRY(temporary.status);
    TRY(block_random(NOISE_SEED, -1, 1, x));
    TRY(block_add(M_LN2, block_columns(x, 0, 1), 0, block_columns(x, 1, 1)));
    TRY(operator_apply(op, x, y));
    TRY(block_add(-M_LN2, first, 1, second));
    TRY(block_dots(y, y, sizes));
    *noise = sqrt(sizes[1] / sizes[0]);
    *noise = *noise > least_noise && *noise < most_noise ? *noise : 0;
    if (100 * *noise <= p->tolerance)
        return RITZ_OK;
    p->tolerance = 100 * *noise;
    return monitor_note(
        m, "The callback's products are right to only %.0e of their size, so the tolerance is %.0e.", *noise,
        p->tolerance);
}

static ritz_status check_sampled_symmetry(block x, block y, double noise, const char *role)
{
    scalar products[SAMPLES * SAMPLES];
    double largest = 0, difference = 0;
    TRY(block_inner(x, y, products));
    for (int p = 0; p < SAMPLES * SAMPLES; p++) {
        largest = larger(largest, scalar_abs(products[p]));
        difference = larger(
            difference, scalar_abs(products[p] - scalar_conj(products[p % SAMPLES * SAMPLES + p / SAMPLES])));
    }
    if (difference > larger(1e-6, 100 * noise) * largest)
        return FAIL(RITZ_BAD_INPUT,
                    "the callback for %s is not " SYMMETRIC_WORD
                    ": x'Ay and y'Ax differ by %.1g of their size",
                    role, difference / largest);
    return RITZ_OK;
}

ritz_status rows_sample(monitor *m, const linear_operator *op, const char *role, row_sizes *r,
                        eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, p->space, SAMPLES),
                y = block_create(&temporary, p->space, SAMPLES);
    scalar *samples = NEW(&temporary, scalar, p->space->local * SAMPLES);
    TRY(temporary.status);
    TRY(block_random(monitor_next_seed(m), -1, 1, x));
    TRY(operator_apply(op, x, y));
    TRY(block_download(y, samples));
    int64_t first_bad = p->space->local;
#pragma omp parallel for reduction(min : first_bad) if (p->space->local > PARALLEL_ROWS)
    for (int64_t i = 0; i < p->space->local; i++) {
        r->sizes[i] = 0;
        for (int k = 0; k < SAMPLES; k++) {
            const double size = scalar_abs(samples[i * SAMPLES + k]);
            if (!isfinite(size))
                first_bad = least(first_bad, i);
            r->sizes[i] = larger(r->sizes[i], size);
        }
        r->diagonal[i] = r->sizes[i];
    }
    if (first_bad < p->space->local)
        return FAIL(RITZ_BAD_INPUT, "the callback for %s gives a number that is not finite in row %" PRId64,
                    role, p->space->offset + first_bad);
    double noise = 0;
    TRY(rows_allow_for_noise(m, op, p, &noise));
    return check_sampled_symmetry(x, y, noise, role);
}

static ritz_status find_largest(const row_space *space, const double *sizes, double *result)
{
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (space->local > PARALLEL_ROWS)
    for (int64_t i = 0; i < space->local; i++)
        largest = larger(largest, sizes[i]);
    *result = largest;
    return team_max(space->group, result, 1);
}

/* Low modes live on the scale of a typical row, which a penalty row must not set. Even, so that the vectors
 * scale exactly too. */
ritz_status rows_scale(const row_space *space, bool by_largest, row_sizes *r)
{
    double largest = 0, typical = 0;
    TRY(find_largest(space, r->sizes, &largest));
    TRY(typical_positive(space->group, space->local, r->sizes, &typical));
    if (largest == 0)
        return RITZ_OK;
    const int exponent =
        by_largest ? ilogb(largest) : (int)most(ilogb(typical), ilogb(largest) - HIGHEST_EXPONENT);
    const bool harmless =
        exponent > -HARMLESS_EXPONENT && exponent < HARMLESS_EXPONENT && ilogb(largest) < HIGHEST_EXPONENT;
    r->exponent = harmless ? 0 : exponent / 2 * 2;
    for (int64_t i = 0; i < space->local && r->exponent != 0; i++) {
        r->sizes[i] = ldexp(r->sizes[i], -r->exponent);
        r->diagonal[i] = ldexp(r->diagonal[i], -r->exponent);
    }
    return RITZ_OK;
}

/* From what each process has seen of its own rows. */
static ritz_status combine_summaries(team *t, eigenproblem *p)
{
    double highest[] = {-p->least_row,  -p->lowest_diagonal, p->highest_diagonal,
                        p->largest_row, p->is_indefinite,    !p->mass_is_diagonal};
    TRY(team_max(t, highest, LENGTH(highest)));
    p->least_row = -highest[0];
    p->lowest_diagonal = -highest[1];
    p->highest_diagonal = highest[2];
    p->largest_row = highest[3];
    p->is_indefinite = highest[4] > 0;
    p->mass_is_diagonal = highest[5] == 0;
    return team_count(t, &p->rows_with_mass);
}

ritz_status rows_summarize(row_sizes *stiffness, const row_sizes *mass, eigenproblem *p)
{
    const row_space *space = p->space;
    const int64_t n = space->local;
    double least_row = INFINITY, lowest = INFINITY, highest = -INFINITY, largest_row = 0;
    bool is_diagonal = !mass || mass->matrix->kind != MATRIX_CALLBACK, is_indefinite = false;
    int64_t with_mass = 0;
    double largest_sum = 0;
    TRY(find_largest(space, stiffness->sizes, &largest_sum));
#pragma omp parallel for if (n > PARALLEL_ROWS) reduction(min : least_row, lowest) reduction(max : highest, largest_row) reduction(&& : is_diagonal) reduction(|| : is_indefinite) reduction(+ : with_mass)
    for (int64_t i = 0; i < n; i++) {
        const double weight = mass ? mass->diagonal[i] : 1, sum = stiffness->sizes[i];
        is_diagonal &= !mass || mass->sizes[i] == fabs(weight);
        stiffness->sizes[i] = weight > 0 ? smaller(stiffness->sizes[i] / weight, DBL_MAX) : 0;
        if (weight <= 0)
            continue;
        with_mass++;
        is_indefinite |= stiffness->sizes[i] > 0 && stiffness->diagonal[i] <= 0;
        lowest = smaller(lowest, stiffness->diagonal[i] / weight);
        highest = larger(highest, stiffness->diagonal[i] / weight);
        largest_row = larger(largest_row, stiffness->sizes[i]);
        if (stiffness->sizes[i] > 0)
            least_row =
                smaller(least_row, larger(graded_size(sum, stiffness->diagonal[i], largest_sum) / weight,
                                          DBL_MIN / DBL_EPSILON));
    }
    p->is_indefinite = is_indefinite;
    p->mass_is_diagonal = is_diagonal;
    p->rows_with_mass = with_mass;
    p->least_row = least_row;
    p->largest_row = largest_row;
    p->lowest_diagonal = lowest;
    p->highest_diagonal = highest;
    TRY(combine_summaries(space->group, p));
    TRY(typical_positive(space->group, n, stiffness->sizes, &p->typical_row));
    int64_t near_largest = 0;
#pragma omp parallel for reduction(+ : near_largest) if (n > PARALLEL_ROWS)
    for (int64_t i = 0; i < n; i++)
        near_largest += stiffness->sizes[i] > 0.9 * p->largest_row;
    TRY(team_count(space->group, &near_largest));
    p->rows_are_alike = 2 * near_largest > space->global;
    if (p->largest_row == 0)
        p->least_row = p->typical_row = p->largest_row = 1;
    return RITZ_OK;
}
