/* Host memory: how much a job may still take, and the one place that takes it. */
#ifndef RITZ_BASE_MEMORY_H
#define RITZ_BASE_MEMORY_H

#include "base/status.h"

enum { MEMORY_ALIGNMENT = 64 };

/* In bytes: the least of what the machine, the control group and the address-space limit leave. */
double memory_available(void);

/* Refuses with both figures. `purpose` is the subject of "needs". */
ritz_status memory_require(double bytes, const char *purpose);

/* Aligned, and released by free(). The size is a double so that no product can wrap around. */
ritz_status memory_allocate(double bytes, void **memory);

#endif
