/* Where to cut a spectrum. In each round every member counts at one point, and all learn of all counts. */
#include <stdlib.h>

#include "eigen/strategies/strategies.h"

enum { MOST_ROUNDS = 12, BALANCED_ROUNDS = 5, WIDEST_STEP = 100, SPARE_COPIES = 50 };

/* Of a slice's values. */
static const double imbalance = 0.08;

/* Both count from the start of the stretch. */
typedef struct {
    double width, count;
} sample;

typedef struct {
    sample *samples; /* ascending; the first is the start itself */
    int size, parts;
    double wanted, slack;
} survey;

static int compare_samples(const void *left, const void *right)
{
    const double a = ((const sample *)left)->width, b = ((const sample *)right)->width;
    return (a > b) - (a < b);
}

static double target_of(const survey *v, int border)
{
    return v->wanted * (border + 1) / v->parts;
}

/* The first sample that reaches a count, or their number. */
static int reaching(const survey *v, double count)
{
    int i = 1;
    while (i < v->size && v->samples[i].count < count)
        i++;
    return i;
}

/* The last border must not fall short. */
static int best_for(const survey *v, int border)
{
    const double target = target_of(v, border);
    const int above = reaching(v, target);
    if (border + 1 == v->parts)
        return above;
    return above == v->size || target - v->samples[above - 1].count < v->samples[above].count - target
               ? above - 1
               : above;
}

static double miss_of(const survey *v, int border)
{
    const int best = best_for(v, border);
    return best == v->size ? INFINITY : fabs(v->samples[best].count - target_of(v, border));
}

/* The count grows as a power of the width, by Weyl's law. The trials stay well inside their bracket, so that
 * they do not close in on a repeated value. */
static double guess(const survey *v, double target)
{
    const int above = reaching(v, target);
    const sample low = v->samples[above - 1];
    if (above == v->size)
        return low.width * fmin(1.05 * pow(target / larger(low.count, 0.5), 1.3), WIDEST_STEP);
    const sample high = v->samples[above];
    if (low.count == 0 && low.width < high.width / WIDEST_STEP)
        return high.width * fmin(fmax(pow(target / high.count, 1.5), 1.0 / WIDEST_STEP), 0.97);
    const double share = log(target / larger(low.count, 0.5)) / log(high.count / larger(low.count, 0.5));
    return low.width * pow(high.width / low.width, fmin(fmax(share, 0.03), 0.97));
}

/* The members take the open borders in turn, from the last. Those with the same one aim a little apart. */
static double next_width(const survey *v, const team *t, int round, bool *is_done)
{
    int open = 0;
    for (int border = 0; border < v->parts; border++)
        open += miss_of(v, border) > v->slack;
    *is_done =
        open == 0 || (round >= BALANCED_ROUNDS && miss_of(v, v->parts - 1) <= target_of(v, 0) + SPARE_COPIES);
    if (*is_done)
        return 0;
    int border = v->parts;
    for (int left = 1 + t->rank % open; left > 0;)
        left -= miss_of(v, --border) > v->slack;
    const int turn = t->rank / open;
    const double aside = (turn % 2 ? 1 : -1) * ceil(turn / 2.0) * 1.5 * v->slack,
                 past = border + 1 == v->parts ? v->slack / 2 : 0;
    return guess(v, larger(target_of(v, border) + past + aside, 1)) * (1 + 1e-3 * M_LN2 * (1 + turn));
}

/* The first points span the decades in which the last value lies, for anything from a solid to a thin shell.
 */
static double first_width(const eigen_run *run, const team *t, double wanted)
{
    const double even = run->problem->typical_row * wanted / (double)run->problem->space->global;
    return M_LN2 * even * pow(1e-3, (t->rank + 0.5) / t->size - 0.2);
}

static ritz_status count_side_by_side(eigen_run *run, team *t, spectrum_end end, const stretch *whole,
                                      double width, survey *v)
{
    sample *fresh = v->samples + v->size;
    double edge = fmin(whole->edges[0] + width, whole->edges[1]);
    int64_t count = whole->counts[1];
    if (edge < whole->edges[1])
        TRY(slices_count_before(run, end, 1, &edge, &count));
    fresh[t->rank] = (sample){edge - whole->edges[0], (double)(count - whole->counts[0])};
    TRY(team_sum(t, (double *)fresh, 2 * (int64_t)t->size));
    v->size += t->size;
    qsort(v->samples, (size_t)v->size, sizeof *fresh, compare_samples);
    return RITZ_OK;
}

ritz_status cuts_find(eigen_run *run, team *t, spectrum_end end, const stretch *whole, int64_t count,
                      int parts, stretch *slices, bool *found)
{
    LOCAL_SCOPE(temporary);
    const bool is_bounded = isfinite(whole->edges[1]);
    survey v = {NEW_ZEROS(&temporary, sample, 2 + MOST_ROUNDS * (int64_t)t->size), 1, parts, (double)count,
                                  larger(imbalance * (double)count / parts, 1)};
    TRY(temporary.status);
    if (is_bounded)
        v.samples[v.size++] = (sample){whole->edges[1] - whole->edges[0], (double)count};
    *found = false;
    for (int round = 0; round < MOST_ROUNDS && !*found; round++) {
        const double width = v.size == 1 ? first_width(run, t, v.wanted) : next_width(&v, t, round, found);
        if (!*found)
            TRY(count_side_by_side(run, t, end, whole, width, &v));
    }
    for (int k = 0; *found && k < parts; k++) {
        const sample border = v.samples[best_for(&v, k)];
        const bool is_far_edge = is_bounded && k + 1 == parts;
        slices[k] = k == 0 ? *whole : (stretch){{slices[k - 1].edges[1]}, {slices[k - 1].counts[1]}};
        slices[k].edges[1] = is_far_edge ? whole->edges[1] : whole->edges[0] + border.width;
        slices[k].counts[1] = whole->counts[0] + (int64_t)border.count;
        *found = slices[k].counts[1] >= slices[k].counts[0] && slices[k].edges[1] >= slices[k].edges[0];
    }
    return RITZ_OK;
}
