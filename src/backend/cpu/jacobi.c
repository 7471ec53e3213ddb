#include <cblas.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/kernels_jacobi.h"

enum { SIDE = JACOBI_PAIR };

typedef double square[SIDE][SIDE];

static int pair_count(const jacobi_round *r)
{
    return (int)(r->a.rows / SIDE);
}

static jacobi_partners blocks_of(const jacobi_round *r, int pair)
{
    return jacobi_pairing(2 * pair_count(r), r->round, pair);
}

static double *upper_entry(view a, int64_t i, int64_t j)
{
    return i <= j ? a.data + i * a.stride + j : a.data + j * a.stride + i;
}

static void load(view a, jacobi_partners rows, jacobi_partners columns, square tile)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            tile[i][j] = *upper_entry(a, jacobi_row(rows, i), jacobi_row(columns, j));
}

static void store(square tile, jacobi_partners rows, jacobi_partners columns, view a)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            *upper_entry(a, jacobi_row(rows, i), jacobi_row(columns, j)) = tile[i][j];
}

static void turn_rows(jacobi_angle angle, double *restrict x, double *restrict y)
{
    for (int j = 0; j < SIDE; j++)
        jacobi_turn(angle, x + j, y + j);
}

static bool turn(square a, square rotation, int p, int q)
{
    const double tangent = jacobi_tangent(a[p][p], a[p][q], a[q][q]);
    if (tangent == 0)
        return false;
    const jacobi_angle angle = jacobi_angle_of(tangent);
    const double first = a[p][p] - tangent * a[p][q], second = a[q][q] + tangent * a[p][q];
    turn_rows(angle, a[p], a[q]);
    turn_rows(angle, rotation[p], rotation[q]);
    a[p][p] = first;
    a[q][q] = second;
    a[p][q] = a[q][p] = 0;
    for (int i = 0; i < SIDE; i++) {
        a[i][p] = a[p][i];
        a[i][q] = a[q][i];
    }
    return true;
}

static double *rotation_of(const jacobi_round *r, int pair)
{
    return r->rotations + (int64_t)pair * SIDE * SIDE;
}

static void turn_pair(const jacobi_round *r, int pair)
{
    square a, rotation;
    jacobi_outcome outcome = {0};
    load(r->a, blocks_of(r, pair), blocks_of(r, pair), a);
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            rotation[i][j] = i == j;
            outcome.squares += jacobi_counts_entry(r->round, i, j) ? a[i][j] * a[i][j] : 0;
        }
    }
    for (int p = 0; p < SIDE; p++)
        for (int q = p + 1; q < SIDE; q++)
            outcome.turns += turn(a, rotation, p, q);
    store(a, blocks_of(r, pair), blocks_of(r, pair), r->a);
    memcpy(rotation_of(r, pair), rotation, sizeof rotation);
    r->outcomes[pair] = outcome;
}

static ritz_status turn_pairs(device *d, const jacobi_round *r)
{
#pragma omp parallel for schedule(dynamic) if (pair_count(r) > 1)
    for (int pair = 0; pair < pair_count(r); pair++)
        turn_pair(r, pair);
    return RITZ_OK;
}

static void multiply(const double *left, enum CBLAS_TRANSPOSE op, const double *right, square product)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, op, SIDE, SIDE, SIDE, 1, left, SIDE, right, SIDE, 0, product[0],
                SIDE);
}

static void apply_to_matrix(const jacobi_round *r, int down, int across)
{
    square tile, half_turned;
    load(r->a, blocks_of(r, down), blocks_of(r, across), tile);
    multiply(rotation_of(r, down), CblasNoTrans, tile[0], half_turned);
    multiply(half_turned[0], CblasTrans, rotation_of(r, across), tile);
    store(tile, blocks_of(r, down), blocks_of(r, across), r->a);
}

static void apply_to_vectors(const jacobi_round *r, int down, int across)
{
    square tile, turned;
    const jacobi_partners rows = blocks_of(r, down);
    double *left = r->vectors.data + (int64_t)across * SIDE;
    for (int i = 0; i < SIDE; i++)
        memcpy(tile[i], left + jacobi_row(rows, i) * r->vectors.stride, sizeof tile[i]);
    multiply(rotation_of(r, down), CblasNoTrans, tile[0], turned);
    for (int i = 0; i < SIDE; i++)
        memcpy(left + jacobi_row(rows, i) * r->vectors.stride, turned[i], sizeof tile[i]);
}

static ritz_status apply(device *d, const jacobi_round *r)
{
    const int pairs = pair_count(r);
#pragma omp parallel for schedule(dynamic) collapse(2) if (pairs > 1)
    for (int down = 0; down < pairs; down++) {
        for (int across = 0; across < pairs; across++) {
            if (down < across && r->outcomes[down].turns + r->outcomes[across].turns > 0)
                apply_to_matrix(r, down, across);
            if (r->vectors.data && r->outcomes[down].turns > 0)
                apply_to_vectors(r, down, across);
        }
    }
    return RITZ_OK;
}

const struct jacobi_kernels cpu_jacobi_kernels = {turn_pairs, apply};
