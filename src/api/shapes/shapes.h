/* The files of a structure's shapes. */
#ifndef RITZ_API_SHAPES_SHAPES_H
#define RITZ_API_SHAPES_SHAPES_H

#include "base/scope.h"
#include "plot/plot.h"

enum { MOST_CHARTS = 2 };

typedef struct {
    const ritz_mesh *mesh; /* may be null */
    ritz_shapes shapes;
    const int32_t *occurrences;
    const double *shown; /* the values, with the digits that hold */
    const char *unit;    /* of those */
    int64_t first_drawn;
    const char *title;
    plot_panel charts[MOST_CHARTS];
    int chart_count;
} shapes_report;

/* pictures.c: the first shapes on the mesh's surface, and the charts below them. */
ritz_status shapes_draw(const shapes_report *r, const char *path);
/* table.c: in a table, each row starts with its label. */
ritz_status shapes_tabulate(const shapes_report *r, const char *path);

#endif
