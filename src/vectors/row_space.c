#include "vectors/row_space.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"

static ritz_status sum(void *group, double *values, int64_t count)
{
    return team_sum(group, values, count);
}

static ritz_status max(void *group, double *values, int64_t count)
{
    return team_max(group, values, count);
}

static ritz_status broadcast(void *group, double *values, int64_t count)
{
    return team_broadcast(group, values, count);
}

row_space row_space_whole(backend *b, int64_t rows)
{
    return (row_space){
        .backend = b, .local = rows, .global = rows, .sum = sum, .max = max, .broadcast = broadcast};
}

row_space row_space_of(backend *b, const matrix *a)
{
    row_space space = row_space_whole(b, a->rows);
    space.global = matrix_total_rows(a);
    space.offset = matrix_first_row(a);
    space.group = matrix_team(a);
    space.original = a->share ? a->share->original : NULL;
    return space;
}

machine row_space_machine(const row_space *space)
{
    return (machine){space->backend->tuning, omp_get_max_threads(), space->group ? space->group->size : 0};
}

/* The processes of one machine all see the same free memory. */
static double host_sharers(const row_space *space)
{
    return space->group ? space->group->machine_size : 1;
}

static double backend_sharers(const row_space *space)
{
    return backend_is_host(space->backend) ? host_sharers(space) : 1;
}

/* A limit on a backend is that of one process. */
ritz_status row_space_require(const row_space *space, double bytes, const char *purpose)
{
    backend whole_host = backend_cpu(NULL);
    ritz_status status = backend_require(space->backend, bytes, purpose);
    if (status == RITZ_OK && backend_sharers(space) > 1)
        status = backend_require(&whole_host, backend_sharers(space) * bytes, purpose);
    return team_agree(space->group, status);
}

static ritz_status own_share(const row_space *space, double *bytes)
{
    TRY(backend_available(space->backend, bytes));
    if (backend_sharers(space) > 1)
        *bytes = fmin(*bytes, memory_available() / backend_sharers(space));
    return RITZ_OK;
}

ritz_status row_space_available(const row_space *space, double *bytes)
{
    TRY(own_share(space, bytes));
    return team_min(space->group, bytes, 1);
}

ritz_status row_space_fits(const row_space *space, double backend_bytes, double host_bytes, bool *fits)
{
    double available = 0;
    TRY(own_share(space, &available));
    *fits = backend_is_host(space->backend)
                ? backend_bytes + host_bytes <= available
                : backend_bytes <= available && host_sharers(space) * host_bytes <= memory_available();
    return team_all(space->group, fits);
}
