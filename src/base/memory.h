/* Host memory: how much a job may still take, and the one place that takes it. */
#ifndef RITZ_BASE_MEMORY_H
#define RITZ_BASE_MEMORY_H

#include "base/status.h"

enum { MEMORY_ALIGNMENT = 64 };

/* In bytes: the least of what the machine, the control group and the address-space limit leave. */
double memory_available(void);
/* Two parts of that, each infinite without a limit. The second reads files like /proc/self/cgroup and those
 * under /sys/fs/cgroup. */
double memory_addresses_left(void);
double memory_left_in_groups(const char *memberships, const char *root);

/* What the process holds now, apart from files, and the most that it has held. */
double memory_resident(void);
double memory_peak(void);

/* Refuses with both figures. `purpose` is the subject of "needs". */
ritz_status memory_require(double bytes, const char *purpose);

/* Aligned, and released by free(). The size is a double so that no product can wrap around. */
ritz_status memory_allocate(double bytes, void **memory);

#endif
