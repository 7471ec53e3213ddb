/* In place of mumps.c where there is no parallel MUMPS. The sequential one cannot stand in, since it brings
 * an MPI of its own under the same names. */
#include <math.h>

#include "factor/mumps.h"
#include "mpi/spread.h"

static ritz_status explain(void)
{
    return FAIL(RITZ_LIBRARY_ERROR,
                "this needs a factorization by MUMPS, and libritz_mpi was built without the parallel one");
}

/* Never reached, since no instance can start. */
void dmumps_c(DMUMPS_STRUC_C *id)
{
    id->INFOG(1) = -1;
}

void zmumps_c(ZMUMPS_STRUC_C *id)
{
    id->INFOG(1) = -1;
}

ritz_status mumps_own_communicator(int *communicator)
{
    (void)communicator;
    return explain();
}

void ranks_end_instances(ranks *r)
{
    (void)r;
}

static ritz_status refuse(void *state, const combination *c, const double *d, inertia *counts)
{
    (void)state, (void)c, (void)d, (void)counts;
    return explain();
}

/* To a planner it is a factorization that does not fit. */
ritz_status spread_mumps_create(scope *s, const combination *pattern, bool is_lu, host_engine *engine)
{
    (void)s, (void)is_lu;
    *engine = (host_engine){"none", matrix_ranks(pattern->a), {.host_bytes = INFINITY}, refuse, NULL};
    return RITZ_OK;
}

ritz_status spread_mumps_null_rows(const combination *c, const double *d, bool *is_null)
{
    (void)c, (void)d, (void)is_null;
    return explain();
}
