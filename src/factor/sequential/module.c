/* The module that links the sequential MUMPS. */
#include <dmumps_c.h>

#include "ritz.h"

RITZ_API void ritz_sequential_mumps(DMUMPS_STRUC_C *id);

void ritz_sequential_mumps(DMUMPS_STRUC_C *id)
{
    dmumps_c(id);
}
