#include "matrix/embed.h"

/* Entry a + bi becomes [a −b; b a]. */
ritz_status matrix_embed(scope *s, const matrix *a, matrix **real)
{
    TRY(matrix_create_sparse(s, 2 * a->rows, 2 * a->columns, 4 * matrix_entries(a), real));
    matrix *e = *real;
    e->offsets[0] = 0;
#pragma omp parallel for
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        const int64_t first = row.values - a->values, top = 4 * first, bottom = top + 2 * row.count;
        const double *parts = a->values + 2 * first;
        for (int64_t p = 0; p < 2 * row.count; p++) {
            e->indices[top + p] = e->indices[bottom + p] = (int32_t)(2 * row_column(row, p / 2) + p % 2);
            e->values[top + p] = p % 2 ? -parts[p] : parts[p];
            e->values[bottom + p] = parts[p ^ 1];
        }
        e->offsets[2 * i + 1] = bottom;
        e->offsets[2 * i + 2] = bottom + 2 * row.count;
    }
    e->symmetric = a->symmetric;
    e->name = a->name;
    return RITZ_OK;
}

ritz_status matrix_promote(scope *s, const matrix *a, matrix **promoted)
{
    const int64_t entries = matrix_entries(a);
    double *pairs = NEW(s, double, 2 * entries);
    *promoted = NEW(s, matrix, 1);
    TRY(s->status);
#pragma omp parallel for if (entries > 1 << 16)
    for (int64_t p = 0; p < entries; p++) {
        pairs[2 * p] = a->values[p];
        pairs[2 * p + 1] = 0;
    }
    **promoted = *a;
    (*promoted)->is_complex = true;
    (*promoted)->values = pairs;
    return RITZ_OK;
}

ritz_status matrix_magnitudes(scope *s, const matrix **a)
{
    if (!(*a)->is_complex || (*a)->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    const int64_t entries = matrix_entries(*a);
    double *sizes = NEW(s, double, entries);
    matrix *real = NEW(s, matrix, 1);
    TRY(s->status);
    for (int64_t p = 0; p < entries; p++)
        sizes[p] = hypot((*a)->values[2 * p], (*a)->values[2 * p + 1]);
    *real = **a;
    real->is_complex = false;
    real->values = sizes;
    *a = real;
    return RITZ_OK;
}
