/* Symmetric matrices as DMIG cards with large fields. Unknowns with the direction 0 are scalar points. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/format.h"
#include "io/io.h"

enum { LINE_BYTES = 128, FIELD_WIDTH = 16, LARGEST_NUMBER = 99999999 };

/* As many digits as fit. Nastran needs the point, and does without the letter of the exponent. */
static void print_real(double value, char field[NUMBER_BYTES])
{
    for (int decimals = FIELD_WIDTH - 4;; decimals--) {
        char text[NUMBER_BYTES];
        *number_print_scientific(text, value, decimals) = '\0';
        const char *letter = strchr(text, 'e');
        if (snprintf(field, NUMBER_BYTES, "%.*s%+ld", (int)(letter - text), text,
                     strtol(letter + 1, NULL, 10)) <= FIELD_WIDTH)
            return;
    }
}

/* A column has its diagonal entry even if that is zero, so that no unknown is lost. */
static ritz_status write_matrix(sink *out, const char *name, const matrix *a, const ritz_label *labels)
{
    char line[LINE_BYTES], field[NUMBER_BYTES];
    TRY(sink_write(out, line, snprintf(line, sizeof line, "DMIG    %-8s%8d%8d%8d%8d\n", name, 0, 6, 2, 0)));
    for (int64_t j = 0; j < a->rows; j++) {
        const matrix_row row = matrix_row_at(a, j);
        TRY(sink_write(out, line,
                       snprintf(line, sizeof line, "DMIG*   %-16s%16" PRId64 "%16" PRId64 "\n", name,
                                labels[j].node, labels[j].direction)));
        for (int64_t p = 0; p <= row.count; p++) {
            const int64_t i = p < row.count ? row_column(row, p) : j;
            if (p < row.count && (i >= j || row.values[p] == 0))
                continue;
            print_real(p < row.count ? row.values[p] : matrix_entry(a, j, j), field);
            TRY(sink_write(out, line,
                           snprintf(line, sizeof line, "*       %16" PRId64 "%16" PRId64 "%16s\n",
                                    labels[i].node, labels[i].direction, field)));
        }
    }
    return RITZ_OK;
}

static ritz_status check_labels(int64_t order, const ritz_label *labels)
{
    LOCAL_SCOPE(temporary);
    const labelled_row *sorted = labels_sorted(&temporary, order, labels);
    TRY(temporary.status);
    for (int64_t i = 0; i < order; i++) {
        const ritz_label l = sorted[i].label, before = i > 0 ? sorted[i - 1].label : (ritz_label){0};
        if (l.node < 1 || l.node > LARGEST_NUMBER || l.direction < 0 || l.direction > 6 ||
            (l.node == before.node && (l.direction == before.direction || before.direction == 0)))
            return FAIL(RITZ_BAD_INPUT,
                        "node %" PRId64 ", direction %" PRId64
                        " cannot be written: DMIG takes each label once, with "
                        "a node from 1 to %d and either the direction 0 or some of 1 to 6",
                        l.node, l.direction, LARGEST_NUMBER);
    }
    return RITZ_OK;
}

static ritz_status check_name(const named_matrices *given, int index)
{
    const char *name = given->names[index];
    bool is_valid =
        strlen(name) <= 8 && *name >= 'A' && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")];
    for (int i = 0; i < index; i++)
        is_valid &= strcmp(name, given->names[i]) != 0;
    return is_valid ? RITZ_OK
                    : FAIL(RITZ_BAD_INPUT,
                           "each matrix needs its own name: a capital, and up to 7 more or digits");
}

ritz_status dmig_write(sink *out, const named_matrices *given)
{
    const int64_t order = given->matrices[0]->rows;
    char line[LINE_BYTES];
    TRY(check_labels(order, given->labels));
    for (int64_t i = 0; i < order; i++)
        if (given->labels[i].direction == 0)
            TRY(sink_write(out, line,
                           snprintf(line, sizeof line, "SPOINT  %8" PRId64 "\n", given->labels[i].node)));
    for (int i = 0; i < given->count; i++) {
        TRY(check_name(given, i));
        TRY(write_matrix(out, given->names[i], given->matrices[i], given->labels));
    }
    return RITZ_OK;
}
