#include <inttypes.h>

#include "api/context.h"
#include "io/io.h"

static ritz_status hand_over(scope *owned, mesh *m, ritz_mesh **result)
{
    m->owned = scope_move(owned);
    *result = m;
    return RITZ_OK;
}

ritz_status ritz_mesh_read(const char *path, ritz_mesh **result)
{
    LOCAL_SCOPE(owned);
    mesh *m = NULL;
    REQUIRE(result);
    *result = NULL;
    REQUIRE(path);
    TRY(io_read_mesh(&owned, path, &m));
    return hand_over(&owned, m, result);
}

ritz_status ritz_mesh_create(const ritz_mesh_arrays *arrays, ritz_mesh **result)
{
    LOCAL_SCOPE(owned);
    mesh *m = NULL;
    REQUIRE(result);
    *result = NULL;
    REQUIRE(arrays);
    TRY(mesh_from_arrays(&owned, arrays, &m));
    return hand_over(&owned, m, result);
}

ritz_mesh_arrays ritz_mesh_get_arrays(const ritz_mesh *m)
{
    return m ? m->arrays : (ritz_mesh_arrays){0};
}

ritz_status ritz_mesh_surface(const ritz_mesh *m, ritz_mesh **surface)
{
    LOCAL_SCOPE(owned);
    mesh *made = NULL;
    REQUIRE(surface);
    *surface = NULL;
    REQUIRE(m);
    TRY(mesh_surface(&owned, m, &made));
    return hand_over(&owned, made, surface);
}

void ritz_mesh_free(ritz_mesh *m)
{
    if (m)
        scope_close(&m->owned);
}

static ritz_status place(scope *s, const ritz_mesh *m, const ritz_shapes *shapes, placement *p)
{
    if (!m || !shapes || !shapes->labels || (shapes->count > 0 && !shapes->vectors) || shapes->count < 0)
        return FAIL(RITZ_BAD_INPUT, "the mesh, the shapes, their `labels` or their `vectors` are null");
    TRY(CHECK_RESERVED(*shapes));
    TRY(matrix_check_shape(shapes->order, shapes->count));
    return placement_create(s, m, shapes->order, shapes->labels, p);
}

ritz_status ritz_mesh_motions(const ritz_mesh *m, const ritz_shapes *shapes, int64_t column, double *motions)
{
    LOCAL_SCOPE(temporary);
    placement p;
    REQUIRE(motions);
    TRY(place(&temporary, m, shapes, &p));
    if (column < 0 || column >= shapes->count)
        return FAIL(RITZ_BAD_INPUT, "there is no shape %" PRId64 " among %" PRId64 ", counted from 0", column,
                    shapes->count);
    const int64_t parts = 1 + shapes->is_complex;
    for (int64_t part = 0; part < parts; part++)
        TRY(placement_move(&p, shapes->vectors + column * parts + part, shapes->count * parts, motions + part,
                           parts));
    return RITZ_OK;
}

ritz_status ritz_mesh_write(const ritz_mesh *m, const ritz_shapes *shapes, const char *path)
{
    LOCAL_SCOPE(temporary);
    placement p;
    REQUIRE(path);
    TRY(place(&temporary, m, shapes, &p));
    return io_write_mesh(&p, shapes, path);
}
