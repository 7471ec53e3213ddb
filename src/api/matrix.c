#include <string.h>

#include "api/context.h"
#include "base/arithmetic.h"
#include "io/io.h"
#include "io/pairs.h"
#include "matrix/model.h"

ritz_status ritz_matrix_generate(ritz_context *context, const char *model, ritz_matrix **result,
                                 ritz_matrix **mass)
{
    LOCAL_SCOPE(owned);
    LOCAL_SCOPE(mass_owned);
    REQUIRE(context);
    REQUIRE(model);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    ritz_matrix *a = *result = NULL, *m = NULL;
    if (mass)
        *mass = NULL;
    TRY(model_build(model, &owned, &a, &mass_owned, mass ? &m : NULL));
    if (m)
        TRY(context_hand_over(&mass_owned, m, mass));
    return context_hand_over(&owned, a, result);
}

bool ritz_is_model(const char *text)
{
    return text && model_is_named(text);
}

ritz_status ritz_matrix_read(ritz_context *context, const char *path, const char *format,
                             ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    ritz_matrix *a = *result = NULL;
    TRY(io_read(&owned, path, format, &a));
    return context_hand_over(&owned, a, result);
}

static ritz_status check_stored(const matrix *a)
{
    return a->kind == MATRIX_CALLBACK ? FAIL(RITZ_BAD_INPUT, "a callback has no entries to copy")
                                      : matrix_check_whole(a);
}

ritz_status ritz_matrix_to_dense(const ritz_matrix *a, double *values)
{
    REQUIRE(a);
    REQUIRE(values);
    TRY(check_stored(a));
    for (int64_t i = 0; i < a->rows; i++)
        pairs_expand_row(a, i, values + i * a->columns * part_count(a->is_complex));
    return RITZ_OK;
}

ritz_status ritz_matrix_to_csr(const ritz_matrix *a, int64_t *offsets, int32_t *indices, double *values)
{
    REQUIRE(a);
    REQUIRE(offsets);
    REQUIRE(indices);
    REQUIRE(values);
    TRY(check_stored(a));
    offsets[0] = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++)
            indices[offsets[i] + p] = (int32_t)row_column(row, p);
        offsets[i + 1] = offsets[i] + row.count;
    }
    memcpy(values, a->values, (size_t)(matrix_entries(a) * part_count(a->is_complex)) * sizeof *values);
    return RITZ_OK;
}

bool ritz_matrix_is_complex(const ritz_matrix *a)
{
    return a && a->is_complex;
}

bool ritz_matrix_is_sparse(const ritz_matrix *a)
{
    return a->kind == MATRIX_SPARSE;
}

const ritz_label *ritz_matrix_labels(const ritz_matrix *a)
{
    return a->labels;
}

int64_t ritz_matrix_rows(const ritz_matrix *a)
{
    return matrix_total_rows(a);
}

int64_t ritz_matrix_columns(const ritz_matrix *a)
{
    return matrix_total_columns(a);
}

int64_t ritz_matrix_entries(const ritz_matrix *a)
{
    return matrix_total_entries(a);
}

void ritz_matrix_free(ritz_matrix *a)
{
    if (a)
        scope_close(&a->owned);
}
