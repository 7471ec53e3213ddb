#include "dense/choice.h"
#include "eigen/plan/plan.h"
#include "eigen/problem/start.h"

enum { CHEAP_CALLBACK_ORDER = 2000, LEAST_CALLBACK_STEPS = 300 };
/* A search, its probe and its verification take at least so many. */
enum { LEAST_PRODUCTS = 64, PRODUCTS_A_VALUE = 10 };

static bool wants_host(const matrix *a)
{
    return a && !matrix_has_entries(a) && a->callback_memory == RITZ_HOST_MEMORY;
}

bool plan_suits_gpu(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                    bool started)
{
    if (wants_host(stiffness) || wants_host(mass) || wants_host(options->shifted_inverse) ||
        wants_host(options->preconditioner))
        return false;
    const double n = (double)matrix_total_rows(stiffness), k = options->which == RITZ_ALL ? n
                                                               : options->which == RITZ_INTERVAL
                                                                   ? 100
                                                                   : (double)options->count;
    const double vectors = 3 * k + 100;
    double flops = 6 * n * vectors * vectors + 20 * vectors * (double)matrix_total_entries(stiffness);
    if (method_is_dense(options->method) || dense_is_cheaper((int64_t)n, (int64_t)k))
        flops = 8 * n * n * n;
    return (stiffness->is_complex ? 4 : 1) * flops > (started ? 3e9 : 5e10);
}

bool plan_needs_whole_matrix(const matrix *stiffness, const ritz_eig_options *options)
{
    const int64_t count = options->which == RITZ_INTERVAL ? 0 : options->count;
    return method_is_dense(options->method) || options->factor == RITZ_FACTOR_DENSE ||
           options->factor == RITZ_FACTOR_MULTIFRONTAL ||
           (options->method == RITZ_METHOD_AUTO &&
            (options->which == RITZ_ALL || dense_is_cheaper(matrix_total_rows(stiffness), count)));
}

/* With fewer values, a slice's own ordering and counts outweigh its search. */
int plan_slices_across(int64_t count, int ranks, bool is_forced)
{
    enum { LEAST_COUNT = 100, LEAST_SLICE = 25 };
    return (int)least(ranks, is_forced ? count : count < LEAST_COUNT ? 0 : count / LEAST_SLICE);
}

bool plan_may_slice_across(const matrix *stiffness, const matrix *mass, const ritz_eig_options *o,
                           bool is_forced)
{
    enum { SLICED_SHARE = 3 };
    const bool is_few = o->count * SLICED_SHARE <= matrix_total_rows(stiffness) || is_forced;
    const bool has_count = (o->which == RITZ_SMALLEST || o->which == RITZ_LARGEST) && is_few &&
                           plan_slices_across(o->count, 2, is_forced) > 0;
    return (has_count || o->which == RITZ_INTERVAL) && stiffness->kind == MATRIX_SPARSE &&
           (!mass || mass->kind == MATRIX_SPARSE) &&
           (o->method == RITZ_METHOD_AUTO || o->method == RITZ_METHOD_SHIFT_INVERT) &&
           o->precond == RITZ_PRECOND_AUTO &&
           (o->factor == RITZ_FACTOR_AUTO || o->factor == RITZ_FACTOR_MULTIFRONTAL) && !o->definite_mass &&
           (is_forced || matrix_total_rows(stiffness) > ALWAYS_DENSE_ORDER);
}

bool plan_forms_at_once(const matrix *mass, const ritz_eig_options *options, int64_t order)
{
    const bool iterates_on_mass = mass && !matrix_has_entries(mass) && !options->mass_inverse;
    const int64_t products =
        (options->which == RITZ_ALL ? order : options->count) * PRODUCTS_A_VALUE + LEAST_PRODUCTS;
    const bool costs_no_more = order <= products && !start_confines(options);
    return order <= CHEAP_CALLBACK_ORDER &&
           (costs_no_more || iterates_on_mass || options->which == RITZ_NEAREST);
}

int64_t plan_callback_patience(const ritz_eig_options *options, int64_t order, double free_host_bytes)
{
    /* Some products for each column, unless the entries, which may be n², are too many to hope for. */
    if (64 * (double)order * (double)order > free_host_bytes)
        return INT64_MAX;
    return most(LEAST_CALLBACK_STEPS, options->nonsymmetric ? order / 8 : order);
}
