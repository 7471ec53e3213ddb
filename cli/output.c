/* What the reports of all commands share. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "ranks.h"

json_t *json_appended(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_numbers(const double *values, int64_t count)
{
    json_t *array = values ? json_array() : json_null();
    for (int64_t i = 0; values && i < count; i++)
        array = json_appended(array, json_number(values[i]));
    return array;
}

json_t *profile_json(const session *s)
{
    const ritz_timing *timings = NULL;
    const int count = ritz_context_timings(s->context, &timings);
    json_t *array = json_array();
    for (const ritz_timing *t = timings; t < timings + count; t++)
        array = json_appended(array, json_pack("{ss ss sI sf}", "name", t->name, "kind",
                                               t->is_kernel ? "kernel" : "phase", "calls",
                                               (json_int_t)t->calls, "seconds", t->seconds));
    return array;
}

static void print_timings(const session *s, bool kernels)
{
    const ritz_timing *timings = NULL;
    const int count = ritz_context_timings(s->context, &timings);
    printf("\n%-22s %8s %10s\n", kernels ? "kernel" : "phase", "calls", "seconds");
    for (const ritz_timing *t = timings; t < timings + count; t++)
        if (t->is_kernel == kernels)
            printf("%-22s %8" PRId64 " %10.4f\n", t->name, t->calls, t->seconds);
}

void print_profile(const session *s)
{
    print_timings(s, false);
    print_timings(s, true);
    ranks_print_traffic(s);
}

json_t *json_with_memory(const session *s, json_t *report, const char *device, double entries, double flops)
{
    const ritz_memory memory = strcmp(device, "cpu") == 0 ? RITZ_HOST_MEMORY : RITZ_DEVICE_MEMORY;
    if (json_object_set_new(report, "peak_bytes",
                            json_integer(ritz_context_peak_bytes(s->context, memory))) == 0 &&
        (entries == 0 ||
         json_object_set_new(report, "factor",
                             json_pack("{sI sf}", "entries", (json_int_t)entries, "flops", flops)) == 0))
        return report;
    json_decref(report);
    return NULL;
}
