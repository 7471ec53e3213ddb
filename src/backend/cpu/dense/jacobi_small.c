#include "backend/cpu/dense/jacobi_small.h"

#include "backend/kernels/jacobi_tiles.h"
#include "base/arithmetic.h"

void small_start(small_matrix *s, int order)
{
    s->order = order;
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            s->vectors[i][j] = i == j;
}

/* Rutishauser's form. A cosine that rounds to 1 would lengthen the vectors a little with every small turn. */
static void turn_rows(int order, double sine, double half_tangent, double *restrict x, double *restrict y)
{
#pragma omp simd
    for (int j = 0; j < order; j++) {
        const double first = x[j], second = y[j];
        x[j] = first - sine * (second + half_tangent * first);
        y[j] = second + sine * (first - half_tangent * second);
    }
}

/* By the smaller angle that clears the entry, with no square that can overflow. */
static bool turn(small_matrix *s, jacobi_threshold threshold, int p, int q)
{
    const double a = s->a[p][p], b = s->a[p][q], d = s->a[q][q], half_gap = d / 2 - a / 2;
    if (!(fabs(b) > threshold.absolute && fabs(b) > threshold.relative * sqrt(fabs(a)) * sqrt(fabs(d))))
        return false;
    const double tangent = b / (half_gap + copysign(hypot(half_gap, b), half_gap));
    const double secant = sqrt(1 + tangent * tangent), sine = tangent / secant;
    turn_rows(s->order, sine, tangent / (1 + secant), s->a[p], s->a[q]);
    turn_rows(s->order, sine, tangent / (1 + secant), s->vectors[p], s->vectors[q]);
    s->a[p][p] = a - tangent * b;
    s->a[q][q] = d + tangent * b;
    s->a[p][q] = s->a[q][p] = 0;
    for (int i = 0; i < s->order; i++)
        s->a[i][q] = s->a[q][i];
    return true;
}

bool small_sweep(small_matrix *s, int border, jacobi_threshold threshold)
{
    bool turned = false;
    for (int p = 0; p < s->order && (border == 0 || p < border); p++) {
        for (int q = border ? border : p + 1; q < s->order; q++)
            turned |= turn(s, threshold, p, q);
        /* The turns of row p read no other part of its column, which can therefore wait. */
        for (int i = 0; i < s->order; i++)
            s->a[i][p] = s->a[p][i];
    }
    return turned;
}

void small_sort(const small_matrix *s, bool by_size, int32_t *origins)
{
    double diagonal[JACOBI_PAIR];
    for (int i = 0; i < s->order; i++) {
        diagonal[i] = s->a[i][i];
        origins[i] = i;
    }
    for (int i = 0; i < s->order; i++) {
        int rank = 0;
        for (int j = 0; j < s->order; j++)
            rank += comes_before(by_size, diagonal, j, i);
        origins[rank] = i;
    }
}
