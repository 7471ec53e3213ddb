/* The parts of the plotter. */
#ifndef RITZ_PLOT_PARTS_H
#define RITZ_PLOT_PARTS_H

#include <stdio.h>

#include "plot/plot.h"

enum { PLOT_WIDTH = 420, PLOT_HEIGHT = 300, MOST_TICKS = 24, TICK_BYTES = 32 };

/* From values to pixels, which count from the top left corner of the panel's frame. */
typedef struct {
    bool log;
    double low, high; /* the logarithms, if `log` */
    double from, to;  /* the pixels of those two */
    int tick_count;
    double ticks[MOST_TICKS];
    char tick_texts[MOST_TICKS][TICK_BYTES];
} plot_scale;

typedef struct {
    FILE *svg;
    int width;
    plot_scale x, y;
} plot_frame;

static inline double series_value(const plot_series *s, const double *values, int64_t i)
{
    return values ? values[i * (s->stride ? s->stride : 1)] : (double)(i + 1);
}

plot_scale scale_fit(const plot_panel *panel, bool vertical, double from, double to);
/* NaN for a value that the axis cannot show. */
double scale_pixel(const plot_scale *scale, double value);

const char *plot_colour(int index);
void draw_series(const plot_frame *f, const plot_series *s, int colour);

/* Into a box of that size at the origin. False if it runs out of memory. */
bool draw_shape(FILE *svg, const plot_panel *panel, int width, int height);

#endif
