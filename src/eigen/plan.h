/* Every choice that is about speed and memory, and none that is about being right. None reads a clock, so the
 * same input takes the same path. */
#ifndef RITZ_EIGEN_PLAN_H
#define RITZ_EIGEN_PLAN_H

#include "eigen/job.h"

typedef struct {
    ritz_method method;
    bool counts;          /* completeness is shown by inertia, whatever the method */
    bool slices;          /* the count is too large for one shift */
    int64_t patience;     /* direct iterations before shift-invert is considered */
    double filter_budget; /* products with one vector that the filter may have left before another method is
                             quicker */
} plan;

/* ---- plan.c: the method ---- */

/* Refuses a job that cannot fit, from its sizes alone. */
ritz_status plan_check_size(const job *j);

/* Also gives the report its reason. */
ritz_status plan_choose(job *j, plan *p);
/* The kind of Lanczos that finishes what the filter left. */
ritz_status plan_after_filter(job *j, plan *p);

/* Whether a search that has given up is to be followed by the whole spectrum. */
bool plan_rescues(const job *j, const plan *p);

/* Whether a callback is so small that its entries cost less than a first try without them. */
bool plan_forms_at_once(const matrix *mass, const ritz_eig_options *options, int64_t order);
/* The iterations on a callback after which finding its entries is the better hope. */
int64_t plan_callback_patience(const job *j);

/* Whether shift-invert fits, and how many direct iterations cost as much as its factorization. */
ritz_status plan_weigh_factor(job *j, bool *fits, int64_t *iterations);

/* ---- plan_shapes.c: the sizes within a method ---- */

typedef struct {
    bool inverted;
    int width, capacity;
} lanczos_shape;

typedef struct {
    int vectors, chunk;
} filter_shape;

lanczos_shape plan_lanczos(const job *j, bool inverted, int wanted, int least_width);
/* How many of the settled vectors a restart keeps. */
int plan_kept(lanczos_shape shape, int settled, int wanted);
/* The basis size at which to solve the projected problem next. The degree is that of a polynomial transform.
 */
int plan_next_look(const job *j, lanczos_shape shape, int degree, int settled, int wanted, int converged);

filter_shape plan_filter(const job *j);
/* What would diagonalize the matrix, given the method that was chosen. */
ritz_method plan_dense_method(const job *j, ritz_method chosen);
int plan_slice_size(const job *j);
bool plan_takes_slices(const job *j);

/* On the backend, beside the matrices and any factor. */
double plan_bytes(const job *j, ritz_method method);

/* ---- plan_costs.c: estimates that need no ordering ---- */

typedef struct {
    double factor_flops, factor_seconds; /* the seconds are those of the whole solve */
    double filter_degree, filter_seconds;
    double product_seconds; /* of the filter, for one vector */
} cost_guess;

/* How many direct iterations take as long as ordering the matrix, which even weighing a factorization needs.
 */
int64_t plan_ordering_steps(const job *j);

/* For the low end of a large sparse pencil. */
ritz_status plan_guess_costs(const job *j, cost_guess *guess);

#endif
