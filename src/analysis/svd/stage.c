/* One stage: the largest eigenpairs of G = P (BᵀB + τ) P, where P takes out the vectors found. */
#include "analysis/svd/search.h"
#include "base/arithmetic.h"
#include "dense/choice.h"
#include "eigen/eigen.h"

enum { POWER_STEPS = 3, POWER_WIDTH = 4, POWER_SEED = 7 };

/* A stage need not resolve values below this share of its largest: the next one will. */
static const double least_lift = 1e-6;
/* A spectrum is flat if its largest value is below this multiple of its mean. */
static const double flat_spread = 10;

typedef struct {
    singular_search *search;
    view gram;   /* BᵀB, if it is formed */
    double lift; /* τ, which also keeps the found vectors, at zero, below all others */
} stage;

static void enter(singular_search *search, const char *phase)
{
    search->monitor.converged = search->found.size;
    search->monitor.wanted = search->options->count;
    monitor_enter(&search->monitor, phase);
}

static ritz_status project(const singular_search *search, block x)
{
    LOCAL_SCOPE(temporary);
    if (search->found.size == 0)
        return RITZ_OK;
    scalar *coefficients = NEW(&temporary, scalar, (int64_t)search->found.size * x.width);
    TRY(temporary.status);
    return basis_project_out(&search->found, x, x, coefficients);
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    LOCAL_SCOPE(temporary);
    (void)mode;
    const stage *g = state;
    const singular_search *search = g->search;
    const block rest = block_create(&temporary, x.space, x.width);
    const block image = block_create(&temporary, search->long_side, g->gram.data ? 0 : x.width);
    TRY(temporary.status);
    TRY(block_copy(x, rest));
    TRY(project(search, rest));
    if (g->gram.data) {
        TRY(KERNEL(x.space->backend, gemm, 1, AS_IS, g->gram, AS_IS, block_view(rest), 0, block_view(y)));
    } else {
        TRY(rectangle_multiply(search->a, search->forward, rest, image));
        TRY(rectangle_multiply(search->a, opposite(search->forward), image, y));
    }
    TRY(block_add(g->lift, rest, 1, y));
    return project(search, y);
}

static ritz_status mirror_upper_triangle(backend *b, view a)
{
    LOCAL_SCOPE(temporary);
    const view mirrored = view_create(b, &temporary, a.rows, a.rows),
               diagonal = {a.data, a.rows, 1, a.stride + 1};
    TRY(temporary.status);
    TRY(KERNEL(b, gather, TRANSPOSED, a, NULL, mirrored));
    TRY(KERNEL(b, add, 1, mirrored, 1, a));
    return KERNEL(b, add, 0.5, diagonal, 0, diagonal);
}

/* In panels of about a second, so that it can be interrupted. */
static ritz_status form_gram(scope *s, stage *g)
{
    singular_search *search = g->search;
    const rectangle *t = search->a;
    backend *b = t->rows.backend;
    const int64_t m = search->short_side->global, n = search->long_side->global;
    const int64_t panel = most(1024, (int64_t)(b->tuning->gram_panel_flops / (double)(m * m)));
    g->gram = view_create(b, s, m, m);
    TRY(s->status);
    TRY(KERNEL(b, fill, 0, 0, g->gram));
    for (int64_t first = 0; first < n; first += panel) {
        const int64_t count = least(panel, n - first);
        enter(search, "gram");
        if (search->monitor.stop != RITZ_OK)
            return RITZ_OK;
        if (search->forward == AS_IS)
            TRY(KERNEL(b, syrk, 1, TRANSPOSED, view_rows(t->dense, first, count), g->gram));
        else
            TRY(KERNEL(b, syrk, 1, AS_IS, view_part(t->dense, 0, m, first, count), g->gram));
    }
    if (t->offsets.data)
        TRY(KERNEL(b, syrk, -(double)n, AS_IS, block_view(t->offsets), g->gram));
    return mirror_upper_triangle(b, g->gram);
}

/* By a few steps of the power method, which err on the low side. */
static ritz_status estimate_largest(stage *g, double *largest)
{
    LOCAL_SCOPE(temporary);
    block x = block_create(&temporary, g->search->short_side, POWER_WIDTH),
          y = block_create(&temporary, g->search->short_side, POWER_WIDTH);
    TRY(temporary.status);
    TRY(block_random(POWER_SEED, -1, 1, y));
    double lengths[POWER_WIDTH];
    TRY(block_dots(y, y, lengths));
    for (int step = 0; step < POWER_STEPS; step++) {
        for (int c = 0; c < POWER_WIDTH; c++)
            lengths[c] = lengths[c] > 0 ? 1 / sqrt(lengths[c]) : 0;
        TRY(block_add_scaled_columns(y, lengths, 0, x));
        TRY(apply(g, PRODUCT_PLAIN, x, y));
        TRY(block_dots(y, y, lengths));
    }
    *largest = 0;
    for (int c = 0; c < POWER_WIDTH; c++)
        *largest = larger(*largest, sqrt(lengths[c]));
    return RITZ_OK;
}

static ritz_status solve_whole(stage *g, block wanted)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = wanted.space;
    const int m = (int)space->global;
    TRY(backend_require(space->backend, 3.0 * sizeof(scalar) * m * m, "the Gram matrix"));
    const block whole = block_create(&temporary, space, m);
    double *values = NEW(&temporary, double, m);
    int32_t *order = NEW(&temporary, int32_t, wanted.width);
    TRY(temporary.status);
    for (int c = 0; c < wanted.width; c++)
        order[c] = m - 1 - c;
    const int32_t *picks = backend_borrow(space->backend, &temporary, order, wanted.width, sizeof *order);
    TRY(temporary.status);
    TRY(KERNEL(space->backend, fill, 0, 1, block_view(whole)));
    if (g->gram.data)
        TRY(KERNEL(space->backend, add, 1, g->gram, g->lift, block_view(whole)));
    else
        TRY(operator_apply_wide(&(linear_operator){apply, g}, whole, whole));
    TRY(KERNEL(space->backend, symmetric_eigen, block_view(whole), true, values));
    return KERNEL(space->backend, gather, TRANSPOSED, block_view(whole), picks, block_view(wanted));
}

static ritz_status solve_leading(stage *g, ritz_method method, double tolerance, block wanted, int *count)
{
    ritz_eig_options request = singular_request(g->search->options);
    request.count = wanted.width;
    request.method = method;
    request.tolerance = tolerance;
    bool is_complete = false;
    TRY(eigen_solve_operator(&g->search->monitor, &(linear_operator){apply, g}, !g->search->a->callback,
                             &request, wanted, count, &is_complete));
    /* Pairs that are not known to be the leading ones would be reported under the wrong ranks. */
    *count = is_complete || *count < wanted.width ? *count : 0;
    return RITZ_OK;
}

/* The product costs as much as m / 4 vectors of Lanczos, and runs several times as fast. */
static bool repays_gram(const singular_search *search)
{
    const double m = (double)search->short_side->global;
    return search->found.size == 0 && search->a->dense.data && !search->a->is_scaled &&
           m <= 3000 + 100 * (double)search->options->count &&
           backend_require(search->short_side->backend, 4 * sizeof(scalar) * m * m, "gram") == RITZ_OK;
}

/* Lanczos takes many thin steps on a flat spectrum, where a GPU is faster at the filter's few wide ones. */
static bool suits_filter(const stage *g, double largest)
{
    const row_space *space = g->search->short_side;
    const double mean = g->search->a->squares / (double)space->global;
    return g->gram.data && space->backend->tuning->filters_dense_matrices && largest < flat_spread * mean;
}

ritz_status singular_stage_solve(singular_search *search, int *candidates)
{
    LOCAL_SCOPE(temporary);
    stage g = {.search = search};
    const int64_t m = search->short_side->global;
    const block wanted = block_columns(search->found.storage, search->found.size,
                                       (int)search->options->count - search->found.size);
    const bool is_confined = singular_is_confined(search->options);
    const bool whole = !is_confined && dense_is_cheaper(m, wanted.width);
    *candidates = 0;
    if (repays_gram(search))
        TRY(form_gram(&temporary, &g));
    if (search->found.size == 0) {
        search->is_whole = whole;
        search->forms_gram = g.gram.data;
    }
    enter(search, "iterate");
    if (search->monitor.stop != RITZ_OK)
        return RITZ_OK;
    double largest = 0;
    TRY(estimate_largest(&g, &largest));
    /* The lift puts the solver's own test above the rounding of the products. */
    const double noise = rectangle_noise(search->a), tolerance = search->options->tolerance / 4;
    g.lift = larger(least_lift * largest, (sqrt(largest) + noise) * noise / (whole ? 1e-3 : 4 * tolerance));
    if (g.lift == 0)
        g.lift = 1;
    const bool filters = !whole && !is_confined && suits_filter(&g, largest);
    search->filters |= filters;
    if (!whole)
        return solve_leading(&g, filters ? RITZ_METHOD_CHEBYSHEV : RITZ_METHOD_LANCZOS, tolerance, wanted,
                             candidates);
    *candidates = wanted.width;
    return solve_whole(&g, wanted);
}
