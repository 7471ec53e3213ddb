/* With all vectors X in hand and XᵀMX = I, the matrix C = Xᵀ(KX − MXΛ) is all that parts Λ from the spectrum.
 * Its rounding goes by the rows that each vector lies in, and not by ‖K‖. If no |Cᵢⱼ| exceeds √(wᵢwⱼ), where
 * w is the error that a value may have, then Λ + C is diagonally dominant after scaling, and each value is
 * right on its own scale (Barlow and Demmel). Until then, each pass removes C, as in Ogita and Aishima's
 * refinement: by small rotations between values that are well apart, and by a reduction of its own within
 * each cluster of the others. */
#include "eigen/verify/refine.h"

#include <string.h>

#include "base/sort.h"
#include "eigen/verify/verify.h"
#include "vectors/orthonormalize.h"

enum {
    MOST_PASSES = 64,
    MOST_IDLE_PASSES = 4,
    MOST_SETTLED_PASSES = 5,
    SET_BY_ENTRIES = 1000,
    CHUNK = 512,
    LARGEST_ON_HOST = 160
};

static const double largest_angle = 1e-3; /* up to here a rotation of first order converges */
static const double harmless_angle = 1e-7;

typedef struct {
    found_set *found;
    int64_t order;
    scalar *couplings;      /* row c holds Xᵀr for the residual r of vector c */
    scalar *mixtures;       /* row c holds the next vector c, in terms of X */
    double *values, *roots; /* √w */
    int32_t *leaders, *members;
} refinement;

/* For a chunk of vectors: their rows of C, and those of |X|ᵀ|K||X| in the mixtures' place. */
static ritz_status find_couplings(const refinement *r, block sizes, int first, int width)
{
    LOCAL_SCOPE(temporary);
    const found_set *found = r->found;
    const block own = block_create(&temporary, found->problem->space, width);
    block residual;
    TRY(verify_form_residuals(&temporary, found, found->problem->stiffness, first, width, &residual));
    TRY(block_inner(residual, block_columns(found->locked.storage, 0, (int)r->order),
                    r->couplings + first * r->order));
    TRY(block_copy(block_columns(sizes, first, width), own));
    TRY(operator_apply_as(found->problem->stiffness, PRODUCT_ABSOLUTE, own, residual));
    return block_inner(residual, sizes, r->mixtures + first * r->order);
}

static ritz_status measure(const refinement *r)
{
    LOCAL_SCOPE(temporary);
    found_set *found = r->found;
    const block x = block_columns(found->locked.storage, 0, (int)r->order),
                sizes = block_create(&temporary, found->problem->space, x.width);
    TRY(temporary.status);
    bool independent = false; /* if not, the pairs fail their test */
    TRY(orthonormalize_in_place(found->problem->mass, x, &independent));
    TRY(verify_measure(found, 0, x.width));
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, sizes));
    for (int first = 0; first < x.width; first += CHUNK)
        TRY(find_couplings(r, sizes, first, (int)least(CHUNK, x.width - first)));
    return RITZ_OK;
}

/* From the residual of the smaller value, which the rounding of XᵀMX spoils less. */
static scalar coupling(const refinement *r, int64_t a, int64_t b)
{
    return fabs(r->values[a]) <= fabs(r->values[b]) ? r->couplings[a * r->order + b]
                                                    : scalar_conj(r->couplings[b * r->order + a]);
}

typedef struct {
    double of_values; /* the logarithms by which the couplings are too large, added up; 0 once all pass */
    int of_vectors;   /* how many residuals are too large, or tiny values not yet right to their own size */
} shortfall;

/* A value that counts as zero can still be set by the entries, as that of an empty diagonal beside a penalty
 * is. The next rotation then aims at its own size. Returns how many of those are not there yet. */
static int aim_at_tiny(const refinement *r)
{
    const found_set *found = r->found;
    int missing = 0;
    for (int64_t a = 0; a < r->order; a++) {
        const pair *p = &found->pairs[a];
        if (fabs(p->value) >= p->scale || fabs(p->value) <= SET_BY_ENTRIES * p->bound)
            continue;
        r->roots[a] = sqrt(found->problem->tolerance * fabs(p->value));
        bool is_coupled = false;
        for (int64_t b = 0; b < r->order; b++)
            is_coupled |= b != a && scalar_abs(coupling(r, a, b)) > r->roots[a] * r->roots[b];
        missing += is_coupled;
    }
    return missing;
}

static shortfall judge(const refinement *r)
{
    const found_set *found = r->found;
    const int64_t n = r->order;
    shortfall missing = {0};
    for (int64_t a = 0; a < n; a++) {
        pair *p = &found->pairs[a];
        p->floor += 4 * p->bound; /* an ill-conditioned M passes its rounding on, through orthogonality */
        r->values[a] = p->value;
        r->roots[a] = sqrt(found->problem->tolerance * p->scale + ROUNDING / DBL_EPSILON * p->bound);
        missing.of_vectors += !verify_passes(found, p);
    }
    for (int64_t a = 0; a < n; a++) {
        double worst = !found->pairs[a].is_oblique && isfinite(found->pairs[a].residual) ? 0 : 2;
        for (int64_t b = 0; b < n; b++) {
            const double allowed = r->roots[a] * r->roots[b] + ROUNDING * scalar_real(r->mixtures[a * n + b]);
            if (b != a && fabs(r->values[a]) <= fabs(r->values[b]))
                worst = larger(worst, scalar_abs(r->couplings[a * n + b]) / allowed);
        }
        missing.of_values += worst <= 1 ? 0 : 1 + log(worst);
    }
    if (missing.of_values == 0)
        missing.of_vectors += aim_at_tiny(r);
    return missing;
}

static int32_t leader_of(int32_t *leaders, int32_t a)
{
    while (leaders[a] != a)
        a = leaders[a] = leaders[leaders[a]];
    return a;
}

/* Where the values are close, a coupling at the level of rounding would ask for a large angle, and is left
 * alone. */
static bool matters(const refinement *r, int64_t a, int64_t b)
{
    return scalar_abs(coupling(r, a, b)) * 4 * sqrt((double)r->order) > r->roots[a] * r->roots[b];
}

static bool angle_is_within(const refinement *r, int64_t a, int64_t b, double limit)
{
    return scalar_abs(coupling(r, a, b)) < limit * fabs(r->values[a] - r->values[b]);
}

static void find_clusters(const refinement *r)
{
    for (int32_t a = 0; a < r->order; a++) {
        r->leaders[a] = a;
        for (int32_t b = 0; b < a; b++)
            if (!angle_is_within(r, a, b, largest_angle) && matters(r, a, b))
                r->leaders[leader_of(r->leaders, a)] = leader_of(r->leaders, b);
    }
    for (int32_t a = 0; a < r->order; a++)
        r->leaders[a] = leader_of(r->leaders, a);
}

static void rotate_between_clusters(const refinement *r)
{
    const int64_t n = r->order;
    for (int64_t a = 0; a < n; a++) {
        r->mixtures[a * n + a] = 1;
        for (int64_t b = 0; b < a; b++) {
            const bool turns = r->leaders[a] != r->leaders[b] &&
                               (angle_is_within(r, a, b, harmless_angle) || matters(r, a, b));
            r->mixtures[a * n + b] =
                turns ? scalar_conj(coupling(r, a, b)) / (r->values[a] - r->values[b]) : 0;
            r->mixtures[b * n + a] = -scalar_conj(r->mixtures[a * n + b]);
        }
    }
}

/* Its rounding goes by the cluster's own width. */
static ritz_status reduce_cluster(const refinement *r, int64_t size)
{
    LOCAL_SCOPE(temporary);
    backend host = backend_cpu(NULL), *b = size > LARGEST_ON_HOST ? r->found->problem->space->backend : &host;
    const int64_t n = r->order;
    scalar *small = NEW(&temporary, scalar, size * size), *rows = NEW(&temporary, scalar, size * n);
    double *offsets = NEW(&temporary, double, size), centre = INFINITY;
    const view mixed = view_create(b, &temporary, size, n);
    TRY(temporary.status);
    for (int64_t a = 0; a < size; a++)
        centre = fabs(r->values[r->members[a]]) < fabs(centre) ? r->values[r->members[a]] : centre;
    for (int64_t a = 0; a < size; a++) {
        for (int64_t c = 0; c < a; c++) {
            small[c * size + a] = coupling(r, r->members[a], r->members[c]);
            small[a * size + c] = scalar_conj(small[c * size + a]);
        }
        small[a * size + a] = r->values[r->members[a]] - centre;
        memcpy(rows + a * n, r->mixtures + r->members[a] * n, (size_t)n * sizeof *rows);
    }
    const view vectors =
        view_packed(backend_borrow(b, &temporary, small, size * size, sizeof *small), size, size);
    const view before = view_packed(backend_borrow(b, &temporary, rows, size * n, sizeof *rows), size, n);
    TRY(temporary.status);
    TRY(KERNEL(b, symmetric_eigen, vectors, true, offsets));
    TRY(KERNEL(b, gemm, 1, AS_IS, vectors, AS_IS, before, 0, mixed));
    TRY(backend_download(b, mixed.data, rows, (size_t)(size * n) * sizeof *rows));
    for (int64_t a = 0; a < size; a++) {
        memcpy(r->mixtures + r->members[a] * n, rows + a * n, (size_t)n * sizeof *rows);
        r->values[r->members[a]] = centre + offsets[a];
    }
    return RITZ_OK;
}

/* The smaller values come first again, so that Cholesky QR adds nothing of a larger one to them. */
static ritz_status rotate(const refinement *r)
{
    const int64_t n = r->order;
    find_clusters(r);
    rotate_between_clusters(r);
    for (int32_t leader = 0; leader < n; leader++) {
        int64_t size = 0;
        for (int32_t a = 0; a < n && r->leaders[leader] == leader; a++)
            if (r->leaders[a] == leader)
                r->members[size++] = a;
        if (size > 1)
            TRY(reduce_cluster(r, size));
    }
    for (int64_t a = 0; a < n; a++)
        r->values[a] = fabs(r->values[a]);
    sort_positions(n, r->values, r->members);
    for (int64_t i = 0; i < n; i++)
        for (int64_t c = 0; c < n; c++)
            r->couplings[i * n + c] = r->mixtures[r->members[c] * n + i];
    return basis_rotate(&r->found->locked, (int)n, r->couplings, (int)n);
}

ritz_status refine_spectrum(found_set *found)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = found->problem->space->global;
    refinement r = {.found = found, .order = n};
    r.couplings = NEW(&temporary, scalar, n * n);
    r.mixtures = NEW(&temporary, scalar, n * n);
    r.values = NEW(&temporary, double, n);
    r.roots = NEW(&temporary, double, n);
    r.leaders = NEW(&temporary, int32_t, n);
    r.members = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    double best = INFINITY;
    for (int pass = 0, idle = 0, settled = 0; pass < MOST_PASSES && idle < MOST_IDLE_PASSES; pass++) {
        monitor_enter(found->monitor, "refine");
        if (found->monitor->stop != RITZ_OK)
            break;
        if (pass > 0)
            TRY(rotate(&r));
        TRY(measure(&r));
        const shortfall missing = judge(&r);
        /* The couplings are the residuals, each part on its own scale. Their plain length can stay above its
         * floor, which is only an estimate where the entries span hundreds of decades. */
        settled += missing.of_values == 0;
        if (missing.of_values == 0 && (missing.of_vectors == 0 || settled == MOST_SETTLED_PASSES)) {
            found->locked.size = (int)n;
            break;
        }
        idle = missing.of_values < best - 1 || missing.of_values == 0 ? 0 : idle + 1;
        best = smaller(best, missing.of_values);
    }
    return RITZ_OK;
}
