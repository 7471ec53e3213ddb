/* Participation factors and effective masses, from the unit rigid motions r of the free unknowns. */
#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/summary.h"

/* Of the heaviest direction's mass. Below it a direction cannot move. */
static const double negligible_mass = 1e-12;

static void add_row(product_mode mode, double entry, int width, const double *x, double *y)
{
    for (int c = 0; entry != 0 && c < width; c++)
        y[c] += mode == PRODUCT_ABSOLUTE ? fabs(entry * x[c]) : entry * x[c];
}

static void multiply_stored(const matrix *a, product_mode mode, int width, const double *x, double *y)
{
    const double *own = x + matrix_first_row(a) * width;
    memset(y, 0, (size_t)(a->rows * width) * sizeof *y);
#pragma omp parallel for schedule(static, 1024) if (a->rows > 8192)
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i), coupling = matrix_coupling_at(a, i);
        for (int64_t p = 0; p < row.count; p++)
            add_row(mode, row.values[p], width, own + row_column(row, p) * width, y + i * width);
        for (int64_t p = 0; p < coupling.count; p++)
            add_row(mode, coupling.values[p], width,
                    x + (int64_t)a->share->ghosts[row_column(coupling, p)] * width, y + i * width);
    }
}

ritz_status modes_multiply(const matrix *a, product_mode mode, int width, const double *x, double *y)
{
    LOCAL_SCOPE(temporary);
    if (!a->summary) {
        multiply_stored(a, mode, width, x, y);
        return RITZ_OK;
    }
    backend *b = a->summary->resident.backend;
    const double *sent = backend_borrow(b, &temporary, x, a->rows * width, sizeof *x);
    const view product = view_create(b, &temporary, a->rows, width);
    TRY(temporary.status);
    TRY(resident_multiply(&a->summary->resident, mode, view_packed(sent, a->rows, width), product));
    return backend_download(b, product.data, y, (size_t)(a->rows * width) * sizeof *y);
}

static double *translations_of(scope *s, int64_t order, const uint8_t *directions)
{
    double *r = NEW_ZEROS(s, double, order * RITZ_DIRECTIONS);
    for (int64_t i = 0; r && i < order; i++)
        if (directions[i])
            r[i * RITZ_DIRECTIONS + directions[i] - 1] = 1;
    return r;
}

ritz_status modes_push(const matrix *a, product_mode mode, const uint8_t *directions, double *forces)
{
    LOCAL_SCOPE(temporary);
    const double *r = translations_of(&temporary, matrix_total_rows(a), directions);
    TRY(temporary.status);
    return modes_multiply(a, mode, RITZ_DIRECTIONS, r, forces);
}

/* A row that the matrices have shown to be no translation stays at rest. */
static double *rigid_motions_of(scope *s, const structure *t, const uint8_t *directions)
{
    double *r = NEW_ZEROS(s, double, matrix_total_rows(t->mass) * COMPONENTS);
    for (int64_t i = 0; r && i < t->order; i++)
        if (t->places[i] >= 0 &&
            (!directions || directions[t->places[i]] || !is_translation(t->labels[i].direction)))
            placement_rigid_motions(&t->placement, i, r + (int64_t)t->places[i] * COMPONENTS);
    return r;
}

/* Leaves r null if the directions are unknown. A whole deck says what each unknown is. */
static ritz_status find_rigid_motions(scope *s, structure *t, const double **r)
{
    const mesh *m = t->placement.mesh;
    uint8_t *directions = NULL;
    bool are_known = true, found_rotations = false;
    if (!m || (!m->is_whole_job && !m->local_axes && m->constraint_count == 0)) {
        TRY(modes_directions(t, &directions));
        TRY(modes_check_directions(t, directions, &are_known, &found_rotations));
    }
    t->motion_count = !are_known ? 0 : m && !found_rotations ? COMPONENTS : RITZ_DIRECTIONS;
    if (are_known)
        *r = t->motion_count == COMPONENTS ? rigid_motions_of(s, t, directions)
                                           : translations_of(s, matrix_total_rows(t->mass), directions);
    return s->status;
}

ritz_status modes_weigh(structure *t)
{
    LOCAL_SCOPE(temporary);
    const matrix *m = t->mass;
    const double *r = NULL;
    if (modes_have_directions(t))
        TRY(find_rigid_motions(&temporary, t, &r));
    if (!r)
        return RITZ_OK;
    const int width = t->motion_count;
    t->forces = NEW(t->memory, double, m->rows * width);
    TRY(t->memory->status);
    TRY(modes_multiply(m, PRODUCT_PLAIN, width, r, t->forces));
    for (int64_t i = 0; i < m->rows; i++)
        for (int d = 0; d < width; d++)
            t->totals[d] += r[(matrix_first_row(m) + i) * width + d] * t->forces[i * width + d];
    return team_sum(matrix_team(m), t->totals, width);
}

/* As z is in a plane model, whose export still has the strain of the thickness. */
static bool is_held_everywhere(const mesh *m, int direction)
{
    for (int64_t node = 0; m && node < m->arrays.node_count; node++)
        if (m->facts[node].is_used && !(m->facts[node].held >> direction & 1))
            return false;
    return m && m->arrays.cell_count > 0 && !m->local_axes;
}

static bool can_move(const structure *t, int direction)
{
    if (is_held_everywhere(t->placement.mesh, direction))
        return false;
    return t->totals[direction] > negligible_mass * larger(t->totals[0], larger(t->totals[1], t->totals[2]));
}

ritz_status modes_load(const structure *t, double fraction, bool has_count, ritz_eig_options *solver)
{
    const int64_t rows = t->mass->rows, width = can_move(t, 0) + can_move(t, 1) + can_move(t, 2);
    if (!(fraction > 0 && fraction <= 1))
        return FAIL(RITZ_BAD_INPUT, "`mass_fraction` must lie above 0 and up to 1, as 0.9 does, and it is %g",
                    fraction);
    if (solver->which != RITZ_SMALLEST || t->damping)
        return FAIL(RITZ_BAD_INPUT, "`mass_fraction` cannot go with a band or with damping");
    if (width == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "`mass_fraction` needs to know which unknowns are translations along x, y and z: "
                    "give a file of `labels`, and a `mesh` if some have their own axes");
    double *loads = NEW(t->memory, double, rows * width);
    TRY(t->memory->status);
    for (int d = 0, c = 0; d < RITZ_DIRECTIONS; c += can_move(t, d++))
        for (int64_t i = 0, end = can_move(t, d) ? rows : 0; i < end; i++)
            loads[i * width + c] = t->forces[i * t->motion_count + d] / sqrt(fraction * t->totals[d]);
    solver->loads = loads;
    solver->load_count = width;
    solver->count = has_count ? least(solver->count, matrix_total_rows(t->mass)) : matrix_total_rows(t->mass);
    return RITZ_OK;
}

/* The factors start at zero. */
static ritz_status project_forces(const structure *t, view shapes, double *factors)
{
    LOCAL_SCOPE(temporary);
    backend *b = t->home;
    if (shapes.rows == 0 || shapes.columns == 0)
        return RITZ_OK;
    const double *sent =
        backend_borrow(b, &temporary, t->forces, shapes.rows * t->motion_count, sizeof *sent);
    const view found = view_create(b, &temporary, shapes.columns, t->motion_count);
    TRY(temporary.status);
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, shapes, AS_IS, view_packed(sent, shapes.rows, t->motion_count), 0,
               found));
    return backend_download(b, found.data, factors, (size_t)(found.rows * found.columns) * sizeof *factors);
}

ritz_status modes_participate(const structure *t, view shapes, ritz_modes_result *result)
{
    const int64_t count = shapes.columns * t->motion_count, part = shapes.columns * RITZ_DIRECTIONS;
    double *together = NEW_ZEROS(t->memory, double, count), *factors = NEW(t->result, double, 2 * count);
    TRY(t->memory->status);
    TRY(t->result->status);
    TRY(project_forces(t, shapes, together));
    TRY(team_sum(matrix_team(t->mass), together, count));
    for (int64_t p = 0; p < count; p++) {
        const int64_t mode = p / t->motion_count, motion = p % t->motion_count;
        const int64_t place =
            motion / RITZ_DIRECTIONS * part + mode * RITZ_DIRECTIONS + motion % RITZ_DIRECTIONS;
        factors[place] = together[p];
        factors[count + place] = together[p] * together[p];
    }
    result->participation = factors;
    result->effective_mass = factors + count;
    memcpy(result->total_mass, t->totals, sizeof result->total_mass);
    if (t->motion_count < COMPONENTS)
        return RITZ_OK;
    result->rotary_participation = factors + part;
    result->rotary_mass = factors + count + part;
    memcpy(result->total_rotary_mass, t->totals + RITZ_DIRECTIONS, sizeof result->total_rotary_mass);
    return RITZ_OK;
}

ritz_status modes_note_fraction(structure *t, double fraction, const ritz_modes_result *result)
{
    for (int d = 0; result->effective_mass && d < RITZ_DIRECTIONS; d++) {
        double sum = 0;
        for (int64_t i = 0; i < result->eig->count; i++)
            sum += result->effective_mass[i * RITZ_DIRECTIONS + d];
        if (can_move(t, d) && sum < (1 - 1e-6) * fraction * t->totals[d])
            return STRUCTURE_NOTE(t,
                                  "These %" PRId64
                                  " modes fall short of the share that was asked for: they hold "
                                  "%.4g%% of the mass along %c.",
                                  result->eig->count, 100 * sum / t->totals[d], 'x' + d);
    }
    return RITZ_OK;
}
