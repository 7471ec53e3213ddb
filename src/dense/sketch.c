#include "dense/sketch.h"

enum { SKETCH_SEED = 11 };

/* Each is as wide as the probes, in the room that the probes lie in. */
enum { PROBES, PRODUCTS, MASS_PROBES, MIXTURES, MASS_MIXTURES, DOTS, PARTS = DOTS + 3 };

static view part_of(const sketch *k, int part)
{
    return view_packed(k->probes.data + part * k->probes.rows * SKETCH_PROBES, k->probes.rows, SKETCH_PROBES);
}

ritz_status sketch_create(scope *s, backend *b, int64_t order, sketch *k)
{
    const double reach = sqrt(3.0 / SCALAR_PARTS); /* for a variance of 1 */
    *k = (sketch){.backend = b,
                  .probes =
                      view_packed(NEW_ON(b, s, scalar, order * PARTS * SKETCH_PROBES), order, SKETCH_PROBES)};
    TRY(s->status);
    k->products = part_of(k, PRODUCTS);
    return KERNEL(b, random, SKETCH_SEED, 0, -reach, reach, k->probes);
}

ritz_status sketch_measure(const sketch *k, view mass, view x, const double *values, double norm,
                           sketched_pair *pairs)
{
    LOCAL_SCOPE(temporary);
    backend *b = k->backend;
    const int64_t count = x.columns, size = SKETCH_PROBES * count;
    const view mixtures = view_rows(part_of(k, MIXTURES), k->first, x.rows);
    const view factors[] = {view_rows(k->products, k->first, x.rows),
                            view_rows(part_of(k, mass.data ? MASS_PROBES : PROBES), k->first, x.rows),
                            mass.data ? part_of(k, MASS_MIXTURES) : mixtures};
    scalar *dots = part_of(k, DOTS).data;
    TRY(KERNEL(b, gemm, 1, AS_IS, x, AS_IS, view_rows(k->probes, 0, count), 0, mixtures));
    if (mass.data) {
        TRY(KERNEL(b, gemm, 1, AS_IS, mass, AS_IS, k->probes, 0, factors[1]));
        TRY(KERNEL(b, gemm, 1, AS_IS, mass, AS_IS, mixtures, 0, factors[2]));
    }
    if (x.rows == 0)
        TRY(KERNEL(b, fill, 0, 0, view_packed(dots, LENGTH(factors) * count, SKETCH_PROBES)));
    for (int f = 0; x.rows > 0 && f < LENGTH(factors); f++)
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, x, AS_IS, factors[f], 0,
                   view_packed(dots + f * size, count, SKETCH_PROBES)));

    scalar *with_a = (scalar *)backend_fetch(b, &temporary, dots, 3 * size, sizeof *dots);
    const scalar *probes = backend_fetch(b, &temporary, k->probes.data, size, sizeof *dots);
    TRY(temporary.status);
    TRY(team_sum(k->team, (double *)with_a, 3 * size * SCALAR_PARTS));
    const scalar *with_b = with_a + size, *mixed = with_b + size;
    const double unit = 1 / larger(norm, DBL_MIN);
    for (int64_t c = 0; c < count; c++) {
        double missed = 0, length = 0, overlap = 0;
        for (int64_t p = c * SKETCH_PROBES; p < (c + 1) * SKETCH_PROBES; p++) {
            missed += scalar_abs_squared(unit * (with_a[p] - values[c] * with_b[p]));
            length += scalar_abs_squared(with_b[p]);
            overlap += scalar_abs_squared(mixed[p] - probes[p]);
        }
        pairs[c] = (sketched_pair){sqrt(missed / (mass.data ? length : SKETCH_PROBES)) / unit,
                                   sqrt(overlap / SKETCH_PROBES)};
    }
    return RITZ_OK;
}
