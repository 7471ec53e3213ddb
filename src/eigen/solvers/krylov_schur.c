#include "eigen/solvers/krylov_schur.h"

#include <string.h>

#include "linear/iteration.h"

enum { MOST_DRAWS = 8, MOST_DROPPED = 256 };

ritz_status krylov_schur_create(scope *s, monitor *m, const row_space *space, int most_locked,
                                int largest_size, krylov_schur *k)
{
    backend *b = space->backend;
    const int capacity = (int)least(space->global, (int64_t)most_locked + largest_size) + WIDEST_KRYLOV_BLOCK;
    const int64_t square = (int64_t)largest_size * (largest_size + WIDEST_KRYLOV_BLOCK);
    TRY(backend_require(b, sizeof(scalar) * (capacity + most_locked + 4.0) * (double)space->local,
                        "the Arnoldi basis"));
    *k = (krylov_schur){.monitor = m, .largest_size = largest_size};
    TRY(span_create(s, space, capacity, &k->v));
    TRY(schur_create(s, largest_size, &k->ritz));
    k->h = NEW(s, scalar, square);
    k->rotation = NEW(s, scalar, square);
    k->coupling = NEW(s, scalar, (int64_t)largest_size * WIDEST_KRYLOV_BLOCK);
    k->dropped = NEW(s, double complex, MOST_DROPPED);
    k->column = NEW(s, scalar, capacity);
    return s->status;
}

static int pitch(const krylov_schur *k)
{
    return k->largest_size + WIDEST_KRYLOV_BLOCK;
}

static scalar *entry(const krylov_schur *k, int64_t i, int64_t j)
{
    return k->h + j * pitch(k) + i;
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
    memset(k->h, 0, (size_t)k->largest_size * (size_t)pitch(k) * sizeof *k->h);
}

ritz_status krylov_schur_start(krylov_schur *k, const linear_operator *op, int width, block first)
{
    k->op = op;
    k->width = width;
    k->size = k->left_over = 0;
    k->norm = k->log_gamma = 0;
    k->dropped_count = width == 1 && !first.data ? 0 : -1;
    clear(k);
    if (first.data) {
        TRY(vector_add(1, first, 0, span_vector(&k->v, k->locked)));
        TRY(krylov_schur_adopt(k, k->locked));
    }
    for (int c = first.data != NULL; c < width; c++)
        TRY(draw_vector(k, k->locked + c));
    return RITZ_OK;
}

/* Makes column j of H, for a vector that has been projected along with its block. `along` has what that took.
 */
static ritz_status finish_column(krylov_schur *k, int j, int block_start, const scalar *along)
{
    const int own = k->locked + j + k->width, in_block = own - block_start;
    span newest = k->v;
    double before = 0, within = 0;
    newest.vectors = view_rows(k->v.vectors, block_start, k->width);
    TRY(span_orthonormalize_now(&newest, in_block, k->column));
    for (int i = 0; i < block_start; i++)
        before += scalar_abs_squared(along[i]);
    for (int i = 0; i <= in_block; i++)
        within += scalar_abs_squared(k->column[i]);
    memcpy(entry(k, 0, j), along + k->locked, (size_t)(block_start - k->locked) * sizeof *along);
    memcpy(entry(k, block_start - k->locked, j), k->column, (size_t)(in_block + 1) * sizeof *along);
    if (!isfinite(before + within))
        return FAIL(RITZ_BAD_INPUT, "a product with the matrix or its inverse is not finite");
    k->norm = larger(k->norm, sqrt(before + within));
    const double left = scalar_real(k->column[in_block]);
    if (left * left > larger(1e-4 * within, DBL_EPSILON * before))
        return RITZ_OK;
    /* So much has cancelled that the rounding along the basis shows. */
    TRY(orthonormalize_vector(k, own));
    *entry(k, own - k->locked, j) = 0;
    for (int i = k->locked; i <= own; i++)
        *entry(k, i - k->locked, j) += left * k->column[i];
    return k->column[own] == 0 ? draw_vector(k, own) : RITZ_OK;
}

static ritz_status extend_by_block(krylov_schur *k)
{
    LOCAL_SCOPE(temporary);
    const int first = k->locked + k->size, next = first + k->width;
    scalar *along = NEW(&temporary, scalar, (int64_t)k->width * next);
    TRY(temporary.status);
    TRY(span_apply(&k->v, first, k->width, k->op, next));
    TRY(span_project_block(&k->v, next, k->width, along));
    for (int64_t c = 0; c < k->width; c++)
        TRY(finish_column(k, k->size++, next, along + c * next));
    return RITZ_OK;
}

ritz_status krylov_schur_extend(krylov_schur *k)
{
    if (k->width > 1)
        return extend_by_block(k);
    const int j = k->size++, next = k->locked + j + 1;
    TRY(operator_apply(k->op, span_vector(&k->v, next - 1), span_vector(&k->v, next)));
    TRY(orthonormalize_vector(k, next));
    const bool has_room = next < k->v.space->global;
    double squares = 0;
    for (int i = 0; i <= j + has_room; i++) {
        *entry(k, i, j) = k->column[k->locked + i];
        squares += scalar_abs_squared(*entry(k, i, j));
    }
    k->norm = larger(k->norm, sqrt(squares));
    k->log_gamma += log(larger(scalar_abs(*entry(k, j + 1, j)), ROUNDING * k->norm));
    k->dropped_count = *entry(k, j + 1, j) == 0 ? -1 : k->dropped_count;
    return has_room && *entry(k, j + 1, j) == 0 ? draw_vector(k, next) : RITZ_OK;
}

bool krylov_schur_is_invariant(const krylov_schur *k)
{
    return scalar_abs(*entry(k, k->size, k->size - 1)) <= ROUNDING * k->norm;
}

ritz_status krylov_schur_analyse(krylov_schur *k, int sorted, schur_key key, const void *context)
{
    TRY(schur_compute(&k->ritz, k->h, pitch(k), k->size));
    krylov_schur_sort(k, sorted, key, context);
    return RITZ_OK;
}

void krylov_schur_sort(krylov_schur *k, int count, schur_key key, const void *context)
{
    schur_sort(&k->ritz, count, key, context);
    for (int64_t j = 0; j < k->size; j++) {
        for (int row = 0; row < k->width; row++) {
            scalar sum = 0;
            for (int64_t i = 0; i < k->size; i++)
                sum += *entry(k, k->size + row, i) * k->ritz.z[j * k->size + i];
            k->coupling[j * k->width + row] = sum;
        }
    }
}

/* log |p(z)|. A root before `first` counts as lying some way off. */
static double log_size_at(const krylov_schur *k, int first, double complex z)
{
    enum { FACTORS_A_LOGARITHM = 8 };
    const double radius = k->norm, near = 1e-4 * cabs(z) / radius;
    const int count = k->size + k->dropped_count;
    double sum = 0, product = 1;
    for (int i = 0; i < count; i++) {
        const double complex gap =
            (z - (i < k->size ? schur_value(&k->ritz, i) : k->dropped[i - k->size])) / radius;
        product *= larger(creal(gap) * creal(gap) + cimag(gap) * cimag(gap), i < first ? near * near : 0);
        if (i % FACTORS_A_LOGARITHM == 0 || i + 1 == count) {
            sum += log(product);
            product = 1;
        }
    }
    return sum / 2 + count * log(radius);
}

/* yᴴQ = p(μ) yᴴv / γ. With no root past the border, |p| is least on it: beside a root, or between two. */
double krylov_schur_hidden_share(const krylov_schur *k, int first, krylov_border border)
{
    enum { SAMPLES = 32 };
    const double edge = border.edge;
    if (k->dropped_count < 0 || !isfinite(edge) || !(border.side || edge > 0))
        return INFINITY;
    double lowest = INFINITY, bottom = 0, top = 0;
    for (int i = 0; i < k->size + k->dropped_count; i++) {
        const double complex root = i < k->size ? schur_value(&k->ritz, i) : k->dropped[i - k->size];
        const double depth = border.side ? border.side * (edge - creal(root)) : edge - cabs(root);
        if (i >= first && depth <= 0)
            return INFINITY;
        if (depth < 0.2 * (border.side ? k->norm : edge))
            lowest =
                fmin(lowest,
                     log_size_at(k, first, border.side ? edge + cimag(root) * I : edge / cabs(root) * root));
        bottom = smaller(bottom, cimag(root));
        top = larger(top, cimag(root));
    }
    for (int i = 0; i < SAMPLES; i++)
        lowest = fmin(lowest, log_size_at(k, first,
                                          border.side ? edge + (bottom + (top - bottom) * i / SAMPLES) * I
                                                      : edge * cexp(2 * M_PI * I * i / SAMPLES)));
    return exp(k->log_gamma - lowest);
}

static ritz_status rotate(krylov_schur *k, int count)
{
    schur_leading_vectors(&k->ritz, count, k->rotation);
    return span_rotate(&k->v, k->locked, k->size, k->rotation, count);
}

ritz_status krylov_schur_restart(krylov_schur *k, int count)
{
    k->dropped_count = k->dropped_count + k->size - count > MOST_DROPPED ? -1 : k->dropped_count;
    for (int i = count; i < k->size && k->dropped_count >= 0; i++)
        k->dropped[k->dropped_count++] = schur_value(&k->ritz, i);
    TRY(rotate(k, count));
    for (int c = 0; c < k->width; c++)
        TRY(vector_add(1, span_vector(&k->v, k->locked + k->size + c), 0,
                       span_vector(&k->v, k->locked + count + c)));
    clear(k);
    for (int64_t j = 0; j < count; j++) {
        memcpy(entry(k, 0, j), k->ritz.t + j * k->size, (size_t)least(count, j + 2) * sizeof *k->h);
        memcpy(entry(k, count, j), k->coupling + j * k->width, (size_t)k->width * sizeof *k->h);
    }
    k->size = count;
    return RITZ_OK;
}

ritz_status krylov_schur_lock(krylov_schur *k, int count)
{
    const int kept = k->width > 1 ? count : k->size;
    TRY(rotate(k, count > 0 ? kept : 0));
    k->locked += count;
    k->left_over = kept - count;
    k->size = 0;
    return RITZ_OK;
}
