/* GMRES, preconditioned from the right. The backend builds the basis and the Hessenberg matrix by itself, and
 * the host rotates the new columns whenever it polls. A run is one cycle. */
#include "backend/kernels/krylov_sweeps.h"
#include "base/arithmetic.h"
#include "linear/iteration.h"

enum { SUM, PLAIN_COUNT, PRECONDITIONED = PLAIN_COUNT, COUNT };
enum { LARGEST_GROWN_RESTART = 480 };

/* A cycle that leaves more of the residual than this asks for a larger basis. */
static const double slow_cycle = 0.3;

typedef struct gmres {
    scope *memory;
    int size, largest_size, queued;
    bool was_slow;
    span basis;
    scalar *columns;  /* on the backend, each of size + 1 */
    scalar *triangle; /* the same on the host, rotated */
    scalar *cosines, *sines, *right_side, *solution;
} gmres;

static ritz_status reserve(const iteration *it, gmres *g, int size)
{
    backend *b = it->space->backend;
    const int64_t entries = (int64_t)size * (size + 1);
    scope_close(g->memory);
    g->size = 0;
    TRY(backend_require(b, sizeof(scalar) * (size + 1.0) * ((double)it->space->local + size),
                        "the basis of GMRES"));
    TRY(span_create(g->memory, it->space, size + 1, &g->basis));
    g->columns = NEW_ON(b, g->memory, scalar, entries);
    g->triangle = NEW(g->memory, scalar, entries);
    scalar **const arrays[] = {&g->cosines, &g->sines, &g->right_side, &g->solution};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(g->memory, scalar, size + 1);
    TRY(g->memory->status);
    g->size = size;
    return KERNEL(b, fill, 0, 0, view_packed(g->columns, size, size + 1));
}

static ritz_status create(iteration *it)
{
    backend *b = it->space->backend;
    double available = 0;
    TRY(backend_available(b, &available));
    gmres *g = NEW_ZEROS(it->memory, gmres, 1);
    scope *memory = scope_child(it->memory);
    TRY(it->memory->status);
    double crowding =
        2 * sizeof(scalar) * (double)it->space->local / available; /* a basis may take half of what is free */
    TRY(it->space->max(it->space->group, &crowding, 1));
    const int64_t fitting = (int64_t)larger(2, fmin(LARGEST_GROWN_RESTART, 1 / crowding));
    g->memory = memory;
    g->largest_size = (int)least(it->space->global, it->restart > 0 ? it->restart : fitting);
    it->gmres = g;
    return RITZ_OK;
}

bool gmres_may_grow(const iteration *it)
{
    return it->gmres && it->gmres->size < it->gmres->largest_size;
}

static ritz_status start(iteration *it)
{
    if (!it->gmres)
        TRY(create(it));
    gmres *g = it->gmres;
    const int first = it->restart > 0 ? it->restart : FIRST_RESTART;
    if (g->size == 0 || (g->was_slow && gmres_may_grow(it)))
        TRY(reserve(it, g, (int)least(g->largest_size, most(first, 2 * g->size))));
    g->queued = 0;
    g->was_slow = false;
    g->right_side[0] = it->norm;
    it->room = g->size;
    return vector_add(1 / it->norm, it->r, 0, span_vector(&g->basis, 0));
}

enum { PRECONDITION, MULTIPLY, ORTHOGONALIZE, STAGES };

static ritz_status step(iteration *it, int stage)
{
    gmres *g = it->gmres;
    const int j = g->queued;
    const block newest = span_vector(&g->basis, j), z = it->precond ? it->work[PRECONDITIONED] : newest;
    if (stage == PRECONDITION)
        return iteration_ask(it, it->precond, newest, z);
    if (stage == MULTIPLY)
        return iteration_ask(it, it->a, z, span_vector(&g->basis, j + 1));
    g->queued++;
    return span_orthonormalize(&g->basis, j + 1, g->columns + (int64_t)j * (g->size + 1));
}

static void take_column(gmres *g, krylov_scalars *s)
{
    const int64_t j = s->steps;
    scalar *h = g->triangle + j * (g->size + 1);
    double length = 0;
    for (int64_t i = 0; i < j; i++) {
        const scalar upper = scalar_conj(g->cosines[i]) * h[i] + g->sines[i] * h[i + 1];
        h[i + 1] = g->cosines[i] * h[i + 1] - g->sines[i] * h[i];
        h[i] = upper;
        length = hypot(length, scalar_abs(upper));
    }
    const double diagonal = hypot(scalar_abs(h[j]), scalar_abs(h[j + 1]));
    if (!(diagonal > 16 * DBL_EPSILON * length)) { /* A maps some vector of the basis to nothing */
        s->outcome = KRYLOV_BREAKDOWN;
        return;
    }
    g->cosines[j] = h[j] / diagonal;
    g->sines[j] = h[j + 1] / diagonal;
    h[j] = diagonal;
    g->right_side[j + 1] = -g->sines[j] * g->right_side[j];
    g->right_side[j] *= scalar_conj(g->cosines[j]);
    record_step(s, scalar_abs(g->right_side[j + 1]));
}

static ritz_status poll(iteration *it)
{
    gmres *g = it->gmres;
    krylov_scalars *s = &it->scalars;
    const int64_t pitch = g->size + 1, first = s->steps * pitch;
    TRY(backend_download(it->space->backend, g->columns + first, g->triangle + first,
                         (size_t)(g->queued * pitch - first) * sizeof *g->triangle));
    while (s->steps < g->queued && s->outcome == KRYLOV_RUNNING)
        take_column(g, s);
    if (s->outcome == KRYLOV_RUNNING && s->steps == g->size) {
        s->outcome = KRYLOV_FULL;
        g->was_slow = scalar_abs(g->right_side[g->size]) > slow_cycle * it->norm;
    }
    return RITZ_OK;
}

static ritz_status correct(iteration *it, block x, block y)
{
    const gmres *g = it->gmres;
    const int count = (int)it->scalars.steps;
    const int64_t pitch = g->size + 1;
    if (count == 0)
        return vector_add(1, x, 0, y);
    for (int i = count - 1; i >= 0; i--) {
        scalar sum = g->right_side[i];
        for (int j = i + 1; j < count; j++)
            sum -= g->triangle[j * pitch + i] * g->solution[j];
        g->solution[i] = sum / g->triangle[i * pitch + i];
    }
    const block d = it->work[it->precond ? PRECONDITIONED : SUM];
    TRY(span_combine(&g->basis, 0, count, g->solution, it->work[SUM]));
    TRY(iteration_precondition(it, it->work[SUM], d));
    return vector_combine(1, x, 1, d, 0, y);
}

const linear_method gmres_method = {"gmres", PLAIN_COUNT, COUNT, start, STAGES, step, poll, correct};
