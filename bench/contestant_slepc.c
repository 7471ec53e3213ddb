/* SLEPc's Krylov–Schur with shift-invert at zero, on the Cholesky factorization of MUMPS. */
#include <slepceps.h>

#include "contestant.h"

#define CHECK(call) contest_require((call) == 0, #call)

static Mat take(const csr_arrays *a)
{
    Mat matrix = NULL;
    CHECK(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, a->order, a->order, a->offsets, a->indices, a->values,
                                    &matrix));
    CHECK(MatSetOption(matrix, MAT_SPD, PETSC_TRUE));
    return matrix;
}

static void finish(void)
{
    SlepcFinalize();
}

void contestant_solve(contest *c)
{
    if (!SlepcInitializeCalled) {
        CHECK(SlepcInitializeNoArguments());
        CHECK(PetscOptionsInsertString(
            NULL, "-eps_gen_hermitian -eps_target 0 -st_type sinvert -st_ksp_type preonly "
                  "-st_pc_type cholesky -st_pc_factor_mat_solver_type mumps"));
        atexit(finish);
    }
    Mat stiffness = take(&c->stiffness), mass = take(&c->mass);
    EPS solver = NULL;
    CHECK(EPSCreate(PETSC_COMM_SELF, &solver));
    CHECK(EPSSetOperators(solver, stiffness, mass));
    CHECK(EPSSetDimensions(solver, c->count, PETSC_DEFAULT, PETSC_DEFAULT));
    CHECK(EPSSetTolerances(solver, c->tolerance, PETSC_DEFAULT));
    CHECK(EPSSetFromOptions(solver));
    CHECK(EPSSolve(solver));
    for (int j = 0; j < c->count; j++) {
        Vec x = NULL;
        CHECK(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, c->mass.order,
                                    c->vectors + (int64_t)j * c->mass.order, &x));
        CHECK(EPSGetEigenpair(solver, j, &c->values[j], NULL, x, NULL));
        CHECK(VecDestroy(&x));
    }
    contest_stop();
    CHECK(EPSDestroy(&solver));
    CHECK(MatDestroy(&mass));
    CHECK(MatDestroy(&stiffness));
}
