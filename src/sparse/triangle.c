#include "sparse/triangle.h"

#include <inttypes.h>
#include <omp.h>

/* Leaves the schedule null where one thread, taking the rows as they are stored, is faster. */
static ritz_status make_schedule(scope *s, scope *temporary, const csr_view *a, triangle *t,
                                 int64_t **schedule)
{
    backend *b = t->backend;
    int32_t count = 0, *levels = NEW_ON(b, temporary, int32_t, a->rows);
    TRY(temporary->status);
    TRY(KERNEL_OF(b, algebra, find_levels, a, t->which, levels, &count));
    t->levels = count;
    if (b->tuning->suits_chains &&
        (omp_get_max_threads() < 3 || a->entries <= t->levels * b->tuning->level_entries))
        return RITZ_OK;
    int64_t *starts = NEW(s, int64_t, t->levels + 1), *offsets = NEW_ON(b, temporary, int64_t, t->levels + 1);
    *schedule = NEW_ON(b, temporary, int64_t, a->rows);
    TRY(s->status);
    TRY(temporary->status);
    TRY(KERNEL_OF(b, algebra, group, a->rows, levels, t->levels, offsets, *schedule));
    t->laid_out.levels = t->levels;
    t->laid_out.starts = starts;
    return backend_download(b, offsets, starts, (size_t)(t->levels + 1) * sizeof *starts);
}

ritz_status triangle_analyse(scope *s, backend *b, const csr_view *a, triangle_side which, bool unit_diagonal,
                             triangle *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a->rows;
    int64_t *offsets = NEW_ON(b, s, int64_t, n + 1), *schedule = NULL;
    int32_t *order = NEW_ON(b, s, int32_t, n), *places = NEW_ON(b, &temporary, int32_t, n);
    int32_t moved = 0, *counter = counters_create(&temporary, b, 1);
    *t = (triangle){.backend = b, .which = which, .order = order};
    t->laid_out.work = NEW_ON(b, s, double, n);
    t->laid_out.diagonal = unit_diagonal ? NULL : NEW_ON(b, s, double, n);
    TRY(s->status);
    TRY(make_schedule(s, &temporary, a, t, &schedule));
    TRY(RUN_STEP(b, algebra, place_rows, n, *a, which, schedule, order, places, counter, offsets));
    TRY(counters_read(b, counter, 1, &moved));
    t->laid_out.order = moved ? order : NULL;
    csr_view *strict = &t->laid_out.strict;
    *strict = (csr_view){.rows = n, .columns = n, .offsets = offsets};
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, n, offsets, &strict->entries));
    TRY(csr_allocate(s, b, strict));
    return RUN_STEP(b, algebra, triangle_pattern, n, *a, *strict, which, order, places, csr_indices(*strict));
}

ritz_status triangle_fill(const triangle *t, const csr_view *a, const double *diagonal)
{
    LOCAL_SCOPE(temporary);
    backend *b = t->backend;
    const csr_view strict = t->laid_out.strict;
    int32_t singular = 0, *counter = counters_create(&temporary, b, 1);
    TRY(temporary.status);
    TRY(RUN_STEP(b, algebra, triangle_values, a->rows, *a, strict, t->which, t->order, diagonal,
                 csr_values(strict), (double *)t->laid_out.diagonal, counter));
    TRY(counters_read(b, counter, 1, &singular));
    if (singular)
        return FAIL(RITZ_BAD_INPUT,
                    "the triangular matrix is singular: its diagonal is zero in row %" PRId64
                    ", counted from 0",
                    a->rows - singular);
    return RITZ_OK;
}

ritz_status triangle_solve(const triangle *t, view b, view x)
{
    for (int64_t j = 0; j < b.columns; j++)
        TRY(KERNEL_OF(t->backend, algebra, solve_triangle, &t->laid_out, view_part(b, 0, b.rows, j, 1),
                      view_part(x, 0, x.rows, j, 1)));
    return RITZ_OK;
}

ritz_status colouring_create(scope *s, backend *b, const csr_view *a, colouring *c)
{
    LOCAL_SCOPE(temporary);
    transposition mirror;
    int32_t *colours = NEW_ON(b, s, int32_t, a->rows), *counters = counters_create(&temporary, b, 2);
    int64_t *order = NEW_ON(b, s, int64_t, a->rows);
    TRY(s->status);
    TRY(transpose_pattern(&temporary, b, a, &mirror));
    TRY(KERNEL_OF(b, algebra, set_bytes, colours, -1, (size_t)a->rows * sizeof *colours));
    int32_t count_and_waiting[2] = {0, 1};
    while (count_and_waiting[1]) {
        TRY(KERNEL_OF(b, algebra, set_bytes, counters + 1, 0, sizeof *counters));
        TRY(RUN_STEP(b, algebra, colour_round, a->rows, {*a, mirror.matrix}, colours, counters,
                     counters + 1));
        TRY(counters_read(b, counters, 2, count_and_waiting));
    }
    *c = (colouring){count_and_waiting[0], colours, order};
    int64_t *starts = NEW_ON(b, &temporary, int64_t, c->count + 1);
    TRY(temporary.status);
    return KERNEL_OF(b, algebra, group, a->rows, colours, c->count, starts, order);
}
