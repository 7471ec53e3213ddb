/* cuBLAS and cuSOLVER are column-major: they see each matrix transposed, and its upper triangle as the lower.
 */
#include <stdlib.h>

#include "backend/cuda/cuda.cuh"

/* With fewer, cuBLAS is as quick. */
enum { FEWEST_THIN_ROWS = 1 << 16 };

static cublasOperation_t transposition(orientation op)
{
    return op == AS_IS ? CUBLAS_OP_N : CUBLAS_OP_T;
}

static int leading(view v)
{
    return v.stride > 0 ? (int)v.stride : 1;
}

static bool is_thin(view a, orientation op_b, view c)
{
    return op_b == AS_IS && c.columns > 0 && c.columns <= THIN_COLUMNS && a.columns > 0 &&
           a.rows >= FEWEST_THIN_ROWS;
}

ritz_status cuda_gemm(device *d, double alpha, orientation op_a, view a, orientation op_b, view b,
                      double beta, view c)
{
    if (is_thin(a, op_b, c))
        return cuda_thin_gemm(d, alpha, op_a, a, b, beta, c);
    TRY(cublasDgemm(d->blas, transposition(op_b), transposition(op_a), (int)c.columns, (int)c.rows,
                    (int)(op_a == AS_IS ? a.columns : a.rows), &alpha, b.data, leading(b), a.data, leading(a),
                    &beta, c.data, leading(c)));
    return RITZ_OK;
}

ritz_status cuda_syrk(device *d, double alpha, orientation op, view a, view c)
{
    const double one = 1;
    TRY(cublasDsyrk(d->blas, CUBLAS_FILL_MODE_LOWER, op == AS_IS ? CUBLAS_OP_T : CUBLAS_OP_N, (int)c.rows,
                    (int)(op == AS_IS ? a.columns : a.rows), &alpha, a.data, leading(a), &one, c.data,
                    leading(c)));
    return RITZ_OK;
}

ritz_status cuda_trsm(device *d, side from, orientation op, view u, view b)
{
    const double one = 1;
    TRY(cublasDtrsm(d->blas, from == FROM_LEFT ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                    transposition(op), CUBLAS_DIAG_NON_UNIT, (int)b.columns, (int)b.rows, &one, u.data,
                    leading(u), b.data, leading(b)));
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
                                    CUDA_R_64F, a.data, leading(a), CUDA_R_64F, &m.device_bytes,
                                    &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXpotrf(d->solver, d->solver_parameters, CUBLAS_FILL_MODE_LOWER, a.rows, CUDA_R_64F, a.data,
                         leading(a), CUDA_R_64F, m.work.memory, m.device_bytes, m.host, m.host_bytes,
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
    TRY(cusolverDnXgetrf_bufferSize(d->solver, d->solver_parameters, a.rows, a.rows, CUDA_R_64F, a.data,
                                    leading(a), CUDA_R_64F, &m.device_bytes, &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXgetrf(d->solver, d->solver_parameters, a.rows, a.rows, CUDA_R_64F, a.data, leading(a),
                         pivots, CUDA_R_64F, m.work.memory, m.device_bytes, m.host, m.host_bytes,
                         (int *)m.info.memory));
    TRY(cuda_download(d, m.info.memory, &info, sizeof info));
    *singular = info != 0;
    return RITZ_OK;
}

ritz_status cuda_lu_solve(device *d, view lu, const int64_t *pivots, view x)
{
    workspace info = {d};
    TRY(cuda_allocate(d, sizeof(int), &info.memory));
    TRY(cusolverDnXgetrs(d->solver, d->solver_parameters, CUBLAS_OP_T, lu.rows, x.rows, CUDA_R_64F, lu.data,
                         leading(lu), pivots, CUDA_R_64F, x.data, leading(x), (int *)info.memory));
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
                                    CUDA_R_64F, a.data, leading(a), CUDA_R_64F, found.memory, CUDA_R_64F,
                                    &m.device_bytes, &m.host_bytes));
    TRY(allocate_solver_memory(d, &m));
    TRY(cusolverDnXsyevd(d->solver, d->solver_parameters, job, CUBLAS_FILL_MODE_LOWER, a.rows, CUDA_R_64F,
                         a.data, leading(a), CUDA_R_64F, found.memory, CUDA_R_64F, m.work.memory,
                         m.device_bytes, m.host, m.host_bytes, (int *)m.info.memory));
    TRY(cuda_download(d, m.info.memory, &info, sizeof info));
    if (info != 0) {
        cuda_set_message("cuSOLVER's syevd failed with code %d", info);
        return RITZ_LIBRARY_ERROR;
    }
    return cuda_download(d, found.memory, values, a.rows * sizeof *values);
}
