/* Smoothed-aggregation multigrid. Every level is scaled to ones on its diagonal, so that a smoother is a
 * polynomial in its matrix, one fused product a degree, and so that float32 has the range for it. */
#ifndef RITZ_PRECOND_AMG_H
#define RITZ_PRECOND_AMG_H

#include "precond/method.h"

enum { MOST_LEVELS = 24, DENSE_ROWS = 160 };

/* Nodes gathered into aggregates. All but the count is on the backend. */
typedef struct {
    int64_t count;
    const int64_t *starts, *members; /* the nodes of each */
    csr_view graph;                  /* the strong couplings between nodes; no values yet */
    csr_view tentative;              /* maps a mode of an aggregate to its unknowns; no values yet */
} aggregation;

/* The cycle's unknown is weight · current, which saves the products a weight for their right-hand side. */
typedef struct {
    resident_matrix *a, *prolongation, *restriction;
    void *rhs, *buffers[2];
    const void *current;
    double weight;
} level_cycle;

typedef struct {
    csr_view a;
    int block;         /* unknowns of a node */
    double *scale;     /* took the level's matrix to `a` */
    view modes;        /* what `a` nearly annihilates, and the next level must be able to represent */
    double radius;     /* not below the largest eigenvalue */
    double skew_share; /* past which a row is too far from its column to be smoothed; 0 if symmetric */
    int64_t skewed_rows;
    /* The way to the next level: P = smoother · tentative, and its matrix is Pᵀ (A P). */
    aggregation aggregates;
    bool smoothed;
    csr_view prolongation, half; /* A P keeps only its pattern */
    transposition restriction;
    level_cycle cycle;
} level;

typedef struct {
    backend *backend;
    bool symmetric, parallel_roots;
    int count;
    level levels[MOST_LEVELS];
    const double *coordinates; /* about their centre; null if they give no rotations */
    int dimensions;
    double *signed_scale;     /* also turns a negative diagonal positive */
    resident_matrix *inverse; /* of the last level; null if that is large, and only smoothed */
    bool indefinite;
    float_type type;
    int32_t *exponent;
} amg;

ritz_status aggregation_create(scope *s, backend *b, const level *l, bool parallel_roots, aggregation *g);

/* Sets the radius and the skew. */
ritz_status level_find_radius(backend *b, bool symmetric, level *l);
/* Sets `inverse` and `indefinite`, and estimates the condition of the first level as the cycle sees it. */
ritz_status amg_invert_last(scope *s, amg *m, double *condition);

/* Lays the matrices out for products of m->type, and allocates the vectors. */
ritz_status cycle_prepare(scope *s, amg *m, bool exactly_symmetric);
/* For one column. */
ritz_status cycle_apply(amg *m, view x, view y);

#endif
