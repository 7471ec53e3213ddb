/* Parallel MUMPS. Entries, right-hand sides and solutions stay spread over the ranks; only the ordering is
 * found on rank 0. MUMPS blocks in MPI, so before each call the ranks make sure that all of them will make
 * it. */
#include "factor/mumps.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mpi/spread.h"

enum { DISTRIBUTED_ENTRIES = 3, DISTRIBUTED_RIGHT_SIDES = 10, DISTRIBUTED_SOLUTION = 1 };
/* For an entry on rank 0, while it is gathered, assembled and ordered. */
static const double ordering_bytes = 48;

/* Ending one takes all ranks, and a rank that has failed lets go of it alone. So it outlives its scope. */
typedef struct mumps_instance {
    mumps mumps;
    bool is_released;
    struct mumps_instance *next;
} mumps_instance;

typedef struct {
    mumps *mumps;
    ranks *ranks;
    int64_t *starts;
    int64_t rows;
    bool is_lu;
} engine_state;

ritz_status mumps_own_communicator(int *communicator)
{
    int has_started = 0, is_over = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&is_over);
    if (!has_started || is_over)
        return FAIL(RITZ_LIBRARY_ERROR, "the MUMPS of libritz_mpi needs MPI to be running");
    *communicator = (int)MPI_Comm_c2f(MPI_COMM_SELF);
    return RITZ_OK;
}

void ranks_end_instances(ranks *r)
{
    for (mumps_instance **link = &r->instances; *link;) {
        mumps_instance *instance = *link;
        int ends = instance->is_released;
        MPI_Allreduce(MPI_IN_PLACE, &ends, 1, MPI_INT, MPI_MIN, r->control);
        if (!ends) {
            link = &instance->next;
            continue;
        }
        mumps_end(&instance->mumps);
        *link = instance->next;
        free(instance);
    }
}

static void release(void *owner, void *instance)
{
    (void)owner;
    ((mumps_instance *)instance)->is_released = true;
}

static ritz_status start(scope *s, engine_state *e)
{
    ranks *r = e->ranks;
    mumps_instance *instance = calloc(1, sizeof *instance);
    ritz_status status = team_agree(&r->team, instance ? RITZ_OK : FAIL(RITZ_NO_MEMORY, "out of memory"));
    if (status == RITZ_OK) {
        ranks_end_instances(r);
        status = mumps_start(&instance->mumps, e->is_lu, (int)MPI_Comm_c2f(r->control));
    }
    if (status != RITZ_OK) {
        free(instance);
        return status;
    }
    instance->next = r->instances;
    r->instances = instance;
    e->mumps = &instance->mumps;
    e->mumps->id.ICNTL(18) = DISTRIBUTED_ENTRIES;
    e->mumps->id.ICNTL(20) = DISTRIBUTED_RIGHT_SIDES;
    e->mumps->id.ICNTL(21) = DISTRIBUTED_SOLUTION;
    return scope_adopt(s, release, NULL, instance);
}

/* Lists this rank's entries, counted from 1, or without arrays only counts them. Of a symmetric matrix MUMPS
 * takes the lower triangle. It adds up the couplings of A and B itself. */
static int64_t list_entries(const engine_state *e, const combination *c, MUMPS_INT *rows, MUMPS_INT *columns,
                            double *values)
{
    const int64_t first = matrix_first_row(c->a);
    int64_t count = 0;
    for (int64_t i = 0; i < e->rows; i++) {
        const int64_t end =
            count + combination_row(c, i, e->is_lu ? e->rows : i + 1, rows ? columns + count : NULL,
                                    rows ? values + count : NULL);
        for (; count < end; count++) {
            if (rows) {
                rows[count] = (MUMPS_INT)(first + i + 1);
                columns[count] += (MUMPS_INT)(first + 1);
            }
        }
        for (int part = 0; part < 2; part++) {
            const matrix *a = part == 0 ? c->a : c->b;
            const matrix_row row = matrix_coupling_at(a, i);
            for (int64_t p = 0; p < row.count && (e->is_lu || a->share->ghosts[row_column(row, p)] < first);
                 p++, count++) {
                if (rows) {
                    rows[count] = (MUMPS_INT)(first + i + 1);
                    columns[count] = a->share->ghosts[row_column(row, p)] + 1;
                    values[count] = (part == 0 ? c->alpha : c->beta) * row.values[p];
                }
            }
        }
    }
    return count;
}

static bool is_dense(const combination *c)
{
    return c->a->kind == MATRIX_DENSE || c->b->kind == MATRIX_DENSE;
}

static ritz_status order(const engine_state *e, const combination *pattern, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = ranks_is_root(e->ranks) ? matrix_total_rows(pattern->a) : 0;
    matrix *a = NULL, *b = NULL;
    for (int32_t i = 0; i < count; i++)
        positions[i] = i + 1;
    if (is_dense(pattern))
        return RITZ_OK;
    TRY(spread_gather(&temporary, pattern->a, &a));
    TRY(pattern->b->share ? spread_gather(&temporary, pattern->b, &b)
                          : matrix_create_diagonal(&temporary, count, NULL, &b));
    return count > 0 ? mumps_order(&(combination){.a = a, .b = b, .alpha = 1}, e->is_lu, positions) : RITZ_OK;
}

static ritz_status analyse(scope *s, const combination *pattern, bool is_lu, engine_state *e)
{
    ranks *r = matrix_ranks(pattern->a);
    const int64_t total = matrix_total_rows(pattern->a);
    *e = (engine_state){.ranks = r, .rows = pattern->a->rows, .is_lu = is_lu};
    TRY(ranks_line_up(s, r, e->rows, &e->starts));
    int32_t *positions = NEW(s, int32_t, ranks_is_root(r) ? total : 0);
    TRY(s->status);
    TRY(order(e, pattern, positions));
    TRY(start(s, e));
    DMUMPS_STRUC_C *id = &e->mumps->id;
    id->n = (MUMPS_INT)total;
    id->perm_in = ranks_is_root(r) ? positions : NULL;
    id->nnz_loc = list_entries(e, pattern, NULL, NULL, NULL);
    id->irn_loc = NEW(s, MUMPS_INT, id->nnz_loc);
    id->jcn_loc = NEW(s, MUMPS_INT, id->nnz_loc);
    id->a_loc = NEW(s, double, id->nnz_loc);
    id->nloc_rhs = (MUMPS_INT)e->rows;
    id->lrhs_loc = (MUMPS_INT)most(e->rows, 1);
    id->irhs_loc = NEW(s, MUMPS_INT, e->rows);
    TRY(s->status);
    list_entries(e, pattern, id->irn_loc, id->jcn_loc, id->a_loc);
    for (int64_t i = 0; i < e->rows; i++)
        id->irhs_loc[i] = (MUMPS_INT)(matrix_first_row(pattern->a) + i + 1);
    TRY(team_agree(&r->team, RITZ_OK));
    return mumps_run(e->mumps, JOB_ANALYSE);
}

static double bytes_of_a_rank(const engine_state *e)
{
    return 1e6 * e->mumps->id.INFOG(17) / e->ranks->team.size;
}

static double scale_of(const matrix *a, const double *ghosts, int64_t column)
{
    const int64_t g = ghosts ? index_search(a->share->ghosts, 0, a->coupling->columns, column) : 0;
    return ghosts && g < a->coupling->columns && a->share->ghosts[g] == column ? ghosts[g] : 0;
}

static ritz_status scale(const engine_state *e, const combination *c, const double *d)
{
    LOCAL_SCOPE(temporary);
    const DMUMPS_STRUC_C *id = &e->mumps->id;
    const int64_t first = matrix_first_row(c->a);
    double *ghosts[2];
    TRY(matrix_fetch_ghosts(&temporary, c->a, d, &ghosts[0]));
    TRY(matrix_fetch_ghosts(&temporary, c->b, d, &ghosts[1]));
    for (int64_t p = 0; p < id->nnz_loc; p++) {
        const int64_t column = id->jcn_loc[p] - 1;
        const double across =
            column >= first && column < first + e->rows
                ? d[column - first]
                : larger(scale_of(c->a, ghosts[0], column), scale_of(c->b, ghosts[1], column));
        id->a_loc[p] = id->a_loc[p] * d[id->irn_loc[p] - 1 - first] * across;
    }
    return RITZ_OK;
}

static ritz_status compute(void *state, const combination *c, const double *d, inertia *counts)
{
    const engine_state *e = state;
    team *t = &e->ranks->team;
    list_entries(e, c, e->mumps->id.irn_loc, e->mumps->id.jcn_loc, e->mumps->id.a_loc);
    if (d)
        TRY(scale(e, c, d));
    if (!e->mumps->has_memory)
        TRY(memory_require(t->machine_size * bytes_of_a_rank(e), "the sparse factorization"));
    TRY(team_agree(t, RITZ_OK));
    return mumps_factorize(e->mumps, counts);
}

/* Each rank gets the solution of the pivots that it has eliminated, and sends that on. */
static ritz_status solve(void *state, int count, double *vectors)
{
    LOCAL_SCOPE(temporary);
    const engine_state *e = state;
    DMUMPS_STRUC_C *id = &e->mumps->id;
    const int64_t pivots = id->INFO(23), room = most(pivots, 1);
    id->rhs_loc = e->rows > 0 ? vectors : NEW_ZEROS(&temporary, double, count);
    id->lsol_loc = (MUMPS_INT)room;
    id->sol_loc = NEW(&temporary, double, room * count);
    id->isol_loc = NEW(&temporary, MUMPS_INT, room);
    TRY(temporary.status);
    TRY(team_agree(&e->ranks->team, RITZ_OK));
    TRY(mumps_solve(e->mumps, count));
    for (int64_t k = 0; k < pivots; k++)
        id->isol_loc[k]--;
    return route_vectors(e->ranks, e->starts, pivots, id->isol_loc, count, (strided){id->sol_loc, 1, room},
                         (strided){vectors, 1, e->rows});
}

static ritz_status refuse(void *state, const combination *c, const double *d, inertia *counts)
{
    (void)state, (void)c, (void)d, (void)counts;
    return FAIL(RITZ_NO_MEMORY, "ordering the matrix for a factorization needs more memory than rank 0 has");
}

ritz_status spread_mumps_create(scope *s, const combination *pattern, bool is_lu, host_engine *engine)
{
    const char *name = is_lu ? "parallel MUMPS LU" : "parallel MUMPS";
    const double entries = (double)(matrix_total_entries(pattern->a) + matrix_total_entries(pattern->b));
    bool fits = !ranks_is_root(matrix_ranks(pattern->a)) || ordering_bytes * entries <= memory_available();
    engine_state *e = NEW(s, engine_state, 1);
    TRY(s->status);
    TRY(team_all(matrix_team(pattern->a), &fits));
    if (!fits) { /* so that a planner can still turn to another method */
        *engine = (host_engine){name, e, {.host_bytes = INFINITY}, refuse, NULL};
        return RITZ_OK;
    }
    TRY(analyse(s, pattern, is_lu, e));
    const factor_cost cost = {.host_bytes = bytes_of_a_rank(e),
                              .flops = e->mumps->id.RINFOG(1),
                              .entries = mumps_entries(e->mumps),
                              .runs_on_host = true};
    *engine = (host_engine){name, e, cost, compute, solve};
    return RITZ_OK;
}

/* Rank 0 has the list. */
ritz_status spread_mumps_null_rows(const combination *c, const double *d, bool *is_null)
{
    LOCAL_SCOPE(temporary);
    engine_state e;
    inertia counts;
    TRY(analyse(&temporary, c, false, &e));
    mumps_seek_null_rows(e.mumps);
    TRY(compute(&e, c, d, &counts));
    TRY(mumps_outcome(e.mumps));
    const int64_t count = e.mumps->id.INFOG(28), first = matrix_first_row(c->a);
    const void *list = e.mumps->id.pivnul_list;
    TRY(ranks_share_array(&temporary, e.ranks, &list, count * (int64_t)sizeof(MUMPS_INT)));
    for (int64_t k = 0; list && k < count; k++) {
        const int64_t i = ((const MUMPS_INT *)list)[k] - 1 - first;
        if (i >= 0 && i < e.rows)
            is_null[i] = true;
    }
    return RITZ_OK;
}
