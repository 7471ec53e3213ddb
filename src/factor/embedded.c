/* Compiled for real numbers, and called for complex ones. */
#include "factor/engine.h"
#include "matrix/embed.h"

typedef struct {
    scope *values;
    combination real;
    double *scaling;
    host_engine engine;
} embedded;

static ritz_status embed(embedded *e, const combination *c)
{
    matrix *a = NULL, *b = NULL;
    scope_close(e->values);
    TRY(matrix_embed(e->values, c->a, &a));
    TRY(matrix_embed(e->values, c->b, &b));
    e->real = (combination){.a = a, .b = b, .alpha = c->alpha, .beta = c->beta};
    return RITZ_OK;
}

static ritz_status compute(void *state, const combination *c, const double *d, inertia *counts)
{
    embedded *e = state;
    TRY(embed(e, c));
    for (int64_t i = 0; i < e->real.a->rows; i++)
        e->scaling[i] = d[i / 2];
    TRY(e->engine.compute(e->engine.state, &e->real, e->scaling, counts));
    scope_close(e->values);
    counts->negative /= 2; /* each value comes twice */
    return RITZ_OK;
}

static ritz_status solve(void *state, int count, double *vectors)
{
    const embedded *e = state;
    return e->engine.solve(e->engine.state, count, vectors);
}

ritz_status embedded_mumps_create(scope *s, const combination *pattern, host_engine *engine)
{
    embedded *e = NEW_ZEROS(s, embedded, 1);
    TRY(s->status);
    e->values = scope_child(s);
    e->scaling = NEW(s, double, 2 * pattern->a->rows);
    TRY(s->status);
    TRY(embed(e, pattern));
    TRY(mumps_create(s, &e->real, false, &e->engine));
    *engine = (host_engine){e->engine.name, e, e->engine.cost, compute, solve};
    return RITZ_OK;
}
