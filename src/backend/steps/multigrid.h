/* Steps that build the levels of smoothed aggregation, and that enter and leave its cycle. */
#ifndef RITZ_BACKEND_STEPS_MULTIGRID_H
#define RITZ_BACKEND_STEPS_MULTIGRID_H

#include <string.h>

#include "backend/steps/csr.h"

/* The scales that turn the diagonal into ones, and the modes in the scaled unknowns. A diagonal entry not
 * above `negligible` gets `otherwise`. `signed_scale` may be null. */
typedef struct {
    csr_view a;
    double negligible, otherwise;
    double *scale, *signed_scale;
    view modes;
} find_scale_arguments;

STEP void find_scale_step(const find_scale_arguments *s, int64_t i)
{
    const double diagonal = entry_at(&s->a, i, i), root = sqrt(fabs(diagonal));
    s->scale[i] = fabs(diagonal) > s->negligible ? 1 / root : s->otherwise;
    if (s->signed_scale)
        s->signed_scale[i] = diagonal < 0 ? -s->scale[i] : s->scale[i];
    for (int64_t j = 0; j < s->modes.columns; j++)
        s->modes.data[i * s->modes.stride + j] *= root;
}

/* values = diag(left) A diag(right), where null stands for ones. They may be A's own. 2^sharing items take
 * turns along each row. */
typedef struct {
    csr_view a;
    int sharing;
    const double *left, *right;
    double *values;
} scale_matrix_arguments;

STEP void scale_matrix_step(const scale_matrix_arguments *s, int64_t item)
{
    const int64_t i = item >> s->sharing, turns = (int64_t)1 << s->sharing, end = s->a.offsets[i + 1];
    const double left = s->left ? s->left[i] : 1;
    for (int64_t p = s->a.offsets[i] + (item & (turns - 1)); p < end; p += turns)
        s->values[p] = s->a.values[p] * (s->right ? left * s->right[s->a.indices[p]] : left);
}

/* Whether row i differs from column i by more than this share, as where convection rivals diffusion. */
STEP bool is_skewed(const csr_view *a, int64_t i, double share)
{
    double difference = 0, size = 0;
    EACH_ENTRY (p, *a, i) {
        if (a->indices[p] == i)
            continue;
        const double image = entry_at(a, a->indices[p], i);
        difference += fabs(a->values[p] - image);
        size += fabs(a->values[p]) + fabs(image);
    }
    return difference > share * size;
}

/* Gershgorin's bound, as the bits of a float: those of positive floats are in the order of their values. With
 * a share, it also counts the skewed rows. */
typedef struct {
    csr_view a;
    int32_t *bits;
    double skew_share;
    int32_t *skewed;
} bound_spectrum_arguments;

STEP void bound_spectrum_step(const bound_spectrum_arguments *s, int64_t i)
{
    double sum = 0;
    EACH_ENTRY (p, s->a, i)
        sum += fabs(s->a.values[p]);
    const float rounded = (float)(sum < 1e30 ? sum : 1e30);
    int32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    shared_raise(s->bits, bits);
    if (s->skew_share > 0 && is_skewed(&s->a, i, s->skew_share))
        shared_count(s->skewed);
}

/* Items are entries. */
typedef struct {
    const double *from;
    double *to;
} square_entries_arguments;

STEP void square_entries_step(const square_entries_arguments *s, int64_t p)
{
    s->to[p] = s->from[p] * s->from[p];
}

/* With as many modes as a node has unknowns and no coordinates, each is constant in one of them. With
 * coordinates, the translations are followed by the rotations: about z in a plane, about x, y and z in space.
 * Unknowns past the translations are rotations too. */
typedef struct {
    const double *coordinates;
    int dimensions, block;
    view modes;
} rigid_modes_arguments;

STEP void rigid_modes_step(const rigid_modes_arguments *s, int64_t i)
{
    const int direction = (int)(i % s->block);
    double *row = s->modes.data + i * s->modes.stride;
    for (int j = 0; j < s->modes.columns; j++)
        row[j] = j == direction;
    if (!s->coordinates || direction >= s->dimensions)
        return;
    const double *point = s->coordinates + i / s->block * s->dimensions;
    if (s->dimensions == 2) {
        row[2] = direction == 0 ? -point[1] : point[0];
        return;
    }
    const int next = (direction + 1) % 3, last = (direction + 2) % 3;
    row[3 + next] = point[last];
    row[3 + last] = -point[next];
}

/* The rows of a node with an aggregate have an entry for each mode. `before` counts such nodes. */
typedef struct {
    const int32_t *owner;
    const int64_t *before;
    int block, modes;
    int64_t *offsets;
    int32_t *indices;
} tentative_pattern_arguments;

STEP void tentative_pattern_step(const tentative_pattern_arguments *s, int64_t node)
{
    const int length = s->before[node + 1] > s->before[node] ? s->modes : 0;
    int64_t p = s->before[node] * s->block * s->modes;
    for (int64_t i = node * s->block; i < (node + 1) * s->block; i++) {
        for (int j = 0; j < length; j++)
            s->indices[p++] = s->owner[node] * s->modes + j;
        s->offsets[i + 1] = p;
    }
    if (node == 0)
        s->offsets[0] = 0;
}

/* An item is an aggregate. Its rows of the modes are Q R: Q goes to the tentative prolongator, and R to the
 * modes of the next level. A mode that depends on the earlier ones there leaves a zero column. */
typedef struct {
    const int64_t *starts, *members;
    int block;
    view modes;
    csr_view tentative;
    double *coarse_modes;
} orthonormalize_aggregate_arguments;

STEP int64_t member_row(const orthonormalize_aggregate_arguments *s, int64_t k)
{
    return s->block == 1 ? s->members[k] : s->members[k / s->block] * s->block + k % s->block;
}

STEP double *member_entries(const orthonormalize_aggregate_arguments *s, int64_t k)
{
    return (double *)s->tentative.values + s->tentative.offsets[member_row(s, k)];
}

STEP void orthonormalize_aggregate_step(const orthonormalize_aggregate_arguments *s, int64_t item)
{
    const int width = (int)s->modes.columns;
    const int64_t first = s->starts[item] * s->block, end = s->starts[item + 1] * s->block;
    double squares[LARGEST_BLOCK] = {0};
    for (int64_t k = first; k < end; k++) {
        const double *from = s->modes.data + member_row(s, k) * s->modes.stride;
        double *to = member_entries(s, k);
        for (int j = 0; j < width; j++) {
            to[j] = from[j];
            squares[j] += from[j] * from[j];
        }
    }
    for (int column = 0; column < width; column++) {
        double dots[LARGEST_BLOCK] = {0};
        for (int64_t k = first; k < end; k++) {
            const double *row = member_entries(s, k);
            for (int j = column; j < width; j++)
                dots[j] += row[column] * row[j];
        }
        const double inverse = dots[column] > 1e-18 * squares[column] ? 1 / sqrt(dots[column]) : 0;
        for (int j = 0; j < width; j++)
            s->coarse_modes[(item * width + column) * width + j] = dots[j] *= inverse;
        for (int64_t k = first; k < end; k++) {
            double *row = member_entries(s, k);
            row[column] *= inverse;
            for (int j = column + 1; j < width; j++)
                row[j] -= dots[j] * row[column];
        }
    }
}

/* I − ωA on the pattern of `smoother`. What that leaves out of a row moves to the diagonal, weighted so that
 * the effect on the single mode stays the same. With a share, a skewed row is left as that of I. */
typedef struct {
    csr_view a, smoother;
    double omega;
    const double *mode;
    double skew_share;
} fill_smoother_arguments;

STEP void fill_smoother_step(const fill_smoother_arguments *s, int64_t i)
{
    double *values = (double *)s->smoother.values, left_out = 0;
    const double omega = s->skew_share > 0 && is_skewed(&s->a, i, s->skew_share) ? 0 : s->omega;
    int64_t p = s->a.offsets[i], diagonal = -1;
    const int64_t end = s->a.offsets[i + 1];
    EACH_ENTRY (q, s->smoother, i) {
        const int32_t j = s->smoother.indices[q];
        for (; p < end && s->a.indices[p] < j; p++)
            left_out += s->a.values[p] * s->mode[s->a.indices[p]];
        values[q] = p < end && s->a.indices[p] == j ? -omega * s->a.values[p++] : 0;
        diagonal = j == i ? q : diagonal;
    }
    for (; p < end; p++)
        left_out += s->a.values[p] * s->mode[s->a.indices[p]];
    if (diagonal >= 0)
        values[diagonal] +=
            1 - (left_out != 0 && fabs(left_out) < fabs(s->mode[i]) ? omega * left_out / s->mode[i] : 0);
}

/* The cycle works on scaled unknowns. In float32 they are also divided by a power of two near the largest,
 * whose biased exponent stays on the backend; 0 stands for no such division. */
typedef struct {
    const double *scale;
    double factor;
    view outside;
    float_type type;
    void *inside;
    int32_t *exponent;
} find_magnitude_arguments, enter_cycle_arguments, leave_cycle_arguments;

enum { EXPONENT_BIAS = 1023, FRACTION_BITS = 52 };

STEP double power_of_two(int32_t biased_exponent)
{
    const uint64_t bits = (uint64_t)biased_exponent << FRACTION_BITS;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

STEP void find_magnitude_step(const find_magnitude_arguments *s, int64_t i)
{
    const double size = fabs(s->scale[i] * s->outside.data[i * s->outside.stride]);
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    const int32_t exponent = (int32_t)(bits >> FRACTION_BITS);
    shared_raise(s->exponent, exponent < 2 * EXPONENT_BIAS ? exponent : 2 * EXPONENT_BIAS - 1);
}

STEP void enter_cycle_step(const enter_cycle_arguments *s, int64_t i)
{
    const double value = s->scale[i] * s->outside.data[i * s->outside.stride];
    if (s->type == FLOAT64)
        ((double *)s->inside)[i] = value;
    else
        ((float *)s->inside)[i] =
            (float)(*s->exponent ? value * power_of_two(2 * EXPONENT_BIAS - *s->exponent) : value);
}

STEP void leave_cycle_step(const leave_cycle_arguments *s, int64_t i)
{
    const double value =
        s->factor * (s->type == FLOAT64 ? ((double *)s->inside)[i] : ((float *)s->inside)[i]);
    s->outside.data[i * s->outside.stride] =
        s->scale[i] * (*s->exponent ? value * power_of_two(*s->exponent) : value);
}

#endif
