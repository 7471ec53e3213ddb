/* Multigrid across ranks by hypre's BoomerAMG, on the hosts. It blocks in MPI and ends the program if memory
 * runs out, so before each call the ranks make sure that all of them will make it. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mpi/spread.h"

/* hypre's numbers for its methods */
enum { HMIS = 10, EXTENDED = 6, FORWARD_L1_SEIDEL = 13, BACKWARD_L1_SEIDEL = 14, SYMMETRIC_L1_SEIDEL = 8 };
enum { V_CYCLE = 1, W_CYCLE = 2, LOCAL_NEIGHBOURHOOD = 3, ROW_SUM_NORM = 4 };
enum { DOWN = 1, UP, COARSEST };
enum { MOST_ROTATIONS = 3, COARSEST_SWEEPS = 20, LONGEST_INTERPOLATION = 4 };

/* For the hierarchy, while it is set up. */
static const double bytes_an_entry = 100;

typedef struct {
    team *team;
    HYPRE_Int rows;
    HYPRE_BigInt *numbers;

    HYPRE_IJMatrix a;
    HYPRE_IJVector vectors[2 + MOST_ROTATIONS]; /* the right-hand side, the solution, and the rotations */
    HYPRE_ParVector objects[2 + MOST_ROTATIONS];
    HYPRE_ParCSRMatrix matrix;
    HYPRE_Solver solver;
} boomer;

static void release(void *owner, void *state)
{
    const boomer *h = state;
    int is_over = 0;
    (void)owner;
    MPI_Finalized(&is_over);
    if (is_over || !h->solver)
        return;
    HYPRE_BoomerAMGDestroy(h->solver);
    HYPRE_IJMatrixDestroy(h->a);
    for (int k = 0; k < LENGTH(h->vectors) && h->vectors[k]; k++)
        HYPRE_IJVectorDestroy(h->vectors[k]);
}

static ritz_status outcome(const boomer *h)
{
    const HYPRE_Int error = HYPRE_GetError() & ~HYPRE_ERROR_CONV;
    HYPRE_ClearAllErrors();
    return team_agree(h->team, error ? FAIL(RITZ_LIBRARY_ERROR, "hypre failed, with the error %d", (int)error)
                                     : RITZ_OK);
}

typedef struct {
    HYPRE_Int *lengths;
    HYPRE_BigInt *columns;
    double *values;
} listed_rows;

static ritz_status list_rows(scope *s, const matrix *a, double sign, boomer *h, listed_rows *rows)
{
    const int64_t entries = matrix_entries(a) + matrix_entries(a->coupling) + a->rows;
    int32_t *indices = NEW(s, int32_t, a->rows + a->coupling->columns);
    *rows = (listed_rows){NEW(s, HYPRE_Int, a->rows), NEW(s, HYPRE_BigInt, entries), NEW(s, double, entries)};
    TRY(s->status);
    TRY(memory_require(bytes_an_entry * h->team->machine_size * (double)entries, "multigrid"));
    for (int64_t i = 0, end = 0; i < a->rows; i++) {
        int64_t length = spread_row(a, i, indices, rows->values + end);
        h->numbers[i] = (HYPRE_BigInt)(matrix_first_row(a) + i);
        if (matrix_diagonal(a, i) == 0) { /* an empty row, by which hypre would divide */
            length = 1;
            indices[0] = (int32_t)h->numbers[i];
            rows->values[end] = sign;
        }
        rows->lengths[i] = (HYPRE_Int)length;
        for (int64_t p = 0; p < length; p++, end++) {
            rows->columns[end] = indices[p];
            rows->values[end] *= sign;
        }
    }
    return RITZ_OK;
}

static void create_vector(boomer *h, const matrix *a, int k, const double *values)
{
    const HYPRE_BigInt first = (HYPRE_BigInt)matrix_first_row(a);
    HYPRE_IJVectorCreate(matrix_ranks(a)->engines, first, first + h->rows - 1, &h->vectors[k]);
    HYPRE_IJVectorSetObjectType(h->vectors[k], HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(h->vectors[k]);
    if (values)
        HYPRE_IJVectorSetValues(h->vectors[k], h->rows, h->numbers, values);
    HYPRE_IJVectorAssemble(h->vectors[k]);
    HYPRE_IJVectorGetObject(h->vectors[k], (void **)&h->objects[k]);
}

static void create_matrix(boomer *h, const matrix *a, const listed_rows *rows)
{
    const HYPRE_BigInt first = (HYPRE_BigInt)matrix_first_row(a), last = first + h->rows - 1;
    HYPRE_IJMatrixCreate(matrix_ranks(a)->engines, first, last, first, last, &h->a);
    HYPRE_IJMatrixSetObjectType(h->a, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(h->a, rows->lengths);
    HYPRE_IJMatrixInitialize(h->a);
    HYPRE_IJMatrixSetValues(h->a, h->rows, rows->lengths, h->numbers, rows->columns, rows->values);
    HYPRE_IJMatrixAssemble(h->a);
    HYPRE_IJMatrixGetObject(h->a, (void **)&h->matrix);
}

/* The cycle is symmetric. Its last level is only smoothed, since the matrix may be singular. With several
 * unknowns a node it must be stronger, to match the iterations of smoothed aggregation. */
static void configure(HYPRE_Solver solver, int node_size)
{
    const bool is_system = node_size > 1;
    HYPRE_BoomerAMGSetMaxIter(solver, 1);
    HYPRE_BoomerAMGSetTol(solver, 0);
    HYPRE_BoomerAMGSetCoarsenType(solver, HMIS);
    HYPRE_BoomerAMGSetInterpType(solver, EXTENDED);
    HYPRE_BoomerAMGSetPMaxElmts(solver, LONGEST_INTERPOLATION);
    HYPRE_BoomerAMGSetNumFunctions(solver, node_size);
    HYPRE_BoomerAMGSetCycleType(solver, is_system ? W_CYCLE : V_CYCLE);
    HYPRE_BoomerAMGSetNumSweeps(solver, is_system ? 2 : 1);
    HYPRE_BoomerAMGSetCycleRelaxType(solver, is_system ? SYMMETRIC_L1_SEIDEL : FORWARD_L1_SEIDEL, DOWN);
    HYPRE_BoomerAMGSetCycleRelaxType(solver, is_system ? SYMMETRIC_L1_SEIDEL : BACKWARD_L1_SEIDEL, UP);
    HYPRE_BoomerAMGSetCycleRelaxType(solver, SYMMETRIC_L1_SEIDEL, COARSEST);
    HYPRE_BoomerAMGSetCycleNumSweeps(solver, COARSEST_SWEEPS, COARSEST);
}

/* Translations are interpolated exactly in any case, so only the rotations are named. */
static ritz_status set_up(boomer *h, int node_size, int rotations)
{
    if (h->solver)
        HYPRE_BoomerAMGDestroy(h->solver);
    HYPRE_BoomerAMGCreate(&h->solver);
    configure(h->solver, node_size);
    if (rotations > 0) {
        HYPRE_BoomerAMGSetNodal(h->solver, ROW_SUM_NORM);
        HYPRE_BoomerAMGSetNodalDiag(h->solver, 1);
        HYPRE_BoomerAMGSetInterpVecVariant(h->solver, LOCAL_NEIGHBOURHOOD);
        HYPRE_BoomerAMGSetInterpVectors(h->solver, rotations, h->objects + 2);
    }
    HYPRE_BoomerAMGSetup(h->solver, h->matrix, h->objects[0], h->objects[1]);
    return outcome(h);
}

static ritz_status apply(void *state, const double *x, double *y)
{
    const boomer *h = state;
    TRY(team_agree(h->team, RITZ_OK));
    HYPRE_IJVectorSetValues(h->vectors[0], h->rows, NULL, x);
    HYPRE_ParVectorSetConstantValues(h->objects[1], 0);
    HYPRE_BoomerAMGSolve(h->solver, h->matrix, h->objects[0], h->objects[1]);
    HYPRE_IJVectorGetValues(h->vectors[1], h->rows, NULL, y);
    HYPRE_ClearAllErrors(); /* one cycle does not converge, and the solver judges what it gives */
    return RITZ_OK;
}

ritz_status spread_multigrid(scope *s, const matrix *a, const multigrid_hints *hints, host_cycle *cycle)
{
    LOCAL_SCOPE(temporary);
    boomer *h = NEW(s, boomer, 1);
    HYPRE_BigInt *numbers = NEW(s, HYPRE_BigInt, a->rows);
    double *column = NEW(&temporary, double, a->rows);
    listed_rows rows;
    TRY(s->status);
    *h = (boomer){.team = matrix_team(a), .rows = (HYPRE_Int)a->rows, .numbers = numbers};
    TRY(scope_adopt(s, release, NULL, h));
    TRY(list_rows(&temporary, a, hints->sign, h, &rows));
    TRY(team_agree(h->team, RITZ_OK));

    HYPRE_Init();
    create_matrix(h, a, &rows);
    create_vector(h, a, 0, NULL);
    create_vector(h, a, 1, NULL);
    const int rotations = hints->mode_count - hints->node_size;
    for (int k = 0; k < rotations; k++) {
        for (int64_t i = 0; i < h->rows; i++)
            column[i] = hints->modes[i * hints->mode_count + hints->node_size + k];
        create_vector(h, a, 2 + k, column);
    }
    scope_close(&temporary);
    const ritz_status status = set_up(h, hints->node_size, rotations);
    /* With rotations, a coarse level can get an empty row, which hypre refuses. */
    TRY(status == RITZ_LIBRARY_ERROR && rotations > 0 ? set_up(h, hints->node_size, 0) : status);
    *cycle = (host_cycle){apply, h};
    return RITZ_OK;
}
