/* The steps of surveys and conversions. The CPU runs them in an OpenMP loop, and the GPU one to a thread.
 * Atomic operations are on integers only, and their order never reaches the sums of a product. */
#ifndef RITZ_BACKEND_KERNELS_LAYOUT_STEPS_H
#define RITZ_BACKEND_KERNELS_LAYOUT_STEPS_H

#include "backend/steps/layout_streams.h"

STEP __attribute__((always_inline)) void take_step(conversion_step step, const layout_conversion *c,
                                                   int64_t i)
{
    switch (step) {
    case STEP_MEASURE_ROW:
        measure_row(c, i);
        break;
    case STEP_CHECK_SYMMETRY:
        check_symmetry(c, i);
        break;
    case STEP_MARK_DIAGONALS:
        mark_diagonals(c, i);
        break;
    case STEP_LIST_DIAGONAL:
        list_diagonal(c, i);
        break;
    case STEP_FILL_DIAGONALS:
        fill_diagonals(c, i);
        break;
    case STEP_COUNT_BLOCKS:
        count_blocks(c, i);
        break;
    case STEP_FILL_BLOCKS:
        walk_blocks(c, i, true);
        break;
    case STEP_COUNT_GROUP:
    case STEP_FILL_GROUP:
        walk_group(c, i, step == STEP_FILL_GROUP);
        break;
    case STEP_LIST_LONG_ROW:
        list_long_row(c, i);
        break;
    case STEP_COPY_VALUE:
        put_value(c, c->to.rows.values, i, c->to.csr.values[i]);
        break;
    case STEP_SORT_ROW:
        sort_row(c, i);
        break;
    case STEP_MEASURE_SLICE:
        measure_slice(c, i);
        break;
    case STEP_FILL_SLICE:
        fill_slice(c, i);
        break;
    case STEP_COUNT_ITEMS:
        count_items(c, i);
        break;
    case STEP_FILL_STREAM:
        fill_stream(c, i);
        break;
    case STEP_COUNT_COLUMN: /* of an entry; or of a row, if `parameter` says that the matrix is symmetric */
        if (c->parameter)
            c->counts[i] = length_of(&c->to.csr, i);
        else
            take_ticket(c->counts + c->to.csr.indices[i]);
        break;
    case STEP_TALLY_COLUMN:
        if (c->counts[i] > 0)
            take_ticket(c->tallies + class_of(c->counts[i]));
        break;
    case STEP_RANK_COLUMN:
        rank_column(c, i);
        break;
    case STEP_RENUMBER:
        c->to.rows.indices[i] = i < c->to.csr.entries ? index_of(c, i) : 0;
        break;
    case STEP_PLACE_COLUMN:
        place_column(c, i);
        break;
    }
}

#endif
