/* ILU(0), in the matrix's order or in that of a colouring. */
#include <inttypes.h>
#include <stdio.h>

#include "backend/kernels/precond.h"
#include "precond/method.h"
#include "sparse/triangle.h"

/* Colours cost up to twice the iterations. On a GPU they pay once the levels hold fewer entries than this,
 * unless the levels are so few that it hardly matters. */
enum { ENTRIES_PER_LEVEL = 200000, FREE_LEVELS = 300 };

/* Manteuffel's remedy for a definite matrix whose pivots change sign: factorize a heavier diagonal. */
static const double first_shift = 1e-3, shift_growth = 4, last_shift = 5;

typedef struct {
    int32_t colours; /* 0 in the matrix's order */
    reordering reordered;
    bool is_fresh; /* the reordered values are those of the present matrix */
    resident_matrix *forward, *backward;
    triangle lower, upper;
    view in, out;
} ilu;

static ritz_status use_colours(precond *p, ilu *f)
{
    LOCAL_SCOPE(temporary);
    colouring c;
    TRY(colouring_create(&temporary, p->backend, &p->a, &c));
    TRY(reorder_create(p->memory, p->memory, p->backend, &p->a, c.order, &f->reordered));
    f->colours = c.count;
    f->is_fresh = true;
    f->in = view_create(p->backend, p->memory, p->a.rows, 1);
    f->out = view_create(p->backend, p->memory, p->a.rows, 1);
    TRY(resident_wrap(p->memory, p->backend, &f->reordered.forward, false, &f->forward));
    TRY(resident_wrap(p->memory, p->backend, &f->reordered.backward, false, &f->backward));
    return triangle_analyse(p->memory, p->backend, &f->reordered.matrix, TRIANGLE_LOWER, true, &f->lower);
}

static ritz_status analyse(precond *p)
{
    ilu *f = p->state = NEW_ZEROS(p->memory, ilu, 1);
    scope *natural = scope_child(p->memory);
    TRY(p->memory->status);
    bool by_colour = p->options.ordering == ORDERING_COLOURS;
    if (!by_colour)
        TRY(triangle_analyse(natural, p->backend, &p->a, TRIANGLE_LOWER, true, &f->lower));
    if (p->options.ordering == ORDERING_AUTO && !p->backend->tuning->suits_chains)
        by_colour = f->lower.levels > FREE_LEVELS + p->a.entries / ENTRIES_PER_LEVEL;
    if (by_colour) {
        scope_close(natural);
        TRY(use_colours(p, f));
    }
    return triangle_analyse(p->memory, p->backend, by_colour ? &f->reordered.matrix : &p->a, TRIANGLE_UPPER,
                            false, &f->upper);
}

/* A row needs the same rows here as in the solve with L, so it follows that schedule. */
static ritz_status eliminate(const triangle *lower, eliminate_row_arguments rows, int32_t *counts)
{
    backend *b = lower->backend;
    const triangle_view *schedule = &lower->laid_out;
    TRY(KERNEL_OF(b, algebra, set_bytes, rows.counts, 0, PIVOT_COUNTS * sizeof *counts));
    rows.rows = lower->order;
    rows.run = schedule->levels == 0 ? rows.a.rows : 1;
    if (schedule->levels == 0)
        TRY(KERNEL_OF(b, precond, eliminate_row, 1, &rows));
    for (int64_t level = 0; level < schedule->levels; level++) {
        rows.rows = lower->order + schedule->starts[level];
        TRY(KERNEL_OF(b, precond, eliminate_row, schedule->starts[level + 1] - schedule->starts[level],
                      &rows));
    }
    return counters_read(b, rows.counts, PIVOT_COUNTS, counts);
}

static void describe(precond *p, const ilu *f, double shift, int32_t repaired)
{
    char shifted[32] = "", repairs[32] = "";
    if (shift > 0)
        snprintf(shifted, sizeof shifted, ", diagonal +%.3g%%", 100 * shift);
    if (repaired > 0)
        snprintf(repairs, sizeof repairs, ", pivots repaired: %d", repaired);
    snprintf(p->name, sizeof p->name, "ilu0 (%d %s%s%s)", f->colours ? f->colours : (int)f->lower.levels,
             f->colours ? "colours" : "levels", shifted, repairs);
}

static ritz_status compute(precond *p)
{
    LOCAL_SCOPE(temporary);
    ilu *f = p->state;
    backend *b = p->backend;
    if (f->colours && !f->is_fresh)
        TRY(reorder_values(b, &p->a, &f->reordered));
    f->is_fresh = false;
    const csr_view a = f->colours ? f->reordered.matrix : p->a, factors = csr_like(&temporary, b, a);
    eliminate_row_arguments rows = {.a = a, .values = csr_values(factors)};
    rows.pivots = NEW_ON(b, &temporary, double, a.rows);
    rows.counts = NEW_ON(b, &temporary, int32_t, PIVOT_COUNTS);
    TRY(temporary.status);
    int32_t found[DIAGONAL_KINDS], counts[PIVOT_COUNTS];
    TRY(precond_survey_diagonal(p, found));
    const bool may_be_definite =
        p->options.symmetric && !found[DIAGONAL_ZERO] && found[DIAGONAL_POSITIVE] != found[DIAGONAL_NEGATIVE];
    TRY(eliminate(&f->lower, rows, counts));
    while (may_be_definite && counts[PIVOTS_CHANGED_SIGN] && rows.shift * shift_growth < last_shift) {
        rows.shift = rows.shift > 0 ? rows.shift * shift_growth : first_shift;
        TRY(eliminate(&f->lower, rows, counts));
    }
    if (p->options.symmetric)
        TRY(RUN_STEP(b, precond, mirror_factor, a.rows, a, rows.values, rows.pivots));
    describe(p, f, rows.shift, counts[PIVOTS_REPAIRED]);
    TRY(triangle_fill(&f->lower, &factors, NULL));
    return triangle_fill(&f->upper, &factors, rows.pivots);
}

static ritz_status apply(const precond *p, block x, block y)
{
    const ilu *f = p->state;
    if (!f->colours) {
        TRY(triangle_solve(&f->lower, block_view(x), block_view(y)));
        return triangle_solve(&f->upper, block_view(y), block_view(y));
    }
    for (int j = 0; j < x.width; j++) {
        const bool packed = x.width == 1;
        const view from = block_view(block_columns(x, j, 1)), to = block_view(block_columns(y, j, 1));
        if (!packed)
            TRY(KERNEL(p->backend, add, 1, from, 0, f->out));
        TRY(resident_multiply(f->forward, PRODUCT_PLAIN, packed ? from : f->out, f->in));
        TRY(triangle_solve(&f->lower, f->in, f->in));
        TRY(triangle_solve(&f->upper, f->in, f->in));
        TRY(resident_multiply(f->backward, PRODUCT_PLAIN, f->in, packed ? to : f->out));
        if (!packed)
            TRY(KERNEL(p->backend, add, 1, f->out, 0, to));
    }
    return RITZ_OK;
}

const precond_method ilu_method = {analyse, compute, apply};
