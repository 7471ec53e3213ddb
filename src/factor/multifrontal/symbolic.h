/* All that the multifrontal engine needs to know of a pattern, whatever the values. It can be worked out in
 * the background while the backend does something else. */
#ifndef RITZ_FACTOR_MULTIFRONTAL_SYMBOLIC_H
#define RITZ_FACTOR_MULTIFRONTAL_SYMBOLIC_H

#include "backend/tuning.h"
#include "factor/multifrontal/schedule.h"

typedef struct symbolic_factor {
    schedule schedule;
    front_plan lists; /* unset if the factor cannot fit */
    double flops;
} symbolic_factor;

/* The backend's memory, in bytes. */
typedef struct {
    double free;
    double for_solver; /* what the factor must leave free; its own solves work in that too */
} factor_room;

/* What that leaves for the panels, and what the whole factor then takes there and on the host. */
typedef struct {
    double panel_room, backend_bytes, host_bytes;
} factor_layout;

factor_layout symbolic_layout(const schedule *plan, const tuning *t, factor_room room);

typedef struct symbolic_task symbolic_task;

/* For `rounds` as in factor_expect. Closing the scope waits for the task. */
ritz_status symbolic_start(scope *s, const combination *pattern, const tuning *t, factor_room room,
                           double rounds, bool in_background, symbolic_task **task);
ritz_status symbolic_finish(symbolic_task *task, const symbolic_factor **result);

#endif
