/* Where the panels of a factor lie. Those of the first waves wait on the host if the backend cannot hold all,
 * and pass through one buffer on it. */
#ifndef RITZ_FACTOR_MULTIFRONTAL_PANELS_H
#define RITZ_FACTOR_MULTIFRONTAL_PANELS_H

#include "backend/backend.h"
#include "factor/multifrontal/schedule.h"

typedef struct {
    backend *backend;
    const schedule *schedule;
    int32_t first_resident; /* wave */
    scalar *resident, *buffer, *host;
} panel_store;

/* Within `room` bytes of the backend, as far as the largest wave allows. One that does not `keep` the panels
 * has only the buffer. */
ritz_status panels_create(scope *s, backend *b, const schedule *plan, double room, bool keeps,
                          panel_store *p);
/* The entries that would wait on the host, and those of the buffer. */
void panels_split(const schedule *plan, double room, int64_t *waiting, int64_t *buffered);

/* What the places of a wave's fronts count from. */
scalar *panels_origin(const panel_store *p, int32_t index);
/* Between the buffer and the host, for a wave that needs it. */
ritz_status panels_save(const panel_store *p, int32_t index);
ritz_status panels_load(const panel_store *p, int32_t index);

#endif
