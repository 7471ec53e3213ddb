/* The numbers of modes as tables and pictures show them. */
#ifndef RITZ_PLOT_MODES_SHOWN_H
#define RITZ_PLOT_MODES_SHOWN_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ritz.h"

/* The translations, and then the rotations. */
enum { MOTIONS = 2 * RITZ_DIRECTIONS };
static const char *const direction_names[MOTIONS] = {"x", "y", "z", "rx", "ry", "rz"};

/* How many of those the result has masses for. */
static inline int motion_count(const ritz_modes_result *r)
{
    return r->rotary_mass ? MOTIONS : r->effective_mass ? RITZ_DIRECTIONS : 0;
}

/* From an array for the translations, and one for the rotations. */
static inline double motion_entry(const double *along, const double *about, int64_t mode, int direction)
{
    const double *entries = direction < RITZ_DIRECTIONS ? along : about;
    return entries ? entries[mode * RITZ_DIRECTIONS + direction % RITZ_DIRECTIONS] : NAN;
}

/* In percent of the mass that can move that way; NaN if there is none. */
static inline double mass_share(const ritz_modes_result *r, int64_t mode, int direction)
{
    const double total = motion_entry(r->total_mass, r->total_rotary_mass, 0, direction);
    return total > 0 ? 100 * motion_entry(r->effective_mass, r->rotary_mass, mode, direction) / total : NAN;
}

/* Down to the last place that is no smaller than the uncertainty. */
static inline int digits_that_hold(double value, double uncertainty, int limit)
{
    return (int)fmax(1, fmin(limit, 1 + floor(log10(fabs(value))) - ceil(log10(uncertainty))));
}

/* Without the exponent that %g would give to 1200. */
static inline double rounded_to(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static inline double shown_hertz(const ritz_modes_result *r, int64_t i, int limit)
{
    const double hertz = r->frequencies[i];
    return r->kinds[i] == RITZ_MODE_RIGID
               ? 0
               : rounded_to(hertz, digits_that_hold(hertz, r->uncertainties[i], limit));
}

#endif
