/* Checks a request by its sizes and options alone, so that it is quick. */
#ifndef RITZ_EIGEN_PROBLEM_REQUEST_H
#define RITZ_EIGEN_PROBLEM_REQUEST_H

#include "eigen/problem/goal.h"
#include "matrix/matrix.h"

ritz_status request_check(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options);

/* Whether the options alone make the problem a general one. */
static inline bool request_is_general(const ritz_eig_options *o)
{
    return (o->nonsymmetric && !o->symmetric_only) || o->method == RITZ_METHOD_ARNOLDI || o->damping ||
           which_is_general(o->which) || (o->shifted_inverse && o->imaginary_shift != 0);
}

static inline bool request_has_preconditioner(const ritz_eig_options *o)
{
    return o->preconditioner || o->precond != RITZ_PRECOND_AUTO;
}

static inline bool request_needs_lobpcg(const ritz_eig_options *o)
{
    return o->absolute_tolerance != 0 || o->constraints || o->keeps_approximations;
}

/* Whether it has a callback whose entries may be found, column by column. */
bool request_can_form(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options);

#endif
