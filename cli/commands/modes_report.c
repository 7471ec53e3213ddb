#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "columns.h"
#include "commands/modes.h"
#include "ranks.h"

enum { HEADING_BYTES = 48, MOST_DIGITS = 10 };

static const char *const kind_names[] = {"elastic", "rigid", "unresolved"};

const char *const direction_names[RITZ_DIRECTIONS] = {"x", "y", "z"};

double mass_share(const ritz_modes_result *r, int64_t mode, int direction)
{
    const double total = r->total_mass[direction];
    return total > 0 ? 100 * r->effective_mass[mode * RITZ_DIRECTIONS + direction] / total : NAN;
}

static void print_share(double share)
{
    if (isnan(share))
        printf(" %8s", "-");
    else
        printf(" %8.2f", share);
}

/* Down to the last place that is no smaller than the uncertainty. */
static int digits_that_hold(double value, double uncertainty, int limit)
{
    return (int)fmax(1, fmin(limit, 1 + floor(log10(fabs(value))) - ceil(log10(uncertainty))));
}

/* Without the exponent that %g would give to 1200. */
static double rounded(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static double shown_hertz(const ritz_modes_result *r, int64_t i, int limit)
{
    const double hertz = r->frequencies[i];
    return r->kinds[i] == RITZ_MODE_RIGID
               ? 0
               : rounded(hertz, digits_that_hold(hertz, r->uncertainties[i], limit));
}

static void print_mode(const ritz_modes_result *r, int64_t i)
{
    const double hertz = r->frequencies[i], uncertainty = r->uncertainties[i], value = r->eig->values[i];
    const int digits = r->kinds[i] == RITZ_MODE_ELASTIC
                           ? digits_that_hold(value, 2 * value * uncertainty / hertz, MOST_DIGITS)
                           : 1;
    printf("%6" PRId64 " %17.10g %9.1e", i + 1, shown_hertz(r, i, MOST_DIGITS), uncertainty);
    if (r->damping_ratios)
        printf(" %17.6g", r->damping_ratios[i]);
    else
        printf(" %17.*e", digits - 1, r->kinds[i] == RITZ_MODE_RIGID ? 0 : value);
    printf(" %9.1e", r->eig->residuals ? r->eig->residuals[i] : NAN);
}

static void print_rows(const ritz_modes_result *r)
{
    double sums[RITZ_DIRECTIONS] = {0};
    for (int64_t i = 0; i < r->eig->count; i++) {
        print_mode(r, i);
        for (int d = 0; r->effective_mass && d < RITZ_DIRECTIONS; d++) {
            print_share(mass_share(r, i, d));
            sums[d] += mass_share(r, i, d);
        }
        puts((const char *[]){"", "  rigid body", "  not resolved"}[r->kinds[i]]);
    }
    if (!r->effective_mass || r->eig->count == 0)
        return;
    printf("%62s", "sum");
    for (int d = 0; d < RITZ_DIRECTIONS; d++)
        print_share(sums[d]);
    putchar('\n');
}

void print_modes_table(const session *s, const ritz_modes_result *r, eig_seconds seconds)
{
    printf("%6s %17s %9s %17s %9s%s\n", "mode", "frequency (Hz)", "+/- Hz",
           r->damping_ratios ? "damping ratio" : "eigenvalue", "residual",
           r->effective_mass ? " mass x % mass y % mass z %" : "");
    print_rows(r);
    if (!s->options.quiet) {
        print_eig_summary(r->eig, seconds);
        printf("%-14s %" PRId64 "\n", "rigid body", r->rigid_body_modes);
        if (r->fixed_count > 0)
            printf("%-14s %" PRId64 " of the unknowns\n", "held", r->fixed_count);
        if (r->effective_mass)
            printf("%-14s %.7g along x, %.7g along y, %.7g along z\n", "free mass", r->total_mass[0],
                   r->total_mass[1], r->total_mass[2]);
        else if (!r->labels && !r->damping_ratios)
            printf("%-14s %s\n", "note",
                   "The unknowns have no labels, so there are no effective masses; see --dofs.");
    }
    if (s->options.context.profile)
        print_profile(s);
}

static json_t *direction_json(const double *values, int64_t count, int direction)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        array = json_appended(array, json_number(values[i * RITZ_DIRECTIONS + direction]));
    return array;
}

static json_t *directions_json(const double *values, int64_t count)
{
    if (!values)
        return json_null();
    return json_pack("{so so so}", "x", direction_json(values, count, 0), "y",
                     direction_json(values, count, 1), "z", direction_json(values, count, 2));
}

json_t *modes_json(const session *s, const ritz_modes_result *r, eig_seconds seconds)
{
    const int64_t count = r->eig->count;
    json_t *totals = r->effective_mass
                         ? json_pack("{so so so}", "x", json_number(r->total_mass[0]), "y",
                                     json_number(r->total_mass[1]), "z", json_number(r->total_mass[2]))
                         : json_null();
    json_t *object = eig_json(s, r->eig, seconds), *kinds = json_array();
    for (int64_t i = 0; i < count; i++)
        kinds = json_appended(kinds, json_string(kind_names[r->kinds[i]]));
    json_t *own =
        json_pack("{so so so sI sI so so so so*}", "frequencies_hz", json_numbers(r->frequencies, count),
                  "uncertainties_hz", json_numbers(r->uncertainties, count), "kinds", kinds,
                  "rigid_body_modes", (json_int_t)r->rigid_body_modes, "held", (json_int_t)r->fixed_count,
                  "participation", directions_json(r->participation, count), "effective_mass",
                  directions_json(r->effective_mass, count), "total_mass", totals, "damping_ratios",
                  r->damping_ratios ? json_numbers(r->damping_ratios, count) : NULL);
    if (json_object_update_new(object, own) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int64_t key_of(const ritz_modes_result *r, int64_t row, int64_t key)
{
    if (!r->labels)
        return row + 1;
    return key == 0         ? r->labels[row].node
           : key == 1       ? r->labels[row].direction
           : r->occurrences ? r->occurrences[row]
                            : 1;
}

int write_shapes(const session *s, const ritz_modes_result *r, const char *path)
{
    static const char *const labelled[] = {"node", "direction", "occurrence"}, *const numbered[] = {"row"};
    const int64_t order = r->eig->order, count = r->eig->count, keys = r->occurrences ? 3 : r->labels ? 2 : 1;
    const own_rows rows = ranks_rows(s, order);
    const size_t total = (size_t)(count + rows.count * keys);
    const char **texts = malloc(total * (sizeof *texts + HEADING_BYTES));
    const int failed = ranks_agree(texts ? 0 : complain(EXIT_MACHINE, "out of memory"));
    if (failed || !texts) {
        free(texts);
        return failed;
    }
    char *next = (char *)(texts + total);
    for (int64_t p = 0; p < (int64_t)total; p++) {
        const int64_t i = rows.first + (p - count) / keys;
        texts[p] = next;
        if (p < count)
            next += 1 + sprintf(next, "mode %" PRId64 " (%.7g Hz)", p + 1, shown_hertz(r, p, 7));
        else
            next += 1 + sprintf(next, "%" PRId64, key_of(r, i, (p - count) % keys));
    }
    const ritz_headings headings = {texts, (int)keys, r->labels ? labelled : numbered, texts + count};
    const int status = write_columns(s, order, vectors_of(r->eig), &headings, path);
    free(texts);
    return status;
}
