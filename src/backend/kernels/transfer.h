/* What a message library needs of a device that has memory of its own. The CPU has no such group. */
#ifndef RITZ_BACKEND_KERNELS_TRANSFER_H
#define RITZ_BACKEND_KERNELS_TRANSFER_H

#include "backend/kernels.h"

struct transfer_kernels {
    /* Of this machine; 0 if there is none. It starts none of them. */
    int (*count_devices)(void);
    /* Pinned on the host, or on the device outside its pool, which other processes cannot map. */
    ritz_status (*allocate)(device *d, ritz_memory place, size_t bytes, void **memory);
    void (*release)(device *d, void *memory);
    /* Between pinned memory and the device, either way. It is only queued. */
    ritz_status (*copy)(device *d, const void *from, void *to, size_t bytes);
};

#endif
