#include "eigen/plan.h"

#include "base/memory.h"
#include "eigen/eigen.h"

enum {
    ALWAYS_DENSE_ORDER = 300,
    CHEAP_JACOBI_ORDER = 1000,
    CHEAP_CALLBACK_ORDER = 2000,
    DENSE_SHARE = 5,       /* from k = n / this on, the whole spectrum is cheaper */
    DIRECT_PATIENCE = 300, /* iterations */
    WORTH_A_DIRECT_TRY = 5000,
    ALWAYS_FACTORIZED_ORDER = 40000,
    LEAST_FILTERED_DENSE_COUNT = 32
};

static bool prefers_dense(int64_t order, int64_t count)
{
    return order <= ALWAYS_DENSE_ORDER || DENSE_SHARE * count >= order;
}

static bool wants_host(const matrix *a)
{
    return a && !matrix_has_entries(a) && a->callback_memory == RITZ_HOST_MEMORY;
}

bool eigen_suits_gpu(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                     bool started)
{
    if (wants_host(stiffness) || wants_host(mass) || wants_host(options->shifted_inverse))
        return false;
    const double n = (double)matrix_total_rows(stiffness), k = options->which == RITZ_ALL ? n
                                                               : options->which == RITZ_INTERVAL
                                                                   ? 100
                                                                   : (double)options->count;
    const double vectors = 3 * k + 100;
    double flops = 6 * n * vectors * vectors + 20 * vectors * (double)matrix_total_entries(stiffness);
    if (method_is_dense(options->method) || prefers_dense((int64_t)n, (int64_t)k))
        flops = 8 * n * n * n;
    return flops > (started ? 3e9 : 5e10);
}

bool eigen_needs_whole_matrix(const matrix *stiffness, const ritz_eig_options *options)
{
    const int64_t count = options->which == RITZ_INTERVAL ? 0 : options->count;
    return method_is_dense(options->method) || options->factor == RITZ_FACTOR_DENSE ||
           options->factor == RITZ_FACTOR_MULTIFRONTAL ||
           (options->method == RITZ_METHOD_AUTO &&
            (options->which == RITZ_ALL || prefers_dense(matrix_total_rows(stiffness), count)));
}

ritz_status plan_check_size(const job *j)
{
    const bool dense = method_is_dense(j->options->method) || j->goal.which == RITZ_ALL;
    const double iterative =
        fmin(plan_bytes(j, RITZ_METHOD_LANCZOS), plan_bytes(j, RITZ_METHOD_SHIFT_INVERT));
    const double bytes =
        dense ? plan_bytes(j, RITZ_METHOD_DENSE) : fmin(iterative, plan_bytes(j, RITZ_METHOD_CHEBYSHEV));
    return row_space_require(&j->space, bytes, "this problem");
}

bool plan_rescues(const job *j, const plan *p)
{
    return j->stop == RITZ_NOT_CONVERGED && j->result->visible.iterations < j->options->max_iterations &&
           j->result->visible.completeness == RITZ_COMPLETENESS_NONE &&
           j->options->method == RITZ_METHOD_AUTO && p->method != RITZ_METHOD_DENSE && job_has_entries(j) &&
           !j->options->shifted_inverse && !j->space.group && !j->pencil.mass_is_singular &&
           j->space.global <= LARGEST_DENSE_RESCUE;
}

bool plan_forms_at_once(const matrix *mass, const ritz_eig_options *options, int64_t order)
{
    const bool iterates_on_mass = mass && !matrix_has_entries(mass) && !options->mass_inverse;
    return order <= CHEAP_CALLBACK_ORDER && (iterates_on_mass || options->which == RITZ_NEAREST);
}

int64_t plan_callback_patience(const job *j)
{
    /* Some products for each column, unless the entries, which may be n², are too many to hope for. */
    const double n = (double)j->space.global;
    if (64 * n * n > memory_available())
        return INT64_MAX;
    return most(DIRECT_PATIENCE, j->options->nonsymmetric ? j->space.global / 8 : j->space.global);
}

ritz_status plan_weigh_factor(job *j, bool *fits, int64_t *iterations)
{
    backend *b = j->space.backend;
    factor_cost cost;
    const char *phase = job_enter(j, "order");
    TRY(job_prepare_factor(j));
    TRY(factor_estimate(j->factor, &cost));
    job_enter(j, phase);
    TRY(row_space_fits(&j->space, cost.backend_bytes + plan_bytes(j, RITZ_METHOD_SHIFT_INVERT),
                       cost.host_bytes, fits));
    const lanczos_shape shape = plan_lanczos(j, false, j->goal.count, 0);
    const double entries = (double)matrix_total_entries(j->pencil.stored_stiffness->host);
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
        return !p->is_indefinite && p->highest_diagonal > 0;
    return j->goal.which == RITZ_NEAREST;
}

#define BECAUSE(j, ...)                                                                                      \
    ((j)->result->visible.reason = scope_format(&(j)->result->owned, __VA_ARGS__), (j)->result->owned.status)

/* Null if it can. */
static const char *why_no_filter(const job *j)
{
    if (!goal_is_at_an_end(&j->goal))
        return "finds only the smallest or the largest values";
    if (j->pencil.mass_is_singular)
        return "cannot take a singular mass";
    return j->pencil.mass && !j->pencil.stored_mass ? "needs the entries of the mass matrix" : NULL;
}

static bool fits_on_backend(const job *j, ritz_method method)
{
    return row_space_require(&j->space, plan_bytes(j, method), "the method") == RITZ_OK;
}

static bool can_filter(const job *j)
{
    return !why_no_filter(j) && fits_on_backend(j, RITZ_METHOD_CHEBYSHEV);
}

static ritz_status choose_lanczos(job *j, plan *p)
{
    bool fits = false;
    int64_t break_even = 0;
    p->method = j->pencil.mass_is_singular ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
    p->patience = most(DIRECT_PATIENCE, plan_ordering_steps(j));
    if (j->pencil.mass_is_singular)
        return BECAUSE(j, "a singular mass needs a factorization");
    if (!is_slow_without_inverse(j))
        return BECAUSE(j, "this end of a spectrum usually converges without a factorization");
    TRY(plan_weigh_factor(j, &fits, &break_even));
    p->patience = fits ? break_even : INT64_MAX;
    if (!fits && can_filter(j))
        p->method = RITZ_METHOD_CHEBYSHEV;
    if (!fits)
        return BECAUSE(j, "a factorization would not fit in memory");
    if (break_even < WORTH_A_DIRECT_TRY || j->goal.which == RITZ_NEAREST || !j->pencil.mass_is_diagonal)
        p->method = RITZ_METHOD_SHIFT_INVERT;
    if (p->method == RITZ_METHOD_SHIFT_INVERT)
        return BECAUSE(j, "the wanted values are crowded, and a factorization is affordable");
    return BECAUSE(j, "a factorization would cost as much as %.0f steps without one", (double)break_even);
}

static ritz_status consider_filter(job *j, plan *p)
{
    const pencil *pen = &j->pencil;
    if (!can_filter(j))
        return RITZ_OK;
    if (pen->stored_stiffness->is_dense) {
        if (backend_is_host(j->space.backend) || !pen->mass_is_diagonal || is_slow_without_inverse(j) ||
            j->goal.count < LEAST_FILTERED_DENSE_COUNT || j->options->double_only)
            return RITZ_OK;
        p->method = RITZ_METHOD_CHEBYSHEV;
        p->filter_budget = 1000.0 * plan_filter(j).vectors;
        return BECAUSE(j, "tensor cores filter a dense matrix faster than it can be factorized");
    }
    if (j->space.global <= ALWAYS_FACTORIZED_ORDER || !is_slow_without_inverse(j))
        return RITZ_OK;
    cost_guess guess;
    TRY(plan_guess_costs(j, &guess));
    /* A factorization brings its proof with it, and does not stall. */
    if (guess.filter_seconds * (j->options->certify ? 3 : 2) > guess.factor_seconds)
        return RITZ_OK;
    p->method = RITZ_METHOD_CHEBYSHEV;
    p->filter_budget = 3 * guess.factor_seconds / guess.product_seconds;
    return BECAUSE(j, "a filter of degree about %.0f costs less than a factorization of %.0e flops or more",
                   guess.filter_degree, guess.factor_flops);
}

/* A reduction loses the values below ε‖A‖ that a graded diagonal fixes. Jacobi costs several times as much,
 * and far more on a CPU, so a large matrix gets it only if they would be lost altogether. */
static bool is_graded(const job *j)
{
    const pencil *p = &j->pencil;
    const double loss = DBL_EPSILON * p->highest_diagonal / p->lowest_diagonal;
    return !p->mass && p->lowest_diagonal > 0 &&
           loss > (j->space.global <= CHEAP_JACOBI_ORDER ? j->options->tolerance : 1e-3);
}

static ritz_status choose(job *j, plan *p)
{
    if (j->goal.which == RITZ_ALL && job_has_entries(j) && is_graded(j)) {
        p->method = RITZ_METHOD_JACOBI;
        return BECAUSE(j, "the diagonal is graded, and a reduction would lose the small values");
    }
    const bool is_given = j->options->shifted_inverse;
    if (is_given || (!job_has_entries(j) && j->goal.which != RITZ_ALL)) {
        p->method = is_given ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
        return BECAUSE(j, "%s", is_given ? "a shifted inverse was given" : "a callback cannot be factorized");
    }
    if (j->goal.count > 0 && !j->space.group && prefers_dense(j->space.global, j->goal.count) &&
        (j->goal.which == RITZ_ALL || fits_on_backend(j, RITZ_METHOD_DENSE))) {
        p->method = RITZ_METHOD_DENSE;
        return BECAUSE(j, "%s",
                       j->space.global <= ALWAYS_DENSE_ORDER ? "the matrix is small"
                                                             : "much of the spectrum is wanted");
    }
    if (j->goal.which == RITZ_INTERVAL) {
        p->method = RITZ_METHOD_SHIFT_INVERT;
        return BECAUSE(j, "an interval is counted and solved by factorizations");
    }
    TRY(consider_filter(j, p));
    return p->method == RITZ_METHOD_AUTO ? choose_lanczos(j, p) : RITZ_OK;
}

ritz_status plan_choose(job *j, plan *p)
{
    *p = (plan){.method = j->options->method, .patience = INT64_MAX, .filter_budget = INFINITY};
    if (p->method == RITZ_METHOD_CHEBYSHEV && why_no_filter(j))
        return FAIL(RITZ_BAD_INPUT, "the Chebyshev filter %s", why_no_filter(j));
    TRY(p->method == RITZ_METHOD_AUTO ? choose(j, p) : BECAUSE(j, "it was asked for"));
    j->dense_method = plan_dense_method(j, p->method);
    if (method_is_dense(p->method))
        p->method = RITZ_METHOD_DENSE;
    p->counts = j->options->certify ||
                (job_may_factorize(j) && j->pencil.stored_stiffness->is_dense && !j->space.group);
    p->slices = p->method == RITZ_METHOD_SHIFT_INVERT && job_has_entries(j) && plan_takes_slices(j);
    return row_space_require(&j->space, plan_bytes(j, p->method), "this problem");
}

ritz_status plan_after_filter(job *j, plan *p)
{
    bool fits = false;
    int64_t break_even = 0;
    if (job_may_factorize(j) && !p->counts)
        TRY(plan_weigh_factor(j, &fits, &break_even));
    const bool inverts = fits ? break_even < 10 * WORTH_A_DIRECT_TRY : job_may_factorize(j) && p->counts;
    p->method = inverts ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
    p->patience = fits ? break_even : INT64_MAX;
    return RITZ_OK;
}
