/* VTK's XML format for unstructured grids, with each array in Base64 after its length in bytes. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "io/meshes/meshes.h"

enum { TAG_BYTES = 512, CHUNK_GROUPS = 1 << 12 };

static ritz_status write_text(sink *out, const char *text)
{
    return sink_write(out, text, (int64_t)strlen(text));
}

static ritz_status write_base64(sink *out, const void *data, int64_t bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *at = data, *end = at + bytes;
    while (at < end) {
        char text[4 * CHUNK_GROUPS], *next = text;
        for (; at < end && next < text + sizeof text; at += least(end - at, 3)) {
            const uint32_t group =
                (uint32_t)(at[0] << 16 | (end - at > 1 ? at[1] << 8 : 0) | (end - at > 2 ? at[2] : 0));
            for (int i = 0; i < 4; i++)
                *next++ = (char)(i <= end - at ? digits[group >> (18 - 6 * i) & 63] : '=');
        }
        TRY(sink_write(out, text, next - text));
    }
    return RITZ_OK;
}

static ritz_status write_array(sink *out, const char *type, const char *name, int components,
                               const void *data, int64_t count, size_t size)
{
    const int64_t bytes = count * components * (int64_t)size;
    char tag[TAG_BYTES];
    snprintf(tag, sizeof tag,
             "<DataArray type=\"%s\" Name=\"%s\" NumberOfTuples=\"%" PRId64 "\"%s format=\"binary\">", type,
             name, count, components == 3 ? " NumberOfComponents=\"3\"" : "");
    TRY(write_text(out, tag));
    TRY(write_base64(out, &bytes, sizeof bytes));
    TRY(write_base64(out, data, bytes));
    return write_text(out, "</DataArray>\n");
}

static ritz_status write_motions(sink *out, const placement *p, const ritz_shapes *shapes)
{
    LOCAL_SCOPE(temporary);
    const int64_t nodes = p->mesh->arrays.node_count, parts = 1 + shapes->is_complex;
    double *motions = NEW(&temporary, double, 3 * nodes);
    TRY(temporary.status);
    for (int64_t i = 0; i < shapes->count * parts; i++) {
        char name[64];
        snprintf(name, sizeof name, "mode_%" PRId64 "%s", i / parts + 1, i % parts ? "_imaginary" : "");
        TRY(placement_move(p, shapes->vectors + i, shapes->count * parts, motions, 1));
        TRY(write_array(out, "Float64", name, 3, motions, nodes, sizeof *motions));
    }
    return RITZ_OK;
}

static ritz_status write_cells(sink *out, const ritz_mesh_arrays *a)
{
    LOCAL_SCOPE(temporary);
    uint8_t *types = NEW(&temporary, uint8_t, a->cell_count);
    TRY(temporary.status);
    for (int64_t i = 0; i < a->cell_count; i++)
        types[i] = (uint8_t)a->types[i];
    TRY(write_array(out, "Int32", "connectivity", 1, a->nodes, a->offsets[a->cell_count], sizeof *a->nodes));
    TRY(write_array(out, "Int64", "offsets", 1, a->offsets + 1, a->cell_count, sizeof *a->offsets));
    return write_array(out, "UInt8", "types", 1, types, a->cell_count, sizeof *types);
}

static ritz_status write_values(sink *out, const ritz_shapes *shapes)
{
    const char *name = shapes->value_name;
    if (!name || !shapes->values || shapes->count == 0)
        return RITZ_OK;
    if (strlen(name) > 64 ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
        return FAIL(RITZ_BAD_INPUT, "`value_name` can have up to 64 letters, digits and underscores");
    TRY(write_text(out, "<FieldData>\n"));
    TRY(write_array(out, "Float64", name, 1, shapes->values, shapes->count, sizeof *shapes->values));
    return write_text(out, "</FieldData>\n");
}

ritz_status vtu_write(sink *out, const placement *p, const ritz_shapes *shapes)
{
    LOCAL_SCOPE(temporary);
    mesh *visible = (mesh *)p->mesh;
    if (visible->arrays.cell_count == 0) /* nothing would be drawn */
        TRY(mesh_surface(&temporary, p->mesh, &visible));
    const ritz_mesh_arrays *a = &visible->arrays;
    char tag[TAG_BYTES];
    snprintf(tag, sizeof tag,
             "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"%s\" "
             "header_type=\"UInt64\">\n<UnstructuredGrid>\n",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian");
    TRY(write_text(out, tag));
    TRY(write_values(out, shapes));
    snprintf(tag, sizeof tag,
             "<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n<PointData%s>\n",
             a->node_count, a->cell_count, shapes->count > 0 ? " Vectors=\"mode_1\"" : "");
    TRY(write_text(out, tag));
    TRY(write_array(out, "Int64", "node", 1, a->numbers, a->node_count, sizeof *a->numbers));
    TRY(write_motions(out, p, shapes));
    TRY(write_text(out, "</PointData>\n<Points>\n"));
    TRY(write_array(out, "Float64", "points", 3, a->coordinates, a->node_count, sizeof *a->coordinates));
    TRY(write_text(out, "</Points>\n<Cells>\n"));
    TRY(write_cells(out, a));
    return write_text(out, "</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
}
