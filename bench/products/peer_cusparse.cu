/* cuSPARSE's generic API, with 32-bit indices and its preprocessing; and the naive kernel. */
#include <cusparse.h>

#include <algorithm>
#include <vector>

#include "peer.h"

enum storage { NAIVE, CSR, SELL, BSR };
enum { SLICE = 32 };

static const struct variant {
    const char *name;
    storage format;
    bool for_blocks;
    int algorithm;
} variants[] = {{"naive", NAIVE},
                {"cuSPARSE CSR 1", CSR, false, CUSPARSE_SPMV_CSR_ALG1},
                {"cuSPARSE CSR 2", CSR, false, CUSPARSE_SPMV_CSR_ALG2},
                {"cuSPARSE SELL", SELL, false, CUSPARSE_SPMV_SELL_ALG1},
                {"cuSPARSE BSR", BSR, false, CUSPARSE_SPMV_ALG_DEFAULT},
                {"cuSPARSE CSR 2", CSR, true, CUSPARSE_SPMM_CSR_ALG2},
                {"cuSPARSE CSR 3", CSR, true, CUSPARSE_SPMM_CSR_ALG3},
                {"cuSPARSE BSR", BSR, true, CUSPARSE_SPMM_ALG_DEFAULT},
                {}};

const bool peer_is_on_gpu = true;

static const double one = 1, zero = 0;
static const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
static const cusparseIndexType_t index32 = CUSPARSE_INDEX_32I;
static cusparseHandle_t handle;

static struct {
    contest c;
    variant how;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t xs, ys;
    void *buffer;
    std::vector<void *> arrays;
} held;

const char *peer_variant_name(int variant)
{
    return variants[variant].name;
}

template <typename T> static void *to_device(const std::vector<T> &host)
{
    void *memory = nullptr;
    cudaMalloc(&memory, host.size() * sizeof(T));
    cudaMemcpy(memory, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    held.arrays.push_back(memory);
    return memory;
}

static void *narrow_offsets(const int64_t *on_device, int64_t rows)
{
    std::vector<int64_t> offsets(rows + 1);
    cudaMemcpy(offsets.data(), on_device, offsets.size() * sizeof(int64_t), cudaMemcpyDeviceToHost);
    return to_device(std::vector<int32_t>(offsets.begin(), offsets.end()));
}

/* Padding has the index −1. A matrix that it would double is left to the other formats. */
static bool create_slices(const csr_view &a)
{
    std::vector<int32_t> starts = {0};
    for (int64_t first = 0; first < a.rows; first += SLICE) {
        int64_t longest = 0;
        for (int64_t i = first; i < std::min(first + SLICE, a.rows); i++)
            longest = std::max(longest, a.offsets[i + 1] - a.offsets[i]);
        if (starts.back() + longest * SLICE > std::min<int64_t>(2 * a.entries, INT32_MAX))
            return false;
        starts.push_back((int32_t)(starts.back() + longest * SLICE));
    }
    std::vector<int32_t> indices(starts.back(), -1);
    std::vector<double> values(starts.back());
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t p = a.offsets[i], place = starts[i / SLICE] + i % SLICE; p < a.offsets[i + 1];
             p++, place += SLICE) {
            indices[place] = a.indices[p];
            values[place] = a.values[p];
        }
    }
    return !cusparseCreateSlicedEll(&held.a, a.rows, a.columns, a.entries, starts.back(), SLICE,
                                    to_device(starts), to_device(indices), to_device(values), index32,
                                    index32, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
}

static bool create_matrix(const contest &c)
{
    const csr_view &a = c.device;
    const row_layout &b = c.blocks;
    if (held.how.format == SELL)
        return create_slices(c.host);
    if (held.how.format == BSR)
        return b.size > 1 &&
               !cusparseCreateBsr(&held.a, b.count, b.count, b.blocks, b.size, b.size,
                                  narrow_offsets(b.offsets, b.count), b.indices, b.values, index32, index32,
                                  CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F, CUSPARSE_ORDER_ROW);
    return !cusparseCreateCsr(&held.a, a.rows, a.columns, a.entries, narrow_offsets(a.offsets, a.rows),
                              (void *)a.indices, (void *)a.values, index32, index32, CUSPARSE_INDEX_BASE_ZERO,
                              CUDA_R_64F);
}

/* Sizing, preprocessing and multiplying differ only in their last argument. All return 0 for success. */
template <typename V, typename M, typename L> static bool call(V for_vector, M for_block, L last)
{
    return !(held.how.for_blocks ? for_block(handle, plain, plain, &one, held.a, held.xs, &zero, held.ys,
                                             CUDA_R_64F, (cusparseSpMMAlg_t)held.how.algorithm, last)
                                 : for_vector(handle, plain, &one, held.a, held.x, &zero, held.y, CUDA_R_64F,
                                              (cusparseSpMVAlg_t)held.how.algorithm, last));
}

bool peer_prepare(const contest *c, int variant)
{
    const int64_t n = c->host.rows;
    held.c = *c;
    held.how = variants[variant];
    if (held.how.for_blocks != (c->width > 1))
        return false;
    if (held.how.format == NAIVE)
        return true;
    size_t bytes = 0;
    if ((!handle && cusparseCreate(&handle)) || !create_matrix(*c) ||
        cusparseCreateDnVec(&held.x, n, (void *)c->x, CUDA_R_64F) ||
        cusparseCreateDnVec(&held.y, n, c->y, CUDA_R_64F) ||
        cusparseCreateDnMat(&held.xs, n, c->width, c->width, (void *)c->x, CUDA_R_64F, CUSPARSE_ORDER_ROW) ||
        cusparseCreateDnMat(&held.ys, n, c->width, c->width, c->y, CUDA_R_64F, CUSPARSE_ORDER_ROW) ||
        !call(cusparseSpMV_bufferSize, cusparseSpMM_bufferSize, &bytes) ||
        cudaMalloc(&held.buffer, bytes + 1))
        return false;
    call(cusparseSpMV_preprocess, cusparseSpMM_preprocess, held.buffer); /* not every algorithm has any */
    return peer_multiply() && !cudaDeviceSynchronize();
}

bool peer_multiply(void)
{
    if (held.how.format == NAIVE)
        return spmv_naive(&held.c.device, held.c.x, held.c.y);
    return call(cusparseSpMV, cusparseSpMM, held.buffer);
}

void peer_release(void)
{
    if (held.a)
        cusparseDestroySpMat(held.a);
    for (const cusparseDnVecDescr_t vector : {held.x, held.y})
        if (vector)
            cusparseDestroyDnVec(vector);
    for (const cusparseDnMatDescr_t block : {held.xs, held.ys})
        if (block)
            cusparseDestroyDnMat(block);
    for (void *array : held.arrays)
        cudaFree(array);
    cudaFree(held.buffer);
    held = {};
}
