/* Vectors and axes in three dimensions. */
#ifndef RITZ_MESH_SPACE_H
#define RITZ_MESH_SPACE_H

#include <math.h>
#include <stdbool.h>

typedef struct {
    double at[3];
} vector3;

/* Three orthonormal directions, by their global components. */
typedef struct {
    vector3 along[3];
} axes;

static inline vector3 unit_vector(int direction)
{
    return (vector3){{direction == 0, direction == 1, direction == 2}};
}

static inline axes global_axes(void)
{
    return (axes){{unit_vector(0), unit_vector(1), unit_vector(2)}};
}

/* a + scale · b */
static inline vector3 plus(vector3 a, double scale, vector3 b)
{
    return (vector3){{a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1], a.at[2] + scale * b.at[2]}};
}

static inline vector3 minus(vector3 a, vector3 b)
{
    return plus(a, -1, b);
}

static inline vector3 times(double scale, vector3 a)
{
    return plus((vector3){0}, scale, a);
}

static inline double dot(vector3 a, vector3 b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline double norm(vector3 a)
{
    return sqrt(dot(a, a));
}

static inline vector3 cross(vector3 a, vector3 b)
{
    return (vector3){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                      a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline vector3 to_global(const axes *f, vector3 local)
{
    return plus(plus(times(local.at[0], f->along[0]), local.at[1], f->along[1]), local.at[2], f->along[2]);
}

static inline vector3 to_local(const axes *f, vector3 global)
{
    return (vector3){{dot(f->along[0], global), dot(f->along[1], global), dot(f->along[2], global)}};
}

/* Right-handed, with axis `first` along a, and the next one towards b. False if the two span no plane. */
static inline bool axes_from(int first, vector3 a, vector3 b, axes *f)
{
    const vector3 normal = cross(a, b);
    if (!(norm(normal) > 1e-10 * norm(a) * norm(b)))
        return false;
    f->along[first] = times(1 / norm(a), a);
    f->along[(first + 2) % 3] = times(1 / norm(normal), normal);
    f->along[(first + 1) % 3] = cross(f->along[(first + 2) % 3], f->along[first]);
    return true;
}

#endif
