#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "api/context.h"
#include "base/arithmetic.h"
#include "io/io.h"

enum { FURTHER_MODES = 12 };

typedef struct {
    ritz_modes_result visible;
    scope owned;
} owned_modes;

typedef struct {
    ritz_buckle_result visible;
    ritz_eig_result shown;
    scope owned;
} owned_buckling;

ritz_modes_options ritz_modes_defaults(void)
{
    ritz_modes_options options = {.solver = ritz_eig_defaults()};
    options.solver.count = 0;
    return options;
}

/* A deck that nobody has asked for may be of another kind, so a failure to read that is only noted. */
static ritz_status find_mesh(structure *t, const char *matrix_path, const ritz_modes_options *o,
                             const mesh **m)
{
    const char *path = o->mesh_path;
    mesh *read = NULL;
    *m = o->mesh;
    if (!*m && !path && matrix_path)
        TRY(io_find_deck(t->memory, matrix_path, &path));
    if (!*m && path && strcmp(path, "none") != 0) {
        const ritz_status status = io_read_mesh(t->result, path, &read);
        if (status == RITZ_BAD_INPUT && !o->mesh_path && !o->needs_mesh)
            return STRUCTURE_NOTE(t, "The deck beside K was not used. %s.", status_message());
        TRY(status);
        *m = read;
    }
    if (!*m && o->needs_mesh)
        return FAIL(RITZ_BAD_INPUT, "shapes on a mesh need its deck: name that with `mesh`");
    return *m && (*m)->unusable ? FAIL(RITZ_BAD_INPUT, "%s: %s", (*m)->name, (*m)->unusable) : RITZ_OK;
}

static ritz_status name_unknowns(structure *t, const matrix *stiffness, const ritz_modes_options *o)
{
    if (o->labels && t->order != matrix_total_rows(stiffness))
        return FAIL(RITZ_BAD_INPUT, "%s has unknowns that K lacks, and the labels given do not cover them",
                    t->second_name);
    t->labels = o->labels ? o->labels : t->labels;
    const char *path = o->labels ? NULL : o->labels_path;
    const mesh *m = NULL;
    if (!path && !t->labels && stiffness->name)
        TRY(io_find_labels(t->memory, stiffness->name, &path));
    TRY(find_mesh(t, path || t->labels || o->needs_mesh ? stiffness->name : NULL, o, &m));
    if (path) {
        ritz_label *labels = NEW(t->memory, ritz_label, t->order);
        TRY(t->memory->status);
        t->labels = labels;
        TRY(io_read_labels(path, t->order, labels));
    }
    const ritz_status status = m ? modes_place(t, m, !o->solver.values_only) : RITZ_OK;
    if (status == RITZ_BAD_INPUT && !o->mesh && !o->mesh_path)
        return FAIL(status, "%s. With `mesh` none, the matrices are solved without it", status_message());
    TRY(status);
    return modes_keep_labels(t);
}

static ritz_status find_held(const structure *t, const ritz_modes_options *o)
{
    if (o->fixed_count != 0)
        REQUIRE(o->fixed);
    for (int64_t i = 0; i < o->fixed_count; i++) {
        if (o->fixed[i] < 0 || o->fixed[i] >= t->order)
            return FAIL(RITZ_BAD_INPUT,
                        "the unknown %" PRId64 " cannot be held: there are %" PRId64 ", counted from 0",
                        o->fixed[i], t->order);
        t->held[o->fixed[i]] = true;
    }
    return o->fixed_path ? io_read_held(o->fixed_path, t->order, t->labels, t->held) : RITZ_OK;
}

static void free_solution(void *owner, void *solution)
{
    (void)owner;
    ritz_eig_result_free(solution);
}

static ritz_status pose(structure *t, ritz_context *context, const matrix *stiffness, const matrix *mass,
                        const ritz_modes_options *o, ritz_eig_options *solver)
{
    if (!stiffness || !mass)
        return FAIL(RITZ_BAD_INPUT, "`%s` is null", stiffness ? t->second_property : "stiffness");
    t->damping = o->solver.damping;
    const matrix *given[] = {stiffness,
                             mass,
                             t->damping,
                             o->solver.preconditioner,
                             o->solver.mass_inverse,
                             o->solver.shifted_inverse};
    for (int i = 0; i < LENGTH(given); i++) {
        TRY(context_check_matrix(context, given[i]));
        if (given[i])
            TRY(context_check_real(given[i], "an analysis of a structure"));
    }
    if (t->damping && context->team)
        return FAIL(RITZ_BAD_INPUT, "damped modes are found only in one process, not across ranks");

    if (context->team && o->solver.vectors_memory == RITZ_DEVICE_MEMORY)
        return FAIL(RITZ_BAD_INPUT, "across ranks, the shapes of modes come in host memory");
    if (context_needs_gpu(stiffness) ||
        context_needs_gpu(mass)) /* their kernels need it to be the current one */
        TRY(context_backend(context, RITZ_DEVICE_MEMORY, &t->home));
    TRY(context_backend(context, o->solver.vectors_memory, &t->home));
    TRY(modes_match(t, stiffness, mass));
    TRY(name_unknowns(t, stiffness, o));
    TRY(find_held(t, o));
    TRY(modes_hold(t, o->solver.mirror));
    return modes_translate(t, &o->solver, solver);
}

static ritz_status prepare_modes(structure *t, const ritz_modes_options *o, ritz_eig_options *solver)
{
    TRY(modes_check_pair(t));
    if (!t->damping)
        TRY(modes_weigh(t));
    return o->mass_fraction != 0 ? modes_load(t, o->mass_fraction, o->solver.count > 0, solver) : RITZ_OK;
}

static ritz_status examine(const structure *t, const ritz_eig_result *solved, export_facts *facts)
{
    TRY(modes_precision(t->stiffness, t->printed_digits[0], &facts->stiffness));
    TRY(modes_precision(t->mass, t->printed_digits[1], &facts->mass));
    for (int64_t i = 0; i < solved->count; i++)
        if (modes_may_be_zero(facts, solved, i))
            return modes_find_floating(t, facts);
    return RITZ_OK;
}

/* If even the last value may be zero, only higher ones can tell rigid-body modes from unresolved ones. Where
 * there are none to be had, the values in hand must do. */
static ritz_status look_further(const structure *t, ritz_context *context, ritz_eig_options solver,
                                const export_facts *facts, const ritz_eig_result **values,
                                ritz_status *outcome)
{
    const ritz_eig_result *solved = *values;
    ritz_eig_result *wider = NULL;
    if (!solved->converged || solved->count == 0 || solved->count == solved->order ||
        !modes_may_be_zero(facts, solved, solved->count - 1))
        return RITZ_OK;
    solver.which = RITZ_SMALLEST;
    solver.count = least(solved->count + FURTHER_MODES, solved->order);
    solver.values_only = true;
    solver.loads = solver.start = NULL;
    const profile first = context->profile;
    const ritz_status status = ritz_eig(context, t->stiffness, t->mass, &solver, &wider);
    for (int i = 0; i < first.count; i++)
        profile_add(&context->profile, first.rows[i].name, first.rows[i].is_kernel, first.rows[i].seconds);
    TRY(scope_adopt(t->memory, free_solution, NULL, wider));
    if (status == RITZ_INTERRUPTED)
        *outcome = status;
    else if (status != RITZ_NOT_CONVERGED && status != RITZ_BAD_INPUT && status != RITZ_NO_MEMORY)
        TRY(status);
    if (wider && wider->converged &&
        fabs(wider->values[0] - solved->values[0]) <=
            modes_uncertainty(facts, wider, 0) + 100 * wider->rounding_bounds[0])
        *values = wider;
    return RITZ_OK;
}

static ritz_status report(structure *t, const ritz_modes_options *asked, const export_facts *facts,
                          const ritz_eig_result *solved, const ritz_eig_result *wider, owned_modes **modes)
{
    *modes = NEW(t->result, owned_modes, 1);
    TRY(t->result->status);
    return modes_report(t, asked, facts, solved, wider, &(*modes)->visible);
}

static ritz_status solve_damped(structure *t, ritz_context *context, const ritz_eig_options *asked,
                                ritz_eig_options solver, ritz_modes_result **result)
{
    const int64_t wanted = solver.count;
    ritz_eig_result *solved = NULL;
    owned_modes *modes = NEW(t->result, owned_modes, 1);
    TRY(t->result->status);
    TRY(damped_translate(t, asked, &solver));
    const ritz_status status = ritz_eig(context, t->stiffness, t->mass, &solver, &solved);
    if (!solved)
        return status;
    TRY(scope_adopt(t->result, free_solution, NULL, solved));
    TRY(damped_report(t, &context->cpu, asked, wanted, solved, &modes->visible));
    modes->owned = scope_move(t->result);
    *result = &modes->visible;
    if (status != RITZ_NOT_CONVERGED)
        return status;
    return FAIL(status,
                "%" PRId64 " of %" PRId64 " damped modes have converged, and lower ones may have been missed",
                modes->visible.eig->count, wanted);
}

ritz_status ritz_modes(ritz_context *context, const ritz_matrix *stiffness, const ritz_matrix *mass,
                       const ritz_modes_options *options, ritz_modes_result **result)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    ENTER_LIBRARY(context);
    const ritz_modes_options o = options ? *options : ritz_modes_defaults();
    TRY(CHECK_RESERVED(o));
    structure t = {.memory = &temporary, .result = &owned, .second_name = "M", .second_property = "mass"};
    owned_modes *modes = NULL;
    ritz_eig_options solver;
    ritz_eig_result *solved = NULL;
    TRY(team_settle(context->team, pose(&t, context, stiffness, mass, &o, &solver)));
    TRY(team_settle(context->team, prepare_modes(&t, &o, &solver)));
    if (t.damping)
        return solve_damped(&t, context, &o.solver, solver, result);
    ritz_status status = ritz_eig(context, t.stiffness, t.mass, &solver, &solved);
    if (!solved)
        return t.seem_swapped && status == RITZ_BAD_INPUT
                   ? FAIL(status, "%s. " SWAPPED_NOTE, status_message())
                   : status;
    export_facts facts = {0};
    const ritz_eig_result *wider = solved;
    TRY(team_settle(context->team, scope_adopt(&owned, free_solution, NULL, solved)));
    TRY(team_settle(context->team, examine(&t, solved, &facts)));
    TRY(team_settle(context->team, look_further(&t, context, solver, &facts, &wider, &status)));
    TRY(team_settle(context->team, report(&t, &o, &facts, solved, wider, &modes)));
    modes->owned = scope_move(&owned);
    *result = &modes->visible;
    return status;
}

void ritz_modes_result_free(ritz_modes_result *result)
{
    if (result)
        scope_close(&((owned_modes *)result)->owned);
}

static ritz_status report_buckling(const structure *t, const ritz_eig_result *solved, owned_buckling *r)
{
    double *factors = NEW(t->result, double, solved->count);
    TRY(t->result->status);
    for (int64_t i = 0; i < solved->count; i++) {
        if (!(solved->values[i] < -solved->rounding_bounds[i]))
            return FAIL(RITZ_BAD_INPUT,
                        "only %" PRId64 " load factors are positive and finite beyond rounding", i);
        factors[i] = -1 / solved->values[i];
    }
    r->shown = *solved;
    r->shown.order = t->order;
    r->visible =
        (ritz_buckle_result){&r->shown, factors, t->order - solved->order, t->labels, t->placement.mesh};
    TRY(modes_expand_shapes(t, solved, 0, &r->shown));
    return modes_join_notes(t, &r->shown);
}

/* The solver knows K as its mass. */
static ritz_status solve_buckling(const structure *t, ritz_context *context, const ritz_eig_options *solver,
                                  ritz_eig_result **solved)
{
    matrix stiffness = *t->stiffness, geometric = *t->mass;
    stiffness.name = stiffness.name ? stiffness.name : "K";
    geometric.name = geometric.name ? geometric.name : "KG";
    const ritz_status status = ritz_eig(context, &geometric, &stiffness, solver, solved);
    if (status == RITZ_BAD_INPUT && strstr(status_message(), "a product with the matrix is not finite"))
        return FAIL(status, "%s is singular to rounding, as when a beam has thousands of elements",
                    stiffness.name);
    if (status == RITZ_BAD_INPUT && strstr(status_message(), "not positive definite"))
        return FAIL(status,
                    "%s, so the structure is loose or unstable before it is loaded: hold it. Far too many "
                    "elements along a beam do that too",
                    status_message());
    return status;
}

ritz_status ritz_buckle(ritz_context *context, const ritz_matrix *stiffness,
                        const ritz_matrix *geometric_stiffness, const ritz_modes_options *options,
                        ritz_buckle_result **result)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(stiffness);
    REQUIRE(geometric_stiffness);
    TRY(matrix_check_whole(stiffness));
    ENTER_LIBRARY(context);
    ritz_modes_options o = options ? *options : ritz_modes_defaults();
    TRY(CHECK_RESERVED(o));
    if (o.solver.which != RITZ_SMALLEST || o.solver.damping || o.mass_fraction != 0 ||
        !matrix_has_entries(stiffness) || !matrix_has_entries(geometric_stiffness))
        return FAIL(RITZ_BAD_INPUT, "buckling finds the lowest load factors, takes no damping or share of "
                                    "the mass, and needs the entries of K and KG");
    o.solver.count += o.solver.count == 0;
    structure t = {.memory = &temporary,
                   .result = &owned,
                   .second_name = "KG",
                   .second_property = "geometric stiffness"};
    owned_buckling *r = NEW(&owned, owned_buckling, 1);
    ritz_eig_options solver;
    ritz_eig_result *solved = NULL;
    TRY(owned.status);
    TRY(pose(&t, context, stiffness, geometric_stiffness, &o, &solver));
    solver.definite_mass = true;
    solver.values_only = o.solver.values_only;
    TRY(buckling_check_count(&context->cpu, &t, solver.count));
    const ritz_status status = solve_buckling(&t, context, &solver, &solved);
    if (!solved)
        return status;
    TRY(scope_adopt(&owned, free_solution, NULL, solved));
    TRY(report_buckling(&t, solved, r));
    r->owned = scope_move(&owned);
    *result = &r->visible;
    return status;
}

void ritz_buckle_result_free(ritz_buckle_result *result)
{
    if (result)
        scope_close(&((owned_buckling *)result)->owned);
}
