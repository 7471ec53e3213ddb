/* Times ELPA called directly, on a random symmetric matrix that is already in its layout: elpa ORDER */
#include <elpa/elpa.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"

enum { BLOCK = 32 };

static int global_index(int local, int owner, int owners)
{
    return (local / BLOCK * owners + owner) * BLOCK + local % BLOCK;
}

static int owned(int order, int owner, int owners)
{
    int count = 0;
    while (global_index(count, owner, owners) < order)
        count++;
    return count;
}

static double entry(uint64_t i, uint64_t j)
{
    return (double)random_bits(i + j, i * j) * 0x1p-63 - 1;
}

int main(int argc, char **argv)
{
    int rank = 0, size = 0, error = ELPA_OK;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int height = (int)sqrt(size);
    while (size % height != 0)
        height--;
    const int order = (int)strtol(argv[1], NULL, 10), width = size / height, row = rank / width,
              column = rank % width;
    const int rows = owned(order, row, height), columns = owned(order, column, width);
    const size_t entries = (size_t)rows * (size_t)columns;
    double *a = malloc((2 * entries + (size_t)order) * sizeof *a), *vectors = a + entries,
           *values = vectors + entries;
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            a[(size_t)j * (size_t)rows + i] =
                entry(global_index(i, row, height), global_index(j, column, width));

    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    elpa_init(ELPA_API_VERSION);
    elpa_t solver = elpa_allocate(&error);
    const struct {
        const char *name;
        int value;
    } settings[] = {{"na", order},         {"nev", order},
                    {"local_nrows", rows}, {"local_ncols", columns},
                    {"nblk", BLOCK},       {"mpi_comm_parent", (int)MPI_Comm_c2f(MPI_COMM_WORLD)},
                    {"process_row", row},  {"process_col", column}};
    for (size_t k = 0; k < sizeof settings / sizeof *settings; k++)
        elpa_set_integer(solver, settings[k].name, settings[k].value, &error);
    elpa_setup(solver);
    elpa_set_integer(solver, "solver", ELPA_SOLVER_1STAGE, &error);
    elpa_eigenvectors(solver, a, values, vectors, &error);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", MPI_Wtime() - start);
    free(a);
    MPI_Finalize();
    return error != ELPA_OK;
}
