/* Divides by the diagonal, or by its blocks. */
#include <stdio.h>

#include "backend/kernels/precond.h"
#include "precond/method.h"

static ritz_status analyse(precond *p)
{
    p->diagonal = p->state = NEW_ON(p->backend, p->memory, double, p->a.rows);
    snprintf(p->name, sizeof p->name, "jacobi");
    return p->memory->status;
}

static ritz_status compute(precond *p)
{
    return RUN_STEP(p->backend, precond, invert_diagonal, p->a.rows, p->a, p->options.symmetric, p->state);
}

static ritz_status apply(const precond *p, block x, block y)
{
    return RUN_STEP(p->backend, algebra, scale_rows, p->a.rows, p->diagonal, block_view(x), block_view(y));
}

const precond_method jacobi_method = {analyse, compute, apply};

enum { DEFAULT_BLOCK = 4 };

typedef struct {
    int size;
    resident_matrix *inverse;
} block_jacobi;

static ritz_status analyse_blocks(precond *p)
{
    block_jacobi *j = p->state = NEW(p->memory, block_jacobi, 1);
    TRY(p->memory->status);
    j->size = p->options.block_size;
    if (j->size == 0)
        TRY(csr_block_size(p->backend, &p->a, &j->size));
    if (j->size == 1 && p->options.block_size == 0)
        j->size = DEFAULT_BLOCK;
    snprintf(p->name, sizeof p->name, "block-jacobi (blocks of %d)", j->size);
    return RITZ_OK;
}

static ritz_status compute_blocks(precond *p)
{
    block_jacobi *j = p->state;
    const int64_t n = p->a.rows, rest = n % j->size;
    int64_t *offsets = NEW_ON(p->backend, p->numbers, int64_t, n + 1);
    csr_view inverse = {
        .rows = n, .columns = n, .entries = (n - rest) * j->size + rest * rest, .offsets = offsets};
    TRY(csr_allocate(p->numbers, p->backend, &inverse));
    TRY(RUN_STEP(p->backend, precond, invert_block, (n + j->size - 1) / j->size, p->a, j->size,
                 p->options.symmetric, offsets, csr_indices(inverse), csr_values(inverse)));
    TRY(resident_wrap(p->numbers, p->backend, &inverse, false, &j->inverse));
    return resident_tune(p->numbers, j->inverse,
                         &(product_use){.type = FLOAT64, .width = 1, .products = 200});
}

static ritz_status apply_blocks(const precond *p, block x, block y)
{
    const block_jacobi *j = p->state;
    return resident_multiply(j->inverse, PRODUCT_PLAIN, block_view(x), block_view(y));
}

const precond_method block_jacobi_method = {analyse_blocks, compute_blocks, apply_blocks};
