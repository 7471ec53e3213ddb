#include "eigen/transform/ellipse.h"

#include "vectors/span.h"

enum { LEAST_DEGREE = 4, MOST_DEGREE = 64, TOLERATED_OUTLIERS = 2 };

/* The logarithm of the polynomial at the most wanted value. More would cost the other values their digits. */
static const double most_growth = 5;
/* Of the width, by which Ritz values may fall short of the far end. */
static const double padding = 0.02;

/* Step k is y₊ = α(A − centre) y + β y₋, scaled so that each polynomial is 1 at the radius. */
typedef struct {
    double ratio, alpha, beta;
} chebyshev_step;

static chebyshev_step next_step(const ellipse *e, int k, chebyshev_step before)
{
    if (k == 0)
        return (chebyshev_step){1 / e->radius, 1 / e->radius, 0};
    const double squared = e->focus * e->focus, ratio = 1 / (2 * e->radius - squared * before.ratio);
    return (chebyshev_step){ratio, 2 * ratio, -squared * ratio * before.ratio};
}

static ritz_status take_step(const ellipse *e, chebyshev_step step, block x, block y)
{
    if (e->stored && !e->stored->is_dense) {
        const recurrence fused = {
            .width = 1, .alpha = step.alpha, .shift = e->centre, .beta = step.beta, .x = x.data, .y = y.data};
        return resident_recur(e->stored, &fused);
    }
    TRY(operator_apply(e->a, x, e->product));
    return vector_combine(step.alpha, e->product, -step.alpha * e->centre, x, step.beta, y);
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    const ellipse *e = state;
    block newer = e->degree % 2 == 0 ? y : e->spare, older = e->degree % 2 == 0 ? e->spare : y;
    chebyshev_step step = {0};
    (void)mode;
    TRY(vector_add(1, x, 0, newer));
    for (int k = 0; k < e->degree; k++) {
        step = next_step(e, k, step);
        TRY(take_step(e, step, newer, older));
        block_swap(&newer, &older);
    }
    return RITZ_OK;
}

ritz_status ellipse_create(scope *s, const row_space *space, const schur *survey, ellipse *e)
{
    *e = (ellipse){.a = e->a,
                   .stored = e->stored,
                   .goal = e->goal,
                   .low = INFINITY,
                   .high = -INFINITY,
                   .reach = INFINITY,
                   .op = {apply, e}};
    e->spare = block_create(s, space, 1);
    e->product = block_create(s, space, 1);
    e->samples = NEW(s, double complex, survey->size);
    TRY(s->status);
    for (int i = 0; i < survey->size; i++) {
        e->samples[e->sample_count++] = schur_value(survey, i);
        e->low = fmin(e->low, survey->real[i]);
        e->high = fmax(e->high, survey->real[i]);
    }
    const double pad = padding * (e->high - e->low);
    e->low -= pad;
    e->high += pad;
    return RITZ_OK;
}

/* The logarithm of the factor by which each degree lifts a value over the edge of the ellipse. */
static double growth(const ellipse *e, double complex value)
{
    const double complex z = value - e->centre, root = csqrt(z * z - e->focus * e->focus);
    const double at_edge = e->radius + sqrt(e->radius * e->radius - e->focus * e->focus);
    return log(larger(cabs(z + root), cabs(z - root)) / at_edge);
}

static bool sticks_out(const ellipse *e, double complex value, double edge_key)
{
    return goal_complex_key(&e->goal, value) > edge_key && growth(e, value) > 1e-9;
}

static int count_outliers(const ellipse *e, const schur *ritz, double edge_key)
{
    int count = 0;
    for (int i = 0; i < e->sample_count; i++)
        count += sticks_out(e, e->samples[i], edge_key);
    for (int i = 0; i < ritz->size; i++)
        count += sticks_out(e, schur_value(ritz, i), edge_key);
    return count;
}

static bool choose_focus(ellipse *e, const schur *ritz, double edge_key)
{
    static const double aspects[] = {0, 0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3};
    for (int a = 0; a < LENGTH(aspects) && e->radius > 0; a++) {
        e->focus = e->radius * sqrt(1 - aspects[a] * aspects[a]);
        if (count_outliers(e, ritz, edge_key) <= TOLERATED_OUTLIERS)
            return true;
    }
    return false;
}

/* Another power would give λ and −λ one value, or the values of a short cycle. */
static bool is_prime(int degree)
{
    for (int divisor = 2; divisor * divisor <= degree; divisor++)
        if (degree % divisor == 0)
            return false;
    return true;
}

bool ellipse_fit(ellipse *e, const schur *ritz, int edge)
{
    const ritz_which which = e->goal.which;
    const double key = goal_complex_key(&e->goal, schur_value(ritz, edge));
    const double low = which == RITZ_LARGEST ? e->low : which == RITZ_SMALLEST ? key : fmax(e->low, key);
    const double high = which == RITZ_SMALLEST ? e->high : which == RITZ_LARGEST ? -key : fmin(e->high, -key);
    ellipse fit = *e;
    fit.centre = (low + high) / 2;
    fit.radius = (high - low) / 2;
    fit.reach = key - goal_complex_key(&e->goal, schur_value(ritz, 0));
    if (!choose_focus(&fit, ritz, key)) {
        /* Where only a few values lie near the edge, Arnoldi soon has them all without help. */
        if (which != RITZ_MAGNITUDE || cabs(schur_value(ritz, (edge + ritz->size) / 2)) < 0.75 * -key)
            return false;
        /* A power of A keeps the order of magnitudes, wherever the spectrum lies. */
        fit.centre = fit.focus = 0;
        fit.radius = -key;
    }
    if (!(fit.radius > 0 && fit.reach > sqrt(DBL_EPSILON) * fit.radius && fit.reach < e->reach / 4))
        return false;
    double steepest = most_growth / MOST_DEGREE;
    for (int i = 0; i < edge; i++)
        steepest = larger(steepest, growth(&fit, schur_value(ritz, i)));
    fit.degree = (int)(most_growth / steepest);
    while (fit.focus == 0 && fit.degree >= LEAST_DEGREE && !is_prime(fit.degree))
        fit.degree--;
    if (fit.degree >= LEAST_DEGREE)
        *e = fit;
    return fit.degree >= LEAST_DEGREE;
}

bool ellipse_may_steepen(const ellipse *e)
{
    return e->degree < MOST_DEGREE * 3 / 4;
}

double ellipse_threshold(const ellipse *e, double key)
{
    const ritz_which which = e->goal.which;
    const double distance = -key - (which == RITZ_MAGNITUDE ? fabs(e->centre)
                                    : which == RITZ_LARGEST ? e->centre
                                                            : -e->centre);
    double newer = 1, older = 0;
    chebyshev_step step = {0};
    for (int k = 0; k < e->degree; k++) {
        step = next_step(e, k, step);
        const double next = step.alpha * distance * newer + step.beta * older;
        older = newer;
        newer = next;
    }
    return distance > e->radius ? newer : 0;
}
