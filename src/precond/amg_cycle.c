/* One cycle of multigrid. Each of its operations is one fused sparse product. */
#include "backend/kernels/precond.h"
#include "precond/amg.h"

enum { EXPECTED_CYCLES = 20, SMOOTHER_DEGREE = 2, CHEAPER_BY = 4 };

/* The smoother takes the eigenvalues within this factor of the radius, and coarser levels the rest. */
static const double smoothed_range = 6.5;

/* Visiting a level twice keeps the iterations from growing with the number of levels. It pays where the level
 * is much cheaper than the one before, and is sure to keep the cycle definite only if the matrix is. */
static int visits_to(const amg *m, int depth)
{
    const bool exact = depth == m->count - 1 && m->inverse;
    const bool cheap = CHEAPER_BY * m->levels[depth].a.entries <= m->levels[depth - 1].a.entries;
    return cheap && !exact && !m->indefinite ? 2 : 1;
}

static ritz_status lay_out(scope *s, const amg *m, const csr_view *a, bool symmetric, double products,
                           resident_matrix **laid_out)
{
    TRY(resident_wrap(s, m->backend, a, symmetric, laid_out));
    return resident_tune(s, *laid_out, &(product_use){.type = m->type, .width = 1, .products = products});
}

ritz_status cycle_prepare(scope *s, amg *m, bool exactly_symmetric)
{
    const size_t size = m->type == FLOAT64 ? sizeof(double) : sizeof(float);
    double visits = EXPECTED_CYCLES;
    m->exponent = counters_create(s, m->backend, 1);
    for (int depth = 0; depth < m->count; depth++) {
        level *l = m->levels + depth;
        level_cycle *c = &l->cycle;
        visits *= depth > 0 ? visits_to(m, depth) : 1;
        c->rhs = backend_allocate(m->backend, s, l->a.rows, size);
        c->buffers[0] = backend_allocate(m->backend, s, l->a.rows, size);
        c->buffers[1] = backend_allocate(m->backend, s, l->a.rows, size);
        TRY(lay_out(s, m, &l->a, exactly_symmetric && depth == 0, 2 * SMOOTHER_DEGREE * visits, &c->a));
        if (depth == m->count - 1)
            break;
        TRY(lay_out(s, m, &l->prolongation, false, visits, &c->prolongation));
        TRY(lay_out(s, m, &l->restriction.matrix, false, visits, &c->restriction));
    }
    if (!m->inverse)
        return RITZ_OK;
    return resident_tune(s, m->inverse, &(product_use){.type = m->type, .width = 1, .products = visits});
}

static void *spare(const level_cycle *c)
{
    return c->buffers[c->current == c->buffers[0]];
}

/* y = α (A x − shift · x) + forcing */
static ritz_status product(const amg *m, const resident_matrix *a, double alpha, double shift, const void *x,
                           const void *forcing, void *y)
{
    return resident_recur(
        a,
        &(recurrence){
            .type = m->type, .width = 1, .alpha = alpha, .shift = shift, .x = x, .y = y, .forcing = forcing});
}

/* Steps x ← x + (b − A x) / θ, with θ at the roots of a Chebyshev polynomial on the top of the spectrum.
 * Eigenvalues off the real line lie in Gershgorin's disc, where only plain damping is safe. */
static ritz_status smooth(amg *m, int depth)
{
    level_cycle *c = &m->levels[depth].cycle;
    const double high = m->levels[depth].radius, low = high / smoothed_range;
    for (int k = 0; k < SMOOTHER_DEGREE; k++) {
        const double root = m->levels[depth].skewed_rows == 0
                                ? (high + low + (high - low) * cos(M_PI * (k + 0.5) / SMOOTHER_DEGREE)) / 2
                                : 0.7 * high;
        void *next = c->current ? spare(c) : c->rhs;
        if (c->current)
            TRY(product(m, c->a, -c->weight, root, c->current, c->rhs, next));
        c->current = next;
        c->weight = 1 / root;
    }
    return RITZ_OK;
}

/* Improves the level's unknown. A null one is zero. */
static ritz_status visit(amg *m, int depth)
{
    level_cycle *c = &m->levels[depth].cycle;
    if (depth == m->count - 1 && m->inverse) {
        c->current = c->buffers[0];
        c->weight = 1;
        return product(m, m->inverse, 1, 0, c->rhs, NULL, c->buffers[0]);
    }
    TRY(smooth(m, depth));
    if (depth < m->count - 1) {
        level_cycle *coarse = &m->levels[depth + 1].cycle;
        void *other = spare(c);
        TRY(product(m, c->a, -c->weight, 0, c->current, c->rhs, other));
        TRY(product(m, c->restriction, 1, 0, other, NULL, coarse->rhs));
        coarse->current = NULL;
        for (int visits = visits_to(m, depth + 1); visits > 0; visits--)
            TRY(visit(m, depth + 1));
        TRY(product(m, c->prolongation, coarse->weight / c->weight, 0, coarse->current, c->current, other));
        c->current = other;
    }
    return smooth(m, depth);
}

ritz_status cycle_apply(amg *m, view x, view y)
{
    backend *b = m->backend;
    level *first = m->levels;
    const enter_cycle_arguments in = {
        m->symmetric ? first->scale : m->signed_scale, 1, x, m->type, first->cycle.rhs, m->exponent};
    if (m->type == FLOAT32) {
        TRY(KERNEL_OF(b, algebra, set_bytes, m->exponent, 0, sizeof *m->exponent));
        TRY(KERNEL_OF(b, precond, find_magnitude, x.rows, &in));
    }
    TRY(KERNEL_OF(b, precond, enter_cycle, x.rows, &in));
    first->cycle.current = NULL;
    TRY(visit(m, 0));
    return RUN_STEP(b, precond, leave_cycle, y.rows, first->scale, first->cycle.weight, y, m->type,
                    (void *)first->cycle.current, m->exponent);
}
