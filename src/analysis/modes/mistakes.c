/* Mistakes that show in the matrices themselves. */
#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "eigen/problem/notes.h"
#include "factor/factor.h"
#include "sparse/summary.h"

/* A stiffness resists no translation, so most of its rows add up to nothing, or at least all of them together
 * do. A mass has some such rows, at the corners of quadratic triangles; and its negative entries leave it a
 * tenth of its size. */
static const double cancelled = 1e-6, most_cancelled_rows = 0.35, most_stiffness_sum = 0.08,
                    least_contrast = 5;

typedef struct {
    double sum, size, trace, rows, cancelled_rows;
} matrix_sums;

/* Over the translations, or over all unknowns if those are not known. */
static ritz_status add_up(const structure *t, const matrix *a, matrix_sums *s)
{
    LOCAL_SCOPE(temporary);
    const int64_t order = matrix_total_rows(a), first = matrix_first_row(a);
    double *r = NEW(&temporary, double, order), *sums = NEW(&temporary, double, 2 * a->rows);
    uint8_t *directions = NULL;
    TRY(temporary.status);
    if (modes_have_directions(t))
        TRY(modes_directions(t, &directions));
    for (int64_t i = 0; i < order; i++)
        r[i] = !directions || directions[i];
    double *sizes = sums + a->rows;
    TRY(modes_multiply(a, PRODUCT_PLAIN, 1, r, sums));
    TRY(modes_multiply(a, PRODUCT_ABSOLUTE, 1, r, sizes));
    *s = (matrix_sums){0};
    for (int64_t i = 0; i < a->rows; i++) {
        s->trace += matrix_entry(a, i, i);
        s->sum += r[first + i] * sums[i];
        s->size += r[first + i] * sizes[i];
        s->rows += r[first + i];
        s->cancelled_rows += r[first + i] * (fabs(sums[i]) < cancelled * sizes[i]);
    }
    return team_sum(matrix_team(a), &s->sum, sizeof *s / sizeof s->sum);
}

static bool is_more_like_a_stiffness(matrix_sums a, matrix_sums other)
{
    if (other.cancelled_rows > most_cancelled_rows * other.rows)
        return false;
    const double share = fabs(a.sum) / a.size;
    const bool other_is_lumped =
        fabs(other.size - other.sum) <= cancelled * other.size && other.size <= (1 + cancelled) * other.trace;
    return a.cancelled_rows > most_cancelled_rows * a.rows || (other_is_lumped && share < 0.5) ||
           (share < most_stiffness_sum &&
            fabs(other.sum) / other.size > larger(least_contrast * share, most_stiffness_sum));
}

static ritz_status are_equal(const structure *t, bool *equal)
{
    const matrix *k = t->stiffness, *m = t->mass;
    TRY(summary_complete(&k));
    TRY(summary_complete(&m));
    *equal = k->kind == m->kind && matrix_same_pattern(k, m) &&
             memcmp(k->values, m->values, (size_t)matrix_entries(k) * sizeof *k->values) == 0;
    return team_all(matrix_team(k), equal);
}

ritz_status modes_check_pair(structure *t)
{
    matrix_sums k, m;
    bool equal = false;
    if (t->stiffness->kind == MATRIX_CALLBACK || t->mass->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    TRY(add_up(t, t->stiffness, &k));
    TRY(add_up(t, t->mass, &m));
    if (k.size == m.size && k.trace == m.trace && k.size != fabs(k.sum))
        TRY(are_equal(t, &equal));
    if (equal)
        return FAIL(RITZ_BAD_INPUT,
                    "the same matrix is given twice, as %s and as %s: the first must be the "
                    "stiffness, and the second the mass",
                    name_or(t->stiffness, "K"), name_or(t->mass, "M"));
    t->seem_swapped = is_more_like_a_stiffness(m, k);
    return t->seem_swapped ? STRUCTURE_NOTE(t, SWAPPED_NOTE) : RITZ_OK;
}

/* Only whole nodes count, since rotations often have none. */
static ritz_status note_without_mass(structure *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t first = matrix_first_row(t->mass);
    double *masses = NEW_ZEROS(&temporary, double, matrix_total_rows(t->mass));
    double *marks = NEW_ZEROS(&temporary, double, t->order);
    const labelled_row *sorted = labels_sorted(&temporary, t->order, t->labels);
    node_list nodes;
    TRY(temporary.status);
    for (int64_t i = 0; i < t->mass->rows; i++)
        masses[first + i] = fabs(matrix_entry(t->mass, i, i));
    TRY(team_sum(matrix_team(t->mass), masses, matrix_total_rows(t->mass)));
    for (int64_t start = 0, end = 0; start < t->order; start = end) {
        double mass = 0;
        for (; end < t->order && sorted[end].label.node == sorted[start].label.node; end++)
            mass += t->places[sorted[end].row] < 0 ? 0 : masses[t->places[sorted[end].row]];
        if (t->occurrences && end - start < RITZ_DIRECTIONS) /* what a support leaves of a shell's node */
            continue;
        for (const labelled_row *r = sorted + start; mass == 0 && r < sorted + end; r++)
            marks[r->row] = t->places[r->row] >= 0 && is_translation(r->label.direction);
    }
    TRY(modes_list_nodes(t, marks, &nodes));
    return nodes.count == 0
               ? RITZ_OK
               : STRUCTURE_NOTE(t,
                                "There is no mass at %s. Unless that is meant, a density is missing there.",
                                nodes.text);
}

/* A shell's rotation about its normal is such a motion, and no mistake. */
static ritz_status note_null_space(structure *t)
{
    LOCAL_SCOPE(temporary);
    const matrix *k = t->stiffness, *m = t->mass;
    bool *is_null = NEW_ZEROS(&temporary, bool, k->rows);
    double *marks = NEW_ZEROS(&temporary, double, t->order);
    matrix_sums of_k, of_m;
    node_list nodes;
    TRY(temporary.status);
    TRY(add_up(t, k, &of_k));
    TRY(add_up(t, m, &of_m));
    TRY(summary_complete(&k));
    TRY(summary_complete(&m));
    TRY(factor_null_rows(k, m, 1, fabs(of_k.trace / of_m.trace), is_null));
    for (int64_t i = 0; i < t->order; i++) {
        const placement *p = &t->placement;
        const bool is_section =
            p->mesh ? p->nodes[i] >= 0 && p->mesh->facts[p->nodes[i]].is_expanded : t->occurrences != NULL;
        marks[i] = t->places[i] >= 0 && is_null[t->places[i]] && is_translation(t->labels[i].direction) &&
                   !is_section;
    }
    TRY(modes_list_nodes(t, marks, &nodes));
    return nodes.count == 0
               ? RITZ_OK
               : STRUCTURE_NOTE(
                     t, "Some motions have neither stiffness nor mass, and are left out. They take in %s.",
                     nodes.text);
}

ritz_status modes_note_massless(structure *t, const ritz_eig_result *solved)
{
    for (int i = 0; modes_have_directions(t) && i < solved->note_count; i++) {
        if (strcmp(solved->notes[i], SINGULAR_MASS_NOTE) == 0)
            TRY(note_without_mass(t));
        else if (modes_restates(t, solved->notes[i]))
            TRY(note_null_space(t));
    }
    return RITZ_OK;
}

bool modes_restates(const structure *t, const char *note)
{
    return strcmp(note, SINGULAR_MASS_NOTE) == 0 ||
           (strncmp(note, NULL_SPACE_NOTE, strlen(NULL_SPACE_NOTE)) == 0 && modes_have_directions(t) &&
            t->stiffness->kind != MATRIX_CALLBACK && !t->stiffness->share);
}
