/* Has a fresh array mapped in the background, which takes longer than filling it later does. */
#ifndef RITZ_BASE_PREFAULT_H
#define RITZ_BASE_PREFAULT_H

#include "base/scope.h"

typedef struct prefault prefault;

/* Close the scope before the array is used. */
ritz_status prefault_create(scope *s, void *array, size_t bytes, prefault **task);
/* Best once the host is idle: a team of threads that shares a core with it waits for the scheduler at each
 * barrier. */
void prefault_start(prefault *task);

#endif
