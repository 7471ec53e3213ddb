#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/cuda.cuh"

enum { OLDEST_MAJOR = 8 };

message_setter cuda_set_message;

static ritz_status failure(bool out_of_memory, const char *cause, const char *call)
{
    if (out_of_memory)
        cuda_set_message("the GPU is out of memory");
    else
        cuda_set_message("the GPU failed: %s, in %.48s", cause, call);
    return out_of_memory ? RITZ_NO_MEMORY : RITZ_DEVICE_ERROR;
}

ritz_status cuda_check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return RITZ_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    return failure(error == cudaErrorMemoryAllocation, cudaGetErrorString(error), call);
}

ritz_status cuda_check(cublasStatus_t error, const char *call)
{
    return error == CUBLAS_STATUS_SUCCESS
               ? RITZ_OK
               : failure(error == CUBLAS_STATUS_ALLOC_FAILED, cublasGetStatusString(error), call);
}

ritz_status cuda_check(cusolverStatus_t error, const char *call)
{
    if (error == CUSOLVER_STATUS_SUCCESS)
        return RITZ_OK;
    char cause[32];
    snprintf(cause, sizeof cause, "cuSOLVER status %d", (int)error);
    return failure(error == CUSOLVER_STATUS_ALLOC_FAILED, cause, call);
}

static ritz_status select_device(int index)
{
    int count = 0, driver = 0, major = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess) {
        cudaDriverGetVersion(&driver);
        cuda_set_message("no usable GPU: %s",
                         driver ? cudaGetErrorString(error) : "no NVIDIA driver is installed");
        return RITZ_DEVICE_ERROR;
    }
    if (index >= count) {
        cuda_set_message("no usable GPU cuda:%d: this machine has %d, counted from 0", index, count);
        return RITZ_DEVICE_ERROR;
    }
    TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index));
    if (major < OLDEST_MAJOR) {
        cuda_set_message("no usable GPU: cuda:%d has compute capability %d.x, and Ritz needs %d.0", index,
                         major, OLDEST_MAJOR);
        return RITZ_DEVICE_ERROR;
    }
    TRY(cudaSetDevice(index));
    return RITZ_OK;
}

static ritz_status describe(int index, char *text, size_t size, int64_t *free_bytes)
{
    cudaDeviceProp properties;
    size_t unused = 0, total = 0;
    TRY(select_device(index));
    TRY(cudaGetDeviceProperties(&properties, index));
    TRY(cudaMemGetInfo(&unused, &total));
    snprintf(text, size, "%s, compute capability %d.%d, %d multiprocessors, CUDA %d.%d", properties.name,
             properties.major, properties.minor, properties.multiProcessorCount, CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10);
    *free_bytes = (int64_t)unused;
    return RITZ_OK;
}

static void close_device(device *d)
{
    cudaSetDevice(d->index);
    if (d->stream)
        cudaStreamSynchronize(d->stream);
    if (d->solver_parameters)
        cusolverDnDestroyParams(d->solver_parameters);
    if (d->solver)
        cusolverDnDestroy(d->solver);
    if (d->blas)
        cublasDestroy(d->blas);
    cuda_close_memory(d);
    if (d->stream)
        cudaStreamDestroy(d->stream);
    free(d);
}

__global__ static void do_nothing()
{
}

/* A card may lack the machine code, and its driver may be too old for the PTX. */
static ritz_status check_kernels_load(int index)
{
    cudaFuncAttributes attributes;
    const cudaError_t error = cudaFuncGetAttributes(&attributes, do_nothing);
    if (error == cudaSuccess)
        return RITZ_OK;
    cudaGetLastError();
    cuda_set_message("no usable GPU: the kernels do not load on cuda:%d: %s", index,
                     cudaGetErrorString(error));
    return RITZ_DEVICE_ERROR;
}

static ritz_status start(device *d)
{
    TRY(check_kernels_load(d->index));
    TRY(cudaDeviceGetAttribute(&d->multiprocessors, cudaDevAttrMultiProcessorCount, d->index));
    TRY(cudaStreamCreateWithFlags(&d->stream, cudaStreamNonBlocking));
    TRY(cuda_open_memory(d));
    TRY(cublasCreate(&d->blas));
    TRY(cublasSetStream(d->blas, d->stream));
    TRY(cusolverDnCreate(&d->solver));
    TRY(cusolverDnSetStream(d->solver, d->stream));
    TRY(cusolverDnCreateParams(&d->solver_parameters));
    return RITZ_OK;
}

static ritz_status open_device(int index, double most_bytes, device **opened)
{
    TRY(select_device(index));
    device *d = (device *)calloc(1, sizeof *d);
    if (!d) {
        cuda_set_message("out of memory");
        return RITZ_NO_MEMORY;
    }
    d->index = index;
    d->most_bytes = most_bytes;
    const ritz_status status = start(d);
    if (status == RITZ_OK)
        *opened = d;
    else
        close_device(d);
    return status;
}

static ritz_status find_rates(device *d, peak_rates *rates)
{
    int kilohertz = 0, memory_kilohertz = 0, bus_bits = 0, ratio = 0;
    TRY(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, d->index));
    TRY(cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, d->index));
    TRY(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, d->index));
    TRY(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, d->index));
    /* A multiprocessor has 128 lanes of float32, but for the A100's 64. Memory moves on both edges of its
     * clock. */
    rates->single_flops = 2e3 * 128 * kilohertz * d->multiprocessors;
    rates->double_flops = rates->single_flops / ratio;
    rates->bytes = 2e3 * memory_kilohertz * bus_bits / 8;
    return RITZ_OK;
}

static ritz_status synchronize(device *d)
{
    TRY(cudaSetDevice(d->index));
    TRY(cudaDeviceSynchronize());
    return RITZ_OK;
}

/* The runtime's current device is the driver's current context. Going back by cudaSetDevice would start
 * device 0 for a thread that had none. */
template <typename function> static function *driver_function(const char *name)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    return driver ? (function *)dlsym(driver, name) : nullptr;
}

static void *current_gpu()
{
    static auto *const get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    CUcontext current = nullptr;
    return get && get(&current) == CUDA_SUCCESS ? current : nullptr;
}

static void restore_gpu(void *current)
{
    static auto *const set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    if (set && current != current_gpu())
        set((CUcontext)current);
}

static const kernel_table kernels = {
    .version = KERNELS_VERSION,
    .is_host = false,
    .describe = describe,
    .open = open_device,
    .rates = find_rates,
    .close = close_device,
    .synchronize = synchronize,
    .current_gpu = current_gpu,
    .restore_gpu = restore_gpu,
    .available = cuda_available,
    .peak = cuda_peak,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .transfer = &cuda_transfer_kernels,
    .groups = {&cuda_groups, &complex_cuda_groups},
};

extern "C" RITZ_API const kernel_table *ritz_cuda_kernels(message_setter set_message)
{
    static const message_setter first = cuda_set_message = set_message; /* set once, whichever thread comes */
    (void)first;
    return &kernels;
}
