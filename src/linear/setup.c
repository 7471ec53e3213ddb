#include "linear/setup.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"

/* Below this order the set-up of AMG gains nothing over the diagonal. */
enum { SMALLEST_FOR_AMG = 1000, LEAST_PATIENCE = 100, STRUCTURE_ITERATIONS = 500 };
/* The costs are rough, so a method that works is left only for one that seems this much cheaper. */
enum { SURE_GAIN = 3 };

void setup_note(linear_solver *s, const char *format, ...)
{
    if (s->note_count == MOST_SOLVE_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->notes[s->note_count], NOTE_BYTES, format, arguments);
    va_end(arguments);
    for (int i = 0; i < s->note_count; i++)
        if (strcmp(s->notes[i], s->notes[s->note_count]) == 0)
            return;
    s->note_count++;
}

void setup_enter(linear_solver *s, const char *phase)
{
    const ritz_solve_progress progress = {.phase = phase, .residual = 1};
    profile_enter(s->space.backend->profile, phase);
    if (s->options.progress && s->options.progress(s->options.progress_user, &progress) != 0)
        s->interrupted = true;
}

/* ---- Which methods to try ---- */

static bool wants_symmetry(const linear_method *method)
{
    return method == &cg_method || method == &minres_method;
}

static precond_kind choose_precond(linear_solver *s, const linear_method *method)
{
    linear_system *a = &s->system;
    if (s->user_precond || !system_has_entries(a) || method == &refinement_method)
        return PRECOND_NONE;
    if (s->options.precond != RITZ_PRECOND_AUTO)
        return precond_kind_of(s->options.precond);
    if (a->dominant || a->host.kind == MATRIX_DENSE)
        return PRECOND_JACOBI;
    if (!system_is_symmetric(a)) {
        /* Under `auto`, GMRES comes only once BiCGSTAB has failed. */
        const bool may_try_amg = !(method == &gmres_method && s->options.method == RITZ_SOLVE_AUTO) &&
                                 s->space.global >= SMALLEST_FOR_AMG;
        return wants_symmetry(method)                  ? PRECOND_JACOBI
               : may_try_amg && system_is_diffusive(a) ? PRECOND_AMG
                                                       : PRECOND_ILU0;
    }
    /* Under `auto`, MINRES comes only once the matrix has proved indefinite. */
    const bool may_be_definite =
        a->one_signed && !(method == &minres_method && s->options.method == RITZ_SOLVE_AUTO);
    if (may_be_definite && (s->space.global >= SMALLEST_FOR_AMG || s->options.coordinates))
        return PRECOND_AMG;
    return wants_symmetry(method) ? PRECOND_JACOBI : PRECOND_ILU0;
}

static void add_attempt(linear_solver *s, const linear_method *method)
{
    s->attempts[s->attempt_count++] = (attempt){method, choose_precond(s, method)};
}

static void plan(linear_solver *s)
{
    static const linear_method *const methods[] = {[RITZ_SOLVE_CG] = &cg_method,
                                                   [RITZ_SOLVE_MINRES] = &minres_method,
                                                   [RITZ_SOLVE_BICGSTAB] = &bicgstab_method,
                                                   [RITZ_SOLVE_GMRES] = &gmres_method,
                                                   [RITZ_SOLVE_DIRECT] = &refinement_method};
    linear_system *a = &s->system;
    const bool wants_iteration = s->user_precond || s->options.precond != RITZ_PRECOND_AUTO;
    s->attempt_count = s->current = 0;
    s->is_direct_first = false;
    s->iteration.method = NULL;
    if (s->options.method != RITZ_SOLVE_AUTO) {
        add_attempt(s, methods[s->options.method]);
        return;
    }
    if (a->host.kind != MATRIX_DENSE || a->dominant || wants_iteration) {
        const bool symmetric = system_is_symmetric(a);
        if (!symmetric || a->one_signed || !system_has_entries(a))
            add_attempt(s, symmetric ? &cg_method : &bicgstab_method);
        /* A user's preconditioner need not be definite. */
        add_attempt(s, symmetric && !s->user_precond ? &minres_method : &gmres_method);
    }
    if (system_has_entries(a))
        add_attempt(s, &refinement_method);
}

/* ---- What they need ---- */

static ritz_status build_precond(linear_solver *s, precond_kind kind)
{
    LOCAL_SCOPE(temporary);
    const matrix *points = kind == PRECOND_AMG ? s->options.coordinates : NULL;
    precond_options o = {.kind = kind,
                         .symmetric = system_is_symmetric(&s->system),
                         .may_be_indefinite = s->options.method == RITZ_SOLVE_MINRES,
                         .double_only = s->options.double_only};
    if (points) {
        double *coordinates = NEW(&temporary, double, points->rows * points->columns);
        TRY(temporary.status);
        for (int64_t p = 0; p < points->rows * points->columns; p++)
            coordinates[p] = scalar_real(matrix_entry(points, p / points->columns, p % points->columns));
        o.coordinates = coordinates;
        o.points = points->rows;
        o.dimensions = (int)points->columns;
    }
    precond *made = NULL;
    scope_close(s->precond_memory);
    s->precond = NULL;
    TRY(precond_create(s->precond_memory, s->system.resident, &s->space, &o, &made));
    s->precond = made;
    s->precond_kind = kind;
    return RITZ_OK;
}

static ritz_status prepare_precond(linear_solver *s, attempt *a)
{
    if (s->precond && s->precond_kind == a->precond)
        return RITZ_OK;
    setup_enter(s, "precondition");
    const ritz_status status = team_agree(s->space.group, build_precond(s, a->precond));
    if ((status != RITZ_BAD_INPUT && status != RITZ_NO_MEMORY) || s->options.precond != RITZ_PRECOND_AUTO ||
        a->precond == PRECOND_JACOBI)
        return status;
    setup_note(s, "Jacobi stands in for a better preconditioner: %s.", status_message());
    a->precond = PRECOND_JACOBI;
    return build_precond(s, a->precond);
}

static ritz_status prepare_direct(linear_solver *s)
{
    if (s->direct)
        return RITZ_OK;
    setup_enter(s, "order");
    scope_close(s->direct_memory);
    return direct_create(s->direct_memory, &s->system, &s->direct);
}

static bool wants_stop(void *solver)
{
    linear_solver *s = solver;
    setup_enter(s, s->space.backend->profile->phase);
    return s->interrupted;
}

/* What was cut short is begun again by a later solve. */
static ritz_status forget_if_interrupted(linear_solver *s, ritz_status status)
{
    if (status != RITZ_INTERRUPTED)
        return status;
    s->direct = NULL;
    s->iteration.method = NULL;
    return RITZ_OK;
}

static ritz_status build_attempt(linear_solver *s)
{
    attempt *a = &s->attempts[s->current];
    if (s->iteration.method == a->method)
        return RITZ_OK;
    iteration it = {.method = a->method,
                    .space = &s->space,
                    .a = s->system.op,
                    .precond = s->user_precond,
                    .restart = s->options.restart};
    s->iteration.method = NULL;
    scope_close(s->iteration_memory);
    if (a->method == &refinement_method) {
        scope_close(s->precond_memory);
        s->precond = NULL;
        TRY(prepare_direct(s));
        setup_enter(s, "factorize");
        TRY(direct_inverse(s->direct, &it.precond));
    } else if (a->precond != PRECOND_NONE) {
        TRY(prepare_precond(s, a));
        it.precond = precond_operator(s->precond);
        it.diagonal = precond_diagonal(s->precond);
    }
    TRY(iteration_create(s->iteration_memory, &it));
    s->iteration = it;
    return RITZ_OK;
}

ritz_status setup_attempt(linear_solver *s)
{
    WITH_INTERRUPT(s->space.group ? NULL : wants_stop, s);
    return forget_if_interrupted(s, build_attempt(s));
}

/* Packing the vectors into a block costs as much as reading a row of LEAST_SHARED_ROW entries. */
ritz_status setup_width_together(linear_solver *s, int *width)
{
    enum { LEAST_SHARED_ROW = 24, VECTORS_BESIDE = 8 };
    const iteration *it = &s->iteration;
    const bool is_ready =
        it->method == s->attempts[s->current].method && it->method != &refinement_method && !s->space.group;
    const bool has_costly_products = (it->precond && !it->diagonal) ||
                                     matrix_entries(&s->system.host) >= LEAST_SHARED_ROW * s->space.global ||
                                     (s->system.host.kind == MATRIX_CALLBACK && !s->system.host.borrowed);
    double available = 0;
    if (*width > 1 && is_ready && has_costly_products)
        TRY(backend_available(s->space.backend, &available));
    const double vectors = MOST_WORK_VECTORS + VECTORS_BESIDE +
                           (it->method == &gmres_method ? (double)most(it->restart, FIRST_RESTART) : 0);
    *width = (int)fmin(*width, available / 2 / (vectors * sizeof(scalar) * (double)most(s->space.local, 1)));
    return RITZ_OK;
}

/* ---- When a factorization is the cheaper way. A clock would make the answer differ from run to run. ---- */

static int64_t as_iterations(const linear_solver *s, double seconds)
{
    const attempt *a = &s->attempts[s->current];
    const double products = (a->precond == PRECOND_AMG    ? 4
                             : a->precond == PRECOND_ILU0 ? 2
                                                          : 1) *
                            (a->method == &bicgstab_method ? 2 : 1);
    const double entries = (double)matrix_total_entries(&s->system.host);
    const tuning *t = s->space.backend->tuning;
    const double each = t->product_latency + t->product_seconds_an_entry * entries * t->bytes_a_second /
                                                 machine_bytes_rate(row_space_machine(&s->space));
    return (int64_t)fmin(seconds / (products * each), 1e15);
}

int64_t setup_ordering_cost(const linear_solver *s)
{
    const double seconds = factor_ordering_seconds(row_space_machine(&s->space), (double)s->space.global,
                                                   (double)matrix_total_entries(&s->system.host));
    return most(LEAST_PATIENCE, as_iterations(s, seconds));
}

ritz_status setup_factor_cost(linear_solver *s, int columns, int64_t *iterations)
{
    const machine m = row_space_machine(&s->space);
    bool fits = false;
    factor_cost cost = {0};
    ritz_status status = prepare_direct(s);
    if (status == RITZ_OK)
        status = direct_estimate(s->direct, &fits, &cost);
    *iterations = fits ? as_iterations(s, factor_seconds(m, &cost) + factor_solve_seconds(m, &cost, columns))
                       : INT64_MAX;
    return status == RITZ_NO_MEMORY && !s->space.group ? RITZ_OK : status;
}

/* Without the nodes' coordinates, AMG takes hundreds of iterations on a meshed structure. */
static ritz_status weigh_structure(linear_solver *s)
{
    int64_t cost = INT64_MAX;
    if (!setup_has_fallback(s) || s->attempts[0].precond != PRECOND_AMG ||
        s->options.precond != RITZ_PRECOND_AUTO || s->options.coordinates || s->options.max_iterations > 0 ||
        !system_is_meshed_structure(&s->system))
        return RITZ_OK;
    WITH_INTERRUPT(wants_stop, s);
    TRY(forget_if_interrupted(s, setup_factor_cost(s, 1, &cost)));
    s->is_direct_first = cost < STRUCTURE_ITERATIONS;
    s->current = s->is_direct_first ? s->attempt_count - 1 : 0;
    return RITZ_OK;
}

ritz_status setup_weigh_columns(linear_solver *s, int columns, int64_t iterations, int *replaced)
{
    const int last = s->attempt_count - 1;
    int64_t cost = INT64_MAX;
    if (!setup_has_fallback(s) || s->current == last || s->user_precond ||
        s->options.precond != RITZ_PRECOND_AUTO || columns * iterations < SURE_GAIN * setup_ordering_cost(s))
        return RITZ_OK;
    TRY(setup_factor_cost(s, columns, &cost));
    if (cost > columns * iterations / SURE_GAIN)
        return RITZ_OK;
    setup_note(s, "A factorization took over after the first right-hand side, since there are so many.");
    *replaced = s->current;
    s->current = last;
    return RITZ_OK;
}

/* ---- Making and updating a solver ---- */

static ritz_status take_user_precond(scope *memory, linear_solver *s)
{
    const matrix *m = s->options.preconditioner;
    if (m->kind == MATRIX_CALLBACK)
        return operator_from_callback(memory, m, 1, &s->user_precond);
    resident_matrix *resident = NULL;
    TRY(resident_create(memory, s->space.backend, m, &resident));
    return operator_from_resident(memory, resident, &s->user_precond);
}

ritz_status linear_solver_create(scope *memory, backend *b, const matrix *a,
                                 const ritz_solve_options *options, linear_solver **result)
{
    linear_solver *s = *result = NEW_ZEROS(memory, linear_solver, 1);
    TRY(memory->status);
    scope **const children[] = {&s->system_memory, &s->precond_memory, &s->direct_memory,
                                &s->iteration_memory};
    for (int i = 0; i < LENGTH(children); i++)
        *children[i] = scope_child(memory);
    TRY(memory->status);
    s->options = *options;
    s->space = row_space_of(b, a);
    setup_enter(s, "prepare");
    TRY(system_create(s->system_memory, &s->space, a, options, &s->system));
    if (options->preconditioner)
        TRY(take_user_precond(memory, s));
    plan(s);
    if (!s->interrupted)
        TRY(weigh_structure(s));
    return s->interrupted ? RITZ_OK : setup_attempt(s);
}

static ritz_status refresh(linear_solver *s, const matrix *a)
{
    const bool has_parts = s->precond || s->direct;
    const bool was_exact = s->system.host.symmetric;
    const bool was_symmetric = has_parts && system_is_symmetric(&s->system);
    const int64_t entries = matrix_total_entries(&s->system.host);
    scope_close(s->system_memory);
    TRY(system_create(s->system_memory, &s->space, a, &s->options, &s->system));
    plan(s);
    if (has_parts &&
        (a->borrowed /* whose pattern was not compared */ ||
         system_is_symmetric(&s->system) != was_symmetric || s->system.host.symmetric != was_exact ||
         matrix_total_entries(&s->system.host) != entries)) {
        s->precond = NULL;
        s->direct = NULL;
    }
    if (s->precond &&
        (s->precond_kind != s->attempts[0].precond ||
         team_agree(s->space.group, precond_refresh(s->precond, s->system.resident)) != RITZ_OK))
        s->precond = NULL; /* it is built anew, which reports a failure that lasts */
    if (s->direct)
        TRY(direct_refresh(s->direct, &s->system));
    TRY(weigh_structure(s));
    return setup_attempt(s);
}

ritz_status linear_solver_update(linear_solver *s, const matrix *a)
{
    if (s->is_void)
        return FAIL(RITZ_BAD_INPUT, "an earlier update of this solver failed");
    if (!matrix_same_pattern(a, s->system.given))
        return FAIL(RITZ_BAD_INPUT,
                    "the solver was set up for another pattern, of %" PRId64 " rows and %" PRId64 " entries",
                    s->system.given->rows, matrix_entries(s->system.given));
    ritz_solve_options checked = s->options;
    checked.coordinates = NULL; /* the order has not changed, and across ranks they are this rank's by now */
    TRY(linear_check_request(a, &checked));
    s->note_count = 0;
    setup_enter(s, "prepare");
    const ritz_status status = refresh(s, a);
    s->is_void = status != RITZ_OK;
    return status;
}

ritz_status linear_solver_factorization(const linear_solver *s, ritz_factorization *about)
{
    if (s->is_void || s->iteration.method != &refinement_method)
        return FAIL(RITZ_BAD_INPUT, "the solver holds no factorization");
    *about = direct_describe(s->direct);
    return RITZ_OK;
}
