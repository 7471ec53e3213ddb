#include "columns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

static int64_t numbers_in(const column_set *c, int64_t rows)
{
    return rows * c->width * (c->is_complex ? 2 : 1);
}

int allocate_columns(column_set *c)
{
    c->values = calloc((size_t)numbers_in(c, c->rows) + 1, sizeof *c->values);
    return c->values
               ? 0
               : complain(EXIT_MACHINE, "out of memory for %" PRId64 " x %d numbers", c->rows, c->width);
}

/* A single row of the right length is taken for a column. */
static int copy_columns(const ritz_matrix *m, const char *path, int64_t order, column_set *c)
{
    const int64_t rows = ritz_matrix_rows(m), width = ritz_matrix_columns(m);
    if (width == 0 || (rows != order && (rows != 1 || width != order)))
        return complain(EXIT_USAGE,
                        "the sizes differ: %s is %" PRId64 " x %" PRId64 ", and the matrix has %" PRId64
                        " rows",
                        path, rows, width, order);
    *c = (column_set){
        .rows = order, .width = rows == order ? (int)width : 1, .is_complex = ritz_matrix_is_complex(m)};
    const int status = allocate_columns(c);
    return status != 0 ? status : exit_status(ritz_matrix_to_dense(m, c->values));
}

/* --input-format is meant for the matrix, so these files go by their own headers. */
int load_columns(const session *s, const char *path, column_set *c)
{
    ritz_matrix *m = NULL;
    CHECK(ritz_matrix_read(s->context, path, NULL, &m));
    const own_rows rows = ranks_rows(s, ritz_matrix_rows(s->matrix));
    const int status = copy_columns(m, path, ritz_matrix_rows(s->matrix), c);
    ritz_matrix_free(m);
    c->rows = rows.count;
    if (status == 0 && c->values && rows.first > 0)
        memmove(c->values, c->values + numbers_in(c, rows.first),
                (size_t)numbers_in(c, rows.count) * sizeof *c->values);
    return status;
}

/* A table's first columns may be labels. */
static int copy_shapes(const ritz_table *table, column_set *shapes)
{
    const int64_t columns = ritz_matrix_columns(table->matrix);
    static const char *const labelled[] = {"node", "direction", "occurrence"};
    int keys = 0;
    while (keys < columns && keys < 3 &&
           (strcmp(table->column_names[keys], labelled[keys]) == 0 ||
            strcmp(table->column_names[keys], "row") == 0))
        keys++;
    *shapes = (column_set){.rows = ritz_matrix_rows(table->matrix), .width = (int)columns};
    const int status = allocate_columns(shapes);
    if (status != 0 || !shapes->values)
        return status;
    CHECK(ritz_matrix_to_dense(table->matrix, shapes->values));
    shapes->width -= keys;
    for (int64_t i = 0; i < shapes->rows; i++)
        memmove(shapes->values + i * shapes->width, shapes->values + i * columns + keys,
                (size_t)shapes->width * sizeof *shapes->values);
    return 0;
}

int load_shapes(const session *s, const char *path, column_set *shapes)
{
    ritz_table *table = NULL;
    if (has_ending(path, ".vtu"))
        return complain(EXIT_USAGE, "%s has only the motions of nodes: write the shapes for a start to .npy",
                        path);
    CHECK(ritz_table_read(s->context, path, NULL, NULL, &table));
    const int status = copy_shapes(table, shapes);
    ritz_table_free(table);
    if (status == 0 && shapes->rows != ritz_matrix_rows(s->matrix))
        return complain(EXIT_USAGE, "the sizes differ: %s has %" PRId64 " rows, and K has %" PRId64, path,
                        shapes->rows, ritz_matrix_rows(s->matrix));
    return status;
}

int make_columns_complex(column_set *c)
{
    if (c->is_complex)
        return 0;
    const column_set real = *c;
    c->is_complex = true;
    const int status = allocate_columns(c);
    for (int64_t i = 0; c->values && i < numbers_in(&real, real.rows); i++)
        c->values[2 * i] = real.values[i];
    free(real.values);
    return status;
}

int write_columns(const session *s, int64_t order, column_set c, const ritz_headings *headings,
                  const char *path)
{
    return exit_status(s->spans_ranks ? ranks_write(s, order, c.width, c.is_complex, c.values, headings, path)
                                      : (c.is_complex ? ritz_complex_table_write : ritz_table_write)(
                                            s->context, order, c.width, c.values, headings, path));
}
