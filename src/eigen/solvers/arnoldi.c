#include "eigen/solvers/arnoldi.h"

enum { LEAST_BASIS = 50, STEPS_FOR_A_BLOCK = 14 };

/* Past this many locked vectors, those that are not wanted are let go. */
static int locked_limit(const goal *g)
{
    return g->count + (int)most(8, g->count / 2);
}

ritz_status arnoldi_create(scope *s, monitor *m, arnoldi_request request, arnoldi *a)
{
    const int64_t count = request.goal.count,
                  with_blocks = round_up(5 * count / 2 + STEPS_FOR_A_BLOCK * request.width, request.width);
    const bool takes_blocks = request.width > 1 && 4 * with_blocks < request.space->global;
    const int size =
        (int)least(request.space->global, takes_blocks ? with_blocks : most(LEAST_BASIS, 2 * count + 20));
    *a = (arnoldi){.request = request,
                   .monitor = m,
                   .memory = s,
                   .width = takes_blocks ? request.width : 1,
                   .filter = {.a = request.a, .stored = request.stored, .goal = request.goal}};
    TRY(krylov_schur_create(s, m, request.space, locked_limit(&request.goal), size, &a->krylov));
    const int capacity = (int)a->krylov.v.vectors.rows;
    TRY(schur_create(s, capacity, &a->locked_form));
    a->projected = NEW(s, scalar, (int64_t)capacity * (capacity + 1));
    a->work = block_create(s, request.space, 1);
    return s->status;
}

int arnoldi_count(const arnoldi *a)
{
    return schur_whole_pairs(&a->locked_form, (int)least(a->locked_form.size, a->request.goal.count));
}

/* How much more wanted than the last of the found values a new one must be. The rest are ties. */
static double tie_margin(const arnoldi *a, double complex last)
{
    const double tolerance = a->request.tolerance;
    const double size =
        a->mode == ON_INVERSE ? fmin(cabs(last), cabs(last - goal_shift(&a->request.goal))) : cabs(last);
    const double noise = a->mode == ON_MATRIX
                             ? a->krylov.norm
                             : larger(a->request.least_row, scalar_abs(goal_shift(&a->request.goal)));
    return 0.1 * tolerance * size + ROUNDING * larger(cabs(last), noise);
}

/* Of a matrix far from normal, each start gives other values, and all have small residuals. A search for
 * better ones would not end, so a new value must beat the last by more than the found ones may be wrong. */
static ritz_status widen_margin(const arnoldi *a, double complex last, double *margin)
{
    LOCAL_SCOPE(temporary);
    dense_spectrum small;
    const int count = arnoldi_count(a);
    TRY(schur_leading_spectrum(&temporary, &a->locked_form, count, &small));
    for (int i = 0; i < count; i++)
        if (small.conditions[i] > FAR_FROM_NORMAL)
            *margin = larger(*margin, cabs(last) * fmin(0.1, small.conditions[i] * a->accuracy));
    return RITZ_OK;
}

static double key_sum(const arnoldi *a)
{
    double sum = 0;
    for (int i = 0; i < a->request.goal.count; i++)
        sum += goal_complex_key(&a->request.goal, arnoldi_value(a, i));
    return sum;
}

static ritz_status keep_wanted(arnoldi *a)
{
    const int count = arnoldi_count(a);
    schur_leading_vectors(&a->locked_form, count, a->projected);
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
    const double complex last = arnoldi_value(a, a->request.goal.count - 1);
    const double sum = key_sum(a);
    double margin = tie_margin(a, last);
    if (!is_first)
        TRY(widen_margin(a, last, &margin));
    const double key = goal_complex_key(&a->request.goal, last) - margin;
    const double lifted = a->mode == ON_POLYNOMIAL ? ellipse_threshold(&a->filter, key) : 0;
    if (lifted == 0 || a->krylov.locked > locked_limit(&a->request.goal))
        drop_filter(a);
    if (a->krylov.locked > locked_limit(&a->request.goal))
        TRY(keep_wanted(a));
    const int before = a->krylov.locked;
    const bool filtered = a->mode == ON_POLYNOMIAL;
    TRY(arnoldi_stage(a, a->request.goal.count, filtered ? -lifted : key));
    if (a->krylov.locked > before)
        TRY(arnoldi_project(a, a->krylov.locked));
    /* A polynomial may lift an unwanted value over a wanted one, so there only a search that locks nothing
     * counts. */
    *complete = a->finished && (a->krylov.locked == before || (!filtered && key_sum(a) > sum - margin));
    if (!*complete)
        monitor_step(a->monitor, a->monitor->converged);
    return RITZ_OK;
}

/* Values that lie close together count too: they come apart as late as a further copy would show. */
static int most_copies(const arnoldi *a)
{
    const int count = arnoldi_count(a);
    const double near = 1e-4 * goal_complex_key(&a->request.goal, arnoldi_value(a, count - 1));
    int copies = 0;
    for (int i = 0; i < count; i++) {
        int own = 0;
        for (int j = 0; j < count; j++)
            own += cabs(arnoldi_value(a, i) - arnoldi_value(a, j)) <= near;
        copies = (int)most(copies, own);
    }
    return copies;
}

ritz_status arnoldi_search(arnoldi *a, bool *complete)
{
    a->krylov.locked = a->locked_form.size = 0;
    a->has_filtered = false;
    a->filter.reach = INFINITY;
    *complete = false;
    int probes = 0;
    while (!*complete && !a->stalled && a->monitor->stop == RITZ_OK) {
        if (a->krylov.locked >= a->request.goal.count) {
            TRY(probe(a, probes++ == 0, complete));
            /* Each true find takes a place among the wanted for good, so more than these are noise. */
            a->stalled |= !*complete && probes > 2 * locked_limit(&a->request.goal);
        } else {
            TRY(arnoldi_stage(a, a->request.goal.count - a->krylov.locked, INFINITY));
            TRY(arnoldi_project(a, a->krylov.locked));
            *complete = a->is_own_probe || (a->has_looked_further && most_copies(a) < a->krylov.width);
            a->stalled &= a->krylov.width == 1;
        }
        *complete |= a->krylov.locked == a->request.space->global ||
                     (a->request.skips_probes && a->finished && a->krylov.locked >= a->request.goal.count);
    }
    return RITZ_OK;
}

/* A value's condition needs its left vector, which reaches outside the locked ones. The last stage's basis
 * holds the directions that it reaches into most, so the condition under A on both is a fair lower bound. */
static ritz_status widen_conditions(arnoldi *a, int count, const double complex *values, double *conditions)
{
    LOCAL_SCOPE(temporary);
    const int size = a->krylov.locked + a->krylov.left_over;
    dense_spectrum wider;
    if (a->krylov.width == 1)
        TRY(arnoldi_project(a, size));
    const schur *form = a->krylov.width == 1 ? &a->locked_form : &a->krylov.ritz;
    TRY(schur_leading_spectrum(&temporary, form, form->size, &wider));
    for (int c = 0; c < count; c++) {
        const double complex value =
            a->krylov.width > 1 && a->request.a ? 1 / (values[c] - a->pole) : values[c];
        conditions[c] = larger(conditions[c], dense_spectrum_condition(&wider, form->size, value));
        a->worst_condition = larger(a->worst_condition, conditions[c]);
    }
    return RITZ_OK;
}

/* The eigenvectors of the leading part of T, taken through Z and the locked vectors. */
ritz_status arnoldi_extract(arnoldi *a, const dense_spectrum *values, block x)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = x.width, size = a->locked_form.size;
    dense_spectrum small;
    scalar *mixed = NEW_ZEROS(&temporary, scalar, size * count);
    double complex *own = NEW(&temporary, double complex, count);
    TRY(schur_leading_spectrum(&temporary, &a->locked_form, x.width, &small));
    for (int64_t c = 0; c < count; c++)
        own[c] = small.real[c] + small.imaginary[c] * I;
    if (!a->request.a)
        dense_spectrum_invert(&small, x.width, count, a->pole);
    for (int64_t c = 0; c < count; c++) {
        values->real[c] = small.real[c];
        values->imaginary[c] = small.imaginary[c];
        values->conditions[c] = small.conditions[c];
    }
    for (int64_t i = 0; i < size; i++)
        for (int64_t c = 0; c < count; c++)
            for (int64_t k = 0; k < count; k++)
                mixed[i * count + c] += a->locked_form.z[k * size + i] * small.vectors[c * count + k];
    TRY(span_combine(&a->krylov.v, 0, (int)size, mixed, x));
    for (int64_t c = 0; c < count && a->is_own_probe; c++) /* the stage has measured it on its whole basis */
        values->conditions[c] = larger(values->conditions[c], a->worst_condition);
    return a->is_own_probe ? RITZ_OK : widen_conditions(a, x.width, own, values->conditions);
}
