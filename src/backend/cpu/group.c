/* Prefix sums, and a stable counting sort. */
#include <omp.h>
#include <string.h>

#include "backend/cpu/algebra.h"
#include "base/arithmetic.h"
#include "base/scope.h"

ritz_status cpu_set_bytes(device *d, void *memory, int byte, size_t count)
{
    const size_t piece = 1 << 19;
#pragma omp parallel for if (count > 4 * piece)
    for (size_t done = 0; done < count; done += piece)
        memset((char *)memory + done, byte, count - done < piece ? count - done : piece);
    return RITZ_OK;
}

ritz_status cpu_lengths_to_offsets(device *d, int64_t count, int64_t *offsets, int64_t *total)
{
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t length = offsets[i];
        offsets[i] = sum;
        sum += length;
    }
    *total = offsets[count] = sum;
    return RITZ_OK;
}

ritz_status cpu_group(device *d, int64_t count, const int32_t *keys, int64_t groups, int64_t *offsets,
                      int64_t *positions)
{
    LOCAL_SCOPE(temporary);
    /* Each part counts every key, so there are no more parts than keep the counts smaller than the result. */
    const int64_t parts = most(1, least(omp_get_max_threads(), count / most(groups, PARALLEL_WORK)));
    int64_t *next = NEW(&temporary, int64_t, parts * groups);
    TRY(temporary.status);
#pragma omp parallel for if (parts > 1)
    for (int64_t part = 0; part < parts; part++) {
        int64_t *own = memset(next + part * groups, 0, (size_t)groups * sizeof *own);
        for (int64_t p = count * part / parts, end = count * (part + 1) / parts; p < end; p++)
            own[keys[p]]++;
    }
    int64_t sum = 0;
    for (int64_t g = 0; g < groups; g++) {
        offsets[g] = sum;
        for (int64_t part = 0; part < parts; part++) {
            const int64_t length = next[part * groups + g];
            next[part * groups + g] = sum;
            sum += length;
        }
    }
    offsets[groups] = sum;
#pragma omp parallel for if (parts > 1)
    for (int64_t part = 0; part < parts; part++)
        for (int64_t p = count * part / parts, end = count * (part + 1) / parts; p < end; p++)
            positions[next[part * groups + keys[p]]++] = p;
    return RITZ_OK;
}
