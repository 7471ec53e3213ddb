/* Francis's double-shift QR iteration. On the small matrices of Arnoldi, LAPACK's spends most of its time in
 * calls and scalar loops. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

enum { MOST_SWEEPS = 30 };

/* I − tau u uᵀ, with u = (1, second, third). */
typedef struct {
    double tau, second, third;
} reflector;

/* The second test (Ahues and Tisseur) keeps small values beside large ones. `corner` is h[k − 1, k − 1]. */
INLINE bool is_negligible(const double *corner, int64_t n)
{
    const double below = fabs(corner[1]), last = corner[n + 1];
    return below <= DBL_EPSILON * (fabs(corner[0]) + fabs(last)) &&
           below * fabs(corner[n]) <= DBL_EPSILON * fabs(last * (corner[0] - last));
}

INLINE void reflect_rows(reflector r, int size, double *entries, int64_t count, int64_t n)
{
    for (double *p = entries; p < entries + count * n; p += n) {
        const double sum = r.tau * (p[0] + r.second * p[1] + (size == 3 ? r.third * p[2] : 0));
        p[0] -= sum;
        p[1] -= sum * r.second;
        if (size == 3)
            p[2] -= sum * r.third;
    }
}

INLINE void reflect_columns(reflector r, int size, double *p, int64_t count, int64_t n)
{
    for (int64_t i = 0; i < count; i += LANES) {
        const int rest = (int)(count - i);
        const lanes a = load(p + i, rest), b = load(p + n + i, rest),
                    c = size == 3 ? load(p + 2 * n + i, rest) : every_lane(0);
        const lanes sum = r.tau * (a + r.second * b + r.third * c);
        store(a - sum, p + i, rest);
        store(b - sum * r.second, p + n + i, rest);
        if (size == 3)
            store(c - sum * r.third, p + 2 * n + i, rest);
    }
}

/* Folds v into its first entry, in the rows from k on. Returns that entry. */
INLINE double chase(int64_t n, double *h, double *z, int64_t k, int64_t last, int size, const double *v)
{
    const double unit = 1 / larger(fabs(v[0]) + fabs(v[1]) + fabs(v[2]), DBL_MIN);
    const double x = unit * v[0], y = unit * v[1], w = unit * v[2];
    if (y == 0 && w == 0)
        return v[0];
    const double length = copysign(sqrt(x * x + y * y + w * w), x);
    const reflector r = {(x + length) / length, y / (x + length), w / (x + length)};
    reflect_rows(r, size, h + k * n + k, n - k, n);
    reflect_columns(r, size, h + k * n, least(k + 3, last) + 1, n);
    reflect_columns(r, size, z + k * n, n, n);
    return -length / unit;
}

/* The shifts are the values of the last two rows. */
static void sweep(int64_t n, double *h, double *z, int64_t first, int64_t last)
{
    const double *top = h + first * (n + 1), *end = h + (last - 1) * (n + 1);
    const double one = end[0] - top[0], other = end[n + 1] - top[0];
    double v[3] = {one * other - end[1] * end[n] + top[1] * top[n],
                   top[1] * (top[n + 1] - top[0] - one - other), top[1] * top[n + 2]};
    chase(n, h, z, first, last, 3, v);
    for (int64_t k = first + 1; k < last; k++) {
        double *bulge = h + (k - 1) * n + k;
        const bool is_whole = k + 1 < last;
        v[0] = bulge[0];
        v[1] = bulge[1];
        v[2] = is_whole ? bulge[2] : 0;
        bulge[0] = is_whole ? chase(n, h, z, k, last, 3, v) : chase(n, h, z, k, last, 2, v);
        bulge[1] = 0;
        bulge[1 + is_whole] = 0;
    }
}

void VARIANT(francis)(int order, double *h, double *z)
{
    const int64_t n = order;
    int sweeps = 0;
    for (int64_t last = n - 1; last >= 2;) {
        int64_t first = last;
        while (first > 0 && !is_negligible(h + (first - 1) * (n + 1), n))
            first--;
        if (first > 0)
            h[(first - 1) * n + first] = 0;
        if (last - first >= 2 && sweeps++ < MOST_SWEEPS) {
            sweep(n, h, z, first, last);
            continue;
        }
        last = first - 1;
        sweeps = 0;
    }
}
