/* Pivoted QR picks one vertex for each group and a first assignment (Damle, Minden and Ying). Then k-means
 * refines it on the rows scaled to unit length, since a row's length mostly tells its degree. */
#include "analysis/cluster/assign.h"

#include "backend/kernels/analysis.h"
#include "base/arithmetic.h"
#include "sparse/csr.h"

enum { MOST_SWEEPS = 100, LEAST_TILE_ROWS = 512 };

typedef struct {
    backend *backend, cpu;
    int64_t tile_rows, tiles;
    /* On the backend: */
    view points;
    const double *weights;
    int32_t *labels;
    double *fits; /* for each point: how near its centre is, up to a constant */
    /* On the host: */
    view centres; /* k × k, one a row */
    double *bias; /* for each centre */
    view groups;  /* a row of sums for each, as sum_groups_step lays them out */
} assignment;

static double dot(const double *x, const double *y, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static int64_t first_reaching(const double *values, double least_value)
{
    int64_t first = 0;
    while (values[first] < least_value)
        first++;
    return first;
}

/* The first row whose square is as large as any to well within the eigensolver's error, so that ties fall the
 * same way on every device. */
static ritz_status find_pivot(const assignment *a, const double *components, double *squares, int64_t *pivot)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->backend;
    double *found = NEW_ON(b, &temporary, double, a->tiles), top = -INFINITY;
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, analysis, lessen_tile, a->tiles, a->points.rows, a->tile_rows, components, squares,
                      found));
    const double *tops = backend_fetch(b, &temporary, found, a->tiles, sizeof *found);
    TRY(temporary.status);
    for (int64_t tile = 0; tile < a->tiles; tile++)
        top = larger(top, tops[tile]);
    const double enough = top - 1e-6 * fabs(top);
    const int64_t first = first_reaching(tops, enough) * a->tile_rows;
    const double *own = backend_fetch(b, &temporary, squares + first,
                                      least(a->tile_rows, a->points.rows - first), sizeof *own);
    TRY(temporary.status);
    *pivot = first + first_reaching(own, enough);
    return RITZ_OK;
}

/* Makes row c of q a unit vector, orthogonal to those before it. */
static void orthonormalize_row(view q, int64_t c)
{
    double *row = view_at(q, c, 0);
    for (int64_t before = 0; before < 2 * c; before++) {
        const double *other = view_at(q, before % c, 0), overlap = dot(row, other, q.columns);
        for (int64_t j = 0; j < q.columns; j++)
            row[j] -= overlap * other[j];
    }
    const double length = sqrt(dot(row, row, q.columns));
    for (int64_t j = 0; j < q.columns; j++)
        row[j] /= length;
}

/* Sets the points, and the pivots' rows as the centres. Each is the row furthest from the span of those
 * before. */
static ritz_status find_pivots(assignment *a, view u)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->backend;
    const int64_t k = u.columns;
    const size_t row_bytes = (size_t)k * sizeof(double);
    const view q = view_create(&a->cpu, &temporary, k, k), direction = view_create(b, &temporary, k, 1),
               components = view_create(b, &temporary, u.rows, 1);
    double *squares = NEW_ON(b, &temporary, double, u.rows);
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, analysis, measure_point, u.rows, u, a->points, squares));
    for (int64_t c = 0; c < k; c++) {
        int64_t pivot = 0;
        if (c > 0) {
            TRY(backend_upload(b, view_at(q, c - 1, 0), direction.data, row_bytes));
            TRY(KERNEL(b, gemm, 1, AS_IS, u, AS_IS, direction, 0, components));
        }
        TRY(find_pivot(a, c > 0 ? components.data : NULL, squares, &pivot));
        TRY(backend_download(b, view_at(u, pivot, 0), view_at(a->centres, c, 0), row_bytes));
        TRY(KERNEL(&a->cpu, add, 1, view_rows(a->centres, c, 1), 0, view_rows(q, c, 1)));
        orthonormalize_row(q, c);
    }
    return RITZ_OK;
}

/* The centres P become the orthonormal rows nearest to them, which are (PPᵀ)^-½ P. */
static ritz_status turn_centres(assignment *a)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = a->centres.rows;
    const view vectors = view_create(&a->cpu, &temporary, k, k),
               turned = view_create(&a->cpu, &temporary, k, k);
    double *values = NEW(&temporary, double, k);
    TRY(temporary.status);
    TRY(KERNEL(&a->cpu, gemm, 1, AS_IS, a->centres, TRANSPOSED, a->centres, 0, vectors));
    TRY(KERNEL(&a->cpu, symmetric_eigen, vectors, true, values));
    TRY(KERNEL(&a->cpu, gemm, 1, AS_IS, vectors, AS_IS, a->centres, 0, turned));
    for (int64_t c = 0; c < k; c++) {
        const double root = sqrt(larger(values[c], DBL_EPSILON * values[k - 1]));
        TRY(KERNEL(&a->cpu, add, 1 / root, view_rows(turned, c, 1), 0, view_rows(turned, c, 1)));
    }
    return KERNEL(&a->cpu, gemm, 1, TRANSPOSED, vectors, AS_IS, turned, 0, a->centres);
}

/* Gives each point to the centre of the largest x·c + bias, or |x·c| if `either_sign`. */
static ritz_status move_points(const assignment *a, bool either_sign, int32_t *moved)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->backend;
    const int64_t n = a->points.rows, k = a->points.columns, chunk = least(n, b->tuning->cached_rows);
    const view centres =
                   view_packed(backend_borrow(b, &temporary, a->centres.data, k * k, sizeof(double)), k, k),
               storage = view_create(b, &temporary, chunk, k);
    const double *bias = either_sign ? NULL : backend_borrow(b, &temporary, a->bias, k, sizeof *bias);
    int32_t *counter = counters_create(&temporary, b, 1);
    TRY(temporary.status);
    for (int64_t first = 0; first < n; first += chunk) {
        const view products = view_rows(storage, 0, least(chunk, n - first));
        TRY(KERNEL(b, gemm, 1, AS_IS, view_rows(a->points, first, products.rows), TRANSPOSED, centres, 0,
                   products));
        TRY(RUN_STEP(b, analysis, choose_centre, products.rows, products, bias, a->labels + first,
                     a->fits + first, counter));
    }
    return counters_read(b, counter, 1, moved);
}

static ritz_status sum_groups(const assignment *a)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->backend;
    const int64_t count = a->groups.rows * a->groups.columns;
    const view by_tile = view_create(b, &temporary, a->tiles, count),
               ones = view_create(b, &temporary, 1, a->tiles), total = view_create(b, &temporary, 1, count);
    TRY(temporary.status);
    TRY(KERNEL(b, fill, 0, 0, by_tile));
    TRY(KERNEL(b, fill, 1, 1, ones));
    TRY(RUN_SUBGROUPS(b, analysis, sum_groups, a->tiles, a->points, a->tile_rows, a->weights, a->labels,
                      by_tile));
    TRY(KERNEL(b, gemm, 1, AS_IS, ones, AS_IS, by_tile, 0, total));
    return backend_download(b, total.data, a->groups.data, (size_t)count * sizeof *total.data);
}

static double *size_of(const assignment *a, int64_t group)
{
    return view_at(a->groups, group, a->points.columns + GROUP_SIZE);
}

/* An empty group takes the point that fits worst among those that leave no other group empty. `labels` is
 * room on the host. */
static ritz_status fill_empty_groups(const assignment *a, int32_t *labels)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a->points.rows;
    const double *fits = NULL;
    for (int32_t c = 0; c < a->groups.rows; c++) {
        if (*size_of(a, c) > 0)
            continue;
        if (!fits) {
            fits = backend_fetch(a->backend, &temporary, a->fits, n, sizeof *fits);
            TRY(temporary.status);
            TRY(counters_read(a->backend, a->labels, n, labels));
        }
        int64_t worst = -1;
        for (int64_t i = 0; i < n; i++)
            if (*size_of(a, labels[i]) > 1 && (worst < 0 || fits[i] < fits[worst]))
                worst = i;
        --*size_of(a, labels[worst]);
        *size_of(a, c) = 1;
        labels[worst] = c;
    }
    if (!fits)
        return RITZ_OK;
    TRY(backend_upload(a->backend, labels, a->labels, (size_t)n * sizeof *labels));
    return sum_groups(a);
}

static void move_centres(const assignment *a)
{
    const int64_t k = a->centres.rows;
    for (int64_t c = 0; c < k; c++) {
        double *centre = view_at(a->centres, c, 0);
        for (int64_t j = 0; j < k; j++)
            centre[j] = *view_at(a->groups, c, j) / *view_at(a->groups, c, k + GROUP_WEIGHT);
        a->bias[c] = -dot(centre, centre, k) / 2;
    }
}

ritz_status cluster_assign(backend *b, view embedding, const double *degrees, int32_t *labels)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = embedding.rows, k = embedding.columns;
    assignment a = {.backend = b, .cpu = backend_cpu(NULL)};
    a.tile_rows = most(LEAST_TILE_ROWS, 4 * k); /* so the tiles' sums take less room than the points */
    a.tiles = (n + a.tile_rows - 1) / a.tile_rows;
    a.points = view_create(b, &temporary, n, k);
    a.weights = backend_borrow(b, &temporary, degrees, n, sizeof *degrees);
    a.labels = counters_create(&temporary, b, n);
    a.fits = NEW_ON(b, &temporary, double, n);
    a.centres = view_create(&a.cpu, &temporary, k, k);
    a.bias = NEW(&temporary, double, k);
    a.groups = view_create(&a.cpu, &temporary, k, k + GROUP_EXTRAS);
    TRY(temporary.status);
    TRY(find_pivots(&a, embedding));
    TRY(turn_centres(&a));
    int32_t moved = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && (moved || sweep == 1); sweep++) {
        TRY(move_points(&a, sweep == 0, &moved));
        TRY(sum_groups(&a));
        TRY(fill_empty_groups(&a, labels));
        move_centres(&a);
    }
    return counters_read(b, a.labels, n, labels);
}
