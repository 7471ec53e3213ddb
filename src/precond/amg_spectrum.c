/* The two ends of the spectrum: the top of each level for its smoother, and the bottom on the last level. */
#include <lapacke.h>
#include <string.h>

#include "backend/kernels/precond.h"
#include "base/arithmetic.h"
#include "precond/amg.h"

enum { LANCZOS_STEPS = 10 };

/* The smoother still damps a little past the radius, so this margin on a Ritz value has room to spare. */
static const double ritz_margin = 1.08;
/* The bound of a diagonally dominant matrix, which is near enough to the truth. */
static const double dominant_bound = 2.1;
/* That of central differences at a cell Péclet number of 1 along one axis of a plane. */
static const double harmless_skew = 0.25;
/* Below this share of the largest, a singular value of the last level is a rounded zero. */
static const double negligible_share = 1e-12;

static ritz_status largest_ritz_value(backend *b, const csr_view *matrix_of_level, double *largest)
{
    LOCAL_SCOPE(temporary);
    const row_space space = row_space_whole(b, matrix_of_level->rows);
    block v = block_create(&temporary, &space, 1), w = block_create(&temporary, &space, 1);
    resident_matrix *a = NULL;
    TRY(resident_wrap(&temporary, b, matrix_of_level, false, &a));
    double alphas[LANCZOS_STEPS], betas[LANCZOS_STEPS], square = 0, before = 0;
    TRY(block_random(1, -1, 1, v));
    TRY(block_dots(v, v, &square));
    int steps = 0;
    /* The vectors keep their norms, which the coefficients divide out. */
    for (; steps < LANCZOS_STEPS && square > 1e-20; steps++) {
        const double norm = sqrt(square);
        TRY(resident_recur(a, &(recurrence){.type = FLOAT64,
                                            .width = 1,
                                            .alpha = 1 / norm,
                                            .beta = steps ? -norm / before : 0,
                                            .x = v.data,
                                            .y = w.data}));
        TRY(block_dots(v, w, alphas + steps));
        alphas[steps] /= norm;
        TRY(block_add(-alphas[steps] / norm, v, 1, w));
        TRY(block_dots(w, w, &square));
        betas[steps] = sqrt(square);
        before = norm;
        block_swap(&v, &w);
    }
    *largest = steps > 0 && LAPACKE_dsterf(steps, alphas, betas) == 0 ? alphas[steps - 1] : INFINITY;
    return RITZ_OK;
}

ritz_status level_find_radius(backend *b, bool symmetric, level *l)
{
    LOCAL_SCOPE(temporary);
    int32_t found[2], *counters = counters_create(&temporary, b, LENGTH(found));
    TRY(temporary.status);
    l->skew_share = symmetric ? 0 : harmless_skew;
    TRY(RUN_STEP(b, precond, bound_spectrum, l->a.rows, l->a, counters, l->skew_share, counters + 1));
    TRY(counters_read(b, counters, LENGTH(found), found));
    float bound = 0;
    memcpy(&bound, found, sizeof bound);
    l->skewed_rows = found[1];
    double largest = INFINITY;
    if (l->skewed_rows == 0 && bound > dominant_bound)
        TRY(largest_ritz_value(b, &l->a, &largest));
    l->radius = larger(1, fmin(bound, ritz_margin * largest));
    return RITZ_OK;
}

/* A = U Σ Vᵀ, on the host. The rows of `right` are the vectors. */
typedef struct {
    int order;
    double *left, *values, *right;
} decomposition;

static ritz_status decompose(scope *s, backend *b, const csr_view *last, decomposition *d)
{
    LOCAL_SCOPE(temporary);
    const int n = (int)last->rows;
    const view dense = view_create(b, &temporary, n, n);
    double *entries = NEW(&temporary, double, n * n);
    *d = (decomposition){n, NEW(s, double, n * n), NEW(s, double, n), NEW(s, double, n * n)};
    resident_matrix *a = NULL;
    TRY(s->status);
    TRY(resident_wrap(&temporary, b, last, false, &a));
    TRY(resident_combine_dense(1, a, 0, NULL, dense));
    TRY(backend_download(b, dense.data, entries, (size_t)n * n * sizeof *entries));
    if (LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'A', n, n, entries, n, d->values, d->left, n, d->right, n) != 0)
        return FAIL(RITZ_BAD_INPUT,
                    "AMG does not suit this matrix: its coarsest level could not be decomposed");
    return RITZ_OK;
}

/* The squared norm, on the first level, of a vector of the last. Its energy is the same on both. */
static ritz_status square_on_first_level(const amg *m, const double *coarse, double *square)
{
    LOCAL_SCOPE(temporary);
    backend *b = m->backend;
    const int64_t n = m->levels[m->count - 1].a.rows;
    view x = view_packed(backend_borrow(b, &temporary, coarse, n, sizeof *coarse), n, 1);
    for (int k = m->count - 2; k >= 0; k--) {
        resident_matrix *p = NULL;
        const view y = view_create(b, &temporary, m->levels[k].a.rows, 1);
        TRY(resident_wrap(&temporary, b, &m->levels[k].prolongation, false, &p));
        TRY(resident_multiply(p, PRODUCT_PLAIN, x, y));
        x = y;
    }
    TRY(temporary.status);
    const row_space space = row_space_whole(b, x.rows);
    const block fine = {&space, x.data, 1, 1};
    return block_dots(fine, fine, square);
}

/* V Σ⁻¹ Uᵀ, or for a symmetric matrix V Σ⁻¹ Vᵀ, which is definite even if A is not. Directions in which A is
 * zero are passed on as they are, so that nothing blows up and the operator stays regular. */
static void sum_inverse(const decomposition *d, int rank, bool symmetric, double *inverse)
{
    const int n = d->order;
    for (int k = 0; k < n; k++) {
        const double *v = d->right + k * n;
        const bool mirrored = symmetric || k >= rank;
        for (int i = 0; i < n; i++) {
            const double factor = k < rank ? v[i] / d->values[k] : v[i];
            for (int j = 0; j < n; j++)
                inverse[i * n + j] += factor * (mirrored ? v[j] : d->left[j * n + k]);
        }
    }
}

ritz_status amg_invert_last(scope *s, amg *m, double *condition)
{
    LOCAL_SCOPE(temporary);
    backend *b = m->backend;
    const csr_view *last = &m->levels[m->count - 1].a;
    const int64_t n = last->rows;
    m->inverse = NULL;
    m->indefinite = false;
    *condition = 1;
    if (n > DENSE_ROWS)
        return RITZ_OK;
    decomposition d;
    double *entries = NEW_ZEROS(s, double, n * n);
    TRY(s->status);
    TRY(decompose(&temporary, b, last, &d));
    int rank = 0;
    for (; rank < n && d.values[rank] > negligible_share * d.values[0]; rank++) {
        double alignment = 0;
        for (int64_t j = 0; j < n; j++)
            alignment += d.right[rank * n + j] * d.left[j * n + rank];
        m->indefinite = m->indefinite || (m->symmetric && alignment < 0.5);
    }
    sum_inverse(&d, rank, m->symmetric, entries);
    csr_view inverse;
    TRY(csr_from_dense(s, b, view_packed(backend_borrow(b, s, entries, n * n, sizeof *entries), n, n),
                       &inverse));
    TRY(resident_wrap(s, b, &inverse, false, &m->inverse));
    if (rank == 0)
        return RITZ_OK;
    TRY(square_on_first_level(m, d.right + (rank - 1) * n, condition));
    *condition *= m->levels[0].radius / d.values[rank - 1];
    return RITZ_OK;
}
