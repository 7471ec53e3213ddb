/* The sequential MUMPS has stand-ins for MPI, under MPI's own names. Linked in the usual way, they would
 * answer a program's calls of MPI, or its MPI would answer MUMPS's, and either aborts. So it is kept in a
 * module. */
#include <dlfcn.h>

#include "base/system/module.h"
#include "base/system/process.h"
#include "factor/mumps.h"

enum { WORLD_COMMUNICATOR = -987654 };

/* One of the two is null. */
typedef void module_entry(DMUMPS_STRUC_C *real_instance, ZMUMPS_STRUC_C *complex_instance);
static module_entry *entry;

void dmumps_c(DMUMPS_STRUC_C *id)
{
    entry(id, NULL);
}

void zmumps_c(ZMUMPS_STRUC_C *id)
{
    entry(NULL, id);
}

ritz_status mumps_own_communicator(int *communicator)
{
    WITH_LOCK(LOCK_MUMPS);
    /* Only where it is needed: binding MUMPS to its own symbols first also bypasses a preloaded malloc. */
    const int flags = dlsym(RTLD_DEFAULT, "mpi_comm_rank_") ? RTLD_DEEPBIND : 0;
    if (!entry)
        entry = (module_entry *)module_function("libritz_mumps.so", flags, "ritz_sequential_mumps");
    *communicator = WORLD_COMMUNICATOR;
    return entry ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "the module for MUMPS does not load: %s", dlerror());
}
