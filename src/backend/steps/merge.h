/* Steps of one level of divide and conquer. Each node of the level joins the spectra of its two halves, which
 * leaves the problem D + ρzzᵀ: the poles D are the halves' values, and the weights z the ends of their
 * vectors. secular.h solves what deflation leaves of it. The tridiagonal matrix has a norm of about 1.
 *
 * Arrays have a place for each row of the matrix, and a node uses those of its own rows. Its vectors lie in
 * those rows of an array too, from the first column on. */
#ifndef RITZ_BACKEND_STEPS_MERGE_H
#define RITZ_BACKEND_STEPS_MERGE_H

#include <float.h>

#include "backend/steps/step.h"

typedef struct {
    double value, weight;
    int32_t row; /* which vector of the halves it stands for */
} pole;

/* The base is the nearer pole, so that the distance to every pole has full relative accuracy. */
typedef struct {
    double base, offset;
    double weight; /* of the pole in the same place, recomputed from all the roots */
    double factor; /* that normalizes its vector */
} secular_root;

/* A rotation that moved the weight of one pole to the next. */
typedef struct {
    int32_t from, to;
    double cosine, sine;
} pole_turn;

typedef struct {
    int32_t kept, turns;
} deflation;

typedef struct {
    int64_t order;
    int level; /* it has 2 to this many nodes */
    const double *off_diagonal;
    double *values; /* of the halves, and in the end of the nodes; ascending in each */
    view halves;    /* their vectors */
    pole *sorted;
    pole *poles; /* those that deflation keeps, ascending, and then the others */
    pole_turn *turns;
    deflation *deflations; /* at each node's first row */
    secular_root *roots;   /* a deflated pole is its own root */
    int32_t *ranked;       /* the places of the roots, by their values */

    /* Some of each node's vectors: those of the ranks picks[first_column …], or else first_column … */
    const int32_t *picks;
    int64_t first_column;
    view mixing;  /* in terms of the halves' vectors */
    view vectors; /* multiplied out */
} merge;

typedef merge order_poles_arguments, deflate_arguments, fill_mixing_arguments, undo_deflation_arguments,
    mix_small_nodes_arguments;

typedef struct {
    int32_t first, middle, end;
} merge_node;

SHARED_FUNCTION merge_node node_at(const merge *s, int64_t index)
{
    const merge_node node = {(int32_t)(index * s->order >> s->level),
                             (int32_t)((2 * index + 1) * s->order >> (s->level + 1)),
                             (int32_t)((index + 1) * s->order >> s->level)};
    return node;
}

STEP merge_node node_of_row(const merge *s, int64_t row)
{
    return node_at(s, (((row + 1) << s->level) - 1) / s->order);
}

/* The entry that was torn out between the halves. At the lowest level one may be empty. */
STEP double node_link(const merge *s, merge_node node)
{
    return node.first < node.middle && node.middle < node.end ? s->off_diagonal[node.middle - 1] : 0;
}

STEP double node_rho(const merge *s, merge_node node)
{
    return 2 * fabs(node_link(s, node));
}

STEP void order_poles_step(const merge *s, int64_t row)
{
    const merge_node node = node_of_row(s, row);
    const bool in_first = row < node.middle;
    const double value = s->values[row];
    int32_t low = in_first ? node.middle : node.first, high = in_first ? node.end : node.middle;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (in_first ? s->values[middle] < value : s->values[middle] <= value)
            low = middle + 1;
        else
            high = middle;
    }
    const double end = scalar_real(in_first ? *view_at(s->halves, node.middle - 1, row - node.first)
                                            : *view_at(s->halves, node.middle, row - node.middle));
    const pole p = {value, (in_first || node_link(s, node) >= 0 ? M_SQRT1_2 : -M_SQRT1_2) * end,
                    (int32_t)row};
    s->sorted[row + low - node.middle] = p;
}

/* Moves all the weight of two close poles to the second. */
STEP pole_turn turn_poles(pole *from, pole *to)
{
    const double weight = sqrt(from->weight * from->weight + to->weight * to->weight);
    const pole_turn turn = {from->row, to->row, to->weight / weight, -from->weight / weight};
    const double moved = (to->value - from->value) * turn.sine * turn.sine;
    from->value += moved;
    to->value -= moved;
    to->weight = weight;
    return turn;
}

STEP void set_aside(const merge *s, pole p, int32_t place)
{
    const secular_root own = {p.value, 0, 0, 0};
    s->poles[place] = p;
    s->roots[place] = own;
}

/* An item is a node. The least tolerance keeps the squares of the secular equation within range. */
STEP void deflate_step(const merge *s, int64_t index)
{
    const merge_node node = node_at(s, index);
    const double rho = node_rho(s, node);
    const double size = greater(-s->sorted[node.first].value, s->sorted[node.end - 1].value);
    const double tolerance = 2 * DBL_EPSILON * greater(greater(size, rho), 1e-30);
    deflation made = {0, 0};
    int32_t aside = node.end;
    pole last = {0, 0, -1}, ahead = s->sorted[node.first];
    for (int32_t place = node.first; place < node.end; place++) {
        pole next = ahead;
        ahead = s->sorted[place + (place + 1 < node.end)];
        if (rho * fabs(next.weight) <= tolerance) {
            set_aside(s, next, --aside);
            continue;
        }
        const double squares = last.weight * last.weight + next.weight * next.weight;
        if (last.row >= 0 &&
            fabs((next.value - last.value) * last.weight * next.weight) <= tolerance * squares) {
            s->turns[node.first + made.turns++] = turn_poles(&last, &next);
            set_aside(s, last, --aside);
        } else if (last.row >= 0) {
            s->poles[node.first + made.kept++] = last;
        }
        last = next;
    }
    if (last.row >= 0)
        s->poles[node.first + made.kept++] = last;
    s->deflations[node.first] = made;
}

/* An item is an entry of `mixing`. */
STEP void fill_mixing_step(const merge *s, int64_t item)
{
    const int64_t place = item / s->mixing.columns, column = item % s->mixing.columns;
    const merge_node node = node_of_row(s, place);
    const int64_t rank = s->picks ? s->picks[s->first_column + column] : s->first_column + column;
    const int32_t kept_end = node.first + s->deflations[node.first].kept;
    const int32_t source = node.first + rank < node.end ? s->ranked[node.first + rank] : node.end;
    double entry = place == source;
    if (place < kept_end && source < kept_end) {
        const secular_root *root = s->roots + source;
        entry = root->factor * s->roots[place].weight / (s->poles[place].value - root->base - root->offset);
    }
    *view_at(s->mixing, s->poles[place].row, column) = entry;
}

/* Turning the mixing, and not the halves' vectors, keeps those apart. An item is a column of a node. */
STEP void undo_deflation_step(const merge *s, int64_t item)
{
    const merge_node node = node_at(s, item / s->mixing.columns);
    const int64_t column = item % s->mixing.columns;
    for (int32_t t = s->deflations[node.first].turns - 1; t >= 0; t--) {
        const pole_turn turn = s->turns[node.first + t];
        scalar *from = view_at(s->mixing, turn.from, column), *to = view_at(s->mixing, turn.to, column);
        const scalar x = *from, y = *to;
        *from = turn.cosine * x - turn.sine * y;
        *to = turn.sine * x + turn.cosine * y;
    }
}

/* For nodes too many and too small for a GEMM each. An item is an entry of `vectors`. */
STEP void mix_small_nodes_step(const merge *s, int64_t item)
{
    const int64_t row = item / s->vectors.columns, column = item % s->vectors.columns;
    const merge_node node = node_of_row(s, row);
    const int32_t first = row < node.middle ? node.first : node.middle;
    double sum = 0;
    for (int32_t p = first, end = row < node.middle ? node.middle : node.end; p < end; p++)
        sum += *view_at(s->halves, row, p - first) * *view_at(s->mixing, p, column);
    *view_at(s->vectors, row, column) = sum;
}

#endif
