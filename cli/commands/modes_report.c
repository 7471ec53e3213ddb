#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "commands/modes.h"
#include "plot/modes_shown.h"

enum { MOST_DIGITS = 10 };

static const char *const kind_names[] = {"elastic", "rigid", "unresolved"};

static void print_share(double share)
{
    if (isnan(share))
        printf(" %8s", "-");
    else
        printf(" %8.2f", share);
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
    double sums[MOTIONS] = {0};
    for (int64_t i = 0; i < r->eig->count; i++) {
        print_mode(r, i);
        for (int d = 0; d < motion_count(r); d++) {
            print_share(mass_share(r, i, d));
            sums[d] += mass_share(r, i, d);
        }
        puts((const char *[]){"", "  rigid body", "  not resolved"}[r->kinds[i]]);
    }
    if (!r->effective_mass || r->eig->count == 0)
        return;
    printf("%62s", "sum");
    for (int d = 0; d < motion_count(r); d++)
        print_share(sums[d]);
    putchar('\n');
}

void print_modes_table(const session *s, const ritz_modes_result *r, eig_seconds seconds)
{
    printf("%6s %17s %9s %17s %9s%s%s\n", "mode", "frequency (Hz)", "+/- Hz",
           r->damping_ratios ? "damping ratio" : "eigenvalue", "residual",
           r->effective_mass ? " mass x % mass y % mass z %" : "",
           r->rotary_mass ? "     rx %     ry %     rz %" : "");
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
        if (r->rotary_mass)
            printf("%-14s %.7g about x, %.7g about y, %.7g about z, through the origin\n", "free inertia",
                   r->total_rotary_mass[0], r->total_rotary_mass[1], r->total_rotary_mass[2]);
    }
    if (s->options.context.profile)
        print_profile(s);
}

/* An array for each direction; or one number, if the count is negative. */
static json_t *directions_json(const ritz_modes_result *r, const double *along, const double *about,
                               int64_t count)
{
    json_t *object = r->effective_mass ? json_object() : json_null();
    for (int d = 0; d < motion_count(r); d++) {
        json_t *value = count < 0 ? json_number(motion_entry(along, about, 0, d)) : json_array();
        for (int64_t i = 0; i < count; i++)
            value = json_appended(value, json_number(motion_entry(along, about, i, d)));
        if (json_object_set_new(object, direction_names[d], value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

json_t *modes_json(const session *s, const ritz_modes_result *r, eig_seconds seconds)
{
    const int64_t count = r->eig->count;
    json_t *totals = directions_json(r, r->total_mass, r->total_rotary_mass, -1);
    json_t *object = eig_json(s, r->eig, seconds), *kinds = json_array();
    for (int64_t i = 0; i < count; i++)
        kinds = json_appended(kinds, json_string(kind_names[r->kinds[i]]));
    json_t *own = json_pack(
        "{so so so sI sI so so so so*}", "frequencies_hz", json_numbers(r->frequencies, count),
        "uncertainties_hz", json_numbers(r->uncertainties, count), "kinds", kinds, "rigid_body_modes",
        (json_int_t)r->rigid_body_modes, "held", (json_int_t)r->fixed_count, "participation",
        directions_json(r, r->participation, r->rotary_participation, count), "effective_mass",
        directions_json(r, r->effective_mass, r->rotary_mass, count), "total_mass", totals, "damping_ratios",
        r->damping_ratios ? json_numbers(r->damping_ratios, count) : NULL);
    if (json_object_update_new(object, own) == 0)
        return object;
    json_decref(object);
    return NULL;
}
