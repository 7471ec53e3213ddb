#include "eigen/plan.h"

#include "eigen/probe.h"

enum { WIDEST_BLOCK = 64, PROBE_WIDTH = 4, LEAST_TWO_STAGE_ORDER = 128 };

lanczos_shape plan_lanczos(const job *j, bool inverted, int wanted, int least_width)
{
    const bool on_host = backend_is_host(j->space.backend);
    const matrix *stiffness = j->pencil.stored_stiffness ? j->pencil.stored_stiffness->host : NULL;
    /* A wider block needs more vectors in all, but reads the factor or the dense matrix less often. */
    const bool costly = inverted || (stiffness && stiffness->kind == MATRIX_DENSE);
    int width = wanted <= 8 ? 4 : wanted <= 48 ? 8 : 16;
    width = costly ? (on_host ? width : 2 * width) : (on_host ? width / 2 : width);
    const bool by_polynomial = !inverted && polynomial_suits(j);
    if (by_polynomial && !on_host && wanted > 16)
        width = 16;
    if (!costly && j->found.size >= j->goal.count)
        width = (int)least(width, PROBE_WIDTH);
    const int64_t room = most(1, j->space.global - j->found.size);
    width = (int)least(room, most(width, least(least_width, WIDEST_BLOCK)));
    const int64_t capacity =
        inverted ? 5 * (int64_t)wanted / 2 + (on_host && wanted > 48 ? 16 : 20) * width
                 : 2 * (int64_t)wanted + (by_polynomial ? (width < 16 ? 14 : 8) * width : 24 * width);
    return (lanczos_shape){inverted, width, (int)least(room, round_up(capacity, width))};
}

int plan_kept(lanczos_shape shape, int settled, int wanted)
{
    return (int)least(wanted + 2 * (int64_t)(settled - wanted) / 5,
                      most(wanted, shape.capacity - 2 * shape.width));
}

int plan_next_look(const job *j, lanczos_shape shape, int degree, int settled, int wanted, int converged)
{
    const double m = settled, n = (double)j->space.global;
    /* In flops of a GEMM. A GPU's small eigensolver is bound by latency. */
    const double look = backend_is_host(j->space.backend) ? 10 * m * m * m : 2e8 * m;
    const double vector = n * (4 * m + (shape.inverted ? 2000 : 200 + 800 * degree));
    const double affordable = (double)most(wanted - settled, 0) + 8 * look / vector;
    if (!shape.inverted)
        return (int)fmin(m + affordable, shape.capacity);
    /* Fitted to solids. Other models need fewer vectors, and the last values take under two each. */
    const double foreseen =
        larger(2.45 * wanted + 14 * shape.width, m + 1.8 * (wanted - converged) + shape.width);
    return (int)fmin(settled < wanted ? foreseen : fmin(foreseen, m + affordable), shape.capacity);
}

filter_shape plan_filter(const job *j)
{
    const bool on_host = backend_is_host(j->space.backend);
    const int64_t k = j->goal.count, vectors = round_up(k + most(k / 4, 16), on_host ? 16 : 32);
    const bool is_dense = j->pencil.stored_stiffness && j->pencil.stored_stiffness->is_dense;
    const int widest = is_dense ? 512 : on_host ? 32 : 128;
    return (filter_shape){(int)least(vectors, j->space.global), (int)least(vectors, widest)};
}

int plan_slice_size(const job *j)
{
    return backend_is_host(j->space.backend) ? 200 : 400;
}

bool plan_takes_slices(const job *j)
{
    return j->goal.which == RITZ_INTERVAL ||
           (goal_is_at_an_end(&j->goal) && j->goal.count > 5 * plan_slice_size(j) / 2);
}

ritz_method plan_dense_method(const job *j, ritz_method chosen)
{
    if (chosen == RITZ_METHOD_JACOBI || chosen == RITZ_METHOD_TWO_STAGE)
        return chosen;
    const bool beats_library = !backend_is_host(j->space.backend) && j->space.global >= LEAST_TWO_STAGE_ORDER;
    return beats_library ? RITZ_METHOD_TWO_STAGE : RITZ_METHOD_DENSE;
}

/* In matrices of the full order. */
static double dense_copies(const job *j)
{
    const ritz_method method = j->dense_method ? j->dense_method : plan_dense_method(j, j->options->method);
    if (!job_needs_vectors(j))
        return method == RITZ_METHOD_JACOBI ? 2 : 1;
    const double wanted = j->goal.count / (double)j->space.global;
    return (method == RITZ_METHOD_TWO_STAGE ? 2 : 3) + (j->given_mass != NULL) + wanted;
}

double plan_bytes(const job *j, ritz_method method)
{
    const double n = (double)j->space.global, k = j->goal.count,
                 column = sizeof(double) * (double)j->space.local;
    const bool inverted = method != RITZ_METHOD_LANCZOS;
    if (method == RITZ_METHOD_DENSE)
        return column * n * dense_copies(j);
    const double checking = 4 * fmin(k, block_chunk_width(&j->space));
    if (method == RITZ_METHOD_CHEBYSHEV)
        return column * (plan_filter(j).vectors + larger(7 * plan_filter(j).chunk, k + checking));
    const int wanted =
        inverted && plan_takes_slices(j) ? (int)fmin(k, 2 * plan_slice_size(j)) : j->goal.count;
    const lanczos_shape shape = plan_lanczos(j, inverted, wanted, 0);
    /* Room for a probe's guards is made beside the old storage. */
    const double found = !inverted && polynomial_suits(j) ? 2.25 * k + 1.25 * MOST_GUARDS : k;
    return column * (larger(shape.capacity + 6 * shape.width + checking, k) + found) +
           4.0 * sizeof(double) * shape.capacity * shape.capacity;
}
