/* Gustavson's product, row by row. A thread's only workspace is one mark for each column of B. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/algebra.h"
#include "base/arithmetic.h"
#include "base/scope.h"

enum {
    GROUP = 4,
    SHORT_ROW = 8,
    FREE_MARKS = 1 << 24,
    INSERTION_LENGTH = 96,
    SCAN_DENSITY = 64,
    CHUNKS_PER_THREAD = 64
};

typedef enum { PASS_LENGTHS, PASS_PATTERN, PASS_VALUES } product_pass;

/* The marks hold the last row that met each column. */
static int64_t count_row(csr_view a, csr_view b, int32_t i, int32_t *restrict marks)
{
    int64_t length = 0;
    EACH_ENTRY (p, a, i) {
        EACH_ENTRY (q, b, a.indices[p]) {
            const int32_t j = b.indices[q];
            length += marks[j] != i;
            marks[j] = i;
        }
    }
    return length;
}

static int compare_indices(const void *x, const void *y)
{
    return *(const int32_t *)x - *(const int32_t *)y;
}

static void sort_row(int32_t *row, int64_t length)
{
    if (length > INSERTION_LENGTH) {
        qsort(row, (size_t)length, sizeof *row, compare_indices);
        return;
    }
    for (int64_t p = 1; p < length; p++) {
        const int32_t j = row[p];
        int64_t q = p;
        for (; q > 0 && row[q - 1] > j; q--)
            row[q] = row[q - 1];
        row[q] = j;
    }
}

/* Both loops write each candidate and step past the right ones, which spares a branch that is hard to guess.
 */
static void list_row(csr_view a, csr_view b, int32_t i, int32_t *restrict marks, int32_t *restrict row,
                     int64_t length)
{
    int64_t found = 0;
    for (int64_t p = a.offsets[i]; found < length; p++) {
        const int32_t k = a.indices[p];
        for (int64_t q = b.offsets[k], end = b.offsets[k + 1]; q < end && found < length; q++) {
            const int32_t j = row[found] = b.indices[q];
            found += marks[j] != i;
            marks[j] = i;
        }
    }
    if (length <= INSERTION_LENGTH || length * SCAN_DENSITY < b.columns) {
        sort_row(row, length);
        return;
    }
    found = 0;
    for (int32_t j = 0; found < length; j++) {
        row[found] = j;
        found += marks[j] == i;
    }
}

/* The columns of one row of B differ, so all loads can go before the first store, and need not wait for it.
 */
static inline void add_group(int count, double factor, const int32_t *columns, const double *values,
                             const int32_t *marks, double *row)
{
    int32_t place[GROUP];
    double sum[GROUP];
    for (int k = 0; k < count; k++) {
        place[k] = marks[columns[k]];
        sum[k] = row[place[k]] + factor * values[k];
    }
    for (int k = 0; k < count; k++)
        row[place[k]] = sum[k];
}

/* Here the marks hold each column's place in the row. */
static void sum_row(csr_view a, csr_view b, csr_view c, int32_t i, int32_t *restrict marks)
{
    const int64_t first = c.offsets[i], length = c.offsets[i + 1] - first;
    double *restrict row = (double *)c.values + first;
    for (int32_t place = 0; place < length; place++) {
        marks[c.indices[first + place]] = place;
        row[place] = 0;
    }
    EACH_ENTRY (p, a, i) {
        const double factor = a.values[p];
        int64_t q = b.offsets[a.indices[p]];
        const int64_t end = b.offsets[a.indices[p] + 1];
        for (; q + GROUP <= end; q += GROUP)
            add_group(GROUP, factor, b.indices + q, b.values + q, marks, row);
        if ((end - q) & 2)
            add_group(2, factor, b.indices + q, b.values + q, marks, row);
        if ((end - q) & 1)
            add_group(1, factor, b.indices + end - 1, b.values + end - 1, marks, row);
    }
}

/* As the rows of one node of a mesh are. Their rows of C are then alike too. */
static bool is_like_previous(csr_view a, int32_t i)
{
    const int64_t first = a.offsets[i], length = a.offsets[i + 1] - first;
    return length > SHORT_ROW && length == first - a.offsets[i - 1] &&
           memcmp(a.indices + first, a.indices + first - length, (size_t)length * sizeof *a.indices) == 0;
}

static void run_rows(product_pass pass, csr_view a, csr_view b, csr_view c, int32_t first, int32_t end,
                     int32_t *marks)
{
    int64_t *lengths = (int64_t *)c.offsets;
    for (int32_t i = first; pass == PASS_LENGTHS && i < end; i++)
        lengths[i] = i > first && is_like_previous(a, i) ? lengths[i - 1] : count_row(a, b, i, marks);
    for (int32_t i = first; pass == PASS_PATTERN && i < end; i++) {
        const int64_t length = c.offsets[i + 1] - c.offsets[i];
        int32_t *row = (int32_t *)c.indices + c.offsets[i];
        if (i > first && is_like_previous(a, i))
            memcpy(row, row - length, (size_t)length * sizeof *row);
        else
            list_row(a, b, i, marks, row, length);
    }
    for (int32_t i = first; pass == PASS_VALUES && i < end; i++)
        sum_row(a, b, c, i, marks);
}

static ritz_status run_pass(product_pass pass, csr_view a, csr_view b, csr_view c)
{
    LOCAL_SCOPE(temporary);
    /* Fewer threads take a very wide B, so that the marks never outgrow the factors by much. */
    const int64_t size = a.entries + b.entries, affordable = (size + FREE_MARKS) / (b.columns + 1);
    const int threads = size < PARALLEL_WORK ? 1 : (int)most(1, least(omp_get_max_threads(), affordable));
    const int64_t stride = round_up(b.columns, 16), chunks = threads > 1 ? CHUNKS_PER_THREAD * threads : 1;
    int32_t *all_marks = NEW(&temporary, int32_t, threads * stride);
    TRY(temporary.status);
#pragma omp parallel num_threads(threads)
    {
        int32_t *marks = all_marks + omp_get_thread_num() * stride;
        if (pass != PASS_VALUES)
            memset(marks, -1, (size_t)b.columns * sizeof *marks);
#pragma omp for schedule(dynamic)
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            run_rows(pass, a, b, c, (int32_t)(a.rows * chunk / chunks),
                     (int32_t)(a.rows * (chunk + 1) / chunks), marks);
    }
    return RITZ_OK;
}

ritz_status cpu_product_lengths(device *d, const csr_view *a, const csr_view *b, int64_t *lengths)
{
    return run_pass(PASS_LENGTHS, *a, *b, (csr_view){.offsets = lengths});
}

ritz_status cpu_product_pattern(device *d, const csr_view *a, const csr_view *b, const csr_view *c)
{
    return run_pass(PASS_PATTERN, *a, *b, *c);
}

ritz_status cpu_product_values(device *d, const csr_view *a, const csr_view *b, const csr_view *c)
{
    return run_pass(PASS_VALUES, *a, *b, *c);
}
