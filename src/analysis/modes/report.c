#include <inttypes.h>
#include <string.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/csr.h"

/* Shapes name what is loose, so they are formed even if they are not asked for, unless they are many. */
enum { DEFAULT_COUNT = 10, MOST_UNASKED_ENTRIES = 1 << 26 };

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

/* Without the rows that are held. */
static ritz_status take_start(const structure *t, ritz_eig_options *solver)
{
    const int64_t free_count = matrix_total_rows(t->mass), width = solver->start_count;
    if (free_count == t->order || width < 1 || width > t->order)
        return RITZ_OK;
    double *start = NEW(t->memory, double, free_count * width);
    TRY(t->memory->status);
    for (int64_t i = 0; i < t->order; i++)
        if (t->places[i] >= 0)
            memcpy(start + t->places[i] * width, solver->start + i * width, (size_t)width * sizeof *start);
    solver->start = start;
    return RITZ_OK;
}

ritz_status modes_translate(const structure *t, const ritz_eig_options *asked, ritz_eig_options *solver)
{
    if (asked->vectors_out)
        return FAIL(RITZ_BAD_INPUT, "the shapes of modes come in the result, so `vectors_out` must be null");
    if (asked->loads || asked->waives_completeness || asked->constraints || asked->imaginary_shift != 0)
        return FAIL(
            RITZ_BAD_INPUT,
            "`loads`, `waives_completeness`, `constraints` and `imaginary_shift` serve only ritz_eig");
    *solver = *asked;
    solver->symmetric_only = true;
    solver->values_only = asked->values_only && !modes_have_directions(t) &&
                          (double)t->order * (double)most(asked->count, DEFAULT_COUNT) > MOST_UNASKED_ENTRIES;
    if (asked->start)
        TRY(take_start(t, solver));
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

ritz_status modes_report_labels(structure *t, ritz_modes_result *result)
{
    result->labels = t->labels;
    result->is_held = t->held;
    result->occurrences = t->occurrences;
    result->mesh = t->placement.mesh;
    if (!result->occurrences || !result->eig->vectors || result->mesh)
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
    int count = 0;
    for (int i = 0; i < t->note_count + shown->note_count; i++) {
        notes[count] = i < t->note_count ? t->notes[i] : shown->notes[i - t->note_count];
        count += !modes_restates(t, notes[count]);
    }
    shown->notes = notes;
    shown->note_count = count;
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

ritz_status modes_report(structure *t, const ritz_modes_options *options, const export_facts *facts,
                         const ritz_eig_result *solved, const ritz_eig_result *wider,
                         ritz_modes_result *result)
{
    const ritz_eig_options *asked = &options->solver;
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
    if (t->forces)
        TRY(modes_participate(t, shapes_of(t, solved, skipped), result));
    if (solved->vectors && !t->seem_swapped)
        TRY(modes_note_loose(t, facts, shapes_of(t, solved, skipped), result->kinds));
    TRY(modes_note_massless(t, solved));
    if (options->mass_fraction != 0)
        TRY(modes_note_fraction(t, options->mass_fraction, result));
    return modes_join_notes(t, shown);
}
