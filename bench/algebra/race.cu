/* algebra_race square|triangle|coloured MODEL
 *
 * Times Ritz and cuSPARSE on a model with random values, from arrays on the GPU to arrays on the GPU, checks
 * both answers on the host, and prints one JSON object. Both take their memory from warm pools. */
#include <cuda_runtime.h>
#include <cusparse.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <random>
#include <vector>

#include "ritz.h"

enum { RUNS = 7, SAMPLED_ROWS = 200 };
static const double one = 1, zero = 0;
static const cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
static cusparseHandle_t handle;

static void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "algebra_race: %s\n", message);
        exit(1);
    }
}

static void ok(ritz_status status)
{
    require(status == RITZ_OK, ritz_message());
}
static void ok(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}
static void ok(cusparseStatus_t status)
{
    require(status == CUSPARSE_STATUS_SUCCESS, cusparseGetErrorString(status));
}

/* The median of warm runs. `prepare` is not timed. */
template <typename work, typename setup> static double seconds(work run, setup prepare)
{
    std::vector<double> times;
    for (int k = 0; k <= RUNS; k++) {
        prepare();
        ok(cudaDeviceSynchronize());
        const auto start = std::chrono::steady_clock::now();
        run();
        ok(cudaDeviceSynchronize());
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin() + 1, times.end());
    return times[1 + RUNS / 2];
}

template <typename work> static double seconds(work run)
{
    return seconds(run, [] {});
}

template <typename T> static T *allocate(size_t count)
{
    T *memory = nullptr;
    ok(cudaMallocAsync(&memory, std::max(count, (size_t)1) * sizeof(T), 0));
    return memory;
}

template <typename T> static T *upload(const std::vector<T> &host)
{
    T *memory = allocate<T>(host.size());
    ok(cudaMemcpy(memory, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

template <typename T> static std::vector<T> download(const T *memory, size_t count)
{
    std::vector<T> host(count);
    ok(cudaMemcpy(host.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

static std::vector<double> draw(size_t count)
{
    static std::mt19937_64 engine(1);
    std::vector<double> x(count);
    for (double &value : x)
        value = 0.5 + (double)(engine() >> 11) * 0x1p-54;
    return x;
}

struct host_csr {
    std::vector<int64_t> offsets;
    std::vector<int32_t> indices;
    std::vector<double> values;

    int64_t rows() const
    {
        return (int64_t)offsets.size() - 1;
    }

    std::vector<double> times(const std::vector<double> &x) const
    {
        std::vector<double> y(rows());
        for (int64_t i = 0; i < rows(); i++)
            for (int64_t p = offsets[i]; p < offsets[i + 1]; p++)
                y[i] += values[p] * x[indices[p]];
        return y;
    }
};

static host_csr download(const ritz_csr *a)
{
    const ritz_csr_arrays c = ritz_csr_get_arrays(a);
    return {download(c.offsets, c.rows + 1), download(c.indices, c.entries), download(c.values, c.entries)};
}

/* With the 32-bit offsets that cuSPARSE is fastest on. */
static cusparseSpMatDescr_t describe(const host_csr &a)
{
    cusparseSpMatDescr_t descriptor;
    ok(cusparseCreateCsr(&descriptor, a.rows(), a.rows(), (int64_t)a.values.size(),
                         upload(std::vector<int32_t>(a.offsets.begin(), a.offsets.end())), upload(a.indices),
                         upload(a.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         CUDA_R_64F));
    return descriptor;
}

static double difference(const std::vector<double> &got, const std::vector<double> &wanted)
{
    double worst = 0;
    for (size_t i = 0; i < got.size(); i++) {
        const double error = std::fabs(got[i] - wanted[i]) / std::fmax(std::fabs(wanted[i]), 1e-300);
        worst = std::isnan(error) ? 1 : std::fmax(worst, error);
    }
    return worst;
}

/* Every row through C x = A (A x), where all terms are positive, and some rows entry by entry. */
static double error_of_square(const host_csr &a, const host_csr &c)
{
    for (int64_t i = 0; i < a.rows(); i += 1 + a.rows() / SAMPLED_ROWS) {
        std::map<int32_t, double> row;
        for (int64_t p = a.offsets[i]; p < a.offsets[i + 1]; p++)
            for (int64_t q = a.offsets[a.indices[p]]; q < a.offsets[a.indices[p] + 1]; q++)
                row[a.indices[q]] += a.values[p] * a.values[q];
        int64_t p = c.offsets[i];
        if ((int64_t)row.size() != c.offsets[i + 1] - p)
            return 1;
        for (const auto &[column, value] : row)
            if (c.indices[p] != column || !(std::fabs(c.values[p++] - value) <= 1e-12 * value))
                return 1;
    }
    const std::vector<double> x = draw(a.rows());
    return difference(c.times(x), a.times(a.times(x)));
}

/* The default algorithm, which is the fastest one and the most wasteful of memory. */
struct peer_square {
    int32_t *offsets = nullptr, *indices = nullptr;
    double *values = nullptr;
    int64_t entries = 0;

    void clear()
    {
        for (void *array : {(void *)offsets, (void *)indices, (void *)values})
            if (array)
                ok(cudaFreeAsync(array, 0));
        *this = {};
    }

    bool compute(cusparseSpMatDescr_t a, int64_t n)
    {
        cusparseSpGEMMDescr_t plan;
        cusparseSpMatDescr_t c;
        offsets = allocate<int32_t>(n + 1);
        ok(cusparseSpGEMM_createDescr(&plan));
        ok(cusparseCreateCsr(&c, n, n, 0, offsets, nullptr, nullptr, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        std::vector<void *> buffers;
        bool works = true;
        for (const auto stage : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
            size_t bytes = 0;
            void *buffer = nullptr;
            const auto call = [&] {
                return stage(handle, as_is, as_is, &one, a, a, &zero, c, CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT,
                             plan, &bytes, buffer) == CUSPARSE_STATUS_SUCCESS;
            };
            works = works && call() && cudaMallocAsync(&buffer, bytes + 1, 0) == cudaSuccess && call();
            if (buffer)
                buffers.push_back(buffer);
        }
        if (works) {
            ok(cusparseSpMatGetSize(c, &n, &n, &entries));
            ok(cusparseCsrSetPointers(c, offsets, indices = allocate<int32_t>(entries),
                                      values = allocate<double>(entries)));
            ok(cusparseSpGEMM_copy(handle, as_is, as_is, &one, a, a, &zero, c, CUDA_R_64F,
                                   CUSPARSE_SPGEMM_DEFAULT, plan));
        }
        for (void *buffer : buffers)
            ok(cudaFreeAsync(buffer, 0));
        ok(cusparseSpGEMM_destroyDescr(plan));
        ok(cusparseDestroySpMat(c));
        return works && entries > 0;
    }
};

static void race_square(ritz_csr *a, const host_csr &host)
{
    ritz_csr *c = nullptr;
    const double whole = seconds([&] { ok(ritz_csr_multiply(a, a, &c)); }, [&] { ritz_csr_free(c); });
    const double numeric = seconds([&] { ok(ritz_csr_multiply_numeric(a, a, c)); });
    printf("{\"ritz\": %g, \"numeric\": %g, \"entries\": %lld, \"ritz_error\": %g", whole, numeric,
           (long long)ritz_csr_get_arrays(c).entries, error_of_square(host, download(c)));
    ritz_csr_free(c);
    const cusparseSpMatDescr_t descriptor = describe(host);
    peer_square peer;
    if (peer.compute(descriptor, host.rows())) {
        const double time = seconds([&] { peer.compute(descriptor, host.rows()); }, [&] { peer.clear(); });
        const std::vector<int32_t> offsets = download(peer.offsets, host.rows() + 1);
        const host_csr result = {{offsets.begin(), offsets.end()},
                                 download(peer.indices, peer.entries),
                                 download(peer.values, peer.entries)};
        printf(", \"peer\": %g, \"peer_error\": %g", time, error_of_square(host, result));
    }
    puts("}");
}

static host_csr lower_part(const host_csr &a)
{
    host_csr lower = {{0}, {}, {}};
    for (int64_t i = 0; i < a.rows(); i++) {
        for (int64_t p = a.offsets[i]; p < a.offsets[i + 1] && a.indices[p] <= i; p++) {
            lower.indices.push_back(a.indices[p]);
            lower.values.push_back(a.values[p]);
        }
        lower.offsets.push_back((int64_t)lower.values.size());
    }
    return lower;
}

static void race_triangle(ritz_csr *a, const host_csr &host)
{
    const host_csr lower = lower_part(host);
    const int64_t n = lower.rows();
    const std::vector<double> rhs = draw(n);
    double *b = upload(rhs), *x = allocate<double>(n);
    ritz_triangle *t = nullptr;
    const double analysis =
        seconds([&] { ok(ritz_triangle_create(a, RITZ_LOWER, &t)); }, [&] { ritz_triangle_free(t); });
    const double solve = seconds([&] { ok(ritz_triangle_solve(t, 1, b, x, RITZ_DEVICE_MEMORY)); });
    printf("{\"ritz\": %g, \"ritz_analysis\": %g, \"levels\": %lld, \"ritz_error\": %g", solve, analysis,
           (long long)ritz_triangle_levels(t), difference(lower.times(download(x, n)), rhs));
    ok(cudaMemset(x, 0, n * sizeof *x));
    const cusparseSpMatDescr_t descriptor = describe(lower);
    const cusparseSpSVAlg_t algorithm = CUSPARSE_SPSV_ALG_DEFAULT;
    cusparseFillMode_t part = CUSPARSE_FILL_MODE_LOWER;
    cusparseDnVecDescr_t in, out;
    cusparseSpSVDescr_t plan = nullptr;
    size_t bytes = 0;
    void *buffer = allocate<char>(0);
    ok(cusparseSpMatSetAttribute(descriptor, CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part));
    ok(cusparseCreateDnVec(&in, n, b, CUDA_R_64F));
    ok(cusparseCreateDnVec(&out, n, x, CUDA_R_64F));
    const auto prepare = [&] {
        ok(cudaFreeAsync(buffer, 0));
        ok(cusparseSpSV_createDescr(&plan));
        ok(cusparseSpSV_bufferSize(handle, as_is, &one, descriptor, in, out, CUDA_R_64F, algorithm, plan,
                                   &bytes));
        buffer = allocate<char>(bytes);
    };
    const double peer_analysis = seconds(
        [&] {
            ok(cusparseSpSV_analysis(handle, as_is, &one, descriptor, in, out, CUDA_R_64F, algorithm, plan,
                                     buffer));
        },
        prepare);
    const double peer = seconds([&] {
        ok(cusparseSpSV_solve(handle, as_is, &one, descriptor, in, out, CUDA_R_64F, algorithm, plan));
    });
    printf(", \"peer\": %g, \"peer_analysis\": %g, \"peer_error\": %g}\n", peer, peer_analysis,
           difference(lower.times(download(x, n)), rhs));
}

/* Positive entries, and a diagonal that outweighs the rest of its row. */
static void randomize(ritz_csr *a, host_csr *host)
{
    host->values = draw(host->values.size());
    for (int64_t i = 0; i < host->rows(); i++)
        for (int64_t p = host->offsets[i]; p < host->offsets[i + 1]; p++)
            host->values[p] *=
                host->indices[p] == i ? 2 * (double)(host->offsets[i + 1] - host->offsets[i]) : 1;
    ok(ritz_csr_set_values(a, host->values.data(), RITZ_HOST_MEMORY));
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: algebra_race square|triangle|coloured MODEL");
    const ritz_context_options options = {.device = "cuda"};
    ritz_context *context = nullptr;
    ritz_matrix *model = nullptr;
    ritz_csr *a = nullptr;
    ok(ritz_context_create(&options, &context));
    ok(ritz_matrix_generate(context, argv[2], &model, nullptr));
    ok(ritz_csr_create(context, model, &a));
    cudaMemPool_t pool;
    uint64_t kept = UINT64_MAX;
    ok(cudaDeviceGetDefaultMemPool(&pool, 0));
    ok(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    ok(cusparseCreate(&handle));
    if (strcmp(argv[1], "coloured") == 0) {
        std::vector<int32_t> order(ritz_matrix_rows(model));
        int32_t colours = 0;
        ritz_csr *natural = a;
        ok(ritz_csr_colour(natural, nullptr, order.data(), &colours));
        ok(ritz_csr_reorder(natural, order.data(), &a));
        ritz_csr_free(natural);
    }
    host_csr host = download(a);
    randomize(a, &host);
    (strcmp(argv[1], "square") == 0 ? race_square : race_triangle)(a, host);
    return 0;
}
