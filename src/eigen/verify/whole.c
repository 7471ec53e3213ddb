#include "eigen/verify/verify.h"

ritz_status verify_measure_whole(found_set *found, const double *values, double norm)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = found->problem;
    const int n = p->goal.count;
    sketched_pair *measured = NEW(&temporary, sketched_pair, n);
    sketch k;
    TRY(sketch_create(&temporary, p->space->backend, n, &k));
    k.team = p->space->group;
    k.first = p->space->offset;
    TRY(operator_apply(
        p->stiffness,
        (block){p->space, k.probes.data + k.first * SKETCH_PROBES, SKETCH_PROBES, SKETCH_PROBES},
        (block){p->space, k.products.data + k.first * SKETCH_PROBES, SKETCH_PROBES, SKETCH_PROBES}));
    TRY(sketch_measure(&k, (view){0}, block_view(block_columns(found->locked.storage, 0, n)), values, norm,
                       measured));
    for (int c = 0; c < n; c++)
        found->pairs[c] = (pair){.value = values[c],
                                 .residual = measured[c].residual,
                                 .bound = DBL_EPSILON * norm,
                                 .overlap = measured[c].overlap * measured[c].overlap,
                                 .is_oblique = !(measured[c].overlap <= ORTHOGONALITY_LIMIT)};
    verify_set_scales(found, n);
    return RITZ_OK;
}
