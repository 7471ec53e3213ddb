/* Steps that give the rows of a spectral embedding to groups. */
#ifndef RITZ_BACKEND_STEPS_ASSIGN_H
#define RITZ_BACKEND_STEPS_ASSIGN_H

#include "backend/steps/step.h"

/* A subgroup takes a row: its squared length, and the row scaled to unit length. */
typedef struct {
    view embedding, points;
    double *squares;
} measure_point_arguments;

STEP void measure_point_step(const measure_point_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    const double *row = view_at(s->embedding, i, 0);
    double square = 0;
    for (int64_t j = item % SUBGROUP; j < s->points.columns; j += SUBGROUP)
        square += row[j] * row[j];
    square = subgroup_sum(square);
    const double length = sqrt(square);
    for (int64_t j = item % SUBGROUP; j < s->points.columns; j += SUBGROUP)
        *view_at(s->points, i, j) = length > 0 ? row[j] / length : 0;
    if (item % SUBGROUP == 0)
        s->squares[i] = square;
}

/* A subgroup takes a tile of rows. Their squares lose those of the components, and it finds the largest left.
 */
typedef struct {
    int64_t rows, tile_rows;
    const double *components;
    double *squares, *tops;
} lessen_tile_arguments;

STEP void lessen_tile_step(const lessen_tile_arguments *s, int64_t item)
{
    const int64_t tile = item / SUBGROUP;
    double top = -INFINITY;
    for (int64_t i = tile * s->tile_rows + item % SUBGROUP; i < (tile + 1) * s->tile_rows && i < s->rows;
         i += SUBGROUP) {
        s->squares[i] -= s->components ? s->components[i] * s->components[i] : 0;
        top = greater(top, s->squares[i]);
    }
    top = subgroup_greatest(top);
    if (item % SUBGROUP == 0)
        s->tops[tile] = top;
}

/* An item is a point. It goes to the centre of the largest product + bias, or without a bias |product|. */
typedef struct {
    view products;
    const double *bias;
    int32_t *labels;
    double *fits;
    int32_t *moved;
} choose_centre_arguments;

STEP void choose_centre_step(const choose_centre_arguments *s, int64_t i)
{
    const double *products = view_at(s->products, i, 0);
    int32_t best = 0;
    double best_fit = -INFINITY;
    for (int32_t c = 0; c < s->products.columns; c++) {
        const double fit = s->bias ? products[c] + s->bias[c] : fabs(products[c]);
        if (fit > best_fit) {
            best_fit = fit;
            best = c;
        }
    }
    shared_raise(s->moved, s->labels[i] != best);
    s->labels[i] = best;
    s->fits[i] = best_fit;
}

/* A subgroup takes a tile of rows, and adds to its own row of `sums`. That holds, for each of the k groups,
 * the weighted sum of its points, its weight and its size. */
enum { GROUP_WEIGHT, GROUP_SIZE, GROUP_EXTRAS };

typedef struct {
    view points;
    int64_t tile_rows;
    const double *weights;
    const int32_t *labels;
    view sums;
} sum_groups_arguments;

STEP void sum_groups_step(const sum_groups_arguments *s, int64_t item)
{
    const int64_t tile = item / SUBGROUP, k = s->points.columns;
    for (int64_t i = tile * s->tile_rows; i < (tile + 1) * s->tile_rows && i < s->points.rows; i++) {
        const double *point = view_at(s->points, i, 0), weight = s->weights[i];
        double *sum = view_at(s->sums, tile, s->labels[i] * (k + GROUP_EXTRAS));
        for (int64_t j = item % SUBGROUP; j < k; j += SUBGROUP)
            sum[j] += weight * point[j];
        if (item % SUBGROUP == 0) {
            sum[k + GROUP_WEIGHT] += weight;
            sum[k + GROUP_SIZE]++;
        }
    }
}

#endif
