#include "sparse/csr.h"

#include "base/arithmetic.h"

enum { SAMPLED_RUNS = 256 };

int32_t *counters_create(scope *s, backend *b, int64_t count)
{
    int32_t *counters = NEW_ON(b, s, int32_t, count);
    if (s->status == RITZ_OK)
        s->status = KERNEL_OF(b, algebra, set_bytes, counters, 0, (size_t)count * sizeof *counters);
    return counters;
}

ritz_status counters_read(backend *b, const int32_t *counters, int64_t count, int32_t *host)
{
    return backend_download(b, counters, host, (size_t)count * sizeof *host);
}

ritz_status expand_rows(backend *b, view x, const int32_t *rows, view y)
{
    TRY(KERNEL(b, fill, 0, 0, y));
    return RUN_SUBGROUPS(b, algebra, scatter_rows, x.rows, x, rows, NULL, y);
}

ritz_status csr_allocate(scope *s, backend *b, csr_view *a)
{
    a->indices = NEW_ON(b, s, int32_t, a->entries);
    a->values = NEW_ON(b, s, scalar, a->entries);
    return s->status;
}

ritz_status draft_lengths(scope *s, backend *b, csr_view *a, csr_draft *draft)
{
    *draft = (csr_draft){.offsets = NEW_ON(b, s, int64_t, a->rows + 1)};
    a->offsets = draft->offsets;
    return s->status;
}

ritz_status draft_entries(scope *s, backend *b, csr_view *a, csr_draft *draft)
{
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, a->rows, draft->offsets, &a->entries));
    TRY(csr_allocate(s, b, a));
    *draft = (csr_draft){draft->offsets, csr_indices(*a), csr_values(*a)};
    return RITZ_OK;
}

ritz_status csr_from_dense(scope *s, backend *b, view dense, csr_view *a)
{
    const int64_t entries = dense.rows * dense.columns;
    int64_t *offsets = NEW_ON(b, s, int64_t, dense.rows + 1);
    int32_t *indices = NEW_ON(b, s, int32_t, entries);
    TRY(s->status);
    *a = (csr_view){dense.rows, dense.columns, entries, offsets, indices, dense.data};
    return RUN_STEP(b, algebra, full_pattern, dense.rows + 1, dense.rows, dense.columns, offsets, indices);
}

ritz_status csr_selection(scope *s, backend *b, int64_t rows, int64_t columns, const int64_t *picks,
                          int share, csr_view *a)
{
    int64_t *offsets = NEW_ON(b, s, int64_t, rows + 1);
    *a = (csr_view){.rows = rows, .columns = columns, .entries = rows, .offsets = offsets};
    TRY(csr_allocate(s, b, a));
    return RUN_STEP(b, algebra, select_columns, rows + 1, rows, picks, share, offsets, csr_indices(*a),
                    csr_values(*a));
}

ritz_status csr_block_size(backend *b, const csr_view *a, int *size)
{
    static const int sizes[] = {6, 4, 3, 2};
    LOCAL_SCOPE(temporary);
    int32_t misfits[LARGEST_BLOCK + 1], *counters = counters_create(&temporary, b, LENGTH(misfits));
    TRY(temporary.status);
    const int64_t stride = round_up(a->rows / SAMPLED_RUNS + 1, BLOCK_RUN),
                  runs = (a->rows + stride - 1) / stride;
    TRY(RUN_STEP(b, algebra, count_misfits, runs, *a, stride, counters));
    TRY(counters_read(b, counters, LENGTH(misfits), misfits));
    *size = 1;
    for (int k = 0; k < LENGTH(sizes) && *size == 1; k++)
        if (a->rows % sizes[k] == 0 && misfits[sizes[k]] <= runs / 2)
            *size = sizes[k];
    return RITZ_OK;
}

static ritz_status transpose_into(scope *s, backend *b, const csr_view *a, int64_t *sources, csr_view *t)
{
    LOCAL_SCOPE(temporary);
    int64_t *offsets = NEW_ON(b, s, int64_t, a->columns + 1);
    *t = (csr_view){.rows = a->columns, .columns = a->rows, .entries = a->entries, .offsets = offsets};
    TRY(csr_allocate(s, b, t));
    TRY(KERNEL_OF(b, algebra, group, a->entries, a->indices, a->columns, offsets, sources));
    int32_t *rows = NEW_ON(b, &temporary, int32_t, a->entries);
    TRY(temporary.status);
    TRY(RUN_STEP(b, algebra, list_rows, a->rows, *a, rows));
    return RUN_STEP(b, algebra, pick_indices, a->entries, sources, rows, csr_indices(*t));
}

ritz_status transpose_pattern(scope *s, backend *b, const csr_view *a, transposition *t)
{
    int64_t *sources = NEW_ON(b, s, int64_t, a->entries);
    TRY(s->status);
    t->sources = sources;
    return transpose_into(s, b, a, sources, &t->matrix);
}

ritz_status transpose_values(backend *b, const csr_view *a, const transposition *t)
{
    return RUN_STEP(b, algebra, pick_values, a->entries, t->sources, a->values, csr_values(t->matrix));
}

ritz_status csr_transpose(scope *s, backend *b, const csr_view *a, csr_view *transposed)
{
    LOCAL_SCOPE(temporary);
    int64_t *sources = NEW_ON(b, &temporary, int64_t, a->entries);
    TRY(temporary.status);
    TRY(transpose_into(s, b, a, sources, transposed));
    return transpose_values(b, a, &(transposition){*transposed, sources});
}
