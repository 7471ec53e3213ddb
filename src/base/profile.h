/* Time per phase and per kernel. */
#ifndef RITZ_BASE_PROFILE_H
#define RITZ_BASE_PROFILE_H

#include "ritz.h"

enum { PROFILE_ROWS = 128 };

typedef struct {
    bool times_kernels;
    const char *phase; /* the one running, or null */
    double phase_start;
    int count;
    ritz_timing rows[PROFILE_ROWS];
} profile;

double clock_seconds(void);

/* Names are not copied. */
void profile_add(profile *p, const char *name, bool is_kernel, double seconds);

/* Ends the running phase, and starts `phase` unless that is null. */
void profile_enter(profile *p, const char *phase);

#endif
