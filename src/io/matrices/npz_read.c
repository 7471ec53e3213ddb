/* A zip of .npy arrays: either one sparse matrix as SciPy saves it, or NumPy's arrays under their names. */

#include "base/arithmetic.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/archive.h"
#include "io/matrices/catalogue.h"
#include "io/matrices/npy.h"

typedef struct {
    archive zip;
    scope *memory;
    entry_list entries;
    const matrix *data;
    int64_t block_columns; /* of BSR; -1 otherwise */
} saved_matrix;

bool npz_recognizes(const source *in)
{
    return source_starts_with(in, "PK\3\4") || source_starts_with(in, "PK\5\6");
}

static ritz_status open_array(scope *s, const saved_matrix *z, const char *name, source *in, npy_header *h)
{
    TRY(archive_open_member(s, &z->zip, name, in));
    TRY(npy_read_header(in, h));
    if (strcmp(name, "data.npy") != 0 && h->type.kind == 'f' && h->rows * h->columns > 0)
        return FAIL(RITZ_BAD_INPUT, "%s does not hold integers", name);
    return RITZ_OK;
}

static ritz_status read_array(scope *s, const saved_matrix *z, const char *name, int64_t *depth,
                              const matrix **array)
{
    LOCAL_SCOPE(temporary);
    source in;
    npy_header h = {0};
    matrix *values = NULL;
    TRY(open_array(&temporary, z, name, &in, &h));
    TRY(npy_read_values(s, &in, h, &values));
    *array = values;
    if (depth)
        *depth = h.depth;
    return RITZ_OK;
}

static ritz_status read_indices(scope *s, const saved_matrix *z, const char *name, int32_t **indices,
                                int64_t *count)
{
    LOCAL_SCOPE(temporary);
    source in;
    npy_header h = {0};
    TRY(open_array(&temporary, z, name, &in, &h));
    *count = h.rows * h.columns;
    return npy_read_indices(s, &in, h, indices);
}

static ritz_status read_layout(const saved_matrix *z, char layout[4])
{
    LOCAL_SCOPE(temporary);
    source in;
    npy_header h = {0};
    TRY(open_array(&temporary, z, "format.npy", &in, &h));
    for (int length = 0; in.at < in.end && length < 3; in.at++)
        if (*in.at)
            layout[length++] = *in.at;
    return RITZ_OK;
}

static ritz_status mismatch(void)
{
    return FAIL(RITZ_BAD_INPUT, "the arrays of the sparse matrix do not fit each other");
}

static int64_t index_at(const matrix *array, int64_t p)
{
    return binary_whole(array->values[p]);
}

/* The offsets of CSR, CSC or BSR, and the indices that they lead to. Its rows are the lines of the layout. */
static ritz_status read_lines(scope *s, const saved_matrix *z, int64_t lines, matrix *a)
{
    const matrix *starts = NULL;
    int64_t count = 0;
    *a = (matrix){.kind = MATRIX_SPARSE, .rows = lines, .values = z->data->values};
    TRY(read_array(z->memory, z, "indptr.npy", NULL, &starts));
    if (matrix_entries(starts) != lines + 1 || index_at(starts, 0) != 0)
        return mismatch();
    TRY(read_indices(s, z, "indices.npy", &a->indices, &count));
    a->offsets = NEW(s, int64_t, lines + 1);
    TRY(s->status);
    for (int64_t i = 0; i <= lines; i++)
        if ((a->offsets[i] = index_at(starts, i)) > least(count, z->data->rows) ||
            (i > 0 && a->offsets[i] < a->offsets[i - 1]))
            return mismatch();
    return RITZ_OK;
}

/* The first index that is not below the limit, or `count`. */
static int64_t first_outside(const int32_t *indices, int64_t count, int64_t limit)
{
    int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > 1 << 16)
    for (int64_t p = 0; p < count; p++)
        if ((uint32_t)indices[p] >= limit)
            first = least(first, p);
    return first;
}

/* The arrays of a real matrix become its own. */
static ritz_status read_rows(scope *s, saved_matrix *z, matrix **result)
{
    matrix *a = *result = NEW(s, matrix, 1);
    TRY(s->status);
    TRY(read_lines(s, z, z->entries.rows, a));
    a->columns = z->entries.columns;
    const int64_t bad = first_outside(a->indices, matrix_entries(a), a->columns);
    for (int64_t i = 0; bad < matrix_entries(a); i++)
        if (a->offsets[i + 1] > bad)
            return entries_add(&z->entries, i, a->indices[bad], 0); /* which refuses it */
    return assemble_tidy_rows(a);
}

static ritz_status check_and_assemble(scope *s, saved_matrix *z, triplets t, matrix **a)
{
    const int64_t bad =
        least(first_outside(t.row, t.count, t.rows), first_outside(t.column, t.count, t.columns));
    if (bad < t.count)
        return entries_add(&z->entries, t.row[bad], t.column[bad], 0);
    return z->data->is_complex ? pairs_assemble(s, &t, MIRROR_NONE, false, a)
                               : assemble(s, &t, MIRROR_NONE, a);
}

static ritz_status assemble_lines(scope *s, saved_matrix *z, bool are_rows, matrix **a)
{
    matrix lines;
    TRY(read_lines(z->memory, z, are_rows ? z->entries.rows : z->entries.columns, &lines));
    int32_t *numbers = NEW(z->memory, int32_t, matrix_entries(&lines));
    const triplets t = {z->entries.rows,
                        z->entries.columns,
                        matrix_entries(&lines),
                        are_rows ? numbers : lines.indices,
                        are_rows ? lines.indices : numbers,
                        lines.values};
    TRY(z->memory->status);
    for (int32_t j = 0; j < lines.rows; j++)
        for (int64_t p = lines.offsets[j]; p < lines.offsets[j + 1]; p++)
            numbers[p] = j;
    return check_and_assemble(s, z, t, a);
}

static ritz_status read_coordinates(scope *s, saved_matrix *z, matrix **a)
{
    triplets t = {z->entries.rows, z->entries.columns, matrix_entries(z->data), NULL, NULL, z->data->values};
    int64_t rows = 0, columns = 0;
    if (archive_has(&z->zip, "coords.npy")) {
        TRY(read_indices(z->memory, z, "coords.npy", &t.row, &columns));
        rows = columns / 2;
        t.column = t.row + rows;
        columns -= rows;
    } else {
        TRY(read_indices(z->memory, z, "row.npy", &t.row, &rows));
        TRY(read_indices(z->memory, z, "col.npy", &t.column, &columns));
    }
    return rows == t.count && columns == t.count ? check_and_assemble(s, z, t, a) : mismatch();
}

static const double *parts_at(const saved_matrix *z, int64_t i, int64_t j)
{
    return z->data->values + (i * z->data->columns + j) * part_count(z->data->is_complex);
}

static ritz_status read_blocks(saved_matrix *z)
{
    const int64_t size = z->data->columns, width = z->block_columns, height = size / most(width, 1);
    matrix lines;
    if (width < 1 || height < 1 || z->entries.rows % height != 0)
        return mismatch();
    TRY(read_lines(z->memory, z, z->entries.rows / height, &lines));
    for (int64_t i = 0; i < lines.rows; i++)
        for (int64_t p = lines.offsets[i]; p < lines.offsets[i + 1]; p++)
            for (int64_t q = 0; q < size; q++)
                TRY(entries_add_parts(&z->entries, i * height + q / width,
                                      lines.indices[p] * width + q % width, parts_at(z, p, q)));
    return RITZ_OK;
}

static ritz_status read_diagonals(saved_matrix *z)
{
    const matrix *offsets = NULL;
    TRY(read_array(z->memory, z, "offsets.npy", NULL, &offsets));
    if (matrix_entries(offsets) != z->data->rows)
        return mismatch();
    for (int64_t d = 0; d < z->data->rows; d++) {
        for (int64_t j = 0; j < least(z->data->columns, z->entries.columns); j++) {
            const int64_t i = j - index_at(offsets, d);
            const double *parts = parts_at(z, d, j);
            if (i >= 0 && i < z->entries.rows && !parts_are_zero(parts, z->data->is_complex))
                TRY(entries_add_parts(&z->entries, i, j, parts));
        }
    }
    return RITZ_OK;
}

static ritz_status assemble_layout(scope *s, saved_matrix *z, span layout, matrix **a)
{
    if (span_is_any(layout, "csr|csc"))
        return assemble_lines(s, z, span_is(layout, "csr"), a);
    if (span_is(layout, "coo"))
        return read_coordinates(s, z, a);
    TRY(span_is(layout, "dia") ? read_diagonals(z) : read_blocks(z));
    return entries_assemble(s, &z->entries, MIRROR_NONE, a);
}

static ritz_status read_sparse(scope *s, saved_matrix *z, matrix **a)
{
    char text[4] = {0};
    const matrix *shape = NULL;
    TRY(read_layout(z, text));
    TRY(read_array(z->memory, z, "shape.npy", NULL, &shape));
    if (matrix_entries(shape) != 2)
        return FAIL(RITZ_BAD_INPUT, "the sparse array does not have two dimensions");
    TRY(matrix_check_shape(index_at(shape, 0), index_at(shape, 1)));
    const span layout = {text, text + 3};
    if (!span_is_any(layout, "csr|csc|bsr|coo|dia"))
        return FAIL(RITZ_BAD_INPUT, "the sparse format '%s' is none of csr, csc, bsr, coo and dia",
                    QUOTED(layout));
    scope *data_memory = scope_child(s);
    TRY(s->status);
    TRY(read_array(data_memory, z, "data.npy", &z->block_columns, &z->data));
    TRY(entries_create_typed(z->memory, index_at(shape, 0), index_at(shape, 1), z->data->is_complex,
                             &z->entries));
    if (span_is_any(layout, "csr|csc|coo") && z->data->columns != 1)
        return mismatch();
    if (span_is(layout, "csr") && !z->data->is_complex)
        return read_rows(s, z, a);
    TRY(assemble_layout(s, z, layout, a));
    scope_close(data_memory);
    return RITZ_OK;
}

ritz_status npz_read(scope *s, source *in, matrix **a)
{
    archive z;
    TRY(archive_open(in, &z));
    if (archive_has(&z, "xl/workbook.xml") || archive_has(&z, "content.xml"))
        return FAIL(RITZ_BAD_INPUT, "this is a spreadsheet's own file; save the sheet as CSV");
    if (!in->member && archive_has(&z, "format.npy") && archive_has(&z, "shape.npy"))
        return read_sparse(s, &(saved_matrix){.zip = z, .memory = in->memory}, a);
    catalogue c = {.wanted = in->member};
    const char *chosen = NULL;
    for (zip_int64_t i = 0; i < zip_get_num_entries(z.zip, 0); i++) {
        const char *name = zip_get_name(z.zip, (zip_uint64_t)i, 0), *dot = name ? strrchr(name, '.') : NULL;
        if (dot && strcmp(dot, ".npy") == 0 && catalogue_offer(&c, (span){name, dot}))
            chosen = name;
    }
    if (c.count == 0)
        return FAIL(RITZ_BAD_INPUT, "the zip archive holds no .npy arrays; unpack it first");
    TRY(catalogue_check(&c));
    source member;
    TRY(archive_open_member(in->memory, &z, chosen, &member));
    return npy_read(s, &member, a);
}
