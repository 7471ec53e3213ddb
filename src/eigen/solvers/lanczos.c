#include "eigen/solvers/lanczos.h"

#include <string.h>

#include "base/random.h"
#include "base/sort.h"

/* Up to here the host solves the projected problem sooner than a GPU would start on it. */
enum { LARGEST_ON_HOST = 100 };

enum { FIRST_TEST_STEPS = 4 };

static scalar *projection_at(const lanczos *l, int row, int column)
{
    return l->projection + (int64_t)row * l->basis.storage.width + column;
}

static void set_projection(lanczos *l, int row, int column, scalar value)
{
    *projection_at(l, column, row) = scalar_conj(value);
    *projection_at(l, row, column) = value;
    l->norm = larger(l->norm, scalar_abs(value));
}

static block newest_times_mass(const lanczos *l)
{
    return l->transform->mass ? l->mass_newest : l->newest;
}

/* Makes the next block of the given vectors, or of random ones if they have no data. */
static ritz_status draw(lanczos *l, block given, int width, double *length)
{
    orthonormalizer_reshape(&l->next, width);
    TRY(given.data ? block_copy(block_columns(given, 0, width), l->next.x)
                   : block_random(monitor_next_seed(l->monitor), -1, 1, l->next.x));
    TRY(operator_apply(l->transform->mass, l->next.x, l->next.spare));
    TRY(block_dots(block_columns(l->next.x, 0, 1), block_columns(l->next.spare, 0, 1), length));
    *length = sqrt(fabs(*length));
    return RITZ_OK;
}

static int missing_columns(const lanczos *l)
{
    if (l->is_confined && l->basis.size > l->settled)
        return 0;
    const int64_t room = l->transform->space->global - l->locked->size - l->basis.size;
    return (int)least(room, l->settled + l->width - l->basis.size);
}

/* An inverted transform starts within its own range: there massless rows follow the others, and penalty rows
 * are as small as they must be. */
static ritz_status add_in_range(lanczos *l, double length)
{
    orthonormalizer *o = &l->next;
    int added = 0;
    TRY(orthonormalizer_project(o));
    TRY(orthonormalizer_project(o));
    TRY(operator_apply(l->transform->inverse, orthonormalizer_mass_x(o), o->spare));
    block_swap(&o->x, &o->spare);
    const double noise =
        l->transform->mass_is_singular ? ROUNDING * larger(l->norm, l->largest_locked) * length : 0;
    return orthonormalize_and_append(o, noise, l->small, &added);
}

/* Fills the newest block up with fresh directions, as far as there are any. */
static ritz_status replenish(lanczos *l)
{
    double length = 0;
    if (missing_columns(l) > 0 && l->transform->inverted) {
        TRY(draw(l, (block){0}, missing_columns(l), &length));
        TRY(add_in_range(l, length));
    }
    if (missing_columns(l) > 0 && !l->transform->mass_is_singular) {
        int added = 0;
        TRY(draw(l, (block){0}, missing_columns(l), &length));
        TRY(orthonormalize_and_append(&l->next, 0, l->small, &added));
    }
    const int width = l->basis.size - l->settled;
    l->newest = block_reshape(l->newest, width);
    l->mass_newest = block_reshape(l->mass_newest, width);
    TRY(block_copy(block_columns(l->basis.storage, l->settled, width), l->newest));
    return l->transform->mass ? operator_apply(l->transform->mass, l->newest, l->mass_newest) : RITZ_OK;
}

ritz_status lanczos_create(scope *s, monitor *m, const transform *t, lanczos_start start, lanczos *l)
{
    const int width = start.width, capacity = start.capacity;
    const int64_t columns = capacity + width;
    *l = (lanczos){.monitor = m,
                   .locked = start.locked,
                   .largest_locked = start.largest_locked,
                   .transform = t,
                   .is_confined = start.is_confined,
                   .width = width,
                   .capacity = capacity};
    TRY(basis_create(s, t->space, (int)columns, &l->basis));
    scope *vectors = l->basis.memory;
    l->guarded = (basis){.storage = start.locked->storage, .size = start.locked->size + start.guards};
    TRY(orthonormalizer_create(vectors, t->mass, start.guards > 0 ? &l->guarded : start.locked, &l->basis,
                               width, &l->next));
    l->newest = block_create(vectors, t->space, width);
    l->mass_newest = block_create(vectors, t->space, t->mass ? width : 0);
    l->projection = NEW_ZEROS(s, scalar, columns * columns);
    l->small = NEW(s, scalar, columns * width);
    l->thetas = NEW(s, double, capacity);
    l->residuals = NEW(s, double, capacity);
    l->ranking = NEW(s, int32_t, capacity);
    l->couplings = NEW(s, scalar, (int64_t)capacity * width);
    l->host = backend_cpu(t->space->backend->profile);
    l->rotation_memory = scope_child(s);
    TRY(vectors->status);
    TRY(s->status);
    if (start.vectors.data) {
        int added = 0;
        double length = 0;
        TRY(draw(l, start.vectors, (int)least(width, start.vectors.width), &length));
        TRY(t->inverted ? add_in_range(l, length) : orthonormalize_and_append(&l->next, 0, l->small, &added));
    }
    return replenish(l);
}

/* Takes out the components that the recurrence foresees, and enters the new diagonal block of T. */
static ritz_status subtract_recurrence(lanczos *l, block next)
{
    const int width = next.width, known = l->settled - l->coupled;
    for (int64_t i = 0; i < known; i++)
        memcpy(l->small + i * width, projection_at(l, l->coupled + (int)i, l->settled),
               (size_t)width * sizeof *l->small);
    if (known > 0)
        TRY(block_combine(-1, block_columns(l->basis.storage, l->coupled, known), l->small, 1, next));
    TRY(block_inner(newest_times_mass(l), next, l->small));
    for (int i = 0; i < width; i++)
        for (int j = 0; j <= i; j++)
            set_projection(l, l->settled + i, l->settled + j,
                           (l->small[i * width + j] + scalar_conj(l->small[j * width + i])) / 2);
    return block_combine(-1, l->newest, l->small, 1, next);
}

/* The recurrence removes the large components, so one full pass is usually enough. */
static ritz_status extend(lanczos *l)
{
    const int width = l->newest.width;
    int added = 0;
    orthonormalizer_reshape(&l->next, width);
    TRY(transform_apply(l->transform, l->newest, newest_times_mass(l), l->next.spare, l->next.x));
    TRY(subtract_recurrence(l, l->next.x));
    l->coupled = l->settled;
    l->settled += width;
    TRY(orthonormalize_and_append(&l->next, 4 * DBL_EPSILON * l->norm, l->small, &added));
    for (int i = 0; i < added; i++)
        for (int j = 0; j < width; j++)
            set_projection(l, l->settled + i, l->coupled + j, l->small[i * width + j]);
    l->broke_down = added < width;
    if (l->broke_down)
        return replenish(l);
    block_swap(&l->newest, &l->next.x);
    block_swap(&l->mass_newest, &l->next.mass_x);
    return RITZ_OK;
}

/* Only the values and the couplings come to the host, since most convergence tests need no more. */
static ritz_status diagonalize(lanczos *l, double *values)
{
    const row_space *space = l->transform->space;
    const int64_t m = l->settled, width = l->newest.width, known = l->settled - l->coupled;
    backend *b = l->diagonalizer = m > LARGEST_ON_HOST ? space->backend : &l->host;
    scope_close(l->rotation_memory);
    const view all = view_create(b, l->rotation_memory, l->basis.size, l->basis.storage.width);
    const view couplings = view_create(b, l->rotation_memory, m, width);
    TRY(l->rotation_memory->status);
    TRY(backend_upload(b, l->projection, all.data, (size_t)(all.rows * all.columns) * sizeof *all.data));
    l->rotations = view_part(all, 0, m, 0, m);
    TRY(KERNEL(b, symmetric_eigen, l->rotations, true, values));
    TRY(KERNEL(b, gemm, 1, AS_IS, view_part(all, 0, m, l->coupled, known), TRANSPOSED,
               view_part(all, m, width, l->coupled, known), 0, couplings));
    TRY(backend_download(b, couplings.data, l->couplings, (size_t)(m * width) * sizeof *l->couplings));
    TRY(space->broadcast(space->group, values, m));
    return space->broadcast(space->group, (double *)l->couplings, SCALAR_PARTS * m * width);
}

static scalar coupling(const lanczos *l, int rank, int row)
{
    return scalar_conj(l->couplings[(int64_t)l->ranking[rank] * l->newest.width + row]);
}

static ritz_status rayleigh_ritz(lanczos *l)
{
    LOCAL_SCOPE(temporary);
    double *values = NEW(&temporary, double, l->settled), *keys = NEW(&temporary, double, l->settled);
    TRY(temporary.status);
    TRY(diagonalize(l, values));
    for (int i = 0; i < l->settled; i++) {
        keys[i] = transform_key(l->transform, values[i]);
        l->norm = larger(l->norm, fabs(values[i]));
    }
    sort_positions(l->settled, keys, l->ranking);
    for (int rank = 0; rank < l->settled; rank++) {
        l->thetas[rank] = values[l->ranking[rank]];
        double squared = 0;
        for (int row = 0; row < l->newest.width; row++)
            squared += scalar_abs_squared(coupling(l, rank, row));
        l->residuals[rank] = sqrt(squared);
    }
    return RITZ_OK;
}

/* The leading Ritz vectors in terms of the basis, with B s in the rows past `settled`. */
static ritz_status coefficients(scope *s, const lanczos *l, int count, scalar **c)
{
    backend *b = l->diagonalizer;
    const row_space *space = l->transform->space;
    const int64_t size = (int64_t)l->settled * count;
    const int32_t *picks = backend_borrow(b, s, l->ranking, count, sizeof *picks);
    const view picked = view_create(b, s, l->settled, count);
    *c = NEW(s, scalar, (int64_t)l->basis.size * count);
    TRY(s->status);
    TRY(KERNEL(b, gather, TRANSPOSED, l->rotations, picks, picked));
    TRY(backend_download(b, picked.data, *c, (size_t)size * sizeof **c));
    for (int row = 0; row < l->newest.width; row++)
        for (int rank = 0; rank < count; rank++)
            (*c)[size + (int64_t)row * count + rank] = coupling(l, rank, row);
    return space->broadcast(space->group, (double *)*c, SCALAR_PARTS * size);
}

static ritz_status restart(lanczos *l, int kept)
{
    LOCAL_SCOPE(temporary);
    scalar *c = NULL;
    TRY(coefficients(&temporary, l, kept, &c));
    TRY(basis_rotate(&l->basis, l->settled, c, kept));
    memset(l->projection, 0, (size_t)l->basis.storage.width * (size_t)l->basis.storage.width * sizeof *c);
    for (int rank = 0; rank < kept; rank++) {
        set_projection(l, rank, rank, l->thetas[rank]);
        for (int row = 0; row < l->newest.width; row++)
            set_projection(l, kept + row, rank, c[(int64_t)(l->settled + row) * kept + rank]);
    }
    l->basis.size = l->settled = l->origin = kept;
    l->coupled = 0;
    l->restarts++;
    return basis_append(&l->basis, l->newest);
}

/* A restart keeps the wanted vectors and two fifths of the others. */
static int kept_count(const lanczos *l, int wanted)
{
    return (int)least(wanted + 2 * (int64_t)(l->settled - wanted) / 5,
                      most(wanted, l->capacity - 2 * l->width));
}

/* What a projected problem of order m costs, in vectors: their orthogonalization, and a solve or the
 * products. */
static double vectors_a_test(const transform *t, double m)
{
    enum { SOLVE_A_ROW = 2000, PRODUCT_A_ROW = 200, DEGREE_A_ROW = 800 }; /* in flops of a GEMM */
    const tuning *rates = t->space->backend->tuning;
    const double row =
        4 * m + (t->inverted ? SOLVE_A_ROW : PRODUCT_A_ROW + DEGREE_A_ROW * t->polynomial.degree);
    return (rates->small_eigen_cubic * m * m * m + rates->small_eigen_linear * m) /
           (row * (double)t->space->global);
}

/* The basis size at which the projected problem is worth solving again. */
static int next_test_size(const lanczos *l, lanczos_progress p)
{
    const transform *t = l->transform;
    enum { WORK_A_TEST = 8 };
    const double m = l->settled,
                 affordable = (double)most(p.wanted - l->settled, 0) + WORK_A_TEST * vectors_a_test(t, m);
    if (!t->inverted)
        return (int)fmin(m + affordable, l->capacity);
    /* A shift among the values needs the fewest vectors, and one below those of a solid the most. The last
     * values take under two each. */
    const double fewest = 2.05 * p.wanted + 10 * l->width, of_a_solid = 2.45 * p.wanted + 14 * l->width;
    const bool tries_early = !t->definite || vectors_a_test(t, fewest) < 1.5 * l->width;
    const double foreseen =
        larger(tries_early ? fewest : of_a_solid, m + 1.8 * (p.wanted - p.converged) + l->width);
    return (int)fmin(l->settled < p.wanted ? foreseen : fmin(foreseen, m + affordable), l->capacity);
}

/* To that size at most. A breakdown that has just brought in the last wanted value is worth a test at once,
 * and so is one that may have used up the space of a confining start.
 */
static ritz_status grow(lanczos *l, lanczos_progress p, int size)
{
    do {
        TRY(extend(l));
        monitor_step(l->monitor, l->locked->size + p.converged);
    } while (
        l->settled < size && !lanczos_is_full(l) && !lanczos_is_exhausted(l) && l->monitor->stop == RITZ_OK &&
        !(l->broke_down && l->settled >= p.wanted && (l->is_confined || l->settled - l->width < p.wanted)));
    return RITZ_OK;
}

ritz_status lanczos_run(lanczos *l, int wanted, lanczos_test test, void *state)
{
    lanczos_progress p = {.wanted = wanted};
    for (int size = FIRST_TEST_STEPS * l->width; !p.is_done;) {
        TRY(grow(l, p, size));
        TRY(rayleigh_ritz(l));
        TRY(test(state, l, &p));
        if (!p.is_done && lanczos_is_full(l))
            TRY(restart(l, kept_count(l, p.wanted)));
        size = (int)most(l->settled + p.least_steps * l->width, next_test_size(l, p));
    }
    return RITZ_OK;
}

ritz_status lanczos_vectors(const lanczos *l, block x)
{
    LOCAL_SCOPE(temporary);
    scalar *c = NULL;
    TRY(coefficients(&temporary, l, x.width, &c));
    const int used = l->transform->inverted ? l->basis.size : l->settled;
    for (int64_t i = l->settled; i < used; i++)
        for (int rank = 0; rank < x.width; rank++)
            c[i * x.width + rank] /= l->thetas[rank];
    return block_combine(1, block_columns(l->basis.storage, 0, used), c, 0, x);
}

void lanczos_release_vectors(lanczos *l)
{
    scope_close(l->basis.memory);
}

ritz_status lanczos_mixtures(const lanczos *l, int first, int end, block x)
{
    LOCAL_SCOPE(temporary);
    const uint64_t seed = monitor_next_seed(l->monitor);
    scalar *c = NULL, *mixed = NEW_ZEROS(&temporary, scalar, (int64_t)l->settled * x.width);
    TRY(coefficients(&temporary, l, end, &c));
    for (int64_t rank = first; rank < end; rank++) {
        for (int64_t column = 0; column < x.width; column++) {
            const double weight = random_uniform(seed, (uint64_t)(rank * x.width + column)) - 0.5;
            for (int64_t i = 0; i < l->settled; i++)
                mixed[i * x.width + column] += weight * c[i * end + rank];
        }
    }
    return block_combine(1, block_columns(l->basis.storage, 0, l->settled), mixed, 0, x);
}

/* S V = V T + Q B gives uᵀV = uᵀQ B (θ − T)⁻¹ for an eigenvector u. */
ritz_status lanczos_hiding_ratio(const lanczos *l, double theta, double *ratio)
{
    LOCAL_SCOPE(temporary);
    backend *b = l->diagonalizer;
    const int64_t m = l->settled, width = least(l->width, m - l->origin);
    const view picked = view_create(b, &temporary, m, width);
    scalar *rows = NEW(&temporary, scalar, m * width);
    double squares = 0;
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, view_part(l->rotations, 0, m, l->origin, width), 0, picked));
    TRY(backend_download(b, picked.data, rows, (size_t)(m * width) * sizeof *rows));
    for (int row = 0; row < l->newest.width; row++) {
        for (int64_t column = 0; column < width; column++) {
            scalar sum = 0;
            for (int rank = 0; rank < m; rank++)
                sum += coupling(l, rank, row) * rows[l->ranking[rank] * width + column] /
                       (theta - l->thetas[rank]);
            squares += scalar_abs_squared(sum);
        }
    }
    *ratio = sqrt(squares);
    return l->transform->space->broadcast(l->transform->space->group, ratio, 1);
}
