/* The calls of api/context.h that a context across ranks provides. */
#ifndef RITZ_MPI_COLLECTIVE_H
#define RITZ_MPI_COLLECTIVE_H

#include "api/context.h"
#include "mpi/spread.h"

ritz_status collective_eig(ritz_context *context, const matrix *a, const matrix *mass,
                           const ritz_eig_options *options, ritz_eig_result **result);
ritz_status collective_arrange(ritz_context *context, scope *s, const matrix **a, ritz_solve_options *options,
                               arrangement **made);

/* Takes what this rank's progress callback returned, and gives what all ranks return to the solver. */
static inline int collective_stop(ranks *r, bool wants_stop)
{
    r->wants_stop |= wants_stop;
    return r->stops;
}

static inline bool is_callback(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK;
}

#endif
