#include "eigen/lanczos.h"

#include <string.h>

#include "base/random.h"
#include "base/sort.h"

/* Up to here the host solves the projected problem sooner than a GPU would start on it. */
enum { LARGEST_ON_HOST = 160 };

static double *projection_at(const lanczos *l, int row, int column)
{
    return l->projection + (int64_t)row * l->basis.storage.width + column;
}

static void set_projection(lanczos *l, int row, int column, double value)
{
    *projection_at(l, row, column) = *projection_at(l, column, row) = value;
    l->norm = larger(l->norm, fabs(value));
}

static block mass_newest(const lanczos *l)
{
    return l->job->pencil.mass ? l->mass_newest : l->newest;
}

static ritz_status draw_random(lanczos *l, int width, double *length)
{
    orthonormalizer_reshape(&l->next, width);
    TRY(block_random(job_next_seed(l->job), -1, 1, l->next.x));
    TRY(operator_apply(l->job->pencil.mass, l->next.x, l->next.spare));
    TRY(block_dots(l->next.x, l->next.spare, l->small));
    *length = sqrt(fabs(l->small[0]));
    return RITZ_OK;
}

/* The largest |θ| of the transform before deflation, which sets the size of its rounding errors. */
static double undeflated_norm(const lanczos *l)
{
    double norm = l->norm;
    for (int i = 0; i < l->job->found.size; i++)
        norm = larger(norm, 1 / fabs(l->job->pairs[i].value - l->transform->shift));
    return norm;
}

static int shortfall(const lanczos *l)
{
    const int64_t room = l->job->space.global - l->job->found.size - l->basis.size;
    return (int)least(room, l->settled + l->width - l->basis.size);
}

/* An inverted transform starts within its own range: there massless rows follow the others, and penalty rows
 * are as small as they must be. */
static ritz_status add_in_range(lanczos *l)
{
    orthonormalizer *o = &l->next;
    double length = 0;
    int added = 0;
    TRY(draw_random(l, shortfall(l), &length));
    TRY(orthonormalizer_project(o));
    TRY(orthonormalizer_project(o));
    TRY(operator_apply(l->transform->inverse, orthonormalizer_mass_x(o), o->spare));
    block_swap(&o->x, &o->spare);
    const double noise = l->job->pencil.mass_is_singular ? ROUNDING * undeflated_norm(l) * length : 0;
    return orthonormalize_and_append(o, noise, l->small, &added);
}

/* Fills the newest block up with fresh directions, as far as there are any. */
static ritz_status replenish(lanczos *l)
{
    if (shortfall(l) > 0 && l->transform->inverted)
        TRY(add_in_range(l));
    if (shortfall(l) > 0 && !l->job->pencil.mass_is_singular) {
        double length = 0;
        int added = 0;
        TRY(draw_random(l, shortfall(l), &length));
        TRY(orthonormalize_and_append(&l->next, 0, l->small, &added));
    }
    const int width = l->basis.size - l->settled;
    l->newest = block_reshape(l->newest, width);
    l->mass_newest = block_reshape(l->mass_newest, width);
    TRY(block_copy(block_columns(l->basis.storage, l->settled, width), l->newest));
    return l->job->pencil.mass ? operator_apply(l->job->pencil.mass, l->newest, l->mass_newest) : RITZ_OK;
}

ritz_status lanczos_create(scope *s, job *j, const transform *t, int width, int capacity, lanczos_start start,
                           lanczos *l)
{
    const int64_t columns = capacity + width;
    *l = (lanczos){.job = j, .transform = t, .width = width, .capacity = capacity};
    TRY(basis_create(s, &j->space, (int)columns, &l->basis));
    l->guarded = (basis){.storage = j->found.storage, .size = j->found.size + start.guards};
    TRY(orthonormalizer_create(s, j->pencil.mass, start.guards > 0 ? &l->guarded : &j->found, &l->basis,
                               width, &l->next));
    l->newest = block_create(s, &j->space, width);
    l->mass_newest = block_create(s, &j->space, j->pencil.mass ? width : 0);
    l->projection = NEW_ZEROS(s, double, columns * columns);
    l->small = NEW(s, double, columns * width);
    l->thetas = NEW(s, double, capacity);
    l->residuals = NEW(s, double, capacity);
    l->ranking = NEW(s, int32_t, capacity);
    l->couplings = NEW(s, double, (int64_t)capacity * width);
    l->host = backend_cpu(j->space.backend->profile);
    l->rotation_memory = scope_child(s);
    TRY(s->status);
    if (start.vectors.data) {
        int added = 0;
        orthonormalizer_reshape(&l->next, (int)least(width, start.vectors.width));
        TRY(block_copy(block_columns(start.vectors, 0, l->next.x.width), l->next.x));
        TRY(orthonormalize_and_append(&l->next, 0, l->small, &added));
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
    TRY(block_inner(mass_newest(l), next, l->small));
    for (int i = 0; i < width; i++)
        for (int j = 0; j <= i; j++)
            set_projection(l, l->settled + i, l->settled + j,
                           (l->small[i * width + j] + l->small[j * width + i]) / 2);
    return block_combine(-1, l->newest, l->small, 1, next);
}

/* The recurrence removes the large components, so one full pass is usually enough. */
ritz_status lanczos_extend(lanczos *l)
{
    const int width = l->newest.width;
    int added = 0;
    orthonormalizer_reshape(&l->next, width);
    TRY(transform_apply(l->job, l->transform, l->newest, mass_newest(l), l->next.spare, l->next.x));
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

/* Only the values and the couplings come to the host, since most looks end there. */
static ritz_status diagonalize(lanczos *l, double *values)
{
    const row_space *space = &l->job->space;
    const int64_t m = l->settled, width = l->newest.width, known = l->settled - l->coupled;
    backend *b = l->diagonalizer = m > LARGEST_ON_HOST ? space->backend : &l->host;
    scope_close(l->rotation_memory);
    const view all = view_create(b, l->rotation_memory, l->basis.size, l->basis.storage.width);
    const view couplings = view_create(b, l->rotation_memory, m, width);
    TRY(l->rotation_memory->status);
    TRY(KERNEL(b, upload, l->projection, all.data, (size_t)(all.rows * all.columns) * sizeof *all.data));
    l->rotations = view_part(all, 0, m, 0, m);
    TRY(KERNEL(b, symmetric_eigen, l->rotations, true, values));
    TRY(KERNEL(b, gemm, 1, AS_IS, view_part(all, 0, m, l->coupled, known), TRANSPOSED,
               view_part(all, m, width, l->coupled, known), 0, couplings));
    TRY(KERNEL(b, download, couplings.data, l->couplings, (size_t)(m * width) * sizeof *l->couplings));
    TRY(space->broadcast(space->group, values, m));
    return space->broadcast(space->group, l->couplings, m * width);
}

static double coupling(const lanczos *l, int rank, int row)
{
    return l->couplings[(int64_t)l->ranking[rank] * l->newest.width + row];
}

ritz_status lanczos_rayleigh_ritz(lanczos *l)
{
    LOCAL_SCOPE(temporary);
    double *values = NEW(&temporary, double, l->settled), *keys = NEW(&temporary, double, l->settled);
    TRY(temporary.status);
    TRY(diagonalize(l, values));
    for (int i = 0; i < l->settled; i++) {
        keys[i] = transform_key(l->job, l->transform, values[i]);
        l->norm = larger(l->norm, fabs(values[i]));
    }
    sort_positions(l->settled, keys, l->ranking);
    for (int rank = 0; rank < l->settled; rank++) {
        l->thetas[rank] = values[l->ranking[rank]];
        double squared = 0;
        for (int row = 0; row < l->newest.width; row++)
            squared += pow(coupling(l, rank, row), 2);
        l->residuals[rank] = sqrt(squared);
    }
    return RITZ_OK;
}

/* The leading Ritz vectors in terms of the basis, with B s in the rows past `settled`. */
static ritz_status coefficients(scope *s, const lanczos *l, int count, double **c)
{
    backend *b = l->diagonalizer;
    const row_space *space = &l->job->space;
    const int64_t size = (int64_t)l->settled * count;
    const int32_t *picks = backend_borrow(b, s, l->ranking, count, sizeof *picks);
    const view picked = view_create(b, s, l->settled, count);
    *c = NEW(s, double, (int64_t)l->basis.size * count);
    TRY(s->status);
    TRY(KERNEL(b, gather, TRANSPOSED, l->rotations, picks, picked));
    TRY(KERNEL(b, download, picked.data, *c, (size_t)size * sizeof **c));
    for (int row = 0; row < l->newest.width; row++)
        for (int rank = 0; rank < count; rank++)
            (*c)[size + (int64_t)row * count + rank] = coupling(l, rank, row);
    return space->broadcast(space->group, *c, size);
}

ritz_status lanczos_restart(lanczos *l, int kept)
{
    LOCAL_SCOPE(temporary);
    double *c = NULL;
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
    return basis_append(&l->basis, l->newest);
}

ritz_status lanczos_vectors(const lanczos *l, block x)
{
    LOCAL_SCOPE(temporary);
    double *c = NULL;
    TRY(coefficients(&temporary, l, x.width, &c));
    const int used = l->transform->inverted ? l->basis.size : l->settled;
    for (int64_t i = l->settled; i < used; i++)
        for (int rank = 0; rank < x.width; rank++)
            c[i * x.width + rank] /= l->thetas[rank];
    return block_combine(1, block_columns(l->basis.storage, 0, used), c, 0, x);
}

ritz_status lanczos_mixtures(const lanczos *l, int first, int end, block x)
{
    LOCAL_SCOPE(temporary);
    const uint64_t seed = job_next_seed(l->job);
    double *c = NULL, *mixed = NEW_ZEROS(&temporary, double, (int64_t)l->settled * x.width);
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
    double *rows = NEW(&temporary, double, m * width), squares = 0;
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, view_part(l->rotations, 0, m, l->origin, width), 0, picked));
    TRY(KERNEL(b, download, picked.data, rows, (size_t)(m * width) * sizeof *rows));
    for (int row = 0; row < l->newest.width; row++) {
        for (int64_t column = 0; column < width; column++) {
            double sum = 0;
            for (int rank = 0; rank < m; rank++)
                sum += coupling(l, rank, row) * rows[l->ranking[rank] * width + column] /
                       (theta - l->thetas[rank]);
            squares += sum * sum;
        }
    }
    *ratio = sqrt(squares);
    return l->job->space.broadcast(l->job->space.group, ratio, 1);
}
