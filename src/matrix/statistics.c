#include "matrix/statistics.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "matrix/symmetry.h"

ritz_status matrix_as_sparse(scope *s, const matrix *a, const matrix **sparse)
{
    *sparse = a;
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "this needs the entries of a matrix, and a callback has none");
    if (a->kind == MATRIX_SPARSE)
        return RITZ_OK;
    int64_t entries = 0;
    for (int64_t p = 0; p < a->rows * a->columns; p++)
        entries += a->values[p] != 0;
    matrix *b = NULL;
    TRY(matrix_create_sparse(s, a->rows, a->columns, entries, &b));
    int64_t place = b->offsets[0] = 0;
    for (int64_t i = 0; i < a->rows; b->offsets[++i] = place) {
        for (int64_t j = 0; j < a->columns; j++) {
            if (a->values[i * a->columns + j] != 0) {
                b->indices[place] = (int32_t)j;
                b->values[place++] = a->values[i * a->columns + j];
            }
        }
    }
    b->symmetric = a->symmetric;
    *sparse = b;
    return RITZ_OK;
}

ritz_status matrix_summarize_rows(const matrix *sparse, ritz_matrix_summary *summary)
{
    LOCAL_SCOPE(temporary);
    const int64_t rows = sparse->rows, entries = matrix_entries(sparse);
    const double mean = (double)entries / (double)most(rows, 1);
    int64_t shortest = entries, longest = 0;
    double squares = 0, distances = 0;
    for (int64_t i = 0; i < rows; i++) {
        const matrix_row row = matrix_row_at(sparse, i);
        int64_t distance = 0;
        for (int64_t p = 0; p < row.count; p++)
            distance += llabs(row_column(row, p) - i);
        distances += (double)distance;
        squares += ((double)row.count - mean) * ((double)row.count - mean);
        shortest = least(shortest, row.count);
        longest = most(longest, row.count);
    }
    int64_t *rows_of_length = NEW_ZEROS(&temporary, int64_t, longest + 1), median = 0;
    TRY(temporary.status);
    for (int64_t i = 0; i < rows; i++)
        rows_of_length[matrix_row_at(sparse, i).count]++;
    for (int64_t passed = rows_of_length[0]; 2 * passed < rows;)
        passed += rows_of_length[++median];
    *summary = (ritz_matrix_summary){.rows = rows,
                                     .columns = sparse->columns,
                                     .entries = entries,
                                     .shortest_row = shortest,
                                     .median_row = median,
                                     .longest_row = longest,
                                     .empty_rows = rows_of_length[0],
                                     .mean_row = mean,
                                     .row_deviation = sqrt(squares / (double)most(rows, 1)),
                                     .mean_distance = distances / (double)most(entries, 1)};
    return RITZ_OK;
}

ritz_symmetry matrix_summarize_symmetry(const matrix *a)
{
    static const ritz_symmetry kinds[] = {[SYMMETRY_EXACT] = RITZ_SYMMETRIC,
                                          [SYMMETRY_ROUNDED] = RITZ_SYMMETRIC_TO_ROUNDING,
                                          [SYMMETRY_ONE_TRIANGLE] = RITZ_ONE_TRIANGLE,
                                          [SYMMETRY_NONE] = RITZ_NOT_SYMMETRIC};
    return a->rows != a->columns ? RITZ_NOT_SQUARE : kinds[symmetry_examine(a).kind];
}

void matrix_density(const matrix *a, int cell_rows, int cell_columns, double *counts)
{
    memset(counts, 0, (size_t)cell_rows * (size_t)cell_columns * sizeof *counts);
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        double *cells = counts + i * cell_rows / a->rows * cell_columns;
        for (int64_t p = 0; p < row.count; p++)
            cells[row_column(row, p) * cell_columns / a->columns] +=
                a->kind == MATRIX_SPARSE || row.values[p] != 0;
    }
}
