#ifndef RITZ_EIGEN_VALIDATE_H
#define RITZ_EIGEN_VALIDATE_H

#include "eigen/job.h"

/* Gives the symmetric matrix that a stored one stands for, or refuses it. `role` names it if it has no name.
 */
ritz_status validate_symmetric(job *j, const matrix *a, const char *role, const matrix **symmetric);

/* Whether the request is one for Arnoldi. If the matrix is exactly symmetric, `known` becomes a copy that
 * says so. */
bool validate_is_nonsymmetric(const job *j, const matrix *a, const matrix *mass, matrix *known);

/* The name of a matrix for a message. */
static inline const char *name_or(const matrix *a, const char *role)
{
    return a->name ? a->name : role;
}

#endif
