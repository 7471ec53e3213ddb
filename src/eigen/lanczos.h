/* Thick-restart block Lanczos with full reorthogonalization, away from the job's found vectors.
 *
 * With S the transform, V the settled vectors and Q the newest block, it keeps S V = V T + Q B.
 * T and B lie in one symmetric array, whose rows past `settled` are B. */
#ifndef RITZ_EIGEN_LANCZOS_H
#define RITZ_EIGEN_LANCZOS_H

#include "eigen/orthonormalize.h"
#include "eigen/transform.h"

typedef struct {
    job *job;
    const transform *transform;
    int width, capacity; /* of a full block, and of the settled vectors */
    basis basis;
    basis guarded; /* the found vectors with the guards, if there are any */
    int settled;
    int origin;  /* where the block lies that this cycle began with */
    int coupled; /* B is zero before this column */
    block newest, mass_newest;
    orthonormalizer next;
    double *projection; /* of the basis's capacity, squared */
    double *small;      /* room for capacity × width */
    double norm;        /* about the largest |θ| met */
    bool broke_down;    /* in the latest step, so some Ritz pairs have just become exact */

    /* Ritz pairs of T, most wanted first, as of lanczos_rayleigh_ritz. */
    double *thetas, *residuals;
    int32_t *ranking;            /* their rows in the next two */
    double *couplings;           /* B s: each one's residual along the vectors of the newest block */
    view rotations;              /* the eigenvectors s of T */
    backend host, *diagonalizer; /* which holds the rotations */
    scope *rotation_memory;
} lanczos;

typedef struct {
    block vectors; /* random ones if it has no data */
    int guards;    /* how many of the vectors after the found ones to keep away from too */
} lanczos_start;

/* The state points into itself, and cannot be moved. */
ritz_status lanczos_create(scope *s, job *j, const transform *t, int width, int capacity, lanczos_start start,
                           lanczos *l);

/* The basis spans all that there is, and every Ritz pair is exact. */
static inline bool lanczos_is_exhausted(const lanczos *l)
{
    return l->basis.size == l->settled;
}

static inline bool lanczos_is_full(const lanczos *l)
{
    return l->basis.size > l->capacity;
}

ritz_status lanczos_extend(lanczos *l);
ritz_status lanczos_rayleigh_ritz(lanczos *l);

/* These need the Ritz pairs of the present basis. */
ritz_status lanczos_restart(lanczos *l, int kept);
/* The leading Ritz vectors. Those of an inverted transform come multiplied by it, which costs nothing and
 * removes the part of their residual that K would magnify. */
ritz_status lanczos_vectors(const lanczos *l, block x);
/* Random mixtures of the Ritz vectors first … end − 1. */
ritz_status lanczos_mixtures(const lanczos *l, int first, int end, block x);
/* Take an eigenvector at θ or further from all Ritz values. Its component in the block that this cycle began
 * with is at most `ratio` times that in the newest block. */
ritz_status lanczos_hiding_ratio(const lanczos *l, double theta, double *ratio);

#endif
