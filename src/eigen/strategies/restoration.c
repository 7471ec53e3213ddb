#include "eigen/strategies/restoration.h"

#include <string.h>

#include "base/memory.h"
#include "matrix/assemble.h"

enum { MOST_STEPS = 6, STEPS_FROM_A_START = 3, MOST_NUDGES = 4 };

static pair *pair_at(const restoration *r, int column)
{
    return &r->trial->found.pairs[column];
}

static int width_at(const restoration *r, int column)
{
    return pair_partner(pair_at(r, column)) > 0 ? 2 : 1;
}

static bool needs_mending(const restoration *r, int column)
{
    return pair_at(r, column)->is_sure && !pair_at(r, column)->fits;
}

static ritz_status fetch(const restoration *r, int column)
{
    const block x = block_reshape(r->staged, width_at(r, column));
    TRY(block_copy(block_columns(r->trial->found.locked.storage, column, x.width), x));
    return block_download(x, r->x);
}

static ritz_status store_and_measure(const restoration *r, int column)
{
    const block x = block_reshape(r->staged, width_at(r, column));
    TRY(block_upload(r->x, x));
    TRY(block_copy(x, block_columns(r->trial->found.locked.storage, column, x.width)));
    return trial_measure_again(r->trial, column, x.width);
}

/* D y, over the power of two that brings its largest entry near 1. */
static void scale_back(const balance *b, int width, double *y)
{
    const int64_t size = b->a->rows * width;
    double top = -INFINITY;
#pragma omp parallel for reduction(max : top)
    for (int64_t i = 0; i < size; i++)
        top = larger(top, floor(b->powers[i / width]) + logb(y[i]));
#pragma omp parallel for
    for (int64_t i = 0; i < size; i++) {
        const double power = b->powers[i / width], whole = floor(power);
        const int exponent = (int)smaller(4 * DBL_MAX_EXP, larger(whole - top, 4 * DBL_MIN_EXP));
        y[i] = ldexp(y[i] * exp2(power - whole), exponent);
    }
}

ritz_status restoration_start(scope *s, eigen_run *run, trial *t, restoration *r)
{
    *r = (restoration){.memory = s, .run = run, .trial = t};
    trial_doubt_unfit(t);
    r->cpu = backend_cpu(run->monitor->profile);
    r->x = NEW(s, scalar, 2 * run->problem->space->local);
    r->staged = block_create(s, run->problem->space, 2);
    return s->status;
}

ritz_status restoration_unbalance(const restoration *r, const balance *b)
{
    for (int c = 0; c < r->trial->count; c += width_at(r, c)) {
        TRY(fetch(r, c));
        scale_back(b, SCALAR_PARTS * width_at(r, c), (double *)r->x);
        TRY(store_and_measure(r, c));
    }
    return RITZ_OK;
}

static void add_term(const matrix *a, int width, double complex weight, bool is_real, triplets *t)
{
    for (int64_t i = 0; a && i < width * a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i / width);
        for (int64_t q = 0; q < row.count; q++) {
            const int64_t j = width * row_column(row, q) + i % width;
            if (row.values[q] != 0)
                triplets_add(t, i, j, scalar_of(creal(weight), cimag(weight)) * row.values[q]);
            if (row.values[q] != 0 && width == 2 && !is_real)
                triplets_add(t, i, j ^ 1, (i % 2 ? 1 : -1) * cimag(weight) * row.values[q]);
        }
    }
}

/* Its pattern does not depend on the value. */
static ritz_status assemble_shifted(scope *s, const eigenproblem *p, int width, double complex value,
                                    matrix **shifted)
{
    LOCAL_SCOPE(temporary);
    const matrix *a = p->stored_stiffness->host, *c = p->damping ? p->stored_damping->host : NULL;
    const int64_t n = a->rows;
    matrix *identity = NULL;
    TRY(matrix_create_diagonal(&temporary, p->mass ? 0 : n, NULL, &identity));
    const matrix *b = p->mass ? p->stored_mass->host : identity;
    triplets t;
    TRY(triplets_create(
        &temporary, width * n, width * n,
        width * (matrix_entries(a) + width * (matrix_entries(b) + (c ? matrix_entries(c) : 0))), &t));
    add_term(a, width, 1, true, &t);
    add_term(b, width, c ? value * value : -value, false, &t);
    add_term(c, width, value, false, &t);
    return assemble(s, &t, MIRROR_NONE, shifted);
}

static ritz_status create_system(restoration *r, int width, shifted_system *system)
{
    TRY(assemble_shifted(r->memory, r->run->problem, width, 0, &system->a));
    system->space = row_space_whole(&r->cpu, system->a->rows);
    resident_matrix *resident = NULL;
    TRY(resident_create(r->memory, &r->cpu, system->a, &resident));
    return factor_create(r->memory, resident, NULL, STRUCTURE_GENERAL, RITZ_FACTOR_MUMPS, &system->lu);
}

ritz_status restoration_flops(restoration *r, double *flops)
{
    *flops = 0;
    for (int c = 0; c < r->trial->count && isfinite(*flops); c += width_at(r, c)) {
        shifted_system *system = &r->systems[width_at(r, c) - 1];
        if (!needs_mending(r, c))
            continue;
        ritz_status status = system->lu ? RITZ_OK : create_system(r, width_at(r, c), system);
        factor_cost cost = {0};
        if (status == RITZ_OK)
            status = factor_estimate(system->lu, &cost);
        if (status == RITZ_OK)
            status = memory_require(cost.host_bytes, "the factorization");
        if (status != RITZ_NO_MEMORY)
            TRY(status);
        *flops += status == RITZ_OK ? cost.flops : INFINITY;
    }
    return RITZ_OK;
}

static ritz_status factorize(restoration *r, int column, shifted_system *system, bool *singular)
{
    const pair *p = pair_at(r, column);
    double nudge = 0;
    *singular = true;
    for (int attempt = 0; attempt < MOST_NUDGES && *singular; attempt++) {
        LOCAL_SCOPE(temporary);
        inertia counts;
        matrix *shifted = NULL;
        TRY(assemble_shifted(&temporary, r->run->problem, width_at(r, column), pair_value(p) + nudge,
                             &shifted));
        memcpy(system->a->values, shifted->values, (size_t)matrix_entries(shifted) * sizeof(scalar));
        factor_forget(system->lu);
        TRY(factor_compute(system->lu, 1, 0, &counts));
        *singular = counts.singular;
        r->run->record.factorizations++;
        nudge = larger(30 * nudge, ROUNDING * p->scale);
    }
    return RITZ_OK;
}

/* False if the solution has overflowed. */
static bool normalize(int64_t size, double *x)
{
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        largest = isfinite(x[i]) ? larger(largest, fabs(x[i])) : INFINITY;
    for (int64_t i = 0; i < size; i++)
        x[i] /= largest;
    return isnormal(largest);
}

static ritz_status mend_column(restoration *r, int column)
{
    LOCAL_SCOPE(temporary);
    shifted_system *system = &r->systems[width_at(r, column) - 1];
    const block x = {&system->space, r->x, 1, 1}, before = block_create(&temporary, &system->space, 1);
    bool singular = false;
    TRY(temporary.status);
    TRY(factorize(r, column, system, &singular));
    TRY(fetch(r, column));
    for (int step = 0; step < MOST_STEPS && !singular && !pair_at(r, column)->fits; step++) {
        /* Far from normality, the true vector is a poor start. */
        TRY(step == STEPS_FROM_A_START ? block_random(monitor_next_seed(r->run->monitor), -1, 1, before)
                                       : block_copy(x, before));
        TRY(operator_apply(factor_inverse(system->lu), before, x));
        if (!normalize(SCALAR_PARTS * system->space.local, (double *)r->x))
            break;
        TRY(store_and_measure(r, column));
    }
    return RITZ_OK;
}

ritz_status restoration_mend(restoration *r)
{
    monitor *m = r->run->monitor;
    for (int c = 0; c < r->trial->count; c += width_at(r, c)) {
        monitor_enter(m, "inverse iteration");
        if (needs_mending(r, c) && m->stop == RITZ_OK)
            TRY(mend_column(r, c));
    }
    return RITZ_OK;
}
