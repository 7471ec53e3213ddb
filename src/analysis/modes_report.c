#include <inttypes.h>
#include <string.h>

#include "analysis/modes.h"
#include "backend/csr.h"
#include "backend/outline.h"
#include "base/arithmetic.h"

enum { DEFAULT_COUNT = 10 };

static double value_of(double hertz)
{
    return copysign(2 * M_PI * hertz * 2 * M_PI * hertz, hertz);
}

static bool starts_at_zero(const ritz_eig_options *asked)
{
    return asked->which == RITZ_INTERVAL && asked->low == 0;
}

static bool has_directions(const structure *t)
{
    bool any = false;
    for (int64_t i = 0; t->labels && i < t->order; i++)
        any |= t->labels[i].direction >= 1 && t->labels[i].direction <= RITZ_DIRECTIONS;
    return any && t->mass->kind != MATRIX_CALLBACK;
}

/* An unknown without mass adds no mode. */
static ritz_status count_by_default(const matrix *mass, int64_t *wanted)
{
    int64_t count = 0;
    for (int64_t i = 0; i < mass->rows && count < DEFAULT_COUNT; i++)
        count += mass->kind == MATRIX_CALLBACK || matrix_entry(mass, i, i) != 0;
    TRY(team_count(matrix_team(mass), &count));
    *wanted = most(least(count, DEFAULT_COUNT), 1);
    return RITZ_OK;
}

ritz_status modes_translate(const structure *t, const ritz_eig_options *asked, ritz_eig_options *solver)
{
    if (asked->vectors_out)
        return FAIL(RITZ_BAD_INPUT, "the shapes of modes come in the result, so `vectors_out` must be null");
    *solver = *asked;
    solver->values_only = asked->values_only && !has_directions(t);
    if (asked->count == 0)
        TRY(count_by_default(t->mass, &solver->count));
    if (asked->which != RITZ_INTERVAL)
        return RITZ_OK;
    solver->high = value_of(asked->high);
    solver->low = starts_at_zero(asked) ? -solver->high : value_of(asked->low);
    if (!(asked->low <= asked->high))
        return FAIL(RITZ_BAD_INPUT, "the band from %g to %g Hz runs backwards", asked->low, asked->high);
    return RITZ_OK;
}

static view shapes_of(const structure *t, const ritz_eig_result *solved, int64_t skipped)
{
    return view_part(view_packed(solved->vectors, t->mass->rows, solved->count), 0, t->mass->rows, skipped,
                     solved->count - skipped);
}

/* `solved` has the vectors of the free unknowns, and `shown` its values from `skipped` on. */
static ritz_status expand_shapes(const structure *t, const ritz_eig_result *solved, int64_t skipped,
                                 ritz_eig_result *shown)
{
    LOCAL_SCOPE(temporary);
    backend *b = t->home;
    if (!shown->vectors || (solved->order == t->order && skipped == 0))
        return RITZ_OK;
    const view free_shapes = shapes_of(t, solved, skipped);
    double *shapes = NEW_ON(b, t->result, double, t->rows * shown->count);
    int32_t *rows = NEW(&temporary, int32_t, free_shapes.rows);
    TRY(t->result->status);
    TRY(temporary.status);
    for (int32_t i = 0, free_row = 0; i < t->rows; i++)
        if (t->places[t->first + i] >= 0)
            rows[free_row++] = i;
    const int32_t *sent = backend_borrow(b, &temporary, rows, free_shapes.rows, sizeof *rows);
    TRY(temporary.status);
    TRY(expand_rows(b, free_shapes, sent, view_packed(shapes, t->rows, shown->count)));
    shown->vectors = shapes;
    return b->kernels->synchronize(b->device);
}

static void add_force(double *forces, uint8_t direction, double mass)
{
    if (direction)
        forces[direction - 1] += mass;
}

/* `directions` has that of each of the whole structure's free unknowns, from 1, or 0. */
static void push_stored(const matrix *m, const uint8_t *directions, double *forces)
{
    const uint8_t *own = directions + matrix_first_row(m);
    for (int64_t i = 0; i < m->rows; i++) {
        const matrix_row row = matrix_row_at(m, i), coupling = matrix_coupling_at(m, i);
        for (int64_t p = 0; p < row.count; p++)
            add_force(forces + i * RITZ_DIRECTIONS, own[row_column(row, p)], row.values[p]);
        for (int64_t p = 0; p < coupling.count; p++)
            add_force(forces + i * RITZ_DIRECTIONS, directions[m->share->ghosts[row_column(coupling, p)]],
                      coupling.values[p]);
    }
}

static ritz_status push_outlined(const matrix *m, const uint8_t *directions, double *forces)
{
    LOCAL_SCOPE(temporary);
    backend *b = m->outline->resident.backend;
    const int64_t count = m->rows * RITZ_DIRECTIONS;
    for (int64_t i = 0; i < m->rows; i++)
        add_force(forces + i * RITZ_DIRECTIONS, directions[i], 1);
    const double *translations = backend_borrow(b, &temporary, forces, count, sizeof *forces);
    const view pushed = view_create(b, &temporary, m->rows, RITZ_DIRECTIONS);
    TRY(temporary.status);
    TRY(resident_multiply(&m->outline->resident, PRODUCT_PLAIN,
                          view_packed(translations, m->rows, RITZ_DIRECTIONS), pushed));
    return KERNEL(b, download, pushed.data, forces, (size_t)count * sizeof *forces);
}

/* M r for the three unit translations r of the free unknowns, and rᵀM r. The forces start at zero. */
static ritz_status find_inertia(const structure *t, double *forces, double *totals)
{
    const matrix *m = t->mass;
    uint8_t *directions = NEW_ZEROS(t->memory, uint8_t, matrix_total_rows(m));
    TRY(t->memory->status);
    for (int64_t i = 0; i < t->order; i++)
        if (t->places[i] >= 0 && t->labels[i].direction >= 1 && t->labels[i].direction <= RITZ_DIRECTIONS)
            directions[t->places[i]] = (uint8_t)t->labels[i].direction;
    if (m->outline)
        TRY(push_outlined(m, directions, forces));
    else
        push_stored(m, directions, forces);
    const uint8_t *own = directions + matrix_first_row(m);
    for (int64_t i = 0; i < m->rows; i++)
        if (own[i])
            totals[own[i] - 1] += forces[i * RITZ_DIRECTIONS + own[i] - 1];
    return team_sum(matrix_team(m), totals, RITZ_DIRECTIONS);
}

/* The factors start at zero. */
static ritz_status project_forces(backend *b, view shapes, const double *forces, double *factors)
{
    LOCAL_SCOPE(temporary);
    if (shapes.rows == 0 || shapes.columns == 0)
        return RITZ_OK;
    const double *sent = backend_borrow(b, &temporary, forces, shapes.rows * RITZ_DIRECTIONS, sizeof *forces);
    const view found = view_create(b, &temporary, shapes.columns, RITZ_DIRECTIONS);
    TRY(temporary.status);
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, shapes, AS_IS, view_packed(sent, shapes.rows, RITZ_DIRECTIONS), 0,
               found));
    return KERNEL(b, download, found.data, factors, (size_t)(found.rows * found.columns) * sizeof *factors);
}

static ritz_status participate(const structure *t, view shapes, ritz_modes_result *result)
{
    const int64_t count = shapes.columns * RITZ_DIRECTIONS;
    double *forces = NEW_ZEROS(t->memory, double, shapes.rows * RITZ_DIRECTIONS);
    double *factors = NEW_ZEROS(t->result, double, count), *masses = NEW(t->result, double, count);
    TRY(t->memory->status);
    TRY(t->result->status);
    TRY(find_inertia(t, forces, result->total_mass));
    TRY(project_forces(t->home, shapes, forces, factors));
    TRY(team_sum(matrix_team(t->mass), factors, count));
    for (int64_t p = 0; p < count; p++)
        masses[p] = factors[p] * factors[p];
    result->participation = factors;
    result->effective_mass = masses;
    return RITZ_OK;
}

static ritz_status add_notes(structure *t, const ritz_eig_options *asked, const ritz_modes_result *result,
                             ritz_eig_result *shown)
{
    if (result->first_rigid > 0)
        TRY(STRUCTURE_NOTE(t,
                           "Values that are negative beyond rounding: %" PRId64
                           ". The structure is unstable, or K is not its stiffness.",
                           result->first_rigid));
    if (asked->which == RITZ_SMALLEST && result->rigid_body_modes == shown->count && shown->count > 0 &&
        shown->count < matrix_total_rows(t->stiffness))
        TRY(STRUCTURE_NOTE(t,
                           "Every value is zero to rounding; ask for more modes to reach the elastic ones."));
    const char **notes = NEW(t->result, const char *, t->note_count + shown->note_count);
    TRY(t->result->status);
    for (int i = 0; i < t->note_count + shown->note_count; i++)
        notes[i] = i < t->note_count ? t->notes[i] : shown->notes[i - t->note_count];
    shown->notes = notes;
    shown->note_count += t->note_count;
    return RITZ_OK;
}

static void skip_values(ritz_eig_result *r, int64_t skipped)
{
    if (skipped == 0)
        return;
    r->count -= skipped;
    r->values += skipped;
    r->rounding_bounds += skipped;
    r->residuals = r->residuals ? r->residuals + skipped : NULL;
}

ritz_status modes_report(structure *t, const ritz_eig_options *asked, const ritz_eig_result *solved,
                         ritz_modes_result *result)
{
    ritz_eig_result *shown = NEW(t->result, ritz_eig_result, 1);
    double *frequencies = NEW(t->result, double, solved->count);
    ritz_label *labels = t->labels ? NEW(t->result, ritz_label, t->order) : NULL;
    TRY(t->result->status);
    *shown = *solved;
    shown->order = t->order;
    shown->vectors = asked->values_only ? NULL : solved->vectors;
    *result = (ritz_modes_result){
        .eig = shown, .frequencies = frequencies, .fixed_count = t->order - solved->order};
    result->labels = labels ? memcpy(labels, t->labels, (size_t)t->order * sizeof *labels) : NULL;
    TRY(modes_count_rigid(t->stiffness, solved, &result->first_rigid, &result->rigid_body_modes));
    /* A band from 0 was widened only to catch the rigid-body modes. */
    const int64_t skipped = starts_at_zero(asked) ? result->first_rigid : 0;
    skip_values(shown, skipped);
    TRY(add_notes(t, asked, result, shown));
    result->first_rigid -= skipped;
    for (int64_t i = 0; i < shown->count; i++)
        frequencies[i] = (shown->values[i] < 0 ? -1 : 1) * sqrt(fabs(shown->values[i])) / (2 * M_PI);
    TRY(expand_shapes(t, solved, skipped, shown));
    return has_directions(t) && (solved->vectors || solved->count == 0)
               ? participate(t, shapes_of(t, solved, skipped), result)
               : RITZ_OK;
}
