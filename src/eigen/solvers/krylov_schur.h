/* A Krylov decomposition op V = V H + Q B, kept orthogonal to some locked vectors that lie before V. Q
 * follows V, and has `width` vectors. */
#ifndef RITZ_EIGEN_SOLVERS_KRYLOV_SCHUR_H
#define RITZ_EIGEN_SOLVERS_KRYLOV_SCHUR_H

#include "base/arithmetic.h"
#include "base/monitor.h"
#include "dense/schur.h"
#include "vectors/operator.h"
#include "vectors/span.h"

enum { WIDEST_KRYLOV_BLOCK = 8 };

typedef struct {
    monitor *monitor;
    const linear_operator *op;
    span v;
    int locked, size, largest_size, width;
    int left_over; /* orthonormal vectors that follow the locked ones, from a lock until the next start; none
                      after a block */
    scalar *h;     /* column-major with a pitch of largest_size + WIDEST_KRYLOV_BLOCK; B follows H */
    double norm;   /* the longest column that H has had */
    schur ritz;    /* of H, as of the latest analysis */
    scalar *coupling; /* B in that Schur basis: `width` numbers for the residual of each Schur vector */
    scalar *column, *rotation;
    /* From a single start v, Q is p(op) v / γ. The roots of p are the Ritz values and those that restarts
     * have dropped. */
    double complex *dropped;
    int dropped_count; /* −1 once that no longer holds, or they are too many */
    double log_gamma;
} krylov_schur;

ritz_status krylov_schur_create(scope *s, monitor *m, const row_space *space, int most_locked,
                                int largest_size, krylov_schur *k);

/* How many vectors V can have now. */
static inline int krylov_schur_room(const krylov_schur *k)
{
    return (int)least(k->largest_size, k->v.space->global - k->locked);
}

static inline bool krylov_schur_is_full(const krylov_schur *k)
{
    return k->size + k->width > krylov_schur_room(k);
}

/* Starts afresh, from random vectors if `first` has no data. A block of several must leave much of the space
 * free. */
ritz_status krylov_schur_start(krylov_schur *k, const linear_operator *op, int width, block first);
/* One Arnoldi step. Where V has become invariant, it goes on in a random direction. */
ritz_status krylov_schur_extend(krylov_schur *k);
/* Whether it had in the latest step. */
bool krylov_schur_is_invariant(const krylov_schur *k);
ritz_status krylov_schur_analyse(krylov_schur *k, int sorted, schur_key key, const void *context);
/* Sorts more of the first Ritz values. */
void krylov_schur_sort(krylov_schur *k, int count, schur_key key, const void *context);

/* Wanted values lie past this: outside a circle round zero, or else to the right or the left of a real part.
 */
typedef struct {
    double edge;
    int side; /* 0 for the circle, or the sign of that direction */
} krylov_border;

/* After an analysis: the most of the start that can lie along a left eigenvector whose value is past the
 * border. It is infinite unless the Ritz values from `first` on all lie within. Values near those before are
 * left out. */
double krylov_schur_hidden_share(const krylov_schur *k, int first, krylov_border border);
/* These two follow an analysis, and keep its first `count` Schur vectors: in V, or as locked ones. */
ritz_status krylov_schur_restart(krylov_schur *k, int count);
ritz_status krylov_schur_lock(krylov_schur *k, int count);

/* Makes vector j of the whole span orthonormal to those before it, or else random. */
ritz_status krylov_schur_adopt(krylov_schur *k, int j);

#endif
