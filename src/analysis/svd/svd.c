/* Chooses a way to the triplets, verifies them on the user's matrix, and reports them. */
#include "analysis/svd/svd.h"

#include <inttypes.h>

#include "analysis/svd/output.h"
#include "analysis/svd/search.h"
#include "analysis/svd/triplets.h"
#include "base/arithmetic.h"
#include "base/sort.h"
#include "dense/choice.h"

/* Of a whole decomposition, in rows × columns × the fewer of them: what a search or factorizations would cost
 * at least. */
static const double least_search = 2e7, least_factorizing = 5e8;
/* In the same measure: about a minute on one core. */
static const double largest_rescue = 1e11;

typedef struct {
    ritz_svd_result visible;
    scope owned;
} svd_result;

static int count_of(const matrix *a, const ritz_svd_options *o)
{
    return (int)(o->which == RITZ_ALL ? least(a->rows, a->columns) : o->count);
}

ritz_status svd_check_request(const matrix *a, const ritz_svd_options *o)
{
    const int64_t limit = least(a->rows, a->columns);
    if (o->which != RITZ_LARGEST && o->which != RITZ_SMALLEST && o->which != RITZ_ALL)
        return FAIL(RITZ_BAD_INPUT, "`which` must ask for the largest singular values, the smallest or all");
    if (limit == 0)
        return FAIL(RITZ_BAD_INPUT, "%s is empty, and has no singular values",
                    a->name ? a->name : "the matrix");
    if (o->which != RITZ_ALL && (o->count < 1 || o->count > limit))
        return FAIL(RITZ_BAD_INPUT,
                    "k is %" PRId64 ", but a matrix of %" PRId64 " x %" PRId64 " has only 1 to %" PRId64
                    " singular values to ask for",
                    o->count, a->rows, a->columns, limit);
    if (singular_is_confined(o) && o->which != RITZ_LARGEST)
        return FAIL(RITZ_BAD_INPUT, "only a search for the largest singular values can keep to a start");
    const ritz_eig_options request = singular_request(o);
    return start_check(&request, limit);
}

static bool is_sparse(const matrix *a)
{
    return a->borrowed ? !a->borrowed->is_dense : a->kind == MATRIX_SPARSE;
}

static double dense_work(const matrix *a)
{
    return (double)a->rows * (double)a->columns * (double)least(a->rows, a->columns);
}

/* Products alone reach the smallest values too slowly. */
static bool goes_dense(const matrix *a, const ritz_svd_options *o)
{
    const int64_t fewer = least(a->rows, a->columns);
    if (singular_is_confined(o))
        return false;
    return dense_work(a) <= (o->which == RITZ_SMALLEST ? least_factorizing : least_search) ||
           DENSE_SHARE * (int64_t)count_of(a, o) >= 4 * fewer ||
           (o->which == RITZ_SMALLEST && (!is_sparse(a) || DENSE_SHARE * o->count >= fewer));
}

bool svd_suits_gpu(const matrix *a, const ritz_svd_options *o, bool started)
{
    const double work = (20 * (double)o->count + 200) *
                        ((double)matrix_entries(a) + (double)o->count * (double)least(a->rows, a->columns));
    return matrix_has_entries(a) && !goes_dense(a, o) && o->which == RITZ_LARGEST &&
           work > (started ? 2e9 : 6e10);
}

static ritz_status triplets_from_search(monitor *m, const rectangle *a, const ritz_svd_options *o,
                                        singular_triplets *t)
{
    LOCAL_SCOPE(temporary);
    singular_search search;
    int32_t *order = NULL;
    ritz_svd_options tighter = *o;
    tighter.tolerance /= 2; /* the long vectors are yet to be made orthogonal */
    TRY(singular_search_run(&temporary, a, &tighter, &search));
    *m = search.monitor;
    t->left = block_reshape(t->left, search.found.size);
    t->right = block_reshape(t->right, search.found.size);
    t->completeness = search.is_whole          ? RITZ_COMPLETENESS_FULL
                      : o->waives_completeness ? RITZ_COMPLETENESS_WAIVED
                                               : RITZ_COMPLETENESS_PROBE;
    t->method = search.is_whole     ? "dense (Gram matrix)"
                : search.filters    ? "chebyshev (Gram matrix)"
                : search.forms_gram ? "lanczos (Gram matrix)"
                                    : "lanczos";
    t->rounding = rectangle_noise(a);
    if (search.found.size == 0)
        return RITZ_OK;
    TRY(singular_order(&temporary, &search, &order));
    TRY(block_gather(basis_vectors(&search.found), order, search.forward == AS_IS ? t->right : t->left));
    return singular_long_vectors(&search, order, search.forward == AS_IS ? t->left : t->right);
}

/* Adds ‖op(A) x − σ y‖² to each of `squares`. The first call sets σ = yᵀA x. */
static ritz_status add_residuals(const rectangle *a, orientation op, block x, block y, double *values,
                                 double *squares)
{
    LOCAL_SCOPE(temporary);
    const int chunk = (int)least(x.width, most(block_chunk_width(x.space), a->dense.data ? 256 : 0));
    const block in = block_create(&temporary, x.space, chunk), out = block_create(&temporary, y.space, chunk);
    double *numbers = NEW(&temporary, double, chunk);
    TRY(temporary.status);
    for (int first = 0; first < x.width; first += chunk) {
        const int width = (int)least(chunk, x.width - first);
        const block image = block_reshape(out, width), own = block_columns(y, first, width);
        TRY(block_copy(block_columns(x, first, width), block_reshape(in, width)));
        TRY(rectangle_multiply(a, op, block_reshape(in, width), image));
        if (op == AS_IS)
            TRY(block_dots(own, image, values + first));
        for (int c = 0; c < width; c++)
            numbers[c] = -values[first + c];
        TRY(block_add_scaled_columns(own, numbers, 1, image));
        TRY(block_dots(image, image, numbers));
        for (int c = 0; c < width; c++)
            squares[first + c] += numbers[c];
    }
    return RITZ_OK;
}

/* Leaves the values with the signs that they have, and says how many triplets pass before the first that does
 * not. */
static ritz_status verify(const rectangle *a, const singular_triplets *t, double tolerance, double *values,
                          double *residuals, int *passed)
{
    TRY(add_residuals(a, AS_IS, t->right, t->left, values, residuals));
    TRY(add_residuals(a, TRANSPOSED, t->left, t->right, values, residuals));
    const double floor = t->rounding + 2 * rectangle_noise(a);
    for (*passed = 0; *passed < t->left.width; ++*passed) {
        const double residual = sqrt(residuals[*passed] / 2), value = fabs(values[*passed]);
        if (!(residual <= tolerance * value + floor))
            break;
        residuals[*passed] = residual == 0 ? 0 : residual / (value > floor ? value : sqrt(a->squares));
    }
    return RITZ_OK;
}

static ritz_status report_vectors(const singular_triplets *t, const double *values, const int32_t *order,
                                  const ritz_svd_options *o, svd_result *r)
{
    LOCAL_SCOPE(temporary);
    const int count = (int)r->visible.count;
    const block left = block_create(&temporary, t->left.space, count),
                right = block_create(&temporary, t->right.space, count);
    scalar *signs = NEW_ZEROS(&temporary, scalar, count);
    TRY(temporary.status);
    TRY(block_gather(t->left, order, left));
    TRY(block_gather(t->right, order, right));
    TRY(singular_signs(right, signs));
    TRY(block_add_turned_columns(right, signs, 0, right));
    for (int c = 0; c < count; c++)
        signs[c] *= copysign(1, values[order[c]]);
    TRY(block_add_turned_columns(left, signs, 0, left));
    TRY(singular_deliver(left, o->left_out, o->vectors_memory, &r->owned, &r->visible.left));
    TRY(singular_deliver(right, o->right_out, o->vectors_memory, &r->owned, &r->visible.right));
    return backend_synchronize(left.space->backend);
}

static ritz_status report(monitor *m, const rectangle *a, const singular_triplets *t,
                          const ritz_svd_options *o, svd_result *r)
{
    LOCAL_SCOPE(temporary);
    const int64_t width = t->left.width;
    double *values = NEW_ZEROS(&temporary, double, 3 * width), *shown = NEW(&r->owned, double, 2 * width);
    int32_t *order = NEW(&temporary, int32_t, width);
    int count = 0;
    TRY(temporary.status);
    TRY(r->owned.status);
    double *residuals = values + width, *keys = residuals + width;
    if (width > 0)
        TRY(verify(a, t, o->tolerance, values, residuals, &count));
    if (count < width)
        monitor_give_up(m, "rounding keeps the residuals above the tolerance");
    for (int c = 0; c < count; c++)
        keys[c] = -fabs(values[c]);
    sort_positions(count, keys, order);
    for (int c = 0; c < count; c++) {
        shown[c] = ldexp(fabs(values[order[c]]), a->exponent);
        shown[width + c] = residuals[order[c]];
        if (!isfinite(shown[c]))
            return FAIL(RITZ_BAD_INPUT, "a singular value lies past %.1e, the largest float64", DBL_MAX);
    }
    r->visible =
        (ritz_svd_result){.rows = a->rows.global,
                          .columns = a->columns.global,
                          .count = count,
                          .values = shown,
                          .residuals = shown + width,
                          .converged = m->stop == RITZ_OK,
                          .completeness = m->stop == RITZ_OK ? t->completeness : RITZ_COMPLETENESS_NONE,
                          .method = t->method,
                          .device = scope_format(&r->owned, "%s", a->rows.backend->name),
                          .iterations = m->iterations,
                          .is_complex = SCALAR_PARTS == 2};
    TRY(r->owned.status);
    return count > 0 && !o->values_only ? report_vectors(t, values, order, o, r) : RITZ_OK;
}

static ritz_status find_triplets(monitor *m, const matrix *given, const rectangle *a,
                                 const ritz_svd_options *o, singular_triplets *t)
{
    monitor_enter(m, "iterate");
    if (m->stop != RITZ_OK) {
        *t = (singular_triplets){.method = "none"};
        return RITZ_OK;
    }
    if (goes_dense(given, o))
        return triplets_from_dense(a, o->which == RITZ_SMALLEST, t);
    if (o->which == RITZ_LARGEST)
        return triplets_from_search(m, a, o, t);
    const singular_triplets room = *t;
    TRY(triplets_from_augmented(m, a, o, t));
    if (m->stop == RITZ_NOT_CONVERGED && m->iterations < o->max_iterations &&
        dense_work(given) <= largest_rescue) {
        m->stop = RITZ_OK;
        *t = room;
        return triplets_from_dense(a, true, t);
    }
    TRY(singular_orthonormalize(t->left));
    return singular_orthonormalize(t->right);
}

static ritz_status run(backend *b, const matrix *given, const ritz_svd_options *o, svd_result *r)
{
    LOCAL_SCOPE(work);
    const int count = count_of(given, o);
    monitor m = MONITOR_OF(b->profile, o);
    rectangle a = {.rows = row_space_whole(b, given->rows), .columns = row_space_whole(b, given->columns)};
    TRY(backend_require(b, 3.0 * sizeof(scalar) * (double)(given->rows + given->columns) * count,
                        "this many singular vectors"));
    m.wanted = count;
    profile_enter(b->profile, "prepare");
    TRY(rectangle_fill(&work, given, &a));
    if (!goes_dense(given, o) && o->which == RITZ_LARGEST)
        TRY(rectangle_tune(&work, &a, o->format));
    singular_triplets t = {.left = block_create(&work, &a.rows, count)};
    t.right = block_create(&work, &a.columns, count);
    TRY(work.status);
    TRY(find_triplets(&m, given, &a, o, &t));
    const bool had_stopped = m.stop != RITZ_OK;
    const char *cause = scope_format(&work, "%s", monitor_cause(&m));
    TRY(work.status);
    profile_enter(b->profile, "report");
    TRY(report(&m, &a, &t, o, r));
    if (m.stop == RITZ_OK)
        return RITZ_OK;
    return FAIL(m.stop, "%s; %" PRId64 " of %d triplets are verified",
                had_stopped ? cause : monitor_cause(&m), r->visible.count, count);
}

ritz_status svd_solve(backend *b, const matrix *a, const ritz_svd_options *options, ritz_svd_result **result)
{
    LOCAL_SCOPE(first);
    svd_result *r = NEW_ZEROS(&first, svd_result, 1);
    TRY(first.status);
    r->owned = scope_move(&first);
    const ritz_status status = run(b, a, options, r);
    profile_enter(b->profile, NULL);
    if (status_has_result(status))
        *result = &r->visible;
    else
        svd_free_result(&r->visible);
    return status;
}

void svd_free_result(ritz_svd_result *result)
{
    scope_close(&((svd_result *)result)->owned);
}
