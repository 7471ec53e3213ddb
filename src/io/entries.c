#include "io/entries.h"

#include <inttypes.h>
#include <math.h>

ritz_status entries_create(scope *s, int64_t rows, int64_t columns, entry_list *e)
{
    return entries_create_typed(s, rows, columns, false, e);
}

ritz_status entries_create_typed(scope *s, int64_t rows, int64_t columns, bool is_complex, entry_list *e)
{
    TRY(matrix_check_shape(rows, columns));
    *e = (entry_list){.rows = rows, .columns = columns, .is_complex = is_complex};
    e->row = NEW_LIST(s, int32_t);
    e->column = NEW_LIST(s, int32_t);
    e->value = is_complex ? NEW_LIST(s, double[2]) : NEW_LIST(s, double);
    return s->status;
}

ritz_status entries_add(entry_list *e, int64_t row, int64_t column, double value)
{
    return entries_add_parts(e, row, column, (double[]){value, 0});
}

ritz_status entries_add_parts(entry_list *e, int64_t row, int64_t column, const double *parts)
{
    if (row < 0 || row >= e->rows || column < 0 || column >= e->columns)
        return FAIL(RITZ_BAD_INPUT,
                    "row %" PRId64 ", column %" PRId64 " (counted from 1) is out of range for a %" PRId64
                    " x %" PRId64 " matrix",
                    row + 1, column + 1, e->rows, e->columns);
    for (int part = 0; part < part_count(e->is_complex); part++)
        if (!isfinite(parts[part]))
            return FAIL(RITZ_BAD_INPUT, "the entry in row %" PRId64 ", column %" PRId64 " is %g, not finite",
                        row + 1, column + 1, parts[part]);
    TRY(list_append(e->row, &(int32_t){(int32_t)row}, 1));
    TRY(list_append(e->column, &(int32_t){(int32_t)column}, 1));
    return list_append(e->value, parts, 1);
}

triplets entries_view(const entry_list *e)
{
    return (triplets){e->rows, e->columns, e->value->count, e->row->items, e->column->items, e->value->items};
}

ritz_status entries_assemble(scope *s, const entry_list *e, mirror_rule mirror, matrix **a)
{
    const triplets t = entries_view(e);
    if (mirror && t.rows != t.columns)
        return FAIL(RITZ_BAD_INPUT,
                    "a matrix with symmetry must be square, and this is %" PRId64 " x %" PRId64, t.rows,
                    t.columns);
    if (mirror)
        TRY(entries_check_one_triangle(&t, e->is_complex, ""));
    return e->is_complex ? pairs_assemble(s, &t, mirror, e->conjugates, a) : assemble(s, &t, mirror, a);
}

ritz_status entries_find_pair(const triplets *t, int64_t *position)
{
    bool has_lower = false, has_upper = false;
#pragma omp parallel for reduction(| : has_lower, has_upper)
    for (int64_t p = 0; p < t->count; p++) {
        has_lower |= t->row[p] > t->column[p];
        has_upper |= t->row[p] < t->column[p];
    }
    *position = -1;
    if (!has_lower || !has_upper)
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    matrix *listed = NULL;
    TRY(assemble(&temporary, t, MIRROR_NONE, &listed));
    for (int64_t p = 0; p < t->count && *position < 0; p++)
        if (t->row[p] != t->column[p] && t->value[p] != 0 &&
            matrix_entry(listed, t->column[p], t->row[p]) != 0)
            *position = p;
    return RITZ_OK;
}

ritz_status entries_check_one_triangle(const triplets *t, bool is_complex, const char *advice)
{
    LOCAL_SCOPE(temporary);
    triplets real = *t;
    if (is_complex) { /* it matters only which entries are zero */
        real.value = NEW(&temporary, double, t->count);
        TRY(temporary.status);
        for (int64_t p = 0; p < t->count; p++)
            real.value[p] = !parts_are_zero(t->value + 2 * p, true);
    }
    int64_t p = -1;
    TRY(entries_find_pair(&real, &p));
    if (p < 0)
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "the file should list one triangle, but it has both (%d, %d) and (%d, %d)%s",
                t->row[p] + 1, t->column[p] + 1, t->column[p] + 1, t->row[p] + 1, advice);
}
