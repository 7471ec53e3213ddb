#include "contestant.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double stopped;

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

void contest_stop(void)
{
    if (stopped == 0)
        stopped = now();
}

void contest_fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

static void *read_array(FILE *file, size_t count, size_t size)
{
    void *array = malloc(count * size);
    contest_require(array && fread(array, size, count, file) == count, "reading a matrix");
    return array;
}

static csr_arrays read_matrix(const char *path)
{
    FILE *file = fopen(path, "rb");
    int32_t sizes[2] = {0};
    contest_require(file && fread(sizes, sizeof sizes, 1, file) == 1, path);
    csr_arrays a = {.order = sizes[0], .entries = sizes[1]};
    a.offsets = read_array(file, (size_t)a.order + 1, sizeof *a.offsets);
    a.indices = read_array(file, (size_t)a.entries, sizeof *a.indices);
    a.values = read_array(file, (size_t)a.entries, sizeof *a.values);
    fclose(file);
    return a;
}

int main(int argc, char **argv)
{
    contest_require(argc >= 4 && chdir(argv[1]) == 0, "the arguments are FOLDER K RUNS [WORD]");
    static contest c;
    c = (contest){read_matrix("stiffness"), read_matrix("mass"), atoi(argv[2]), argv[4], 1e-8, NULL, NULL};
    const size_t numbers = (size_t)c.count * ((size_t)c.stiffness.order + 1);
    c.values = calloc(numbers, sizeof *c.values);
    contest_require(c.values != NULL, "memory");
    c.vectors = c.values + c.count;
    for (int run = atoi(argv[3]); run > 0; run--) {
        const double start = now();
        stopped = 0;
        contestant_solve(&c);
        contest_stop();
        printf("%.6f\n", stopped - start);
    }
    FILE *file = fopen("answer", "wb");
    contest_require(file && fwrite(c.values, sizeof *c.values, numbers, file) == numbers && fclose(file) == 0,
                    "writing");
    return 0;
}
