/* All that the multifrontal engine needs to know of a pattern, whatever the values. It can be worked out in
 * the background while the backend does something else. */
#ifndef RITZ_FACTOR_MULTIFRONTAL_SYMBOLIC_H
#define RITZ_FACTOR_MULTIFRONTAL_SYMBOLIC_H

#include "backend/tuning.h"
#include "factor/multifrontal/schedule.h"

typedef struct {
    schedule schedule;
    front_plan lists; /* unset if the factor cannot fit */
    double flops, bytes;
} symbolic_factor;

typedef struct symbolic_task symbolic_task;

/* `room` is the backend's free memory. Closing the scope waits for the task. */
ritz_status symbolic_start(scope *s, const combination *pattern, const tuning *t, double room,
                           bool in_background, symbolic_task **task);
ritz_status symbolic_finish(symbolic_task *task, const symbolic_factor **result);

#endif
