/* Lets long work that knows nothing of its caller, such as an ordering or a factorization, be stopped. */
#ifndef RITZ_BASE_INTERRUPT_H
#define RITZ_BASE_INTERRUPT_H

#include "base/status.h"

typedef struct {
    bool (*wants_stop)(void *user); /* null if nothing can stop the work */
    void *user;
    double next_poll;
} interrupt_source;

/* Makes that the calling thread's source, to the end of the enclosing block. */
#define WITH_INTERRUPT(wants_stop, user)                                                                     \
    const interrupt_source outer_interrupt __attribute__((cleanup(interrupt_leave), unused)) =               \
        interrupt_enter(wants_stop, user)

interrupt_source interrupt_enter(bool (*wants_stop)(void *user), void *user);
void interrupt_leave(const interrupt_source *outer);

/* RITZ_INTERRUPTED if the work is to stop. It asks the source only now and then, so it may be called often.
 */
ritz_status interrupt_poll(void);

#endif
