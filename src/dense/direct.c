#include "dense/direct.h"

#include <lapacke.h>
#include <string.h>

#include "backend/cpu/blas.h"
#include "backend/cpu/dense/one_stage.h"
#include "backend/cpu/threads.h"
#include "backend/steps/summary.h"
#include "dense/graded.h"
#include "dense/sketch.h"

/* A value under the first share of the norm loses digits that uneven rows may hold. One of a pencil must lie
 * above the second, and its residual under the third share of it. */
static const double small_value = 2e-4, small_in_pencil = 2e-6, pencil_residual = 1e-9;

typedef struct {
    view whole;
    double largest_row, least_row; /* the second allows for grading */
} surveyed;

typedef struct {
    backend host;
    surveyed a, b;
    view u; /* of B = UᵀU */
    one_stage reduced;
    double *all; /* room for all values */
    dense_part part;
    double norm, smallest; /* of the sizes of all values, and of the wanted ones */
} solve;

dense_part dense_part_within(dense_part part, int order, const double *values)
{
    if (part.low == part.high)
        return part;
    dense_part ranks = {0};
    for (int i = 0; i < order; i++) {
        ranks.first += values[i] <= part.low;
        ranks.count += values[i] > part.low && values[i] <= part.high;
    }
    return ranks;
}

/* False if an entry is not finite, or near to that. `sums` has room for a column. */
static bool survey(view triangle, bool is_upper, double *sums, surveyed *m)
{
    const int64_t n = triangle.rows;
    double total = 0;
    for (int64_t i = 0; i < n; i++) {
        const scalar *row = view_at(m->whole, i, 0);
        double sum = 0;
        mirror_row_step(&(mirror_row_arguments){triangle, is_upper, m->whole}, i);
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < n; j++)
            sum += scalar_abs_bound(row[j]);
        total += sums[i] = sum;
        m->largest_row = larger(m->largest_row, sum);
    }
    m->least_row = m->largest_row;
    for (int64_t i = 0; i < n; i++)
        if (sums[i] > 0)
            m->least_row = smaller(
                m->least_row, graded_size(sums[i], scalar_real(*view_at(m->whole, i, i)), m->largest_row));
    return total < 1e300;
}

static bool is_even(const surveyed *m)
{
    return m->largest_row <= EVEN_ROWS * m->least_row && m->least_row > 1e-100 && m->largest_row < 1e100;
}

static ritz_status reduce_pencil(scope *s, solve *p, bool *definite)
{
    const int64_t n = p->a.whole.rows;
    scalar *room = NEW(s, scalar, lapack_room(n, 2 * n));
    TRY(s->status);
    const view c = view_packed(memcpy(room, p->a.whole.data, (size_t)(n * n) * sizeof *room), n, n);
    p->u = view_packed(memcpy(room + n * n, p->b.whole.data, (size_t)(n * n) * sizeof *room), n, n);
    TRY(KERNEL(&p->host, cholesky, p->u, definite));
    if (!*definite)
        return RITZ_OK;
    WITH_BLAS_THREADS(pow((double)n, 3));
    REAL_OR_COMPLEX(LAPACKE_dsygst_work, LAPACKE_zhegst_work)
    (LAPACK_COL_MAJOR, 1, 'L', (int)n, c.data, (int)n, p->u.data, (int)n);
    return one_stage_reduce(s, c, true, &p->reduced);
}

/* Few of many are found alone, if their vectors will vouch for them. The others' size is then that of the
 * reduced matrix. */
static ritz_status find_values(solve *p, dense_part wanted, bool finds_all)
{
    const int n = (int)p->a.whole.rows, first = finds_all ? 0 : wanted.first;
    TRY(one_stage_values(&p->reduced, first, finds_all ? n : wanted.count, p->all + first));
    p->part = dense_part_within(wanted, n, p->all);
    p->norm = finds_all ? larger(-p->all[0], p->all[n - 1]) : ldexp(0.5, p->reduced.tridiagonal.exponent);
    p->smallest = INFINITY;
    /* Beside an edge, a drowned value may have been counted on the wrong side. */
    const int margin = wanted.low != wanted.high;
    for (int64_t i = most(0, p->part.first - margin); i < least(n, p->part.first + p->part.count + margin);
         i++)
        p->smallest = smaller(p->smallest, fabs(p->all[i]));
    return RITZ_OK;
}

static bool drowns_values(const solve *p)
{
    if (p->u.data)
        return !(p->smallest >= small_in_pencil * p->norm);
    return p->smallest < small_value * p->norm && p->norm > EVEN_ROWS * p->a.least_row;
}

/* A similarity keeps the trace and the Frobenius norm. */
static bool keeps_invariants(const solve *p)
{
    const view a = p->a.whole;
    const double unit = 1 / larger(p->norm, DBL_MIN);
    long double trace = 0, squares = 0, value_squares = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        const scalar *row = view_at(a, i, 0);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < i; j++)
            sum += scalar_abs_squared(unit * row[j]);
        squares += 2 * sum + scalar_abs_squared(unit * row[i]);
        trace += unit * (scalar_real(row[i]) - p->all[i]);
        value_squares += (unit * p->all[i]) * (unit * p->all[i]);
    }
    const double allowed = reduction_rounding(a.rows) * sqrt((double)a.rows);
    return fabsl(trace) <= allowed && fabsl(sqrtl(squares) - sqrtl(value_squares)) <= allowed;
}

static ritz_status check_pairs(solve *p, view x, bool *hold)
{
    LOCAL_SCOPE(temporary);
    const double *values = p->all + p->part.first, rounding = reduction_rounding(x.rows) * p->norm;
    sketched_pair *pairs = NEW(&temporary, sketched_pair, x.columns);
    sketch k;
    TRY(sketch_create(&temporary, &p->host, x.rows, &k));
    TRY(KERNEL(&p->host, gemm, 1, AS_IS, p->a.whole, AS_IS, k.probes, 0, k.products));
    TRY(sketch_measure(&k, p->b.whole, x, values, p->norm, pairs));
    *hold = true;
    for (int64_t c = 0; c < x.columns; c++)
        *hold &= pairs[c].overlap <= ORTHOGONALITY_LIMIT &&
                 pairs[c].residual <=
                     (p->u.data ? smaller(8 * rounding, pencil_residual * fabs(values[c])) : rounding);
    return RITZ_OK;
}

/* As the eigensolver reports them: with a real, positive sum under fixed weights. */
static ritz_status fix_signs(view x)
{
    LOCAL_SCOPE(temporary);
    scalar *restrict sums = NEW_ZEROS(&temporary, scalar, x.columns);
    TRY(temporary.status);
    for (int64_t i = 0; i < x.rows; i++) {
        const double weight = random_sign_weight((uint64_t)i);
        for (int64_t c = 0; c < x.columns; c++)
            sums[c] += weight * *view_at(x, i, c);
    }
    for (int64_t c = 0; c < x.columns; c++)
        sums[c] = scalar_conj(scalar_sign(sums[c]));
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t c = 0; c < x.columns; c++)
            *view_at(x, i, c) *= sums[c];
    return RITZ_OK;
}

static ritz_status find_vectors(solve *p, scalar *given, bool *hold)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = p->a.whole.rows, count = p->part.count;
    const view x = view_packed(given ? given : NEW(&temporary, scalar, n * count), n, count);
    int32_t *picks = NEW(&temporary, int32_t, count);
    TRY(temporary.status);
    for (int32_t c = 0; c < count; c++)
        picks[c] = p->part.first + c;
    TRY(one_stage_vectors(&p->reduced, picks, x));
    if (p->u.data)
        TRY(KERNEL(&p->host, trsm, FROM_LEFT, AS_IS, p->u, x));
    TRY(check_pairs(p, x, hold));
    return given ? fix_signs(x) : RITZ_OK;
}

static ritz_status solve_graded(solve *p, const dense_request *request, bool *holds)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = p->a.whole.rows;
    const view all = view_packed(NEW(&temporary, scalar, lapack_room(n, n)), n, n);
    TRY(temporary.status);
    TRY(graded_solve(&p->host, p->a.whole, p->all, all, holds));
    p->part = (dense_part){.count = (int)n};
    p->norm = larger(-p->all[0], p->all[n - 1]);
    if (*holds)
        TRY(check_pairs(p, all, holds));
    p->part = dense_part_within(request->part, (int)n, p->all);
    if (!*holds || !request->vectors || p->part.count == 0)
        return RITZ_OK;
    const view x = view_packed(request->vectors, n, p->part.count);
    TRY(KERNEL(&p->host, add, 1, view_part(all, 0, n, p->part.first, x.columns), 0, x));
    return fix_signs(x);
}

ritz_status dense_solve_directly(const dense_request *request, int *found)
{
    LOCAL_SCOPE(memory);
    const int64_t n = request->a.rows;
    const bool has_b = request->b.data, needs_vectors = request->vectors || has_b;
    scalar *room = NEW(&memory, scalar, (1 + has_b) * n * n + n);
    TRY(memory.status);
    solve p = {.host = backend_cpu(NULL), .a.whole = view_packed(room + n, n, n), .all = (double *)room};
    p.b.whole = has_b ? view_packed(room + n + n * n, n, n) : (view){0};
    bool holds =
        survey(request->a, request->is_upper, p.all, &p.a) &&
        (!has_b || (survey(request->b, request->is_upper, p.all, &p.b) && is_even(&p.a) && is_even(&p.b)));
    *found = -1;
    if (holds)
        TRY(has_b ? reduce_pencil(&memory, &p, &holds)
                  : one_stage_reduce(&memory, p.a.whole, false, &p.reduced));
    if (!holds)
        return RITZ_OK;
    TRY(find_values(&p, request->part,
                    !needs_vectors || request->part.low != request->part.high || request->part.count == n));
    const bool drowns = drowns_values(&p);
    holds = !drowns && (needs_vectors || keeps_invariants(&p));
    if (holds && needs_vectors && p.part.count > 0)
        TRY(find_vectors(&p, request->vectors, &holds));
    else if (drowns && !has_b)
        TRY(solve_graded(&p, request, &holds));
    if (holds)
        memcpy(request->values, p.all + p.part.first, (size_t)(*found = p.part.count) * sizeof *p.all);
    return RITZ_OK;
}
