/* Thick-restart block Lanczos with full reorthogonalization, away from some locked vectors.
 *
 * With S the transform, it keeps S V = V T + Q B. V holds the `settled` vectors, those that S has been
 * applied to, and Q is the newest block. T and B lie in one symmetric array, whose rows past `settled` are B.
 *
 * Guards are unconverged Ritz vectors of an earlier run. A probe keeps away from them too, and so ends
 * sooner.
 */
#ifndef RITZ_EIGEN_SOLVERS_LANCZOS_H
#define RITZ_EIGEN_SOLVERS_LANCZOS_H

#include "base/monitor.h"
#include "eigen/transform/transform.h"
#include "vectors/orthonormalize.h"

typedef struct {
    monitor *monitor;
    const transform *transform;
    int width, capacity; /* of a full block, and of the settled vectors */
    basis basis;
    const basis *locked;
    double largest_locked;
    basis guarded; /* the locked vectors with the guards, if there are any */
    int restarts;
    int settled;
    int origin;  /* where the block lies that this cycle began with */
    int coupled; /* B is zero before this column */
    block newest, mass_newest;
    orthonormalizer next;
    scalar *projection; /* of the basis's capacity, squared */
    scalar *small;      /* room for capacity × width */
    double norm;        /* about the largest |θ| met */
    bool is_confined;   /* as in lanczos_start */
    bool broke_down;    /* in the latest step, so some Ritz pairs have just become exact */

    /* Ritz pairs of T, most wanted first, as of the latest Rayleigh–Ritz step. */
    double *thetas, *residuals;
    int32_t *ranking;            /* their rows in the next two */
    scalar *couplings;           /* B s: each one's residual along the vectors of the newest block */
    view rotations;              /* the eigenvectors s of T */
    backend host, *diagonalizer; /* which holds the rotations */
    scope *rotation_memory;
} lanczos;

typedef struct {
    int width, capacity;
    block vectors;         /* to start from; random ones if it has no data */
    const basis *locked;   /* eigenvectors to keep away from */
    double largest_locked; /* their largest |θ| under an inverted transform, which sets the size of its
                              rounding */
    int guards;            /* unconverged Ritz vectors that follow the locked ones, to keep away from too */
    bool is_confined;      /* random vectors come in only once the space that `vectors` reach is used up */
} lanczos_start;

/* The state points into itself, and cannot be moved. */
ritz_status lanczos_create(scope *s, monitor *m, const transform *t, lanczos_start start, lanczos *l);

/* What the caller makes of the Ritz pairs. */
typedef struct {
    int wanted, converged; /* leading pairs */
    int least_steps;       /* before another test could find more converged */
    bool is_done;
} lanczos_progress;

typedef ritz_status (*lanczos_test)(void *state, const lanczos *l, lanczos_progress *progress);

/* Extends and restarts the basis, and shows the convergence test its Ritz pairs now and then. The test must
 * set `is_done` at the latest when the monitor has stopped or the basis is exhausted. */
ritz_status lanczos_run(lanczos *l, int wanted, lanczos_test test, void *state);

/* The basis spans all that there is, and every Ritz pair is exact. */
static inline bool lanczos_is_exhausted(const lanczos *l)
{
    return l->basis.size == l->settled;
}

static inline bool lanczos_is_full(const lanczos *l)
{
    return l->basis.size > l->capacity;
}

/* ---- For the convergence test ---- */

/* The leading Ritz vectors. Those of an inverted transform come multiplied by it, which costs nothing and
 * removes the part of their residual that K would magnify. */
ritz_status lanczos_vectors(const lanczos *l, block x);
/* Ends the run early, for its memory. The Ritz values and their residuals stay. */
void lanczos_release_vectors(lanczos *l);
/* Random mixtures of the Ritz vectors first … end − 1. */
ritz_status lanczos_mixtures(const lanczos *l, int first, int end, block x);
/* For a probe, which must show that no value was missed. Take an eigenvector at θ or further from all Ritz
 * values. Its component in the block that this cycle began with is at most `ratio` times that in the newest
 * block. */
ritz_status lanczos_hiding_ratio(const lanczos *l, double theta, double *ratio);

#endif
