/* Has a fresh array mapped in the background, which takes longer than filling it later does. */
#ifndef RITZ_BASE_PREFAULT_H
#define RITZ_BASE_PREFAULT_H

#include "base/scope.h"

typedef struct prefault prefault;

ritz_status prefault_create(scope *s, void *array, size_t bytes, prefault **task);

/* These do nothing for a null task. Pause it while the host works: a team of threads that shares a core with
 * it waits for the scheduler at each barrier. End it before the array is used. */
void prefault_resume(prefault *task);
void prefault_pause(prefault *task);
void prefault_end(prefault *task);

#endif
