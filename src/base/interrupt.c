#include "base/interrupt.h"

#include "base/profile.h"

static const double poll_seconds = 0.1;

static _Thread_local interrupt_source current;

interrupt_source interrupt_enter(bool (*wants_stop)(void *user), void *user)
{
    const interrupt_source outer = current;
    current = (interrupt_source){wants_stop, user, clock_seconds() + poll_seconds};
    return outer;
}

void interrupt_leave(const interrupt_source *outer)
{
    current = *outer;
}

ritz_status interrupt_poll(void)
{
    if (!current.wants_stop || clock_seconds() < current.next_poll)
        return RITZ_OK;
    if (current.wants_stop(current.user))
        return FAIL(RITZ_INTERRUPTED, "interrupted");
    current.next_poll = clock_seconds() + poll_seconds;
    return RITZ_OK;
}
