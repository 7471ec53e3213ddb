/* Iterates on several right-hand sides in step, so that one pass over the matrix and the preconditioner
 * serves them all. Each has its own recurrence. Its turn then only verifies it, or goes on from there. */
#ifndef RITZ_LINEAR_TOGETHER_H
#define RITZ_LINEAR_TOGETHER_H

#include "linear/iteration.h"

enum { MOST_TOGETHER = 16 };

typedef struct {
    const iteration *like; /* for its method and operators */
    block b, guess;        /* up to MOST_TOGETHER columns. The guess may have no data. */
    double guess_scale;
    double tolerance, absolute_tolerance;
    int64_t limit; /* of iterations */
    /* After each step, with the largest relative residual. */
    bool (*wants_stop)(void *watcher, int64_t steps, double residual);
    void *watcher;
} together_request;

typedef struct {
    block solutions;
    int64_t steps[MOST_TOGETHER];
    double *history[MOST_TOGETHER]; /* the relative residual after each step */
} together_result;

ritz_status together_solve(scope *s, const together_request *request, together_result *result);

#endif
