#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "ranks.h"

static const struct {
    const char *word, *sentence;
} completeness[] = {
    [RITZ_COMPLETENESS_NONE] = {"none", "not shown"},
    [RITZ_COMPLETENESS_PROBE] = {"probe", "by a probe from fresh random vectors"},
    [RITZ_COMPLETENESS_INERTIA] = {"inertia", "by an inertia count: no value was missed"},
    [RITZ_COMPLETENESS_FULL] = {"full", "the whole spectrum was computed"},
    [RITZ_COMPLETENESS_WAIVED] = {"waived", "not asked for"},
};

const char *completeness_word(ritz_completeness c)
{
    return completeness[c].word;
}

const char *completeness_sentence(ritz_completeness c)
{
    return completeness[c].sentence;
}

void print_eig_summary(const ritz_eig_result *r, eig_seconds seconds)
{
    printf("\n%-14s %" PRId64 " of order %" PRId64 "%s\n", r->converged ? "verified" : "not converged",
           r->count, r->order, r->converged ? "" : " passed, and they are listed");
    const bool can_count = r->completeness == RITZ_COMPLETENESS_PROBE && !r->imaginary;
    printf("%-14s %s%s\n", "completeness", completeness[r->completeness].sentence,
           can_count ? " (--certify gives a count)" : "");
    if (!isnan(r->orthogonality))
        printf("%-14s %.1e\n", "orthogonality", r->orthogonality);
    printf("%-14s %s on %s", "method", r->method, r->device);
    if (r->iterations > 0)
        printf(", %" PRId64 " %s", r->iterations, r->imaginary ? "restarts" : "steps");
    if (r->reason)
        printf("\n%-14s %s", "because", r->reason);
    printf("\n%-14s %.2f read, %.2f solve, %.2f total\n", "seconds", seconds.read, seconds.solve,
           seconds.total);
    print_notes(r->notes, r->note_count);
}

static void print_zeros(const ritz_eig_result *r)
{
    int64_t zeros = 0;
    for (int64_t i = 0; i < r->count && !r->imaginary; i++)
        zeros += fabs(r->values[i]) < r->rounding_bounds[i];
    if (zeros > 0)
        printf(
            "%-14s Values smaller than their rounding bounds, which float64 cannot tell from zero: %" PRId64
            ".\n",
            "note", zeros);
}

void print_eig_table(const session *s, eig_seconds seconds)
{
    const ritz_eig_result *r = s->result;
    printf("%6s %23s %s%10s %10s\n", "#", "eigenvalue", r->imaginary ? "              imaginary " : "",
           "residual", "rounding");
    for (int64_t i = 0; i < r->count; i++) {
        printf("%6" PRId64 " %23.14e ", i + 1, r->values[i]);
        if (r->imaginary)
            printf("%23.14e ", r->imaginary[i]);
        if (r->residuals)
            printf("%10.1e", r->residuals[i]);
        else
            printf("%10s", "-");
        printf(" %10.1e\n", r->rounding_bounds[i]);
    }
    if (!s->options.quiet) {
        print_eig_summary(r, seconds);
        print_zeros(r);
    }
    if (s->options.context.profile)
        print_profile(s);
}

json_t *eig_json(const session *s, const ritz_eig_result *r, eig_seconds seconds)
{
    json_t *notes = json_with_notes(json_array(), r->notes, r->note_count);
    const bool by_jacobi = strstr(r->method, "jacobi");
    json_t *report = json_pack(
        "{ss ss* ss s{sf sf sf} sI so so* so so so sb ss sI sI so* so* so so*}", "method", r->method,
        "reason", r->reason, "device", r->device, "seconds", "read", seconds.read, "solve", seconds.solve,
        "total", seconds.total, "order", (json_int_t)r->order, "eigenvalues",
        json_numbers(r->values, r->count), "imaginary",
        r->imaginary ? json_numbers(r->imaginary, r->count) : NULL, "residuals",
        json_numbers(r->residuals, r->count), "rounding_bounds", json_numbers(r->rounding_bounds, r->count),
        "orthogonality", json_number(r->orthogonality), "converged", r->converged, "completeness",
        completeness[r->completeness].word, "iterations", (json_int_t)r->iterations, "factorizations",
        (json_int_t)r->factorizations, "sweeps", by_jacobi ? json_integer(r->sweeps) : NULL, "off_diagonal",
        by_jacobi ? json_number(r->off_diagonal) : NULL, "notes", notes, "profile",
        s->options.context.profile ? profile_json(s) : NULL);
    return ranks_describe(s, json_with_memory(s, report, r->device, r->factor_entries, r->factor_flops));
}
