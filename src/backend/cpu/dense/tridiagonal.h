/* Eigenpairs of a real tridiagonal matrix on the host. */
#ifndef RITZ_BACKEND_CPU_DENSE_TRIDIAGONAL_H
#define RITZ_BACKEND_CPU_DENSE_TRIDIAGONAL_H

#include "backend/kernels.h"

typedef struct {
    int order;
    double *diagonal, *off_diagonal; /* the last of the second is 0 */
    int exponent;                    /* the matrix is these numbers times 2 to this */
} host_tridiagonal;

/* Brings the norm just under 1, as the next two need. */
void host_tridiagonal_scale(host_tridiagonal *t);
/* The values of those ranks, ascending, of the matrix as it is scaled. */
ritz_status host_tridiagonal_values(const host_tridiagonal *t, int first, int count, double *values);
/* A unit vector for each value. Those of close values are not orthogonal, and those of equal ones are alike.
 */
ritz_status host_tridiagonal_twist(const host_tridiagonal *t, const double *values, real_view z);
/* Orthonormal vectors for the columns of z, from their values and their ranks, which ascend. */
ritz_status host_tridiagonal_vectors(const host_tridiagonal *t, const double *values, const int32_t *ranks,
                                     real_view z);

/* Both are slower, but mostly keep the small values of a graded matrix. QL takes O(n³), and keeps more. */
typedef enum { BY_MRRR, BY_QL } graded_method;

/* All pairs. It may not converge. */
ritz_status host_tridiagonal_graded_pairs(const host_tridiagonal *t, graded_method method, double *values,
                                          real_view z);

#endif
