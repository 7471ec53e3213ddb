#include "matrix/share.h"

#include <math.h>

ritz_status matrix_fetch_ghosts(scope *s, const matrix *a, const double *own, double **ghosts)
{
    *ghosts = NULL;
    if (!a->coupling)
        return RITZ_OK;
    *ghosts = NEW(s, double, a->coupling->columns);
    TRY(s->status);
    return a->share->calls->fetch(a, own, *ghosts);
}

double matrix_coupling_size(const matrix *a, int64_t i)
{
    const matrix_row row = matrix_coupling_at(a, i);
    double sum = 0;
    for (int64_t p = 0; p < row.count; p++)
        sum += scalar_abs(row.values[p]);
    return sum;
}

ritz_status matrix_check_whole(const matrix *a)
{
    return a->share ? FAIL(RITZ_BAD_INPUT, "this call takes no matrix that is spread over ranks") : RITZ_OK;
}
