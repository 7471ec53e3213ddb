#ifndef RITZ_DENSE_JACOBI_SCHEDULE_H
#define RITZ_DENSE_JACOBI_SCHEDULE_H

#include "backend/kernels/jacobi.h"
#include "base/scope.h"

/* One sweep: each round pairs off all the blocks, and any two blocks meet at least once. */
typedef struct {
    int rounds, pairs;
    jacobi_partners *partners; /* rounds × pairs */
    int near_rounds;           /* the last ones, which pair near blocks again */
} jacobi_schedule;

/* `blocks` is even. */
ritz_status jacobi_schedule_create(scope *s, int blocks, jacobi_schedule *schedule);

#endif
