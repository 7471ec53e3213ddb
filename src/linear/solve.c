/* Verifies each right-hand side in turn, and goes down the list of attempts until one succeeds. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "linear/ahead.h"
#include "linear/refine.h"
#include "linear/setup.h"
#include "linear/together.h"

/* So that the factors 2^exponent stay normal numbers. */
enum { WIDEST_EXPONENT = 1000, FIRST_HISTORY = 256, UNSUITED_PATIENCE = 200 };

typedef struct {
    ritz_solve_result visible;
    const char *notes[MOST_SOLVE_NOTES];
    double *residuals;
    int64_t *steps;
    double **history;
    scope owned;
} solve_result;

typedef struct {
    linear_solver *solver;
    const linear_request *request;
    solve_result *result;
    block b, guess, x; /* all columns, on the backend */
    refinement refinement;
    solved_ahead ahead;
    together_result together; /* of the columns from `ahead.first` on */
    int column;
    int gave_way;  /* the attempt that a factorization replaced since it seemed cheaper, or −1 */
    double unit;   /* the user's x is ours times this */
    scalar *shown; /* on the host, for a watcher that wants its iterates there */
    int64_t history_room, next_review;
    bool may_factorize, was_reprieved, interrupted;
    char failure[NOTE_BYTES]; /* of the first column that failed */
} solve;

static ritz_status remember(solve *v, double residual)
{
    solve_result *r = v->result;
    const int64_t step = r->steps[v->column] = v->refinement.iterations;
    if (step >= v->history_room) {
        v->history_room = most(FIRST_HISTORY, 4 * step);
        double *longer = NEW(&r->owned, double, v->history_room);
        TRY(r->owned.status);
        if (step > 0)
            memcpy(longer, r->history[v->column], (size_t)step * sizeof *longer);
        r->history[v->column] = longer;
    }
    r->history[v->column][step] = residual;
    return RITZ_OK;
}

static ritz_status tell_progress(solve *v, double residual)
{
    const ritz_solve_options *o = &v->solver->options;
    const refinement *f = &v->refinement;
    backend *b = f->space->backend;
    ritz_solve_progress progress = {"iterate", v->column, f->iterations, residual, NULL};
    if (f->keeps_iterate) {
        TRY(vector_add(v->unit, f->iterate, 0, f->iterate));
        TRY(v->shown ? block_download(f->iterate, v->shown) : backend_synchronize(b));
        progress.x = (const double *)(v->shown ? v->shown : f->iterate.data);
    }
    v->interrupted |= o->progress(o->progress_user, &progress) != 0;
    return RITZ_OK;
}

/* Now and then, asks whether this method is still the way to go. */
static ritz_status review(solve *v, double residual)
{
    linear_solver *s = v->solver;
    refinement *f = &v->refinement;
    const linear_method *method = s->iteration.method;
    v->next_review = INT64_MAX;
    if ((method == &cg_method || method == &minres_method) && !system_is_symmetric(&s->system))
        f->patience = UNSUITED_PATIENCE;
    if (!v->may_factorize || method == &refinement_method)
        return RITZ_OK;
    if (residual * residual < f->tolerance && residual > f->tolerance &&
        !v->was_reprieved) { /* past halfway */
        v->was_reprieved = true;
        v->next_review = 2 * f->iterations;
        return RITZ_OK;
    }
    TRY(setup_factor_cost(s, 0, &v->next_review));
    profile_enter(s->space.backend->profile, "iterate");
    if (v->next_review <= f->iterations && f->ending == ENDING_NONE)
        f->ending = ENDING_ABANDONED;
    return RITZ_OK;
}

static ritz_status watch(void *watcher, refinement *f, double residual)
{
    solve *v = watcher;
    TRY(remember(v, residual));
    if (v->solver->options.progress && !v->interrupted)
        TRY(tell_progress(v, residual));
    if (v->interrupted || v->solver->interrupted)
        f->ending = ENDING_INTERRUPTED;
    return f->iterations >= v->next_review && f->ending == ENDING_NONE ? review(v, residual) : RITZ_OK;
}

static const char *const causes[] = {
    [ENDING_LIMIT] = "reached the iteration limit",
    [ENDING_INTERRUPTED] = "was interrupted",
    [ENDING_ABANDONED] = "was slower than a factorization",
    [ENDING_STAGNATION] = "stagnated: the system may have no solution, or need a better preconditioner",
    [ENDING_ROUNDING] = "stagnated at the level of rounding: the tolerance is too tight for this matrix",
    [ENDING_DIVERGENCE] = "diverged: the system may have no solution, or need a better preconditioner",
    [ENDING_BREAKDOWN] = "broke down after each restart: the matrix may be singular",
    [ENDING_INDEFINITE] = "needs a definite matrix, and this is indefinite or singular",
    [ENDING_BAD_PRECONDITIONER] = "needs a positive definite preconditioner, and this is not",
    [ENDING_NO_SOLUTION] = "found no solution: the matrix is singular, or nearly, and b is outside its range",
    [ENDING_NEARLY_SINGULAR] = "found no solution: the matrix is singular to rounding",
    [ENDING_SINGULAR] = "met a zero pivot: the matrix is singular"};

static void describe_failure(solve *v, char *text, size_t size)
{
    linear_solver *s = v->solver;
    const refinement *f = &v->refinement;
    const linear_method *method = s->attempts[s->current].method;
    const bool unsuited = (method == &cg_method || method == &minres_method) &&
                          f->ending != ENDING_INTERRUPTED && !system_is_symmetric(&s->system);
    const bool hidden = f->norm <= f->tolerance * f->right_norm;
    snprintf(text, size, "%s %s; the residual is %.1e%s after %" PRId64 " iterations",
             method == &refinement_method ? "the direct solver" : method->name,
             unsuited ? "needs a " SYMMETRIC_WORD " matrix, and this is not" : causes[f->ending],
             f->norm / f->right_norm, hidden ? ", but larger in the small rows," : "", f->iterations);
}

static ritz_status run_attempt(solve *v)
{
    linear_solver *s = v->solver;
    refinement *f = &v->refinement;
    const int64_t order = s->space.global, given = s->options.max_iterations;
    if (!v->interrupted && !s->interrupted)
        TRY(setup_attempt(s));
    v->interrupted |= s->interrupted;
    s->interrupted = false;
    f->ending = v->interrupted ? ENDING_INTERRUPTED : ENDING_NONE;
    if (!v->interrupted && s->iteration.method == &refinement_method && !s->iteration.precond)
        f->ending = ENDING_SINGULAR;
    f->limit = given > 0 ? given : f->iterations + most(1000, 10 * order);
    f->patience = most(1000, 5 * order);
    v->was_reprieved = false;
    f->demands_definite = s->attempt_count > 1;
    v->next_review = f->iterations + (v->may_factorize ? setup_ordering_cost(s) : UNSUITED_PATIENCE * 5);
    profile_enter(s->space.backend->profile, "iterate");
    TRY(refinement_run(f, &s->iteration));
    if (f->ending == ENDING_LIMIT && given == 0 && f->norm > 0.5 * f->right_norm)
        f->ending = ENDING_STAGNATION;
    return RITZ_OK;
}

/* Sets `next` to −1 if nothing is left. A method that gave way to a factorization resumes if that fails. */
static ritz_status choose_next(solve *v, int *abandoned, int *next)
{
    linear_solver *s = v->solver;
    const ending e = v->refinement.ending;
    const int last = s->attempt_count - 1;
    *next = -1;
    if (e == ENDING_INTERRUPTED || (e == ENDING_LIMIT && s->options.max_iterations > 0))
        return RITZ_OK;
    if (s->current == last && setup_has_fallback(s)) {
        v->may_factorize = false;
        *next = e == ENDING_ROUNDING ? -1 : *abandoned;
        return RITZ_OK;
    }
    if (e == ENDING_ABANDONED)
        *abandoned = s->current;
    *next = e == ENDING_ABANDONED ? last : s->current < last ? s->current + 1 : -1;
    if (*next != last || !setup_has_fallback(s))
        return RITZ_OK;
    int64_t cost = INT64_MAX;
    if (v->may_factorize)
        TRY(setup_factor_cost(s, 0, &cost));
    if (v->may_factorize && cost == INT64_MAX)
        setup_note(s, "A factorization would not fit in memory, so none was tried.");
    *next = cost == INT64_MAX ? -1 : last;
    return RITZ_OK;
}

static ritz_status run_attempts(solve *v)
{
    linear_solver *s = v->solver;
    const int first = s->current;
    char text[NOTE_BYTES], verdict[NOTE_BYTES] = "";
    v->may_factorize = setup_has_fallback(s);
    for (int abandoned = v->gave_way, next = first; next >= 0;) {
        s->current = next;
        TRY(run_attempt(v));
        if (v->refinement.ending == ENDING_CONVERGED)
            return RITZ_OK;
        describe_failure(v, text, sizeof text);
        /* That there is no solution says more than the failure of whatever is tried after it. */
        if (v->refinement.ending == ENDING_NO_SOLUTION)
            memcpy(verdict, text, sizeof text);
        TRY(choose_next(v, &abandoned, &next));
        if (next >= 0)
            setup_note(s, "Another method took over, since %s.", text);
    }
    if (!v->failure[0]) {
        const int used = v->x.width > 1 ? sprintf(v->failure, "on right-hand side %d, ", v->column + 1) : 0;
        snprintf(v->failure + used, sizeof v->failure - (size_t)used, "%.350s",
                 verdict[0] && !v->interrupted ? verdict : text);
    }
    if (v->column + 1 < v->x.width)
        s->current = 0;
    return RITZ_OK;
}

/* Scales b to a sum near 1, and x to match. */
static ritz_status load_column(solve *v, bool *is_zero)
{
    refinement *f = &v->refinement;
    int exponent = 0, kind = 0;
    TRY(block_copy(block_columns(v->b, v->column, 1), f->b));
    TRY(refinement_magnitude(f, f->b, &exponent, &kind));
    if (kind == FP_NAN)
        return FAIL(RITZ_BAD_INPUT, "right-hand side %d has an entry that is not finite", v->column + 1);
    *is_zero = kind == FP_ZERO;
    exponent = (int)most(-WIDEST_EXPONENT, least(exponent, WIDEST_EXPONENT));
    v->unit = *is_zero ? 1 : ldexp(1, exponent - v->solver->system.exponent);
    if (!isnormal(v->unit))
        return FAIL(RITZ_BAD_INPUT, "the solution is near 2^%d, outside the range of float64",
                    exponent - v->solver->system.exponent);
    f->absolute_tolerance = ldexp(v->solver->options.absolute_tolerance, -exponent);
    TRY(vector_add(ldexp(1, -exponent), f->b, 0, f->b));
    const bool from_zero = *is_zero || !v->guess.data;
    TRY(from_zero ? vector_clear(f->x)
                  : block_add(1 / v->unit, block_columns(v->guess, v->column, 1), 0, f->x));
    TRY(refinement_start(f, from_zero));
    if (!isfinite(f->norm))
        return FAIL(RITZ_BAD_INPUT, "the residual of guess %d is not finite", v->column + 1);
    return RITZ_OK;
}

static ritz_status start_ahead(solve *v)
{
    linear_solver *s = v->solver;
    refinement *f = &v->refinement;
    if (v->column == 0 || v->guess.data || v->interrupted || !setup_takes_blocks(s))
        return RITZ_OK;
    v->together.solutions.width = 0;
    TRY(ahead_solve(&v->ahead, s->iteration.precond, v->b, v->column, ldexp(1 / v->unit, -s->system.exponent),
                    f->x));
    TRY(refinement_start(f, false));
    if (!(f->norm < f->right_norm)) { /* as where b is so large that it needed its scaling first */
        TRY(vector_clear(f->x));
        return refinement_start(f, true);
    }
    f->iterations = 1;
    return remember(v, f->norm / f->right_norm);
}

static bool tell_together(void *watcher, int64_t steps, double residual)
{
    solve *v = watcher;
    const ritz_solve_options *o = &v->solver->options;
    const ritz_solve_progress progress = {"iterate", v->column, steps, residual, NULL};
    v->interrupted |= o->progress && o->progress(o->progress_user, &progress) != 0;
    return v->interrupted;
}

/* Under `auto` the first column goes alone, and shows which method serves and how long it takes. */
static ritz_status iterate_together(solve *v)
{
    linear_solver *s = v->solver;
    const bool is_known = s->attempt_count == 1 || v->column > 0;
    int width = is_known && !v->interrupted && !v->failure[0] && !v->refinement.keeps_iterate
                    ? (int)least(MOST_TOGETHER, v->b.width - v->column)
                    : 1;
    TRY(setup_width_together(s, &width));
    if (width < 2)
        return RITZ_OK;
    const int64_t given = s->options.max_iterations, foreseen = v->column > 0
                                                                    ? 100 + 2 * v->result->visible.iterations
                                                                    : most(1000, 5 * s->space.global);
    const together_request request = {&s->iteration,
                                      block_columns(v->b, v->column, width),
                                      v->guess.data ? block_columns(v->guess, v->column, width) : (block){0},
                                      ldexp(1, s->system.exponent),
                                      s->options.tolerance,
                                      s->options.absolute_tolerance,
                                      given > 0 ? least(given, foreseen) : foreseen,
                                      tell_together,
                                      v};
    scope_close(v->ahead.memory);
    v->ahead = (solved_ahead){.memory = v->ahead.memory, .first = v->column};
    return together_solve(v->ahead.memory, &request, &v->together);
}

static ritz_status start_together(solve *v)
{
    refinement *f = &v->refinement;
    if (v->column >= v->ahead.first + v->together.solutions.width)
        TRY(iterate_together(v));
    const int c = v->column - v->ahead.first;
    if (c >= v->together.solutions.width || v->together.steps[c] == 0)
        return RITZ_OK;
    const double before = f->norm;
    TRY(vector_add(1, f->x, 0, f->best));
    TRY(block_add(ldexp(1 / v->unit, -v->solver->system.exponent), block_columns(v->together.solutions, c, 1),
                  0, f->x));
    TRY(refinement_start(f, false));
    if (!(f->norm < before)) {
        TRY(vector_add(1, f->best, 0, f->x));
        return refinement_start(f, false);
    }
    for (f->iterations = 1; f->iterations <= v->together.steps[c]; f->iterations++)
        TRY(remember(v, v->together.history[c][f->iterations - 1]));
    f->iterations--;
    return RITZ_OK;
}

static ritz_status solve_column(solve *v)
{
    refinement *f = &v->refinement;
    ritz_solve_result *r = &v->result->visible;
    bool is_zero = false;
    int exponent = 0, kind = 0;
    TRY(load_column(v, &is_zero));
    v->history_room = 0;
    TRY(remember(v, is_zero ? 0 : f->norm / f->right_norm));
    if (!refinement_passes(f))
        TRY(setup_takes_blocks(v->solver) ? start_ahead(v) : start_together(v));
    if (!refinement_passes(f))
        TRY(run_attempts(v));
    /* Refinement cannot take the later columns much further, and would solve for each alone. */
    if (f->ending == ENDING_ROUNDING && setup_takes_blocks(v->solver) && v->solver->attempt_count == 1 &&
        f->tolerance == v->solver->options.tolerance)
        f->tolerance = larger(f->tolerance, 8 * f->norm / f->right_norm);
    v->result->residuals[v->column] = is_zero ? 0 : f->norm / f->right_norm;
    r->residual = larger(r->residual, v->result->residuals[v->column]);
    r->iterations = most(r->iterations, f->iterations);
    TRY(vector_add(v->unit, f->x, 0, f->x));
    TRY(refinement_magnitude(f, f->x, &exponent, &kind));
    if (kind == FP_NAN)
        return FAIL(RITZ_BAD_INPUT, "the solution lies past %.1e, the largest float64", DBL_MAX);
    return block_copy(f->x, block_columns(v->x, v->column, 1));
}

static bool calls_back(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK && !a->borrowed;
}

static ritz_status prepare(scope *memory, solve *v)
{
    linear_solver *s = v->solver;
    const linear_request *q = v->request;
    const ritz_solve_options *o = &s->options;
    backend *b = s->space.backend;
    const bool crosses = backend_needs_copy(b, q->memory);
    const bool keeps_iterate = o->wants_iterates && o->progress;
    v->b = (block){&s->space, (scalar *)q->b, q->width, q->width};
    v->guess = v->x = v->b;
    v->guess.data = (scalar *)q->guess;
    v->x.data = q->x;
    v->ahead.memory = scope_child(memory);
    TRY(memory->status);
    if (crosses) {
        const int64_t count = s->space.local * q->width;
        v->x.data = v->b.data = (scalar *)backend_borrow(b, memory, q->b, count, sizeof(scalar));
        v->guess.data =
            q->guess ? (scalar *)backend_borrow(b, memory, q->guess, count, sizeof(scalar)) : NULL;
        v->shown = keeps_iterate ? NEW(memory, scalar, s->space.local) : NULL;
        TRY(memory->status);
    }
    v->refinement = (refinement){.space = &s->space,
                                 .a = s->system.op,
                                 .weights = s->system.weights,
                                 .tolerance = o->tolerance,
                                 .waits = !b->tuning->queues_work || keeps_iterate ||
                                          calls_back(s->system.given) || calls_back(o->preconditioner),
                                 .keeps_iterate = keeps_iterate,
                                 .watch = watch,
                                 .watcher = v};
    return refinement_create(memory, &v->refinement);
}

static ritz_status report(solve *v)
{
    const linear_solver *s = v->solver;
    solve_result *r = v->result;
    const attempt *a = &s->attempts[s->current];
    const bool is_direct = a->method == &refinement_method, ready = s->iteration.method == a->method;
    const ritz_factorization about =
        is_direct && ready ? direct_describe(s->direct) : (ritz_factorization){0};
    r->visible.factor_entries = about.entries;
    r->visible.factor_flops = about.flops;
    r->visible.method = about.name ? scope_format(&r->owned, "direct (%s)", about.name) : a->method->name;
    r->visible.precond = s->user_precond && !is_direct ? "given" : "none";
    if (a->precond != PRECOND_NONE && ready)
        r->visible.precond = scope_format(&r->owned, "%s", precond_name(s->precond));
    r->visible.device = scope_format(&r->owned, "%s", s->space.backend->name);
    for (int i = 0; i < s->note_count; i++)
        r->notes[r->visible.note_count++] = scope_format(&r->owned, "%s", s->notes[i]);
    TRY(r->owned.status);
    r->visible.converged = !v->failure[0];
    if (r->visible.converged)
        return RITZ_OK;
    return FAIL(v->interrupted ? RITZ_INTERRUPTED : RITZ_NOT_CONVERGED, "%s", v->failure);
}

static ritz_status run(solve *v)
{
    LOCAL_SCOPE(memory);
    solve_result *r = v->result;
    backend *b = v->solver->space.backend;
    const int width = v->request->width;
    r->visible.residuals = r->residuals = NEW(&r->owned, double, width);
    r->visible.steps = r->steps = NEW(&r->owned, int64_t, width);
    r->history = NEW(&r->owned, double *, width);
    r->visible.history = (const double *const *)r->history;
    TRY(r->owned.status);
    setup_enter(v->solver, "iterate");
    TRY(prepare(&memory, v));
    for (v->column = 0; v->column < width; v->column++) {
        if (v->column == 1 && !v->failure[0])
            TRY(setup_weigh_columns(v->solver, width - 1, r->steps[0], &v->gave_way));
        TRY(solve_column(v));
    }
    v->solver->interrupted = false;
    TRY(v->x.data != v->request->x ? block_download(v->x, v->request->x) : backend_synchronize(b));
    return report(v);
}

ritz_status linear_solver_solve(linear_solver *solver, const linear_request *request,
                                ritz_solve_result **result)
{
    LOCAL_SCOPE(first);
    if (solver->is_void)
        return FAIL(RITZ_BAD_INPUT, "an update of this solver failed, so it holds no matrix");
    solve_result *r = NEW_ZEROS(&first, solve_result, 1);
    TRY(first.status);
    r->visible =
        (ritz_solve_result){.order = solver->space.global, .width = request->width, .notes = r->notes};
    r->owned = scope_move(&first);
    solve v = {
        .solver = solver, .request = request, .result = r, .gave_way = solver->is_direct_first ? 0 : -1};
    const ritz_status status = run(&v);
    if (status == RITZ_OK || status == RITZ_NOT_CONVERGED || status == RITZ_INTERRUPTED)
        *result = &r->visible;
    else
        linear_free_result(&r->visible);
    return status;
}

void linear_free_result(ritz_solve_result *result)
{
    scope_close(&((solve_result *)result)->owned);
}
