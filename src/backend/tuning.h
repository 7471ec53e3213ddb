/* All that differs between devices above the kernels: what each is good at, and how fast it is. Only the
 * ratios of the rates matter, and only to a factor of two. */
#ifndef RITZ_BACKEND_TUNING_H
#define RITZ_BACKEND_TUNING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* ---- Rates ---- */
    bool grows_with_threads; /* the next three are those of one thread */
    double flops_a_second, single_flops_a_second, bytes_a_second;
    double bus_bytes_a_second;                        /* from the host; 0 if it has no memory of its own */
    double product_latency, product_seconds_an_entry; /* of one iteration of a linear solver */
    double small_eigen_linear, small_eigen_cubic;     /* a projected problem of order m, in flops of a GEMM */
    double flops_an_ordered_edge; /* what it factorizes while METIS works through one edge */
    double gram_panel_flops;      /* about a second's worth */
    int64_t busy_threads;         /* how many independent chains of arithmetic keep it busy */

    /* ---- Sizes of work ---- */
    int64_t chunk_entries; /* of a block that is worked on at once */
    int widest_chunk;
    int64_t rotation_rows, span_rotation_rows,
        cached_rows; /* of a panel of a basis, of a span, and of points */
    int cholesky_panel;
    int largest_batched_order; /* of matrices that Jacobi solves side by side */
    int cached_dense_order;    /* up to which a reduction in one stage runs in the cache */
    int least_two_stage_order; /* from which on the two-stage solver beats the library */

    /* ---- Eigensolvers ---- */
    int lanczos_width;                     /* of a block for up to 8 values, where products are cheap */
    int plain_values, plain_stored_values; /* the most for plain Lanczos: of a callback, and of a matrix */
    int polynomial_width;                  /* the least for over 16 values of a polynomial */
    int long_basis_blocks;                 /* beyond the wanted vectors, for many values of an inverse */
    int filter_granule, filter_chunk;
    int slice_values;
    double sliced_share;         /* of the modes of a structure, up to which slices beat a dense solver */
    bool filters_dense_matrices; /* in low precision, faster than it factorizes them or iterates on them */

    /* ---- Factorization ---- */
    int small_front, largest_small_front; /* fronts are merged up to a size between these */
    double wave_entries;                  /* of one wave of fronts */
    int wave_attempts;                    /* with a third of that each time, where memory is short */
    int wide_front_pivots;                /* from which on the steps within a front are grouped for BLAS */
    int solve_tile_entries, tallest_solve_tile; /* of a part of a panel that a solve takes at once */
    double library_update_flops; /* from which on a front's update is a call of BLAS of its own */

    /* ---- Sparse kernels ---- */
    bool has_warps; /* so it gains from grids, row groups and streams of items, and suffers from long rows */
    int slice_height;       /* of SELL */
    int hot_bytes;          /* of the most used entries of x that stay in its cache; 0 ranks them all */
    double survey_bytes;    /* that it could have moved while the host waits for a survey */
    int64_t launch_entries; /* below which a product costs just its launch */
    int level_entries;      /* in each level of a triangular solve, below which one thread is faster */

    /* ---- Order of work ---- */
    bool keeps_freed_memory; /* so that taking it again is free */
    bool queues_work;        /* the host runs ahead of it */
    bool suits_chains;       /* of dependent steps, as in a greedy aggregation or a deep triangular solve */
} tuning;

extern const tuning cpu_tuning, cuda_tuning;

/* That of an H100, with the rates of another card. Those are its peaks, and one that is not known is 0. */
tuning tuning_of_gpu(double double_flops, double single_flops, double bytes);

typedef struct {
    const tuning *tuning;
    int threads, ranks; /* no ranks in one process */
} machine;

double machine_flops_rate(machine m);
double machine_bytes_rate(machine m);

#endif
