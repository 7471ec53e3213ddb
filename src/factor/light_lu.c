/* Sparse LU a column at a time (Gilbert and Peierls), for factors whose fronts would be so small that MUMPS
 * spends its time between them. It factorizes the transpose, so that pivots are picked within the rows,
 * whatever their scales. */
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "factor/engine.h"
#include "factor/ordering/ordering.h"

enum {
    LONGEST_MEAN_ROW = 20,
    MOST_FLOPS_A_ROW = 4000,
    ROOM_FOR_PIVOTING = 3,
    SOLVED_AT_ONCE = 4,
    POLLED_COLUMNS = 4096
};

/* The diagonal stays the pivot down to this share of the largest entry, since the ordering counts on it. */
static const double least_pivot = 0.1;

/* By columns, without the diagonal. */
typedef struct {
    int64_t *starts;
    int32_t *rows;
    scalar *values;
} triangle_columns;

typedef struct {
    scope *memory, *storage;
    host_engine *engine;
    int32_t order;
    int64_t room; /* for the entries of each triangle */
    int32_t *columns,
        *steps; /* the column that each step takes, and the step at which each row is the pivot, or −1 */
    triangle_columns lower, upper;
    scalar *inverse_pivots, *work;
} light_lu;

/* For one factorization. */
typedef struct {
    int32_t *seen, *reached, *path, *given_rows;
    int64_t *searched_ends, *resumes; /* a column of L need be searched only so far (Eisenstat and Liu) */
    scalar *given;
} column_search;

/* Puts the pivot rows that `row` reaches before `*top` in `reached`, in an order that they can be eliminated
 * in. The others join column k of L. */
static void search_from(const light_lu *f, const column_search *w, int32_t k, int32_t row, int32_t *top)
{
    const triangle_columns l = f->lower;
    int64_t end = l.starts[k + 1];
    for (int32_t depth = 0, next = row; next >= 0 || depth > 0;) {
        if (next >= 0 && w->seen[next] != k) {
            w->seen[next] = k;
            if (f->steps[next] < 0) {
                l.rows[end++] = next;
            } else {
                w->path[depth] = next;
                w->resumes[depth++] = l.starts[f->steps[next]];
            }
        }
        next = -1;
        if (depth == 0)
            break;
        int64_t p = w->resumes[depth - 1];
        const int64_t last = llabs(w->searched_ends[f->steps[w->path[depth - 1]]]);
        while (p < last && w->seen[l.rows[p]] == k)
            p++;
        w->resumes[depth - 1] = p + 1;
        if (p < last)
            next = l.rows[p];
        else
            w->reached[--*top] = w->path[--depth];
    }
    l.starts[k + 1] = end;
}

/* Leaves what is to become column k of L in the work vector. */
static void eliminate(const light_lu *f, const column_search *w, int32_t k, int32_t top)
{
    const triangle_columns l = f->lower, u = f->upper;
    scalar *restrict x = f->work;
    int64_t end = u.starts[k];
    for (const int32_t *row = w->reached + top; row < w->reached + f->order; row++, end++) {
        const int32_t step = u.rows[end] = f->steps[*row];
        const scalar entry = u.values[end] = x[*row];
        x[*row] = 0;
        for (int64_t p = l.starts[step], last = l.starts[step + 1]; p < last; p++)
            x[l.rows[p]] -= l.values[p] * entry;
    }
    u.starts[k + 1] = end;
}

/* Returns its row, or −1 if the column is zero. */
static int32_t take_pivot(const light_lu *f, int32_t k)
{
    const triangle_columns l = f->lower;
    scalar *x = f->work;
    int64_t best = -1;
    double largest = 0;
    for (int64_t p = l.starts[k]; p < l.starts[k + 1]; p++) {
        const double size = scalar_abs_bound(x[l.rows[p]]) / (l.rows[p] == f->columns[k] ? least_pivot : 1);
        best = size > largest ? p : best;
        largest = larger(size, largest);
    }
    if (best < 0 || largest < DBL_MIN)
        return -1;
    const int32_t pivot = l.rows[best];
    l.rows[best] = l.rows[--l.starts[k + 1]];
    f->inverse_pivots[k] = 1 / x[pivot];
    f->steps[pivot] = k;
    x[pivot] = 0;
    for (int64_t p = l.starts[k]; p < l.starts[k + 1]; p++) {
        l.values[p] = x[l.rows[p]] * f->inverse_pivots[k];
        x[l.rows[p]] = 0;
    }
    return pivot;
}

/* Where both L and U join an earlier column to this pivot, that column's other rows will be reached through
 * this one. A negative end marks a column that is done. */
static void prune(const light_lu *f, const column_search *w, int32_t k, int32_t pivot)
{
    const triangle_columns l = f->lower;
    for (int64_t q = f->upper.starts[k]; q < f->upper.starts[k + 1]; q++) {
        const int32_t j = f->upper.rows[q];
        int64_t kept = l.starts[j];
        while (kept < w->searched_ends[j] && l.rows[kept] != pivot)
            kept++;
        if (kept >= w->searched_ends[j])
            continue;
        kept = l.starts[j];
        for (int64_t p = kept; p < l.starts[j + 1]; p++) {
            const int32_t row = l.rows[p];
            const scalar value = l.values[p];
            if (f->steps[row] < 0)
                continue;
            l.rows[p] = l.rows[kept];
            l.values[p] = l.values[kept];
            l.rows[kept] = row;
            l.values[kept++] = value;
        }
        w->searched_ends[j] = -kept;
    }
}

static ritz_status factorize(const light_lu *f, const combination *c, bool *fits, bool *singular)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = f->order;
    int32_t *rows = NEW(&temporary, int32_t, 4 * n);
    int64_t *places = NEW(&temporary, int64_t, 2 * n);
    scalar *given = NEW(&temporary, scalar, n);
    TRY(temporary.status);
    const column_search w = {memset(rows, -1, (size_t)n * sizeof *rows),
                             rows + n,
                             rows + 2 * n,
                             rows + 3 * n,
                             places,
                             places + n,
                             given};
    memset(f->steps, -1, (size_t)n * sizeof *f->steps);
    memset(f->work, 0, (size_t)n * sizeof *f->work);
    f->lower.starts[0] = f->upper.starts[0] = 0;
    for (int32_t k = 0; k < n; k++) {
        if (k % POLLED_COLUMNS == POLLED_COLUMNS - 1)
            TRY(interrupt_poll());
        *fits = most(f->lower.starts[k], f->upper.starts[k]) + n <= f->room;
        if (!*fits)
            return RITZ_OK;
        int32_t top = f->order;
        f->lower.starts[k + 1] = f->lower.starts[k];
        for (int64_t p = combination_row(c, f->columns[k], n, w.given_rows, given); p-- > 0;) {
            f->work[w.given_rows[p]] = given[p];
            search_from(f, &w, k, w.given_rows[p], &top);
        }
        eliminate(f, &w, k, top);
        const int32_t pivot = take_pivot(f, k);
        *singular = pivot < 0;
        if (*singular)
            return RITZ_OK;
        w.searched_ends[k] = f->lower.starts[k + 1];
        prune(f, &w, k, pivot);
    }
    for (int64_t p = 0; p < f->lower.starts[n]; p++)
        f->lower.rows[p] = f->steps[f->lower.rows[p]];
    return RITZ_OK;
}

static ritz_status compute(void *state, const combination *c, const double *d, inertia *counts)
{
    const light_lu *f = state;
    bool fits = true;
    *counts = (inertia){0};
    TRY(factorize(f, c, &fits, &counts->singular));
    if (fits)
        return RITZ_OK;
    host_engine heavier;
    TRY(mumps_create(f->memory, c, true, &heavier));
    *f->engine = heavier;
    scope_close(f->storage);
    return heavier.compute(heavier.state, c, d, counts);
}

/* xₖ −= column k · x, for vectors that lie side by side. One alone has two chains of sums. */
__attribute__((always_inline)) static inline void subtract_dot(triangle_columns t, int64_t k, int width,
                                                               scalar weight, scalar *x)
{
    scalar sums[2][SOLVED_AT_ONCE] = {{0}};
    int64_t p = t.starts[k];
    for (const int64_t end = t.starts[k + 1]; p + 1 < end; p += 2)
        for (int chain = 0; chain < 2; chain++)
            for (int c = 0; c < width; c++)
                sums[chain][c] += t.values[p + chain] * x[(int64_t)t.rows[p + chain] * width + c];
    for (int c = 0; c < width; c++) {
        const scalar last = p < t.starts[k + 1] ? t.values[p] * x[(int64_t)t.rows[p] * width + c] : 0;
        x[k * width + c] = weight * (x[k * width + c] - (sums[0][c] + sums[1][c] + last));
    }
}

__attribute__((always_inline)) static inline void solve_some(const light_lu *f, int width, scalar *vectors)
{
    const int64_t n = f->order;
    for (int64_t k = 0; k < n; k++) {
        for (int c = 0; c < width; c++)
            f->work[k * width + c] = vectors[c * n + f->columns[k]];
        subtract_dot(f->upper, k, width, f->inverse_pivots[k], f->work);
    }
    for (int64_t k = n - 1; k >= 0; k--)
        subtract_dot(f->lower, k, width, 1, f->work);
    for (int c = 0; c < width; c++)
        for (int64_t i = 0; i < n; i++)
            vectors[c * n + i] = f->work[(int64_t)f->steps[i] * width + c];
}

static ritz_status solve(void *state, int count, scalar *vectors)
{
    const light_lu *f = state;
    int64_t done = 0;
    for (; done + SOLVED_AT_ONCE <= count; done += SOLVED_AT_ONCE)
        solve_some(f, SOLVED_AT_ONCE, vectors + done * f->order);
    for (; done < count; done++)
        solve_some(f, 1, vectors + done * f->order);
    return RITZ_OK;
}

static triangle_columns create_triangle(scope *s, int64_t order, int64_t room)
{
    return (triangle_columns){NEW(s, int64_t, order + 1), NEW(s, int32_t, room), NEW(s, scalar, room)};
}

ritz_status light_lu_create(scope *s, const combination *pattern, host_engine *engine)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = pattern->a->rows,
                  entries = most(matrix_entries(pattern->a), matrix_entries(pattern->b));
    if (entries > LONGEST_MEAN_ROW * n)
        return RITZ_OK;
    combination graph = *pattern;
    assembly_tree costs;
    int32_t *positions = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    TRY(combination_symmetrize(&temporary, &graph));
    TRY(ordering_quick(&graph, positions, &costs));
    if (costs.flops > MOST_FLOPS_A_ROW * (double)n)
        return RITZ_OK;
    light_lu *f = NEW(s, light_lu, 1);
    scope *storage = scope_child(s);
    TRY(s->status);
    const int64_t room = (int64_t)(ROOM_FOR_PIVOTING * costs.entries) + entries + 2 * n;
    *f = (light_lu){s,
                    storage,
                    engine,
                    (int32_t)n,
                    room,
                    NEW(storage, int32_t, n),
                        NEW(storage, int32_t, n), create_triangle(storage, n, room),
                            create_triangle(storage, n, room),
                            NEW(storage, scalar, n), NEW(storage, scalar, SOLVED_AT_ONCE * n)};
    TRY(storage->status);
    for (int32_t i = 0; i < n; i++)
        f->columns[positions[i]] = i;
    const factor_cost cost = {.host_bytes = 2 * (sizeof(scalar) + 4.0) * costs.entries,
                              .flops = 2 * SCALAR_FLOPS * costs.flops,
                              .entries = 2 * costs.entries,
                              .runs_on_host = true};
    *engine = (host_engine){"sparse LU", f, cost, compute, solve};
    return RITZ_OK;
}
