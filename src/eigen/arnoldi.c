/* Finds the wanted values, probes for missed ones, and tries again more carefully if the result fails. */
#include "eigen/arnoldi.h"

enum { LEAST_BASIS = 50, ROUNDS = 3, MOST_NUDGES = 5 };

/* Past this many locked vectors, those that are not wanted are let go. */
static int locked_limit(const job *j)
{
    return j->goal.count + (int)most(8, j->goal.count / 2);
}

static ritz_status create(scope *s, general_problem *p, arnoldi *a)
{
    job *j = p->job;
    const int64_t n = j->space.global, count = j->goal.count;
    const int size = (int)least(n, most(LEAST_BASIS, 2 * count + 20));
    *a = (arnoldi){.problem = p, .memory = s, .inverse = p->shifted_inverse, .pole = p->shift};
    TRY(krylov_schur_create(s, j, locked_limit(j), size, &a->krylov));
    const int capacity = (int)a->krylov.v.vectors.rows;
    TRY(schur_create(s, capacity, &a->found));
    a->projected = NEW(s, double, (int64_t)capacity * (capacity + 1));
    a->work = block_create(s, &j->space, 1);
    return s->status;
}

/* A pole that is an eigenvalue exactly is nudged aside. Values are still ranked by the user's shift. */
static ritz_status factorize(arnoldi *a, double pole)
{
    general_problem *p = a->problem;
    if (!a->lu) {
        job_enter(p->job, "order");
        TRY(system_complete(&p->a.host));
        TRY(lu_create(a->memory, &p->a.host, p->job->options->factor, &a->lu));
    }
    job_enter(p->job, "factorize");
    double nudge = 1e-9 * larger(fabs(pole), p->a.least_row > 0 ? p->a.least_row : 1);
    for (int attempt = 0; attempt < MOST_NUDGES; attempt++) {
        bool singular = false;
        TRY(lu_compute(a->lu, &p->a.host, pole, &singular));
        p->factorizations++;
        if (!singular) {
            a->pole = pole;
            a->inverse = lu_inverse(a->lu);
            p->job->engine = lu_name(a->lu);
            return RITZ_OK;
        }
        pole += nudge;
        nudge *= 100;
    }
    return FAIL(RITZ_LIBRARY_ERROR, "the shifted matrix is singular at every shift that was tried");
}

static int wanted_count(const arnoldi *a)
{
    return schur_whole_pairs(&a->found, (int)least(a->found.size, a->problem->job->goal.count));
}

/* How much more wanted than the last of the found values a new one must be. The rest are ties. */
static double tie_margin(const arnoldi *a, double complex last)
{
    const double tolerance = a->problem->job->options->tolerance;
    const double size = a->mode == ON_INVERSE ? fmin(cabs(last), cabs(last - a->problem->shift)) : cabs(last);
    const double noise =
        a->mode == ON_MATRIX ? a->krylov.norm : larger(a->problem->a.least_row, fabs(a->problem->shift));
    return 0.1 * tolerance * size + ROUNDING * larger(cabs(last), noise);
}

/* Of a matrix far from normal, each start gives other values, and all have small residuals. A search for
 * better ones would not end, so a new value must beat the last by more than the found ones may be wrong. */
static ritz_status widen_margin(const arnoldi *a, double complex last, double *margin)
{
    LOCAL_SCOPE(temporary);
    dense_spectrum small;
    const int count = wanted_count(a);
    TRY(schur_leading_spectrum(&temporary, &a->found, count, &small));
    for (int i = 0; i < count; i++)
        if (small.conditions[i] > FAR_FROM_NORMAL)
            *margin = larger(*margin, cabs(last) * fmin(0.1, small.conditions[i] * a->accuracy));
    return RITZ_OK;
}

static double key_sum(const arnoldi *a)
{
    double sum = 0;
    for (int i = 0; i < a->problem->job->goal.count; i++)
        sum += general_key(a->problem, schur_value(&a->found, i));
    return sum;
}

static ritz_status keep_wanted(arnoldi *a)
{
    const int count = wanted_count(a);
    schur_leading_vectors(&a->found, count, a->projected);
    TRY(span_rotate(&a->krylov.v, 0, a->krylov.locked, a->projected, count));
    a->krylov.locked = count;
    return arnoldi_project(a, count);
}

static void drop_filter(arnoldi *a)
{
    a->may_filter = false;
    a->mode = a->mode == ON_POLYNOMIAL ? ON_MATRIX : a->mode;
}

/* One vector's Krylov space holds one copy of a repeated value. So searches from fresh vectors follow, until
 * one finds nothing that is more wanted than the last. */
static ritz_status probe(arnoldi *a, bool is_first, bool *complete)
{
    job *j = a->problem->job;
    const double complex last = schur_value(&a->found, j->goal.count - 1);
    const double sum = key_sum(a);
    double margin = tie_margin(a, last);
    if (!is_first)
        TRY(widen_margin(a, last, &margin));
    const double key = general_key(a->problem, last) - margin;
    const double lifted = a->mode == ON_POLYNOMIAL ? ellipse_threshold(&a->filter, key) : 0;
    if (lifted == 0 || a->krylov.locked > locked_limit(j))
        drop_filter(a);
    if (a->krylov.locked > locked_limit(j))
        TRY(keep_wanted(a));
    const int before = a->krylov.locked;
    const bool filtered = a->mode == ON_POLYNOMIAL;
    TRY(arnoldi_stage(a, j->goal.count, filtered ? -lifted : key));
    if (a->krylov.locked > before)
        TRY(arnoldi_project(a, a->krylov.locked));
    /* A polynomial may lift an unwanted value over a wanted one, so there only an empty hand counts. */
    *complete = a->finished && (a->krylov.locked == before || (!filtered && key_sum(a) > sum - margin));
    return *complete ? RITZ_OK : job_step(j, 0);
}

static ritz_status search(arnoldi *a, bool *complete)
{
    job *j = a->problem->job;
    a->krylov.locked = a->found.size = 0;
    *complete = false;
    int probes = 0;
    while (!*complete && !a->stalled && j->stop == RITZ_OK) {
        if (a->krylov.locked >= j->goal.count) {
            TRY(probe(a, probes++ == 0, complete));
            /* Each true find takes a place among the wanted for good, so more than these are noise. */
            a->stalled |= !*complete && probes > 2 * locked_limit(j);
        } else {
            TRY(arnoldi_stage(a, j->goal.count - a->krylov.locked, INFINITY));
            TRY(arnoldi_project(a, a->krylov.locked));
        }
        *complete |= a->krylov.locked == j->space.global;
    }
    return RITZ_OK;
}

/* The eigenvectors of the leading part of T, taken through Z and the locked vectors. */
static ritz_status extract(scope *s, const arnoldi *a, general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = wanted_count(a), size = a->found.size;
    TRY(general_pairs_create(s, (int)count, pairs));
    if (count == 0)
        return RITZ_OK;
    dense_spectrum small;
    double *mixed = NEW_ZEROS(&temporary, double, size * count);
    pairs->vectors = block_create(s, &a->problem->job->space, (int)count);
    TRY(s->status);
    TRY(schur_leading_spectrum(&temporary, &a->found, (int)count, &small));
    for (int64_t c = 0; c < count; c++) {
        pairs->real[c] = small.real[c];
        pairs->imaginary[c] = small.imaginary[c];
        pairs->conditions[c] = small.conditions[c];
    }
    for (int64_t i = 0; i < size; i++)
        for (int64_t c = 0; c < count; c++)
            for (int64_t k = 0; k < count; k++)
                mixed[i * count + c] += a->found.z[k * size + i] * small.vectors[c * count + k];
    return span_combine(&a->krylov.v, 0, (int)size, mixed, pairs->vectors);
}

/* A value's condition needs its left vector, which reaches outside the locked ones. The last stage's basis
 * holds the directions that it reaches into most, so the condition under A on both is a fair lower bound. */
static ritz_status sharpen_conditions(arnoldi *a, general_pairs *pairs)
{
    LOCAL_SCOPE(temporary);
    const int64_t size = a->krylov.locked + a->krylov.left_over;
    dense_spectrum wider;
    if (pairs->count == 0)
        return RITZ_OK;
    TRY(arnoldi_project(a, (int)size));
    TRY(schur_leading_spectrum(&temporary, &a->found, (int)size, &wider));
    for (int c = 0; c < pairs->count; c++) {
        const double complex value = pairs->real[c] + pairs->imaginary[c] * I;
        pairs->conditions[c] =
            larger(pairs->conditions[c], dense_spectrum_condition(&wider, (int)size, value));
        a->worst_condition = larger(a->worst_condition, pairs->conditions[c]);
    }
    pairs->unseen = size < a->problem->job->space.global ? a->worst_condition : 0;
    return RITZ_OK;
}

static bool only_values_fail(const general_pairs *pairs)
{
    bool all_fit = pairs->complete;
    for (int i = 0; i < pairs->count; i++)
        all_fit &= pairs->fits[i];
    return all_fit && !general_succeeded(pairs);
}

/* Next to an eigenvalue the inverse is so large that its rounding swamps the other values. */
static ritz_status prepare_round(arnoldi *a, int round, const general_pairs *before)
{
    general_problem *p = a->problem;
    const bool inverts = p->job->goal.which == RITZ_NEAREST;
    a->accuracy = round == 0 ? 0.01 * p->job->options->tolerance : DBL_EPSILON;
    a->mode = inverts ? ON_INVERSE : ON_MATRIX;
    a->may_filter = !inverts && (round == 0 || (a->may_filter && (round == 1 || only_values_fail(before))));
    a->has_filtered = false;
    a->filter.reach = INFINITY;
    if (!inverts || p->shifted_inverse)
        return RITZ_OK;
    const int last = before->count - 1;
    const double reach = last < 0 ? 0 : general_key(p, before->real[last] + before->imaginary[last] * I);
    return factorize(a, p->shift + (round == 1 ? 0.01 : -0.1) * reach);
}

/* A value errs by its condition times its residual, so a small residual is not always enough. */
static bool could_be_sharper(const general_pairs *pairs, double tolerance)
{
    bool could = false;
    for (int i = 0; i < pairs->count; i++)
        could |= pairs->errors[i] > tolerance * pairs->scales[i] &&
                 100 * pairs->bounds[i] < tolerance * hypot(pairs->real[i], pairs->imaginary[i]);
    return could;
}

static const char *explain(const arnoldi *a)
{
#define ADVICE " (--near is faster and more accurate for inner or small values)"
    if (a->stalled && (a->is_hopeless || a->worst_condition > FAR_FROM_NORMAL))
        return "the matrix is so far from normal that its eigenvectors cannot be told apart";
    if (a->mode == ON_INVERSE)
        return a->stalled ? "Arnoldi stagnated" : "rounding keeps the residuals above the tolerance";
    return a->stalled ? "Arnoldi stagnated" ADVICE
                      : "rounding keeps the residuals above the tolerance" ADVICE;
#undef ADVICE
}

/* Each round starts from new random vectors, so the one before it is a witness to its values. */
static ritz_status run_round(scope *s, arnoldi *a, int round, const general_pairs *before,
                             general_pairs *found)
{
    const general_problem *p = a->problem;
    bool complete = false;
    TRY(prepare_round(a, round, before));
    TRY(search(a, &complete));
    TRY(extract(s, a, found));
    TRY(sharpen_conditions(a, found));
    TRY(general_verify(p, found));
    const double pole = a->mode == ON_INVERSE ? a->pole : NAN;
    if (round > 0)
        general_confirm(p, found, &(general_witness){before->count, before->real, before->imaginary, pole});
    found->complete = complete;
    found->is_of_whole_spectrum = a->krylov.locked == p->job->space.global;
    found->cause = explain(a);
    return RITZ_OK;
}

ritz_status general_arnoldi(scope *s, general_problem *p, general_pairs *pairs)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(previous);
    job *j = p->job;
    arnoldi a;
    general_pairs before = {0}; /* it lies in `previous`, or in `s` if it is the best */
    j->method = j->options->method == RITZ_METHOD_SHIFT_INVERT ? "shift-invert arnoldi" : "arnoldi";
    TRY(create(&memory, p, &a));
    for (int round = 0; round < ROUNDS && j->stop == RITZ_OK && !a.stalled; round++) {
        LOCAL_SCOPE(latest);
        general_pairs found;
        TRY(run_round(&latest, &a, round, &before, &found));
        general_keep_better(s, pairs, &latest, &found);
        scope_close(&previous);
        previous = scope_move(&latest);
        before = found;
        a.only_sharpens = general_succeeded(pairs);
        if (a.only_sharpens && (round > 0 || !could_be_sharper(pairs, j->options->tolerance)))
            break;
        if (round > 0 && !a.has_filtered && !a.lu && !only_values_fail(&found))
            break; /* nothing is left to change */
    }
    return RITZ_OK;
}
