/* The 7-point Laplacian with Dirichlet walls: 6 on the diagonal, −1 to each neighbour. */
#include "matrix/model.h"

ritz_status model_poisson(scope *s, int64_t side, matrix **result)
{
    const int64_t plane = side * side, n = plane * side;
    TRY(matrix_create_sparse(s, n, n, 7 * n - 6 * plane, result));
    matrix *a = *result;
    const int64_t steps[7] = {-plane, -side, -1, 0, 1, side, plane};
    int64_t place = 0;
    for (int64_t i = 0; i < n; i++) {
        const int64_t x = i / plane, y = i / side % side, z = i % side;
        const bool inside[7] = {x > 0, y > 0, z > 0, true, z + 1 < side, y + 1 < side, x + 1 < side};
        a->offsets[i] = place;
        for (int d = 0; d < 7; d++) {
            if (inside[d]) {
                a->indices[place] = (int32_t)(i + steps[d]);
                a->values[place++] = d == 3 ? 6 : -1;
            }
        }
    }
    a->offsets[n] = place;
    return RITZ_OK;
}
