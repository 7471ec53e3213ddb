/* The processes that share a problem. A null team is one process alone, for which these calls do nothing.
 *
 * All members make the same calls in the same order. One that fails may simply return: the calls of the
 * others then fail with its status and its message, and go on failing until all have reached team_settle. */
#ifndef RITZ_BASE_TEAM_H
#define RITZ_BASE_TEAM_H

#include "base/status.h"

typedef enum { TEAM_SUM, TEAM_MAX } team_operation;

typedef struct team {
    int rank, size;
    int machine_size; /* how many of them draw on this machine's memory */
    bool works_alone; /* for a long stretch without reductions, in which a wish to stop holds at once */
    ritz_status (*reduce)(struct team *t, team_operation operation, double *values, int64_t count);
    ritz_status (*agree)(struct team *t, ritz_status own);
    ritz_status (*settle)(struct team *t, ritz_status own);
} team;

/* In place, and with the same bits for all. */
ritz_status team_sum(team *t, double *values, int64_t count);
ritz_status team_max(team *t, double *values, int64_t count);
ritz_status team_min(team *t, double *values, int64_t count);
/* From the first member. */
ritz_status team_broadcast(team *t, double *values, int64_t count);
ritz_status team_count(team *t, int64_t *count);
ritz_status team_all(team *t, bool *holds);

/* For a step without communication whose failure is handled: gives all the first failure among them. */
static inline ritz_status team_agree(team *t, ritz_status own)
{
    const ritz_status agreed = t ? t->agree(t, own) : own;
    return agreed == RITZ_OK ? own : agreed;
}

/* Ends a stage of a public call, wherever each member left it. All then have the same status and message.
 * Stages follow each other, and never nest. */
static inline ritz_status team_settle(team *t, ritz_status own)
{
    const ritz_status settled = t ? t->settle(t, own) : own;
    return settled == RITZ_OK ? own : settled;
}

#endif
