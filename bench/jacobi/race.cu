/* jacobi_race KIND ORDER COUNT RUNS CONTESTANT...
 *
 * Makes COUNT matrices of one kind, and prints a line of JSON for each contestant, with the median of its
 * runs and errors that cuBLAS has measured. With more than one run, a first one is not counted. All results
 * end on the device. All input starts there too, but for ritz_eig, whose time includes the upload. */
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "plain.cuh"
#include "ritz.h"

#define CHECK(call) require((int)(call), #call)

static void require(int status, const char *call)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s failed with %d. %s\n", call, status, ritz_message());
    exit(1);
}

template <typename T> struct buffer {
    T *data = nullptr;
    explicit buffer(size_t count)
    {
        CHECK(cudaMalloc(&data, (count + 1) * sizeof(T)));
    }
    buffer(const buffer &) = delete;
    ~buffer()
    {
        cudaFree(data);
    }
    operator T *() const
    {
        return data;
    }
};

struct contest {
    int n, count, runs;
    size_t entries = (size_t)count * n * n;
    buffer<double> a{entries}, vectors{entries}, scratch{entries}, values{(size_t)count * n};
    buffer<int> info{(size_t)count};
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    ritz_context *context;
};

struct outcome {
    double seconds;
    int sweeps;
    bool is_row_major; /* Ritz's vectors are columns there, and the others' are in column-major */
};

static const double one = 1, zero = 0;

__device__ static double uniform(uint64_t position)
{
    uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
    for (int pass = 0; pass < 3; pass++)
        bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return ((bits >> 11) + 0.5) * 0x1p-53;
}

__global__ static void draw_normal(size_t count, double *x)
{
    const size_t e = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (e < count)
        x[e] = sqrt(-2 * log(uniform(2 * e))) * cospi(2 * uniform(2 * e + 1));
}

static double known_value(const std::string &kind, int i, int n)
{
    const double share = (i + 1.0) / n;
    const std::map<std::string, double> values = {{"uniform", 2 * share - 1},
                                                  {"graded", pow(10, 12 * (share - 1))},
                                                  {"clustered", 10 * i / n + 1 + 1e-5 * share},
                                                  {"repeated", i / 100 + 1},
                                                  {"rank-one", i == 0}};
    return values.at(kind);
}

/* scratch ← Q Λ Qᵀ, where Q comes from the QR factors of scratch. */
static void impose_spectrum(contest &c, const std::string &kind)
{
    const int n = c.n;
    int factor_size = 0, form_size = 0;
    CHECK(cusolverDnDgeqrf_bufferSize(c.solver, n, n, c.scratch, n, &factor_size));
    CHECK(cusolverDnDorgqr_bufferSize(c.solver, n, n, n, c.scratch, n, c.values, &form_size));
    const buffer<double> work(std::max(factor_size, form_size));
    CHECK(cusolverDnDgeqrf(c.solver, n, n, c.scratch, n, c.values, work, factor_size, c.info));
    CHECK(cusolverDnDorgqr(c.solver, n, n, n, c.scratch, n, c.values, work, form_size, c.info));
    std::vector<double> spectrum(n);
    for (int i = 0; i < n; i++)
        spectrum[i] = known_value(kind, i, n);
    CHECK(cudaMemcpy(c.values, spectrum.data(), n * sizeof(double), cudaMemcpyDefault));
    CHECK(cublasDdgmm(c.blas, CUBLAS_SIDE_RIGHT, n, n, c.scratch, n, c.values, 1, c.vectors, n));
    CHECK(cublasDgemm(c.blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, c.vectors, n, c.scratch, n, &zero, c.a,
                      n));
    CHECK(cudaMemcpy(c.scratch, c.a, c.entries * sizeof(double), cudaMemcpyDefault));
}

static void make_matrices(contest &c, const std::string &kind)
{
    draw_normal<<<(unsigned)(c.entries / 256 + 1), 256>>>(c.entries, c.scratch);
    if (kind != "random")
        impose_spectrum(c, kind);
    for (size_t e = 0; e < c.entries; e += (size_t)c.n * c.n)
        CHECK(cublasDgeam(c.blas, CUBLAS_OP_N, CUBLAS_OP_T, c.n, c.n, &one, c.scratch + e, c.n, &one,
                          c.scratch + e, c.n, c.a + e, c.n));
}

/* Each run finds a fresh copy of the matrices in `vectors` and in `scratch`. */
template <typename F> static double median_seconds(contest &c, F solve)
{
    std::vector<double> times;
    for (int run = c.runs > 1 ? -1 : 0; run < c.runs; run++) {
        CHECK(cudaMemcpy(c.vectors, c.a, c.entries * sizeof(double), cudaMemcpyDefault));
        CHECK(cudaMemcpy(c.scratch, c.a, c.entries * sizeof(double), cudaMemcpyDefault));
        CHECK(cudaDeviceSynchronize());
        const auto start = std::chrono::steady_clock::now();
        solve();
        CHECK(cudaDeviceSynchronize());
        if (run >= 0)
            times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

static outcome run_ritz(contest &c, bool double_only)
{
    ritz_matrix *a = nullptr;
    CHECK(ritz_matrix_from_dense(c.context, c.n, c.n, c.a, RITZ_DEVICE_MEMORY, &a));
    ritz_eig_options options = ritz_eig_defaults();
    options.which = RITZ_ALL;
    options.method = RITZ_METHOD_JACOBI;
    options.double_only = double_only;
    options.vectors_out = c.vectors;
    options.vectors_memory = RITZ_DEVICE_MEMORY;
    int sweeps = 0;
    const double seconds = median_seconds(c, [&] {
        ritz_eig_result *result = nullptr;
        CHECK(ritz_eig(c.context, a, nullptr, &options, &result));
        CHECK(cudaMemcpy(c.values, result->values, c.n * sizeof(double), cudaMemcpyDefault));
        sweeps = (int)result->sweeps;
        ritz_eig_result_free(result);
    });
    ritz_matrix_free(a);
    return {seconds, sweeps, true};
}

static const cusolverEigMode_t job = CUSOLVER_EIG_MODE_VECTOR;
static const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

static outcome run_syevj(contest &c)
{
    syevjInfo_t settings;
    int size = 0, sweeps = 0;
    const int n = c.n;
    CHECK(cusolverDnCreateSyevjInfo(&settings));
    CHECK(c.count > 1 ? cusolverDnDsyevjBatched_bufferSize(c.solver, job, lower, n, c.vectors, n, c.values,
                                                           &size, settings, c.count)
                      : cusolverDnDsyevj_bufferSize(c.solver, job, lower, n, c.vectors, n, c.values, &size,
                                                    settings));
    const buffer<double> work(size);
    const double seconds = median_seconds(c, [&] {
        CHECK(c.count > 1 ? cusolverDnDsyevjBatched(c.solver, job, lower, n, c.vectors, n, c.values, work,
                                                    size, c.info, settings, c.count)
                          : cusolverDnDsyevj(c.solver, job, lower, n, c.vectors, n, c.values, work, size,
                                             c.info, settings));
    });
    if (c.count == 1)
        CHECK(cusolverDnXsyevjGetSweeps(c.solver, settings, &sweeps));
    CHECK(cusolverDnDestroySyevjInfo(settings));
    return {seconds, sweeps, false};
}

static outcome run_syevd(contest &c)
{
    int size = 0;
    CHECK(cusolverDnDsyevd_bufferSize(c.solver, job, lower, c.n, c.vectors, c.n, c.values, &size));
    const buffer<double> work(size);
    return {median_seconds(c, [&] {
        CHECK(cusolverDnDsyevd(c.solver, job, lower, c.n, c.vectors, c.n, c.values, work, size, c.info));
    })};
}

#if CUSOLVER_VERSION >= 11701
static outcome run_xsyev_batched(contest &c)
{
    cusolverDnParams_t settings;
    size_t size = 0, host_size = 0;
    const cudaDataType type = CUDA_R_64F;
    CHECK(cusolverDnCreateParams(&settings));
    CHECK(cusolverDnXsyevBatched_bufferSize(c.solver, settings, job, lower, c.n, type, c.vectors, c.n, type,
                                            c.values, type, &size, &host_size, c.count));
    const buffer<char> work(size);
    std::vector<char> host_work(host_size);
    const double seconds = median_seconds(c, [&] {
        CHECK(cusolverDnXsyevBatched(c.solver, settings, job, lower, c.n, type, c.vectors, c.n, type,
                                     c.values, type, work, size, host_work.data(), host_size, c.info,
                                     c.count));
    });
    CHECK(cusolverDnDestroyParams(settings));
    return {seconds};
}
#endif

static outcome run(contest &c, const std::string &name)
{
    if (name == "ritz" || name == "ritz-double")
        return run_ritz(c, name == "ritz-double");
    if (name == "syevj" || name == "syevjBatched")
        return run_syevj(c);
    if (name == "syevd")
        return run_syevd(c);
#if CUSOLVER_VERSION >= 11701
    if (name == "XsyevBatched")
        return run_xsyev_batched(c);
#endif
    outcome o = {.is_row_major = name == "ritz-batch"};
    CHECK(name != "ritz-batch" && name != "plain");
    o.seconds = median_seconds(c, [&] {
        if (name == "plain")
            o.sweeps = plain_jacobi(c.n, c.scratch, c.values, c.vectors);
        else
            CHECK(ritz_eig_batch(c.context, c.count, c.n, c.a, RITZ_DEVICE_MEMORY, c.values, c.vectors));
    });
    return o;
}

/* Takes VΛ from AV in column-major, or else the identity from VᵀV. */
__global__ static void subtract(int n, size_t entries, bool is_row_major, const double *values,
                                const double *vectors, double *product)
{
    const size_t e = (size_t)blockIdx.x * blockDim.x + threadIdx.x, i = e % n, column = e / n, j = column % n;
    if (e < entries)
        product[e] -= values ? values[column] * vectors[is_row_major ? (column - j + i) * n + j : e] : i == j;
}

static double norm_of(contest &c, const double *x)
{
    double norm = 0;
    CHECK(cublasDnrm2_64(c.blas, c.entries, x, 1, &norm));
    return norm;
}

/* Over all the matrices together: ‖AV − VΛ‖_F, or ‖VᵀV − I‖_F. */
static double error_of(contest &c, bool is_row_major, bool of_residual)
{
    const int n = c.n;
    const long long size = (long long)n * n;
    CHECK(cublasDgemmStridedBatched(c.blas, is_row_major ? CUBLAS_OP_N : CUBLAS_OP_T,
                                    is_row_major ? CUBLAS_OP_T : CUBLAS_OP_N, n, n, n, &one,
                                    of_residual ? c.a : c.vectors, n, size, c.vectors, n, size, &zero,
                                    c.scratch, n, size, c.count));
    subtract<<<(unsigned)(c.entries / 256 + 1), 256>>>(
        n, c.entries, is_row_major, of_residual ? c.values.data : nullptr, c.vectors, c.scratch);
    return norm_of(c, c.scratch);
}

int main(int count, char **words)
{
    if (count < 6) {
        fprintf(stderr, "usage: %s KIND ORDER COUNT RUNS CONTESTANT...\n", words[0]);
        return 2;
    }
    contest c = {atoi(words[2]), atoi(words[3]), atoi(words[4])};
    ritz_context_options options = ritz_context_defaults();
    options.device = "cuda";
    CHECK(ritz_context_create(&options, &c.context));
    CHECK(cublasCreate(&c.blas));
    CHECK(cusolverDnCreate(&c.solver));
    make_matrices(c, words[1]);
    for (int i = 5; i < count; i++) {
        const outcome o = run(c, words[i]);
        printf("{\"name\": \"%s\", \"seconds\": %.4g, \"sweeps\": %d, \"residual\": %.2e, \"orthogonality\": "
               "%.2e}\n",
               words[i], o.seconds, o.sweeps, error_of(c, o.is_row_major, true) / norm_of(c, c.a),
               error_of(c, o.is_row_major, false) / sqrt((double)c.n * c.count));
        fflush(stdout);
    }
    ritz_context_free(c.context);
    return 0;
}
