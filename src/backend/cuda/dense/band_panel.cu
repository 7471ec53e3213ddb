/* Householder QR of a tall panel in one launch. Each block holds a run of rows, with a lane for each column.
 * The products of one column with all the others give its reflector, its effect and its column of T, so each
 * column takes one sum across the blocks. */
#include <algorithm>

#include "backend/cuda/dense/band.cuh"
#include "backend/cuda/dense/messages.cuh"

enum {
    WARPS = 16,
    SLOTS_A_WARP = 8,
    MOST_BLOCKS = WARPS * SLOTS_A_WARP,
    PADDED = BAND + 1,
    ROWS_AT_ONCE = 4,
    FEWEST_ROWS = ROWS_AT_ONCE * WARPS,
    LONE_BLOCK_ROWS = REAL_OR_COMPLEX(256, 120), /* take less time than a trip through L2 */
    MOST_STAGED_ROWS =
        REAL_OR_COMPLEX(300, 120) /* with the rest, within the 99 KB that every supported GPU gives a block */
};

struct panel_task {
    view panel, r, vt;
    int rows_each;
    message *slots; /* two sets that take turns, each with a row for each block and one for the pivot row */
};

struct panel_sums {
    scalar own[WARPS][BAND], all[WARPS][BAND];
    scalar pivot_row[BAND];
    scalar gram[BAND][BAND];
};

__device__ static scalar sum_of_shares(const scalar (&shares)[WARPS][BAND], int lane)
{
    scalar sums[4] = {};
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        sums[w % 4] += shares[w][lane];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Also brings row j to every block. */
__device__ static scalar sum_across_blocks(const panel_task &t, panel_sums &sums, view x, int j, scalar share)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, blocks = gridDim.x;
    message *slots = t.slots + j % 2 * (blocks + 1) * BAND + lane;
    sums.own[warp][lane] = share;
    __syncthreads();
    if (blocks == 1) {
        const scalar sum = sum_of_shares(sums.own, lane);
        if (warp == 0)
            sums.pivot_row[lane] = *view_at(x, j, lane);
        __syncthreads();
        return sum;
    }
    if (warp == 0)
        send_message(slots + blockIdx.x * BAND, sum_of_shares(sums.own, lane), j + 1);
    if (warp == 1 && blockIdx.x == 0)
        send_message(slots + blocks * BAND, *view_at(x, j, lane), j + 1);
    const message *awaited[SLOTS_A_WARP + 1];
    scalar numbers[SLOTS_A_WARP + 1], sum = 0;
#pragma unroll
    for (int k = 0; k < SLOTS_A_WARP; k++)
        awaited[k] = warp + k * WARPS < blocks ? slots + (warp + k * WARPS) * BAND : nullptr;
    awaited[SLOTS_A_WARP] = warp == WARPS - 1 ? slots + blocks * BAND : nullptr;
    receive(awaited, j + 1, numbers);
#pragma unroll
    for (int k = 0; k < SLOTS_A_WARP; k++)
        sum += numbers[k];
    sums.all[warp][lane] = sum;
    if (warp == WARPS - 1)
        sums.pivot_row[lane] = numbers[SLOTS_A_WARP];
    __syncthreads();
    return sum_of_shares(sums.all, lane);
}

/* Returns this warp's share of the products with the next column. Rows go a few at a time, to overlap their
 * shuffles. */
__device__ static scalar reflect_column(const panel_task &t, panel_sums &sums, view x, int j, scalar product)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, rows = (int)x.rows;
    const int pivot = blockIdx.x == 0 ? j : -1;
    const reflector h = reflector_for(scalar_real(from_lane(product, j)), sums.pivot_row[j]);
    const scalar along = h.scale * (product - scalar_conj(h.image) * sums.pivot_row[lane]);
    if (warp == 0 && lane < j)
        sums.gram[lane][j] = scalar_conj(along);
    if (warp == 1 && lane >= j && pivot == j)
        *view_at(t.r, lane, j) = scalar_conj(
            lane == j ? h.image : sums.pivot_row[lane] - h.scale * (sums.pivot_row[j] - h.image) * along);
    scalar share = 0;
    for (int first = warp; first < rows; first += ROWS_AT_ONCE * WARPS) {
        scalar entries[ROWS_AT_ONCE];
#pragma unroll
        for (int k = 0, i = first; k < ROWS_AT_ONCE; k++, i += WARPS)
            entries[k] = i >= pivot && i < rows ? *view_at(x, i, lane) : 0;
#pragma unroll
        for (int k = 0, i = first; k < ROWS_AT_ONCE; k++, i += WARPS) {
            const scalar v = h.scale * (from_lane(entries[k], j) - (i == pivot ? h.image : 0));
            const scalar entry = lane < j     ? entries[k]
                                 : lane == j  ? v
                                 : i == pivot ? 0
                                              : entries[k] - v * along;
            if (i >= pivot && i < rows)
                *view_at(x, i, lane) = entry;
            share += scalar_conj(from_lane(entry, (j + 1) % BAND)) * entry;
        }
    }
    return share;
}

/* T⁻¹ is I plus the upper triangle of VᵀV, so a row of V T follows by substitution. Without `volatile` the
 * compiler would try to keep all of VᵀV in registers. */
__device__ static void multiply_by_t(const panel_sums &sums, const scalar *v, scalar *vt)
{
    scalar row[BAND];
#pragma unroll
    for (int j = 0; j < BAND; j++)
        row[j] = v[j];
#pragma unroll
    for (int k = 0; k < BAND; k++) {
        vt[k] = row[k];
#pragma unroll
        for (int j = k + 1; j < BAND; j++) {
            const volatile double *parts = (const volatile double *)&sums.gram[k][j];
            row[j] -= row[k] * REAL_OR_COMPLEX(parts[0], scalar_of(parts[0], parts[1]));
        }
    }
}

template <bool STAGED> __global__ static void __launch_bounds__(WARPS *WARP, 1) reflect_panel(panel_task t)
{
    extern __shared__ scalar staged_rows[];
    __shared__ panel_sums sums;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, first = blockIdx.x * t.rows_each;
    const view own = {view_at(t.panel, first, 0), min(t.rows_each, (int)t.panel.rows - first), BAND,
                      t.panel.stride};
    const view x = STAGED ? view{staged_rows, own.rows, BAND, PADDED} : own;
    for (int j = warp; j < BAND; j += WARPS)
        sums.gram[j][lane] = 0;
#pragma unroll 4
    for (int i = warp; STAGED && i < x.rows; i += WARPS)
        *view_at(x, i, lane) = scalar_from(__ldcg((const scalar_word *)view_at(own, i, lane)));
    scalar share = 0;
    for (int i = warp; i < x.rows; i += WARPS)
        share += scalar_conj(from_lane(*view_at(x, i, lane), 0)) * *view_at(x, i, lane);
    for (int j = 0; j < t.r.columns; j++)
        share = reflect_column(t, sums, x, j, sum_across_blocks(t, sums, x, j, share));
    __syncthreads();
    for (int i = warp; STAGED && i < x.rows; i += WARPS)
        *view_at(own, i, lane) = *view_at(x, i, lane);
    for (int i = threadIdx.x; i < x.rows; i += blockDim.x)
        multiply_by_t(sums, view_at(x, i, 0), view_at(t.vt, first + i, 0));
}

ritz_status cuda_reflect_panel(device *d, view panel, view r, view vt)
{
    /* A block spends about as long on another block's messages as on one of its own rows. */
    const int64_t wanted =
        std::max((int64_t)sqrt(0.75 * panel.rows), groups_of(panel.rows, MOST_STAGED_ROWS));
    const int64_t allowed = std::clamp<int64_t>(wanted, 1, std::min<int>(MOST_BLOCKS, d->multiprocessors));
    const int rows_each =
        (int)(panel.rows <= LONE_BLOCK_ROWS ? panel.rows
                                            : std::max<int64_t>(FEWEST_ROWS, groups_of(panel.rows, allowed)));
    const int blocks = (int)groups_of(panel.rows, rows_each);
    workspace slots = {d};
    if (blocks > 1)
        TRY(create_slots(d, 2 * (blocks + 1) * BAND, &slots));
    const panel_task t = {panel, r, vt, rows_each, (message *)slots.memory};
    if (rows_each > MOST_STAGED_ROWS)
        return launch_together(d, reflect_panel<false>, blocks, WARPS * WARP, 0, t);
    TRY(cudaFuncSetAttribute(reflect_panel<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             MOST_STAGED_ROWS * PADDED * sizeof(scalar)));
    return launch_together(d, reflect_panel<true>, blocks, WARPS * WARP, rows_each * PADDED * sizeof(scalar),
                           t);
}
