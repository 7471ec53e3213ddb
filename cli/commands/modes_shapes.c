/* The shapes as an array or a table, whose rows start with their labels. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/modes.h"
#include "ranks.h"

enum { HEADING_BYTES = 48 };

static const char *const labelled[] = {"node", "direction", "occurrence"}, *const numbered[] = {"row"};

static int64_t key_of(const ritz_modes_result *r, int64_t row, int64_t key)
{
    if (!r->labels)
        return row + 1;
    return key == 0         ? r->labels[row].node
           : key == 1       ? r->labels[row].direction
           : r->occurrences ? r->occurrences[row]
                            : 1;
}

int write_shapes(const session *s, const ritz_modes_result *r, const char *path)
{
    const int64_t order = r->eig->order, count = r->eig->count, keys = r->occurrences ? 3 : r->labels ? 2 : 1;
    const own_rows rows = ranks_rows(s, order);
    const size_t total = (size_t)(count + rows.count * keys);
    const char **texts = malloc(total * (sizeof *texts + HEADING_BYTES));
    const int failed = ranks_agree(texts ? 0 : complain(EXIT_MACHINE, "out of memory"));
    if (failed || !texts) {
        free(texts);
        return failed;
    }
    char *next = (char *)(texts + total);
    for (int64_t p = 0; p < (int64_t)total; p++) {
        const int64_t i = rows.first + (p - count) / keys;
        texts[p] = next;
        if (p < count)
            next += 1 + sprintf(next, "mode %" PRId64 " (%.7g Hz)", p + 1, shown_hertz(r, p, 7));
        else
            next += 1 + sprintf(next, "%" PRId64, key_of(r, i, (p - count) % keys));
    }
    const ritz_headings headings = {texts, (int)keys, r->labels ? labelled : numbered, texts + count};
    const int status = write_columns(s, order, vectors_of(r->eig), &headings, path);
    free(texts);
    return status;
}

/* A table's first columns may be labels. */
static int copy_shapes(const ritz_table *table, column_set *shapes)
{
    const int64_t columns = ritz_matrix_columns(table->matrix);
    int keys = 0;
    while (keys < columns && keys < 3 &&
           (strcmp(table->column_names[keys], labelled[keys]) == 0 ||
            strcmp(table->column_names[keys], *numbered) == 0))
        keys++;
    *shapes = (column_set){.rows = ritz_matrix_rows(table->matrix), .width = (int)columns};
    const int status = allocate_columns(shapes);
    if (status != 0 || !shapes->values)
        return status;
    CHECK(ritz_matrix_to_dense(table->matrix, shapes->values));
    shapes->width -= keys;
    for (int64_t i = 0; i < shapes->rows; i++)
        memmove(shapes->values + i * shapes->width, shapes->values + i * columns + keys,
                (size_t)shapes->width * sizeof *shapes->values);
    return 0;
}

int load_shapes(const session *s, const char *path, column_set *shapes)
{
    ritz_table *table = NULL;
    if (is_mesh_file(path))
        return complain(EXIT_USAGE, "%s has only the motions of nodes: write the shapes for a start to .npy",
                        path);
    CHECK(ritz_table_read(s->context, path, NULL, NULL, &table));
    const int status = copy_shapes(table, shapes);
    ritz_table_free(table);
    if (status == 0 && shapes->rows != ritz_matrix_rows(s->matrix))
        return complain(EXIT_USAGE, "the sizes differ: %s has %" PRId64 " rows, and K has %" PRId64, path,
                        shapes->rows, ritz_matrix_rows(s->matrix));
    return status;
}
