#include "backend/tuning.h"

#include <limits.h>
#include <math.h>

#include "base/arithmetic.h"

#include "backend/kernels/layout.h"

/* One recent x86 core. */
const tuning cpu_tuning = {
    .grows_with_threads = true,
    .flops_a_second = 2.5e10,
    .single_flops_a_second = 2.5e10,
    .bytes_a_second = 1.2e10,
    .product_latency = 1e-6,
    .product_seconds_an_entry = 2e-9,
    .small_eigen_cubic = 10,
    .flops_an_ordered_edge = 4e3,
    .gram_panel_flops = 4e10,
    .chunk_entries = 1 << 20,
    .widest_chunk = 32,
    .rotation_rows = 1 << 13,
    .span_rotation_rows = 1 << 13,
    .cached_rows = 4096,
    .cholesky_panel = 256,
    .largest_batched_order = 12,
    .cached_dense_order = 2000,
    .least_two_stage_order = INT_MAX,
    .lanczos_width = 2,
    .plain_values = 128,
    .plain_stored_values = 128,
    .long_basis_blocks = 16,
    .filter_granule = 16,
    .filter_chunk = 32,
    .slice_values = 200,
    .sliced_share = 0.4,
    .small_front = 16,
    .largest_small_front = 16,
    .wave_entries = 2e6,
    .wave_attempts = 1,
    .wide_front_pivots = INT_MAX,
    .solve_tile_entries = 32768,
    .tallest_solve_tile = 384,
    .library_update_flops = INFINITY,
    .slice_height = HOST_SLICE,
    .level_entries = 8192,
    .suits_chains = true,
};

/* An H100. */
const tuning cuda_tuning = {
    .flops_a_second = 1.5e13,
    .single_flops_a_second = 1.5e13,
    .bytes_a_second = 2.5e12,
    .bus_bytes_a_second = 2.5e10,
    .product_latency = 5e-5,
    .product_seconds_an_entry = 3e-11,
    .small_eigen_linear = 2e8,
    .flops_an_ordered_edge = 1e6,
    .gram_panel_flops = 4e13,
    .busy_threads = 60000,
    .chunk_entries = 1 << 25,
    .widest_chunk = 512,
    .rotation_rows = 1 << 17,
    .span_rotation_rows = 1 << 18,
    .cached_rows = INT64_MAX,
    .cholesky_panel = 1536,
    .largest_batched_order = 64,
    .least_two_stage_order = 128,
    .lanczos_width = 4,
    .plain_values = 32,
    .plain_stored_values = 8,
    .polynomial_width = 16,
    .long_basis_blocks = 20,
    .filter_granule = 32,
    .filter_chunk = 128,
    .slice_values = 400,
    .filters_dense_matrices = true,
    .small_front = 32,
    .largest_small_front = 256,
    .wave_entries = 2e10,
    .wave_attempts = 7,
    .wide_front_pivots = 512,
    .solve_tile_entries = 16384,
    .tallest_solve_tile = 128,
    .library_update_flops = 1e9,
    .has_warps = true,
    .slice_height = DEVICE_SLICE,
    .hot_bytes = 24 << 20,
    .survey_bytes = 1e9,
    .launch_entries = FILLS_A_GPU,
    .keeps_freed_memory = true,
    .queues_work = true,
};

static double share_of(double rate, double of_h100)
{
    return isnormal(rate) ? rate / of_h100 : 1;
}

tuning tuning_of_gpu(double double_flops, double single_flops, double bytes)
{
    tuning t = cuda_tuning;
    double *const in_flops[] = {&t.flops_a_second, &t.small_eigen_linear, &t.flops_an_ordered_edge,
                                &t.gram_panel_flops};
    for (int i = 0; i < LENGTH(in_flops); i++)
        *in_flops[i] *= share_of(double_flops, 3.345e13);
    t.single_flops_a_second *= share_of(single_flops, 6.69e13);
    t.bytes_a_second *= share_of(bytes, 3.35e12);
    t.product_seconds_an_entry /= share_of(bytes, 3.35e12);
    return t;
}

double machine_flops_rate(machine m)
{
    return (double)most(m.ranks, 1) * m.tuning->flops_a_second *
           (m.tuning->grows_with_threads ? m.threads : 1);
}

double machine_bytes_rate(machine m)
{
    return (double)most(m.ranks, 1) * m.tuning->bytes_a_second *
           (m.tuning->grows_with_threads ? sqrt(m.threads) : 1);
}
