/* A counting sort by row, in which each thread takes a stretch of the entries and keeps its own counts. */
#include "matrix/assemble.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"

enum { ENTRIES_PER_STRETCH = 1 << 16, SHORT_ROW = 32 };

typedef struct {
    const triplets *source;
    mirror_rule mirror;
    int stretches;
    int64_t *places; /* stretches × rows: a count, and later where the next entry goes */
} row_sort;

typedef struct {
    int32_t column;
    int64_t arrival;
    scalar value;
} row_entry;

ritz_status triplets_create(scope *s, int64_t rows, int64_t columns, int64_t capacity, triplets *t)
{
    TRY(matrix_check_shape(rows, columns));
    TRY(memory_require((12.0 + 2 * sizeof(scalar)) * (double)capacity + 24.0 * (double)rows,
                       "assembling the matrix"));
    *t = (triplets){.rows = rows, .columns = columns};
    t->row = NEW(s, int32_t, capacity);
    t->column = NEW(s, int32_t, capacity);
    t->value = NEW(s, scalar, capacity);
    return s->status;
}

static int64_t stretch_start(const row_sort *r, int stretch)
{
    return r->source->count * stretch / r->stretches;
}

/* Returns the number of entries, mirror images included. */
static int64_t count_rows(const row_sort *r)
{
    const triplets *t = r->source;
    int64_t images = 0;
#pragma omp parallel for reduction(+ : images) if (r->stretches > 1)
    for (int stretch = 0; stretch < r->stretches; stretch++) {
        int64_t *counts = memset(r->places + stretch * t->rows, 0, (size_t)t->rows * sizeof *counts);
        for (int64_t p = stretch_start(r, stretch), end = stretch_start(r, stretch + 1); p < end; p++) {
            counts[t->row[p]]++;
            if (r->mirror && t->row[p] != t->column[p]) {
                counts[t->column[p]]++;
                images++;
            }
        }
    }
    return t->count + images;
}

static void lay_out_rows(const row_sort *r, matrix *a)
{
    int64_t place = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        a->offsets[i] = place;
        for (int stretch = 0; stretch < r->stretches; stretch++) {
            const int64_t count = r->places[stretch * a->rows + i];
            r->places[stretch * a->rows + i] = place;
            place += count;
        }
    }
    a->offsets[a->rows] = place;
}

static void scatter(const row_sort *r, matrix *a)
{
    const triplets *t = r->source;
#pragma omp parallel for if (r->stretches > 1)
    for (int stretch = 0; stretch < r->stretches; stretch++) {
        int64_t *next = r->places + stretch * t->rows;
        for (int64_t p = stretch_start(r, stretch), end = stretch_start(r, stretch + 1); p < end; p++) {
            const int32_t i = t->row[p], j = t->column[p];
            a->indices[next[i]] = j;
            a->values[next[i]++] = t->value[p];
            if (r->mirror && i != j) {
                a->indices[next[j]] = i;
                a->values[next[j]++] = (double)r->mirror * scalar_conj(t->value[p]);
            }
        }
    }
}

static bool is_ascending(const int32_t *indices, int64_t count)
{
    int descents = 0;
    for (int64_t p = 1; p < count; p++)
        descents |= indices[p] <= indices[p - 1];
    return !descents;
}

static int compare_entries(const void *left, const void *right)
{
    const row_entry *a = left, *b = right;
    return a->column != b->column ? a->column - b->column : a->arrival < b->arrival ? -1 : 1;
}

static void sort_entries(row_entry *entries, int64_t count)
{
    if (count > SHORT_ROW) {
        qsort(entries, (size_t)count, sizeof *entries, compare_entries);
        return;
    }
    for (int64_t p = 1; p < count; p++) {
        const row_entry moved = entries[p];
        int64_t q = p;
        for (; q > 0 && entries[q - 1].column > moved.column; q--)
            entries[q] = entries[q - 1];
        entries[q] = moved;
    }
}

/* Sorts a row, sums its duplicates and returns its new length. */
static int64_t tidy_row(int32_t *indices, scalar *values, int64_t count, row_entry *work)
{
    for (int64_t p = 0; p < count; p++)
        work[p] = (row_entry){indices[p], p, values[p]};
    sort_entries(work, count);
    int64_t kept = 0;
    for (int64_t p = 0; p < count; p++) {
        if (kept > 0 && indices[kept - 1] == work[p].column) {
            values[kept - 1] += work[p].value;
        } else {
            indices[kept] = work[p].column;
            values[kept++] = work[p].value;
        }
    }
    return kept;
}

static void close_gaps(matrix *a, const int64_t *lengths)
{
    int64_t place = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        if (place != a->offsets[i]) {
            memmove(a->indices + place, a->indices + a->offsets[i], (size_t)lengths[i] * sizeof *a->indices);
            memmove(a->values + place, a->values + a->offsets[i], (size_t)lengths[i] * sizeof *a->values);
        }
        a->offsets[i] = place;
        place += lengths[i];
    }
    a->offsets[a->rows] = place;
}

ritz_status assemble_tidy_rows(matrix *a)
{
    LOCAL_SCOPE(temporary);
    int64_t longest_untidy = 0;
#pragma omp parallel for reduction(max : longest_untidy)
    for (int64_t i = 0; i < a->rows; i++)
        if (!is_ascending(a->indices + a->offsets[i], a->offsets[i + 1] - a->offsets[i]))
            longest_untidy = most(longest_untidy, a->offsets[i + 1] - a->offsets[i]);
    if (longest_untidy == 0)
        return RITZ_OK;
    int64_t *lengths = NEW(&temporary, int64_t, a->rows);
    const int threads = (int)least(omp_get_max_threads(), matrix_entries(a) / longest_untidy);
    row_entry *work = NEW(&temporary, row_entry, threads * longest_untidy);
    TRY(temporary.status);
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads)
    for (int64_t i = 0; i < a->rows; i++) {
        lengths[i] = a->offsets[i + 1] - a->offsets[i];
        if (!is_ascending(a->indices + a->offsets[i], lengths[i]))
            lengths[i] = tidy_row(a->indices + a->offsets[i], a->values + a->offsets[i], lengths[i],
                                  work + omp_get_thread_num() * longest_untidy);
    }
    close_gaps(a, lengths);
    return RITZ_OK;
}

ritz_status assemble(scope *s, const triplets *t, mirror_rule mirror, matrix **a)
{
    LOCAL_SCOPE(temporary);
    /* No more counts than entries, so that a matrix of nearly empty rows stays cheap. */
    const int64_t useful = t->count / most(t->rows, ENTRIES_PER_STRETCH);
    row_sort r = {t, mirror, (int)most(1, least(omp_get_max_threads(), useful)), NULL};
    r.places = NEW(&temporary, int64_t, r.stretches * t->rows);
    TRY(temporary.status);
    TRY(matrix_create_sparse(s, t->rows, t->columns, count_rows(&r), a));
    lay_out_rows(&r, *a);
    scatter(&r, *a);
    (*a)->symmetric = mirror == MIRROR_SYMMETRIC;
    scope_close(&temporary);
    return assemble_tidy_rows(*a);
}
