/* With B the matrix or its transpose, whichever is tall, H = [βI B; Bᵀ 0] has the eigenvalues β/2 ± √(β²/4 +
 * σ²), and β for each row that B has over its columns. So those nearest zero are one for each small singular
 * value, and an inertia count proves them complete. A triplet loses a factor β / σ to rounding, so β comes
 * down in stages to the values that are left. */
#include "analysis/svd/triplets.h"
#include "base/arithmetic.h"
#include "eigen/eigen.h"

/* In units of ε times the largest row. */
enum { LEAST_BETA = 4096, SHIFT = 256, VALUE_ROUNDING = 64, NULL_VALUE = 64 };
enum { MOST_LOSS = 1000, LEAST_FALL = 10 };

static const double loosest_tolerance = 1e-3;

typedef struct {
    monitor *monitor;
    backend *backend;
    matrix *h;
    double beta, rounding, tolerance;
    ritz_eig_options options;
    block on_long, on_short;
} stages;

static ritz_status fetch(scope *s, const resident_matrix *a, csr_view *host)
{
    *host = a->sparse;
    host->offsets = backend_fetch(a->backend, s, host->offsets, host->rows + 1, sizeof *host->offsets);
    host->indices = backend_fetch(a->backend, s, host->indices, host->entries, sizeof *host->indices);
    host->values = backend_fetch(a->backend, s, host->values, host->entries, sizeof *host->values);
    return s->status;
}

/* Returns the sum of the row's sizes. */
static double append_row(const csr_view *from, int64_t i, int64_t first_column, double scale, matrix *h,
                         int64_t *end)
{
    double sum = 0;
    for (int64_t p = from->offsets[i]; p < from->offsets[i + 1]; p++, ++*end) {
        h->indices[*end] = (int32_t)(first_column + from->indices[p]);
        h->values[*end] = scale * from->values[p];
        sum += scalar_abs(h->values[*end]);
    }
    return sum;
}

static ritz_status augment(scope *s, const rectangle *a, bool is_tall, matrix **h, double *largest)
{
    LOCAL_SCOPE(temporary);
    csr_view tall, wide;
    TRY(fetch(&temporary, is_tall ? a->sparse : a->transposed, &tall));
    TRY(fetch(&temporary, is_tall ? a->transposed : a->sparse, &wide));
    const int64_t order = tall.rows + wide.rows;
    TRY(matrix_check_shape(order, order));
    TRY(matrix_create_sparse(s, order, order, 2 * tall.entries + tall.rows, h));
    const double scale = ldexp(1, -a->exponent);
    *largest = 0;
    int64_t end = (*h)->offsets[0] = 0;
    for (int64_t i = 0; i < order; i++) {
        if (i < tall.rows)
            (*h)->indices[end++] = (int32_t)i;
        *largest = larger(*largest, i < tall.rows ? append_row(&tall, i, tall.rows, scale, *h, &end)
                                                  : append_row(&wide, i - tall.rows, 0, scale, *h, &end));
        (*h)->offsets[i + 1] = end;
    }
    *largest = *largest > 0 ? *largest : 1;
    (*h)->symmetric = true;
    return RITZ_OK;
}

static void free_result(void *owner, void *result)
{
    (void)owner;
    eigen_free_result(result);
}

/* Leaves `result` null if the monitor has stopped. */
static ritz_status solve_near(scope *s, stages *g, double shift, int count, ritz_eig_result **result)
{
    for (int64_t i = 0; i < g->on_long.space->global; i++)
        g->h->values[g->h->offsets[i]] = g->beta;
    g->options.shift = shift;
    g->options.count = count;
    g->options.tolerance = g->tolerance / 4 + fmin(LEAST_BETA * g->rounding / g->beta, loosest_tolerance);
    const ritz_status status = eigen_solve(g->backend, g->h, NULL, &g->options, result);
    if (!status_has_result(status))
        return status;
    g->monitor->iterations += (*result)->iterations;
    TRY(scope_adopt(s, free_result, NULL, *result));
    if (status != RITZ_OK) {
        g->monitor->stop = FAIL(status, "the smallest values could not all be found");
        *result = NULL;
    }
    return RITZ_OK;
}

/* Some rows of the eigenvectors, last vector first, as the first columns of x. They are made unit later. */
static ritz_status take_rows(const ritz_eig_result *r, int64_t first_row, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    int32_t *order = NEW(&temporary, int32_t, r->count);
    TRY(temporary.status);
    for (int c = 0; c < r->count; c++)
        order[c] = (int32_t)r->count - 1 - c;
    const scalar *rows = backend_borrow(b, &temporary, (const scalar *)r->vectors + first_row * r->count,
                                        x.space->local * r->count, sizeof *rows);
    TRY(temporary.status);
    return block_gather((block){x.space, (scalar *)rows, (int)r->count, (int)r->count}, order,
                        block_columns(x, 0, (int)r->count));
}

/* The singular value of that rank, from 0, with its eigenvalue moved out by some rounding. */
static double value_at(const stages *g, const ritz_eig_result *r, int rank, double roundings)
{
    const double size = larger(roundings * g->rounding - r->values[r->count - 1 - rank], 0);
    return sqrt(size * (size + g->beta));
}

/* How many of the smallest need another stage. The cut lies in the widest gap, so that no cluster is parted.
 */
static int count_left(const stages *g, const ritz_eig_result *r)
{
    int left = 1;
    double widest = 0;
    const double resolved = fmin(g->beta / MOST_LOSS, sqrt(16 * g->rounding * g->beta / g->tolerance));
    if (value_at(g, r, 0, 0) >= resolved && value_at(g, r, 0, -VALUE_ROUNDING) > 0)
        return 0;
    for (int rank = 0; rank < r->count && (value_at(g, r, rank, 0) < g->beta / LEAST_FALL ||
                                           value_at(g, r, rank, -VALUE_ROUNDING) == 0);
         rank++) {
        const double next = rank + 1 < r->count ? value_at(g, r, rank + 1, -VALUE_ROUNDING) : INFINITY;
        const double gap = next / value_at(g, r, rank, VALUE_ROUNDING);
        if (next >= resolved && gap > widest) {
            widest = gap;
            left = rank + 1;
        }
    }
    return left;
}

/* A value that is zero to rounding has no long part at the least β. Any vector at β serves. */
static ritz_status replace_null_parts(stages *g, const ritz_eig_result *r)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *at_beta = NULL;
    int zeros = 0;
    while (zeros < r->count && value_at(g, r, zeros, 0) < NULL_VALUE * g->rounding)
        zeros++;
    if (zeros > 0)
        TRY(solve_near(&temporary, g, g->beta - SHIFT * g->rounding, zeros, &at_beta));
    return at_beta ? take_rows(at_beta, 0, g->on_long) : RITZ_OK;
}

static ritz_status run_stage(stages *g, int *count, ritz_completeness *proof)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = NULL;
    TRY(solve_near(&temporary, g, SHIFT * g->rounding, *count, &r));
    if (!r)
        return RITZ_OK;
    *proof = (ritz_completeness)least(*proof, r->completeness);
    TRY(take_rows(r, 0, g->on_long));
    TRY(take_rows(r, g->on_long.space->global, g->on_short));
    if (g->beta <= LEAST_BETA * g->rounding) {
        *count = 0;
        return replace_null_parts(g, r);
    }
    *count = count_left(g, r);
    if (*count > 0)
        g->beta = larger(fmin(2 * value_at(g, r, *count - 1, VALUE_ROUNDING), g->beta / 2),
                         LEAST_BETA * g->rounding);
    return RITZ_OK;
}

ritz_status triplets_from_augmented(monitor *m, const rectangle *a, const ritz_svd_options *o,
                                    singular_triplets *t)
{
    LOCAL_SCOPE(temporary);
    const bool is_tall = a->rows.global >= a->columns.global;
    stages g = {.monitor = m,
                .backend = a->rows.backend,
                .tolerance = o->tolerance,
                .options = {.which = RITZ_NEAREST,
                            .max_iterations = o->max_iterations,
                            .seed = o->seed,
                            .format = o->format,
                            .progress = o->progress,
                            .progress_user = o->progress_user},
                .on_long = is_tall ? t->left : t->right,
                .on_short = is_tall ? t->right : t->left};
    TRY(augment(&temporary, a, is_tall, &g.h, &g.beta));
    g.rounding = DBL_EPSILON * g.beta;
    t->method = "shift-invert";
    t->rounding = 4 * LEAST_BETA * g.rounding;
    t->completeness = RITZ_COMPLETENESS_FULL;
    for (int count = t->left.width; count > 0 && m->stop == RITZ_OK;)
        TRY(run_stage(&g, &count, &t->completeness));
    if (m->stop != RITZ_OK) /* their ranks are not known */
        t->left.width = t->right.width = 0;
    return RITZ_OK;
}
