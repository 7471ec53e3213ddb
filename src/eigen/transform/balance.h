/* Brings a matrix as near to normal as a diagonal similarity D⁻¹AD can. Convection makes the eigenvalues of A
 * so sensitive that rounding alone moves them far, while those of the balanced matrix, the same ones, are
 * safe. LAPACK's balancing cannot see this, since each row of such a matrix is already as long as its column.
 */
#ifndef RITZ_EIGEN_TRANSFORM_BALANCE_H
#define RITZ_EIGEN_TRANSFORM_BALANCE_H

#include "backend/backend.h"
#include "base/monitor.h"
#include "matrix/matrix.h"

typedef struct {
    const matrix *a;
    double *powers;     /* log₂ of D, which may lie far outside float64; the largest in each group is 0 */
    double range;       /* of the powers */
    int32_t *groups;    /* strongly connected. The entries between two groups move no eigenvalue. */
    bool has_couplings; /* there are such entries */
    bool is_optimal;
} balance;

/* In a few passes: gives the two entries of each edge of a spanning tree one size. That is optimal if it does
 * so for all other edges too, and otherwise its range tells whether the matrix has a drift. */
ritz_status balance_survey(scope *s, const matrix *a, balance *b);

/* Minimizes the Frobenius norm, and with it the departure from normality. */
ritz_status balance_optimize(monitor *m, backend *on, balance *b);

/* D⁻¹AD with zeros for the couplings, for an A within the pattern that was surveyed. It shares the index
 * arrays of A. */
ritz_status balance_apply(scope *s, const balance *b, const matrix *a, matrix **balanced);

#endif
