/* cuBLAS and cuSOLVER are column-major: they see each matrix transposed, and its upper triangle as the lower.
 */
#include <stdlib.h>

#include "backend/cuda/sparse/walk.cuh"

/* With fewer, cuBLAS is as quick. Its complex product does not split a long sum. */
enum { FEWEST_THIN_ROWS = SCALAR_PARTS == 1 ? 1 << 16 : 1 << 11 };

using blas_scalar = REAL_OR_COMPLEX(double, cuDoubleComplex);
#define BLAS(name) REAL_OR_COMPLEX(cublasD##name, cublasZ##name)
#define DATA_TYPE REAL_OR_COMPLEX(CUDA_R_64F, CUDA_C_64F)

static blas_scalar *for_blas(const scalar *x)
{
    return (blas_scalar *)x;
}

static cublasOperation_t transposition(orientation op)
{
    return op == AS_IS ? CUBLAS_OP_N : op == TRANSPOSED && SCALAR_PARTS == 2 ? CUBLAS_OP_C : CUBLAS_OP_T;
}

static int leading(view v)
{
    return v.stride > 0 ? (int)v.stride : 1;
}

static bool is_thin(view a, orientation op_b, view c)
{
    return op_b == AS_IS && c.columns > 0 && SCALAR_PARTS * c.columns <= THIN_COLUMNS && a.columns > 0 &&
           a.rows >= FEWEST_THIN_ROWS;
}

#ifdef SCALAR_IS_COMPLEX
/* Each entry becomes the two rows that its factor's real and imaginary part are multiplied with. */
__global__ static void expand(scalar alpha, view b, view expanded)
{
    FOR_EACH_ENTRY (w, b) {
        *view_at(expanded, 2 * w.i, w.j) = alpha * at(b, w);
        *view_at(expanded, 2 * w.i + 1, w.j) = scalar_of(0, 1) * (alpha * at(b, w));
    }
}

/* The other way, from the products with the real and with the imaginary parts. */
__global__ static void contract(scalar alpha, orientation op, view expanded, scalar beta, view c)
{
    FOR_EACH_ENTRY (w, c) {
        const scalar sum = *view_at(expanded, 2 * w.i, w.j) +
                           scalar_of(0, op == TRANSPOSED ? -1 : 1) * *view_at(expanded, 2 * w.i + 1, w.j);
        at(c, w) = beta == 0 ? alpha * sum : alpha * sum + beta * at(c, w);
    }
}

/* A real product with the parts as columns has the same work, and moves the same bytes. */
static ritz_status thin_gemm(device *d, scalar alpha, orientation op_a, view a, view b, scalar beta, view c)
{
    workspace room = {d};
    TRY(cuda_allocate(d, 2 * a.columns * c.columns * sizeof(scalar), &room.memory));
    const view expanded = {(scalar *)room.memory, 2 * a.columns, c.columns, c.columns};
    if (op_a != AS_IS) {
        TRY(cuda_thin_gemm(d, 1, TRANSPOSED, view_parts(a), view_parts(b), 0, view_parts(expanded)));
        return LAUNCH_OVER(c, contract, alpha, op_a, expanded, beta, c);
    }
    TRY(LAUNCH_OVER(b, expand, alpha, b, expanded));
    return cuda_thin_gemm(d, 1, AS_IS, view_parts(a), view_parts(expanded), beta.re, view_parts(c));
}
#else
#define thin_gemm cuda_thin_gemm
#endif

ritz_status cuda_gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b,
                      scalar beta, view c)
{
    if (is_thin(a, op_b, c) && scalar_imaginary(beta) == 0)
        return thin_gemm(d, alpha, op_a, a, b, beta, c);
    TRY(BLAS(gemm)(d->blas, transposition(op_b), transposition(op_a), (int)c.columns, (int)c.rows,
                   (int)(op_a == AS_IS ? a.columns : a.rows), for_blas(&alpha), for_blas(b.data), leading(b),
                   for_blas(a.data), leading(a), for_blas(&beta), for_blas(c.data), leading(c)));
    return RITZ_OK;
}

/* cuBLAS's symv needs atomic sums to gain from the symmetry. */
ritz_status cuda_symmetric_product(device *d, view a, view x, view y)
{
    return cuda_gemm(d, 1, AS_IS, a, AS_IS, x, 0, y);
}

ritz_status cuda_syrk(device *d, double alpha, orientation op, view a, view c)
{
    const double one = 1;
    TRY(REAL_OR_COMPLEX(cublasDsyrk, cublasZherk)(
        d->blas, CUBLAS_FILL_MODE_LOWER, transposition(op == AS_IS ? TRANSPOSED : AS_IS), (int)c.rows,
        (int)(op == AS_IS ? a.columns : a.rows), &alpha, for_blas(a.data), leading(a), &one, for_blas(c.data),
        leading(c)));
    return RITZ_OK;
}

ritz_status cuda_trsm(device *d, side from, orientation op, view u, view b)
{
    const scalar one = 1;
    TRY(BLAS(trsm)(d->blas, from == FROM_LEFT ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                   transposition(op), CUBLAS_DIAG_NON_UNIT, (int)b.columns, (int)b.rows, for_blas(&one),
                   for_blas(u.data), leading(u), for_blas(b.data), leading(b)));
    return RITZ_OK;
}

/* What a cuSOLVER call needs beside its matrix. */
struct solver_memory {
    workspace work, info;
    size_t device_bytes = 0, host_bytes = 0;
    void *host = nullptr;
    ~solver_memory()
    {
        free(host);
    }
};

static ritz_status allocate_solver_memory(device *d, solver_memory *m)
{
    TRY(cuda_allocate(d, m->device_bytes, &m->work.memory));
    TRY(cuda_allocate(d, sizeof(int), &m->info.memory));
    m->host = malloc(m->host_bytes + 1);
    if (!m->host)
        cuda_set_message("out of memory for %zu bytes", m->host_bytes);
    return m->host ? RITZ_OK : RITZ_NO_MEMORY;
}

ritz_status cuda_cholesky(device *d, view a, bool *definite)
{
    solver_memory m = {{d}, {d}};
    int info = 0;
    TRY(cusolverDnXpotrf_bufferSize(d->solver, d->solver_parameters, CUBLAS_FILL_MODE_LOWER, a.rows,
                                    DATA_TYPE, a.data, leading(a), DATA_TYPE, &m.device_bytes,
                                    &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXpotrf(d->solver, d->solver_parameters, CUBLAS_FILL_MODE_LOWER, a.rows, DATA_TYPE, a.data,
                         leading(a), DATA_TYPE, m.work.memory, m.device_bytes, m.host, m.host_bytes,
                         (int *)m.info.memory));
    TRY(cuda_download(d, m.info.memory, &info, sizeof info));
    /* A failed pivot that went unreported would leave NaN in all later ones. */
    double last_pivot = 1;
    if (info == 0 && a.rows > 0)
        TRY(cuda_download(d, a.data + (a.rows - 1) * (a.stride + 1), &last_pivot, sizeof last_pivot));
    *definite = info == 0 && last_pivot > 0;
    return RITZ_OK;
}

/* A row-major matrix is cuSOLVER's transpose. */
ritz_status cuda_lu(device *d, view a, int64_t *pivots, bool *singular)
{
    solver_memory m = {{d}, {d}};
    int info = 0;
    TRY(cusolverDnXgetrf_bufferSize(d->solver, d->solver_parameters, a.rows, a.rows, DATA_TYPE, a.data,
                                    leading(a), DATA_TYPE, &m.device_bytes, &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXgetrf(d->solver, d->solver_parameters, a.rows, a.rows, DATA_TYPE, a.data, leading(a),
                         pivots, DATA_TYPE, m.work.memory, m.device_bytes, m.host, m.host_bytes,
                         (int *)m.info.memory));
    TRY(cuda_download(d, m.info.memory, &info, sizeof info));
    *singular = info != 0;
    return RITZ_OK;
}

ritz_status cuda_lu_solve(device *d, view lu, const int64_t *pivots, view x)
{
    workspace info = {d};
    TRY(cuda_allocate(d, sizeof(int), &info.memory));
    TRY(cusolverDnXgetrs(d->solver, d->solver_parameters, CUBLAS_OP_T, lu.rows, x.rows, DATA_TYPE, lu.data,
                         leading(lu), pivots, DATA_TYPE, x.data, leading(x), (int *)info.memory));
    return RITZ_OK;
}

ritz_status cuda_symmetric_eigen(device *d, view a, bool with_vectors, double *values)
{
    const cusolverEigMode_t job = with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    solver_memory m = {{d}, {d}};
    workspace found = {d};
    int info = 0;
    TRY(cuda_allocate(d, a.rows * sizeof *values, &found.memory));
    TRY(cusolverDnXsyevd_bufferSize(d->solver, d->solver_parameters, job, CUBLAS_FILL_MODE_LOWER, a.rows,
                                    DATA_TYPE, a.data, leading(a), CUDA_R_64F, found.memory, DATA_TYPE,
                                    &m.device_bytes, &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXsyevd(d->solver, d->solver_parameters, job, CUBLAS_FILL_MODE_LOWER, a.rows, DATA_TYPE,
                         a.data, leading(a), CUDA_R_64F, found.memory, DATA_TYPE, m.work.memory,
                         m.device_bytes, m.host, m.host_bytes, (int *)m.info.memory));
    TRY(cuda_download(d, m.info.memory, &info, sizeof info));
    if (info != 0) {
        cuda_set_message("cuSOLVER's syevd failed with code %d", info);
        return RITZ_LIBRARY_ERROR;
    }
    return cuda_download(d, found.memory, values, a.rows * sizeof *values);
}
