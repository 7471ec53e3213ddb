#include "eigen/pencil.h"

#include <inttypes.h>
#include <string.h>

#include "backend/outline.h"
#include "base/sort.h"
#include "eigen/callbacks.h"
#include "eigen/validate.h"

enum {
    HARMLESS_EXPONENT = 64, /* a matrix this near to 1 is not copied for the sake of scaling */
    HIGHEST_EXPONENT = 900,
    SAMPLES = 8,
    UNGRADED_RATIO = 64,
    PARALLEL_ROWS = 1 << 16
};

/* The size of each row of a matrix, and its diagonal. For a callback both are estimates of the row's norm. */
typedef struct {
    const matrix *matrix;
    double *sizes, *diagonal;
    int exponent;
    bool is_single; /* every entry is a float32, as in most graphs */
} measured;

static void measure_entries(measured *m)
{
    const matrix *a = m->matrix;
    if (a->outline) {
        memcpy(m->sizes, a->outline->sums, (size_t)a->rows * sizeof *m->sizes);
        memcpy(m->diagonal, a->diagonal, (size_t)a->rows * sizeof *m->diagonal);
        m->is_single = a->outline->is_single;
        return;
    }
    bool is_single = true;
#pragma omp parallel for schedule(dynamic, 256) reduction(&& : is_single)
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        double sum = matrix_coupling_size(a, i);
#pragma omp simd reduction(+ : sum)
        for (int64_t p = 0; p < row.count; p++)
            sum += fabs(row.values[p]);
        for (int64_t p = 0; is_single && p < row.count; p++)
            is_single = sum <= FLT_MAX && row.values[p] == (float)row.values[p];
        m->sizes[i] = fmin(sum, DBL_MAX);
        m->diagonal[i] = matrix_entry(a, i, i);
    }
    for (int64_t p = 0; a->coupling && is_single && p < matrix_entries(a->coupling); p++)
        is_single = fabs(a->coupling->values[p]) <= FLT_MAX &&
                    a->coupling->values[p] == (float)a->coupling->values[p];
    m->is_single = is_single;
}

static ritz_status check_sampled_symmetry(block x, block y, double noise, const char *role)
{
    double products[SAMPLES * SAMPLES], largest = 0, difference = 0;
    TRY(block_inner(x, y, products));
    for (int p = 0; p < SAMPLES * SAMPLES; p++) {
        largest = larger(largest, fabs(products[p]));
        difference = larger(difference, fabs(products[p] - products[p % SAMPLES * SAMPLES + p / SAMPLES]));
    }
    if (difference > larger(1e-6, 100 * noise) * largest)
        return FAIL(RITZ_BAD_INPUT,
                    "the callback for %s is not symmetric: x'Ay and y'Ax differ by %.1g of their size", role,
                    difference / largest);
    return RITZ_OK;
}

static ritz_status measure_callback(job *j, measured *m, const char *role)
{
    LOCAL_SCOPE(temporary);
    const linear_operator *op = NULL;
    TRY(operator_from_callback(&temporary, m->matrix, 1, &op));
    const block x = block_create(&temporary, &j->space, SAMPLES),
                y = block_create(&temporary, &j->space, SAMPLES);
    double *samples = NEW(&temporary, double, j->space.local * SAMPLES);
    TRY(temporary.status);
    TRY(block_random(job_next_seed(j), -1, 1, x));
    TRY(operator_apply(op, x, y));
    TRY(block_download(y, samples));
    int64_t first_bad = j->space.local;
#pragma omp parallel for reduction(min : first_bad) if (j->space.local > PARALLEL_ROWS)
    for (int64_t i = 0; i < j->space.local; i++) {
        m->sizes[i] = 0;
        for (int k = 0; k < SAMPLES; k++) {
            if (!isfinite(samples[i * SAMPLES + k]))
                first_bad = least(first_bad, i);
            m->sizes[i] = larger(m->sizes[i], fabs(samples[i * SAMPLES + k]));
        }
        m->diagonal[i] = m->sizes[i];
    }
    if (first_bad < j->space.local)
        return FAIL(RITZ_BAD_INPUT, "the callback for %s gives a number that is not finite in row %" PRId64,
                    role, j->space.offset + first_bad);
    double noise = 0;
    TRY(callbacks_allow_for_noise(j, op, &noise));
    return check_sampled_symmetry(x, y, noise, role);
}

/* Low modes live on the scale of a typical row, which a penalty row must not set. Even, so that the vectors
 * scale exactly too. */
static ritz_status choose_exponent(const row_space *space, bool by_largest, measured *m)
{
    double largest = 0, typical = 0;
    for (int64_t i = 0; i < space->local; i++)
        largest = larger(largest, m->sizes[i]);
    TRY(team_max(space->group, &largest, 1));
    TRY(typical_positive(space->group, space->local, m->sizes, &typical));
    if (largest == 0)
        return RITZ_OK;
    const int exponent =
        by_largest ? ilogb(largest) : (int)most(ilogb(typical), ilogb(largest) - HIGHEST_EXPONENT);
    const bool harmless =
        exponent > -HARMLESS_EXPONENT && exponent < HARMLESS_EXPONENT && ilogb(largest) < HIGHEST_EXPONENT;
    m->exponent = harmless ? 0 : exponent / 2 * 2;
    return RITZ_OK;
}

static ritz_status measure(job *j, scope *s, const matrix *a, const char *role, bool by_largest, measured *m)
{
    *m = (measured){a, NEW(s, double, a->rows), NEW(s, double, a->rows), 0, false};
    TRY(s->status);
    if (a->kind == MATRIX_CALLBACK) {
        TRY(measure_callback(j, m, role));
    } else {
        TRY(validate_symmetric(j, a, role, &m->matrix));
        measure_entries(m);
    }
    TRY(choose_exponent(&j->space, by_largest, m));
    for (int64_t i = 0; i < a->rows && m->exponent != 0; i++) {
        m->sizes[i] = ldexp(m->sizes[i], -m->exponent);
        m->diagonal[i] = ldexp(m->diagonal[i], -m->exponent);
    }
    return RITZ_OK;
}

/* From what each process has seen of its own rows. */
static ritz_status combine_summaries(team *t, pencil *p)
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

/* The sum of a graded row is made by its entries in far larger columns, while its values go by its diagonal.
 * A diagonal entry that is too small for any grading says nothing. */
static double graded_size(double sum, double diagonal, double largest_sum)
{
    return diagonal == 0 ? sum
                         : smaller(sum, UNGRADED_RATIO * larger(fabs(diagonal), sum * (sum / largest_sum)));
}

/* Overwrites the row sizes of K. */
static ritz_status summarize_rows(pencil *p, const row_space *space, measured *stiffness,
                                  const measured *mass)
{
    const int64_t n = space->local;
    double least_row = INFINITY, lowest = INFINITY, highest = -INFINITY, largest_row = 0;
    bool is_diagonal = !mass || mass->matrix->kind != MATRIX_CALLBACK, is_indefinite = false;
    int64_t with_mass = 0;
    double largest_sum = 0;
    for (int64_t i = 0; i < n; i++)
        largest_sum = larger(largest_sum, stiffness->sizes[i]);
    TRY(team_max(space->group, &largest_sum, 1));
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
    *p = (pencil){.is_indefinite = is_indefinite,
                  .mass_is_diagonal = is_diagonal,
                  .rows_with_mass = with_mass,
                  .least_row = least_row,
                  .largest_row = largest_row,
                  .lowest_diagonal = lowest,
                  .highest_diagonal = highest};
    TRY(combine_summaries(space->group, p));
    TRY(typical_positive(space->group, n, stiffness->sizes, &p->typical_row));
    if (p->largest_row == 0)
        p->least_row = p->typical_row = p->largest_row = 1;
    return RITZ_OK;
}

ritz_status pencil_operator(job *j, const matrix *a, int exponent, const resident_matrix **stored,
                            const linear_operator **op)
{
    *stored = NULL;
    if (a->kind == MATRIX_CALLBACK)
        return operator_from_callback(j->memory, a, ldexp(1, exponent), op);
    matrix *scaled = NULL;
    resident_matrix *resident = NULL;
    if (exponent != 0)
        TRY(a->outline ? outline_scale(j->memory, exponent, &a)
                       : matrix_scale(j->memory, a, exponent, &scaled));
    TRY(resident_create(j->memory, j->space.backend, scaled ? scaled : a, &resident));
    *stored = resident;
    return operator_from_resident(j->memory, resident, op);
}

static ritz_status set_goal(job *j)
{
    const pencil *p = &j->pencil;
    goal *g = &j->goal;
    g->shift = ldexp(j->options->shift, p->mass_exponent - p->stiffness_exponent);
    g->low = ldexp(j->options->low, p->mass_exponent - p->stiffness_exponent);
    g->high = ldexp(j->options->high, p->mass_exponent - p->stiffness_exponent);
    if (g->side)
        g->low = g->high = g->shift;
    /* From far outside the spectrum, rounding would make all distances equal. */
    const double outside = (p->mass_is_diagonal ? 1 : 1e8) * p->largest_row;
    if (g->which == RITZ_NEAREST && fabs(g->shift) > outside && job_has_entries(j) && !p->mass_is_singular &&
        !j->options->shifted_inverse)
        g->which = g->shift < 0 ? RITZ_SMALLEST : RITZ_LARGEST;
    if (!p->mass_is_singular)
        return RITZ_OK;
    if (g->which == RITZ_LARGEST || g->which == RITZ_MAGNITUDE)
        return FAIL(RITZ_BAD_INPUT, "the mass matrix is singular, so the largest eigenvalues are infinite");
    if (g->which == RITZ_ALL && p->rows_with_mass > 0)
        g->count = (int)p->rows_with_mass;
    if (g->which != RITZ_INTERVAL && g->count > p->rows_with_mass)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %d, but only %" PRId64 " rows have mass, so no more eigenvalues are finite",
                    g->count, p->rows_with_mass);
    return RITZ_OK;
}

ritz_status pencil_tune(job *j, int width, double stiffness_products, double mass_products)
{
    const double products[] = {stiffness_products, mass_products};
    for (int k = 0; k < LENGTH(products); k++) {
        const product_use use = {.format = k == 0 ? j->options->format : RITZ_FORMAT_AUTO,
                                 .width = width,
                                 .products = products[k],
                                 .single_values =
                                     k == 0 && j->pencil.stiffness_is_single && !j->options->double_only};
        if (j->pencil.tunable[k])
            TRY(resident_tune(j->memory, j->pencil.tunable[k], &use));
    }
    return RITZ_OK;
}

ritz_status pencil_prepare(job *j, const matrix *stiffness, const matrix *mass)
{
    LOCAL_SCOPE(temporary);
    pencil *p = &j->pencil;
    const bool wants_top = j->goal.which != RITZ_SMALLEST && j->goal.which != RITZ_NEAREST;
    measured k, m = {0};
    TRY(measure(j, &temporary, stiffness, "the matrix", wants_top, &k));
    if (mass)
        TRY(measure(j, &temporary, mass, "the mass matrix", false, &m));
    TRY(summarize_rows(p, &j->space, &k, mass ? &m : NULL));
    p->stiffness_exponent = k.exponent;
    p->stiffness_is_single = k.is_single && k.exponent == 0;
    p->mass_exponent = m.exponent;
    TRY(pencil_operator(j, k.matrix, -k.exponent, &p->stored_stiffness, &p->stiffness));
    p->held_stiffness = p->stiffness;
    p->tunable[0] = (resident_matrix *)p->stored_stiffness;
    if (mass) {
        TRY(pencil_operator(j, m.matrix, -m.exponent, &p->stored_mass, &p->mass));
        p->tunable[1] = (resident_matrix *)p->stored_mass;
        TRY(mass_examine(j, name_or(mass, "the mass matrix")));
    }
    TRY(set_goal(j));
    return p->mass_is_singular && job_has_entries(j) ? null_space_hold(j) : RITZ_OK;
}
