#include <inttypes.h>
#include <locale.h>

#include "api/context.h"
#include "api/shapes/shapes.h"
#include "io/format.h"
#include "plot/modes_shown.h"

enum { SHOWN_DIGITS = 7 };

static plot_panel frequency_panel(const ritz_modes_result *r, const double *numbers, const double *hertz)
{
    const int64_t rigid = r->first_rigid == 0 ? r->rigid_body_modes : 0;
    return (plot_panel){.title = "Natural frequencies",
                        .x = {.label = "mode", .whole = true},
                        .y = {.label = "frequency (Hz)"},
                        .series = {{.name = rigid ? "elastic" : NULL,
                                    .count = r->eig->count - rigid,
                                    .x = numbers + rigid,
                                    .y = hertz + rigid},
                                   {.name = "rigid body", .count = rigid, .y = hertz}}};
}

/* Each curve starts from nothing just before the first mode. `work` has room for the frequencies and the
 * sums. */
static plot_panel mass_panel(const ritz_modes_result *r, const double *hertz, double *work)
{
    const int64_t points = r->eig->count + 1;
    plot_panel panel = {.title = "Cumulative effective mass",
                        .x = {.label = "frequency (Hz)"},
                        .y = {.label = "share of the free mass (%)", .low = -3, .high = 103}};
    for (int64_t i = 0; i < points; i++)
        work[i] = hertz[i > 0 ? i - 1 : 0];
    for (int d = 0; d < motion_count(r); d++) {
        double *sums = work + (d + 1) * points;
        for (int64_t i = 0; i < points; i++)
            sums[i] = i > 0 ? sums[i - 1] + mass_share(r, i - 1, d) : 0;
        if (!isnan(sums[1]))
            panel.series[d] = (plot_series){
                .kind = PLOT_STEPS, .name = direction_names[d], .count = points, .x = work, .y = sums};
    }
    return panel;
}

static ritz_status write_by_ending(const shapes_report *r, const char *path)
{
    const span ending = name_split(path).ending;
    if (span_is(ending, "svg"))
        return shapes_draw(r, path);
    if (!r->shapes.vectors || (span_is(ending, "vtu") && !r->mesh))
        return FAIL(RITZ_BAD_INPUT, "%s: the result has no %s", path, r->shapes.vectors ? "mesh" : "shapes");
    return span_is(ending, "vtu") ? ritz_mesh_write(r->mesh, &r->shapes, path) : shapes_tabulate(r, path);
}

/* The caller's locale may write numbers with commas. */
static ritz_status write_report(const shapes_report *r, const char *path)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL(RITZ_NO_MEMORY, "out of memory for a locale");
    const locale_t before = uselocale(plain);
    const ritz_status status = write_by_ending(r, path);
    uselocale(before);
    freelocale(plain);
    return status;
}

static ritz_shapes shapes_of(const ritz_eig_result *eig, const ritz_label *labels, const char *name,
                             const double *values)
{
    return (ritz_shapes){.order = eig->order,
                         .count = eig->count,
                         .labels = labels,
                         .vectors = eig->vectors,
                         .is_complex = eig->is_complex,
                         .value_name = name,
                         .values = values};
}

ritz_status ritz_modes_write(const ritz_modes_result *result, const char *path)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(result);
    REQUIRE(path);
    const int64_t count = result->eig->count, elastic = result->first_rigid + result->rigid_body_modes;
    double *numbers = NEW(&temporary, double, count), *shown = NEW(&temporary, double, count);
    double *sums = NEW(&temporary, double, (count + 1) * (MOTIONS + 1));
    const char *title = scope_format(&temporary, "%" PRId64 " modes of %" PRId64 " unknowns%s%s", count,
                                     result->eig->order, result->eig->converged ? "" : " (not converged)",
                                     result->mesh ? "" : "; drawing their shapes needs a mesh");
    TRY(temporary.status);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = (double)(i + 1);
        shown[i] = shown_hertz(result, i, SHOWN_DIGITS);
    }
    const bool has_masses = result->effective_mass && count > 0,
               is_free = result->rigid_body_modes == MOTIONS;
    const shapes_report report = {
        .mesh = result->mesh,
        .shapes = shapes_of(result->eig, result->labels, "frequencies_hz", result->frequencies),
        .occurrences = result->occurrences,
        .shown = shown,
        .unit = " Hz",
        .first_drawn = is_free && elastic < count ? elastic : 0,
        .title = title,
        .charts = {frequency_panel(result, numbers, shown),
                   has_masses ? mass_panel(result, shown, sums) : (plot_panel){0}},
        .chart_count = 1 + has_masses};
    return write_report(&report, path);
}

ritz_status ritz_buckle_write(const ritz_buckle_result *result, const char *path)
{
    REQUIRE(result);
    REQUIRE(path);
    const shapes_report report = {
        .mesh = result->mesh,
        .shapes = shapes_of(result->eig, result->labels, "load_factors", result->load_factors),
        .shown = result->load_factors,
        .unit = " times the load",
        .title = "Buckling",
        .charts = {{.title = "Load factors",
                    .x = {.label = "mode", .whole = true},
                    .y = {.label = "load factor"},
                    .series = {{.count = result->eig->count, .y = result->load_factors}}}},
        .chart_count = 1};
    return write_report(&report, path);
}
