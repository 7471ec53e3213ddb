/* Reads the fuzzer's bytes as the format that RITZ_FUZZ names, and checks whatever comes out. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/io.h"
#include "io/pairs.h"

enum { ORDER = 6 };

extern int allocations_left;

static void check_values(const matrix *a)
{
    bool has_imaginary = false;
    for (int64_t p = 0; p < matrix_entries(a) * part_count(a->is_complex); p++) {
        assert(isfinite(a->values[p]));
        has_imaginary |= a->is_complex && p % 2 == 1 && a->values[p] != 0;
    }
    assert(a->is_complex == has_imaginary);
    assert(!a->is_complex || !a->symmetric || pairs_are_hermitian(a));
}

static void check_matrix(const matrix *a)
{
    check_values(a);
    for (int64_t i = 0; i < a->rows && matrix_entries(a) > 0; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++)
            assert(row_column(row, p) > (p > 0 ? row_column(row, p - 1) : -1) &&
                   row_column(row, p) < a->columns);
    }
}

static void check_texts(const char *const *texts, int64_t count)
{
    for (int64_t i = 0; texts && i < count; i++)
        assert(!strchr(texts[i], '\xff'));
}

static void read_table(scope *s, const char *path, const char *columns)
{
    ritz_table table = {0};
    if (io_read_table(s, path, "csv", columns, &table) != RITZ_OK)
        return;
    check_matrix(table.matrix);
    check_texts(table.column_names, table.matrix->columns);
    check_texts(table.row_names, table.matrix->rows);
    check_texts(table.notes, table.note_count);
}

static void read_graph(scope *s, const char *path)
{
    ritz_graph graph = {0};
    if (io_read_graph(s, path, "csv", &graph) != RITZ_OK)
        return;
    check_matrix(graph.matrix);
    check_texts(graph.names, graph.matrix->rows);
    check_texts(graph.notes, graph.note_count);
}

static void read_unknowns(const char *path)
{
    ritz_label labels[ORDER];
    bool held[ORDER];
    io_read_labels(path, ORDER, labels);
    for (int i = 0; i < ORDER; i++)
        labels[i] = (ritz_label){1 + i / 3, 1 + i % 3};
    io_read_held(path, ORDER, labels, held);
    io_read_held(path, ORDER, NULL, held);
}

/* With unknowns at every other node, so that the cards have some to fill in. */
static void read_mesh(scope *s, const char *path)
{
    mesh *m = NULL, *surface = NULL;
    placement p;
    if (io_read_mesh(s, path, &m) != RITZ_OK || mesh_surface(s, m, &surface) != RITZ_OK)
        return;
    const int64_t order = 3 * ((m->arrays.node_count + 1) / 2);
    ritz_label *labels = NEW(s, ritz_label, order);
    double *vector = NEW_ZEROS(s, double, order), *motions = NEW(s, double, 3 * m->arrays.node_count);
    for (int64_t i = 0; s->status == RITZ_OK && i < order; i++)
        labels[i] = (ritz_label){m->arrays.numbers[i / 3 * 2], 1 + i % 3};
    m->is_whole_job = false;
    if (s->status == RITZ_OK && placement_create(s, m, order, labels, &p) == RITZ_OK)
        placement_move(&p, vector, 1, motions, 1);
}

static void read_matrix(scope *s, const char *path, const char *format)
{
    matrix *a = NULL;
    if (io_read(s, path, format, &a) == RITZ_OK)
        check_matrix(a);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    LOCAL_SCOPE(s);
    static int file = -1;
    const char *target = getenv("RITZ_FUZZ");
    file = file < 0 ? memfd_create("input", 0) : file;
    if (!target || ftruncate(file, 0) != 0 || pwrite(file, bytes, count, 0) != (ssize_t)count)
        abort();
    char path[32], member[48], columns[128];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    snprintf(member, sizeof member, "%s:B", path);
    allocations_left = count % 8 == 7 ? (int)(count / 8 % 64) : 0;
    if (strcmp(target, "table") == 0) {
        read_table(&s, path, NULL);
        read_table(&s, path, "2,1");
    } else if (strcmp(target, "columns") == 0) { /* the first line is the choice of columns too */
        const uint8_t *end = memchr(bytes, '\n', count);
        snprintf(columns, sizeof columns, "%.*s", end ? (int)(end - bytes) : 0,
                 end ? (const char *)bytes : "");
        read_table(&s, path, columns);
    } else if (strcmp(target, "graph") == 0) {
        read_graph(&s, path);
    } else if (strcmp(target, "mesh") == 0) {
        read_mesh(&s, path);
    } else if (strcmp(target, "unknowns") == 0) {
        read_unknowns(path);
    } else {
        const char *format = strcmp(target, "any") == 0 ? NULL : target;
        read_matrix(&s, member, format);
        read_matrix(&s, path, format);
    }
    return 0;
}
