/* The rows of a problem that this process holds, and how it agrees with those that hold the rest. */
#ifndef RITZ_BACKEND_ROW_SPACE_H
#define RITZ_BACKEND_ROW_SPACE_H

#include "backend/backend.h"

/* Combines host arrays across processes, in place. */
typedef ritz_status (*collective)(void *group, double *values, int64_t count);

typedef struct {
    backend *backend;
    int64_t local, global, offset;
    void *group;
    collective sum, max, broadcast;
} row_space;

/* All rows in one process, where the collectives do nothing. */
row_space row_space_whole(backend *b, int64_t rows);

#endif
