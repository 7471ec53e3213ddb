#include "eigen/plan.h"

#include "base/memory.h"
#include "eigen/eigen.h"

enum {
    ALWAYS_DENSE_ORDER = 300,
    DENSE_SHARE = 5,       /* from k = n / this on, the whole spectrum is cheaper */
    DIRECT_PATIENCE = 300, /* iterations */
    WORTH_A_DIRECT_TRY = 5000,
    WIDEST_BLOCK = 64
};

static bool prefers_dense(int64_t order, int64_t count)
{
    return order <= ALWAYS_DENSE_ORDER || DENSE_SHARE * count >= order;
}

static bool wants_host(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK && a->callback_memory == RITZ_HOST_MEMORY;
}

bool eigen_suits_gpu(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                     bool started)
{
    if (wants_host(stiffness) || wants_host(mass) || wants_host(options->shifted_inverse))
        return false;
    const double n = (double)stiffness->rows, k = options->which == RITZ_ALL ? n : (double)options->count;
    const double vectors = 3 * k + 100;
    double flops = 6 * n * vectors * vectors + 20 * vectors * (double)matrix_entries(stiffness);
    if (options->method == RITZ_METHOD_DENSE || prefers_dense((int64_t)n, (int64_t)k))
        flops = 8 * n * n * n;
    return flops > (started ? 3e9 : 5e10);
}

lanczos_shape plan_lanczos(const job *j, bool inverted, int wanted, int least_width)
{
    const bool on_host = backend_is_host(j->space.backend);
    const matrix *stiffness = j->pencil.stored_stiffness ? j->pencil.stored_stiffness->host : NULL;
    /* A wider block needs more vectors in all, but reads the factor or the dense matrix less often. */
    const bool costly = inverted || (stiffness && stiffness->kind == MATRIX_DENSE);
    int width = wanted <= 8 ? 4 : wanted <= 48 ? 8 : 16;
    width = costly ? (on_host ? width : 2 * width) : (on_host ? width / 2 : width);
    const int64_t room = most(1, j->space.global - j->found.size);
    width = (int)least(room, most(width, least(least_width, WIDEST_BLOCK)));
    const int64_t capacity =
        inverted ? 5 * (int64_t)wanted / 2 + 20 * width : 2 * (int64_t)wanted + 24 * width;
    return (lanczos_shape){inverted, width, (int)least(room, round_up(capacity, width))};
}

int plan_kept(lanczos_shape shape, int settled, int wanted)
{
    return (int)least(wanted + 2 * (int64_t)(settled - wanted) / 5,
                      most(wanted, shape.capacity - 2 * shape.width));
}

int plan_next_look(const job *j, lanczos_shape shape, int settled, int wanted, int converged)
{
    const double m = settled, n = (double)j->space.global;
    /* In flops of a GEMM. A GPU's small eigensolver is bound by latency. */
    const double look = backend_is_host(j->space.backend) ? 10 * m * m * m : 2e8 * m;
    const double vector = n * (4 * m + (shape.inverted ? 2000 : 200));
    const double affordable = (double)most(wanted - settled, 0) + 8 * look / vector;
    if (!shape.inverted)
        return (int)fmin(m + affordable, shape.capacity);
    /* Fitted to solids. Other models need fewer vectors, and the last values take under two each. */
    const double foreseen =
        larger(2.45 * wanted + 14 * shape.width, m + 1.8 * (wanted - converged) + shape.width);
    return (int)fmin(settled < wanted ? foreseen : fmin(foreseen, m + affordable), shape.capacity);
}

static double vectors_bytes(const job *j, double count)
{
    return sizeof(double) * (double)j->space.local * count;
}

static double lanczos_bytes(const job *j, bool inverted)
{
    const lanczos_shape shape = plan_lanczos(j, inverted, j->goal.count, 0);
    const double work = 6 * shape.width + 4 * (double)least(j->goal.count, block_chunk_width(&j->space));
    return vectors_bytes(j, shape.capacity + j->goal.count + work) +
           4.0 * sizeof(double) * shape.capacity * shape.capacity;
}

static bool needs_no_vectors(const job *j)
{
    return j->goal.which == RITZ_ALL && j->options->values_only && !j->pencil.mass;
}

static double dense_bytes(const job *j)
{
    const double n = (double)j->space.global;
    return vectors_bytes(j, needs_no_vectors(j) ? n : (j->pencil.mass ? 4 : 3) * n + j->goal.count);
}

ritz_status plan_check_size(const job *j)
{
    const bool dense = j->options->method == RITZ_METHOD_DENSE || j->goal.which == RITZ_ALL;
    return backend_require(j->space.backend,
                           dense ? dense_bytes(j) : fmin(lanczos_bytes(j, false), lanczos_bytes(j, true)),
                           "this problem");
}

ritz_status plan_weigh_factor(job *j, bool *fits, int64_t *iterations)
{
    backend *b = j->space.backend;
    factor_cost cost;
    double available = 0;
    const char *phase = job_enter(j, "order");
    TRY(job_prepare_factor(j));
    TRY(factor_estimate(j->factor, &cost));
    TRY(b->kernels->available(b->device, &available));
    job_enter(j, phase);
    const double on_backend =
        cost.backend_bytes + lanczos_bytes(j, true) + (backend_is_host(b) ? cost.host_bytes : 0);
    *fits = on_backend <= available && cost.host_bytes <= memory_available();
    const lanczos_shape shape = plan_lanczos(j, false, j->goal.count, 0);
    const double entries = (double)matrix_entries(j->pencil.stored_stiffness->host);
    /* A sparse product runs at about a tenth of the rate of a factorization, and a thin GEMM at half. */
    const double step = shape.width * (20 * entries + 8 * (double)j->space.global * shape.capacity);
    const double handicap = !backend_is_host(b) && cost.host_bytes > 0 ? 30 : 1;
    *iterations = (int64_t)(handicap * cost.flops / step);
    return RITZ_OK;
}

/* The low end of a stiffness matrix is crowded against the width of its spectrum, and so is any interior. */
static bool is_slow_without_inverse(const job *j)
{
    const pencil *p = &j->pencil;
    if (j->goal.which == RITZ_SMALLEST || j->goal.which == RITZ_ALL)
        return p->lowest_diagonal >= 0 && p->highest_diagonal > 0;
    return j->goal.which == RITZ_NEAREST;
}

static ritz_status choose_lanczos(job *j, plan *p)
{
    bool fits = false;
    int64_t break_even = 0;
    *p = (plan){j->pencil.mass_is_singular ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS, DIRECT_PATIENCE};
    if (p->method == RITZ_METHOD_SHIFT_INVERT || !is_slow_without_inverse(j))
        return RITZ_OK;
    TRY(plan_weigh_factor(j, &fits, &break_even));
    p->patience = fits ? break_even : INT64_MAX;
    if (fits &&
        (break_even < WORTH_A_DIRECT_TRY || j->goal.which == RITZ_NEAREST || !j->pencil.mass_is_diagonal))
        p->method = RITZ_METHOD_SHIFT_INVERT;
    return fits ? RITZ_OK : job_note(j, "A factorization would not fit in memory, so none was used.");
}

ritz_status plan_choose(job *j, plan *p)
{
    const ritz_eig_options *o = j->options;
    *p = (plan){o->method, INT64_MAX};
    if (o->method == RITZ_METHOD_AUTO && (o->shifted_inverse || !job_has_entries(j)))
        p->method = o->shifted_inverse ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
    if (p->method == RITZ_METHOD_AUTO && prefers_dense(j->space.global, j->goal.count) &&
        (j->goal.which == RITZ_ALL || backend_require(j->space.backend, dense_bytes(j), "dense") == RITZ_OK))
        p->method = RITZ_METHOD_DENSE;
    if (p->method == RITZ_METHOD_AUTO)
        TRY(choose_lanczos(j, p));
    const double bytes =
        p->method == RITZ_METHOD_DENSE ? dense_bytes(j) : lanczos_bytes(j, p->method != RITZ_METHOD_LANCZOS);
    return backend_require(j->space.backend, bytes, "this problem");
}
