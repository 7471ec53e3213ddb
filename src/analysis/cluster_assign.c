/* Pivoted QR picks one vertex for each group and a first assignment (Damle, Minden and Ying). Then k-means
 * refines it on the rows scaled to unit length, since a row's length mostly tells its degree. */
#include "analysis/cluster_assign.h"

#include "base/arithmetic.h"

enum { MOST_SWEEPS = 100, TILE_ROWS = 4096, PARALLEL_ENTRIES = 1 << 15 };

typedef struct {
    backend cpu;
    view points;
    const double *weights;
    int32_t *labels;
    int32_t *pivots;
    double *fits; /* for each point: how near its centre is, up to a constant */
    view centres; /* k × k, one a row */
    double *bias; /* for each centre */
    double *masses;
    int32_t *sizes;
    view tile;
} assignment;

static double dot(const double *x, const double *y, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static double *row_of(view v, int64_t i)
{
    return v.data + i * v.stride;
}

/* The first that is as large as any to well within the eigensolver's error, so that ties fall the same way on
 * every device. */
static int32_t first_largest(const double *values, int64_t count)
{
    double top = values[0];
    for (int64_t i = 0; i < count; i++)
        top = larger(top, values[i]);
    int32_t first = 0;
    while (values[first] < top - 1e-6 * fabs(top))
        first++;
    return first;
}

/* Each pivot is the row furthest from the span of those before it. */
static void find_pivots(assignment *a, view u)
{
    const int64_t k = u.columns;
    double *remaining = a->fits;
    for (int64_t i = 0; i < u.rows; i++)
        remaining[i] = dot(row_of(u, i), row_of(u, i), k);
    for (int64_t c = 0; c < k; c++) {
        double *q = row_of(a->centres, c);
        a->pivots[c] = first_largest(remaining, u.rows);
        for (int64_t j = 0; j < k; j++)
            q[j] = row_of(u, a->pivots[c])[j];
        for (int64_t before = 0; before < 2 * c; before++) {
            const double *other = row_of(a->centres, before % c), overlap = dot(q, other, k);
            for (int64_t j = 0; j < k; j++)
                q[j] -= overlap * other[j];
        }
        const double length = sqrt(dot(q, q, k));
        for (int64_t j = 0; j < k; j++)
            q[j] /= length;
#pragma omp parallel for if (u.rows * k > PARALLEL_ENTRIES)
        for (int64_t i = 0; i < u.rows; i++)
            remaining[i] -= pow(dot(row_of(u, i), q, k), 2);
    }
}

/* The centres become the orthonormal rows nearest to the pivots' rows P, which are (PPᵀ)^-½ P. */
static ritz_status turn_to_pivots(assignment *a, view u)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = u.columns;
    const view p = view_create(&a->cpu, &temporary, k, k), vectors = view_create(&a->cpu, &temporary, k, k),
               turned = view_create(&a->cpu, &temporary, k, k);
    double *values = NEW(&temporary, double, k);
    TRY(temporary.status);
    for (int64_t c = 0; c < k; c++)
        TRY(KERNEL(&a->cpu, add, 1, view_rows(u, a->pivots[c], 1), 0, view_rows(p, c, 1)));
    TRY(KERNEL(&a->cpu, gemm, 1, AS_IS, p, TRANSPOSED, p, 0, vectors));
    TRY(KERNEL(&a->cpu, symmetric_eigen, vectors, true, values));
    TRY(KERNEL(&a->cpu, gemm, 1, AS_IS, vectors, AS_IS, p, 0, turned));
    for (int64_t c = 0; c < k; c++) {
        const double root = sqrt(larger(values[c], DBL_EPSILON * values[k - 1]));
        TRY(KERNEL(&a->cpu, add, 1 / root, view_rows(turned, c, 1), 0, view_rows(turned, c, 1)));
    }
    return KERNEL(&a->cpu, gemm, 1, TRANSPOSED, vectors, AS_IS, turned, 0, a->centres);
}

/* Gives each point to the centre of the largest x·c + bias, or |x·c| if `either_sign`. */
static ritz_status move_points(assignment *a, bool either_sign, int64_t *moved)
{
    int64_t changes = 0;
    for (int64_t first = 0; first < a->points.rows; first += TILE_ROWS) {
        const view products = view_rows(a->tile, 0, least(TILE_ROWS, a->points.rows - first));
        TRY(KERNEL(&a->cpu, gemm, 1, AS_IS, view_rows(a->points, first, products.rows), TRANSPOSED,
                   a->centres, 0, products));
#pragma omp parallel for reduction(+ : changes) if (products.rows * products.columns > PARALLEL_ENTRIES)
        for (int64_t i = 0; i < products.rows; i++) {
            int32_t best = 0;
            double best_fit = -INFINITY;
            for (int32_t c = 0; c < products.columns; c++) {
                const double fit =
                    either_sign ? fabs(row_of(products, i)[c]) : row_of(products, i)[c] + a->bias[c];
                if (fit > best_fit) {
                    best_fit = fit;
                    best = c;
                }
            }
            changes += a->labels[first + i] != best;
            a->labels[first + i] = best;
            a->fits[first + i] = best_fit;
        }
    }
    *moved = changes;
    return RITZ_OK;
}

/* An empty group takes the point that fits worst among those that leave no other group empty. */
static void fill_empty_groups(assignment *a)
{
    for (int64_t c = 0; c < a->centres.rows; c++)
        a->sizes[c] = 0;
    for (int64_t i = 0; i < a->points.rows; i++)
        a->sizes[a->labels[i]]++;
    for (int32_t c = 0; c < a->centres.rows; c++) {
        if (a->sizes[c] > 0)
            continue;
        int64_t worst = -1;
        for (int64_t i = 0; i < a->points.rows; i++)
            if (a->sizes[a->labels[i]] > 1 && (worst < 0 || a->fits[i] < a->fits[worst]))
                worst = i;
        a->sizes[a->labels[worst]]--;
        a->sizes[c] = 1;
        a->labels[worst] = c;
    }
}

static ritz_status move_centres(assignment *a)
{
    const int64_t k = a->centres.rows;
    TRY(KERNEL(&a->cpu, fill, 0, 0, a->centres));
    for (int64_t c = 0; c < k; c++)
        a->masses[c] = 0;
    for (int64_t i = 0; i < a->points.rows; i++) {
        double *centre = row_of(a->centres, a->labels[i]);
        a->masses[a->labels[i]] += a->weights[i];
        for (int64_t j = 0; j < k; j++)
            centre[j] += a->weights[i] * row_of(a->points, i)[j];
    }
    for (int64_t c = 0; c < k; c++) {
        double *centre = row_of(a->centres, c);
        for (int64_t j = 0; j < k; j++)
            centre[j] /= a->masses[c];
        a->bias[c] = -dot(centre, centre, k) / 2;
    }
    return RITZ_OK;
}

ritz_status cluster_assign(view embedding, const double *degrees, int32_t *labels)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = embedding.rows, k = embedding.columns;
    assignment a = {.cpu = backend_cpu(NULL),
                    .weights = degrees,
                    .labels = labels,
                    .pivots = NEW(&temporary, int32_t, k),
                                  .fits = NEW(&temporary, double, n),
                                              .bias = NEW(&temporary, double, k),
                                                          .masses = NEW(&temporary, double, k),
                                                                        .sizes = NEW(&temporary, int32_t, k)};
    a.points = view_create(&a.cpu, &temporary, n, k);
    a.centres = view_create(&a.cpu, &temporary, k, k);
    a.tile = view_create(&a.cpu, &temporary, least(n, TILE_ROWS), k);
    TRY(temporary.status);
    find_pivots(&a, embedding);
    TRY(turn_to_pivots(&a, embedding));
#pragma omp parallel for if (n * k > PARALLEL_ENTRIES)
    for (int64_t i = 0; i < n; i++) {
        const double length = sqrt(dot(row_of(embedding, i), row_of(embedding, i), k));
        labels[i] = -1;
        for (int64_t j = 0; j < k; j++)
            row_of(a.points, i)[j] = length > 0 ? row_of(embedding, i)[j] / length : 0;
    }
    int64_t moved = n;
    for (int sweep = 0; sweep < MOST_SWEEPS && moved > 0; sweep++) {
        if (sweep > 0)
            TRY(move_centres(&a));
        TRY(move_points(&a, sweep == 0, &moved));
        fill_empty_groups(&a);
    }
    return RITZ_OK;
}
