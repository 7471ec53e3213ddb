#include "eigen/transform/filter.h"

#include <lapacke.h>

#include "backend/kernels/filter.h"
#include "eigen/problem/problem.h"

enum { BOUND_STEPS = 30 };

static size_t size_of(float_type type)
{
    return type == FLOAT32 ? sizeof(float) : sizeof(scalar);
}

/* One of the user's own matrices in float64, scaled on both sides as K is in A. */
static ritz_status multiply_scaled(const filter *f, const linear_operator *op, block x, block work, block y)
{
    backend *b = x.space->backend;
    const scales by = {f->row_scale, NULL};
    TRY(KERNEL_OF(b, filter, narrow, FLOAT64, block_view(x), by, work.data));
    TRY(operator_apply(op, work, y));
    return KERNEL_OF(b, filter, narrow, FLOAT64, block_view(y), by, y.data);
}

static ritz_status top_of_tridiagonal(int steps, double *diagonal, double *off_diagonal, double *top)
{
    double vectors[BOUND_STEPS * BOUND_STEPS], work[2 * BOUND_STEPS];
    const double last_coupling = off_diagonal[steps - 1];
    if (LAPACKE_dstev_work(LAPACK_COL_MAJOR, 'V', steps, diagonal, off_diagonal, vectors, steps, work) != 0)
        return FAIL(RITZ_BAD_INPUT, "a product with the matrix is not finite");
    const double width = diagonal[steps - 1] - diagonal[0];
    *top = diagonal[steps - 1] + fabs(last_coupling * vectors[steps * steps - 1]) + 0.005 * width + 1e-6;
    return RITZ_OK;
}

/* A short Lanczos run. Gershgorin's bound would be twice too high for a solid, and cost half as many steps
 * again. */
static ritz_status bound_spectrum(const filter *f, const linear_operator *op, double multiple, double *top)
{
    LOCAL_SCOPE(temporary);
    block x[4]; /* before, now, next, and work */
    for (int i = 0; i < LENGTH(x); i++)
        x[i] = block_create(&temporary, f->space, 1);
    TRY(temporary.status);
    double diagonal[BOUND_STEPS], off_diagonal[BOUND_STEPS], squared = 0;
    int steps = 0;
    TRY(block_random(monitor_next_seed(f->monitor), -1, 1, x[1]));
    TRY(block_dots(x[1], x[1], &squared));
    for (; steps < BOUND_STEPS && (steps == 0 || squared > 1e-20); steps++) {
        TRY(block_add(1 / sqrt(squared), x[1], 0, x[1]));
        TRY(multiply_scaled(f, op, x[1], x[3], x[2]));
        TRY(block_add(multiple, x[2], 0, x[2]));
        if (steps > 0)
            TRY(block_add(-off_diagonal[steps - 1], x[0], 1, x[2]));
        TRY(block_dots(x[1], x[2], &diagonal[steps]));
        TRY(block_add(-diagonal[steps], x[1], 1, x[2]));
        TRY(block_dots(x[2], x[2], &squared));
        off_diagonal[steps] = sqrt(squared);
        block_swap(&x[0], &x[1]);
        block_swap(&x[1], &x[2]);
    }
    return top_of_tridiagonal(steps, diagonal, off_diagonal, top);
}

static ritz_status take_diagonal(scope *s, const eigenproblem *p, filter *f)
{
    const resident_matrix *stored = NULL;
    matrix *diagonal = NULL;
    f->diagonal = p->mass;
    if (!p->mass_is_diagonal)
        TRY(matrix_create_diagonal(s, p->space->local, NULL, &diagonal));
#pragma omp parallel for
    for (int64_t i = 0; i < p->space->local; i++) {
        const double entry = p->mass ? matrix_diagonal(p->stored_mass->host, i) : 1;
        f->host_row_scale[i] = sqrt(fabs(f->unit) / entry);
        if (diagonal)
            diagonal->values[i] = entry;
    }
    return diagonal ? scaled_operator(s, p->space->backend, diagonal, 0, &stored, &f->diagonal) : RITZ_OK;
}

ritz_status filter_create(scope *s, monitor *m, const eigenproblem *p, int width, filter *f)
{
    const spectrum_end end = p->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END;
    *f = (filter){.space = p->space,
                  .monitor = m,
                  .stiffness = p->stiffness,
                  .mass = p->mass,
                  .stored = p->stored_stiffness,
                  .format = p->options.format,
                  .least_row = p->least_row,
                  .largest_row = p->largest_row,
                  .unit = end / p->largest_row,
                  .width = width,
                  .storage = scope_child(s),
                  .host_row_scale = NEW(s, double, p->space->local)};
    TRY(s->status);
    TRY(take_diagonal(s, p, f));
    f->typical_scale = p->space->local > 0 ? f->host_row_scale[0] : 0;
    TRY(team_max(p->space->group, &f->typical_scale, 1));
    f->row_scale =
        backend_borrow(p->space->backend, s, f->host_row_scale, p->space->local, sizeof *f->row_scale);
    TRY(s->status);
    TRY(bound_spectrum(f, p->stiffness, end, &f->top));
    f->mass_range[0] = f->mass_range[1] = 1;
    if (!p->mass_is_diagonal) {
        TRY(bound_spectrum(f, p->mass, -p->largest_row, &f->mass_range[0]));
        TRY(bound_spectrum(f, p->mass, p->largest_row, &f->mass_range[1]));
        f->mass_range[0] = larger(-f->mass_range[0], 0);
    }
    return filter_set_type(f, p->options.double_only || SCALAR_PARTS == 2 ? FLOAT64 : FLOAT32);
}

static ritz_status store_sparse(filter *f, const resident_matrix *stiffness)
{
    TRY(resident_scale(f->storage, stiffness, f->row_scale, &f->sparse));
    return resident_tune(
        f->storage, f->sparse,
        &(product_use){.format = f->format, .type = f->type, .width = f->width, .products = 1000});
}

ritz_status filter_set_type(filter *f, float_type type)
{
    const resident_matrix *stiffness = f->stored;
    backend *b = f->space->backend;
    const int64_t n = f->space->local;
    const bool is_sparse = stiffness && !stiffness->is_dense;
    scope_close(f->storage);
    f->type = is_sparse || (stiffness && !stiffness->remote) ? type : FLOAT64;
    f->sparse = NULL;
    void **const arrays[] = {&f->current, &f->previous, &f->forcing, &f->product};
    for (int i = 0; i < LENGTH(arrays) - is_sparse; i++)
        *arrays[i] = backend_allocate(b, f->storage, n * f->width, size_of(f->type));
    f->dense = !is_sparse && f->type == FLOAT32 ? NEW_ON(b, f->storage, float, n * n) : NULL;
    TRY(f->storage->status);
    if (is_sparse)
        return store_sparse(f, stiffness);
    return f->dense && stiffness ? KERNEL_OF(b, filter, narrow, FLOAT32, stiffness->dense,
                                             (scales){f->row_scale, f->row_scale}, f->dense)
                                 : RITZ_OK;
}

/* previous ← α(A − shift) current + β previous + forcing diag(weights), and the two change places. */
static ritz_status step(filter *f, recurrence r)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = f->space;
    const double sign = copysign(1, f->unit);
    r.type = f->type;
    r.alpha *= sign;
    r.shift *= sign;
    r.x = f->current;
    r.y = f->previous;
    f->previous = f->current;
    f->current = r.y;
    if (f->sparse)
        return resident_recur(f->sparse, &r);
    if (f->dense) {
        TRY(KERNEL_OF(space->backend, filter, multiply_dense, space->local, r.width, f->dense, r.x,
                      f->product));
    } else {
        const block work = block_create(&temporary, space, r.width);
        TRY(temporary.status);
        TRY(multiply_scaled(f, f->stiffness, (block){space, f->previous, r.width, r.width}, work,
                            (block){space, f->product, r.width, r.width}));
    }
    return KERNEL_OF(space->backend, filter, recur, space->local, &r, f->product);
}

/* The three-term recurrence of polynomials that are 1 at a reference value: p₊ = α(t − shift)p + βp₋. */
typedef struct {
    double centre, half_width, first_ratio, ratio;
} chebyshev_terms;

static chebyshev_terms terms_start(const filter *f, double cut, double reference)
{
    const double centre = (f->top + cut) / 2, half_width = (f->top - cut) / 2;
    return (chebyshev_terms){centre, half_width, half_width / (fmin(reference, cut) - centre), 0};
}

static recurrence terms_next(chebyshev_terms *t, int width)
{
    const double before = t->ratio;
    t->ratio = before == 0 ? t->first_ratio : 1 / (2 / t->first_ratio - before);
    return (recurrence){.width = width,
                        .alpha = (before == 0 ? 1 : 2) * t->ratio / t->half_width,
                        .shift = t->centre,
                        .beta = -before * t->ratio};
}

/* Row d of `weights` is the forcing of step d. `gains` ends as p(value), and `earlier` is work space. */
static void tabulate(chebyshev_terms terms, int degree, int width, const double *values, double *weights,
                     double *gains, double *earlier)
{
    for (int c = 0; c < width; c++)
        gains[c] = earlier[c] = 1;
    for (int64_t d = 0; d < degree; d++) {
        const recurrence r = terms_next(&terms, width);
        for (int c = 0; c < width; c++) {
            const double next = r.alpha * (values[c] - r.shift) * gains[c] + r.beta * earlier[c];
            weights[d * width + c] = r.alpha * gains[c];
            earlier[c] = gains[c];
            gains[c] = next;
        }
    }
}

ritz_status filter_correct(filter *f, double cut, int degree, const double *values, block residual,
                           const double *lengths, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    const int64_t width = x.width;
    double *table = NEW(&temporary, double, (degree + 4) * width);
    char *weights = backend_allocate(b, &temporary, degree * width, size_of(f->type));
    TRY(temporary.status);
    double *going_in = table + degree * width, *first_step = going_in + width,
           *coming_out = first_step + width;
    chebyshev_terms terms = terms_start(f, cut, values[0]);
    tabulate(terms, degree, x.width, values, table, coming_out, coming_out + width);
    for (int c = 0; c < width; c++) {
        going_in[c] = lengths[c] > 0 ? 1 / (lengths[c] * f->typical_scale) : 0;
        first_step[c] = going_in[c] * table[c];
        coming_out[c] = lengths[c] > 0 ? copysign(1, f->unit) / (going_in[c] * coming_out[c]) : 0;
    }
    const double *sent = backend_borrow(b, &temporary, table, (degree + 3) * width, sizeof *table);
    TRY(temporary.status);
    const scalar *forcing = (const scalar *)sent;
    if (SCALAR_PARTS == 2) {
        const scalar *widened = scalars_from_real(&temporary, table, degree * width);
        TRY(temporary.status);
        forcing = backend_borrow(b, &temporary, widened, degree * width, sizeof *widened);
        TRY(temporary.status);
    }
    TRY(KERNEL_OF(b, filter, narrow, f->type, view_packed(forcing, degree, width), (scales){0}, weights));
    TRY(KERNEL_OF(b, filter, narrow, f->type, block_view(residual),
                  (scales){f->row_scale, sent + (going_in - table)}, f->forcing));
    TRY(KERNEL_OF(b, filter, narrow, f->type, block_view(residual),
                  (scales){f->row_scale, sent + (first_step - table)}, f->current));
    terms_next(&terms, x.width);
    for (int64_t d = 1; d < degree; d++) {
        recurrence r = terms_next(&terms, x.width);
        r.beta = d == 1 ? 0 : r.beta; /* the correction starts from zero */
        r.forcing = f->forcing;
        r.weights = weights + d * width * (int64_t)size_of(f->type);
        TRY(step(f, r));
    }
    return KERNEL_OF(b, filter, widen, f->type, f->current,
                     (scales){f->row_scale, sent + (coming_out - table)}, 1, block_view(x));
}

ritz_status filter_apply(filter *f, double cut, int degree, double value, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    const block weighted = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(operator_apply_wide(f->diagonal, x, weighted));
    TRY(block_add(1 / sqrt(fabs(f->unit)), weighted, 0, weighted));
    TRY(KERNEL_OF(b, filter, narrow, f->type, block_view(weighted), (scales){f->row_scale, NULL},
                  f->current));
    chebyshev_terms terms = terms_start(f, cut, value);
    for (int d = 0; d < degree; d++)
        TRY(step(f, terms_next(&terms, x.width)));
    TRY(KERNEL_OF(b, filter, widen, f->type, f->current, (scales){f->row_scale, NULL}, 0,
                  block_view(weighted)));
    return block_add(1 / sqrt(fabs(f->unit)), weighted, 0, x);
}

ritz_status filter_random(filter *f, block x)
{
    LOCAL_SCOPE(temporary);
    const double reach = sqrt(3.0 / SCALAR_PARTS / fabs(f->unit));
    const block drawn = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(block_random(monitor_next_seed(f->monitor), -reach, reach, drawn));
    return KERNEL_OF(x.space->backend, filter, widen, FLOAT64, drawn.data, (scales){f->row_scale, NULL}, 0,
                     block_view(x));
}
