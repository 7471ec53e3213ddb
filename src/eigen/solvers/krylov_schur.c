#include "eigen/solvers/krylov_schur.h"

#include <string.h>

#include "linear/iteration.h"

enum { MOST_DRAWS = 8 };

ritz_status krylov_schur_create(scope *s, monitor *m, const row_space *space, int most_locked,
                                int largest_size, krylov_schur *k)
{
    backend *b = space->backend;
    const int capacity = (int)least(space->global, (int64_t)most_locked + largest_size) + 1;
    const int64_t square = (int64_t)largest_size * (largest_size + 1);
    TRY(backend_require(b, sizeof(scalar) * (capacity + most_locked + 4.0) * (double)space->local,
                        "the Arnoldi basis"));
    *k = (krylov_schur){.monitor = m, .largest_size = largest_size};
    TRY(span_create(s, space, capacity, &k->v));
    TRY(schur_create(s, largest_size, &k->ritz));
    k->h = NEW(s, scalar, square);
    k->rotation = NEW(s, scalar, square);
    k->coupling = NEW(s, scalar, largest_size);
    k->column = NEW(s, scalar, capacity);
    return s->status;
}

static scalar *entry(const krylov_schur *k, int64_t i, int64_t j)
{
    return k->h + j * (k->largest_size + 1) + i;
}

static ritz_status orthonormalize_vector(krylov_schur *k, int j)
{
    TRY(span_orthonormalize_now(&k->v, j, k->column));
    if (!scalar_is_finite(k->column[j]))
        return FAIL(RITZ_BAD_INPUT, "a product with the matrix or its inverse is not finite");
    return RITZ_OK;
}

static ritz_status draw_vector(krylov_schur *k, int j)
{
    for (int draw = 0; draw < MOST_DRAWS; draw++) {
        TRY(block_random(monitor_next_seed(k->monitor), -1, 1, span_vector(&k->v, j)));
        TRY(orthonormalize_vector(k, j));
        if (k->column[j] != 0)
            return RITZ_OK;
    }
    return FAIL(RITZ_LIBRARY_ERROR, "the Arnoldi basis has lost its orthogonality");
}

ritz_status krylov_schur_adopt(krylov_schur *k, int j)
{
    TRY(orthonormalize_vector(k, j));
    return k->column[j] != 0 ? RITZ_OK : draw_vector(k, j);
}

static void clear(krylov_schur *k)
{
    memset(k->h, 0, (size_t)k->largest_size * (size_t)(k->largest_size + 1) * sizeof *k->h);
}

ritz_status krylov_schur_start(krylov_schur *k, const linear_operator *op, block first)
{
    k->op = op;
    k->size = k->left_over = 0;
    k->norm = 0;
    clear(k);
    if (!first.data)
        return draw_vector(k, k->locked);
    TRY(vector_add(1, first, 0, span_vector(&k->v, k->locked)));
    return krylov_schur_adopt(k, k->locked);
}

ritz_status krylov_schur_extend(krylov_schur *k)
{
    const int j = k->size++, next = k->locked + j + 1;
    TRY(operator_apply(k->op, span_vector(&k->v, next - 1), span_vector(&k->v, next)));
    TRY(orthonormalize_vector(k, next));
    const bool has_room = next < k->v.space->global;
    double length = 0;
    for (int i = 0; i <= j + has_room; i++) {
        *entry(k, i, j) = k->column[k->locked + i];
        length = hypot(length, scalar_abs(*entry(k, i, j)));
    }
    k->norm = larger(k->norm, length);
    return has_room && *entry(k, j + 1, j) == 0 ? draw_vector(k, next) : RITZ_OK;
}

bool krylov_schur_is_invariant(const krylov_schur *k)
{
    return scalar_abs(*entry(k, k->size, k->size - 1)) <= ROUNDING * k->norm;
}

ritz_status krylov_schur_analyse(krylov_schur *k, schur_key key, const void *context)
{
    TRY(schur_compute(&k->ritz, k->h, k->largest_size + 1, k->size));
    schur_sort(&k->ritz, key, context);
    for (int64_t j = 0; j < k->size; j++) {
        k->coupling[j] = 0;
        for (int64_t i = 0; i < k->size; i++)
            k->coupling[j] += *entry(k, k->size, i) * k->ritz.z[j * k->size + i];
    }
    return RITZ_OK;
}

static ritz_status rotate(krylov_schur *k, int count)
{
    schur_leading_vectors(&k->ritz, count, k->rotation);
    return span_rotate(&k->v, k->locked, k->size, k->rotation, count);
}

ritz_status krylov_schur_restart(krylov_schur *k, int count)
{
    TRY(rotate(k, count));
    TRY(vector_add(1, span_vector(&k->v, k->locked + k->size), 0, span_vector(&k->v, k->locked + count)));
    clear(k);
    for (int64_t j = 0; j < count; j++) {
        memcpy(entry(k, 0, j), k->ritz.t + j * k->size, (size_t)least(count, j + 2) * sizeof *k->h);
        *entry(k, count, j) = k->coupling[j];
    }
    k->size = count;
    return RITZ_OK;
}

ritz_status krylov_schur_lock(krylov_schur *k, int count)
{
    TRY(rotate(k, count > 0 ? k->size : 0));
    k->locked += count;
    k->left_over = k->size - count;
    k->size = 0;
    return RITZ_OK;
}
