#include "eigen/problem/callbacks.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "eigen/problem/request.h"
#include "matrix/assemble.h"
#include "matrix/symmetry.h"

enum { COLUMNS_AT_ONCE = 32 };

static const double most_asymmetry = 1e-6;

static ritz_status make_room(scope *s, int64_t more, triplets *t, int64_t *capacity)
{
    LOCAL_SCOPE(grown);
    triplets wider;
    if (t->count + more <= *capacity)
        return RITZ_OK;
    *capacity = least(2 * (t->count + more), t->rows * t->columns);
    TRY(memory_require(64.0 * (double)*capacity, "finding the entries of the callback"));
    TRY(triplets_create(&grown, t->rows, t->columns, *capacity, &wider));
    for (int64_t p = 0; p < t->count; p++)
        triplets_add(&wider, t->row[p], t->column[p], t->value[p]);
    scope_close(s);
    *s = scope_move(&grown);
    *t = wider;
    return RITZ_OK;
}

static ritz_status collect_columns(scope *s, const row_space *space, const linear_operator *op, triplets *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = space->global;
    const block units = block_create(&temporary, space, COLUMNS_AT_ONCE),
                images = block_create(&temporary, space, COLUMNS_AT_ONCE);
    scalar *values = NEW(&temporary, scalar, n * COLUMNS_AT_ONCE);
    TRY(temporary.status);
    for (int64_t first = 0, capacity = 0; first < n; first += COLUMNS_AT_ONCE) {
        const int width = (int)least(COLUMNS_AT_ONCE, n - first);
        const block x = block_reshape(units, width), y = block_reshape(images, width);
        TRY(interrupt_poll());
        TRY(KERNEL(space->backend, fill, 0, 0, block_view(x)));
        TRY(KERNEL(space->backend, fill, 0, 1, view_rows(block_view(x), first, width)));
        TRY(operator_apply(op, x, y));
        TRY(block_download(y, values));
        int64_t count = 0;
        for (int64_t p = 0; p < n * width; p++)
            count += values[p] != 0;
        TRY(make_room(s, count, t, &capacity));
        for (int64_t p = 0; p < n * width; p++)
            if (values[p] != 0)
                triplets_add(t, p / width, first + p % width, values[p]);
    }
    return RITZ_OK;
}

/* Products of a composed operator part the triangles by more than stored entries would. */
static ritz_status take_symmetric_part(scope *s, const matrix *a, matrix **part)
{
    double largest = 0, difference = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            largest = larger(largest, scalar_abs(row.values[p]));
            difference = larger(
                difference, scalar_abs(row.values[p] - scalar_conj(matrix_entry(a, row_column(row, p), i))));
        }
    }
    if (difference > most_asymmetry * largest && symmetry_examine(a).kind > SYMMETRY_ROUNDED)
        return FAIL(RITZ_BAD_INPUT,
                    "a callback is not " SYMMETRIC_WORD ": its triangles differ by %.1g of their size",
                    difference / largest);
    return symmetry_restore(s, a, 0.5, part);
}

static ritz_status form(scope *s, backend *b, bool is_symmetric, const matrix **a)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(entries);
    if (!*a || matrix_has_entries(*a))
        return RITZ_OK;
    const row_space space = row_space_of(b, *a);
    const linear_operator *op = NULL;
    triplets t;
    matrix *formed = NULL;
    TRY(triplets_create(&entries, space.global, space.global, 0, &t));
    TRY(operator_from_callback(&temporary, *a, 1, &op));
    TRY(collect_columns(&entries, &space, op, &t));
    TRY(assemble(is_symmetric ? &temporary : s, &t, MIRROR_NONE, &formed));
    scope_close(&entries);
    TRY(matrix_check_finite(formed));
    if (is_symmetric)
        TRY(take_symmetric_part(s, formed, &formed));
    *a = formed;
    return RITZ_OK;
}

ritz_status callbacks_form(scope *s, monitor *m, eigenproblem *p)
{
    const bool is_symmetric = !request_is_general(&p->options);
    monitor_enter(m, "form");
    TRY(form(s, p->space->backend, is_symmetric, &p->given_stiffness));
    TRY(form(s, p->space->backend, is_symmetric, &p->given_mass));
    TRY(form(s, p->space->backend, false, &p->options.damping));
    return monitor_note(m, "These values are hard to reach by products alone, so the callback's entries were "
                           "found, column by column.");
}
