/* MKL's inspector and executor, told to expect many products. */
#include <mkl_service.h>
#include <mkl_spblas.h>
#include <stdlib.h>

#include "peer.h"

enum { GENERAL, SYMMETRIC, BLOCKED, VARIANTS, EXPECTED_CALLS = 100000 };

const bool peer_is_on_gpu = false;

static struct {
    contest c;
    sparse_matrix_t a;
    struct matrix_descr kind;
    MKL_INT *offsets;
} held;

const char *peer_variant_name(int variant)
{
    static const char *const names[VARIANTS + 1] = {"MKL CSR", "MKL symmetric", "MKL BSR"};
    return names[variant];
}

bool peer_prepare(const contest *c, int variant)
{
    const row_layout *b = &c->blocks;
    const MKL_INT rows = (MKL_INT)(variant == BLOCKED ? b->count : c->host.rows);
    mkl_set_threading_layer(MKL_THREADING_GNU); /* one pool of threads for both sides */
    held.c = *c;
    held.kind = (struct matrix_descr){variant == SYMMETRIC ? SPARSE_MATRIX_TYPE_SYMMETRIC
                                                           : SPARSE_MATRIX_TYPE_GENERAL,
                                      SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT};
    held.offsets = malloc(((size_t)rows + 1) * sizeof *held.offsets);
    if (!held.offsets || c->width > 1 || (variant == BLOCKED && b->size <= 1))
        return false;
    for (MKL_INT i = 0; i <= rows; i++)
        held.offsets[i] = (MKL_INT)(variant == BLOCKED ? b->offsets : c->host.offsets)[i];
    const sparse_status_t status =
        variant == BLOCKED
            ? mkl_sparse_d_create_bsr(&held.a, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR, rows, rows,
                                      b->size, held.offsets, held.offsets + 1, b->indices, b->values)
            : mkl_sparse_d_create_csr(&held.a, SPARSE_INDEX_BASE_ZERO, rows, rows, held.offsets,
                                      held.offsets + 1, (MKL_INT *)c->host.indices, (double *)c->host.values);
    if (status != SPARSE_STATUS_SUCCESS)
        return false;
    mkl_sparse_set_mv_hint(held.a, SPARSE_OPERATION_NON_TRANSPOSE, held.kind, EXPECTED_CALLS);
    mkl_sparse_set_memory_hint(held.a, SPARSE_MEMORY_AGGRESSIVE);
    mkl_sparse_optimize(held.a); /* where it has nothing to offer, the plain kernel runs */
    return peer_multiply();
}

bool peer_multiply(void)
{
    return mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, held.a, held.kind, held.c.x, 0, held.c.y) ==
           SPARSE_STATUS_SUCCESS;
}

void peer_release(void)
{
    if (held.a)
        mkl_sparse_destroy(held.a);
    free(held.offsets);
    held.a = NULL;
    held.offsets = NULL;
}
