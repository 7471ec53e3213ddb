/* What is built, read or written in parts is what one process would have. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/text.h"
#include "ranks_support.h"

static char folder[] = "/tmp/ritz-ranks-XXXXXX";

static void remove_file(void *owner, void *path)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        unlink(path);
    MPI_Barrier(MPI_COMM_WORLD);
}

static const char *scratch(const char *name)
{
    char *path = scope_format(&test_memory, "%s/%s", folder, name);
    OK(scope_adopt(&test_memory, remove_file, NULL, path));
    return path;
}

static void expect_matrix(const matrix *shared, const matrix *expected, double tolerance)
{
    matrix *whole = NULL;
    assert_int_equal(ritz_matrix_rows(shared), expected->rows);
    assert_int_equal(ritz_matrix_entries(shared), matrix_entries(expected));
    assert_int_equal(symmetry_examine(shared).kind, symmetry_examine(expected).kind);
    assert_true(!shared->labels == !expected->labels);
    OK(spread_gather(&test_memory, shared, &whole));
    if (rank > 0)
        return;
    assert_true(matrix_same_pattern(whole, expected));
    expect_rows(whole->values, expected->values, (ritz_rows){0, matrix_entries(expected)}, 1, tolerance);
}

static void models_are_built_in_balanced_parts(void **state)
{
    const char *const models[] = {"solid:4x9x9", "solid:1x2x2:lumped", "poisson:9",         "poisson:1",
                                  "rmat:9",      "random:40",          "spectrum:41:graded"};
    for (int m = 0; m < LENGTH(models); m++) {
        matrix *a = NULL, *mass = NULL, *whole_mass = NULL, *whole = generate(models[m], &whole_mass);
        OK(ritz_mpi_matrix_generate(together, models[m], &a, &mass));
        expect_matrix(keep(a), whole, strstr(models[m], "spectrum") ? 1e-15 : 0);
        assert_true(!keep(mass) == !whole_mass);
        if (mass && whole_mass)
            expect_matrix(mass, whole_mass, 0);
        const int64_t own = matrix_entries(a) + matrix_entries(a->coupling);
        assert_true(whole->rows < 500 || (double)(size * own) < 1.1 * (double)matrix_entries(whole));
    }
}

/* Good or bad, it reads as in one process. */
static void expect_same_reading(const char *path)
{
    matrix *whole = NULL, *a = NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    const ritz_status expected = ritz_matrix_read(alone, path, NULL, &whole);
    const char *message = scope_format(&test_memory, "%s", ritz_message());
    const ritz_status status = ritz_mpi_matrix_read(together, path, NULL, &a);
    if (expected != RITZ_OK) {
        expect_failure(status, expected, message);
        return;
    }
    OK(status);
    expect_matrix(keep(a), keep(whole), 0);
}

#define BANNER "%%MatrixMarket matrix "

static void matrix_market_is_read_in_parts(void **state)
{
    const char *const texts[] = {
        BANNER "coordinate real general\n% a comment that is longer than all the entries are together\n3 3 "
               "4\n1 1 2\n\n3 2 1D0\n% more\n2 3 -4\n1 1 0.5",
        "\xef\xbb\xbf" BANNER "coordinate pattern symmetric\r\n4 4 3\r\n2 1\r\n3 4\r\n4 4\r\n",
        BANNER "coordinate real skew-symmetric\r3 3 2\r2 1 5\r3 1 6\r",
        BANNER "coordinate real general\n5 5 0\n",
        BANNER "array real general\n3 3\n1\n2\n3\n4\n5\n6\n7\n8\n9\n",
        BANNER "array real symmetric\n4 4\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n",
        BANNER "array real skew-symmetric\n4 4\n1\n2\n3\n4\n5\n6\n",
        BANNER "coordinate real general\n3 3 4\n1 1 2\n2 2 3\n3 3 x\n4 1 1\n",
        BANNER "coordinate real general\n3 3 3\n1 1 2.000000\n2 2 3.000000\n",
        BANNER "coordinate real general\n3 3 2\n1 1 2\n2 2 3\n3 3 4\n",
        BANNER "coordinate real general\n9 9 2\n9 9 1e308\n9 9 1e308\n",
        BANNER "coordinate real symmetric\n7 7 3\n1 7 2\n2 2 3\n7 1 2\n",
        BANNER "coordinate complex general\n1 1 1\n1 1 2\n",
        "1 1 2\n2 1 -1\n1 2 -1\n2 2 2\n",
        ""};
    const char *const paths[] = {scratch("a.mtx"), scratch("a.mtx.gz")};
    for (int i = 0; i < 2 * LENGTH(texts); i++) {
        if (rank == 0)
            OK(ritz_text_write(texts[i / 2], (int64_t)strlen(texts[i / 2]), paths[i % 2]));
        expect_same_reading(paths[i % 2]);
    }
    expect_same_reading(scratch("missing.mtx"));
}

static void a_file_longer_than_the_window_and_other_formats_are_read(void **state)
{
    const char *const names[] = {"large.mtx", "a.npz", "a.npy"}, *const models[] = {"solid:16x16x9",
                                                                                    "poisson:4", "random:9"};
    for (int i = 0; i < LENGTH(names); i++) {
        const char *path = scratch(names[i]);
        if (rank == 0)
            OK(ritz_matrix_write(alone, generate(models[i], NULL), path));
        expect_same_reading(path);
    }
}

static span content_of(const char *path)
{
    source in;
    OK(source_open(&test_memory, path, &in));
    OK(source_load(&in));
    return (span){in.at, in.end};
}

static void rows_are_written_as_one_process_would(void **state)
{
    const char *const endings[] = {"mtx", "npy", "csv.gz", "tsv", "npz"}, *const titles[] = {"a", "b,c"};
    for (int e = 0; e < LENGTH(endings); e++) {
        const int64_t order = e == 1 ? 400000 : 50;
        const ritz_rows rows = layout_rows(order, e % LAYOUTS);
        double *values = NEW(&test_memory, double, 2 * order);
        const char **keys = NEW(&test_memory, const char *, order);
        for (int64_t p = 0; p < 2 * order; p++) {
            values[p] = draw_real();
            keys[p / 2] = p % 3 ? "key" : "=other";
        }
        const char *whole = scratch(scope_format(&test_memory, "whole.%s", endings[e])),
                   *parts = scratch(scope_format(&test_memory, "parts.%s", endings[e]));
        const ritz_headings all = {titles, 1, titles, keys}, own = {titles, 1, titles, keys + rows.first};
        OK(ritz_mpi_table_write(together, rows.count, 2, values + 2 * rows.first, e == 3 ? NULL : &own,
                                parts));
        if (rank > 0)
            continue;
        OK(ritz_table_write(alone, order, 2, values, e == 3 ? NULL : &all, whole));
        const span expected = content_of(whole), written = content_of(parts);
        assert_int_equal(written.end - written.at, expected.end - expected.at);
        assert_memory_equal(written.at, expected.at, (size_t)(expected.end - expected.at));
    }
}

/* Rank 0 fails while the others have large messages under way. */
static void a_full_disk_ends_all_writers(void **state)
{
    enum { ROWS = 300000 };
    const char *path = scratch("full.npy");
    if (rank == 0)
        assert_int_equal(symlink("/dev/full", path), 0);
    const ritz_status status =
        ritz_mpi_table_write(together, ROWS, 1, NEW_ZEROS(&test_memory, double, ROWS), NULL, path);
    expect_failure(status, RITZ_IO_ERROR, "No space left");
}

int run_file_tests(void)
{
    const struct CMUnitTest tests[] = {
        TEST(models_are_built_in_balanced_parts), TEST(a_full_disk_ends_all_writers),
        TEST(matrix_market_is_read_in_parts), TEST(a_file_longer_than_the_window_and_other_formats_are_read),
        TEST(rows_are_written_as_one_process_would)};
    if (rank == 0)
        assert_non_null(mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (rank == 0)
        rmdir(folder);
    return failed;
}
