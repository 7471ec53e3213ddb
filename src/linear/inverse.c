/* The columns run in step, so that each iteration reads M once for all of them. */
#include "linear/inverse.h"

#include "base/arithmetic.h"
#include "vectors/span.h"

enum { MOST_STEPS = 5000 };

/* Of the residual under the diagonal. The recurrence reaches it even where the true residual cannot. */
static const double reduction = 1e-14;

typedef struct {
    const linear_operator *m;
    block weights; /* the inverse diagonal; without data if there is none */
} mass_inverse;

typedef struct {
    block r, p, q, weights;
    double *rho, *target, *sums, *factors;
} block_cg;

static ritz_status create(scope *s, const mass_inverse *inverse, block x, block_cg *c)
{
    double **const arrays[] = {&c->rho, &c->target, &c->sums, &c->factors};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW_ZEROS(s, double, x.width);
    const int32_t *first_column = NEW_ZEROS(s, int32_t, x.width);
    c->r = block_create(s, x.space, x.width);
    c->p = block_create(s, x.space, x.width);
    c->q = block_create(s, x.space, x.width);
    c->weights = inverse->weights.data ? block_create(s, x.space, x.width) : (block){0};
    TRY(s->status);
    if (c->weights.data)
        TRY(block_gather(inverse->weights, first_column, c->weights));
    TRY(vector_clear(c->p));
    return vector_add(1, x, 0, c->r);
}

/* p = z + βp. A column that is done has a ρ of 0 from then on. */
static ritz_status turn(block_cg *c, bool first, bool *done)
{
    const block z = c->weights.data ? c->q : c->r;
    if (c->weights.data) {
        TRY(vector_add(1, c->r, 0, z));
        TRY(block_entrywise(ENTRY_PRODUCT, c->weights, z));
    }
    TRY(block_dots(c->r, z, c->sums));
    *done = true;
    for (int j = 0; j < z.width; j++) {
        if (first)
            c->target[j] = reduction * reduction * c->sums[j];
        const bool goes_on = !(c->sums[j] <= c->target[j]);
        c->factors[j] = goes_on && !first ? c->sums[j] / c->rho[j] : 0;
        c->rho[j] = goes_on ? c->sums[j] : 0;
        *done &= !goes_on;
    }
    TRY(block_add_scaled_columns(c->p, c->factors, 0, c->p));
    return vector_add(1, z, 1, c->p);
}

static ritz_status descend(const linear_operator *m, block_cg *c, block y)
{
    TRY(operator_apply(m, c->p, c->q));
    TRY(block_dots(c->p, c->q, c->sums));
    for (int j = 0; j < y.width; j++) {
        if (c->rho[j] != 0 && !(c->sums[j] > 0))
            return FAIL(RITZ_BAD_INPUT,
                        "the mass matrix is not positive definite, so CG cannot solve with it");
        c->factors[j] = c->rho[j] == 0 ? 0 : c->rho[j] / c->sums[j];
    }
    TRY(block_add_scaled_columns(c->p, c->factors, 1, y));
    for (int j = 0; j < y.width; j++)
        c->factors[j] = -c->factors[j];
    return block_add_scaled_columns(c->q, c->factors, 1, c->r);
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    LOCAL_SCOPE(temporary);
    const mass_inverse *inverse = state;
    block_cg c;
    (void)mode;
    TRY(create(&temporary, inverse, x, &c));
    TRY(vector_clear(y));
    for (int step = 0; step < MOST_STEPS; step++) {
        bool done = false;
        TRY(turn(&c, step == 0, &done));
        if (done)
            return RITZ_OK;
        TRY(descend(inverse->m, &c, y));
    }
    return FAIL(RITZ_BAD_INPUT,
                "the mass matrix is singular or ill-conditioned: %d steps of CG did not solve with it",
                MOST_STEPS);
}

ritz_status linear_cg_inverse(scope *s, const row_space *space, const linear_operator *m,
                              const double *diagonal, const linear_operator **inverse)
{
    LOCAL_SCOPE(temporary);
    mass_inverse *made = NEW(s, mass_inverse, 1);
    TRY(s->status);
    *made = (mass_inverse){.m = m};
    if (diagonal) {
        double *weights = NEW(&temporary, double, space->local);
        made->weights = block_create(s, space, 1);
        TRY(temporary.status);
        TRY(s->status);
        for (int64_t i = 0; i < space->local; i++)
            weights[i] = diagonal[i] >= DBL_MIN ? 1 / diagonal[i] : 1;
        TRY(block_upload_real(weights, made->weights));
    }
    return operator_create(s, apply, made, inverse);
}
