/* multigrid_hypre SIDE RUNS OUT
 *
 * Like multigrid_ritz on poisson:SIDE, with hypre's CG and BoomerAMG with one aggressive level. The ranks
 * share out the rows. Assembling hypre's own matrix is not timed. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static HYPRE_ParCSRMatrix poisson(int side, int first, int end)
{
    HYPRE_IJMatrix a;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, end - 1, first, end - 1, &a);
    HYPRE_IJMatrixSetObjectType(a, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(a);
    for (int i = first; i < end; i++) {
        int count = 1, columns[7] = {i};
        const double values[7] = {6, -1, -1, -1, -1, -1, -1};
        for (int axis = 0, step = 1; axis < 3; axis++, step *= side) {
            if (i / step % side > 0)
                columns[count++] = i - step;
            if (i / step % side + 1 < side)
                columns[count++] = i + step;
        }
        HYPRE_IJMatrixSetValues(a, 1, &count, &i, columns, values);
    }
    HYPRE_IJMatrixAssemble(a);
    void *object = NULL;
    HYPRE_IJMatrixGetObject(a, &object);
    return object;
}

static HYPRE_ParVector vector(int first, int end, HYPRE_IJVector *v)
{
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, end - 1, v);
    HYPRE_IJVectorSetObjectType(*v, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(*v);
    HYPRE_IJVectorAssemble(*v);
    void *object = NULL;
    HYPRE_IJVectorGetObject(*v, &object);
    return object;
}

static int solve(HYPRE_ParCSRMatrix a, HYPRE_ParVector b, HYPRE_ParVector x)
{
    HYPRE_Solver cg, amg;
    int iterations = 0;
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_ParCSRPCGSetTol(cg, 1e-8);
    HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetAggNumLevels(amg, 1);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    HYPRE_ParCSRPCGSetup(cg, a, b, x);
    HYPRE_ParCSRPCGSolve(cg, a, b, x);
    HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
    HYPRE_BoomerAMGDestroy(amg);
    HYPRE_ParCSRPCGDestroy(cg);
    return iterations;
}

static void append_solution(HYPRE_IJVector x, int first, int end, const char *path)
{
    FILE *file = fopen(path, first == 0 ? "wb" : "ab");
    bool written = file;
    for (int i = first; written && i < end; i++) {
        double value = 0;
        HYPRE_IJVectorGetValues(x, 1, &i, &value);
        written = fwrite(&value, sizeof value, 1, file) == 1;
    }
    if (!written || fclose(file) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    HYPRE_Init();
    const long side = strtol(argv[1], NULL, 10), n = side * side * side;
    const int first = (int)(n * rank / ranks), end = (int)(n * (rank + 1) / ranks);
    HYPRE_IJVector rhs, solution;
    HYPRE_ParCSRMatrix a = poisson((int)side, first, end);
    HYPRE_ParVector b = vector(first, end, &rhs), x = vector(first, end, &solution);
    HYPRE_ParVectorSetConstantValues(b, 1);
    for (long run = strtol(argv[2], NULL, 10); run > 0; run--) {
        HYPRE_ParVectorSetConstantValues(x, 0);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        const int iterations = solve(a, b, x);
        if (rank == 0)
            printf("%.6f %d BoomerAMG\n", MPI_Wtime() - start, iterations);
    }
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            append_solution(solution, first, end, argv[3]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    HYPRE_Finalize();
    return MPI_Finalize();
}
