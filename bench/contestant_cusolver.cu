/* cuSOLVER's sygvdx. The sparse matrices are spread out on the device, and all memory is kept between runs.
 */
#include <cusolverDn.h>

#include "contestant.h"

#define CHECK(call) contest_require((int)(call) == 0, #call)

struct device_pencil {
    cusolverDnHandle_t solver;
    double *stiffness, *mass, *values, *work, *entries;
    int *offsets, *indices, *info;
    int work_size;
};

__global__ static void spread(int order, const int *offsets, const int *indices, const double *values,
                              double *dense)
{
    for (int p = offsets[blockIdx.x] + threadIdx.x; p < offsets[blockIdx.x + 1]; p += blockDim.x)
        dense[(size_t)blockIdx.x * order + indices[p]] = values[p];
}

static void upload(const device_pencil *d, const csr_arrays *a, double *dense)
{
    CHECK(cudaMemcpy(d->offsets, a->offsets, (a->order + 1) * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d->indices, a->indices, a->entries * sizeof(int), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d->entries, a->values, a->entries * sizeof(double), cudaMemcpyHostToDevice));
    CHECK(cudaMemset(dense, 0, sizeof(double) * a->order * a->order));
    spread<<<a->order, 64>>>(a->order, d->offsets, d->indices, d->entries, dense);
}

static device_pencil allocate(const contest *c)
{
    device_pencil d = {};
    const size_t n = c->stiffness.order, entries = (size_t)c->stiffness.entries + c->mass.entries;
    int found = 0;
    CHECK(cusolverDnCreate(&d.solver));
    CHECK(cudaMalloc(&d.stiffness, n * n * sizeof(double)));
    CHECK(cudaMalloc(&d.mass, n * n * sizeof(double)));
    CHECK(cudaMalloc(&d.values, n * sizeof(double)));
    CHECK(cudaMalloc(&d.entries, entries * sizeof(double)));
    CHECK(cudaMalloc(&d.indices, entries * sizeof(int)));
    CHECK(cudaMalloc(&d.offsets, (n + 1) * sizeof(int)));
    CHECK(cudaMalloc(&d.info, sizeof(int)));
    CHECK(cusolverDnDsygvdx_bufferSize(
        d.solver, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER,
        (int)n, d.stiffness, (int)n, d.mass, (int)n, 0, 0, 1, c->count, &found, d.values, &d.work_size));
    CHECK(cudaMalloc(&d.work, d.work_size * sizeof(double)));
    return d;
}

void contestant_solve(contest *c)
{
    static const device_pencil d = allocate(c);
    const int n = c->stiffness.order;
    int found = 0, info = 0;
    upload(&d, &c->stiffness, d.stiffness);
    upload(&d, &c->mass, d.mass);
    CHECK(cusolverDnDsygvdx(d.solver, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_RANGE_I,
                            CUBLAS_FILL_MODE_LOWER, n, d.stiffness, n, d.mass, n, 0, 0, 1, c->count, &found,
                            d.values, d.work, d.work_size, d.info));
    CHECK(cudaMemcpy(&info, d.info, sizeof info, cudaMemcpyDeviceToHost));
    CHECK(info);
    CHECK(cudaMemcpy(c->values, d.values, c->count * sizeof(double), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(c->vectors, d.stiffness, sizeof(double) * n * c->count, cudaMemcpyDeviceToHost));
}
