#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli.h"

static const struct {
    const char *word, *sentence;
} completeness[] = {
    [RITZ_COMPLETENESS_NONE] = {"none", "not shown"},
    [RITZ_COMPLETENESS_PROBE] = {"probe", "by a probe from fresh random vectors (--certify gives a count)"},
    [RITZ_COMPLETENESS_INERTIA] = {"inertia", "by an inertia count: no value was missed"},
    [RITZ_COMPLETENESS_FULL] = {"full", "the whole spectrum was computed"},
};

static void print_timings(const session *s, bool kernels)
{
    const ritz_timing *timings = NULL;
    const int count = ritz_context_timings(s->context, &timings);
    printf("\n%-22s %8s %10s\n", kernels ? "kernel" : "phase", "calls", "seconds");
    for (const ritz_timing *t = timings; t < timings + count; t++)
        if (t->is_kernel == kernels)
            printf("%-22s %8" PRId64 " %10.4f\n", t->name, t->calls, t->seconds);
}

static void print_summary(const ritz_eig_result *r, eig_seconds seconds)
{
    printf("\n%-14s %" PRId64 " of order %" PRId64 "%s\n", r->converged ? "verified" : "not converged",
           r->count, r->order, r->converged ? "" : " passed, and they are listed");
    printf("%-14s %s\n", "completeness", completeness[r->completeness].sentence);
    if (!isnan(r->orthogonality))
        printf("%-14s %.1e\n", "orthogonality", r->orthogonality);
    printf("%-14s %s on %s", "method", r->method, r->device);
    if (r->iterations > 0)
        printf(", %" PRId64 " steps", r->iterations);
    printf("\n%-14s %.2f read, %.2f solve, %.2f total\n", "seconds", seconds.read, seconds.solve,
           seconds.total);
    for (int i = 0; i < r->note_count; i++)
        printf("%-14s %s\n", "note", r->notes[i]);
}

void print_eig_table(const session *s, eig_seconds seconds)
{
    const ritz_eig_result *r = s->result;
    printf("%6s %23s %10s %10s\n", "#", "eigenvalue", "residual", "rounding");
    for (int64_t i = 0; i < r->count; i++) {
        printf("%6" PRId64 " %23.14e ", i + 1, r->values[i]);
        if (r->residuals)
            printf("%10.1e", r->residuals[i]);
        else
            printf("%10s", "-");
        printf(" %10.1e\n", r->rounding_bounds[i]);
    }
    if (!s->options.quiet)
        print_summary(r, seconds);
    if (s->options.context.profile) {
        print_timings(s, false);
        print_timings(s, true);
    }
}

/* Passes a failure on, as Jansson's own constructors do. */
static json_t *append(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *numbers(const double *values, int64_t count)
{
    json_t *array = values ? json_array() : json_null();
    for (int64_t i = 0; values && i < count; i++)
        array = append(array, number(values[i]));
    return array;
}

static json_t *timings_json(const session *s)
{
    const ritz_timing *timings = NULL;
    const int count = ritz_context_timings(s->context, &timings);
    json_t *array = json_array();
    for (const ritz_timing *t = timings; t < timings + count; t++)
        array = append(array,
                       json_pack("{ss ss sI sf}", "name", t->name, "kind", t->is_kernel ? "kernel" : "phase",
                                 "calls", (json_int_t)t->calls, "seconds", t->seconds));
    return array;
}

int print_eig_json(const session *s, eig_seconds seconds)
{
    const ritz_eig_result *r = s->result;
    json_t *notes = json_array();
    for (int i = 0; i < r->note_count; i++)
        notes = append(notes, json_string(r->notes[i]));
    return print_json(json_pack("{ss ss s{sf sf sf} sI so so so so sb ss sI sI so so*}", "method", r->method,
                                "device", r->device, "seconds", "read", seconds.read, "solve", seconds.solve,
                                "total", seconds.total, "order", (json_int_t)r->order, "eigenvalues",
                                numbers(r->values, r->count), "residuals", numbers(r->residuals, r->count),
                                "rounding_bounds", numbers(r->rounding_bounds, r->count), "orthogonality",
                                number(r->orthogonality), "converged", r->converged, "completeness",
                                completeness[r->completeness].word, "iterations", (json_int_t)r->iterations,
                                "factorizations", (json_int_t)r->factorizations, "notes", notes, "profile",
                                s->options.context.profile ? timings_json(s) : NULL));
}
