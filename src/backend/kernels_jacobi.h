/* Kernels of block Jacobi. The matrix has an even number of blocks each way, and only its upper triangle is
 * kept. In a round every block has one partner, so the pairs can all turn at once. */
#ifndef RITZ_BACKEND_KERNELS_JACOBI_H
#define RITZ_BACKEND_KERNELS_JACOBI_H

#include <float.h>
#include <math.h>

#include "backend/kernels.h"

enum { JACOBI_BLOCK = 32, JACOBI_PAIR = 2 * JACOBI_BLOCK };

typedef struct {
    double turns; /* rotations made */
    double
        squares; /* of the entries above the diagonal that no other pair of the sweep counts, before them */
} jacobi_outcome;

typedef struct {
    view a;
    view vectors;             /* one a row; no data if none are wanted */
    double *rotations;        /* for each pair: R, packed, where its rows become R times themselves */
    jacobi_outcome *outcomes; /* for each pair */
    int round;
} jacobi_round;

typedef struct {
    int low, high;
} jacobi_partners;

/* The circle method: the last player stays, and the others move round it. `players` is even. */
SHARED_FUNCTION jacobi_partners jacobi_pairing(int players, int round, int match)
{
    const int circle = players - 1;
    const int first = (round + match) % circle,
              second = match == 0 ? circle : (round + circle - match) % circle;
    const jacobi_partners partners = {first < second ? first : second, first < second ? second : first};
    return partners;
}

/* The row of the matrix that is row `i` of a pair. */
SHARED_FUNCTION int64_t jacobi_row(jacobi_partners blocks, int i)
{
    return (int64_t)(i < JACOBI_BLOCK ? blocks.low : blocks.high) * JACOBI_BLOCK + i % JACOBI_BLOCK;
}

SHARED_FUNCTION bool jacobi_counts_entry(int round, int i, int j)
{
    return i < j && (round == 0 || i / JACOBI_BLOCK != j / JACOBI_BLOCK);
}

/* The tangent of the smaller angle that clears b in [a b; b d], with no square that can overflow. It is 0
 * where b is negligible beside its own two diagonal entries, which is what keeps a graded matrix's small
 * values. */
SHARED_FUNCTION double jacobi_tangent(double a, double b, double d)
{
    if (!(fabs(b) > DBL_EPSILON * sqrt(fabs(a)) * sqrt(fabs(d)) + DBL_MIN))
        return 0;
    const double half_gap = d / 2 - a / 2;
    return b / (half_gap + copysign(hypot(half_gap, b), half_gap));
}

typedef struct {
    double sine, half_tangent;
} jacobi_angle;

SHARED_FUNCTION jacobi_angle jacobi_angle_of(double tangent)
{
    const double secant = sqrt(1 + tangent * tangent);
    const jacobi_angle angle = {tangent / secant, tangent / (1 + secant)};
    return angle;
}

/* Rutishauser's form. A cosine that rounds to 1 would lengthen the vectors a little with every small turn. */
SHARED_FUNCTION void jacobi_turn(jacobi_angle angle, double *x, double *y)
{
    const double first = *x, second = *y;
    *x = first - angle.sine * (second + angle.half_tangent * first);
    *y = second + angle.sine * (first - angle.half_tangent * second);
}

struct jacobi_kernels {
    /* One sweep of plain rotations within each pair's diagonal block, which it updates. */
    ritz_status (*turn_pairs)(device *d, const jacobi_round *r);
    /* Applies those rotations to the rest of the matrix, and to the vectors. */
    ritz_status (*apply)(device *d, const jacobi_round *r);
};

#endif
