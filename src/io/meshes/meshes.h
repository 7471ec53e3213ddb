/* The formats of meshes. */
#ifndef RITZ_IO_MESHES_MESHES_H
#define RITZ_IO_MESHES_MESHES_H

#include "io/sink.h"
#include "io/source.h"
#include "mesh/placement.h"

ritz_status inp_read(scope *s, source *in, mesh **result);
ritz_status bulk_read(scope *s, source *in, mesh **result);
ritz_status vtu_write(sink *out, const placement *p, const ritz_shapes *shapes);

#endif
