/* The fixed baseline: one rotation for each pair of rows, straight in device memory, and three launches a
 * round.
 */
#include <float.h>

#include "plain.cuh"

enum { THREADS = 256, MOST_SWEEPS = 100 };

struct rotation {
    int p, q;
    double cosine, sine;
};

/* The circle method. With an odd order, one row rests in each round. */
__global__ static void find_rotations(int n, int round, const double *a, rotation *rotations, int *turned)
{
    const int k = blockIdx.x * blockDim.x + threadIdx.x, circle = (n - 1) | 1;
    if (k >= (n + 1) / 2)
        return;
    const int p = (round + k) % circle, q = k == 0 ? circle : (round + circle - k) % circle;
    rotations[k] = {p, q, 1, 0};
    if (q == n)
        return;
    const double first = a[(size_t)p * n + p], second = a[(size_t)q * n + q], entry = a[(size_t)p * n + q];
    if (fabs(entry) <= DBL_EPSILON * sqrt(fabs(first)) * sqrt(fabs(second)))
        return;
    const double half_gap = (second - first) / 2;
    const double tangent = entry / (half_gap + copysign(hypot(half_gap, entry), half_gap));
    const double cosine = rsqrt(1 + tangent * tangent);
    rotations[k] = {p, q, cosine, tangent * cosine};
    *turned = 1;
}

__device__ static void turn(rotation r, double &x, double &y)
{
    const double first = x, second = y;
    x = r.cosine * first - r.sine * second;
    y = r.sine * first + r.cosine * second;
}

__global__ static void turn_rows(int n, const rotation *rotations, double *a, double *vectors)
{
    const rotation r = rotations[blockIdx.y];
    const size_t j = blockIdx.x * blockDim.x + threadIdx.x, p = (size_t)r.p * n, q = (size_t)r.q * n;
    if (j >= n || r.sine == 0)
        return;
    turn(r, a[p + j], a[q + j]);
    turn(r, vectors[p + j], vectors[q + j]);
}

__global__ static void turn_columns(int n, const rotation *rotations, double *a)
{
    const int k = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y;
    if (k >= (n + 1) / 2 || rotations[k].sine == 0)
        return;
    const rotation r = rotations[k];
    double *row = a + (size_t)i * n;
    turn(r, row[r.p], row[r.q]);
    if (i == r.p || i == r.q)
        row[r.p + r.q - i] = 0;
}

__global__ static void set_ones(int n, double *vectors)
{
    vectors[(size_t)blockIdx.x * (n + 1)] = 1;
}

int plain_jacobi(int n, double *a, double *values, double *vectors)
{
    const int pairs = (n + 1) / 2, pair_blocks = (pairs + THREADS - 1) / THREADS;
    rotation *rotations = nullptr;
    int *turned = nullptr, sweeps = 0;
    cudaMalloc(&rotations, pairs * sizeof *rotations);
    cudaMalloc(&turned, sizeof *turned);
    cudaMemset(vectors, 0, sizeof(double) * n * n);
    set_ones<<<n, 1>>>(n, vectors);
    for (int any = 1; any && sweeps < MOST_SWEEPS; sweeps++) {
        cudaMemset(turned, 0, sizeof *turned);
        for (int round = 0; round < 2 * pairs - 1; round++) {
            find_rotations<<<pair_blocks, THREADS>>>(n, round, a, rotations, turned);
            turn_rows<<<dim3((n + THREADS - 1) / THREADS, pairs), THREADS>>>(n, rotations, a, vectors);
            turn_columns<<<dim3(pair_blocks, n), THREADS>>>(n, rotations, a);
        }
        cudaMemcpy(&any, turned, sizeof any, cudaMemcpyDeviceToHost);
    }
    cudaMemcpy2D(values, sizeof *a, a, (n + 1) * sizeof *a, sizeof *a, n, cudaMemcpyDeviceToDevice);
    cudaFree(rotations);
    cudaFree(turned);
    return sweeps;
}
