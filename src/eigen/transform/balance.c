#include "eigen/transform/balance.h"

#include <string.h>

#include "base/arithmetic.h"
#include "linear/solver.h"
#include "matrix/assemble.h"

enum { MOST_NEWTON_STEPS = 30, MOST_CG_STEPS = 60, MOST_HALVINGS = 12 };

/* As powers of two: the mismatch that the digits of an export explain, and a step too short to matter. */
static const double negligible_mismatch = 1e-4, negligible_step = 0.5;

/* ---- Strongly connected groups, by Tarjan's search with a stack of its own ---- */

typedef struct {
    int32_t *rank, *lowest; /* in the order of the first visits, from 1 */
    int32_t *path, *open;
    int64_t *next; /* the entry of each row to follow next */
    int32_t visited, path_size, open_size;
} group_search;

static void visit(group_search *g, int64_t i)
{
    g->rank[i] = g->lowest[i] = ++g->visited;
    g->path[g->path_size++] = g->open[g->open_size++] = (int32_t)i;
}

/* Follows one entry of the row at the end of the path, or leaves that row. */
static void advance(group_search *g, balance *b)
{
    const int32_t i = g->path[g->path_size - 1];
    const matrix_row row = matrix_row_at(b->a, i);
    if (g->next[i] < row.count) {
        const int64_t p = g->next[i], j = row_column(row, p);
        if (row.values[p] != 0 && g->rank[j] == 0) {
            visit(g, j); /* and the entry is looked at again afterwards */
            return;
        }
        if (row.values[p] != 0 && b->groups[j] < 0)
            g->lowest[i] = (int32_t)least(g->lowest[i], g->lowest[j]);
        b->has_couplings |= row.values[p] != 0 && b->groups[j] >= 0;
        g->next[i]++;
        return;
    }
    g->path_size--;
    while (g->lowest[i] == g->rank[i] && b->groups[i] < 0)
        b->groups[g->open[--g->open_size]] = i;
}

static ritz_status find_groups(balance *b)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = b->a->rows;
    group_search g = {.rank = NEW_ZEROS(&temporary, int32_t, n), .next = NEW_ZEROS(&temporary, int64_t, n)};
    int32_t **const arrays[] = {&g.lowest, &g.path, &g.open};
    for (int k = 0; k < LENGTH(arrays); k++)
        *arrays[k] = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    memset(b->groups, -1, (size_t)n * sizeof *b->groups);
    for (int64_t root = 0; root < n; root++) {
        if (g.rank[root] == 0)
            visit(&g, root);
        while (g.path_size > 0)
            advance(&g, b);
    }
    return RITZ_OK;
}

/* ---- The powers ---- */

static scalar balanced_entry(const balance *b, int64_t i, int64_t j, scalar entry)
{
    return entry == 0 ? 0 : entry * exp2(b->powers[j] - b->powers[i]);
}

static bool counts(const balance *b, int64_t i, int64_t j, scalar entry)
{
    return entry != 0 && i != j && b->groups[i] == b->groups[j];
}

static ritz_status level_groups(balance *b)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = b->a->rows;
    double *tops = NEW(&temporary, double, n);
    TRY(temporary.status);
    memcpy(tops, b->powers, (size_t)n * sizeof *tops); /* a group has the number of one of its rows */
    for (int64_t i = 0; i < n; i++)
        tops[b->groups[i]] = larger(tops[b->groups[i]], b->powers[i]);
    b->range = 0;
    for (int64_t i = 0; i < n; i++) {
        b->powers[i] -= tops[b->groups[i]];
        b->range = larger(b->range, -b->powers[i]);
    }
    return RITZ_OK;
}

/* Breadth first, along the entries that have a mirror image. Rows not yet reached have no power. */
static void grow_tree(balance *b, int64_t root, int32_t *queue)
{
    int64_t size = 0;
    b->powers[queue[size++] = (int32_t)root] = 0;
    for (int64_t head = 0; head < size; head++) {
        const int64_t i = queue[head];
        const matrix_row row = matrix_row_at(b->a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            if (!counts(b, i, j, row.values[p]) || !(b->is_optimal || isnan(b->powers[j])))
                continue;
            const scalar image = matrix_entry(b->a, j, i);
            const double power =
                b->powers[i] + (log2(scalar_abs(image)) - log2(scalar_abs(row.values[p]))) / 2;
            if (image != 0 && isnan(b->powers[j]))
                b->powers[queue[size++] = (int32_t)j] = power;
            b->is_optimal &= fabs(power - b->powers[j]) < negligible_mismatch;
        }
    }
}

ritz_status balance_survey(scope *s, const matrix *a, balance *b)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a->rows;
    *b = (balance){.a = a, .powers = NEW(s, double, n), .is_optimal = true};
    b->groups = NEW(s, int32_t, n);
    int32_t *queue = NEW(&temporary, int32_t, n);
    TRY(s->status);
    TRY(temporary.status);
    TRY(find_groups(b));
    for (int64_t i = 0; i < n; i++)
        b->powers[i] = NAN;
    for (int64_t root = 0; root < n; root++)
        if (isnan(b->powers[root]))
            grow_tree(b, root, queue);
    return level_groups(b);
}

/* The squared norm off the diagonal after a step, which is convex in the powers. */
static double squared_norm(const balance *b, double length, const double *step)
{
    double sum = 0;
    for (int64_t i = 0; i < b->a->rows; i++) {
        const matrix_row row = matrix_row_at(b->a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            if (!counts(b, i, j, row.values[p]))
                continue;
            const double entry =
                scalar_abs(row.values[p]) * exp2(b->powers[j] - b->powers[i] + length * (step[j] - step[i]));
            sum += entry * entry;
        }
    }
    return sum;
}

/* Its Hessian is the Laplacian of the squared entries, here made just definite. */
static ritz_status newton_system(scope *s, const balance *b, matrix **hessian, scalar *descent)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = b->a->rows;
    double *degrees = NEW_ZEROS(&temporary, double, n);
    triplets t;
    TRY(triplets_create(&temporary, n, n, matrix_entries(b->a) + n, &t));
    memset(descent, 0, (size_t)n * sizeof *descent);
    for (int64_t i = 0; i < n; i++) {
        const matrix_row row = matrix_row_at(b->a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            if (!counts(b, i, j, row.values[p]))
                continue;
            const double weight = scalar_abs_squared(balanced_entry(b, i, j, row.values[p]));
            triplets_add(&t, i, j, -weight);
            degrees[i] += weight;
            degrees[j] += weight;
            descent[i] += weight / log(4);
            descent[j] -= weight / log(4);
        }
    }
    for (int64_t i = 0; i < n; i++)
        triplets_add(&t, i, i, isnormal(degrees[i]) ? degrees[i] * (1 + 1e-12) : 1);
    return assemble(s, &t, MIRROR_SYMMETRIC, hessian);
}

/* A rough solution serves, since the length of the step is searched for. */
static ritz_status newton_step(backend *on, const balance *b, double *step)
{
    LOCAL_SCOPE(temporary);
    const ritz_solve_options options = {.method = RITZ_SOLVE_CG,
                                        .precond = RITZ_PRECOND_AMG,
                                        .tolerance = 1e-4,
                                        .max_iterations = MOST_CG_STEPS};
    matrix *hessian = NULL;
    linear_solver *solver = NULL;
    ritz_solve_result *result = NULL;
    scalar *x = NEW(&temporary, scalar, b->a->rows);
    TRY(temporary.status);
    TRY(newton_system(&temporary, b, &hessian, x));
    TRY(linear_solver_create(&temporary, on, hessian, &options, &solver));
    const ritz_status status =
        linear_solver_solve(solver, &(linear_request){1, x, NULL, x, RITZ_HOST_MEMORY}, &result);
    if (!result)
        return status;
    linear_free_result(result);
    for (int64_t i = 0; i < b->a->rows; i++)
        step[i] = scalar_real(x[i]);
    return RITZ_OK;
}

/* Far from the optimum the norm is exponential, and Newton's step much too short. Gives 0 if none gains. */
static double search_line(const balance *b, const double *step, double *norm)
{
    double length = 1, reached = squared_norm(b, length, step);
    for (double further; (further = squared_norm(b, 2 * length, step)) < reached; length *= 2)
        reached = further;
    for (int halving = 0; halving < MOST_HALVINGS && !(reached < *norm); halving++)
        reached = squared_norm(b, length /= 2, step);
    if (!(reached < *norm))
        return 0;
    *norm = reached;
    return length;
}

ritz_status balance_optimize(monitor *m, backend *on, balance *b)
{
    LOCAL_SCOPE(temporary);
    if (b->is_optimal)
        return RITZ_OK;
    const int64_t n = b->a->rows;
    double *step = NEW(&temporary, double, n);
    TRY(temporary.status);
    const double unscaled = squared_norm(b, -1, b->powers), by_tree = squared_norm(b, 0, b->powers);
    double norm = fmin(unscaled, by_tree), moved = INFINITY;
    if (!(by_tree < unscaled))
        memset(b->powers, 0, (size_t)n * sizeof *b->powers);
    for (int k = 0; k < MOST_NEWTON_STEPS && moved > negligible_step && isnormal(norm); k++) {
        monitor_enter(m, "balance");
        if (m->stop != RITZ_OK)
            break;
        TRY(newton_step(on, b, step));
        const double length = search_line(b, step, &norm);
        moved = 0;
        for (int64_t i = 0; i < n; i++) {
            b->powers[i] += length * step[i];
            moved = larger(moved, length * fabs(step[i] - step[b->groups[i]]));
        }
    }
    b->is_optimal = true;
    return level_groups(b);
}

ritz_status balance_apply(scope *s, const balance *b, const matrix *a, matrix **balanced)
{
    TRY(matrix_scale(s, a, 0, balanced));
    (*balanced)->symmetric = false;
#pragma omp parallel for
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        scalar *values = (*balanced)->values + (row.values - a->values);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            values[p] = b->groups[i] == b->groups[j] ? balanced_entry(b, i, j, row.values[p]) : 0;
        }
    }
    return RITZ_OK;
}
