/* Sparse LDLᵀ and LU by MUMPS. */
#include "factor/mumps.h"

#include "base/memory.h"
#include "base/system/process.h"
#include "factor/ordering/ordering.h"

enum { UNSYMMETRIC = 0, GENERAL_SYMMETRIC = 2 };
enum { SPARE_PERCENT = 10, MOST_SPARE_PERCENT = 100000 };

/* After equilibration. Above the rounding of a null pivot, and below the pivots of a stiff model. */
static const double null_pivot = 1e-13;

static int run(mumps *m, int job)
{
    WITH_LOCK(LOCK_MUMPS); /* it keeps state in Fortran modules, which all instances share */
    m->id.job = job;
    REAL_OR_COMPLEX(dmumps_c, zmumps_c)(&m->id);
    return m->id.INFOG(1);
}

ritz_status mumps_outcome(const mumps *m)
{
    const int code = m->id.INFOG(1);
    if (code == -5 || code == -7 || code == -13)
        return FAIL(RITZ_NO_MEMORY, "MUMPS ran out of memory");
    return code < 0 ? FAIL(RITZ_LIBRARY_ERROR, "MUMPS failed with codes %d and %d", code, m->id.INFOG(2))
                    : RITZ_OK;
}

void mumps_end(mumps *m)
{
    run(m, JOB_END);
}

static void end(void *owner, void *m)
{
    (void)owner;
    mumps_end(m);
}

ritz_status mumps_run(mumps *m, int job)
{
    run(m, job);
    return mumps_outcome(m);
}

ritz_status mumps_start(mumps *m, bool is_lu, int communicator)
{
    m->id.sym = is_lu ? UNSYMMETRIC : GENERAL_SYMMETRIC;
    m->id.par = 1;
    m->id.comm_fortran = communicator;
    TRY(mumps_run(m, JOB_START));
    m->id.ICNTL(1) = m->id.ICNTL(2) = m->id.ICNTL(3) = m->id.ICNTL(4) = 0; /* silence */
    m->id.ICNTL(6) = 0;             /* the analysis must not look at values */
    m->id.ICNTL(7) = 1;             /* our ordering: some builds take Scotch when asked for METIS */
    m->id.ICNTL(8) = is_lu ? 8 : 0; /* its iterated scaling of rows and columns, or ours */
    m->id.ICNTL(12) = 1;            /* no compression of the graph by values */
    m->id.ICNTL(13) = 1;            /* count the pivots of the root too */
    m->id.ICNTL(14) = SPARE_PERCENT;
    return RITZ_OK;
}

/* Of a symmetric matrix MUMPS takes the lower triangle. */
static int64_t row_end(const mumps *m, int64_t i)
{
    return m->id.sym == UNSYMMETRIC ? m->id.n : i + 1;
}

/* Counted from 1. */
static ritz_status set_pattern(scope *s, mumps *m, const combination *pattern)
{
    const int64_t n = pattern->a->rows;
    int64_t entries = 0;
    m->id.n = (MUMPS_INT)n;
    for (int64_t i = 0; i < n; i++)
        entries += combination_row(pattern, i, row_end(m, i), NULL, NULL);
    m->id.nnz = entries;
    m->id.irn = NEW(s, MUMPS_INT, entries);
    m->id.jcn = NEW(s, MUMPS_INT, entries);
    m->id.a = (void *)NEW(s, scalar, entries);
    TRY(s->status);
    for (int64_t i = 0, p = 0; i < n; i++) {
        for (const int64_t end = p + combination_row(pattern, i, row_end(m, i), m->id.jcn + p, NULL); p < end;
             p++) {
            m->id.irn[p] = (MUMPS_INT)i + 1;
            m->id.jcn[p]++;
        }
    }
    return RITZ_OK;
}

ritz_status mumps_order(const combination *pattern, bool is_lu, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    combination graph = *pattern;
    if (is_lu)
        TRY(combination_symmetrize(&temporary, &graph));
    TRY(ordering_nested_dissection(&graph, positions));
    for (int64_t i = 0; i < pattern->a->rows; i++)
        positions[i]++;
    return RITZ_OK;
}

static ritz_status analyse(scope *s, const combination *pattern, bool is_lu, mumps **result)
{
    int communicator = 0;
    int32_t *positions = NEW(s, int32_t, pattern->a->rows);
    mumps *m = *result = NEW_ZEROS(s, mumps, 1);
    TRY(s->status);
    TRY(mumps_own_communicator(&communicator));
    TRY(mumps_order(pattern, is_lu, positions));
    TRY(mumps_start(m, is_lu, communicator));
    TRY(scope_adopt(s, end, NULL, m));
    TRY(set_pattern(s, m, pattern));
    m->id.perm_in = positions;
    return mumps_run(m, JOB_ANALYSE);
}

static double factor_bytes(const mumps *m)
{
    return 1e6 * m->id.INFOG(17);
}

static bool wants_more_room(int code)
{
    return code == -8 || code == -9 || code == -17 || code == -20;
}

static ritz_status compute(void *state, const combination *c, const double *d, inertia *counts)
{
    mumps *m = state;
    scalar *values = (scalar *)m->id.a;
    for (int64_t i = 0, p = 0; i < m->id.n; i++)
        for (const int64_t end = p + combination_row(c, i, row_end(m, i), NULL, values + p); p < end; p++)
            values[p] = d ? values[p] * d[i] * d[m->id.jcn[p] - 1] : values[p];
    if (!m->has_memory)
        TRY(memory_require(factor_bytes(m), "the sparse factorization"));
    return mumps_factorize(m, counts);
}

ritz_status mumps_factorize(mumps *m, inertia *counts)
{
    m->has_memory = true;
    /* Pivots that are put off make fronts larger than the analysis foresaw. */
    while (wants_more_room(run(m, JOB_FACTORIZE)) && m->id.ICNTL(14) < MOST_SPARE_PERCENT)
        m->id.ICNTL(14) *= 3;
    *counts =
        (inertia){.singular = m->id.INFOG(1) == -6 || m->id.INFOG(1) == -10, .negative = m->id.INFOG(12)};
    return counts->singular ? RITZ_OK : mumps_outcome(m);
}

static ritz_status solve(void *state, int count, scalar *vectors)
{
    mumps *m = state;
    m->id.rhs = (void *)vectors;
    m->id.lrhs = m->id.n;
    return mumps_solve(m, count);
}

ritz_status mumps_solve(mumps *m, int count)
{
    m->id.nrhs = m->id.ICNTL(27) = count;                   /* one pass over the factor for all of them */
    while (run(m, JOB_SOLVE) == -11 && m->id.ICNTL(27) > 1) /* too little work space, found before any work */
        m->id.ICNTL(27) /= 2;
    return mumps_outcome(m);
}

ritz_status mumps_create(scope *s, const combination *pattern, bool is_lu, host_engine *engine)
{
    if (pattern->a->share)
        return pattern->a->share->calls->mumps_create(s, pattern, is_lu, engine);
    mumps *m = NULL;
    TRY(analyse(s, pattern, is_lu, &m));
    const factor_cost cost = {.host_bytes = factor_bytes(m),
                              .flops = SCALAR_FLOPS * m->id.RINFOG(1),
                              .entries = mumps_entries(m),
                              .runs_on_host = true};
    *engine = (host_engine){is_lu ? "MUMPS LU" : "MUMPS", m, cost, compute, solve};
    return RITZ_OK;
}

void mumps_seek_null_rows(mumps *m)
{
    m->id.ICNTL(8) = 0; /* the threshold is for our scaling */
    m->id.ICNTL(24) = 1;
    m->id.CNTL(3) = -null_pivot; /* negative: an absolute threshold */
}

ritz_status mumps_null_rows(const combination *c, const double *d, bool *is_null)
{
    if (c->a->share)
        return c->a->share->calls->mumps_null_rows(c, d, is_null);
    LOCAL_SCOPE(temporary);
    mumps *m = NULL;
    inertia counts;
    TRY(analyse(&temporary, c, SCALAR_PARTS == 2, &m));
    mumps_seek_null_rows(m);
    TRY(compute(m, c, d, &counts));
    TRY(mumps_outcome(m));
    for (int k = 0; k < m->id.INFOG(28); k++)
        is_null[m->id.pivnul_list[k] - 1] = true;
    return RITZ_OK;
}
