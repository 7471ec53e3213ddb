/* Eigenpairs of a tridiagonal matrix, with a value in each lane. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

enum { CHAINS = 4, POINTS = CHAINS * LANES, RESCALED_STEPS = 8 };

/* Far below any rounding. With it, RESCALED_STEPS terms of Sturm's sequence cannot underflow. */
static const double least_square = 1e-36;

/* Counts the changes of sign in the leading minors of T − x, which needs no division. */
INLINE void count_below(const unit_tridiagonal *t, const lanes *points, lane_mask *counts)
{
    lanes before[CHAINS] = {{0}}, minor[CHAINS];
    UNROLL
    for (int c = 0; c < CHAINS; c++) {
        minor[c] = every_lane(1);
        counts[c] = (lane_mask){0};
    }
    double square = 0;
    for (int j = 0; j < t->order; j++) {
        UNROLL
        for (int c = 0; c < CHAINS; c++) {
            const lanes next = (t->diagonal[j] - points[c]) * minor[c] - square * before[c];
            counts[c] -= ((lane_mask)next ^ (lane_mask)minor[c]) < 0;
            before[c] = minor[c];
            minor[c] = next;
        }
        square = larger(t->off_diagonal[j] * t->off_diagonal[j], least_square);
        if (j % RESCALED_STEPS < RESCALED_STEPS - 1)
            continue;
        UNROLL
        for (int c = 0; c < CHAINS; c++) {
            const lanes unit = unit_of(magnitude(minor[c]) + magnitude(before[c]));
            minor[c] *= unit;
            before[c] *= unit;
        }
    }
}

/* All brackets have one width. Where the values are few, each has several lanes, and is cut into as many
 * pieces. */
static void bisect_some(const unit_tridiagonal *t, int first, int count, double *values)
{
    int pieces = POINTS;
    while (pieces > 2 && count * pieces > POINTS)
        pieces /= 2;
    const int share = pieces > 2 ? pieces : 1;
    lanes low[CHAINS], cuts[CHAINS], points[CHAINS];
    lane_mask ranks[CHAINS], counts[CHAINS];
    for (int p = 0; p < POINTS; p++) {
        low[p / LANES][p % LANES] = -1;
        cuts[p / LANES][p % LANES] = share > 1 ? p % share : 1;
        ranks[p / LANES][p % LANES] = first + p / share;
    }
    double width = 2;
    while (width > DBL_EPSILON / 16) {
        width /= pieces;
        for (int c = 0; c < CHAINS; c++)
            points[c] = low[c] + width * cuts[c];
        count_below(t, points, counts);
        for (int c = 0; c < CHAINS; c++)
            low[c] = choose(counts[c] <= ranks[c], points[c], low[c]);
        double *edges = (double *)low;
        for (int p = 0; share > 1 && p < count * share; p += share) {
            double edge = edges[p];
            for (int k = 1; k < share; k++)
                edge = larger(edge, edges[p + k]);
            for (int k = 0; k < share; k++)
                edges[p + k] = edge;
        }
    }
    for (int v = 0; v < count; v++)
        values[v] = low[v * share / LANES][v * share % LANES];
}

void VARIANT(bisect)(const unit_tridiagonal *t, int first, int count, double *values)
{
    for (int done = 0; done < count; done += POINTS)
        bisect_some(t, first + done, (int)least(POINTS, count - done), values + done);
}

INLINE lanes away_from_zero(lanes pivot)
{
    const double least_pivot = DBL_EPSILON * DBL_EPSILON;
    return choose(magnitude(pivot) < least_pivot, every_lane(least_pivot), pivot);
}

/* Denormal numbers would slow all that is done with the vectors. */
INLINE lanes flushed(lanes v)
{
    return choose(magnitude(v) < 1e-140, every_lane(0), v);
}

/* T − λ is factorized from both ends. Where the two meet with the smallest pivot the vector is large, and
 * from there it follows by products alone (Fernando; Parlett and Dhillon). */
static void twist_some(const unit_tridiagonal *t, lanes value, view z, lanes *down, lanes *up)
{
    const int n = t->order;
    const double *d = t->diagonal, *e = t->off_diagonal;
    lanes from_top = {0}, from_bottom = {0};
    for (int j = 0, i = n - 1; j < n; j++, i--) {
        const double above = i > 0 ? e[i - 1] : 0;
        down[j] = e[j] / away_from_zero(d[j] - value - from_top);
        up[i] = above / away_from_zero(d[i] - value - from_bottom);
        from_top = e[j] * down[j];
        from_bottom = above * up[i];
    }
    lanes best = every_lane(INFINITY), meeting = {0}, entry = {0}, squares = {0};
    for (int j = 0; j < n; j++) {
        const lanes left = j > 0 ? e[j - 1] * down[j - 1] : every_lane(0),
                    right = j + 1 < n ? e[j] * up[j + 1] : every_lane(0);
        const lanes pivot = magnitude(d[j] - value - left - right);
        meeting = choose(pivot < best, every_lane(j), meeting);
        best = choose(pivot < best, pivot, best);
    }
    for (int j = n - 1; j >= 0; j--)
        down[j] = entry = choose(meeting == j, every_lane(1), flushed(-down[j] * entry));
    for (int j = 0; j < n; j++) {
        down[j] = entry = choose(meeting >= j, down[j], flushed(-up[j] * entry));
        squares += entry * entry;
    }
    const lanes unit = 1 / root(squares);
    for (int j = 0; j < n; j++)
        store(unit * down[j], view_at(z, j, 0), (int)z.columns);
}

void VARIANT(twist)(const unit_tridiagonal *t, const double *values, view z, double *work)
{
    for (int left = 0; left < z.columns; left += LANES) {
        const view some = {z.data + left, z.rows, least(LANES, z.columns - left), z.stride};
        twist_some(t, load(values + left, (int)some.columns), some, (lanes *)work, (lanes *)work + t->order);
    }
}

/* For the first LANES columns of z. */
INLINE lanes part_some(view z, int reach, int columns)
{
    lanes overlaps[MOST_NEIGHBOURS + 1], largest = {0};
    for (int k = 0; k <= reach; k++) {
        lanes even = every_lane(k == 0 ? -1 : 0), odd = {0};
        for (int64_t i = 0; i < z.rows; i++) {
            const lanes sum = even + load(view_at(z, i, 0), columns) * load(view_at(z, i, k), columns - k);
            even = odd;
            odd = sum;
        }
        overlaps[k] = (k == 0 ? 0.5 : 1) * (even + odd);
    }
    for (int64_t i = 0; i < z.rows; i++) {
        lanes change = {0};
        for (int k = 0; k <= reach; k++)
            change += overlaps[k] * load(view_at(z, i, k), columns - k);
        store(load(view_at(z, i, 0), columns) - change, view_at(z, i, 0), columns);
    }
    for (int k = 1; k <= reach; k++)
        largest = greatest(largest, magnitude(overlaps[k]));
    return largest;
}

double VARIANT(part_neighbours)(view z, int reach)
{
    lanes largest = {0};
    for (int left = 0; left + 1 < z.columns; left += LANES) {
        const view rest = {z.data + left, z.rows, z.columns - left, z.stride};
        largest =
            greatest(largest, rest.columns >= reach + LANES
                                  ? part_some(rest, reach, MOST_NEIGHBOURS + LANES)
                                  : part_some(rest, (int)least(reach, rest.columns - 1), (int)rest.columns));
    }
    double overlap = 0;
    for (int lane = 0; lane < LANES; lane++)
        overlap = larger(overlap, largest[lane]);
    return overlap;
}
