#include "backend/cpu/threads.h"

#include <cblas.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

static const double worth_a_second_pool = 5e8;

#if RITZ_WITH_OPENBLAS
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
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int callers, programs_count;
    if (!threads_blas_is_narrow())
        return;
    pthread_mutex_lock(&lock);
    if (callers == 0)
        programs_count = exchange_blas_threads(1);
    callers += change;
    if (callers == 0)
        exchange_blas_threads(programs_count);
    pthread_mutex_unlock(&lock);
}

int threads_enter(int count)
{
    const int before = omp_get_max_threads();
    if (count > 0)
        omp_set_num_threads(count);
    count_callers(1);
    return before;
}

void threads_leave(const int *before)
{
    count_callers(-1);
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
