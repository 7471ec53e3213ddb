#include "eigen/verify/sensitivity.h"

#include "eigen/verify/verify.h"

enum { WITNESS_MARGIN = 4, ZERO_MARGIN = 30, TIE_MARGIN = 100, NEARLY_NORMAL = 20, NEAR_MISS = 100 };

/* The relative error that a value may always have. It leaves room for the √ε by which a double value with one
 * vector splits. */
static const double least_error_limit = 1e-6;

ritz_status trial_create(scope *s, monitor *m, const eigenproblem *p, int count, trial *t, block *vectors)
{
    block none;
    *t = (trial){.count = count};
    TRY(found_create(s, m, p, &t->found));
    t->found.lacks_vectors = !vectors;
    return found_reserve(&t->found, count, vectors ? vectors : &none);
}

void trial_set_values(trial *t, const dense_spectrum *values, const int32_t *picks)
{
    for (int c = 0; c < t->count; c++) {
        const int i = picks ? picks[c] : c;
        t->found.pairs[c] = (pair){.value = values->real[i],
                                   .imaginary = values->imaginary[i],
                                   .condition = t->found.lacks_vectors ? 1 : values->conditions[i]};
    }
}

int trial_passed(const trial *t)
{
    int passed = 0;
    for (int i = 0; i < t->count; i++)
        passed += pair_is_sound(&t->found.pairs[i]);
    return passed;
}

/* Rounding brings such a value down to where it is far above the others, and no computation repeats it. */
int trial_finite(const trial *t)
{
    for (int i = 0; i < t->count && t->found.problem->mass; i++) {
        const eigenproblem *problem = t->found.problem;
        const pair *p = &t->found.pairs[i];
        const double size = cabs(pair_value(p));
        if (size > 1e4 * (problem->largest_row + scalar_abs(goal_shift(&problem->goal))) &&
            !(pair_is_sound(p) && p->floor < 1e-3 * size))
            return i;
    }
    return t->count;
}

const pair *trial_first_in_doubt(const trial *t)
{
    for (int i = 0; i < t->count; i++)
        if (t->found.pairs[i].fits && !t->found.pairs[i].is_sure)
            return &t->found.pairs[i];
    return NULL;
}

void trial_scale(trial *t, int exponent)
{
    for (int i = 0; i < t->count; i++) {
        pair *p = &t->found.pairs[i];
        double *const numbers[] = {&p->value,    &p->imaginary, &p->scale, &p->floor,
                                   &p->residual, &p->bound,     &p->error};
        for (int k = 0; k < LENGTH(numbers); k++)
            *numbers[k] = ldexp(*numbers[k], exponent);
    }
    t->norm_floor = ldexp(t->norm_floor, exponent);
    t->radius = ldexp(t->radius, exponent);
}

static void judge_vector(trial *t, pair *p)
{
    const bool is_tight = verify_passes(&t->found, p);
    p->fits = is_tight || p->residual <= t->norm_floor;
    t->needed_norm_floor |= p->fits && !is_tight;
}

ritz_status trial_measure_again(trial *t, int first, int count)
{
    TRY(verify_measure_unscaled(&t->found, first, count));
    for (int i = first; i < first + count; i++)
        judge_vector(t, &t->found.pairs[i]);
    return RITZ_OK;
}

/* A value that may well be zero has no size of its own to be judged by, and takes that of its rows. */
static bool is_small_error(const trial *t, const pair *p, double error, double tolerance)
{
    const double size = cabs(pair_value(p)) <= ZERO_MARGIN * error
                            ? larger(p->floor / ROUNDING, t->found.problem->least_row)
                            : 0;
    return error <= larger(tolerance, least_error_limit) * larger(larger(p->scale, size), t->radius) +
                        FAR_FROM_NORMAL * p->floor;
}

static double rounding_of(const pair *p)
{
    return DBL_EPSILON / ROUNDING * p->floor;
}

ritz_status trial_verify(trial *t)
{
    monitor_enter(t->found.monitor, "verify");
    TRY(verify_measure(&t->found, 0, t->count));
    for (int i = 0; i < t->count; i++) {
        pair *p = &t->found.pairs[i];
        judge_vector(t, p);
        p->bound = p->condition * rounding_of(p);
        p->error = p->condition * p->residual + p->bound;
        /* The more of a condition shows in a part of the space, the more may lie hidden in the rest. */
        const double error = larger(1, t->unseen * t->unseen) * p->error;
        p->is_sure = t->unseen <= NEARLY_NORMAL && is_small_error(t, p, error, t->found.problem->tolerance);
    }
    return RITZ_OK;
}

/* Of values that tie for the last place, the witness may have taken others. */
static double distance_to(const eigenproblem *p, witness w, double complex value)
{
    double distance = INFINITY;
    for (int i = 0; i < w.count; i++)
        distance = smaller(distance, cabs(pair_value(&w.pairs[i]) - value));
    if (w.count == problem_value_count(p) || w.count < p->goal.count)
        return distance;
    const double last = goal_complex_key(&p->goal, pair_value(&w.pairs[w.count - 1]));
    return smaller(distance, TIE_MARGIN * fabs(last - goal_complex_key(&p->goal, value)));
}

void trial_confirm(trial *t, witness w)
{
    /* Two wrong values lie on one contour of the pseudospectrum, and so nearer each other than the truth. */
    const double tolerance = t->found.problem->tolerance / 100;
    for (int i = 0; i < t->count; i++) {
        pair *p = &t->found.pairs[i];
        if (p->is_sure)
            continue;
        const double complex value = pair_value(p);
        const double error = WITNESS_MARGIN * distance_to(t->found.problem, w, value);
        /* Where A − pole·I is singular to rounding, every search finds the pole itself. */
        const bool is_the_pole = cabs(value - w.pole) <= ZERO_MARGIN * (error + ROUNDING * cabs(value));
        p->is_sure = !is_the_pole && is_small_error(t, p, error, tolerance);
        p->error = larger(error, rounding_of(p));
        p->bound = smaller(p->bound, p->error);
    }
}

void trial_doubt_unfit(trial *t)
{
    for (pair *p = t->found.pairs; p < t->found.pairs + t->count; p++)
        p->is_sure &= p->fits || p->residual <= NEAR_MISS * p->floor ||
                      p->error <= least_error_limit * cabs(pair_value(p));
}

void trial_keep_better(scope *s, trial *best, scope *memory, const trial *t)
{
    if (!trial_succeeded(t) && (trial_succeeded(best) || trial_passed(t) < trial_passed(best)))
        return;
    scope_close(s);
    *s = scope_move(memory);
    *best = *t;
    best->found.memory = s;
}

ritz_status trial_lock(const trial *t, found_set *found)
{
    LOCAL_SCOPE(temporary);
    int32_t *picks = NEW(&temporary, int32_t, t->count), count = 0;
    TRY(temporary.status);
    for (int i = 0; i < t->count; i++)
        if (pair_is_sound(&t->found.pairs[i]))
            picks[count++] = i;
    return found_take(found, &t->found, picks, count);
}
