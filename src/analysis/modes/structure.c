#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/summary.h"

/* What Abaqus puts on the diagonal of a constrained unknown. */
static const double abaqus_penalty = 1e36;

/* Adds rows and columns of zeros at the end. */
static ritz_status widen(scope *s, int64_t order, const matrix **a)
{
    LOCAL_SCOPE(temporary);
    const int64_t present = matrix_total_rows(*a);
    if (present == order)
        return RITZ_OK;
    int32_t *places = NEW(&temporary, int32_t, present);
    TRY(temporary.status);
    for (int32_t i = 0; i < present; i++)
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
    const int64_t in_k = matrix_total_rows(k), in_m = matrix_total_rows(m);
    if (in_k == in_m && memcmp(k->labels, m->labels, (size_t)in_k * sizeof *k->labels) == 0)
        return RITZ_OK;
    const labelled_row *sorted = labels_sorted(&temporary, in_k, k->labels);
    int32_t *places = NEW(&temporary, int32_t, in_m);
    ritz_label *labels = NEW(t->memory, ritz_label, in_k + in_m);
    TRY(temporary.status);
    TRY(t->memory->status);
    t->labels = memcpy(labels, k->labels, (size_t)in_k * sizeof *labels);
    for (int64_t i = 0; i < in_m; i++) {
        const labelled_row *found =
            bsearch(&m->labels[i], sorted, (size_t)in_k, sizeof *sorted, label_compare);
        if (!found)
            labels[t->order++] = m->labels[i];
        places[i] = (int32_t)(found ? found->row : t->order - 1);
    }
    if (t->order == in_k + in_m)
        return FAIL(RITZ_BAD_INPUT, "%s and %s have no node and direction in common", name_or(k, "K"),
                    name_or(m, t->second_name));
    matrix *moved = NULL;
    TRY(matrix_renumber(t->memory, m, t->order, places, t->order, places, &moved));
    t->mass = moved;
    if (t->order > in_k)
        TRY(STRUCTURE_NOTE(t, "Unknowns that have %s but no stiffness, and so move freely: %" PRId64 ".",
                           t->second_property, t->order - in_k));
    int64_t translations = 0; /* the other unknowns are often without mass */
    for (int64_t i = 0; i < t->order + in_m; i++)
        translations += i < t->order ? is_translation(labels[i].direction)
                                     : -is_translation(m->labels[i - t->order].direction);
    if (translations > 0)
        TRY(STRUCTURE_NOTE(t, "%s lists %" PRId64 " of the %" PRId64 " unknowns; the others have no %s.",
                           t->second_name, in_m, t->order, t->second_property));
    return widen(t->memory, t->order, &t->stiffness);
}

/* An export lists only the unknowns that have a damper. */
static ritz_status match_damping(structure *t)
{
    LOCAL_SCOPE(temporary);
    TRY(summary_create(t->memory, &t->damping));
    TRY(summary_complete(&t->damping));
    const matrix *c = t->damping;
    const bool is_labelled = c->labels && t->labels;
    if (c->rows != c->columns ||
        (!is_labelled && c->rows != t->order && !(c->is_open_ended && c->rows < t->order)))
        return FAIL(RITZ_BAD_INPUT,
                    "the sizes differ: K has %" PRId64 " unknowns, and %s is %" PRId64 " x %" PRId64,
                    t->order, name_or(c, "C"), c->rows, c->columns);
    if (!is_labelled ||
        (c->rows == t->order && memcmp(t->labels, c->labels, (size_t)c->rows * sizeof *c->labels) == 0))
        return widen(t->memory, t->order, &t->damping);
    const labelled_row *sorted = labels_sorted(&temporary, t->order, t->labels);
    int32_t *places = NEW(&temporary, int32_t, c->rows);
    TRY(temporary.status);
    for (int64_t i = 0; i < c->rows; i++) {
        const labelled_row *found =
            bsearch(&c->labels[i], sorted, (size_t)t->order, sizeof *sorted, label_compare);
        if (!found)
            return FAIL(RITZ_BAD_INPUT,
                        "%s has node %" PRId64 ", direction %" PRId64 ", which neither K nor M has",
                        name_or(c, "C"), c->labels[i].node, c->labels[i].direction);
        places[i] = (int32_t)found->row;
    }
    matrix *moved = NULL;
    TRY(matrix_renumber(t->memory, c, t->order, places, t->order, places, &moved));
    t->damping = moved;
    return RITZ_OK;
}

ritz_status modes_match(structure *t, const matrix *stiffness, const matrix *mass)
{
    t->stiffness = stiffness;
    t->mass = mass;
    t->printed_digits[0] = stiffness->printed_digits;
    t->printed_digits[1] = mass->printed_digits;
    t->order = matrix_total_rows(stiffness);
    t->labels = stiffness->labels ? stiffness->labels : mass->labels;
    const bool are_square = matrix_total_rows(stiffness) == matrix_total_columns(stiffness) &&
                            matrix_total_rows(mass) == matrix_total_columns(mass);
    if (are_square && stiffness->labels && mass->labels) {
        TRY(match_labels(t));
    } else if (are_square && mass->is_open_ended && matrix_total_rows(mass) < t->order) {
        TRY(STRUCTURE_NOTE(t, "%s ends with row %" PRId64 " of %" PRId64 "; the other unknowns have no %s.",
                           t->second_name, matrix_total_rows(mass), t->order, t->second_property));
        TRY(widen(t->memory, t->order, &t->mass));
    }
    if (!are_square || matrix_total_rows(t->mass) != t->order || t->order == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "the sizes must be square, equal and not 0, but %s is %" PRId64 " x %" PRId64
                    ", and %s is %" PRId64 " x %" PRId64,
                    name_or(stiffness, "K"), matrix_total_rows(stiffness), matrix_total_columns(stiffness),
                    name_or(mass, t->second_name), matrix_total_rows(mass), matrix_total_columns(mass));
    if (t->damping)
        TRY(match_damping(t));
    TRY(summary_create(t->memory, &t->stiffness));
    TRY(summary_create(t->memory, &t->mass));
    t->first = matrix_first_row(t->stiffness);
    t->rows = t->stiffness->rows;
    t->held = NEW_ZEROS(t->result, bool, t->order);
    t->places = NEW(t->memory, int32_t, t->order);
    TRY(t->result->status);
    return t->memory->status;
}

/* Each process has seen only its own rows. */
static ritz_status share_held(const structure *t)
{
    LOCAL_SCOPE(temporary);
    double *marks = NEW(&temporary, double, t->order);
    TRY(temporary.status);
    for (int64_t i = 0; i < t->order; i++)
        marks[i] = t->held[i];
    TRY(team_max(matrix_team(t->stiffness), marks, t->order));
    for (int64_t i = 0; i < t->order; i++)
        t->held[i] = marks[i] > 0;
    return RITZ_OK;
}

/* Left in, they would count towards the mass that can move, and give modes of their own. */
static ritz_status hold_penalties(structure *t)
{
    int64_t count = 0;
    const int64_t rows =
        t->stiffness->kind != MATRIX_CALLBACK && t->mass->kind != MATRIX_CALLBACK ? t->rows : 0;
#pragma omp parallel for reduction(+ : count) if (rows > ROWS_FOR_A_TEAM)
    for (int64_t i = 0; i < rows; i++) {
        if (matrix_entry(t->stiffness, i, i) == abaqus_penalty) {
            t->held[t->first + i] = true;
            count++;
        }
    }
    TRY(team_count(matrix_team(t->stiffness), &count));
    if (count > 0 && t->stiffness->share)
        TRY(share_held(t));
    return count == 0
               ? RITZ_OK
               : STRUCTURE_NOTE(
                     t, "Unknowns that were held, since K has 1e36 on their diagonal: %" PRId64 ".", count);
}

static ritz_status reduce(const structure *t, int64_t free_count, bool mirror, const matrix **a)
{
    const bool needs_symmetry = !t->damping;
    if (free_count == t->order && !mirror)
        return RITZ_OK;
    if ((*a)->kind == MATRIX_CALLBACK)
        return free_count == t->order ? RITZ_OK
                                      : FAIL(RITZ_BAD_INPUT, "the unknowns of a callback cannot be held");
    if ((*a)->summary && (*a)->summary->symmetry != SYMMETRY_NONE)
        return free_count < t->order ? summary_keep(t->memory, free_count, t->places, a) : RITZ_OK;
    TRY(summary_complete(a));
    const symmetry found = symmetry_examine(*a);
    if (found.kind == SYMMETRY_NONE &&
        needs_symmetry) /* here, while the rows still have the file's numbers */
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
    TRY(reduce(t, free_count, mirror, &t->mass));
    if (t->damping)
        TRY(reduce(t, free_count, mirror, &t->damping));
    return t->mass->share ? t->mass->share->calls->align(t->memory, t->stiffness, &t->mass) : RITZ_OK;
}

/* CalculiX expands a node of a shell or a beam into several, and gives them all its label. */
static ritz_status number_repeats(structure *t)
{
    LOCAL_SCOPE(temporary);
    const labelled_row *sorted = labels_sorted(&temporary, t->order, t->labels);
    int32_t *seen = NEW_ZEROS(&temporary, int32_t, t->order), *numbers = NEW(t->result, int32_t, t->order);
    TRY(temporary.status);
    TRY(t->result->status);
    for (int64_t p = 0, group = 0; p < t->order; p++) {
        group = label_compare(sorted + group, sorted + p) == 0 ? group : p;
        numbers[sorted[p].row] = (int32_t)group;
    }
    for (int64_t i = 0; i < t->order; i++) {
        numbers[i] = ++seen[numbers[i]];
        t->occurrences = numbers[i] > 1 ? numbers : t->occurrences;
    }
    return RITZ_OK;
}

ritz_status modes_keep_labels(structure *t)
{
    if (!t->labels)
        return RITZ_OK;
    ritz_label *labels = NEW(t->result, ritz_label, t->order);
    TRY(t->result->status);
    t->labels = memcpy(labels, t->labels, (size_t)t->order * sizeof *labels);
    return number_repeats(t);
}
