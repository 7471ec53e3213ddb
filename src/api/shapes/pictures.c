#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/shapes/shapes.h"
#include "io/io.h"

enum { MOST_PICTURES = 6 };

/* A complex shape is drawn at the instant of its widest swing. */
static void take_real_part(int64_t count, double *motions)
{
    double along = 0, across = 0;
    for (int64_t i = 0; i < count; i++) {
        along += motions[2 * i] * motions[2 * i] - motions[2 * i + 1] * motions[2 * i + 1];
        across += 2 * motions[2 * i] * motions[2 * i + 1];
    }
    const double phase = atan2(across, along) / 2, cosine = cos(phase), sine = sin(phase);
    for (int64_t i = 0; i < count; i++)
        motions[i] = cosine * motions[2 * i] + sine * motions[2 * i + 1];
}

static double largest_of(int64_t count, const double *x, int64_t stride)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(x[i * stride]));
    return largest;
}

/* Then the motions are only rounding, as on the axis of a beam that twists. */
static bool leaves_nodes_at_rest(const ritz_shapes *s, int64_t mode, int64_t count, const double *motions)
{
    const int64_t parts = 1 + s->is_complex;
    return largest_of(count, motions, 1) <
           1e-6 * largest_of(s->order, s->vectors + mode * parts, s->count * parts);
}

static ritz_status picture_of(scope *s, const shapes_report *r, const mesh *surface, int64_t mode,
                              plot_panel *panel)
{
    const int64_t count = 3 * surface->arrays.node_count;
    double *motions = NEW(s, double, count * (1 + r->shapes.is_complex));
    const char *title = scope_format(s, "Mode %" PRId64 ": %.5g%s", mode + 1, r->shown[mode], r->unit);
    TRY(s->status);
    TRY(ritz_mesh_motions(r->mesh, &r->shapes, mode, motions));
    if (r->shapes.is_complex)
        take_real_part(count, motions);
    if (leaves_nodes_at_rest(&r->shapes, mode, count, motions)) {
        memset(motions, 0, (size_t)count * sizeof *motions);
        title = scope_format(s, "%s (sections turn, nodes stay)", title);
    }
    *panel = (plot_panel){.title = title, .surface = &surface->arrays, .motions = motions};
    return s->status;
}

ritz_status shapes_draw(const shapes_report *r, const char *path)
{
    LOCAL_SCOPE(temporary);
    plot_panel panels[MOST_PICTURES + MOST_CHARTS];
    mesh *surface = NULL;
    int count = 0;
    size_t bytes = 0;
    if (r->mesh && r->shapes.vectors)
        TRY(mesh_surface(&temporary, r->mesh, &surface));
    for (int64_t mode = r->first_drawn; surface && mode < r->shapes.count && count < MOST_PICTURES; mode++)
        TRY(picture_of(&temporary, r, surface, mode, &panels[count++]));
    for (int i = 0; i < r->chart_count; i++)
        panels[count++] = r->charts[i];
    char *text = plot_render(r->title, panels, count, &bytes);
    const ritz_status status =
        text ? io_write_text(text, (int64_t)bytes, path) : FAIL(RITZ_NO_MEMORY, "out of memory for a plot");
    free(text);
    return status;
}
