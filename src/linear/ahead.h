/* A symmetric factor solves for a block of right-hand sides in little more time than for one. So they are
 * solved ahead of their turn, which then only verifies and refines. */
#ifndef RITZ_LINEAR_AHEAD_H
#define RITZ_LINEAR_AHEAD_H

#include "vectors/operator.h"

typedef struct {
    scope *memory;
    block solutions; /* of the columns from `first` on; it has no width at the start */
    int first;
} solved_ahead;

/* x = scale · inverse · (a column of b). The later columns of b must not have changed since the call before.
 */
ritz_status ahead_solve(solved_ahead *a, const linear_operator *inverse, block b, int column, double scale,
                        block x);

#endif
