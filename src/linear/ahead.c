#include "linear/ahead.h"

#include "base/arithmetic.h"

enum { WIDEST = 32 };

ritz_status ahead_solve(solved_ahead *a, const linear_operator *inverse, block b, int column, double scale,
                        block x)
{
    if (column >= a->first + a->solutions.width) {
        const int width = (int)least(WIDEST, b.width - column);
        a->first = column;
        a->solutions = a->solutions.width > 0 ? block_reshape(a->solutions, width)
                                              : block_create(a->memory, b.space, width);
        TRY(a->memory->status);
        TRY(operator_apply_wide(inverse, block_columns(b, column, width), a->solutions));
    }
    return block_add(scale, block_columns(a->solutions, column - a->first, 1), 0, x);
}
