#include "backend/cpu/threads.h"

#include <cblas.h>
#include <omp.h>
#include <stdio.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/system/process.h"

static const double worth_a_second_pool = 5e8;

#if RITZ_WITH_OPENBLAS
/* Some builds hide these, as that of SciPy does. */
__attribute__((weak)) void *blas_memory_alloc(int position);
__attribute__((weak)) void blas_memory_free(void *buffer);

/* OpenBLAS maps a buffer for each of its own threads, and one for each caller. It keeps them for later calls.
 */
static const double buffer_bytes = 136e6;

static int buffers_for(int threads)
{
    return threads + (int)most(0, threads - openblas_get_num_threads());
}

/* Holding each while the next is taken makes them distinct. */
static void map_buffers(int count)
{
    if (!blas_memory_alloc)
        return;
    void *buffer = blas_memory_alloc(0);
    if (count > 1)
        map_buffers(count - 1);
    blas_memory_free(buffer);
}

bool threads_blas_is_narrow(void)
{
    return openblas_get_parallel() == OPENBLAS_THREAD;
}

static int exchange_blas_threads(int count)
{
    const int before = openblas_get_num_threads();
    openblas_set_num_threads(count);
    return before;
}

void threads_describe_blas(char *text, size_t size)
{
    static const char *const threading[] = {"no threads", "pthreads", "OpenMP"};
    snprintf(text, size, "OpenBLAS with %s kernels (%s)", openblas_get_corename(),
             threading[openblas_get_parallel()]);
}
#else
static const double buffer_bytes = 0;

static int buffers_for(int threads)
{
    return threads;
}

static void map_buffers(int count)
{
    (void)count;
}

bool threads_blas_is_narrow(void)
{
    return false;
}

static int exchange_blas_threads(int count)
{
    return count;
}

void threads_describe_blas(char *text, size_t size)
{
    snprintf(text, size, "the system's BLAS");
}
#endif

/* The count of BLAS belongs to the process: the first caller in takes it, and the last one out gives it back.
 */
static void count_callers(int change)
{
    static int callers, programs_count;
    if (!threads_blas_is_narrow())
        return;
    WITH_LOCK(LOCK_BLAS);
    if (callers == 0)
        programs_count = exchange_blas_threads(1);
    callers += change;
    if (callers == 0)
        exchange_blas_threads(programs_count);
}

/* Under a limit on the address space, OpenBLAS tries for ever to map a buffer, and OpenMP exits if it cannot
 * start a thread. So both are done ahead, for as many threads as leave half of the room to the job. */
static int fit_threads(int wanted)
{
    static const double stack_and_heap_bytes = 80e6;
    static int prepared, mapped;
    const double room = memory_addresses_left();
    if (isinf(room))
        return wanted;
    WITH_LOCK(LOCK_BLAS);
    for (int count = wanted; count > prepared; count--) {
        const double bytes = buffer_bytes * (buffers_for(count) - mapped) +
                             stack_and_heap_bytes * (double)(count - most(prepared, 1));
        if (bytes > (count > 1 ? room / 2 : room))
            continue;
        map_buffers(mapped = buffers_for(count));
#pragma omp parallel num_threads(count)
#pragma omp master
        prepared = omp_get_num_threads();
    }
    return (int)least(wanted, prepared);
}

ritz_status threads_require_one(void)
{
    return fit_threads(1) == 1 ? RITZ_OK : memory_require(buffer_bytes, "the work space of BLAS");
}

int threads_enter(int count)
{
    const int before = omp_get_max_threads();
    const int wanted = process_was_forked_in_call() ? 1 : count > 0 ? count : before;
    process_count_calls(1);
    omp_set_num_threads((int)most(1, fit_threads(wanted)));
    count_callers(1);
    return before;
}

void threads_leave(const int *before)
{
    count_callers(-1);
    process_count_calls(-1);
    omp_set_num_threads(*before);
}

int threads_limit(double work)
{
    const double work_a_thread = 1e7;
    const int before = omp_get_max_threads();
    omp_set_num_threads((int)fmin(before, 1 + pow(work / work_a_thread, 2)));
    return before;
}

void threads_restore(const int *before)
{
    omp_set_num_threads(*before);
}

bool threads_widen_blas(double flops)
{
    const bool widens = threads_blas_is_narrow() && flops >= worth_a_second_pool && !omp_in_parallel();
    if (widens)
        exchange_blas_threads(omp_get_max_threads());
    return widens;
}

void threads_narrow_blas(const bool *widened)
{
    if (*widened)
        exchange_blas_threads(1);
}
