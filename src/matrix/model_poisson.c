/* The 7-point Laplacian with Dirichlet walls: 6 on the diagonal, −1 to each neighbour. */
#include "matrix/model.h"

ritz_status model_poisson_rows(scope *s, int64_t side, row_range range, matrix **result)
{
    const int64_t plane = side * side, n = plane * side;
    const int64_t rows = range.end - range.first;
    TRY(matrix_create_sparse(s, rows, n, 7 * rows, result));
    matrix *a = *result;
    const int64_t steps[7] = {-plane, -side, -1, 0, 1, side, plane};
    int64_t place = 0;
    for (int64_t i = range.first; i < range.end; i++) {
        const int64_t x = i / plane, y = i / side % side, z = i % side;
        const bool inside[7] = {x > 0, y > 0, z > 0, true, z + 1 < side, y + 1 < side, x + 1 < side};
        a->offsets[i - range.first] = place;
        for (int d = 0; d < 7; d++) {
            if (inside[d]) {
                a->indices[place] = (int32_t)(i + steps[d]);
                a->values[place++] = d == 3 ? 6 : -1;
            }
        }
    }
    a->offsets[rows] = place;
    return RITZ_OK;
}

ritz_status model_poisson(scope *s, int64_t side, matrix **a)
{
    return model_poisson_rows(s, side, (row_range){0, side * side * side}, a);
}
