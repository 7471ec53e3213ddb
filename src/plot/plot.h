/* Pictures of results, as SVG. Members that are left zero mean the plain choice. For example:
 *
 *     const plot_panel panel = {.title = "Residuals",
 *                               .x = {.label = "step", .whole = true},
 *                               .y = {.label = "residual", .log = true},
 *                               .series = {{.kind = PLOT_LINE, .count = steps, .y = residuals}}};
 *     char *svg = plot_render("K.mtx", &panel, 1, &bytes);
 *
 * The command has its own copy of this folder, which therefore uses only headers of the library.
 */
#ifndef RITZ_PLOT_PLOT_H
#define RITZ_PLOT_PLOT_H

#include <stddef.h>

#include "ritz.h"

enum { PLOT_MOST_SERIES = 8, PLOT_MOST_CELLS = 256 };

typedef enum {
    PLOT_POINTS,
    PLOT_LINE,
    PLOT_STEPS, /* a line that keeps each y until the next x */
    PLOT_BARS,  /* from zero; meant for x in steps of 1 */
    PLOT_LEVEL, /* a dashed line across the panel at y[0] */
    PLOT_CELLS  /* a grid that fills the panel, row 0 at the top: y is its row-major weights, 0 for blank */
} plot_kind;

/* What is not finite is left out, and so is what a logarithmic axis cannot show. However many points there
 * are, the file stays small: those that would hide each other are merged. */
typedef struct {
    plot_kind kind;
    const char *name; /* puts it in the legend */
    int64_t count;
    const double *x; /* null means 1, 2, 3 …; ascending, unless these are points */
    const double *y;
    int64_t stride;              /* from one x or y to the next, to draw columns of a row-major array */
    const int32_t *groups;       /* colours each point or bar; grey if negative */
    int cell_rows, cell_columns; /* each up to PLOT_MOST_CELLS; `count` is their product */
} plot_series;

typedef struct {
    const char *label;
    bool log;
    bool whole;               /* ticks at whole numbers only */
    double low, high;         /* if they differ, the range; the wrong way round, they turn the axis */
    const char *const *names; /* for the ticks at 1, 2, 3 …, one for each point of the first series */
} plot_axis;

typedef struct {
    const char *title;
    plot_axis x, y;
    bool square;
    plot_series series[PLOT_MOST_SERIES]; /* each has its own colour; those with a count of 0 are skipped */
    /* In place of all but the title: a picture of a surface, as ritz_mesh_surface gives it, with each node
     * moved by three numbers on any scale. */
    const ritz_mesh_arrays *surface;
    const double *motions;
} plot_panel;

/* Two panels a row. The title may be null. The caller frees the text, which is null if memory runs out. */
char *plot_render(const char *title, const plot_panel *panels, int count, size_t *bytes);

#endif
