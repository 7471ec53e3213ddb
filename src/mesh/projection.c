/* The nearest point of a surface, for the nodes that are tied to it. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "mesh/mesh.h"

enum { NEWTON_STEPS = 8 };

typedef struct {
    double key; /* of the centre, along a direction to which no usual surface is normal */
    vector3 centre;
    double radius;
    const face *face;
} ball;

static const vector3 sorting_direction = {{0.48, 0.6, 0.64}};

static vector3 point_of(const mesh *m, const face *f, double u, double v)
{
    double weights[MOST_FACE_NODES];
    vector3 sum = {0};
    face_weights(f, u, v, weights);
    for (int i = 0; i < f->count; i++)
        sum = plus(sum, weights[i], mesh_point(m, f->nodes[i]));
    return sum;
}

static double clamped(double value)
{
    return fmin(fmax(value, 0), 1);
}

/* Gauss–Newton, kept within the face. Central differences are exact for these polynomials. */
static double project_on(const mesh *m, const face *f, vector3 point, projection *found)
{
    double u = 1.0 / 3, v = 1.0 / 3;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const vector3 a = minus(point_of(m, f, u + 0.5, v), point_of(m, f, u - 0.5, v));
        const vector3 b = minus(point_of(m, f, u, v + 0.5), point_of(m, f, u, v - 0.5));
        const vector3 gap = minus(point, point_of(m, f, u, v));
        const double area = dot(a, a) * dot(b, b) - dot(a, b) * dot(a, b);
        if (!(area > 0))
            break;
        u = clamped(u + (dot(gap, a) * dot(b, b) - dot(gap, b) * dot(a, b)) / area);
        v = clamped(v + (dot(gap, b) * dot(a, a) - dot(gap, a) * dot(a, b)) / area);
        const double excess = f->corners == 3 ? larger(u + v - 1, 0) / 2 : 0;
        u -= excess;
        v -= excess;
    }
    found->on = f;
    face_weights(f, u, v, found->weights);
    return norm(minus(point, point_of(m, f, u, v)));
}

static int compare_balls(const void *left, const void *right)
{
    const ball *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int32_t first_from(const ball *balls, int32_t count, double key)
{
    int32_t low = 0;
    for (int32_t high = count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (balls[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A tied node lies on the surface or near it, so only the faces whose keys are near its own are tried. */
static projection nearest(const mesh *m, const ball *balls, int32_t count, double widest, vector3 point)
{
    const double key = dot(point, sorting_direction);
    const int32_t first = first_from(balls, count, key - 2 * widest);
    const int32_t end = first_from(balls, count, key + 2 * widest);
    double distance = INFINITY;
    projection best = {0}, tried;
    for (int32_t i = first; i < end; i++) {
        const double gap = norm(minus(point, balls[i].centre)) - balls[i].radius;
        if (gap > fmin(distance, widest))
            continue;
        const double reached = project_on(m, balls[i].face, point, &tried);
        best = reached < distance ? tried : best;
        distance = fmin(distance, reached);
    }
    return best;
}

ritz_status mesh_project(const mesh *m, int32_t face_count, const face *faces, int64_t count,
                         const int32_t *nodes, projection *found)
{
    LOCAL_SCOPE(temporary);
    ball *balls = NEW(&temporary, ball, face_count);
    double widest = 0;
    TRY(temporary.status);
    for (int32_t i = 0; i < face_count; i++) {
        const double middle = faces[i].corners == 3 ? 1.0 / 3 : 0.5;
        balls[i] = (ball){.centre = point_of(m, &faces[i], middle, middle), .face = &faces[i]};
        balls[i].key = dot(balls[i].centre, sorting_direction);
        for (int k = 0; k < faces[i].count; k++)
            balls[i].radius =
                larger(balls[i].radius, norm(minus(mesh_point(m, faces[i].nodes[k]), balls[i].centre)));
        widest = larger(widest, balls[i].radius);
    }
    qsort(balls, (size_t)face_count, sizeof *balls, compare_balls);
    for (int64_t i = 0; i < count; i++)
        found[i] = nearest(m, balls, face_count, widest, mesh_point(m, nodes[i]));
    return RITZ_OK;
}
