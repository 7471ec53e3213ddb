/* What the library shares with the rest of its process, kept in order across a fork. */
#ifndef RITZ_BASE_PROCESS_H
#define RITZ_BASE_PROCESS_H

#include <stdbool.h>

/* For state that exists once in a process. No thread holds two of them. */
typedef enum { LOCK_MUMPS, LOCK_MATIO, LOCK_BLAS, PROCESS_LOCKS } process_lock;

/* Holds it to the end of the enclosing block. A fork waits until it is free. */
#define WITH_LOCK(lock)                                                                                      \
    const process_lock held_lock __attribute__((cleanup(process_unlock), unused)) = process_take(lock)

process_lock process_take(process_lock lock);
void process_unlock(const process_lock *lock);

/* Counts the calls of the library that are running. */
void process_count_calls(int change);
/* Whether this process was forked during one. OpenBLAS's record of its threads may then be locked for ever.
 */
bool process_was_forked_in_call(void);

#endif
