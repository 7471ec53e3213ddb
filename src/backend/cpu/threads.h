/* OpenMP's threads and those of BLAS.
 *
 * OpenBLAS's pthread build keeps a pool of its own, which spins after each call and starves OpenMP's. So
 * within the library that build runs on one thread, except for calls so long that the spinning does not
 * matter. */
#ifndef RITZ_BACKEND_CPU_THREADS_H
#define RITZ_BACKEND_CPU_THREADS_H

#include <stddef.h>

#include "base/status.h"

/* Sets the calling thread's count to the end of the enclosing block. 0 leaves it as it is. A limit on the
 * address space may lower it. */
#define WITH_THREADS(count)                                                                                  \
    const int threads_before __attribute__((cleanup(threads_leave), unused)) = threads_enter(count)

/* Lowers it to what so much work can keep busy, in entries of a matrix that are passed over. Threads that
 * wait for each other on busy cores would take many times as long as one alone. */
#define WITH_THREADS_FOR(work)                                                                               \
    const int threads_offered __attribute__((cleanup(threads_restore), unused)) = threads_limit(work)
/* Lets BLAS use all threads to the end of the enclosing block, if the work is worth that. */
#define WITH_BLAS_THREADS(flops)                                                                             \
    const bool blas_widened __attribute__((cleanup(threads_narrow_blas), unused)) = threads_widen_blas(flops)

/* Fails if such a limit leaves BLAS no room even for one thread. */
ritz_status threads_require_one(void);

int threads_enter(int count);
void threads_leave(const int *before);
int threads_limit(double work);
void threads_restore(const int *before);
bool threads_widen_blas(double flops);
void threads_narrow_blas(const bool *widened);

/* Whether a call of BLAS outside WITH_BLAS_THREADS runs on one thread. */
bool threads_blas_is_narrow(void);
void threads_describe_blas(char *text, size_t size);

#endif
