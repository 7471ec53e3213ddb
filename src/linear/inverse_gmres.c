#include "base/arithmetic.h"
#include "linear/inverse.h"
#include "linear/refine.h"

static const double aim = 1e-13, good_enough = 1e-9;

typedef struct {
    monitor *monitor;
    refinement refinement;
    iteration iteration;
} gmres_inverse;

static ritz_status watch(void *m, refinement *f, double residual)
{
    (void)residual;
    if (monitor_wants_stop(m))
        f->ending = ENDING_INTERRUPTED;
    return RITZ_OK;
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    gmres_inverse *g = state;
    refinement *f = &g->refinement;
    (void)mode;
    for (int c = 0; c < x.width; c++) {
        TRY(block_copy(block_columns(x, c, 1), f->b));
        TRY(vector_clear(f->x));
        TRY(refinement_start(f, true));
        f->ending = ENDING_NONE;
        if (g->monitor->stop == RITZ_OK)
            TRY(refinement_run(f, &g->iteration));
        if (!(f->norm <= good_enough * f->right_norm))
            monitor_give_up(
                g->monitor,
                "the iterative solve with a callback did not converge, so its inverse must be given");
        TRY(block_copy(f->x, block_columns(y, c, 1)));
    }
    return RITZ_OK;
}

ritz_status linear_gmres_inverse(scope *s, monitor *m, const row_space *space, const linear_operator *a,
                                 const linear_operator **inverse)
{
    gmres_inverse *g = NEW(s, gmres_inverse, 1);
    TRY(s->status);
    *g = (gmres_inverse){m,
                         {.space = space,
                          .a = a,
                          .tolerance = aim,
                          .limit = most(1000, 10 * space->global),
                          .patience = 1000,
                          .waits = true,
                          .watch = watch,
                          .watcher = m},
                         {.method = &gmres_method, .space = space, .a = a}};
    TRY(refinement_create(s, &g->refinement));
    TRY(iteration_create(s, &g->iteration));
    return operator_create(s, apply, g, inverse);
}
