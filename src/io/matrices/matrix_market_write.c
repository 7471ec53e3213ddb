/* Threads print batches of entries, which are then written in order. Numbers read back exactly. */
#include <inttypes.h>
#include <omp.h>
#include <stdio.h>

#include "base/arithmetic.h"
#include "base/number.h"
#include "io/format.h"

enum { BATCH_ENTRIES = 1 << 15, BATCH_BYTES = BATCH_ENTRIES * 3 * NUMBER_BYTES };

static int64_t row_holding(const matrix *a, int64_t position)
{
    int64_t low = 0, high = a->rows;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (a->offsets[middle + 1] <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static char *print_value(const matrix *a, int64_t position, char *text)
{
    const double *parts = a->values + position * part_count(a->is_complex);
    text = number_print(text, parts[0]);
    if (a->is_complex) {
        *text++ = ' ';
        text = number_print(text, parts[1]);
    }
    *text++ = '\n';
    return text;
}

static char *print_coordinates(const matrix *a, int64_t first, int64_t end, char *text)
{
    for (int64_t p = first, i = row_holding(a, first); p < end; p++) {
        while (a->offsets[i + 1] <= p)
            i++;
        if (a->symmetric && a->indices[p] > i)
            continue;
        text = number_print_integer(text, i + 1);
        *text++ = ' ';
        text = number_print_integer(text, (int64_t)a->indices[p] + 1);
        *text++ = ' ';
        text = print_value(a, p, text);
    }
    return text;
}

static char *print_array(const matrix *a, int64_t first, int64_t end, char *text)
{
    for (int64_t p = first; p < end; p++) {
        const int64_t i = p % a->rows, j = p / a->rows;
        if (a->symmetric && j > i)
            continue;
        text = print_value(a, i * a->columns + j, text);
    }
    return text;
}

ritz_status matrix_market_write_header(sink *out, const matrix *a)
{
    char text[160];
    int length =
        snprintf(text, sizeof text, "%%%%MatrixMarket matrix %s %s %s\n%" PRId64 " %" PRId64,
                 a->kind == MATRIX_SPARSE ? "coordinate" : "array", a->is_complex ? "complex" : "real",
                 !a->symmetric   ? "general"
                 : a->is_complex ? "hermitian"
                                 : "symmetric",
                 a->rows, a->columns);
    if (a->kind == MATRIX_SPARSE) {
        int64_t listed = 0;
        for (int64_t i = 0; i < a->rows; i++)
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                listed += !a->symmetric || a->indices[p] <= i;
        length += snprintf(text + length, sizeof text - (size_t)length, " %" PRId64, listed);
    }
    text[length++] = '\n';
    return sink_write(out, text, length);
}

static ritz_status write_entries(sink *out, const matrix *a)
{
    LOCAL_SCOPE(temporary);
    const int64_t entries = matrix_entries(a),
                  batches = least(omp_get_max_threads(), 1 + entries / BATCH_ENTRIES);
    char *text = NEW(&temporary, char, batches * BATCH_BYTES);
    int64_t *lengths = NEW(&temporary, int64_t, batches);
    TRY(temporary.status);
    for (int64_t done = 0; done < entries; done += batches * BATCH_ENTRIES) {
#pragma omp parallel for if (batches > 1)
        for (int64_t batch = 0; batch < batches; batch++) {
            const int64_t first = done + batch * BATCH_ENTRIES, end = least(first + BATCH_ENTRIES, entries);
            char *start = text + batch * BATCH_BYTES;
            lengths[batch] =
                (a->kind == MATRIX_SPARSE ? print_coordinates : print_array)(a, first, end, start) - start;
        }
        for (int64_t batch = 0; batch < batches; batch++)
            TRY(sink_write(out, text + batch * BATCH_BYTES, lengths[batch]));
    }
    return RITZ_OK;
}

ritz_status matrix_market_write(sink *out, const matrix *a)
{
    matrix examined = *a;
    examined.symmetric = a->symmetric || (a->is_complex && pairs_are_hermitian(a));
    TRY(matrix_market_write_header(out, &examined));
    return write_entries(out, &examined);
}
