#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/modes.h"
#include "matrix/symmetry.h"

/* What Abaqus puts on the diagonal of a constrained unknown. */
static const double abaqus_penalty = 1e36;

static const char *name_or(const matrix *a, const char *role)
{
    return a->name ? a->name : role;
}

/* Adds rows and columns of zeros at the end. */
static ritz_status widen(scope *s, int64_t order, const matrix **a)
{
    LOCAL_SCOPE(temporary);
    if ((*a)->rows == order)
        return RITZ_OK;
    int32_t *places = NEW(&temporary, int32_t, (*a)->rows);
    TRY(temporary.status);
    for (int32_t i = 0; i < (*a)->rows; i++)
        places[i] = i;
    matrix *wider = NULL;
    TRY(matrix_renumber(s, *a, order, places, order, places, &wider));
    *a = wider;
    return RITZ_OK;
}

static ritz_status match_labels(structure *t)
{
    LOCAL_SCOPE(temporary);
    const matrix *k = t->stiffness, *m = t->mass;
    if (k->rows == m->rows && memcmp(k->labels, m->labels, (size_t)k->rows * sizeof *k->labels) == 0)
        return RITZ_OK;
    const labelled_row *sorted = labels_sorted(&temporary, k->rows, k->labels);
    int32_t *places = NEW(&temporary, int32_t, m->rows);
    ritz_label *labels = NEW(t->memory, ritz_label, k->rows + m->rows);
    TRY(temporary.status);
    TRY(t->memory->status);
    t->labels = memcpy(labels, k->labels, (size_t)k->rows * sizeof *labels);
    for (int64_t i = 0; i < m->rows; i++) {
        const labelled_row *found =
            bsearch(&m->labels[i], sorted, (size_t)k->rows, sizeof *sorted, label_compare);
        if (!found)
            labels[t->order++] = m->labels[i];
        places[i] = (int32_t)(found ? found->row : t->order - 1);
    }
    if (t->order == k->rows + m->rows)
        return FAIL(RITZ_BAD_INPUT, "%s and %s have no node and direction in common", name_or(k, "K"),
                    name_or(m, "M"));
    matrix *moved = NULL;
    TRY(matrix_renumber(t->memory, m, t->order, places, t->order, places, &moved));
    t->mass = moved;
    if (t->order > k->rows)
        TRY(STRUCTURE_NOTE(t, "Unknowns that have mass but no stiffness, and so move freely: %" PRId64 ".",
                           t->order - k->rows));
    if (t->order > m->rows)
        TRY(STRUCTURE_NOTE(t, "M lists %" PRId64 " of the %" PRId64 " unknowns; the others have no mass.",
                           m->rows, t->order));
    return widen(t->memory, t->order, &t->stiffness);
}

ritz_status modes_match(structure *t, const matrix *stiffness, const matrix *mass)
{
    t->stiffness = stiffness;
    t->mass = mass;
    t->order = stiffness->rows;
    t->labels = stiffness->labels ? stiffness->labels : mass->labels;
    const bool are_square = stiffness->rows == stiffness->columns && mass->rows == mass->columns;
    if (are_square && stiffness->labels && mass->labels) {
        TRY(match_labels(t));
    } else if (are_square && mass->is_open_ended && mass->rows < t->order) {
        TRY(STRUCTURE_NOTE(t, "M ends with row %" PRId64 " of %" PRId64 "; the other unknowns have no mass.",
                           mass->rows, t->order));
        TRY(widen(t->memory, t->order, &t->mass));
    }
    if (!are_square || t->mass->rows != t->order || t->order == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "the sizes must be square, equal and not 0, but %s is %" PRId64 " x %" PRId64
                    ", and %s is %" PRId64 " x %" PRId64,
                    name_or(stiffness, "K"), stiffness->rows, stiffness->columns, name_or(mass, "M"),
                    mass->rows, mass->columns);
    t->held = NEW_ZEROS(t->memory, bool, t->order);
    t->places = NEW(t->memory, int32_t, t->order);
    return t->memory->status;
}

/* Left in, they would count towards the mass that can move, and give modes of their own. */
static ritz_status hold_penalties(structure *t)
{
    int64_t count = 0;
    for (int64_t i = 0;
         t->stiffness->kind != MATRIX_CALLBACK && t->mass->kind != MATRIX_CALLBACK && i < t->order; i++) {
        if (matrix_entry(t->stiffness, i, i) == abaqus_penalty) {
            t->held[i] = true;
            count++;
        }
    }
    return count == 0
               ? RITZ_OK
               : STRUCTURE_NOTE(
                     t, "Unknowns that were held, since K has 1e36 on their diagonal: %" PRId64 ".", count);
}

static ritz_status reduce(const structure *t, int64_t free_count, bool mirror, const matrix **a)
{
    if (free_count == t->order && !mirror)
        return RITZ_OK;
    if ((*a)->kind == MATRIX_CALLBACK)
        return free_count == t->order ? RITZ_OK
                                      : FAIL(RITZ_BAD_INPUT, "the unknowns of a callback cannot be held");
    const symmetry found = symmetry_examine(*a);
    if (found.kind == SYMMETRY_NONE) /* here, while the rows still have the file's numbers */
        return FAIL(RITZ_BAD_INPUT,
                    "%s is not symmetric: entry (%" PRId64 ", %" PRId64
                    "), counted from 1, differs from its mirror image",
                    name_or(*a, "a matrix"), found.row + 1, found.column + 1);
    matrix *changed = NULL;
    if (mirror && found.kind == SYMMETRY_ONE_TRIANGLE) {
        TRY(symmetry_restore(t->memory, *a, 1, &changed));
        changed->name = (*a)->name;
        *a = changed;
    }
    if (free_count < t->order) {
        TRY(matrix_renumber(t->memory, *a, free_count, t->places, free_count, t->places, &changed));
        *a = changed;
    }
    return RITZ_OK;
}

ritz_status modes_hold(structure *t, bool mirror)
{
    TRY(hold_penalties(t));
    int32_t free_count = 0;
    for (int64_t i = 0; i < t->order; i++)
        t->places[i] = t->held[i] ? -1 : free_count++;
    if (free_count == 0)
        return FAIL(RITZ_BAD_INPUT, "all %" PRId64 " unknowns are held, so nothing can move", t->order);
    TRY(reduce(t, free_count, mirror, &t->stiffness));
    return reduce(t, free_count, mirror, &t->mass);
}
