#include "eigen/nonsymmetric.h"

ritz_status nonsymmetric_solve(job *j, const matrix *a)
{
    (void)j, (void)a;
    return FAIL(RITZ_BAD_INPUT, "matrices that are not symmetric are not supported yet");
}
