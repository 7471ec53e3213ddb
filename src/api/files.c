#include <inttypes.h>
#include <string.h>

#include "api/context.h"
#include "io/io.h"
#include "matrix/symmetry.h"

ritz_status ritz_matrix_write(ritz_context *context, const ritz_matrix *a, const char *path)
{
    REQUIRE(context);
    REQUIRE(a);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    TRY(matrix_check_whole(a));
    return io_write(a, NULL, path);
}

ritz_status context_check_table(const matrix *array, const ritz_headings *headings)
{
    if (!array->values)
        return FAIL(RITZ_BAD_INPUT, "the `values` to write are null");
    if (headings &&
        (!headings->columns || (headings->key_count > 0 && (!headings->key_titles || !headings->keys))))
        return FAIL(RITZ_BAD_INPUT, "the `columns`, `key_titles` or `keys` of the headings are null");
    return matrix_check_shape(array->rows, array->columns);
}

static ritz_status write_table(ritz_context *context, ritz_matrix array, const ritz_headings *headings,
                               const char *path)
{
    REQUIRE(context);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    array.kind = MATRIX_DENSE;
    TRY(context_check_table(&array, headings));
    return io_write(&array, headings, path);
}

ritz_status ritz_table_write(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                             const ritz_headings *headings, const char *path)
{
    return write_table(context, (ritz_matrix){.rows = rows, .columns = columns, .values = (double *)values},
                       headings, path);
}

ritz_status ritz_array_write(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                             const char *path)
{
    return ritz_table_write(context, rows, columns, values, NULL, path);
}

ritz_status ritz_complex_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                     const double *values, const ritz_headings *headings, const char *path)
{
    return write_table(
        context,
        (ritz_matrix){.rows = rows, .columns = columns, .is_complex = true, .values = (double *)values},
        headings, path);
}

ritz_status ritz_check_output(const char *path)
{
    REQUIRE(path);
    return io_check_output(path);
}

ritz_status ritz_text_write(const char *text, int64_t bytes, const char *path)
{
    REQUIRE(text);
    REQUIRE(path);
    if (bytes < 0)
        return FAIL(RITZ_BAD_INPUT, "a text cannot have %" PRId64 " bytes", bytes);
    return io_write_text(text, bytes, path);
}

ritz_status ritz_check_text_output(const char *path)
{
    REQUIRE(path);
    return io_write_text(NULL, 0, path);
}

ritz_status ritz_matrix_set_labels(ritz_matrix *a, const ritz_label *labels)
{
    REQUIRE(a);
    REQUIRE(labels);
    ritz_label *copy = NEW(&a->owned, ritz_label, matrix_total_rows(a));
    TRY(a->owned.status);
    a->labels = memcpy(copy, labels, (size_t)matrix_total_rows(a) * sizeof *copy);
    return RITZ_OK;
}

ritz_status ritz_labels_read(const char *matrix_path, int64_t order, ritz_label *labels)
{
    LOCAL_SCOPE(temporary);
    const char *path = NULL;
    REQUIRE(matrix_path);
    REQUIRE(labels);
    TRY(matrix_check_shape(order, order));
    TRY(io_find_labels(&temporary, matrix_path, &path));
    return path ? io_read_labels(path, order, labels)
                : FAIL(RITZ_BAD_INPUT, "%s: no .dof or .mapping file has its stem", matrix_path);
}

ritz_status ritz_dmig_write(int count, const char *const *names, const ritz_matrix *const *matrices,
                            const ritz_label *labels, const char *path)
{
    REQUIRE(names);
    REQUIRE(matrices);
    REQUIRE(labels);
    REQUIRE(path);
    for (int i = 0; i < most(count, 1); i++) {
        const matrix *a = count > 0 && names[i] ? matrices[i] : NULL;
        if (!a || a->kind == MATRIX_CALLBACK || a->share || a->is_complex || a->rows != matrices[0]->rows ||
            a->columns != a->rows || symmetry_examine(a).kind > SYMMETRY_ROUNDED)
            return FAIL(RITZ_BAD_INPUT,
                        "%s: DMIG takes real symmetric matrices of one order, each with a name and "
                        "its own copy of the entries",
                        path);
    }
    return io_write_dmig(&(named_matrices){count, names, matrices, labels}, path);
}

/* What the user sees comes first, so that its address is that of the whole. */
typedef struct {
    union {
        ritz_table table;
        ritz_graph graph;
    };
    scope owned;
} file_content;

static void free_content(void *content)
{
    if (content)
        scope_close(&((file_content *)content)->owned);
}

ritz_status ritz_table_read(ritz_context *context, const char *path, const char *format, const char *columns,
                            ritz_table **table)
{
    LOCAL_SCOPE(owned);
    REQUIRE(table);
    *table = NULL;
    REQUIRE(context);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    file_content *content = NEW_ZEROS(&owned, file_content, 1);
    TRY(owned.status);
    TRY(io_read_table(&owned, path, format, columns, &content->table));
    content->owned = scope_move(&owned);
    *table = &content->table;
    return RITZ_OK;
}

void ritz_table_free(ritz_table *table)
{
    free_content(table);
}

ritz_status ritz_graph_read(ritz_context *context, const char *path, const char *format, ritz_graph **graph)
{
    LOCAL_SCOPE(owned);
    REQUIRE(graph);
    *graph = NULL;
    REQUIRE(context);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    file_content *content = NEW_ZEROS(&owned, file_content, 1);
    TRY(owned.status);
    TRY(io_read_graph(&owned, path, format, &content->graph));
    content->owned = scope_move(&owned);
    *graph = &content->graph;
    return RITZ_OK;
}

void ritz_graph_free(ritz_graph *graph)
{
    free_content(graph);
}
