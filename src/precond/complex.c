/* precond.h for complex numbers. This file is compiled only for those. */
#include "precond/embedded.h"
#include "sparse/summary.h"

struct precond {
    embedded_precond *real; /* null for none */
    linear_operator op;
};

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    (void)mode;
    return embedded_precond_apply(state, x.width, (const double *)x.data, (double *)y.data);
}

ritz_status precond_create(scope *s, const resident_matrix *a, const row_space *space,
                           const precond_options *options, precond **result)
{
    precond *p = *result = NEW_ZEROS(s, precond, 1);
    const matrix *host = a->host;
    TRY(s->status);
    if (options->kind == PRECOND_NONE)
        return RITZ_OK;
    TRY(summary_complete(&host));
    TRY(embedded_precond_create(s, space->backend, host, options, &p->real));
    p->op = (linear_operator){apply, p->real};
    return RITZ_OK;
}

ritz_status precond_refresh(precond *p, const resident_matrix *a)
{
    const matrix *host = a->host;
    TRY(summary_complete(&host));
    return p->real ? embedded_precond_refresh(p->real, host) : RITZ_OK;
}

const linear_operator *precond_operator(const precond *p)
{
    return p->real ? &p->op : NULL;
}

const double *precond_diagonal(const precond *p)
{
    (void)p;
    return NULL;
}

const char *precond_name(const precond *p)
{
    return p->real ? embedded_precond_name(p->real) : "none";
}
