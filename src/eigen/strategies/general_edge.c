/* The last resort for an end of the spectrum where the values crowd along a curve, as a slow Markov chain's
 * do: the values nearest to the edge of Gershgorin's discs, by shift-invert. They hold the wanted ones once
 * they reach further from that edge than any point of a disc that could rank among those. */
#include "eigen/strategies/general.h"

enum { FIRST_EXTRA = 16, MOST_EXTRA = 256 };

/* Mirrored, if need be, so that the wanted end lies to the right. */
typedef struct {
    int64_t count;
    double *centres, *radii;
    double sign, edge;
} discs;

static double edge_of(const discs *d, double sign, const double *radii)
{
    double edge = -INFINITY;
    for (int64_t i = 0; i < d->count; i++)
        edge = larger(edge, sign * d->centres[i] + radii[i]);
    return edge;
}

/* By rows or by columns, whichever reach less far. */
static ritz_status find_discs(scope *s, const matrix *a, ritz_which which, discs *d)
{
    double *numbers = NEW_ZEROS(s, double, 3 * a->rows);
    TRY(s->status);
    double *by_rows = numbers + a->rows, *by_columns = by_rows + a->rows;
    *d = (discs){.count = a->rows, .centres = numbers};
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        d->centres[i] = matrix_diagonal(a, i); /* any imaginary part widens the disc */
        for (int64_t p = 0; p < row.count; p++) {
            const double size =
                row_column(row, p) == i ? fabs(scalar_imaginary(row.values[p])) : scalar_abs(row.values[p]);
            by_rows[i] += size;
            by_columns[row_column(row, p)] += size;
        }
    }
    const bool is_left =
        which == RITZ_MAGNITUDE ? edge_of(d, -1, by_rows) > edge_of(d, 1, by_rows) : which == RITZ_SMALLEST;
    d->sign = is_left ? -1 : 1;
    d->radii = edge_of(d, d->sign, by_columns) < edge_of(d, d->sign, by_rows) ? by_columns : by_rows;
    d->edge = edge_of(d, d->sign, d->radii);
    return RITZ_OK;
}

/* How far from the edge a point of the discs can lie whose real part, or whose modulus, is at least `level`.
 */
static double reach_of_rivals(const discs *d, bool by_modulus, double level)
{
    double reach = 0;
    for (int64_t i = 0; i < d->count; i++) {
        const double centre = d->sign * d->centres[i], radius = d->radii[i];
        if ((by_modulus ? fabs(centre) : centre) + radius < level)
            continue;
        const double crossing = !by_modulus ? level
                                : centre > 0
                                    ? (level * level - radius * radius + centre * centre) / (2 * centre)
                                    : -INFINITY;
        const double x = larger(crossing, centre - radius) - centre;
        reach = larger(reach, hypot(d->edge - centre - x, sqrt(larger(radius * radius - x * x, 0))));
    }
    return reach;
}

/* Sets `holds` to whether no other value can rank before those that it keeps. */
static ritz_status keep_wanted(const eigenproblem *p, const discs *d, trial *t, bool *holds)
{
    LOCAL_SCOPE(temporary);
    const pair *pairs = t->found.pairs;
    int32_t *order = NULL;
    double searched = 0;
    for (int i = 0; i < t->count; i++)
        searched = larger(searched, cabs(pair_value(&pairs[i]) - d->sign * d->edge));
    t->found.problem = p;
    t->found.locked.size = t->count;
    TRY(found_rank(&t->found, &temporary, &order));
    const int32_t last = order[p->goal.count - 1];
    *holds = reach_of_rivals(d, p->goal.which == RITZ_MAGNITUDE, -found_key(&t->found, last)) < searched;
    t->count = p->goal.count + (pair_partner(&pairs[last]) > 0);
    return found_take(&t->found, &t->found, order, t->count);
}

ritz_status general_near_edge(scope *s, eigen_run *run, const eigenproblem *p, trial *best)
{
    LOCAL_SCOPE(temporary);
    const goal *g = &p->goal;
    discs d;
    TRY(find_discs(&temporary, p->stored_stiffness->host, g->which, &d));
    /* A disc that reaches as far on the other side cannot be ruled out. */
    if (g->which == RITZ_MAGNITUDE && edge_of(&d, -d.sign, d.radii) > 0.999 * d.edge)
        return RITZ_OK;
    for (int extra = FIRST_EXTRA;
         extra <= MOST_EXTRA && g->count + extra < d.count && run->monitor->stop == RITZ_OK; extra *= 4) {
        LOCAL_SCOPE(latest);
        trial found = {0};
        bool holds = false;
        eigenproblem near = *p;
        near.goal = (goal){.which = RITZ_NEAREST, .count = g->count + extra, .shift = d.sign * d.edge};
        TRY(general_arnoldi(&latest, run, &near, &found));
        if (!trial_succeeded(&found))
            break;
        TRY(keep_wanted(p, &d, &found, &holds));
        if (holds) {
            trial_keep_better(s, best, &latest, &found);
            break;
        }
    }
    return RITZ_OK;
}
