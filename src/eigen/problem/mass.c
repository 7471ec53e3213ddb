/* Is M definite, singular or indefinite? Each is judged after scaling its diagonal to 1. */
#include <inttypes.h>

#include "base/sort.h"
#include "eigen/problem/notes.h"
#include "eigen/problem/parts.h"

enum { BENIGN_STEPS = 150, MOST_STEPS = 3000 };

static const double most_negative = 1e-8; /* real exports reach −1e-10 */
static const double least_positive = 1e-11;
/* A dense mass is rather an overlap than an export, and calling it singular would withhold its largest
 * values. */
static const double least_positive_dense = 64 * DBL_EPSILON;
static const double massless_weight = 1e-6; /* of a typical row, where a row has no diagonal to scale by */

static ritz_status refuse(const char *name, const char *evidence, int64_t number)
{
    return FAIL(
        RITZ_BAD_INPUT,
        "%s is indefinite, and a mass matrix must be positive semidefinite (%s: %" PRId64
        "). If it is a geometric stiffness, `buckle` finds the load factors; `nonsymmetric` takes any pair",
        name, evidence, number);
}

static ritz_status diagonal_weights(const matrix *m, const char *name, double *weights)
{
#pragma omp parallel for
    for (int64_t i = 0; i < m->rows; i++)
        weights[i] = matrix_diagonal(m, i);
    double typical = 0;
    TRY(typical_positive(matrix_team(m), m->rows, weights, &typical));
    const double stand_in = typical > 0 ? massless_weight * typical : DBL_MIN / most_negative;
    for (int64_t i = 0; i < m->rows; i++) {
        if (weights[i] < -most_negative * stand_in)
            return refuse(name, "row with a negative diagonal entry, counted from 1",
                          matrix_row_number(m, i) + 1);
        weights[i] = weights[i] > 0 ? weights[i] : stand_in;
    }
    return RITZ_OK;
}

typedef struct {
    block scaling, residual, direction, scaled, product;
} probe;

static ritz_status multiply_scaled(const linear_operator *mass, const probe *p)
{
    TRY(block_copy(p->direction, p->scaled));
    TRY(block_entrywise(ENTRY_PRODUCT, p->scaling, p->scaled));
    TRY(operator_apply(mass, p->scaled, p->product));
    return block_entrywise(ENTRY_PRODUCT, p->scaling, p->product);
}

/* While conjugate gradients meet only positive curvature, their residual polynomial is at least 1 at every
 * eigenvalue that is not positive. So if a random residual falls to δ, such an eigenvalue has a chance of δ.
 * `steps` stays 0 unless it does. */
static ritz_status run_probe(const linear_operator *mass, uint64_t seed, const probe *p, int limit,
                             int *steps)
{
    const double chance = 1e-9;
    double squared = 0, curvature = 0;
    TRY(block_random(seed, -1, 1, p->residual));
    TRY(block_copy(p->residual, p->direction));
    TRY(block_dots(p->residual, p->residual, &squared));
    const double first = squared;
    for (int step = 1; step <= limit && *steps == 0; step++) {
        const double before = squared;
        TRY(multiply_scaled(mass, p));
        TRY(block_dots(p->direction, p->product, &curvature));
        if (!(curvature > 1e-6 * squared))
            break;
        TRY(block_add(-squared / curvature, p->product, 1, p->residual));
        TRY(block_dots(p->residual, p->residual, &squared));
        TRY(block_add(1, p->residual, squared / before, p->direction));
        *steps = squared < chance * chance ? step : 0;
        if (4 * step > limit && log(first / squared) * 1.5 * limit < log(first / (chance * chance)) * step)
            break; /* at this rate it will not get there */
    }
    return RITZ_OK;
}

/* Most masses are so well conditioned that this settles them for a fraction of a factorization. */
static ritz_status probe_definite(const eigenproblem *problem, uint64_t seed, const double *weights,
                                  int *steps)
{
    LOCAL_SCOPE(temporary);
    probe p;
    block *const blocks[] = {&p.scaling, &p.residual, &p.direction, &p.scaled, &p.product};
    for (int i = 0; i < LENGTH(blocks); i++)
        *blocks[i] = block_create(&temporary, problem->space, 1);
    double *scaling = NEW(&temporary, double, problem->space->local);
    TRY(temporary.status);
    for (int64_t i = 0; i < problem->space->local; i++)
        scaling[i] = 1 / sqrt(weights[i]);
    TRY(block_upload_real(scaling, p.scaling));
    const machine m = row_space_machine(problem->space);
    const double entries = (double)matrix_total_entries(problem->stored_mass->host),
                 n = (double)problem->space->global;
    const double step = 8 * m.tuning->product_latency + (12 * entries + 200 * n) / machine_bytes_rate(m);
    const double affordable = factor_ordering_seconds(m, n, entries) / step;
    return run_probe(problem->mass, seed, &p, (int)fmin(larger(affordable, BENIGN_STEPS), MOST_STEPS), steps);
}

static ritz_status examine_by_factor(eigenproblem *p, const double *weights, const char *name)
{
    LOCAL_SCOPE(temporary);
    matrix *diagonal = NULL;
    resident_matrix *stored = NULL;
    factor *f = NULL;
    bool definite = false;
    TRY(matrix_create_diagonal(&temporary, p->space->local, weights, &diagonal));
    TRY(resident_create(&temporary, p->space->backend, diagonal, &stored));
    TRY(factor_create(&temporary, p->stored_mass, stored, STRUCTURE_SYMMETRIC, p->options.factor, &f));
    if (!p->mass_is_singular)
        TRY(factor_definite(f, 1, p->stored_mass->is_dense ? -least_positive_dense : -least_positive,
                            &definite));
    p->mass_is_singular = !definite;
    if (!definite)
        TRY(factor_definite(f, 1, most_negative, &definite));
    inertia counts = {0};
    if (!definite)
        TRY(factor_compute(f, 1, most_negative, &counts));
    return counts.negative > 0 ? refuse(name, "negative eigenvalues", counts.negative) : RITZ_OK;
}

ritz_status mass_examine(monitor *m, const char *name, eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    p->mass_is_singular = p->rows_with_mass < p->space->global;
    if (p->options.definite_mass && p->mass_is_singular)
        return FAIL(RITZ_BAD_INPUT,
                    "%s is not positive definite: %" PRId64 " of its rows have no positive diagonal entry",
                    name, p->space->global - p->rows_with_mass);
    const bool factor_will_tell =
        p->options.definite_mass || (p->space->group && p->options.method == RITZ_METHOD_DENSE);
    if (!p->stored_mass || (factor_will_tell && p->stored_stiffness))
        return RITZ_OK;
    double *weights = NEW(&temporary, double, p->space->local);
    TRY(temporary.status);
    TRY(diagonal_weights(p->stored_mass->host, name, weights));
    int steps = 0;
    if (!p->mass_is_diagonal && !p->mass_is_singular)
        TRY(probe_definite(p, monitor_next_seed(m), weights, &steps));
    p->mass_is_benign = steps > 0 && steps <= BENIGN_STEPS;
    if (!p->mass_is_diagonal && steps == 0)
        TRY(examine_by_factor(p, weights, name));
    return p->mass_is_singular ? monitor_note(m, SINGULAR_MASS_NOTE) : RITZ_OK;
}
