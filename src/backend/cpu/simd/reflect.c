/* Householder's reduction of a symmetric matrix that fits the cache, and the way back. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

enum { GROUP = REGISTERS / 8, STRIP_VECTORS = REGISTERS == 32 ? 3 : 2, AT_ONCE = REGISTERS / 8 };

/* One pass takes v wᵀ + w vᵀ off the matrix, and multiplies what is left by the next reflector. The vectors
 * are zero in the rows that are done, so the pass can run over whole squares of lanes. */
typedef struct {
    double *v, *w, *next, *product;
} pass;

INLINE lanes *lanes_at(double *numbers, int64_t i)
{
    return (lanes *)(numbers + i);
}

/* The square on the diagonal holds both of its triangles. Entries right of it also stand for their mirror
 * images. */
INLINE void pass_rows(view a, pass p, int64_t top)
{
    const int64_t first = top - top % LANES;
    lanes sums[GROUP] = {{0}};
    double v[GROUP], w[GROUP], next[GROUP];
    UNROLL
    for (int i = 0; i < GROUP; i++) {
        v[i] = p.v[top + i];
        w[i] = p.w[top + i];
        next[i] = p.next[top + i];
    }
    lanes mirrored = {0};
    for (int64_t j = first; j < a.columns; j += LANES) {
        const lanes v_j = *lanes_at(p.v, j), w_j = *lanes_at(p.w, j);
        lanes product = *lanes_at(p.product, j);
        mirrored = j > first ? *lanes_at(p.next, j) : mirrored;
        UNROLL
        for (int i = 0; i < GROUP; i++) {
            lanes *place = lanes_at(a.data, (top + i) * a.stride + j);
            const lanes entry = *place - v[i] * w_j - w[i] * v_j;
            *place = entry;
            product += next[i] * entry;
            sums[i] += mirrored * entry;
        }
        *lanes_at(p.product, j) = product;
    }
    UNROLL
    for (int i = 0; i < GROUP; i++)
        p.product[top + i] += lane_sum(sums[i]);
}

INLINE lane_mask lies_past(int64_t first, int64_t k)
{
    lane_mask places = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        places[lane] = lane;
    return places > k - first;
}

/* Brings row k up to date, and turns it into the next reflector. Returns τ. */
INLINE double make_reflector(view a, pass p, int64_t k, double *diagonal, double *below)
{
    const int64_t first = k - k % LANES;
    double *row = view_at(a, k, 0);
    const double v = p.v[k], w = p.w[k], alpha = row[k + 1] - v * p.w[k + 1] - w * p.v[k + 1];
    lanes squares = {0};
    *diagonal = row[k] - 2 * v * w;
    for (int64_t j = first; j < a.columns; j += LANES) {
        const lanes entry = *lanes_at(row, j) - v * *lanes_at(p.w, j) - w * *lanes_at(p.v, j);
        *lanes_at(p.next, j) = choose(lies_past(j, k + 1), entry, every_lane(0));
        squares += *lanes_at(p.next, j) * *lanes_at(p.next, j);
    }
    const double rest = lane_sum(squares);
    const bool turns = rest > 1e-280;
    *below = turns ? -copysign(sqrt(alpha * alpha + rest), alpha) : alpha;
    const double factor = turns ? 1 / (alpha - *below) : 0;
    for (int64_t j = first; j < a.columns; j += LANES) {
        const lanes scaled = factor * *lanes_at(p.next, j);
        *lanes_at(p.next, j) = choose(lies_past(j, k) & ~lies_past(j, k + 1), every_lane(1), scaled);
        *lanes_at(p.product, j) = every_lane(0);
    }
    return turns ? (*below - alpha) / *below : 0;
}

/* w = τ A v − ½ τ² (vᵀA v) v, for the new v. It also goes into row k. */
INLINE void finish_step(view a, pass *p, int64_t k, double tau)
{
    const int64_t first = k - k % LANES;
    lanes along = {0};
    for (int64_t j = first; j < a.columns; j += LANES)
        along += *lanes_at(p->next, j) * *lanes_at(p->product, j);
    const double half = 0.5 * tau * tau * lane_sum(along);
    for (int64_t j = first; j < a.columns; j += LANES) {
        const lanes v = *lanes_at(p->next, j);
        *lanes_at(p->w, j) =
            choose(lies_past(j, k), tau * *lanes_at(p->product, j) - half * v, every_lane(0));
        *lanes_at(p->v, j) = *lanes_at(view_at(a, k, 0), j) = v;
    }
}

void VARIANT(reflect)(int order, view a, double *diagonal, double *off_diagonal, double *taus, double *work)
{
    pass p = {work, work + a.columns, work + 2 * a.columns, work + 3 * a.columns};
    const int64_t last = order - 1;
    memset(work, 0, 4 * (size_t)a.columns * sizeof *work);
    for (int64_t k = 0; k < last; k++) {
        taus[k] = make_reflector(a, p, k, diagonal + k, off_diagonal + k);
        /* Up and down in turn, so that a pass begins with the rows that are still in the cache. */
        const int64_t first = (k + 1) / GROUP, end = last / GROUP + 1;
        for (int64_t group = first; group < end; group++)
            pass_rows(a, p, GROUP * (k % 2 ? first + end - 1 - group : group));
        finish_step(a, &p, k, taus[k]);
    }
    diagonal[last] = *view_at(a, last, last) - 2 * p.v[last] * p.w[last];
    off_diagonal[last] = taus[last] = 0;
}

/* From the dots of a block of reflectors with the strip, how much of each is to be taken off it. The last
 * comes first. */
INLINE void weigh_block(const reflections *q, int64_t first, int vectors, lanes sums[][STRIP_VECTORS],
                        lanes parts[][STRIP_VECTORS])
{
    UNROLL
    for (int r = AT_ONCE - 1; r >= 0; r--) {
        const int64_t j = least(first + r, q->vectors.rows - 1);
        UNROLL
        for (int v = 0; v < vectors; v++) {
            UNROLL
            for (int later = r + 1; later < AT_ONCE; later++)
                sums[r][v] -= q->overlaps[j * UNDONE_AT_ONCE + later - r] * parts[later][v];
            parts[r][v] = q->taus[j] * sums[r][v];
            sums[r][v] = every_lane(0);
        }
    }
}

/* One pass over the strip applies a block of reflectors, and takes its dots with the block before. */
INLINE void undo_strip(const reflections *q, lanes *strip, int vectors)
{
    const int64_t n = q->vectors.rows;
    lanes sums[AT_ONCE][STRIP_VECTORS] = {{{0}}}, parts[AT_ONCE][STRIP_VECTORS] = {{{0}}};
    for (int64_t first = round_up(n - 1, AT_ONCE); first >= 0; first -= AT_ONCE) {
        const double *applied[AT_ONCE], *coming[AT_ONCE];
        weigh_block(q, first, vectors, sums, parts);
        UNROLL
        for (int r = 0; r < AT_ONCE; r++) {
            applied[r] = view_at(q->vectors, least(first + r, n - 1), 0);
            coming[r] = view_at(q->vectors, least(most(first - AT_ONCE, 0) + r, n - 1), 0);
        }
        for (int64_t i = most(first - AT_ONCE, 0) + 1; i < n; i++) {
            lanes x[STRIP_VECTORS];
            UNROLL
            for (int v = 0; v < vectors; v++)
                x[v] = strip[i * vectors + v];
            UNROLL
            for (int r = 0; r < AT_ONCE; r++) {
                UNROLL
                for (int v = 0; v < vectors; v++)
                    x[v] -= applied[r][i] * parts[r][v];
            }
            UNROLL
            for (int v = 0; v < vectors; v++)
                strip[i * vectors + v] = x[v];
            UNROLL
            for (int r = 0; r < AT_ONCE; r++) {
                UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[r][v] += coming[r][i] * x[v];
            }
        }
    }
}

INLINE void undo_columns(const reflections *q, view x, lanes *strip, int vectors)
{
    for (int64_t i = 0; i < x.rows; i++)
        for (int v = 0; v < vectors; v++)
            strip[i * vectors + v] = load(view_at(x, i, (int64_t)v * LANES), (int)x.columns - v * LANES);
    undo_strip(q, strip, vectors);
    for (int64_t i = 0; i < x.rows; i++)
        for (int v = 0; v < vectors; v++)
            store(strip[i * vectors + v], view_at(x, i, (int64_t)v * LANES), (int)x.columns - v * LANES);
}

void VARIANT(undo_reflections)(const reflections *q, view x, double *work)
{
    for (int64_t left = 0; left < x.columns; left += (int64_t)STRIP_VECTORS * LANES) {
        const view part = {x.data + left, x.rows, least(x.columns - left, (int64_t)STRIP_VECTORS * LANES),
                           x.stride};
        if (part.columns <= LANES)
            undo_columns(q, part, (lanes *)work, 1);
        else if (part.columns <= 2L * LANES)
            undo_columns(q, part, (lanes *)work, 2);
        else
            undo_columns(q, part, (lanes *)work, STRIP_VECTORS);
    }
}
