/* Every choice that is about speed and memory, and none that is about being right. Each is a function of the
 * facts alone, so the same input takes the same path. */
#ifndef RITZ_EIGEN_PLAN_PLAN_H
#define RITZ_EIGEN_PLAN_PLAN_H

#include "eigen/plan/facts.h"

/* Up to here a search that fails has the whole spectrum to fall back on. */
enum { LARGEST_DENSE_RESCUE = 4000 };

/* One way to go about a problem. strategies/strategies.h says what each does. */
typedef enum {
    NO_STRATEGY,
    DENSE_VALUES,
    DENSE,
    PLAIN_LANCZOS,
    FILTER,
    LOBPCG,
    INTERVAL,
    RESUME,
    SLICES,
    SEARCH,
    DENSE_RESCUE,
    GENERAL_DENSE,
    GENERAL_ARNOLDI,
    GENERAL_EDGE,
    GENERAL_RESCUE
} strategy;

typedef enum { NEEDS_NOTHING, NEEDS_SEPARATOR, NEEDS_FACTOR_COST } plan_need;

enum { MOST_STRATEGIES = 5 };

typedef struct {
    double ordering;                     /* still to be spent before a factorization's cost is known */
    double shift_invert, filter, lobpcg; /* whole solves; the first includes that and its count */
    double count;
    bool factor_may_fit;
} expected_seconds;

typedef struct {
    plan_need need;      /* a fact to measure before planning again; the rest is then void */
    const char *refusal; /* why the method that was asked for cannot serve; likewise */
    strategy
        strategies[MOST_STRATEGIES + 1]; /* in turn, until one completes the answer; NO_STRATEGY ends them */
    expected_seconds expected;           /* zeros, unless the methods were weighed */
    ritz_method method;                  /* of the first; all dense ones count as RITZ_METHOD_DENSE */
    ritz_method
        dense_method; /* what diagonalizes a dense matrix; RITZ_METHOD_DENSE is the backend's library */
    bool counts;      /* completeness is shown by inertia, whatever the method */
    int64_t patience; /* restarts of Arnoldi, or steps of plain Lanczos, without progress */
    char reason[160]; /* for the report; may be empty */
} plan;

/* ---- plan.c: the strategies ---- */

plan plan_choose(const plan_facts *f);

/* Without the strategies that would find the pairs in hand again. */
plan plan_going_on(const plan *p, bool has_all);
/* Whether a general matrix would come to the host in any case, to be factorized or reduced. */
bool plan_reads_entries(const plan_facts *f);
/* For a method without an inverse that foresees so many more seconds, which are infinite if it has failed. */
typedef enum { GO_ON, MEASURE_FACTOR, TURN_TO_INVERSE } plan_advice;
plan_advice plan_review(const plan_facts *f, const plan *p, double seconds_left);

/* ---- request.c: choices that come before the problem is posed ---- */

/* Whether a GPU repays its start-up, or its launches if it has already started. */
bool plan_suits_gpu(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                    bool started);
/* Whether the method that the request leads to runs in one process only. */
bool plan_needs_whole_matrix(const matrix *stiffness, const ritz_eig_options *options);
/* Whether the ranks that share a symmetric problem should weigh slices of its spectrum, and how many they
 * would cut. */
bool plan_may_slice_across(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                           bool is_forced);
int plan_slices_across(int64_t count, int ranks, bool is_forced);
/* Whether a callback is so small that its entries cost less than a first try without them. */
bool plan_forms_at_once(const matrix *mass, const ritz_eig_options *options, int64_t order);
/* The iterations on a callback after which finding its entries is the better hope. */
int64_t plan_callback_patience(const ritz_eig_options *options, int64_t order, double free_host_bytes);

/* ---- shapes.c: the sizes within a method ---- */

/* Ritz vectors that a probe may keep away from, beside the found ones. */
enum { MOST_GUARDS = 32 };

typedef struct {
    int width, capacity;
    bool is_short; /* of memory, so that the basis must go before its vectors are verified */
} lanczos_shape;

typedef struct {
    int vectors, chunk;
} filter_shape;

/* The blocks that K and M should be laid out for, and how many products each will have. */
typedef struct {
    int width;
    double stiffness, mass;
} product_counts;

lanczos_shape plan_lanczos(const plan_facts *f, bool inverted, int wanted, int least_width, int found);
/* Whether Lanczos without an inverse may go over to a polynomial of K. */
bool plan_takes_polynomial(const plan_facts *f);
filter_shape plan_filter(const plan_facts *f);
int plan_lobpcg_width(const plan_facts *f);
/* For the values near a shift. */
int plan_arnoldi_width(const plan_facts *f);
/* For plain Lanczos: the vectors that it may keep, and the steps until its next test. */
int plan_few_vectors(const plan_facts *f);
int plan_few_steps(const plan_facts *f, int taken);
/* Whether it keeps them orthogonal: from the start, or once outliers have made it slow. */
bool plan_few_orthogonalizes(const plan_facts *f, bool has_outliers);
bool plan_takes_slices(const plan_facts *f);
/* What would diagonalize the matrix, given the method that was chosen. */
ritz_method plan_dense_method(const plan_facts *f, ritz_method chosen);
product_counts plan_products(const plan_facts *f, ritz_method method);
product_counts plan_first_products(const plan_facts *f, const plan *p);

/* On the backend, beside the matrices and any factor. */
double plan_bytes(const plan_facts *f, ritz_method method);
/* Of the first strategy. Those of a general problem see to their own memory. */
double plan_first_bytes(const plan_facts *f, const plan *p);
/* With as short a basis as serves. */
double plan_bytes_with_short_basis(const plan_facts *f, ritz_method method);
/* Of whichever method takes least. */
double plan_bytes_of_any_method(const plan_facts *f);

/* ---- costs.c: expected times ---- */

/* About as many as it takes with multigrid on a scalar field, and the longest mean row of one. */
enum { LOBPCG_STEPS = 35, MOST_SCALAR_ROW = 30 };

/* The largest row of an even mesh is within this multiple of a typical one. */
enum { EVEN_MESH = 4 };

/* Against the width of the spectrum, the values crowd at the end of a stiffness matrix that lies near zero.
 */
bool plan_wants_soft_end(const plan_facts *f);

/* For a crowded end of a sparse spectrum: from the factor's cost if that is measured, or else from the
 * separator. */
expected_seconds plan_expect(const plan_facts *f);
/* One vector's product in the filter; and one step of Lanczos on a polynomial of K, or on K if the degree is
 * 0. */
double plan_product_seconds(const plan_facts *f);
double plan_step_seconds(const plan_facts *f, int degree);
double plan_plain_step_seconds(const plan_facts *f);

#endif
