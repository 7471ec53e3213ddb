#include "io/pairs.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

static void copy_part(const double *pairs, int64_t count, int part, double *values)
{
    for (int64_t p = 0; p < count; p++)
        values[p] = pairs[2 * p + part];
}

/* The two parts have one pattern. */
static ritz_status join(scope *s, const matrix *real, const matrix *imaginary, matrix **result)
{
    const int64_t entries = matrix_entries(real);
    TRY(memory_require(8.0 * (double)real->rows + 20.0 * (double)entries, "the matrix"));
    matrix *a = *result = NEW(s, matrix, 1);
    TRY(s->status);
    *a = *real;
    a->is_complex = true;
    a->offsets = NEW(s, int64_t, a->rows + 1);
    a->indices = NEW(s, int32_t, entries);
    a->values = NEW(s, double, 2 * entries);
    TRY(s->status);
    memcpy(a->offsets, real->offsets, (size_t)(a->rows + 1) * sizeof *a->offsets);
    memcpy(a->indices, real->indices, (size_t)entries * sizeof *a->indices);
    for (int64_t p = 0; p < entries; p++) {
        a->values[2 * p] = real->values[p];
        a->values[2 * p + 1] = imaginary->values[p];
    }
    return RITZ_OK;
}

ritz_status pairs_assemble(scope *s, const triplets *t, mirror_rule mirror, bool conjugates, matrix **a)
{
    LOCAL_SCOPE(temporary);
    matrix *real = NULL, *imaginary = NULL;
    triplets part = *t;
    part.value = NEW(&temporary, double, t->count);
    TRY(temporary.status);
    copy_part(t->value, t->count, 0, part.value);
    TRY(assemble(&temporary, &part, mirror, &real));
    copy_part(t->value, t->count, 1, part.value);
    TRY(assemble(&temporary, &part, conjugates ? -mirror : mirror, &imaginary));
    return join(s, real, imaginary, a);
}

bool pairs_are_hermitian(const matrix *a)
{
    if (a->rows != a->columns)
        return false;
    const bool is_dense = a->kind == MATRIX_DENSE;
    for (int64_t i = 0, p = 0; i < a->rows; i++) {
        for (; p < (is_dense ? (i + 1) * a->columns : a->offsets[i + 1]); p++) {
            const int64_t image = matrix_position(a, is_dense ? p - i * a->columns : a->indices[p], i);
            if (image < 0 || a->values[2 * p] != a->values[2 * image] ||
                a->values[2 * p + 1] != -a->values[2 * image + 1])
                return false;
        }
    }
    return true;
}

ritz_status pairs_create_dense(scope *s, int64_t rows, int64_t columns, bool is_complex, matrix **a)
{
    if (!is_complex)
        return matrix_create_dense(s, rows, columns, a);
    TRY(matrix_check_shape(rows, columns));
    TRY(memory_require(16.0 * (double)rows * (double)columns, "the dense matrix"));
    double *values = NEW(s, double, 2 * rows * columns);
    *a = NEW(s, matrix, 1);
    TRY(s->status);
    **a = (matrix){
        .kind = MATRIX_DENSE, .rows = rows, .columns = columns, .is_complex = true, .values = values};
    return RITZ_OK;
}

void pairs_settle(matrix *a)
{
    if (!a->is_complex)
        return;
    const int64_t entries = matrix_entries(a);
    for (int64_t p = 0; p < entries; p++) {
        if (a->values[2 * p + 1] != 0) {
            a->symmetric = a->symmetric && pairs_are_hermitian(a);
            return;
        }
    }
    copy_part(a->values, entries, 0, a->values);
    a->is_complex = false;
}

ritz_status pairs_check_finite(const matrix *a)
{
    if (!a->is_complex)
        return matrix_check_finite(a);
    const int64_t entries = matrix_entries(a);
    int64_t p = 0;
    while (p < 2 * entries && isfinite(a->values[p]))
        p++;
    if (p == 2 * entries)
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    matrix part = *a;
    part.is_complex = false;
    part.values = NEW(&temporary, double, entries);
    TRY(temporary.status);
    copy_part(a->values, entries, (int)(p % 2), part.values);
    return matrix_check_finite(&part);
}

void pairs_expand_row(const matrix *a, int64_t i, double *values)
{
    const size_t pair_bytes = 2 * sizeof *values;
    if (!a->is_complex) {
        matrix_expand_row(a, i, values);
    } else if (a->kind == MATRIX_DENSE) {
        memcpy(values, a->values + 2 * i * a->columns, (size_t)a->columns * pair_bytes);
    } else {
        memset(values, 0, (size_t)a->columns * pair_bytes);
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            memcpy(values + 2 * (int64_t)a->indices[p], a->values + 2 * p, pair_bytes);
    }
}
