#include "columns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

int allocate_columns(int64_t rows, int64_t columns, double **values)
{
    *values = calloc((size_t)(rows * columns) + 1, sizeof **values);
    return *values
               ? 0
               : complain(EXIT_MACHINE, "out of memory for %" PRId64 " x %" PRId64 " numbers", rows, columns);
}

/* A single row of the right length is taken for a column. */
static int copy_columns(const ritz_matrix *m, const char *path, int64_t order, int *width, double **values)
{
    const int64_t rows = ritz_matrix_rows(m), columns = ritz_matrix_columns(m);
    if (columns == 0 || (rows != order && (rows != 1 || columns != order)))
        return complain(EXIT_USAGE,
                        "the sizes differ: %s is %" PRId64 " x %" PRId64 ", and the matrix has %" PRId64
                        " rows",
                        path, rows, columns, order);
    *width = rows == order ? (int)columns : 1;
    const int status = allocate_columns(rows, columns, values);
    return status != 0 ? status : exit_status(ritz_matrix_to_dense(m, *values));
}

/* --input-format is meant for the matrix, so these files go by their own headers. */
int load_columns(const session *s, const char *path, int *width, double **values)
{
    ritz_matrix *m = NULL;
    CHECK(ritz_matrix_read(s->context, path, NULL, &m));
    const own_rows rows = ranks_rows(s, ritz_matrix_rows(s->matrix));
    const int status = copy_columns(m, path, ritz_matrix_rows(s->matrix), width, values);
    ritz_matrix_free(m);
    if (status == 0 && *values && rows.first > 0)
        memmove(*values, *values + rows.first * *width, (size_t)(rows.count * *width) * sizeof **values);
    return status;
}
