#include "sparse/summary.h"

#include <inttypes.h>

#include "backend/kernels/summary.h"
#include "base/random.h"
#include "sparse/csr.h"

ritz_status summary_check(const resident_matrix *a)
{
    static const char *const causes[] = {[FAULT_OFFSETS] = "has offsets that do not ascend from 0",
                                         [FAULT_RANGE] = "has a column index out of range",
                                         [FAULT_ORDER] = "has column indices that do not ascend",
                                         [FAULT_NOT_FINITE] = "holds a NaN or an infinity"};
    LOCAL_SCOPE(temporary);
    const csr_view arrays = resident_arrays(a);
    int32_t *counters = counters_create(&temporary, a->backend, FAULT_KINDS), faults[FAULT_KINDS];
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(a->backend, summary, find_faults, arrays.rows, arrays, counters));
    TRY(counters_read(a->backend, counters, FAULT_KINDS, faults));
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (faults[kind] > 0)
            return FAIL(RITZ_BAD_INPUT, "row %" PRId64 " of the matrix (counted from 1) %s",
                        arrays.rows - faults[kind] + 1, causes[kind]);
    return RITZ_OK;
}

ritz_status summary_is_mirror_image(const resident_matrix *a, bool *is_image)
{
    LOCAL_SCOPE(temporary);
    *is_image = a->symmetric;
    if (*is_image)
        return RITZ_OK;
    const csr_view arrays = resident_arrays(a);
    const int64_t count = arrays.rows / ROWS_PER_HASH + 1;
    uint64_t *hashes = (uint64_t *)counters_create(&temporary, a->backend, 2 * count), sum = 0;
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(a->backend, summary, hash_row, arrays.rows, arrays, hashes));
    const uint64_t *fetched = backend_fetch(a->backend, &temporary, hashes, count, sizeof *hashes);
    TRY(temporary.status);
    for (int64_t i = 0; i < count; i++)
        sum += fetched[i];
    *is_image = sum == 0;
    return RITZ_OK;
}

static ritz_status compare_triangles(const resident_matrix *a, int32_t *mirror)
{
    LOCAL_SCOPE(temporary);
    bool is_image = false;
    TRY(summary_is_mirror_image(a, &is_image));
    *mirror = MIRROR_EQUAL;
    if (is_image)
        return RITZ_OK;
    const csr_view arrays = resident_arrays(a);
    int32_t *worst = counters_create(&temporary, a->backend, 1);
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(a->backend, summary, compare_row, arrays.rows, arrays, worst));
    return counters_read(a->backend, worst, 1, mirror);
}

static ritz_status measure_rows(scope *s, matrix *a)
{
    LOCAL_SCOPE(temporary);
    row_summary *o = a->summary;
    backend *b = o->resident.backend;
    const int64_t n = a->rows;
    scope *home = backend_source_scope(b, s, &temporary);
    double *numbers = NEW_ON(b, home, double, (SCALAR_PARTS + 2) * n), *sums = numbers + SCALAR_PARTS * n;
    int32_t *counter = counters_create(home, b, 1), needs_double = 0;
    TRY(home->status);
    TRY(RUN_SUBGROUPS(b, summary, summarize_row, n, resident_arrays(&o->resident), (scalar *)numbers, sums,
                      sums + n, counter));
    TRY(counters_read(b, counter, 1, &needs_double));
    a->diagonal = backend_fetch(b, s, numbers, (SCALAR_PARTS + 2) * n, sizeof *numbers);
    TRY(s->status);
    o->sums = (const double *)(a->diagonal + n);
    o->largest = o->sums + n;
    o->is_single = !needs_double;
    return RITZ_OK;
}

ritz_status summary_of(scope *s, const resident_matrix *resident, const matrix **result)
{
    backend *b = resident->backend;
    const csr_view arrays = resident_arrays(resident);
    int32_t mirror = 0;
    TRY(compare_triangles(resident, &mirror));
    matrix *a = NEW(s, matrix, 1);
    row_summary *o = NEW(s, row_summary, 1);
    scope *memory = scope_child(s);
    TRY(s->status);
    *a = (matrix){.kind = resident->is_dense ? MATRIX_DENSE : MATRIX_SPARSE,
                  .rows = arrays.rows,
                  .columns = arrays.rows,
                  .is_complex = SCALAR_PARTS == 2,
                  .symmetric = mirror == MIRROR_EQUAL,
                  .summary = o};
    *o = (row_summary){.memory = memory,
                       .resident = resident_of(b, arrays, a->symmetric),
                       .symmetry = a->symmetric               ? SYMMETRY_EXACT
                                   : mirror == MIRROR_ROUNDED ? SYMMETRY_ROUNDED
                                                              : SYMMETRY_NONE};
    const resident_matrix *origin = resident->host ? resident->host->borrowed : NULL;
    if (origin && backend_is_host(origin->backend)) { /* so the pattern need not travel back */
        a->offsets = (int64_t *)origin->sparse.offsets;
        o->indices = origin->sparse.indices;
    } else if (arrays.offsets) {
        a->offsets = (int64_t *)backend_fetch(b, s, arrays.offsets, a->rows + 1, sizeof *a->offsets);
    }
    TRY(measure_rows(s, a));
    *result = a;
    return mirror == MIRROR_UNCLEAR ? summary_complete(result) : RITZ_OK;
}

ritz_status summary_on(scope *s, backend *b, const matrix **a)
{
    resident_matrix *resident = NULL;
    if ((*a)->summary && (*a)->summary->resident.backend == b)
        return RITZ_OK;
    TRY(resident_create(s, b, *a, &resident));
    return summary_of(s, resident, a);
}

ritz_status summary_create(scope *s, const matrix **a)
{
    return *a && (*a)->borrowed ? summary_of(s, (*a)->borrowed, a) : RITZ_OK;
}

/* Replaces a row summary by that of other arrays on its backend. */
static ritz_status replace(scope *s, csr_view arrays, bool symmetric, const matrix **a)
{
    const resident_matrix resident = resident_of((*a)->summary->resident.backend, arrays, symmetric);
    return summary_of(s, &resident, a);
}

ritz_status summary_symmetric(scope *s, const matrix **a)
{
    if (!*a || !(*a)->summary || (*a)->symmetric)
        return RITZ_OK;
    if ((*a)->summary->symmetry == SYMMETRY_NONE)
        return summary_complete(a);
    backend *b = (*a)->summary->resident.backend;
    const csr_view arrays = resident_arrays(&(*a)->summary->resident), mean = csr_like(s, b, arrays);
    TRY(s->status);
    TRY(RUN_SUBGROUPS(b, summary, average_row, arrays.rows, arrays, csr_values(mean)));
    TRY(replace(s, mean, true, a));
    (*a)->summary->was_averaged = true;
    return RITZ_OK;
}

ritz_status summary_fetch_indices(const matrix *a)
{
    row_summary *o = a->summary;
    if (!o || a->kind != MATRIX_SPARSE)
        return RITZ_OK;
    const csr_view *arrays = &o->resident.sparse;
    if (!o->indices)
        o->indices = backend_fetch(o->resident.backend, o->memory, arrays->indices, arrays->entries,
                                   sizeof *o->indices);
    ((matrix *)a)->indices = (int32_t *)o->indices;
    return o->memory->status;
}

ritz_status summary_complete(const matrix **result)
{
    row_summary *o = (*result)->summary;
    if (o && !o->complete) {
        TRY(summary_fetch_indices(*result));
        const csr_view arrays = resident_arrays(&o->resident);
        const scalar *values =
            backend_fetch(o->resident.backend, o->memory, arrays.values, arrays.entries, sizeof *values);
        matrix *a = NEW(o->memory, matrix, 1);
        TRY(o->memory->status);
        *a = **result;
        a->summary = NULL;
        a->diagonal = NULL;
        a->values = (scalar *)values;
        o->complete = a;
    }
    *result = o ? o->complete : *result;
    return RITZ_OK;
}

ritz_status summary_scale(scope *s, int exponent, const matrix **a)
{
    backend *b = (*a)->summary->resident.backend;
    const csr_view arrays = resident_arrays(&(*a)->summary->resident), scaled = csr_like(s, b, arrays);
    TRY(s->status);
    TRY(RUN_SUBGROUPS(b, summary, shift_exponents, arrays.rows, arrays, exponent, csr_values(scaled)));
    return replace(s, scaled, (*a)->symmetric, a);
}

ritz_status summary_keep(scope *s, int64_t order, const int32_t *places, const matrix **a)
{
    LOCAL_SCOPE(temporary);
    backend *b = (*a)->summary->resident.backend;
    const csr_view arrays = resident_arrays(&(*a)->summary->resident);
    const int32_t *sent = backend_borrow(b, &temporary, places, arrays.rows, sizeof *places);
    TRY(temporary.status);
    csr_view kept = {.rows = order, .columns = order, .entries = order * order};
    csr_draft draft = {0};
    if (arrays.offsets) {
        TRY(draft_lengths(s, b, &kept, &draft));
        TRY(RUN_SUBGROUPS(b, summary, keep_unknowns, arrays.rows, arrays, sent, order, draft));
        TRY(draft_entries(s, b, &kept, &draft));
    } else {
        kept = csr_like(s, b, kept);
        draft.values = csr_values(kept);
        TRY(s->status);
    }
    TRY(RUN_SUBGROUPS(b, summary, keep_unknowns, arrays.rows, arrays, sent, order, draft));
    return replace(s, kept, (*a)->symmetric, a);
}

static bool has_many_zeros(csr_view a)
{
    enum { SAMPLES = 256 };
    int zeros = 0;
    for (uint64_t k = 0; k < SAMPLES && a.offsets && a.entries > 0; k++)
        zeros += a.values[random_bits(0, k) % (uint64_t)a.entries] == 0;
    return 4 * zeros > SAMPLES;
}

ritz_status summary_drop_zeros(scope *s, const matrix **result)
{
    const matrix *a = *result;
    const resident_matrix *lent = a->summary ? &a->summary->resident : a->borrowed;
    if (a->share || (lent ? !backend_is_host(lent->backend) : a->kind != MATRIX_SPARSE))
        return RITZ_OK;
    const csr_view from = lent ? resident_arrays(lent) : (csr_view){a->rows,    a->columns, matrix_entries(a),
                                                                    a->offsets, a->indices, a->values};
    if (!has_many_zeros(from))
        return RITZ_OK;
    int64_t *offsets = NEW_ZEROS(s, int64_t, a->rows + 1);
    TRY(s->status);
#pragma omp parallel for if (from.entries > 1 << 16)
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = from.offsets[i]; p < from.offsets[i + 1]; p++)
            offsets[i + 1] += from.values[p] != 0;
    for (int64_t i = 0; i < a->rows; i++)
        offsets[i + 1] += offsets[i];
    matrix *kept = NULL;
    TRY(matrix_create_sparse(s, a->rows, a->columns, offsets[a->rows], &kept));
#pragma omp parallel for if (from.entries > 1 << 16)
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t p = from.offsets[i], q = offsets[i]; q < offsets[i + 1]; p++) {
            kept->indices[q] = from.indices[p];
            kept->values[q] = from.values[p];
            q += from.values[p] != 0;
        }
    }
    kept->offsets = offsets;
    kept->symmetric = a->symmetric;
    kept->name = a->name;
    *result = kept;
    return RITZ_OK;
}

ritz_status summary_largest_scaled(const matrix *a, const double *d, double *largest)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->summary->resident.backend;
    const double *scales = backend_borrow(b, &temporary, d, a->rows, sizeof *d);
    double *found = NEW_ON(b, &temporary, double, a->rows);
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, summary, largest_scaled, a->rows, resident_arrays(&a->summary->resident), scales,
                      found));
    return backend_download(b, found, largest, (size_t)a->rows * sizeof *largest);
}
