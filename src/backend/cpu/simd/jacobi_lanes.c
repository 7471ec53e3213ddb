/* Jacobi's method on tiny matrices, with a matrix in each lane. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"
#include "base/random.h"

enum { SIDE = LARGEST_IN_LANES };

typedef struct {
    lanes given[SIDE][SIDE], a[SIDE][SIDE], vectors[SIDE][SIDE]; /* the vectors are rows */
    lanes unit;
    lane_mask is_finite;
} members;

/* Lanes past the count repeat the last matrix. */
INLINE void load_members(const double *given, int count, int n, members *m)
{
    lanes largest = every_lane(DBL_MIN), poison = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            lanes entry;
            UNROLL
            for (int lane = 0; lane < LANES; lane++)
                entry[lane] = given[(least(lane, count - 1) * n + i) * n + j];
            m->given[i][j] = entry;
            largest = greatest(magnitude(entry), largest);
            poison += 0 * entry;
        }
    }
    m->is_finite = poison == 0;
    m->unit = unit_of(choose(largest < 0x1p1022, largest, every_lane(0x1p1022)));
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            const lanes entry = choose(m->is_finite, m->unit * m->given[i][j], every_lane(0));
            m->a[i][j] = m->a[j][i] = m->given[i][j] = m->given[j][i] = entry;
            m->vectors[i][j] = m->vectors[j][i] = every_lane(i == j);
        }
    }
}

/* Rutishauser's form. A cosine that rounds to 1 would lengthen the vectors a little with every small turn. */
INLINE void rotate(lanes sine, lanes half_tangent, lanes *x, lanes *y)
{
    const lanes first = *x, second = *y;
    *x = first - sine * (second + half_tangent * first);
    *y = second + sine * (first - half_tangent * second);
}

/* By the smaller angle that clears the entry. The squares are taken near 1, so that none underflows. */
INLINE bool turn(members *m, int n, int p, int q)
{
    const lanes a = m->a[p][p], b = m->a[p][q], d = m->a[q][q];
    const lanes unit = unit_of(magnitude(b) + magnitude(d - a) + DBL_MIN),
                size = unit_of(magnitude(b) + DBL_MIN);
    const lane_mask turns =
        (magnitude(b) > DBL_MIN) &
        ~((size * b) * (size * b) <= DBL_EPSILON * DBL_EPSILON * magnitude((size * a) * (size * d)));
    if (!any_lane(turns))
        return false;
    const lanes half_gap = 0.5 * unit * (d - a), side = unit * b,
                reach = root(half_gap * half_gap + side * side);
    const lanes tangent =
        choose(turns, side / (half_gap + choose(half_gap < 0, -reach, reach)), every_lane(0));
    const lanes secant = root(1 + tangent * tangent), sine = tangent / secant,
                half_tangent = tangent / (1 + secant);
    for (int k = 0; k < n; k++) {
        rotate(sine, half_tangent, &m->a[p][k], &m->a[q][k]);
        rotate(sine, half_tangent, &m->vectors[p][k], &m->vectors[q][k]);
    }
    m->a[p][p] = a - tangent * b;
    m->a[q][q] = d + tangent * b;
    m->a[p][q] = m->a[q][p] = choose(turns, every_lane(0), b);
    for (int k = 0; k < n; k++) {
        m->a[k][p] = m->a[p][k];
        m->a[k][q] = m->a[q][k];
    }
    return true;
}

INLINE void diagonalize(members *m, int n)
{
    bool turned = true;
    for (int sweeps = 0; sweeps < JACOBI_BATCH_SWEEPS && turned; sweeps++) {
        turned = false;
        for (int distance = 1; distance < n; distance++)
            for (int p = 0; p + distance < n; p++)
                turned |= turn(m, n, p, p + distance);
    }
}

INLINE lanes error_of(const members *m, int n)
{
    lanes norm = every_lane(DBL_MIN), residual = {0}, overlap = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            lanes missed = -m->a[j][j] * m->vectors[j][i], shared = every_lane(-(i == j));
            for (int k = 0; k < n; k++) {
                missed += m->given[i][k] * m->vectors[j][k];
                shared += m->vectors[i][k] * m->vectors[j][k];
            }
            norm += m->given[i][j] * m->given[i][j];
            residual += missed * missed;
            overlap += shared * shared;
        }
    }
    return root(greatest(residual / norm, overlap / n));
}

INLINE void store_members(const members *m, const double *weights, int n, const jacobi_batch *batch,
                          int64_t first, int count)
{
    lane_mask is_finite = m->is_finite;
    for (int j = 0; j < n; j++) {
        const lanes value = m->a[j][j] / m->unit;
        lane_mask rank = {0};
        lanes sum = {0};
        for (int i = 0; i < n; i++) {
            rank -= i < j ? m->a[i][i] <= m->a[j][j] : m->a[i][i] < m->a[j][j];
            sum += weights[i] * m->vectors[j][i];
        }
        is_finite &= magnitude(value) <= DBL_MAX;
        for (int lane = 0; lane < count; lane++) {
            const double sign = sum[lane] < 0 ? -1 : 1;
            batch->values[(first + lane) * n + rank[lane]] = value[lane];
            for (int i = 0; i < n && batch->vectors; i++)
                batch->vectors[((first + lane) * n + i) * n + rank[lane]] = sign * m->vectors[j][i][lane];
        }
    }
    store(choose(is_finite, error_of(m, n), every_lane(-1)), batch->errors + first, count);
}

INLINE void solve_members(const jacobi_batch *batch, int n, int64_t first, int count)
{
    members m;
    double weights[SIDE];
    for (int i = 0; i < n; i++)
        weights[i] = random_sign_weight((uint64_t)i);
    for (int done = 0; done < count; done += LANES) {
        const int some = (int)least(LANES, count - done);
        load_members(batch->matrices + (first + done) * n * n, some, n, &m);
        diagonalize(&m, n);
        store_members(&m, weights, n, batch, first + done, some);
    }
}

void VARIANT(jacobi_lanes)(const jacobi_batch *batch, int64_t first, int count)
{
    if (batch->order == 3) /* as of stress and inertia tensors; a constant unrolls the loops */
        solve_members(batch, 3, first, count);
    else
        solve_members(batch, batch->order, first, count);
}
