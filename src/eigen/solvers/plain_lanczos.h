/* Lanczos on one vector, with nothing but its three-term recurrence. A step costs little more than its
 * product.
 *
 * Its vectors lose their orthogonality only along Ritz vectors that have converged (Paige). So a Ritz vector
 * is good if it is taken from the steps up to its convergence; afterwards its value comes again and again.
 * Where products cost far more than that, it can keep its vectors orthogonal instead. */
#ifndef RITZ_EIGEN_SOLVERS_PLAIN_LANCZOS_H
#define RITZ_EIGEN_SOLVERS_PLAIN_LANCZOS_H

#include "backend/kernels/krylov.h"
#include "base/monitor.h"
#include "vectors/basis.h"
#include "vectors/span.h"

enum { PLAIN_MOST_STEPS = 8192, PLAIN_MOST_STORED = 4096, PLAIN_CHUNK = KRYLOV_BATCH / 2 };

/* Room for the vectors, which are not normalized. One run leaves it to the next, since fresh pages cost as
 * much as the products that fill them. */
typedef struct {
    scope *memory;
    span chunks[PLAIN_MOST_STORED / PLAIN_CHUNK + 2];
} plain_room;

typedef struct {
    const linear_operator *op;
    int stored;          /* the most vectors to keep. Later ones are formed again when they are needed. */
    const basis *locked; /* eigenvectors to keep away from */
    int deflation_steps; /* after which they are taken out again, before they grow back */
    double norm;         /* as far as earlier runs have seen it */
    plain_room *room;    /* the vectors past `stored` take turns in one chunk */
    bool orthogonalizes; /* so it takes no more steps than it can store */
} plain_request;

typedef struct {
    plain_request request;
    monitor *monitor;
    const row_space *space;
    krylov_state *state;
    int steps, made;            /* the second counts those past a breakdown too */
    bool is_over;               /* it has used up its steps, or the space that its start reaches */
    double *diagonal, *lengths; /* from the second on, those lie off the diagonal */
    double norm;
} plain_lanczos;

/* From a random vector, if `given` has no data. */
ritz_status plain_lanczos_start(scope *s, monitor *m, plain_request request, block given, plain_lanczos *l);
/* By up to PLAIN_CHUNK steps. */
ritz_status plain_lanczos_advance(plain_lanczos *l, int steps);

typedef struct {
    double value, residual;
    real_view coefficients; /* a column, with a row for each of the steps */
} plain_pair;

/* The Ritz pairs of those ranks, for end · op. Their values are those of `op`.
 */
ritz_status plain_lanczos_pairs(scope *s, const plain_lanczos *l, int end, int first, int count,
                                plain_pair **pairs);
/* How many Ritz values of end · op lie below that. */
int plain_lanczos_count_below(const plain_lanczos *l, int end, double value);
/* The most of the start that can lie along an eigenvector of end · op at `value` or below. Infinite unless
 * all Ritz values lie above. */
double plain_lanczos_hidden_share(const plain_lanczos *l, int end, double value);
/* One for each column of x, of about unit length. This ends the run. */
ritz_status plain_lanczos_vectors(plain_lanczos *l, const plain_pair *pairs, block x);

#endif
