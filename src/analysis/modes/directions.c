/* Which unknowns are true translations.
 *
 * CalculiX labels every unknown as a translation, the rotations of rigid bodies and of the joints of beams
 * too, and the inner modes of elements. The matrices give those away: the mass of a node's true translations
 * is the same in all directions, and joins no two different ones. */
#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/summary.h"

static const double uneven_mass = 1e-3;   /* between the directions of one node */
static const double most_coupling = 2e-3; /* between different directions, as a share of the whole mass */
static const double reduced_share = 0.8; /* of uneven nodes, as in a condensed model, whose labels are true */

bool modes_have_directions(const structure *t)
{
    bool any = false;
    for (int64_t i = 0; t->labels && i < t->order; i++)
        any |= is_translation(t->labels[i].direction);
    return any && t->mass->kind != MATRIX_CALLBACK;
}

static bool is_internal(const structure *t, int64_t row)
{
    const placement *p = &t->placement;
    return p->mesh && (p->nodes[row] < 0 || p->mesh->facts[p->nodes[row]].is_rotation);
}

ritz_status modes_directions(const structure *t, uint8_t **directions)
{
    *directions = NEW_ZEROS(t->memory, uint8_t, matrix_total_rows(t->mass));
    TRY(t->memory->status);
    for (int64_t i = 0; i < t->order; i++)
        if (t->places[i] >= 0 && is_translation(t->labels[i].direction) && !is_internal(t, i))
            (*directions)[t->places[i]] = (uint8_t)t->labels[i].direction;
    return RITZ_OK;
}

/* For each free unknown of the whole structure. */
typedef struct {
    uint8_t *directions;
    double *masses, *couplings; /* on the diagonal of M, and to other directions */
    double *forces;             /* room for modes_push */
} mass_survey;

/* Returns, in `share`, the coupling of all rows against their mass. */
static ritz_status measure_couplings(const matrix *m, const mass_survey *s, double *share)
{
    const int64_t order = matrix_total_rows(m), first = matrix_first_row(m);
    double sums[2] = {0};
    memset(s->couplings, 0, (size_t)order * sizeof *s->couplings);
    TRY(modes_push(m, PRODUCT_ABSOLUTE, s->directions, s->forces));
    for (int64_t i = 0; i < m->rows; i++) {
        for (int d = 0; s->directions[first + i] && d < RITZ_DIRECTIONS; d++) {
            const bool is_own = d + 1 == s->directions[first + i];
            sums[is_own] += s->forces[i * RITZ_DIRECTIONS + d];
            s->couplings[first + i] += is_own ? 0 : s->forces[i * RITZ_DIRECTIONS + d];
        }
    }
    TRY(team_sum(matrix_team(m), sums, 2));
    *share = sums[0] > 0 ? sums[0] / (sums[0] + sums[1]) : 0;
    return team_sum(matrix_team(m), s->couplings, order);
}

/* Marks the unknowns of nodes whose mass is uneven, or that are coupled and have too few directions to show
 * it. */
static int64_t mark_suspects(const structure *t, const mass_survey *s, double *marks)
{
    int64_t count = 0;
    for (int64_t first = 0, end = 0; first < t->order; first = end) {
        double lightest = INFINITY, heaviest = 0, coupling = 0;
        int members = 0;
        for (end = first; end == first || (end < t->order && t->labels[end].node == t->labels[first].node &&
                                           t->labels[end].direction > t->labels[end - 1].direction);
             end++) {
            if (t->places[end] < 0 || !s->directions[t->places[end]])
                continue;
            lightest = smaller(lightest, s->masses[t->places[end]]);
            heaviest = larger(heaviest, s->masses[t->places[end]]);
            coupling += s->couplings[t->places[end]];
            members++;
        }
        if (heaviest - lightest <= uneven_mass * heaviest &&
            (members == RITZ_DIRECTIONS || coupling <= uneven_mass * heaviest))
            continue;
        for (int64_t i = first; i < end; i++)
            if (t->places[i] >= 0)
                marks[t->places[i]] = 1;
        count += members;
    }
    return count;
}

/* A translation strains nothing but the supports. A suspect is none if holding it still lowers the strain. */
static ritz_status drop_strained(const matrix *k, const mass_survey *s, double *marks, int64_t *dropped)
{
    const int64_t order = matrix_total_rows(k), first = matrix_first_row(k);
    TRY(modes_push(k, PRODUCT_PLAIN, s->directions, s->forces));
    for (int64_t i = 0; i < order; i++) {
        const int64_t own = i - first;
        marks[i] = marks[i] > 0 && own >= 0 && own < k->rows && s->directions[i] &&
                   2 * s->forces[own * RITZ_DIRECTIONS + s->directions[i] - 1] >= matrix_entry(k, own, own);
    }
    TRY(team_max(matrix_team(k), marks, order));
    for (int64_t i = 0; i < order; i++) {
        *dropped += marks[i] > 0;
        s->directions[i] = marks[i] > 0 ? 0 : s->directions[i];
    }
    return RITZ_OK;
}

/* The three incompatible modes of a C3D8I, and so of an S4 or a B31, have one value at all of its Gauss
 * points. Each is thus joined to the two others by just its own mass, and to the corners by 3/16 of it. */
static bool is_incompatible_mode(const matrix *m, int64_t i, const uint8_t *directions)
{
    const matrix_row parts[] = {matrix_row_at(m, i), matrix_coupling_at(m, i)};
    const double mass = matrix_entry(m, i, i);
    int equal = 0;
    for (int part = 0; part < LENGTH(parts); part++) {
        for (int64_t p = 0; p < parts[part].count; p++) {
            const int64_t column = row_column(parts[part], p), own = matrix_first_row(m);
            const double share = parts[part].values[p] / mass;
            if (directions[part ? m->share->ghosts[column] : own + column] != directions[own + i])
                continue;
            if (fabs(share - 1) < 1e-9)
                equal++;
            else if (fabs(share - 0.5) < 0.1 || fabs(share) > 1) /* as between the corners of a wedge */
                return false;
        }
    }
    return equal == 3 && mass > 0;
}

static ritz_status drop_incompatible_modes(structure *t, uint8_t *directions)
{
    LOCAL_SCOPE(temporary);
    const matrix *m = t->mass;
    const int64_t order = matrix_total_rows(m);
    double *marks = NEW_ZEROS(&temporary, double, order);
    int64_t count = 0;
    TRY(temporary.status);
    TRY(summary_complete(&m));
#pragma omp parallel for schedule(static, 1024) if (m->rows > 8192)
    for (int64_t i = 0; i < m->rows; i++)
        marks[matrix_first_row(m) + i] = is_incompatible_mode(m, i, directions);
    TRY(team_max(matrix_team(m), marks, order));
    for (int64_t i = 0; i < order; i++) {
        count += marks[i] > 0;
        directions[i] = marks[i] > 0 ? 0 : directions[i];
    }
    return count == 0 ? RITZ_OK
                      : STRUCTURE_NOTE(t,
                                       "%" PRId64 " unknowns are incompatible modes of elements, which the "
                                       "effective masses do not take as translations.",
                                       count);
}

/* CalculiX names neither rotations nor scalar points. */
static bool labels_are_true(const structure *t)
{
    for (int64_t i = 0; i < t->order; i++)
        if (!is_translation(t->labels[i].direction) && t->labels[i].direction <= 2 * RITZ_DIRECTIONS)
            return true;
    return false;
}

ritz_status modes_check_directions(structure *t, uint8_t *directions, bool *are_known, bool *found_rotations)
{
    LOCAL_SCOPE(temporary);
    const matrix *m = t->mass;
    const int64_t order = matrix_total_rows(m);
    if (labels_are_true(t) || t->stiffness->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    TRY(drop_incompatible_modes(t, directions));
    double *numbers = NEW_ZEROS(&temporary, double, 3 * order), coupling = 0;
    double *forces = NEW(&temporary, double, m->rows * RITZ_DIRECTIONS);
    TRY(temporary.status);
    const mass_survey s = {directions, numbers, numbers + order, forces};
    double *marks = numbers + 2 * order;
    for (int64_t i = 0; i < m->rows; i++)
        s.masses[matrix_first_row(m) + i] = matrix_entry(m, i, i);
    TRY(team_sum(matrix_team(m), s.masses, order));
    TRY(measure_couplings(m, &s, &coupling));
    int64_t suspects = mark_suspects(t, &s, marks), dropped = 0;
    /* Without any coupling, an uneven mass is that of a point, or of nodes that constraints have merged. */
    if (coupling == 0 || (!t->occurrences && (double)suspects > reduced_share * (double)order))
        return RITZ_OK;
    TRY(drop_strained(t->stiffness, &s, marks, &dropped));
    TRY(measure_couplings(m, &s, &coupling));
    *are_known = coupling <= most_coupling;
    *found_rotations = dropped > 0;
    if (!*are_known)
        return STRUCTURE_NOTE(
            t, "There are no effective masses: the mass matrix joins unknowns whose labels give "
               "different directions, so some are rotations or lie along local axes.");
    return dropped == 0 ? RITZ_OK
                        : STRUCTURE_NOTE(t,
                                         "%" PRId64
                                         " unknowns have the labels of translations, but act as rotations of "
                                         "rigid bodies or joints. The effective masses take them as such.",
                                         dropped);
}
