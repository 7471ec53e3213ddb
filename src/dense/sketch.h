/* Checks any number of eigenpairs in O(n²). For a random w, wᵀ(AX − BXΛ) is (Aw)ᵀX − (Bw)ᵀXΛ, and each of its
 * entries is about as large as the residual of that column. */
#ifndef RITZ_DENSE_SKETCH_H
#define RITZ_DENSE_SKETCH_H

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "base/team.h"

/* With so many, an estimate is a tenth of the truth once in 10⁷ times, and a hundredth once in 10¹⁵. */
enum { SKETCH_PROBES = 8 };

typedef struct {
    backend *backend;
    team *team;            /* that shares the rows of the vectors; null in one process */
    int64_t first;         /* of this member's rows */
    view probes, products; /* packed; the caller multiplies the first by A, into the second */
} sketch;

typedef struct {
    double residual; /* ‖Ax − λBx‖ / ‖Bx‖ */
    double overlap;  /* the length of its column of XᵀBX − I */
} sketched_pair;

ritz_status sketch_create(scope *s, backend *b, int64_t order, sketch *k);
/* `mass` is B, and has no data for the identity. The values lie on the host, and none is much above `norm`.
 */
ritz_status sketch_measure(const sketch *k, view mass, view x, const double *values, double norm,
                           sketched_pair *pairs);

/* What a reduction to tridiagonal form may leave of a residual, in units of ‖A‖. */
static inline double reduction_rounding(int64_t order)
{
    return ROUNDING * (4 + sqrt((double)order));
}

/* For each entry of XᵀMX − I. */
#define ORTHOGONALITY_LIMIT 1e-10

#endif
