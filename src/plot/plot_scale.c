/* The range of an axis, and its ticks. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plot/plot_parts.h"

enum { AIMED_TICKS = 6 };

static void include(plot_scale *scale, double value)
{
    const double position = scale->log ? log10(value) : value;
    if (!isfinite(position))
        return;
    scale->low = fmin(scale->low, position);
    scale->high = fmax(scale->high, position);
}

static void include_series(plot_scale *scale, const plot_series *s, bool vertical)
{
    if (s->kind == PLOT_CELLS || (s->kind == PLOT_LEVEL && !vertical))
        return;
    const double half_bar = s->kind == PLOT_BARS && !vertical ? 0.4 : 0;
    for (int64_t i = 0; i < s->count; i++) {
        include(scale, series_value(s, vertical ? s->y : s->x, i) - half_bar);
        include(scale, series_value(s, vertical ? s->y : s->x, i) + half_bar);
    }
    if (s->kind == PLOT_BARS && vertical && s->count > 0)
        include(scale, 0);
}

static void fit_range(plot_scale *scale, const plot_panel *panel, bool vertical)
{
    bool stands_on_zero = false;
    for (const plot_series *s = panel->series; s < panel->series + PLOT_MOST_SERIES; s++) {
        include_series(scale, s, vertical);
        stands_on_zero |= vertical && s->kind == PLOT_BARS && scale->low == 0 && !scale->log;
    }
    if (scale->low > scale->high)
        scale->low = scale->high = 0;
    if (scale->log) {
        scale->low = floor(scale->low - 0.02);
        scale->high = ceil(scale->high + 0.02);
        return;
    }
    const double size = fmax(fabs(scale->low), fabs(scale->high));
    double margin = 0.04 * scale->high - 0.04 * scale->low;
    if (margin <= 1e-12 * size || size < 1e-300)
        margin = size < 1e-300 ? 1 : 0.1 * size;
    scale->low = stands_on_zero ? 0 : fmax(scale->low - margin, -DBL_MAX);
    scale->high = fmin(scale->high + margin, DBL_MAX);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least))), ratio = least / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* With the digits that tell it from its neighbours, and an exponent without padding. */
static void print_tick(char *text, double value, double step, double largest)
{
    const int last = (int)floor(log10(step) + 1e-9);
    if (value == 0) {
        snprintf(text, TICK_BYTES, "0");
    } else if (largest < 1e6 && largest >= 1e-3) {
        snprintf(text, TICK_BYTES, "%.*f", last < 0 ? -last : 0, value);
    } else {
        const int first = (int)floor(log10(fabs(value)) + 1e-13);
        snprintf(text, TICK_BYTES, "%.*e", first > last ? first - last : 0, value);
        char *exponent = strchr(text, 'e');
        if (exponent)
            snprintf(exponent, (size_t)(text + TICK_BYTES - exponent), "e%ld",
                     strtol(exponent + 1, NULL, 10));
    }
}

static void place_ticks(plot_scale *scale, bool whole, bool vertical)
{
    const double low = fmin(scale->low, scale->high), high = fmax(scale->low, scale->high);
    const double largest = fmax(fabs(low), fabs(high));
    double step = round_step(high / (AIMED_TICKS + 1) - low / (AIMED_TICKS + 1));
    if (!vertical && step < 1e-5 * largest) /* long numbers need more room */
        step = round_step(2.1 * step);
    if (whole || scale->log)
        step = fmax(step, 1);
    for (int i = 0; i < MOST_TICKS && (ceil(low / step) + i) * step <= high + 1e-9 * step; i++) {
        const double position = (ceil(low / step) + i) * step;
        const double value = scale->ticks[scale->tick_count++] = scale->log ? pow(10, position) : position;
        if (scale->log)
            snprintf(scale->tick_texts[i], TICK_BYTES, low >= -3 && high <= 4 ? "%g" : "1e%g",
                     low >= -3 && high <= 4 ? value : position + 0.0);
        else
            print_tick(scale->tick_texts[i], value, step, largest);
    }
}

plot_scale scale_fit(const plot_panel *panel, bool vertical, double from, double to)
{
    const plot_axis *axis = vertical ? &panel->y : &panel->x;
    plot_scale scale = {.log = axis->log, .low = INFINITY, .high = -INFINITY, .from = from, .to = to};
    if (axis->low == axis->high) {
        fit_range(&scale, panel, vertical);
    } else {
        scale.low = axis->log ? log10(axis->low) : axis->low;
        scale.high = axis->log ? log10(axis->high) : axis->high;
    }
    if (!axis->names) {
        place_ticks(&scale, axis->whole, vertical);
        return scale;
    }
    for (int i = 0; i < panel->series[0].count && i < MOST_TICKS; i++) {
        scale.ticks[scale.tick_count++] = i + 1;
        snprintf(scale.tick_texts[i], TICK_BYTES, "%s", axis->names[i]);
    }
    return scale;
}

double scale_pixel(const plot_scale *scale, double value)
{
    const double position = scale->log ? log10(value) : value;
    /* In halves, since the range itself may overflow. */
    const double share = (position / 2 - scale->low / 2) / (scale->high / 2 - scale->low / 2);
    return isfinite(share) ? scale->from + fmax(0, fmin(share, 1)) * (scale->to - scale->from) : NAN;
}
