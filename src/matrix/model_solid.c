/* Linear elasticity on unit bricks. Nodes are numbered with z fastest, and the layer x = −1 is clamped.
 * A brick is named by its lowest corner, and its corner c lies at the offsets (c >> 2, c >> 1, c) & 1. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "matrix/model.h"

enum { MODULUS_SEED = 1, CORNERS = 8 };

static const double poisson_ratio = 0.3;

typedef struct {
    const int64_t *nodes;
    bool is_stiffness;
    double brick[CORNERS][CORNERS][3][3];
} mesh;

static int corner_offset(int corner, int axis)
{
    return (corner >> (2 - axis)) & 1;
}

/* ∫ ∂ᵢNₐ ∂ⱼN_b over the brick, one axis at a time. An index of −1 takes no derivative. */
static double shape_integral(int a, int i, int b, int j)
{
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double slope_a = 2 * corner_offset(a, axis) - 1, slope_b = 2 * corner_offset(b, axis) - 1;
        if (axis == i || axis == j)
            product *= (axis == i ? slope_a : 0.5) * (axis == j ? slope_b : 0.5);
        else
            product *= slope_a == slope_b ? 2 : 1; /* sixths, divided out below so that symmetry is exact */
    }
    return product / (i < 0 ? 216 : i == j ? 36 : 6);
}

static double brick_stiffness(int a, int i, int b, int j)
{
    const double lame = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio));
    const double shear = 0.5 / (1 + poisson_ratio);
    double gradients = 0;
    for (int axis = 0; axis < 3 && i == j; axis++)
        gradients += shape_integral(a, axis, b, axis);
    return lame * shape_integral(a, i, b, j) + shear * (shape_integral(a, j, b, i) + gradients);
}

static void integrate_brick(mesh *m)
{
    for (int a = 0; a < CORNERS; a++)
        for (int b = 0; b < CORNERS; b++)
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++)
                    m->brick[a][b][i][j] = m->is_stiffness ? brick_stiffness(a, i, b, j)
                                                           : (i == j) * shape_integral(a, -1, b, -1);
}

/* Sums the bricks that hold both nodes, in the same order from either node. */
static void couple(const mesh *m, const int64_t from[3], const int64_t to[3], double coupling[3][3])
{
    for (int a = 0; a < CORNERS; a++) {
        int b = 0;
        int64_t brick = 0;
        bool shared = true;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t low = from[axis] - corner_offset(a, axis), offset = to[axis] - low;
            shared &= low >= (axis == 0 ? -1 : 0) && low + 1 < m->nodes[axis] && (offset == 0 || offset == 1);
            b = 2 * b + (int)offset;
            brick = brick * m->nodes[axis] + low + 1;
        }
        if (!shared)
            continue;
        const double weight = m->is_stiffness ? 0.5 + random_uniform(MODULUS_SEED, (uint64_t)brick) : 1;
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                coupling[i][j] += weight * m->brick[a][b][i][j];
    }
}

/* Finds the box of a node's free neighbours, and returns their number. */
static int64_t locate(const mesh *m, int64_t node, int64_t at[3], int64_t low[3], int64_t high[3])
{
    int64_t neighbours = 1;
    for (int axis = 2; axis >= 0; axis--) {
        at[axis] = node % m->nodes[axis];
        node /= m->nodes[axis];
        low[axis] = most(at[axis] - 1, 0);
        high[axis] = least(at[axis] + 1, m->nodes[axis] - 1);
        neighbours *= high[axis] - low[axis] + 1;
    }
    return neighbours;
}

static void fill_node(const mesh *m, int64_t node, const int64_t offsets[3], matrix *a)
{
    int64_t at[3], low[3], high[3], to[3], filled = 0;
    locate(m, node, at, low, high);
    for (to[0] = low[0]; to[0] <= high[0]; to[0]++) {
        for (to[1] = low[1]; to[1] <= high[1]; to[1]++) {
            for (to[2] = low[2]; to[2] <= high[2]; to[2]++) {
                double coupling[3][3] = {{0}};
                couple(m, at, to, coupling);
                const int64_t other = (to[0] * m->nodes[1] + to[1]) * m->nodes[2] + to[2];
                const int per_node = m->is_stiffness ? 3 : 1;
                for (int entry = 0; entry < 3 * per_node; entry++) {
                    const int i = entry / per_node, j = m->is_stiffness ? entry % 3 : i;
                    const int64_t place = offsets[i] + filled + entry % per_node;
                    a->indices[place] = (int32_t)(3 * other + j);
                    a->values[place] = coupling[i][j];
                }
                filled += per_node;
            }
        }
    }
}

static ritz_status build(scope *s, const int64_t nodes[3], bool is_stiffness, row_range range,
                         matrix **result)
{
    if (nodes[1] < 2 || nodes[2] < 2)
        return FAIL(RITZ_BAD_INPUT, "a solid needs at least 2 nodes along y and z to hold a brick");
    mesh m = {.nodes = nodes, .is_stiffness = is_stiffness};
    integrate_brick(&m);
    const int64_t count = nodes[0] * nodes[1] * nodes[2], per_node = is_stiffness ? 3 : 1;
    const int64_t rows = range.end - range.first, first = range.first / 3;
    int64_t pairs = 0, at[3], low[3], high[3];
    TRY(memory_require(4 * 12.0 * (double)(per_node * rows), "the matrix")); /* at the least, and at once */
    for (int64_t node = 0; node < rows / 3; node++)
        pairs += locate(&m, first + node, at, low, high);
    TRY(matrix_create_sparse(s, rows, 3 * count, 3 * per_node * pairs, result));
    matrix *a = *result;
    a->offsets[0] = 0;
    for (int64_t row = 0; row < a->rows; row++)
        a->offsets[row + 1] = a->offsets[row] + per_node * locate(&m, first + row / 3, at, low, high);
#pragma omp parallel for
    for (int64_t node = 0; node < rows / 3; node++)
        fill_node(&m, first + node, a->offsets + 3 * node, a);
    return RITZ_OK;
}

ritz_status model_solid_stiffness_rows(scope *s, const int64_t nodes[3], row_range range, matrix **stiffness)
{
    TRY(build(s, nodes, true, range, stiffness));
    ritz_label *labels = NEW(s, ritz_label, (*stiffness)->columns);
    TRY(s->status);
    for (int64_t i = 0; i < (*stiffness)->columns; i++)
        labels[i] = (ritz_label){i / 3 + 1, i % 3 + 1};
    (*stiffness)->labels = labels;
    return RITZ_OK;
}

ritz_status model_solid_mass_rows(scope *s, const int64_t nodes[3], bool lumped, row_range range,
                                  matrix **mass)
{
    if (!lumped)
        return build(s, nodes, false, range, mass);
    LOCAL_SCOPE(temporary);
    matrix *consistent = NULL;
    TRY(build(&temporary, nodes, false, range, &consistent));
    double *sums = NEW_ZEROS(&temporary, double, consistent->rows);
    TRY(temporary.status);
    for (int64_t i = 0; i < consistent->rows; i++)
        for (int64_t p = consistent->offsets[i]; p < consistent->offsets[i + 1]; p++)
            sums[i] += consistent->values[p];
    TRY(matrix_create_diagonal(s, consistent->rows, sums, mass));
    (*mass)->columns = consistent->columns;
    for (int64_t i = 0; i < consistent->rows; i++)
        (*mass)->indices[i] += (int32_t)range.first;
    return RITZ_OK;
}

static row_range all_rows(const int64_t nodes[3])
{
    return (row_range){0, 3 * nodes[0] * nodes[1] * nodes[2]};
}

ritz_status model_solid_stiffness(scope *s, const int64_t nodes[3], matrix **stiffness)
{
    return model_solid_stiffness_rows(s, nodes, all_rows(nodes), stiffness);
}

ritz_status model_solid_mass(scope *s, const int64_t nodes[3], bool lumped, matrix **mass)
{
    return model_solid_mass_rows(s, nodes, lumped, all_rows(nodes), mass);
}
