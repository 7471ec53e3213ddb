#include "eigen/plan/plan.h"

enum {
    WIDEST_BLOCK = 64,
    PROBE_WIDTH = 4,
    SOLVE_BLOCKS = 8, /* that a sparse solve works in */
    LEAST_POLYNOMIAL_ORDER = 30000,
    LONGEST_POLYNOMIAL_ROW = 128,
    ARNOLDI_PRODUCTS = 500
};

bool plan_takes_polynomial(const plan_facts *f)
{
    return f->storage == STORED_SPARSE && goal_is_at_an_end(&f->goal) && f->mass == MASS_NONE &&
           !f->confining_start && f->order >= LEAST_POLYNOMIAL_ORDER &&
           f->entries <= LONGEST_POLYNOMIAL_ROW * f->order;
}

/* Of verification, and of the newest blocks. */
static double columns_beside_basis(const plan_facts *f, int width)
{
    return 4 * fmin(f->goal.count, f->chunk_width) + 6 * width;
}

static double columns_of_verifying(const plan_facts *f)
{
    return (2 + SOLVE_BLOCKS) * fmin(f->goal.count, f->chunk_width) + f->goal.count;
}

/* The found vectors are formed between two solves. */
static double columns_beside_short_basis(const plan_facts *f, int64_t width)
{
    return (double)(7 * width + most(f->goal.count, SOLVE_BLOCKS * width));
}

static int64_t shortest_capacity(int wanted, int64_t width)
{
    return 13 * (int64_t)wanted / 10 + 6 * width;
}

static lanczos_shape fit_to_memory(const plan_facts *f, int wanted, int least_width, lanczos_shape shape)
{
    const double columns = 0.9 * f->free_bytes / (sizeof(scalar) * (double)f->local_rows);
    if (shape.capacity + 7 * shape.width + columns_of_verifying(f) <= columns)
        return shape;
    int64_t width = shape.width;
    if (columns - columns_beside_short_basis(f, width) < (double)shortest_capacity(wanted, width))
        width = most(1, least(width, most(least_width, (width + 1) / 2)));
    const int64_t fitting = (int64_t)fmax(columns - columns_beside_short_basis(f, width), 0);
    return (lanczos_shape){
        (int)width,
        (int)least(shape.capacity, round_up(most(shortest_capacity(wanted, width), fitting), width)), true};
}

/* A solve then costs less than keeping its result orthogonal. */
static bool has_light_factor(const plan_facts *f)
{
    enum { LIGHT_ROW = 100 };
    return !f->machine.tuning->queues_work && f->machine.threads <= 4 && f->factor.is_measured &&
           f->factor.cost.entries < LIGHT_ROW * (double)f->order;
}

lanczos_shape plan_lanczos(const plan_facts *f, bool inverted, int wanted, int least_width, int found)
{
    /* A wider block needs more vectors in all, but reads the factor or the dense matrix less often. */
    const bool costly = inverted || f->storage == STORED_DENSE,
               by_polynomial = !inverted && plan_takes_polynomial(f);
    int64_t width = (int64_t)f->machine.tuning->lanczos_width *
                    (wanted <= 8    ? 1
                     : wanted <= 48 ? 2
                                    : 4) *
                    (costly ? 2 / SCALAR_PARTS : 1);
    if (inverted && has_light_factor(f))
        width = least(width, f->order < LEAST_POLYNOMIAL_ORDER && wanted <= 128 ? 4 : 8);
    if (by_polynomial && wanted > 16)
        width = most(width, f->machine.tuning->polynomial_width);
    if (!costly && found >= f->goal.count)
        width = least(width, PROBE_WIDTH);
    const int64_t room = most(1, f->order - found);
    width = most(1, least(room, most(width, least(least_width, WIDEST_BLOCK))));
    if (f->confining_start > 0)
        width = least(width, f->confining_start);
    const int64_t capacity =
        inverted ? 5 * (int64_t)wanted / 2 + (wanted > 48 ? f->machine.tuning->long_basis_blocks : 20) * width
                 : 2 * (int64_t)wanted + (by_polynomial ? (width < 16 ? 14 : 8) * width : 24 * width);
    const lanczos_shape shape = {(int)width, (int)least(room, round_up(capacity, width)), false};
    return inverted ? fit_to_memory(f, wanted, least_width, shape) : shape;
}

filter_shape plan_filter(const plan_facts *f)
{
    const int64_t k = f->goal.count,
                  vectors = round_up(k + most(k / 4, 16), f->machine.tuning->filter_granule);
    const int widest = f->storage == STORED_DENSE ? 512 : f->machine.tuning->filter_chunk;
    return (filter_shape){(int)least(vectors, f->order), (int)least(vectors, widest)};
}

/* Extra vectors speed up the last wanted ones. They would be random, so a confining start has none. */
int plan_lobpcg_width(const plan_facts *f)
{
    return (int)least(f->order, f->goal.count + (f->confining_start ? 0 : most(f->goal.count / 8, 2)));
}

/* A sparse solve reads the whole factor, for one vector as for several. A block needs a longer basis. */
int plan_arnoldi_width(const plan_facts *f)
{
    enum { LEAST_ORDER = 2000 };
    const int width = f->goal.count > 16 * (f->machine.tuning->queues_work ? 1 : 4) ? 8 : 4;
    const double basis =
        sizeof(scalar) * (double)f->local_rows * (1 + f->is_quadratic) * (5 * f->goal.count + 20 * width);
    return f->has_entries && !f->has_shifted_inverse && f->start_count == 0 && f->order >= LEAST_ORDER &&
                   (f->goal.count > 1 || f->is_quadratic) && 4 * basis < f->free_bytes
               ? width
               : 1;
}

int plan_few_vectors(const plan_facts *f)
{
    enum { FEWEST = 16, USUAL = 64, MOST = 4096 };
    const double vector = sizeof(scalar) * (double)f->local_rows;
    return (int)fmax(FEWEST, fmin(MOST, fmin(f->free_bytes / 4, larger(USUAL * vector, 0x1p31)) / vector));
}

/* On average half of these steps are wasted. Tests take about as long in all as that. */
int plan_few_steps(const plan_facts *f, int taken)
{
    const double test = 3e-6 + (f->goal.count > 4 ? 2e-7 : 1e-7) * taken;
    const double step =
        plan_plain_step_seconds(f) + (f->storage == STORED_NOWHERE ? 1e-5 + 1e-8 * (double)f->order : 0);
    const double steps = fmin(sqrt(2 * larger(taken, 16) * test / step), 8 + taken / 8.0);
    return (int)fmax(f->machine.tuning->queues_work ? 8 : 1 + (taken > 1),
                     taken == 0 && f->start_count > 0 ? 0 : steps);
}

bool plan_few_orthogonalizes(const plan_facts *f, bool has_outliers)
{
    enum { CACHED_ENTRIES = 1 << 20 };
    return !f->machine.tuning->queues_work &&
           (f->storage == STORED_DENSE ||
            (has_outliers && (f->storage == STORED_NOWHERE || f->order * f->goal.count <= CACHED_ENTRIES)));
}

bool plan_takes_slices(const plan_facts *f)
{
    return f->goal.which == RITZ_INTERVAL || (goal_is_at_an_end(&f->goal) && !f->confining_start &&
                                              f->goal.count > 5 * f->machine.tuning->slice_values / 2);
}

ritz_method plan_dense_method(const plan_facts *f, ritz_method chosen)
{
    if (chosen == RITZ_METHOD_JACOBI || chosen == RITZ_METHOD_TWO_STAGE)
        return chosen;
    return f->order >= f->machine.tuning->least_two_stage_order ? RITZ_METHOD_TWO_STAGE : RITZ_METHOD_DENSE;
}

product_counts plan_products(const plan_facts *f, ritz_method method)
{
    if (method == RITZ_METHOD_ARNOLDI)
        return (product_counts){1, ARNOLDI_PRODUCTS, 0};
    if (method == RITZ_METHOD_LOBPCG)
        return (product_counts){plan_lobpcg_width(f), 2 * LOBPCG_STEPS, 4 * LOBPCG_STEPS};
    if (method == RITZ_METHOD_CHEBYSHEV) {
        const filter_shape shape = plan_filter(f);
        const double products = 30.0 * shape.vectors / shape.chunk;
        return (product_counts){shape.chunk, products, products};
    }
    const bool inverted = method != RITZ_METHOD_LANCZOS;
    const lanczos_shape shape = plan_lanczos(f, inverted, f->goal.count, 0, 0);
    const double steps =
        method == RITZ_METHOD_DENSE ? 0 : (inverted ? 1.0 : 3.0) * shape.capacity / shape.width;
    return (product_counts){shape.width, inverted ? 1 : steps, 1 + 2 * steps};
}

product_counts plan_first_products(const plan_facts *f, const plan *p)
{
    enum { PLAIN_PRODUCTS = 100 };
    return p->strategies[0] == PLAIN_LANCZOS ? (product_counts){1, PLAIN_PRODUCTS * sqrt(f->goal.count), 0}
                                             : plan_products(f, p->method);
}

/* In matrices of the full order. */
static double dense_copies(const plan_facts *f, ritz_method method)
{
    if (f->goal.which == RITZ_ALL && f->values_only && f->mass == MASS_NONE)
        return method == RITZ_METHOD_JACOBI ? 2 : 1;
    return (method == RITZ_METHOD_TWO_STAGE ? REAL_OR_COMPLEX(2, 2.25) : 3) + (f->mass != MASS_NONE) +
           f->goal.count / (double)f->order;
}

double plan_bytes(const plan_facts *f, ritz_method method)
{
    const double n = (double)f->order, k = f->goal.count, column = sizeof(scalar) * (double)f->local_rows;
    const bool inverted = method != RITZ_METHOD_LANCZOS;
    if (method_is_dense(method))
        return column * n * dense_copies(f, plan_dense_method(f, method));
    if (method == RITZ_METHOD_CHEBYSHEV)
        return column *
               (plan_filter(f).vectors + larger(7 * plan_filter(f).chunk, k + columns_beside_basis(f, 0)));
    if (method ==
        RITZ_METHOD_LOBPCG) /* a multigrid hierarchy takes some three times the room of its matrix */
        return column * (f->storage == STORED_SPARSE ? 10 : 13) * plan_lobpcg_width(f) +
               (f->storage == STORED_SPARSE
                    ? 36.0 * SCALAR_FLOPS * (double)f->entries / (double)most(f->machine.ranks, 1)
                    : 0);
    const int wanted =
        inverted && plan_takes_slices(f) ? (int)fmin(k, 2 * f->machine.tuning->slice_values) : f->goal.count;
    const lanczos_shape shape = plan_lanczos(f, inverted, wanted, 0, 0);
    const double projected = 4.0 * sizeof(scalar) * shape.capacity * shape.capacity;
    if (shape.is_short)
        return projected + column * larger(shape.capacity + columns_beside_short_basis(f, shape.width),
                                           k + columns_of_verifying(f));
    /* Room for a probe's guards is made beside the old storage. */
    const double found = !inverted && plan_takes_polynomial(f) ? 2.25 * k + 1.25 * MOST_GUARDS : k;
    return column * (larger(shape.capacity + columns_beside_basis(f, shape.width), k) + found) + projected;
}

double plan_first_bytes(const plan_facts *f, const plan *p)
{
    return f->structure == STRUCTURE_GENERAL
               ? 0
               : plan_bytes_with_short_basis(f, p->method == RITZ_METHOD_DENSE ? p->dense_method : p->method);
}

double plan_bytes_with_short_basis(const plan_facts *f, ritz_method method)
{
    plan_facts tight = *f;
    tight.free_bytes = 0;
    return plan_bytes(&tight, method);
}

double plan_bytes_of_any_method(const plan_facts *f)
{
    if (method_is_dense(f->method) || f->goal.which == RITZ_ALL)
        return plan_bytes(f, method_is_dense(f->method) ? f->method : RITZ_METHOD_DENSE);
    return fmin(
        fmin(plan_bytes(f, RITZ_METHOD_LANCZOS), plan_bytes_with_short_basis(f, RITZ_METHOD_SHIFT_INVERT)),
        plan_bytes(f, RITZ_METHOD_CHEBYSHEV));
}
