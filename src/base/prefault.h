#ifndef RITZ_BASE_PREFAULT_H
#define RITZ_BASE_PREFAULT_H

#include "base/scope.h"

/* Has a fresh array mapped in the background, which takes longer than filling it later does. Close the scope
 * before the array is used. */
ritz_status prefault(scope *s, void *array, size_t bytes);

#endif
