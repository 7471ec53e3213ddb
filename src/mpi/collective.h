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
    return r->stops || (r->team.works_alone && (r->wants_stop || ranks_hear_alarm(r)));
}

/* root.c: rank 0 solves with the whole matrices, and all get their part of the result. */
ritz_status collective_eig_on_root(ritz_context *context, const matrix *a, const matrix *mass,
                                   const ritz_eig_options *options, ritz_eig_result **result);

#define REQUIRE_RANKS(context)                                                                               \
    do {                                                                                                     \
        REQUIRE(context);                                                                                    \
        if (!(context)->team)                                                                                \
            return FAIL(RITZ_BAD_INPUT, "%s needs a context from ritz_mpi_context_create", __func__);        \
    } while (0)

/* matrices.c: ends the stage. The matrix takes over the scope that it was built in. */
ritz_status collective_hand_over(const ritz_context *context, ritz_status status, scope *s, matrix *const *a,
                                 ritz_matrix **result);
/* For a message that counts within this rank's arrays. */
ritz_status collective_name_rank(const ritz_context *context, ritz_status status);
ritz_status collective_line_up(scope *s, const ritz_context *context, int64_t rows, int64_t **starts);

static inline bool is_callback(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK;
}

#endif
