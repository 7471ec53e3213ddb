#include "eigen/solvers/lobpcg.h"

#include <lapacke.h>
#include <string.h>

#include "base/arithmetic.h"
#include "vectors/orthonormalize.h"

enum { LARGEST_ON_HOST = 400, STEPS_BETWEEN_REFRESHES = 30, LEAST_PATIENCE = 500, MOST_DRAWS = 4 };

typedef struct {
    const lobpcg_request *request;
    monitor *monitor;
    int width;   /* of X */
    basis basis; /* X, P and W, in that order */
    basis image; /* K times that; it has no room if products are cheap */
    orthonormalizer orthonormalizer;
    block packed, product;
    int pitch;
    scalar *projection; /* sign · K on the basis: the upper triangle, with rows `pitch` apart */
    scalar *work;       /* two such squares */
    double *keys, *values;
    double *lengths, *mass_lengths; /* of Kx − λMx, and of Mx */
    int converged;
    double excess; /* of the first vector that has not converged: its residual over what is allowed */
} iteration;

static bool keeps_image(const iteration *it)
{
    return it->image.storage.width > 0;
}

/* Appends what is new in the orthonormalizer's block. */
static ritz_status extend(iteration *it)
{
    orthonormalizer *o = &it->orthonormalizer;
    const int first = it->basis.size;
    int added = 0;
    TRY(orthonormalize_and_append(o, 0, it->work, &added));
    if (added == 0)
        return RITZ_OK;
    const block product = block_reshape(it->product, added),
                fresh = added == o->x.width ? o->x : block_reshape(it->packed, added);
    if (added < o->x.width)
        TRY(block_copy(block_columns(it->basis.storage, first, added), fresh));
    TRY(operator_apply(it->request->stiffness, fresh, product));
    if (keeps_image(it))
        TRY(block_copy(product, block_columns(it->image.storage, first, added)));
    TRY(block_inner(basis_vectors(&it->basis), product, it->work));
    for (int64_t i = 0; i < it->basis.size; i++)
        for (int64_t j = 0; j < added; j++)
            it->projection[i * it->pitch + first + j] = it->request->sign * it->work[i * added + j];
    return RITZ_OK;
}

static ritz_status extend_by(iteration *it, block x)
{
    orthonormalizer_reshape(&it->orthonormalizer, x.width);
    TRY(block_copy(x, it->orthonormalizer.x));
    return extend(it);
}

static ritz_status begin(iteration *it)
{
    orthonormalizer *o = &it->orthonormalizer;
    if (it->request->start.width > 0)
        TRY(extend_by(it, it->request->start));
    for (int draw = 0; draw < MOST_DRAWS && it->basis.size < it->width; draw++) {
        orthonormalizer_reshape(o, it->width - it->basis.size);
        TRY(block_random(monitor_next_seed(it->monitor), -1, 1, o->x));
        TRY(extend(it));
    }
    it->width = it->basis.size;
    return RITZ_OK;
}

/* Rounding builds up in the projection and the image, which are only ever rotated. */
static ritz_status refresh(iteration *it)
{
    const int size = it->basis.size;
    it->basis.size = 0;
    for (int first = 0; first < size; first += it->width)
        TRY(extend_by(it, block_columns(it->basis.storage, first, (int)least(it->width, size - first))));
    return RITZ_OK;
}

/* Row i of `z` becomes the coefficients of Ritz vector i. */
static ritz_status diagonalize(const iteration *it, scalar *z)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = it->packed.space;
    const int64_t size = it->basis.size;
    const size_t bytes = (size_t)(size * size) * sizeof *z;
    backend host = backend_cpu(NULL), *b = size > LARGEST_ON_HOST ? space->backend : &host;
    const view h = view_create(b, &temporary, size, size);
    TRY(temporary.status);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++) {
            z[i * size + j] = j < i ? 0 : it->projection[i * it->pitch + j];
            if (!scalar_is_finite(z[i * size + j]))
                return FAIL(RITZ_BAD_INPUT, "a product with the matrix is not finite");
        }
    TRY(backend_upload(b, z, h.data, bytes));
    TRY(KERNEL(b, symmetric_eigen, h, true, it->keys));
    TRY(backend_download(b, h.data, z, bytes));
    for (int64_t p = 0; p < size * size; p++)
        z[p] = scalar_conj(z[p]);
    TRY(space->broadcast(space->group, it->keys, size));
    return space->broadcast(space->group, (double *)z, SCALAR_PARTS * size * size);
}

/* The moves of the active vectors, as orthonormal rows of coefficients on the Ritz vectors that are dropped.
 */
static ritz_status find_moves(const iteration *it, view z, view moves)
{
    LOCAL_SCOPE(temporary);
    backend host = backend_cpu(NULL);
    const int count = (int)moves.rows, dropped = (int)moves.columns;
    scalar *reflectors = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    TRY(KERNEL(&host, gemm, 1, AS_IS, view_part(z, it->converged, count, it->width, dropped), TRANSPOSED,
               view_part(z, it->width, dropped, it->width, dropped), 0, moves));
    if (SCALAR_LAPACK(geqrf)(LAPACK_COL_MAJOR, dropped, count, moves.data, dropped, reflectors) != 0 ||
        REAL_OR_COMPLEX(LAPACKE_dorgqr, LAPACKE_zungqr)(LAPACK_COL_MAJOR, dropped, count, count, moves.data,
                                                        dropped, reflectors) != 0)
        return FAIL(RITZ_LIBRARY_ERROR, "LAPACK could not orthonormalize the moves of LOBPCG");
    return RITZ_OK;
}

static void project_anew(const iteration *it, view moves)
{
    memset(it->projection, 0, (size_t)it->pitch * (size_t)it->pitch * sizeof *it->projection);
    for (int64_t i = 0; i < it->width; i++)
        it->projection[i * it->pitch + i] = it->keys[i];
    for (int64_t i = 0; i < moves.rows; i++)
        for (int64_t j = i; j < moves.rows; j++)
            for (int64_t p = 0; p < moves.columns; p++)
                it->projection[(it->width + i) * it->pitch + it->width + j] +=
                    scalar_conj(moves.data[i * moves.stride + p]) * it->keys[it->width + p] *
                    moves.data[j * moves.stride + p];
}

/* Leaves the new X and P as the basis. */
static ritz_status rayleigh_ritz(iteration *it)
{
    LOCAL_SCOPE(temporary);
    backend host = backend_cpu(NULL);
    const int size = it->basis.size, dropped = size - it->width;
    const int moving = (int)least(it->width - it->converged, dropped), kept = it->width + moving;
    const view z = view_packed(it->work, size, size), moves = view_create(&host, &temporary, moving, dropped);
    const view rotation = view_packed(it->work + (int64_t)size * size, size, kept);
    TRY(temporary.status);
    TRY(diagonalize(it, z.data));
    TRY(KERNEL(&host, gather, FLIPPED, z, NULL, view_part(rotation, 0, size, 0, it->width)));
    if (moving > 0) {
        TRY(find_moves(it, z, moves));
        TRY(KERNEL(&host, gemm, 1, FLIPPED, view_rows(z, it->width, dropped), FLIPPED, moves, 0,
                   view_part(rotation, 0, size, it->width, moving)));
    }
    project_anew(it, moves);
    for (int c = 0; c < it->width; c++)
        it->values[c] = it->request->sign * it->keys[c];
    TRY(basis_rotate(&it->basis, size, rotation.data, kept));
    it->basis.size = kept;
    return keeps_image(it) ? basis_rotate(&it->image, size, rotation.data, kept) : RITZ_OK;
}

/* As in verification, a value that is zero to rounding is judged on the scale of the nearest that is not. */
static double scale_of(const iteration *it, int c)
{
    const double zero = ROUNDING * it->request->least_row;
    double nearest = it->request->scale_of_zero;
    for (int other = 0; other < it->width; other++)
        if (fabs(it->values[other]) > zero)
            nearest = fmin(nearest, fabs(it->values[other]));
    return fabs(it->values[c]) > zero ? fabs(it->values[c]) : nearest;
}

/* An eigenvector below the boundary would have begun with about 1/√n of the random vectors, and gained since.
 * Yet it makes up at most residual / distance of this one. */
static double allowed_beyond(const iteration *it, int c)
{
    const double boundary = c > 0 ? it->keys[c - 1] : it->request->boundary;
    return (it->keys[c] - boundary) / (1e3 * sqrt((double)it->packed.space->global));
}

static double excess_of(const iteration *it, int c)
{
    const lobpcg_request *r = it->request;
    double allowed = 0.9 * r->tolerance * scale_of(it, c);
    if (r->absolute_tolerance > 0 && c < most(r->wanted, 1))
        allowed = fmin(allowed, 0.9 * r->absolute_tolerance / it->mass_lengths[c]);
    if (c == r->wanted)
        allowed = larger(allowed, allowed_beyond(it, c));
    return it->lengths[c] / it->mass_lengths[c] / larger(allowed, 8 * DBL_EPSILON * r->largest_row);
}

static int needed(const iteration *it)
{
    return (int)least(it->width, it->request->wanted + it->request->looks_further);
}

/* A residual's part along the locked vectors is their error, which no step can mend. */
static ritz_status leave_out_locked(const iteration *it, block residuals)
{
    const orthonormalizer *o = &it->orthonormalizer;
    const block along = block_reshape(it->packed, residuals.width);
    if (o->locked->size == 0)
        return RITZ_OK;
    TRY(block_inner(basis_vectors(o->locked), residuals, o->coefficients));
    TRY(block_combine(1, basis_vectors(o->locked), o->coefficients, 0, along));
    if (o->mass)
        TRY(operator_apply(o->mass, along, o->mass_x));
    return block_add(-1, o->mass ? o->mass_x : along, 1, residuals);
}

/* Of the vectors from `first` on. Their residuals are left in `product`. */
static ritz_status measure(iteration *it, int first)
{
    const int count = it->width - first;
    orthonormalizer *o = &it->orthonormalizer;
    double *lengths = it->lengths + first, *mass_lengths = it->mass_lengths + first;
    orthonormalizer_reshape(o, count);
    it->product = block_reshape(it->product, count);
    TRY(block_copy(block_columns(it->basis.storage, first, count), o->x));
    TRY(keeps_image(it) ? block_copy(block_columns(it->image.storage, first, count), it->product)
                        : operator_apply(it->request->stiffness, o->x, it->product));
    if (o->mass)
        TRY(operator_apply(o->mass, o->x, o->mass_x));
    for (int c = 0; c < count; c++)
        lengths[c] = -it->values[first + c];
    TRY(block_add_scaled_columns(orthonormalizer_mass_x(o), lengths, 1, it->product));
    TRY(block_dots(orthonormalizer_mass_x(o), orthonormalizer_mass_x(o), mass_lengths));
    TRY(leave_out_locked(it, it->product));
    TRY(block_dots(it->product, it->product, lengths));
    for (int c = 0; c < count; c++) {
        lengths[c] = sqrt(lengths[c]);
        mass_lengths[c] = sqrt(mass_lengths[c]);
    }
    for (it->converged = first; it->converged < needed(it); it->converged++)
        if (!((it->excess = excess_of(it, it->converged)) <= 1))
            break;
    return RITZ_OK;
}

static ritz_status add_directions(iteration *it)
{
    orthonormalizer *o = &it->orthonormalizer;
    const int active = it->width - it->converged;
    block residuals = it->product;
    if (active < residuals.width) {
        residuals = block_reshape(it->packed, active);
        TRY(block_copy(block_columns(it->product, it->product.width - active, active), residuals));
    }
    orthonormalizer_reshape(o, active);
    TRY(operator_apply(it->request->preconditioner, residuals, o->x));
    return extend(it);
}

typedef struct {
    int converged;
    double excess;
    int64_t step;
} milestone;

/* Residuals do not fall at every step, and without a preconditioner they may rest for long. */
static bool has_stalled(const iteration *it, int64_t step, milestone *best)
{
    if (it->converged > best->converged ||
        (it->converged == best->converged && it->excess < best->excess / 2))
        *best = (milestone){it->converged, it->excess, step};
    return step - best->step > most(LEAST_PATIENCE, 2 * best->step);
}

static ritz_status iterate(iteration *it)
{
    const lobpcg_request *r = it->request;
    milestone best = {.excess = INFINITY};
    for (int64_t step = 1;; step++) {
        TRY(rayleigh_ritz(it));
        /* Those that had converged may have been turned, or passed by a new value. */
        const int first = step % 4 == 0 ? 0 : it->converged;
        TRY(measure(it, first));
        if (first > 0 && it->converged == needed(it))
            TRY(measure(it, 0));
        r->watch(r->state, it->values, it->lengths);
        if (it->converged == needed(it) || it->monitor->stop != RITZ_OK || has_stalled(it, step, &best))
            return RITZ_OK;
        const int size = it->basis.size;
        TRY(add_directions(it));
        if (it->basis.size == size && size == it->width)
            return RITZ_OK;
        if (step % STEPS_BETWEEN_REFRESHES == 0)
            TRY(refresh(it));
        monitor_step(it->monitor, r->wanted > 0 ? it->converged : it->monitor->converged);
    }
}

ritz_status lobpcg_solve(monitor *m, const lobpcg_request *request, block x, lobpcg_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    iteration it = {.request = request, .monitor = m, .width = x.width, .pitch = 3 * x.width};
    const int64_t square = (int64_t)it.pitch * it.pitch;
    double **const arrays[] = {&it.keys, &it.values, &it.lengths, &it.mass_lengths};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(&temporary, double, it.pitch);
    it.projection = NEW_ZEROS(&temporary, scalar, square);
    it.work = NEW(&temporary, scalar, 2 * square);
    it.packed = block_create(&temporary, x.space, x.width);
    it.product = block_create(&temporary, x.space, x.width);
    TRY(basis_create(&temporary, x.space, it.pitch, &it.basis));
    TRY(basis_create(&temporary, x.space, request->products_are_cheap ? 0 : it.pitch, &it.image));
    TRY(orthonormalizer_create(&temporary, request->mass, request->locked, &it.basis, x.width,
                               &it.orthonormalizer));
    TRY(begin(&it));
    if (it.width == 0 && request->locked->size == 0)
        return FAIL(RITZ_BAD_INPUT, "the mass matrix is not positive definite");
    if (it.width > 0)
        TRY(iterate(&it));
    *outcome = (lobpcg_outcome){.count = it.width,
                                .converged = it.converged,
                                .next_key = it.width > request->wanted ? it.keys[request->wanted] : INFINITY,
                                .is_finished = it.converged == needed(&it) && it.width >= request->wanted};
    return block_copy(block_columns(it.basis.storage, 0, it.width), block_columns(x, 0, it.width));
}
