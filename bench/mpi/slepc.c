/* slepc_poisson SIDE [PETSc options]: SLEPc on poisson:SIDE across the ranks. Prints the seconds of the
 * solve, and then each value with its relative residual. */
#include <slepceps.h>

static PetscErrorCode build(PetscInt side, Mat *a)
{
    const PetscInt plane = side * side, steps[] = {-plane, -side, -1, 0, 1, side, plane};
    PetscInt first = 0, end = 0;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, plane * side, plane * side, 7, NULL,
                           3, NULL, a));
    PetscCall(MatGetOwnershipRange(*a, &first, &end));
    for (PetscInt i = first; i < end; i++) {
        const PetscInt x = i / plane, y = i / side % side, z = i % side;
        const int inside[] = {x > 0, y > 0, z > 0, 1, z + 1 < side, y + 1 < side, x + 1 < side};
        for (int d = 0; d < 7; d++)
            if (inside[d])
                PetscCall(MatSetValue(*a, i, i + steps[d], d == 3 ? 6 : -1, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
    return MatSetOption(*a, MAT_SPD, PETSC_TRUE);
}

static PetscErrorCode report(EPS solver, double seconds)
{
    PetscInt wanted = 0, converged = 0;
    PetscCall(EPSGetDimensions(solver, &wanted, NULL, NULL));
    PetscCall(EPSGetConverged(solver, &converged));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.6f\n", seconds));
    for (PetscInt i = 0; i < PetscMin(wanted, converged); i++) {
        double value = 0, residual = 0;
        PetscCall(EPSGetEigenvalue(solver, i, &value, NULL));
        PetscCall(EPSComputeError(solver, i, EPS_ERROR_RELATIVE, &residual));
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.17g %.3g\n", value, residual));
    }
    return 0;
}

int main(int argc, char **argv)
{
    Mat a = NULL;
    EPS solver = NULL;
    if (argc < 2)
        return 2;
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(build((PetscInt)strtol(argv[1], NULL, 10), &a));
    const double start = MPI_Wtime();
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(EPSSetOperators(solver, a, NULL));
    PetscCall(EPSSetProblemType(solver, EPS_HEP));
    PetscCall(EPSSetFromOptions(solver));
    PetscCall(EPSSolve(solver));
    PetscCall(report(solver, MPI_Wtime() - start));
    PetscCall(EPSDestroy(&solver));
    PetscCall(MatDestroy(&a));
    return SlepcFinalize();
}
