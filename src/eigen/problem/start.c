#include "eigen/problem/start.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "base/random.h"

ritz_status start_check(const ritz_eig_options *o, int64_t order)
{
    if (!o->start)
        return RITZ_OK;
    if (o->start_count < 1 || o->start_count > order)
        return FAIL(RITZ_BAD_INPUT, "the start has %" PRId64 " vectors, and must have 1 to %" PRId64,
                    o->start_count, order);
    bool is_zero = true;
    for (int64_t i = 0; i < SCALAR_PARTS * order * o->start_count; i++) {
        if (!isfinite(o->start[i]))
            return FAIL(RITZ_BAD_INPUT, "entry (%" PRId64 ", %" PRId64 ") of the start is %g, not finite",
                        i / SCALAR_PARTS / o->start_count + 1, i / SCALAR_PARTS % o->start_count + 1,
                        o->start[i]);
        is_zero &= !isnormal(o->start[i]);
    }
    return is_zero && start_confines(o) ? FAIL(RITZ_BAD_INPUT, "the start is zero, so it reaches nothing")
                                        : RITZ_OK;
}

ritz_status start_fill(monitor *m, const ritz_eig_options *o, block x)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = o->start_count;
    const scalar *start = (const scalar *)o->start;
    const uint64_t seed = monitor_next_seed(m);
    const block given = block_create(&temporary, x.space, (int)count);
    double *scales = NEW_ZEROS(&temporary, double, count);
    scalar *weights = NEW(&temporary, scalar, count * x.width);
    TRY(temporary.status);
    for (int64_t i = 0; i < x.space->global; i++)
        for (int64_t c = 0; c < count; c++)
            scales[c] = larger(scales[c], scalar_abs(start[i * count + c]));
    for (int64_t c = 0; c < count; c++)
        scales[c] = isnormal(scales[c]) ? 1 / scales[c] : 0;
    for (int64_t i = 0; i < count * x.width; i++)
        weights[i] = count > x.width ? random_uniform(seed, (uint64_t)i) - 0.5 : i % (count + 1) == 0;
    TRY(block_upload(start, given));
    TRY(block_add_scaled_columns(given, scales, 0, given));
    return block_combine(1, given, weights, 0, x);
}
