#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/modes.h"

static plot_panel frequency_panel(const ritz_modes_result *r, const double *numbers)
{
    const int64_t rigid = r->first_rigid == 0 ? r->rigid_body_modes : 0;
    return (plot_panel){.title = "Natural frequencies",
                        .x = {.label = "mode", .whole = true},
                        .y = {.label = "frequency (Hz)"},
                        .series = {{.name = rigid ? "elastic" : NULL,
                                    .count = r->eig->count - rigid,
                                    .x = numbers + rigid,
                                    .y = r->frequencies + rigid},
                                   {.name = "rigid body", .count = rigid, .y = r->frequencies}}};
}

/* Each curve starts from nothing just before the first mode. `work` has room for the frequencies and the
 * sums. */
static plot_panel mass_panel(const ritz_modes_result *r, double *work)
{
    const int64_t points = r->eig->count + 1;
    plot_panel panel = {.title = "Cumulative effective mass",
                        .x = {.label = "frequency (Hz)"},
                        .y = {.label = "share of the free mass (%)", .low = -3, .high = 103}};
    for (int64_t i = 0; i < points; i++)
        work[i] = r->frequencies[i > 0 ? i - 1 : 0];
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

int picture_modes(const session *s, const structure_request *request, const ritz_modes_result *r)
{
    const int64_t count = r->eig->count;
    double *numbers = calloc((size_t)(count + 1) * (MOTIONS + 3), sizeof *numbers);
    if (!numbers)
        return complain(EXIT_MACHINE, "out of memory");
    double *shown = numbers + count;
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = (double)(i + 1);
        shown[i] = shown_hertz(r, i, 5);
    }
    const bool has_masses = r->effective_mass && count > 0;
    const plot_panel panels[] = {frequency_panel(r, numbers),
                                 has_masses ? mass_panel(r, shown + count) : (plot_panel){0}};
    char title[96];
    snprintf(title, sizeof title, "%" PRId64 " modes of %" PRId64 " unknowns%s", count, r->eig->order,
             r->eig->converged ? "" : " (not converged)");
    const int64_t elastic = r->first_rigid + r->rigid_body_modes;
    const structure_pictures pictures = {
        .mesh = r->mesh,
        .shapes = {.order = r->eig->order,
                   .count = count,
                   .labels = r->labels,
                   .vectors = r->eig->vectors,
                   .is_complex = r->eig->is_complex,
                   .value_name = "frequencies_hz",
                   .values = r->frequencies},
        .first_drawn = r->rigid_body_modes == MOTIONS && elastic < count ? elastic : 0, /* of a free body */
        .shown = shown,
        .unit = " Hz",
        .title = title,
        .panels = panels,
        .panel_count = 1 + has_masses};
    const int status = write_pictures(s, request, pictures);
    free(numbers);
    return status;
}
