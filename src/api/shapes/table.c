#include <inttypes.h>

#include "api/shapes/shapes.h"
#include "base/number.h"
#include "io/format.h"
#include "io/io.h"

static int64_t key_of(const shapes_report *r, int64_t row, int64_t key)
{
    const ritz_label *labels = r->shapes.labels;
    return !labels    ? row + 1
           : key == 0 ? labels[row].node
           : key == 1 ? labels[row].direction
                      : r->occurrences[row];
}

static ritz_status make_headings(scope *s, const shapes_report *r, ritz_headings *headings)
{
    static const char *const labelled[] = {"node", "direction", "occurrence"}, *const numbered[] = {"row"};
    const int64_t keys = r->occurrences ? 3 : r->shapes.labels ? 2 : 1, key_count = r->shapes.order * keys;
    const char **titles = NEW(s, const char *, r->shapes.count), **texts = NEW(s, const char *, key_count);
    char *next = NEW(s, char, key_count * (NUMBER_BYTES + 1));
    TRY(s->status);
    for (int64_t c = 0; c < r->shapes.count; c++)
        titles[c] = scope_format(s, "mode %" PRId64 " (%.7g%s)", c + 1, r->shown[c], r->unit);
    for (int64_t p = 0; p < key_count; p++) {
        texts[p] = next;
        next = number_print_integer(next, key_of(r, p / keys, p % keys));
        *next++ = '\0';
    }
    *headings = (ritz_headings){titles, (int)keys, r->shapes.labels ? labelled : numbered, texts};
    return s->status;
}

ritz_status shapes_tabulate(const shapes_report *r, const char *path)
{
    LOCAL_SCOPE(temporary);
    const matrix array = {.kind = MATRIX_DENSE,
                          .rows = r->shapes.order,
                          .columns = r->shapes.count,
                          .is_complex = r->shapes.is_complex,
                          .values = (double *)r->shapes.vectors};
    const bool is_table = span_is_any(name_split(path).ending, "csv|tsv");
    ritz_headings headings;
    if (is_table)
        TRY(make_headings(&temporary, r, &headings));
    return io_write(&array, is_table ? &headings : NULL, path);
}
