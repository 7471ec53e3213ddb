/* To how many digits a matrix was rounded. Short entries, such as 2 or 1.5e9, are exact. Rounded ones use the
 * last place that they were given, and that shows in an array as well as in its file. The file's own format
 * settles it where the different values are too few. */
#include <stdlib.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "base/number.h"
#include "base/sort.h"
#include "sparse/summary.h"

enum {
    SAMPLED_ENTRIES = 4000,
    FEWEST_DIGITS = 3,
    PLAINLY_ROUNDED_DIGITS = 5,
    MANY_VALUES = 20,
    LONG_FACTOR = 1000,
    FULL_DIGITS = 16
};

/* Of the different sizes among the sampled entries. */
typedef struct {
    double lengths[NUMBER_BYTES]; /* how many have so many significant digits */
    double count, at_finest_place, whole, single;
} digit_counts;

typedef struct {
    int digits, last_place;
} decimal;

static decimal shortest_decimal(double size)
{
    char text[NUMBER_BYTES + 1];
    *number_print(text, size) = '\0';
    int digits = 0, significant = 0;
    for (const char *at = text; *at && *at != 'e'; at++) {
        digits += (*at > '0' && *at <= '9') || (*at == '0' && digits > 0);
        significant = *at > '0' && *at <= '9' ? digits : significant;
    }
    return (decimal){significant, (int)floor(log10(size) + 1e-13) - significant + 1};
}

/* Entries from all over the matrix, on the host. */
static ritz_status sample_entries(scope *s, const matrix *a, const double **samples, int64_t *count)
{
    backend cpu = backend_cpu(NULL), *b = a->summary ? a->summary->resident.backend : &cpu;
    const double *values = a->summary ? resident_arrays(&a->summary->resident).values : a->values;
    const int64_t entries = values ? matrix_entries(a) : 0, step = (1 + entries / SAMPLED_ENTRIES) | 1;
    *count = (entries + step - 1) / step;
    double *picked = NEW_ON(b, s, double, *count);
    TRY(s->status);
    TRY(KERNEL(b, add, 1, (view){(double *)values, *count, 1, step}, 0, view_packed(picked, *count, 1)));
    *samples = backend_fetch(b, s, picked, *count, sizeof *picked);
    return s->status;
}

/* The different sizes that are not zero. */
static ritz_status sample_sizes(scope *s, const matrix *a, double **sizes, int64_t *count)
{
    const double *samples = NULL;
    int64_t sampled = 0;
    TRY(sample_entries(s, a, &samples, &sampled));
    double *all = NEW(s, double, sampled);
    int32_t *order = NEW(s, int32_t, sampled);
    *sizes = NEW(s, double, sampled);
    TRY(s->status);
    for (int64_t p = 0; p < sampled; p++)
        all[p] = fabs(samples[p]);
    sort_positions(sampled, all, order);
    *count = 0;
    for (int64_t p = 0; p < sampled; p++)
        if (all[order[p]] > (p > 0 ? all[order[p - 1]] : 0))
            (*sizes)[(*count)++] = all[order[p]];
    return RITZ_OK;
}

static ritz_status count_digits(team *t, const double *sizes, int64_t count, digit_counts *c, double *finest)
{
    *c = (digit_counts){.count = (double)count};
    *finest = INFINITY;
    for (int64_t p = 0; p < count; p++)
        *finest = fmin(*finest, shortest_decimal(sizes[p]).last_place);
    TRY(team_min(t, finest, 1));
    for (int64_t p = 0; p < count; p++) {
        const decimal d = shortest_decimal(sizes[p]);
        c->lengths[d.digits]++;
        c->at_finest_place += d.last_place == *finest;
        c->whole += d.last_place >= 0;
        c->single += sizes[p] <= FLT_MAX && (float)sizes[p] == sizes[p];
    }
    return team_sum(t, c->lengths, sizeof *c / sizeof *c->lengths);
}

/* The significant digits that most values were rounded to, or 0. A field of fixed width gives a digit or two
 * of it to a sign or an exponent. */
static int rounded_digits(const digit_counts *c, int longest, int printed)
{
    const bool are_many = c->count >= MANY_VALUES;
    if (longest < FEWEST_DIGITS || (!are_many && printed > longest + 1))
        return 0;
    if (printed == longest || printed == longest + 1)
        return printed == longest || longest >= PLAINLY_ROUNDED_DIGITS ? printed : 0;
    if (longest < PLAINLY_ROUNDED_DIGITS &&
        (!are_many || (c->whole == c->count && 2 * c->at_finest_place > c->count)))
        return 0;
    if (2 * (c->lengths[longest] + c->lengths[longest - 1]) < c->count)
        return 0;
    return are_many && 2 * c->lengths[longest - 1] > c->lengths[longest] ? longest - 1 : longest;
}

/* A few values that are small multiples of one long number, as 15625 and 31250 are, were not rounded one by
 * one. */
static bool have_long_factor(const double *sizes, int64_t count, double finest)
{
    double factor = 0;
    for (int64_t p = 0; p < count; p++) {
        double rest = rint(sizes[p] / pow(10, finest));
        if (!(rest < 1 / DBL_EPSILON))
            return false;
        while (rest > 0) {
            const double next = fmod(factor, rest);
            factor = rest;
            rest = next;
        }
    }
    return count == 0 || factor >= LONG_FACTOR;
}

ritz_status modes_precision(const matrix *a, int printed_digits, double *precision)
{
    LOCAL_SCOPE(temporary);
    team *t = matrix_team(a);
    double *sizes = NULL, finest = 0, typical = 0, printed = printed_digits;
    int64_t count = 0;
    digit_counts c;
    TRY(sample_sizes(&temporary, a, &sizes, &count));
    TRY(count_digits(t, sizes, count, &c, &finest));
    TRY(typical_positive(t, count, sizes, &typical));
    TRY(team_max(t, &printed, 1));
    int longest = 0;
    for (int digits = 0; digits < NUMBER_BYTES; digits++)
        longest = c.lengths[digits] > 0 ? digits : longest;
    double is_exact = (printed == 0 || finest == 0) && have_long_factor(sizes, count, finest);
    TRY(team_min(t, &is_exact, 1));
    const int digits = longest < FULL_DIGITS && is_exact == 0 ? rounded_digits(&c, longest, (int)printed) : 0;
    *precision = larger(DBL_EPSILON, digits > 0 ? 5 * pow(10, -digits) : 0);
    if (c.single == c.count && longest > 12)
        *precision = FLT_EPSILON;
    /* A fixed number of decimals leaves the smaller entries fewer digits. */
    if (c.count >= MANY_VALUES && finest < 0 && longest >= PLAINLY_ROUNDED_DIGITS &&
        4 * c.at_finest_place > 3 * c.count)
        *precision = larger(*precision, 0.5 * pow(10, finest) / typical);
    return RITZ_OK;
}
