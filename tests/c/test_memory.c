/* The limits of control groups, read from a copy of their files. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "support.h"

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void make_folders(int count, const char *const *paths)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(mkdir(paths[i], 0700), 0);
}

static void a_limit_above_the_own_group_counts(void **state)
{
    make_folders(2, (const char *[]){"job", "job/step"});
    put("groups", "0::/job/step\n");
    put("job/step/memory.max", "max\n");
    assert_true(isinf(memory_left_in_groups("groups", ".")));
    put("job/memory.max", "5000\n");
    put("job/memory.stat", "anon_thp 7\nanon 1200\nfile 3000\n");
    assert_true(memory_left_in_groups("groups", ".") == 3800);
}

static void version_1_has_a_tree_for_memory(void **state)
{
    make_folders(3, (const char *[]){"memory", "memory/slurm", "memory/slurm/task"});
    put("groups", "5:cpu,cpuacct:/other\n4:memory:/slurm/task\n");
    put("memory/slurm/task/memory.limit_in_bytes", "9223372036854771712\n");
    assert_true(isinf(memory_left_in_groups("groups", ".")));
    put("memory/slurm/memory.limit_in_bytes", "9000\n");
    put("memory/slurm/memory.stat", "rss 1\ntotal_rss 2000\ntotal_rss_huge 5\n");
    assert_true(memory_left_in_groups("groups", ".") == 7000);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_limit_above_the_own_group_counts),
                                       TEST(version_1_has_a_tree_for_memory)};
    char folder[] = "/tmp/ritz-groups-XXXXXX";
    test_backend();
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
