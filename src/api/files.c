#include <inttypes.h>

#include "api/context.h"
#include "io/io.h"

ritz_status ritz_matrix_write(ritz_context *context, const ritz_matrix *a, const char *path)
{
    REQUIRE(context);
    REQUIRE(a);
    REQUIRE(path);
    USE_THREADS(context);
    return io_write(a, NULL, path);
}

ritz_status ritz_table_write(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                             const ritz_headings *headings, const char *path)
{
    REQUIRE(context);
    REQUIRE(values);
    REQUIRE(path);
    USE_THREADS(context);
    TRY(matrix_check_shape(rows, columns));
    if (headings)
        REQUIRE(headings->columns);
    if (headings && headings->key_count > 0) {
        REQUIRE(headings->key_titles);
        REQUIRE(headings->keys);
    }
    const ritz_matrix array = {
        .kind = MATRIX_DENSE, .rows = rows, .columns = columns, .values = (double *)values};
    return io_write(&array, headings, path);
}

ritz_status ritz_array_write(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                             const char *path)
{
    return ritz_table_write(context, rows, columns, values, NULL, path);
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
