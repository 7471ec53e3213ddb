/* The rows of a problem that this process holds, and how it agrees with those that hold the rest. */
#ifndef RITZ_VECTORS_ROW_SPACE_H
#define RITZ_VECTORS_ROW_SPACE_H

#include "backend/backend.h"
#include "matrix/share.h"

/* Combines host arrays across processes, in place. */
typedef ritz_status (*collective)(void *group, double *values, int64_t count);

typedef struct {
    backend *backend;
    int64_t local, global, offset;
    const int32_t *original; /* the user's number of each local row, if they were reordered */
    team *group;             /* null in one process */
    collective sum, max, broadcast;
} row_space;

/* All rows in one process, where the collectives do nothing. */
row_space row_space_whole(backend *b, int64_t rows);

/* The rows of a matrix, which may be shared. */
row_space row_space_of(backend *b, const matrix *a);

/* What works on it. */
machine row_space_machine(const row_space *space);

/* For the bytes that each process needs. All get the same answer. The first refuses as backend_require does.
 */
ritz_status row_space_require(const row_space *space, double bytes, const char *purpose);
ritz_status row_space_fits(const row_space *space, double backend_bytes, double host_bytes, bool *fits);
/* The least that any process has free on its backend. */
ritz_status row_space_available(const row_space *space, double *bytes);

#endif
