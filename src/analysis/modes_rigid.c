/* A rigid-body mode has the value zero, but an export rounds K, and that moves it either way. A value counts
 * as zero if rounding to the export's digits can explain it. That bound is the worst case, which the first
 * mode of a slender part can lie under too, so the spectrum must bear it out. */
#include "analysis/modes.h"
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

/* The relative rounding of the entries. Short ones, such as 2 or 1.5e9, are exact and not rounded. */
static ritz_status export_precision(const matrix *a, double *precision)
{
    const int64_t entries = matrix_entries(a), step = (1 + entries / SAMPLED_ENTRIES) | 1;
    double counts[NUMBER_BYTES] = {0}, sampled = 0;
    int longest = 0;
    bool are_single = true;
    for (int64_t p = 0; p < entries; p += step) {
        if (a->values[p] == 0)
            continue;
        counts[significant_digits(a->values[p])]++;
        are_single &= fabs(a->values[p]) <= FLT_MAX && (float)a->values[p] == a->values[p];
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
