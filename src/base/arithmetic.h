/* Small helpers that C lacks. */
#ifndef RITZ_BASE_ARITHMETIC_H
#define RITZ_BASE_ARITHMETIC_H

#include <float.h>
#include <math.h>
#include <stdint.h>

/* From which on a light pass over rows is worth a team of threads. */
enum { ROWS_FOR_A_TEAM = 1 << 15 };

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* Unlike fmin and fmax, the compiler inlines these. */
static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

/* The "small multiple" of ε in every rounding floor. */
#define ROUNDING (16 * DBL_EPSILON)

#endif
