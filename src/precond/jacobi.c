/* Divides by the diagonal. */
#include <stdio.h>

#include "precond/method.h"

static ritz_status analyse(precond *p)
{
    p->diagonal = p->state = NEW_ON(p->backend, p->memory, double, p->a.rows);
    snprintf(p->name, sizeof p->name, "jacobi");
    return p->memory->status;
}

static ritz_status compute(precond *p)
{
    return RUN_STEP(p->backend, invert_diagonal, p->a.rows, p->a, p->options.symmetric, p->state);
}

static ritz_status apply(const precond *p, block x, block y)
{
    return RUN_STEP(p->backend, scale_rows, p->a.rows, p->diagonal, block_view(x), block_view(y));
}

const precond_method jacobi_method = {analyse, compute, apply};
