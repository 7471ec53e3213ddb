/* One run of a method on A d = r, from d = 0. Judging the result, and restarting, are left to refine.h. */
#ifndef RITZ_LINEAR_ITERATION_H
#define RITZ_LINEAR_ITERATION_H

#include "backend/kernels/krylov.h"
#include "vectors/operator.h"
#include "vectors/span.h"

enum { MOST_WORK_VECTORS = 8, FIRST_RESTART = 30 /* of GMRES */ };

typedef struct iteration iteration;

typedef struct {
    const char *name;
    int vectors, preconditioned_vectors; /* how many of `work` it needs, without and with an operator M */
    ritz_status (*start)(iteration *it);
    /* Queues one of the stages of an iteration, without waiting for the backend. Each may end with
     * iteration_ask. */
    int stages;
    ritz_status (*step)(iteration *it, int stage);
    /* Brings `scalars` up to date. */
    ritz_status (*poll)(iteration *it);
    /* y = x + d, for the d of the latest poll. y may be x, and the run can go on. */
    ritz_status (*correct)(iteration *it, block x, block y);
} linear_method;

extern const linear_method cg_method, minres_method, bicgstab_method, gmres_method, refinement_method;

/* y = op x */
typedef struct {
    const linear_operator *op;
    block x, y;
} product_request;

struct iteration {
    const linear_method *method;
    const row_space *space;
    const linear_operator *a, *precond;
    const double *diagonal; /* what `precond` multiplies by, if that is all that it does */
    int restart;            /* of GMRES; 0 lets it grow */
    /* The rest belongs to the functions below. */
    scope *memory;
    block r, work[MOST_WORK_VECTORS];
    krylov_state *state;    /* on the backend */
    krylov_scalars scalars; /* as of the latest poll */
    double norm;            /* of r, at the start */
    int64_t runs, room;     /* `room` is the most steps that this run can take */
    struct gmres *gmres;
    product_request asked; /* by the latest stage; null for none */
};

/* Allocates for the members that the caller has set. */
ritz_status iteration_create(scope *s, iteration *it);

/* Starts on r, which it overwrites. `settings` is zero but for the target and the tests that end a run. */
ritz_status iteration_start(iteration *it, block r, double norm, const krylov_scalars *settings);

/* Takes up to `steps` iterations, at most KRYLOV_BATCH, and polls at the result. */
ritz_status iteration_advance(iteration *it, int64_t steps);

/* Runs one stage, and leaves in `asked` the product that must follow. */
ritz_status iteration_run_stage(iteration *it, int stage);
/* Whether a further restart of GMRES would use a larger basis. */
bool gmres_may_grow(const iteration *it);

/* ---- For the methods ---- */

ritz_status krylov_state_create(scope *s, backend *b, krylov_state **state);
/* Sets the count of `v`, and adds the sums up across processes. */
ritz_status krylov_run_sweep(const row_space *space, krylov_sweep sweep, krylov_vectors v,
                             krylov_state *state);

/* The same, and waits for its KRYLOV_SUMS sums, which are real. */
ritz_status krylov_sums(const row_space *space, krylov_sweep sweep, krylov_vectors v, krylov_state *state,
                        double *sums);

static inline ritz_status iteration_sweep(const iteration *it, krylov_sweep sweep, krylov_vectors v)
{
    return krylov_run_sweep(it->space, sweep, v, it->state);
}

/* For a product before the next stage, so that several iterations can share it. A null operator asks for
 * none. */
static inline ritz_status iteration_ask(iteration *it, const linear_operator *op, block x, block y)
{
    it->asked = (product_request){op, x, y};
    return RITZ_OK;
}

/* z = M x. Without a preconditioner z must be x. */
ritz_status iteration_precondition(const iteration *it, block x, block z);
ritz_status iteration_download(iteration *it);
/* For a method that keeps d in work[0]. */
ritz_status iteration_add_first(iteration *it, block x, block y);

#endif
