/* A whole dense spectrum by ELPA. ScaLAPACK reduces a pencil first, since its Cholesky factorization tells
 * every rank of a failure. Both block in MPI and end the program if memory runs out, so the ranks first agree
 * that all is ready. */
#include <elpa/elpa.h>

#include <string.h>

#include "base/memory.h"
#include "mpi/engines/cyclic.h"

/* In local arrays, as measured. */
enum { ENGINE_COPIES = 3, DESCRIPTOR_LENGTH = 9 };

/* ScaLAPACK has no header. */
#define scalapack_cholesky REAL_OR_COMPLEX(pdpotrf_, pzpotrf_)
#define scalapack_trsm REAL_OR_COMPLEX(pdtrsm_, pztrsm_)
int Csys2blacs_handle(MPI_Comm communicator);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *grid, const char *order, int height, int width);
void Cblacs_gridexit(int grid);
void scalapack_cholesky(const char *triangle, const int *n, scalar *a, const int *i, const int *j,
                        const int *about, int *info, size_t);
void scalapack_trsm(const char *side, const char *triangle, const char *transposed, const char *unit,
                    const int *m, const int *n, const scalar *alpha, const scalar *a, const int *ia,
                    const int *ja, const int *about_a, scalar *b, const int *ib, const int *jb,
                    const int *about_b);

typedef struct {
    cyclic_layout layout;
    scalar *a, *b, *vectors; /* the second may be null */
    int descriptor[DESCRIPTOR_LENGTH];
} dense_pencil;

static const int first = 1;
static const scalar one = 1;

#ifndef SCALAR_IS_COMPLEX
dense_engine spread_dense_engine(void)
{
    return ELPA_WITH_NVIDIA_GPU_VERSION ? DENSE_ENGINE_ON_GPU : DENSE_ENGINE_ON_HOST;
}
#endif

static ritz_status check(int error)
{
    return error == ELPA_OK ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "ELPA failed: %s", elpa_strerr(error));
}

static ritz_status set(elpa_t solver, const char *name, int value)
{
    int error = ELPA_OK;
    elpa_set_integer(solver, name, value, &error);
    return check(error);
}

static ritz_status describe(elpa_t solver, const cyclic_layout *g, int count)
{
    TRY(set(solver, "na", g->order));
    TRY(set(solver, "nev", count > 0 ? count : g->order));
    TRY(set(solver, "local_nrows", g->local_rows));
    TRY(set(solver, "local_ncols", g->local_columns));
    TRY(set(solver, "nblk", g->block));
    TRY(set(solver, "mpi_comm_parent", (int)MPI_Comm_c2f(g->ranks->engines)));
    TRY(set(solver, "process_row", g->row));
    return set(solver, "process_col", g->column);
}

/* The second stage's way back is slow without ELPA's tuned kernels, so it serves only for values. */
static ritz_status choose(elpa_t solver, bool on_gpu, int count)
{
    const bool uses_gpu = on_gpu && ELPA_WITH_NVIDIA_GPU_VERSION;
    TRY(set(solver, "solver", uses_gpu || count > 0 ? ELPA_SOLVER_1STAGE : ELPA_SOLVER_2STAGE));
    if (!uses_gpu)
        return RITZ_OK;
    TRY(set(solver, "nvidia-gpu", 1));
#if ELPA_API_VERSION > 20221109
    TRY(check(elpa_setup_gpu(solver)));
#endif
    return RITZ_OK;
}

static void release_solver(void *owner, void *solver)
{
    int error = ELPA_OK;
    (void)owner;
    elpa_deallocate(solver, &error);
}

static ritz_status create_solver(scope *s, const cyclic_layout *g, int count, elpa_t *solver)
{
    int error = elpa_init(ELPA_API_VERSION);
    TRY(check(error));
    *solver = elpa_allocate(&error);
    TRY(check(error));
    TRY(scope_adopt(s, release_solver, NULL, *solver));
    return describe(*solver, g, count);
}

/* A becomes U⁻ᵀA U⁻¹, with B = UᵀU. ELPA reads both triangles, so it is formed by two solves. */
static void reduce_pencil(const dense_pencil *p, bool *definite)
{
    const int *n = &p->layout.order, *about = p->descriptor;
    int info = 0;
    scalapack_cholesky("U", n, p->b, &first, &first, about, &info, 1);
    *definite = info == 0;
    if (!*definite)
        return;
    scalapack_trsm("L", "U", "C", "N", n, n, &one, p->b, &first, &first, about, p->a, &first, &first, about);
    scalapack_trsm("R", "U", "N", "N", n, n, &one, p->b, &first, &first, about, p->a, &first, &first, about);
}

static ritz_status solve(const dense_pencil *p, elpa_t solver, int count, double *values, bool *definite)
{
    int error = ELPA_OK;
    if (p->b)
        reduce_pencil(p, definite);
    if (!*definite)
        return RITZ_OK;
    if (count > 0)
        elpa_eigenvectors(solver, p->a, values, p->vectors, &error);
    else
        elpa_eigenvalues(solver, p->a, values, &error);
    TRY(team_agree(&p->layout.ranks->team, check(error)));
    if (p->b && count > 0)
        scalapack_trsm("L", "U", "N", "N", &p->layout.order, &count, &one, p->b, &first, &first,
                       p->descriptor, p->vectors, &first, &first, p->descriptor);
    return RITZ_OK;
}

static ritz_status solve_on_grid(dense_pencil p, elpa_t solver, int count, double *values, bool *definite)
{
    const cyclic_layout *g = &p.layout;
    const int handle = Csys2blacs_handle(g->ranks->engines);
    int grid = handle;
    Cblacs_gridinit(&grid, "Row", g->height, g->width);
    memcpy(p.descriptor, (int[]){1, grid, g->order, g->order, g->block, g->block, 0, 0, g->local_rows},
           sizeof p.descriptor);
    const ritz_status status = solve(&p, solver, count, values, definite);
    Cblacs_gridexit(grid);
    Cfree_blacs_system_handle(handle);
    return status;
}

ritz_status spread_diagonalize(const matrix *a, const matrix *b, bool on_gpu, int64_t count, double *values,
                               scalar *vectors, bool *definite)
{
    LOCAL_SCOPE(temporary);
    team *t = matrix_team(a);
    dense_pencil p = {.layout = cyclic_layout_of(a)};
    const int64_t size = (int64_t)p.layout.local_rows * p.layout.local_columns;
    elpa_t solver = NULL;
    p.a = NEW(&temporary, scalar, size);
    p.b = b ? NEW(&temporary, scalar, size) : NULL;
    p.vectors = count > 0 ? NEW_ZEROS(&temporary, scalar, size) : NULL;
    TRY(temporary.status);
    TRY(cyclic_deal(&p.layout, a, p.a));
    if (b)
        TRY(cyclic_deal(&p.layout, b, p.b));
    TRY(memory_require(
        (count > 0 ? ENGINE_COPIES : 1) * (double)t->machine_size * sizeof(scalar) * (double)size, "ELPA"));
    TRY(team_agree(t, create_solver(&temporary, &p.layout, (int)count, &solver)));
    TRY(team_agree(t, check(elpa_setup(solver))));
    TRY(team_agree(t, choose(solver, on_gpu, (int)count)));
    *definite = true;
    TRY(solve_on_grid(p, solver, (int)count, values, definite));
    if (!*definite)
        return RITZ_OK;
    TRY(team_broadcast(t, values, p.layout.order));
    return count > 0 ? cyclic_collect(&p.layout, a, count, p.vectors, p.a, vectors) : RITZ_OK;
}
