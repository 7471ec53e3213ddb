/* The module that links the sequential MUMPS. */
#include <dmumps_c.h>
#include <zmumps_c.h>

#include "ritz.h"

RITZ_API void ritz_sequential_mumps(DMUMPS_STRUC_C *real_instance, ZMUMPS_STRUC_C *complex_instance);

void ritz_sequential_mumps(DMUMPS_STRUC_C *real_instance, ZMUMPS_STRUC_C *complex_instance)
{
    if (real_instance)
        dmumps_c(real_instance);
    else
        zmumps_c(complex_instance);
}
