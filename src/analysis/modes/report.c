#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/csr.h"

enum { DEFAULT_COUNT = 10 };

static double value_of(double hertz)
{
    return copysign(2 * M_PI * hertz * 2 * M_PI * hertz, hertz);
}

static bool starts_at_zero(const ritz_eig_options *asked)
{
    return asked->which == RITZ_INTERVAL && asked->low == 0;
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
    if (asked->start || asked->waives_completeness || asked->constraints || asked->imaginary_shift != 0)
        return FAIL(
            RITZ_BAD_INPUT,
            "`start`, `waives_completeness`, `constraints` and `imaginary_shift` serve only ritz_eig");
    *solver = *asked;
    solver->symmetric_only = true;
    solver->values_only = asked->values_only && !modes_have_directions(t);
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

ritz_status modes_expand_shapes(const structure *t, const ritz_eig_result *solved, int64_t skipped,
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
    return backend_synchronize(b);
}

/* CalculiX expands a node of a shell or a beam into several, and gives them all its label. */
static ritz_status number_repeats(const structure *t, ritz_modes_result *result)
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
        result->occurrences = numbers[i] > 1 ? numbers : result->occurrences;
    }
    return RITZ_OK;
}

ritz_status modes_report_labels(structure *t, ritz_modes_result *result)
{
    if (!t->labels)
        return RITZ_OK;
    ritz_label *labels = NEW(t->result, ritz_label, t->order);
    TRY(t->result->status);
    result->labels = memcpy(labels, t->labels, (size_t)t->order * sizeof *labels);
    TRY(number_repeats(t, result));
    if (!result->occurrences || !result->eig->vectors)
        return RITZ_OK;
    return STRUCTURE_NOTE(
        t, "Some labels are repeated among the rows of the shapes, as where a node of a shell or a beam "
           "was expanded into several. A table of the shapes numbers each occurrence.");
}

static ritz_status note_kinds(structure *t, const ritz_eig_options *asked, const export_facts *facts,
                              const ritz_modes_result *result)
{
    const ritz_eig_result *shown = result->eig;
    int64_t negative = 0, unresolved = 0;
    for (int64_t i = 0; i < shown->count; i++) {
        negative += result->kinds[i] == RITZ_MODE_ELASTIC && shown->values[i] < 0;
        unresolved += result->kinds[i] == RITZ_MODE_UNRESOLVED;
    }
    if (negative > 0)
        TRY(STRUCTURE_NOTE(t,
                           "Values that are negative beyond rounding: %" PRId64
                           ". The structure is unstable, or K is not its stiffness.",
                           negative));
    if (unresolved > 0)
        TRY(STRUCTURE_NOTE(
            t,
            "Modes that this export does not resolve: %" PRId64
            ". K has about %.0f digits, and rounding to those can move them to zero. Export it with more "
            "digits or in binary; or model thin parts with true shell or beam elements, and make stiff "
            "links softer, so that less cancels.",
            unresolved, round(-log10(facts->stiffness / 5))));
    if (asked->which == RITZ_SMALLEST && result->rigid_body_modes == shown->count && shown->count > 0 &&
        shown->count < matrix_total_rows(t->stiffness))
        TRY(STRUCTURE_NOTE(t,
                           "Every value is zero to rounding; ask for more modes to reach the elastic ones."));
    return RITZ_OK;
}

ritz_status modes_join_notes(const structure *t, ritz_eig_result *shown)
{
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
    const double **const arrays[] = {&r->values, &r->rounding_bounds, &r->mass_rounding_bounds,
                                     &r->residuals};
    r->count -= skipped;
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = *arrays[i] ? *arrays[i] + skipped : NULL;
}

static double hertz_of(double value)
{
    return (value < 0 ? -1 : 1) * sqrt(fabs(value)) / (2 * M_PI);
}

static ritz_status report_frequencies(const structure *t, const export_facts *facts,
                                      ritz_modes_result *result)
{
    const ritz_eig_result *shown = result->eig;
    double *frequencies = NEW(t->result, double, 2 * shown->count);
    TRY(t->result->status);
    double *uncertainties = frequencies + shown->count;
    for (int64_t i = 0; i < shown->count; i++) {
        const double value = shown->values[i], reach = modes_uncertainty(facts, shown, i);
        const double size = fabs(value), roots = sqrt(size) + sqrt(fabs(size - reach));
        frequencies[i] = hertz_of(value);
        /* The way towards zero is the longer one. */
        uncertainties[i] = (reach < size ? reach / roots : roots) / (2 * M_PI);
        result->rigid_body_modes += result->kinds[i] == RITZ_MODE_RIGID;
        result->first_rigid += value < 0 && !modes_may_be_zero(facts, shown, i);
    }
    result->frequencies = frequencies;
    result->uncertainties = uncertainties;
    return RITZ_OK;
}

ritz_status modes_report(structure *t, const ritz_eig_options *asked, const export_facts *facts,
                         const ritz_eig_result *solved, const ritz_eig_result *wider,
                         ritz_modes_result *result)
{
    ritz_eig_result *shown = NEW(t->result, ritz_eig_result, 1);
    ritz_mode_kind *kinds = NEW(t->result, ritz_mode_kind, wider->count);
    TRY(t->result->status);
    modes_classify(facts, wider, kinds);
    /* A band from 0 was widened only to catch the rigid-body modes. */
    int64_t skipped = 0;
    while (starts_at_zero(asked) && skipped < solved->count && solved->values[skipped] < 0 &&
           !modes_may_be_zero(facts, solved, skipped))
        skipped++;
    *shown = *solved;
    shown->order = t->order;
    shown->vectors = asked->values_only ? NULL : solved->vectors;
    skip_values(shown, skipped);
    *result =
        (ritz_modes_result){.eig = shown, .kinds = kinds + skipped, .fixed_count = t->order - solved->order};
    TRY(modes_report_labels(t, result));
    TRY(report_frequencies(t, facts, result));
    TRY(note_kinds(t, asked, facts, result));
    TRY(modes_expand_shapes(t, solved, skipped, shown));
    if (modes_have_directions(t) && (solved->vectors || solved->count == 0))
        TRY(modes_participate(t, shapes_of(t, solved, skipped), result));
    return modes_join_notes(t, shown);
}
