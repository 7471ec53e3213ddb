#include "backend/outline.h"

#include <inttypes.h>

#include "backend/csr.h"

static csr_view arrays_of(const resident_matrix *a)
{
    const int64_t n = a->dense.rows;
    return a->is_dense ? (csr_view){.rows = n, .columns = n, .entries = n * n, .values = a->dense.data}
                       : a->sparse;
}

ritz_status outline_check(const resident_matrix *a)
{
    static const char *const causes[] = {[FAULT_OFFSETS] = "has offsets that do not ascend from 0",
                                         [FAULT_RANGE] = "has a column index out of range",
                                         [FAULT_ORDER] = "has column indices that do not ascend",
                                         [FAULT_NOT_FINITE] = "holds a NaN or an infinity"};
    LOCAL_SCOPE(temporary);
    const csr_view arrays = arrays_of(a);
    int32_t *counters = counters_create(&temporary, a->backend, FAULT_KINDS), faults[FAULT_KINDS];
    TRY(temporary.status);
    TRY(RUN_STEP(a->backend, find_faults, arrays.rows, arrays, counters));
    TRY(counters_read(a->backend, counters, FAULT_KINDS, faults));
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (faults[kind] > 0)
            return FAIL(RITZ_BAD_INPUT, "row %" PRId64 " of the matrix (counted from 1) %s",
                        arrays.rows - faults[kind] + 1, causes[kind]);
    return RITZ_OK;
}

static ritz_status fetch(scope *s, backend *b, const void *from, int64_t count, size_t size, void **to)
{
    *to = scope_allocate(s, count, size);
    TRY(s->status);
    return KERNEL(b, download, from, *to, (size_t)count * size);
}

static ritz_status examine(scope *s, const resident_matrix *resident, matrix *a, int32_t *mirror)
{
    LOCAL_SCOPE(temporary);
    backend *b = resident->backend;
    const int64_t n = a->rows;
    double *numbers = NEW_ON(b, &temporary, double, 3 * n), *rows = NULL;
    int32_t *counters = counters_create(&temporary, b, 2), found[2];
    matrix_outline *o = NEW(s, matrix_outline, 1);
    scope *memory = scope_child(s);
    TRY(temporary.status);
    TRY(s->status);
    TRY(RUN_STEP(b, outline_row, n, arrays_of(resident), numbers, numbers + n, numbers + 2 * n, counters,
                 counters + 1));
    TRY(counters_read(b, counters, 2, found));
    TRY(fetch(s, b, numbers, 3 * n, sizeof *numbers, (void **)&rows));
    *mirror = found[0];
    *o =
        (matrix_outline){.memory = memory, .sums = rows + n, .largest = rows + 2 * n, .is_single = !found[1]};
    o->resident = (resident_matrix){
        .backend = b, .is_dense = resident->is_dense, .sparse = resident->sparse, .dense = resident->dense};
    o->symmetry = *mirror == MIRROR_EQUAL     ? SYMMETRY_EXACT
                  : *mirror == MIRROR_ROUNDED ? SYMMETRY_ROUNDED
                                              : SYMMETRY_NONE;
    a->outline = o;
    a->diagonal = rows;
    a->symmetric = *mirror == MIRROR_EQUAL;
    return RITZ_OK;
}

ritz_status outline_create(scope *s, bool with_indices, const matrix **result)
{
    if (!*result || !(*result)->borrowed)
        return RITZ_OK;
    const resident_matrix *r = (*result)->borrowed;
    const csr_view arrays = arrays_of(r);
    matrix *a = NEW(s, matrix, 1);
    int32_t mirror = 0;
    TRY(s->status);
    *a = (matrix){
        .kind = r->is_dense ? MATRIX_DENSE : MATRIX_SPARSE, .rows = arrays.rows, .columns = arrays.rows};
    TRY(examine(s, r, a, &mirror));
    if (!r->is_dense)
        TRY(fetch(s, r->backend, arrays.offsets, a->rows + 1, sizeof *a->offsets, (void **)&a->offsets));
    if (!r->is_dense && with_indices)
        TRY(fetch(s, r->backend, arrays.indices, arrays.entries, sizeof *a->indices, (void **)&a->indices));
    *result = a;
    return mirror == MIRROR_UNCLEAR ? outline_complete(result) : RITZ_OK;
}

ritz_status outline_symmetric(scope *s, const matrix **result)
{
    TRY(outline_create(s, true, result));
    if (!*result || !(*result)->outline || (*result)->symmetric)
        return RITZ_OK;
    if ((*result)->outline->symmetry == SYMMETRY_NONE)
        return outline_complete(result);
    resident_matrix mean = (*result)->outline->resident;
    const csr_view arrays = arrays_of(&mean);
    int32_t mirror = 0;
    mean.sparse.values = mean.dense.data = NEW_ON(mean.backend, s, double, arrays.entries);
    TRY(s->status);
    TRY(RUN_STEP(mean.backend, average_row, arrays.rows, arrays, mean.dense.data));
    return examine(s, &mean, (matrix *)*result, &mirror);
}

ritz_status outline_complete(const matrix **result)
{
    matrix_outline *o = (*result)->outline;
    if (o && !o->complete) {
        const csr_view arrays = arrays_of(&o->resident);
        backend *b = o->resident.backend;
        matrix *a = NEW(o->memory, matrix, 1);
        TRY(o->memory->status);
        *a = **result;
        a->outline = NULL;
        a->diagonal = NULL;
        if (a->kind == MATRIX_SPARSE && !a->indices)
            TRY(fetch(o->memory, b, arrays.indices, arrays.entries, sizeof *a->indices,
                      (void **)&a->indices));
        TRY(fetch(o->memory, b, arrays.values, arrays.entries, sizeof *a->values, (void **)&a->values));
        o->complete = a;
    }
    *result = o ? o->complete : *result;
    return RITZ_OK;
}

ritz_status outline_largest_scaled(const matrix *a, const double *d, double *largest)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->outline->resident.backend;
    const double *scales = backend_borrow(b, &temporary, d, a->rows, sizeof *d);
    double *found = NEW_ON(b, &temporary, double, a->rows);
    TRY(temporary.status);
    TRY(RUN_STEP(b, largest_scaled, a->rows, arrays_of(&a->outline->resident), scales, found));
    return KERNEL(b, download, found, largest, (size_t)a->rows * sizeof *largest);
}
