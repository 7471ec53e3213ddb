#include <inttypes.h>
#include <stdio.h>

#include "plots.h"

static plot_panel spectrum_panel(const ritz_eig_result *r)
{
    if (r->imaginary)
        return (plot_panel){.title = "Spectrum",
                            .x = {.label = "real part"},
                            .y = {.label = "imaginary part"},
                            .series = {{.count = r->count, .x = r->values, .y = r->imaginary}}};
    const bool spans_decades = r->count > 0 && r->values[0] > r->rounding_bounds[0] && r->values[0] > 0 &&
                               r->values[r->count - 1] > 1e3 * r->values[0];
    return (plot_panel){.title = "Spectrum",
                        .x = {.label = "number", .whole = true},
                        .y = {.label = "eigenvalue", .log = spans_decades},
                        .series = {{.count = r->count, .y = r->values}}};
}

int plot_eig(const ritz_eig_result *r, const char *path)
{
    const plot_panel panels[] = {spectrum_panel(r),
                                 {.title = "Residuals",
                                  .x = {.label = "number", .whole = true},
                                  .y = {.label = "‖Kx − λMx‖ / (|λ| ‖Mx‖)", .log = true},
                                  .series = {{.count = r->count, .y = r->residuals}}}};
    char title[96];
    snprintf(title, sizeof title, "%" PRId64 " of %" PRId64 " eigenvalues%s", r->count, r->order,
             r->converged ? "" : " (not converged)");
    return plot_write(path, title, panels, r->residuals ? 2 : 1);
}
