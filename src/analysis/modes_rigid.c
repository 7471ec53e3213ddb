/* A rigid-body mode has the value zero, but an export rounds K, and that moves it either way. A value counts
 * as zero if rounding to the export's digits can explain it. That bound is the worst case, which the first
 * mode of a slender part can lie under too, so the spectrum must bear it out. */
#include "analysis/modes.h"
#include "backend/outline.h"
#include "base/arithmetic.h"
#include "base/number.h"

enum { SAMPLED_ENTRIES = 2000, FEWEST_DIGITS = 5, ASSEMBLY_ROUNDINGS = 100, SPREAD = 30, GAP = 100 };

static int significant_digits(double value)
{
    char text[NUMBER_BYTES];
    const char *end = number_print(text, value);
    int digits = 0, significant = 0;
    for (const char *at = text; at < end && *at != 'e'; at++) {
        digits += (*at > '0' && *at <= '9') || (*at == '0' && digits > 0);
        significant = *at > '0' && *at <= '9' ? digits : significant;
    }
    return significant;
}

/* Entries from all over the matrix, on the host. */
static ritz_status sample_entries(scope *s, const matrix *a, const double **samples, int64_t *count)
{
    backend cpu = backend_cpu(NULL), *b = a->outline ? a->outline->resident.backend : &cpu;
    const double *values = a->outline ? resident_arrays(&a->outline->resident).values : a->values;
    const int64_t entries = values ? matrix_entries(a) : 0, step = (1 + entries / SAMPLED_ENTRIES) | 1;
    *count = (entries + step - 1) / step;
    double *picked = NEW_ON(b, s, double, *count);
    TRY(s->status);
    TRY(KERNEL(b, add, 1, (view){(double *)values, *count, 1, step}, 0, view_packed(picked, *count, 1)));
    *samples = backend_fetch(b, s, picked, *count, sizeof *picked);
    return s->status;
}

/* The relative rounding of the entries. Short ones, such as 2 or 1.5e9, are exact and not rounded. */
static ritz_status export_precision(const matrix *a, double *precision)
{
    LOCAL_SCOPE(temporary);
    const double *samples = NULL;
    int64_t count = 0;
    TRY(sample_entries(&temporary, a, &samples, &count));
    double counts[NUMBER_BYTES] = {0}, sampled = 0;
    int longest = 0;
    bool are_single = true;
    for (int64_t p = 0; p < count; p++) {
        if (samples[p] == 0)
            continue;
        counts[significant_digits(samples[p])]++;
        are_single &= fabs(samples[p]) <= FLT_MAX && (float)samples[p] == samples[p];
    }
    TRY(team_sum(matrix_team(a), counts, NUMBER_BYTES));
    TRY(team_all(matrix_team(a), &are_single));
    for (int digits = 0; digits < NUMBER_BYTES; digits++) {
        sampled += counts[digits];
        longest = counts[digits] > 0 ? digits : longest;
    }
    const bool is_rounded =
        longest >= FEWEST_DIGITS && 2 * (counts[longest] + counts[longest - 1]) >= sampled;
    *precision = are_single && longest > 12 ? FLT_EPSILON : is_rounded ? 5 * pow(10, -longest) : 0;
    return RITZ_OK;
}

ritz_status modes_count_rigid(const matrix *stiffness, const ritz_eig_result *r, int64_t *first,
                              int64_t *count)
{
    double precision = 0;
    TRY(export_precision(stiffness, &precision));
    const double slack = larger(ASSEMBLY_ROUNDINGS, precision / DBL_EPSILON);
    const double *values = r->values, *bounds = r->rounding_bounds;
    int64_t start = 0;
    while (start < r->count && values[start] < -slack * bounds[start])
        start++;
    int64_t end = start;
    while (end < r->count && values[end] <= slack * bounds[end])
        end++;
    for (; end > start; end--) {
        const double top = values[end - 1];
        if (top <= 2 * bounds[end - 1] || top <= -SPREAD * values[start] || end == r->count ||
            values[end] >= GAP * top)
            break;
    }
    *first = start;
    *count = end - start;
    return RITZ_OK;
}
