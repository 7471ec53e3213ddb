#include "base/profile.h"

#include <string.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void profile_add(profile *p, const char *name, bool is_kernel, double seconds)
{
    int row = 0;
    while (row < p->count && (p->rows[row].is_kernel != is_kernel || strcmp(p->rows[row].name, name) != 0))
        row++;
    if (row == PROFILE_ROWS)
        return;
    if (row == p->count)
        p->rows[p->count++] = (ritz_timing){.name = name, .is_kernel = is_kernel};
    p->rows[row].calls++;
    p->rows[row].seconds += seconds;
}

void profile_enter(profile *p, const char *phase)
{
    const double now = clock_seconds();
    if (p->phase)
        profile_add(p, p->phase, false, now - p->phase_start);
    p->phase = phase;
    p->phase_start = now;
}
