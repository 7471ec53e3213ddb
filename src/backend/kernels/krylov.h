/* The fused updates of the Krylov methods. Their scalars stay on the backend, so that the host can queue many
 * iterations without waiting. krylov_sweeps.h holds the arithmetic, once for all backends. */
#ifndef RITZ_BACKEND_KERNELS_KRYLOV_H
#define RITZ_BACKEND_KERNELS_KRYLOV_H

#include "backend/kernels.h"

enum { KRYLOV_SUMS = 2, KRYLOV_BATCH = 32, KRYLOV_MOST_PARTS = 2048 };

/* A sweep is one pass over some vectors, and then a step on the scalars with the sums of that pass. */
#define EACH_SWEEP(X)                                                                                        \
    X(SWEEP_MAGNITUDE)                                                                                       \
    X(SWEEP_RESIDUAL)                                                                                        \
    X(SWEEP_DROP_ROUNDING)                                                                                   \
    X(SWEEP_CG_RHO)                                                                                          \
    X(SWEEP_CG_DIRECTION)                                                                                    \
    X(SWEEP_CG_CURVATURE)                                                                                    \
    X(SWEEP_CG_RESIDUAL)                                                                                     \
    X(SWEEP_MINRES_START)                                                                                    \
    X(SWEEP_MINRES_ALPHA)                                                                                    \
    X(SWEEP_MINRES_LANCZOS)                                                                                  \
    X(SWEEP_MINRES_BETA)                                                                                     \
    X(SWEEP_MINRES_UPDATE)                                                                                   \
    X(SWEEP_LANCZOS_ALPHA)                                                                                   \
    X(SWEEP_LANCZOS_BETA)                                                                                    \
    X(SWEEP_BICGSTAB_START)                                                                                  \
    X(SWEEP_BICGSTAB_DIRECTION)                                                                              \
    X(SWEEP_BICGSTAB_ALPHA)                                                                                  \
    X(SWEEP_BICGSTAB_HALF)                                                                                   \
    X(SWEEP_BICGSTAB_OMEGA)                                                                                  \
    X(SWEEP_BICGSTAB_UPDATE)

#define SWEEP_CONSTANT(name) name,
typedef enum { EACH_SWEEP(SWEEP_CONSTANT) } krylov_sweep;

/* Past KRYLOV_RUNNING, sweeps do nothing: the iterate is that of the step that ended the run. */
typedef enum {
    KRYLOV_RUNNING,
    KRYLOV_REACHED, /* the target, by the recurrence */
    KRYLOV_FULL,    /* the method has taken all the steps that it can take without a restart */
    KRYLOV_BREAKDOWN,
    KRYLOV_INDEFINITE,
    KRYLOV_BAD_PRECONDITIONER,
    KRYLOV_LEAST_SQUARES /* the residual is orthogonal to the range */
} krylov_outcome;

typedef struct {
    krylov_outcome outcome;
    bool preconditioned;   /* by an operator, between sweeps */
    bool demands_definite; /* CG ends once it finds `indefinite` */
    bool indefinite;
    int64_t steps;
    double target;
    double null_ratio; /* MINRES ends once ‖Ar‖ falls to this times ‖A‖‖r‖ */
    double rho, alpha, beta, curvature, length;
    struct {
        scalar rho, alpha, beta, omega;
        double best_cosine, unused; /* a whole number of scalars */
    } bicgstab SCALAR_ALIGNED;
    struct {
        double previous_beta, inverse_beta, ratio, norm;
        double cosine, sine, epsilon, next_epsilon, delta, next_delta, inverse_gamma, phi, next_phi;
    } minres;
    scalar sums[KRYLOV_SUMS] SCALAR_ALIGNED;
    double history[KRYLOV_BATCH]; /* ‖r‖ after step i, counted from 0, at i modulo its length */
} krylov_scalars;

/* Starts as zeros. */
typedef struct {
    krylov_scalars scalars;
    unsigned arrived;
    scalar parts[KRYLOV_SUMS][KRYLOV_MOST_PARTS] SCALAR_ALIGNED;
} krylov_state;

/* Each sweep says what it takes these for. */
typedef struct {
    int64_t count;
    scalar *x, *r, *p, *q, *u, *w, *z;
    const double *diagonal; /* may be null for ones */
} krylov_vectors;

struct krylov_kernels {
    /* Without `steps_scalars` it only leaves the sums, for processes that must add theirs up first. */
    ritz_status (*sweep)(device *d, krylov_sweep sweep, const krylov_vectors *v, bool steps_scalars,
                         krylov_state *state);
    /* z = αx + βy + γz. Neither a null y nor, with a zero γ, z is read. z may be x or y. */
    ritz_status (*combine)(device *d, int64_t count, double alpha, const scalar *x, double beta,
                           const scalar *y, double gamma, scalar *z);

    /* The next two take a basis with one vector a row, and a vector w. */

    /* w −= Σ parts[j] vⱼ, unless `parts` is null. Then dots[j] = vⱼ·w, and after those comes w·w. */
    ritz_status (*project)(device *d, view v, const scalar *parts, scalar *w, scalar *dots);
    /* Ends Gram–Schmidt, given the dots of its two passes: takes the second out of w and normalizes it, and
     * adds them up in `first`, with the norm last. A w that lies in the basis becomes 0, with that norm. */
    ritz_status (*normalize)(device *d, view v, scalar *first, const scalar *second, scalar *w);
};

#endif
