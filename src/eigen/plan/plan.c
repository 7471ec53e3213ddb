#include "eigen/plan/plan.h"

#include <stdio.h>

#include "dense/choice.h"

enum {
    CHEAP_JACOBI_ORDER = 1000,
    WORTH_A_DIRECT_TRY = 5000,
    ALWAYS_FACTORIZED_ORDER = 40000,
    LEAST_FILTERED_DENSE_COUNT = 32,
    ARNOLDI_PATIENCE = 1000,
    ARNOLDI_PATIENCE_WITH_RESCUE = 100
};

#define BECAUSE(p, chosen, ...)                                                                              \
    ((p)->method = (chosen), (void)snprintf((p)->reason, sizeof(p)->reason, __VA_ARGS__))

static bool fits(const plan_facts *f, ritz_method method)
{
    return plan_bytes(f, method) <= f->free_bytes;
}

/* The low end of a stiffness matrix is crowded against the width of its spectrum, and so is any interior. */
static bool is_slow_without_inverse(const plan_facts *f)
{
    if (f->goal.which == RITZ_SMALLEST || f->goal.which == RITZ_ALL)
        return !f->is_indefinite && f->highest_diagonal > 0;
    return f->goal.which == RITZ_NEAREST;
}

/* Null if it can serve. */
static const char *why_no_filter(const plan_facts *f)
{
    if (!goal_is_at_an_end(&f->goal))
        return "the Chebyshev filter finds only the smallest or the largest values";
    if (f->mass_is_singular)
        return "the Chebyshev filter cannot take a singular mass";
    return f->mass == MASS_CALLBACK ? "the Chebyshev filter needs the entries of the mass matrix" : NULL;
}

static bool can_filter(const plan_facts *f)
{
    return !why_no_filter(f) && fits(f, RITZ_METHOD_CHEBYSHEV);
}

static void weigh_factor(const plan_facts *f, plan *p)
{
    const int64_t break_even = plan_factor_steps(f);
    p->patience = f->factor.fits ? break_even : INT64_MAX;
    if (!f->factor.fits)
        BECAUSE(p, can_filter(f) ? RITZ_METHOD_CHEBYSHEV : RITZ_METHOD_LANCZOS,
                "a factorization would not fit in memory");
    else if (break_even < WORTH_A_DIRECT_TRY || f->goal.which == RITZ_NEAREST || f->mass == MASS_STORED)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT,
                "the wanted values are crowded, and a factorization is affordable");
    else
        BECAUSE(p, RITZ_METHOD_LANCZOS, "a factorization would cost as much as %.0f steps without one",
                (double)break_even);
}

static void choose_lanczos(const plan_facts *f, plan *p)
{
    p->patience = most(DIRECT_PATIENCE, plan_ordering_steps(f));
    if (f->mass_is_singular)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "a singular mass needs a factorization");
    else if (!is_slow_without_inverse(f))
        BECAUSE(p, RITZ_METHOD_LANCZOS, "this end of a spectrum usually converges without a factorization");
    else if (!f->factor.is_measured)
        p->need = NEEDS_FACTOR_COST;
    else
        weigh_factor(f, p);
}

static void consider_dense_filter(const plan_facts *f, plan *p)
{
    if (!f->tuning->filters_dense_matrices || f->mass == MASS_STORED || is_slow_without_inverse(f) ||
        f->goal.count < LEAST_FILTERED_DENSE_COUNT || f->double_only)
        return;
    p->filter_budget = 1000.0 * plan_filter(f).vectors;
    BECAUSE(p, RITZ_METHOD_CHEBYSHEV, "tensor cores filter a dense matrix faster than it can be factorized");
}

static void consider_sparse_filter(const plan_facts *f, plan *p)
{
    if (f->order <= ALWAYS_FACTORIZED_ORDER || !is_slow_without_inverse(f))
        return;
    if (f->separator == 0) {
        p->need = NEEDS_SEPARATOR;
        return;
    }
    const cost_guess guess = plan_guess_costs(f);
    /* A factorization brings its proof with it, and does not stall. */
    if (guess.filter_seconds * (f->certify ? 3 : 2) > guess.factor_seconds)
        return;
    p->filter_budget = 3 * guess.factor_seconds / guess.product_seconds;
    BECAUSE(p, RITZ_METHOD_CHEBYSHEV,
            "a filter of degree about %.0f costs less than a factorization of %.0e flops or more",
            guess.filter_degree, guess.factor_flops);
}

/* A reduction loses the values below ε‖A‖ that a graded diagonal fixes. Jacobi costs several times as much,
 * and far more on a CPU, so a large matrix gets it only if they would be lost altogether. */
static bool is_graded(const plan_facts *f)
{
    const double loss = DBL_EPSILON * f->highest_diagonal / f->lowest_diagonal;
    return f->mass == MASS_NONE && f->lowest_diagonal > 0 &&
           loss > (f->order <= CHEAP_JACOBI_ORDER ? f->tolerance : 1e-3);
}

static void choose_method(const plan_facts *f, plan *p)
{
    const bool wants_all = f->goal.which == RITZ_ALL;
    if (f->method != RITZ_METHOD_AUTO)
        BECAUSE(p, f->method, "it was asked for");
    else if (wants_all && f->has_entries && is_graded(f))
        BECAUSE(p, RITZ_METHOD_JACOBI, "the diagonal is graded, and a reduction would lose the small values");
    else if (f->has_shifted_inverse)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "a shifted inverse was given");
    else if (!f->has_entries && !wants_all)
        BECAUSE(p, RITZ_METHOD_LANCZOS, "a callback cannot be factorized");
    else if (f->goal.count > 0 && f->ranks == 0 && dense_is_cheaper(f->order, f->goal.count) &&
             (wants_all || fits(f, RITZ_METHOD_DENSE)))
        BECAUSE(p, RITZ_METHOD_DENSE, "%s",
                f->order <= ALWAYS_DENSE_ORDER ? "the matrix is small" : "much of the spectrum is wanted");
    else if (f->goal.which == RITZ_INTERVAL)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "an interval is counted and solved by factorizations");
    else if (can_filter(f))
        (f->storage == STORED_DENSE ? consider_dense_filter : consider_sparse_filter)(f, p);
    if (p->method == RITZ_METHOD_AUTO && !p->need)
        choose_lanczos(f, p);
}

static void add_if(plan *p, bool condition, strategy next)
{
    strategy *end = p->strategies;
    while (*end != NO_STRATEGY)
        end++;
    *end = condition ? next : NO_STRATEGY;
}

static bool may_rescue(const plan_facts *f, const plan *p)
{
    return f->method == RITZ_METHOD_AUTO && p->method != RITZ_METHOD_DENSE && f->has_entries &&
           f->ranks == 0 && f->order <= LARGEST_DENSE_RESCUE;
}

static void plan_symmetric(const plan_facts *f, plan *p)
{
    choose_method(f, p);
    p->refusal = p->method == RITZ_METHOD_CHEBYSHEV ? why_no_filter(f) : NULL;
    p->dense_method = plan_dense_method(f, p->method);
    p->method = method_is_dense(p->method) ? RITZ_METHOD_DENSE : p->method;
    p->counts = f->certify || (f->may_factorize && f->storage == STORED_DENSE && f->ranks == 0);
    const bool is_dense = p->method == RITZ_METHOD_DENSE, is_interval = f->goal.which == RITZ_INTERVAL;
    add_if(p, is_dense && f->goal.which == RITZ_ALL && f->values_only && f->mass == MASS_NONE, DENSE_VALUES);
    add_if(p, is_dense && f->goal.count > 0, DENSE);
    add_if(p, p->method == RITZ_METHOD_CHEBYSHEV, FILTER);
    add_if(p, !is_interval && p->method == RITZ_METHOD_SHIFT_INVERT && f->has_entries && plan_takes_slices(f),
           SLICES);
    add_if(p, true, is_interval ? INTERVAL : SEARCH);
    add_if(p, may_rescue(f, p) && !f->has_shifted_inverse && !f->mass_is_singular, DENSE_RESCUE);
}

bool plan_reads_entries(const plan_facts *f)
{
    return (f->goal.which == RITZ_NEAREST && !f->has_shifted_inverse) || f->method == RITZ_METHOD_DENSE ||
           (f->method == RITZ_METHOD_AUTO && dense_is_cheaper(f->order, f->goal.count));
}

/* A small matrix goes to Arnoldi too, which is the more accurate at small values. */
static void plan_general(const plan_facts *f, plan *p)
{
    const bool is_auto = f->method == RITZ_METHOD_AUTO, is_near = f->goal.which == RITZ_NEAREST;
    const bool is_dense =
        !is_auto ? f->method == RITZ_METHOD_DENSE
                 : f->goal.which == RITZ_ALL || (f->ranks == 0 && f->order > ALWAYS_DENSE_ORDER &&
                                                 dense_is_cheaper(f->order, f->goal.count));
    p->method = is_dense ? RITZ_METHOD_DENSE : RITZ_METHOD_ARNOLDI;
    if (is_near && !f->has_entries && !f->has_shifted_inverse && f->method != RITZ_METHOD_DENSE)
        p->refusal = "a callback cannot be factorized: the values near a shift need a shifted inverse";
    const bool rescues = may_rescue(f, p) && f->has_host_entries;
    p->patience = rescues ? ARNOLDI_PATIENCE_WITH_RESCUE : ARNOLDI_PATIENCE;
    add_if(p, true, is_dense ? GENERAL_DENSE : GENERAL_ARNOLDI);
    add_if(p, is_auto && !is_dense && !is_near && f->has_host_entries && f->ranks == 0, GENERAL_EDGE);
    add_if(p, rescues, GENERAL_RESCUE);
}

plan plan_choose(const plan_facts *f)
{
    plan p = {.patience = INT64_MAX, .filter_budget = INFINITY};
    (f->structure == STRUCTURE_GENERAL ? plan_general : plan_symmetric)(f, &p);
    return p;
}

plan plan_after_filter(const plan_facts *f, plan before)
{
    const bool weighs = f->may_factorize && !before.counts, factor_fits = weighs && f->factor.fits;
    const bool inverts =
        factor_fits ? plan_factor_steps(f) < 10 * WORTH_A_DIRECT_TRY : f->may_factorize && before.counts;
    plan p = before;
    p.need = weighs && !f->factor.is_measured ? NEEDS_FACTOR_COST : NEEDS_NOTHING;
    p.method = inverts ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
    p.patience = factor_fits ? plan_factor_steps(f) : INT64_MAX;
    return p;
}
