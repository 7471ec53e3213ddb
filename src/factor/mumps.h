/* An instance of MUMPS, on one process or on several. Controls and results carry the numbers of its Users'
 * Guide. */
#ifndef RITZ_FACTOR_MUMPS_H
#define RITZ_FACTOR_MUMPS_H

#include <dmumps_c.h>
#include <zmumps_c.h>

#include "factor/engine.h"

#define ICNTL(i) icntl[(i)-1]
#define CNTL(i) cntl[(i)-1]
#define INFO(i) info[(i)-1]
#define INFOG(i) infog[(i)-1]
#define RINFOG(i) rinfog[(i)-1]

enum { JOB_END = -2, JOB_START = -1, JOB_ANALYSE = 1, JOB_FACTORIZE = 2, JOB_SOLVE = 3 };

typedef struct {
    REAL_OR_COMPLEX(DMUMPS_STRUC_C, ZMUMPS_STRUC_C) id;
    bool has_memory; /* of an earlier factorization, which the next one takes over */
} mumps;

/* The communicator of this process alone, as Fortran has it. Each library defines this for its own MUMPS,
 * and it comes before any other use. */
ritz_status mumps_own_communicator(int *communicator);

/* For an instance of zeros. Unless it fails, mumps_end must follow. */
ritz_status mumps_start(mumps *m, bool is_lu, int communicator);
void mumps_end(mumps *m);
ritz_status mumps_run(mumps *m, int job);
/* Of the latest job. */
ritz_status mumps_outcome(const mumps *m);
/* That the analysis foresees in the factor. A negative figure counts millions. */
static inline double mumps_entries(const mumps *m)
{
    return m->id.INFOG(3) < 0 ? -1e6 * m->id.INFOG(3) : m->id.INFOG(3);
}

/* Row i is eliminated at step positions[i], counted from 1. */
ritz_status mumps_order(const combination *pattern, bool is_lu, int32_t *positions);
void mumps_seek_null_rows(mumps *m);
/* These two take the values and the right-hand sides that the instance points to. */
ritz_status mumps_factorize(mumps *m, inertia *counts);
ritz_status mumps_solve(mumps *m, int count);

#endif
