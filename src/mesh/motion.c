/* From a vector of unknowns to the motion of every node. */
#include "mesh/placement.h"

enum { SWEEPS_OF_A_CYCLE = 8 };

typedef struct {
    double of[COMPONENTS];
} components;

/* Normal equations, with the right-hand side as a last column. */
typedef double small_system[COMPONENTS][COMPONENTS + 1];

static void add_constraint(const placement *p, constraint c, const components *values, small_system a)
{
    double row[COMPONENTS + 1] = {0};
    for (const term *t = p->mesh->terms + c.first; t < p->mesh->terms + c.first + c.count; t++) {
        if (t->node == c.owner && !(p->given[c.owner] >> t->component & 1))
            row[t->component] += t->weight;
        else
            row[COMPONENTS] -= t->weight * values[t->node].of[t->component];
    }
    for (int i = 0; i < COMPONENTS; i++)
        for (int j = 0; row[i] != 0 && j <= COMPONENTS; j++)
            a[i][j] += row[i] * row[j];
}

/* By least squares, since a node may be the mean of many. What its constraints leave open stays zero. */
static void follow_constraints(const placement *p, int32_t node, components *values)
{
    small_system a = {0};
    double sizes[COMPONENTS];
    bool is_solved[COMPONENTS];
    for (int32_t i = p->owned.starts[node]; i < p->owned.starts[node + 1]; i++)
        add_constraint(p, p->mesh->constraints[p->owned.items[i]], values, a);
    for (int i = 0; i < COMPONENTS; i++)
        sizes[i] = a[i][i];
    for (int k = 0; k < COMPONENTS; k++) {
        is_solved[k] = a[k][k] > 1e-12 * sizes[k];
        for (int i = 0; is_solved[k] && i < COMPONENTS; i++) {
            const double multiple = i == k ? 0 : a[i][k] / a[k][k];
            for (int j = 0; j <= COMPONENTS; j++)
                a[i][j] -= multiple * a[k][j];
        }
    }
    for (int k = 0; k < COMPONENTS; k++)
        if (is_solved[k])
            values[node].of[k] = a[k][COMPONENTS] / a[k][k];
}

static vector3 translation_of(const mesh *m, const components *values, int32_t node)
{
    const axes own = mesh_axes(m, node);
    return to_global(&own, (vector3){{values[node].of[0], values[node].of[1], values[node].of[2]}});
}

/* Each gets the mean of the whole nodes of its cells. */
static ritz_status fill_gaps(const placement *p, components *values)
{
    LOCAL_SCOPE(temporary);
    const mesh *m = p->mesh;
    vector3 *sums = NEW_ZEROS(&temporary, vector3, m->arrays.node_count);
    int64_t *counts = NEW_ZEROS(&temporary, int64_t, m->arrays.node_count);
    TRY(temporary.status);
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell++) {
        for (const int32_t *node = mesh_cell(m, cell); node < mesh_cell(m, cell + 1); node++) {
            for (const int32_t *other = mesh_cell(m, cell); p->gaps[*node] && other < mesh_cell(m, cell + 1);
                 other++) {
                sums[*node] = plus(sums[*node], !p->gaps[*other], translation_of(m, values, *other));
                counts[*node] += !p->gaps[*other];
            }
        }
    }
    for (int32_t node = 0; node < m->arrays.node_count; node++)
        for (int d = 0; counts[node] > 0 && d < 3; d++)
            if (p->gaps[node] >> d & 1)
                values[node].of[d] = dot(mesh_axes(m, node).along[d], sums[node]) / (double)counts[node];
    return RITZ_OK;
}

ritz_status placement_move(const placement *p, const double *vector, int64_t stride, double *motions,
                           int64_t motion_stride)
{
    LOCAL_SCOPE(temporary);
    const mesh *m = p->mesh;
    components *values = NEW_ZEROS(&temporary, components, m->arrays.node_count + m->generated_count);
    TRY(temporary.status);
    for (int64_t row = 0; row < p->order; row++)
        if (p->shares[row] > 0)
            values[p->nodes[row]].of[p->labels[row].direction - 1] += p->shares[row] * vector[row * stride];
    for (int sweep = 0; sweep < (p->has_cycle ? SWEEPS_OF_A_CYCLE : 1); sweep++)
        for (int32_t i = 0; i < p->owner_count; i++)
            follow_constraints(p, p->owners[i], values);
    if (p->gap_count > 0)
        TRY(fill_gaps(p, values));
    for (int32_t node = 0; node < m->arrays.node_count; node++) {
        const vector3 moved = translation_of(m, values, node);
        for (int d = 0; d < 3; d++)
            motions[(3 * (int64_t)node + d) * motion_stride] = moved.at[d];
    }
    return RITZ_OK;
}
