/* The fuzzer runs on one thread, and needs no OpenMP. */
#ifndef RITZ_FUZZ_OMP_H
#define RITZ_FUZZ_OMP_H

#define omp_get_max_threads() 1
#define omp_get_thread_num() 0

#endif
