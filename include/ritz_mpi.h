/* Ritz across the ranks of an MPI communicator. Link libritz_mpi in place of libritz; it has all of ritz.h.
 *
 * A context from this header takes only matrices from this header. On it, ritz_eig, ritz_modes, ritz_solve,
 * the ritz_solver calls and ritz_context_free are collective, as are the calls here unless they say
 * otherwise: all ranks make them in the same order, with the same options, and get the same status and
 * message.
 *
 * Each rank holds a block of consecutive rows, which may be empty. Vectors, shapes, right-hand sides and
 * solutions have those rows of the first matrix, and a rank with none still passes pointers that are not
 * null. Sizes, values, labels, held unknowns and coordinates are those of the whole, on every rank. */
#ifndef RITZ_MPI_H
#define RITZ_MPI_H

#include <mpi.h>

#include "ritz.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    RITZ_PARTITION_BLOCKS, /* a solve works on the rows as the ranks hold them */
    RITZ_PARTITION_METIS /* it first deals them out anew, so that less is exchanged, and puts the answer back
                          */
} ritz_partition;

/* How the ranks share the work of a symmetric eigenproblem. */
typedef enum {
    RITZ_SHARE_AUTO,
    RITZ_SHARE_ROWS,  /* never by slices, and a dense problem goes to all ranks even if one GPU could hold it
                       */
    RITZ_SHARE_SLICES /* each takes a part of the spectrum, wherever the request can be cut so */
} ritz_sharing;

typedef struct {
    /* With "auto" or "cuda" the ranks of a machine take its GPUs in turn. With 0 threads they share its
     * cores. */
    ritz_context_options context;
    ritz_partition partition;
    bool through_host; /* give MPI no device memory, even if it says that it is CUDA-aware */
    ritz_sharing sharing;
    uint64_t reserved[7];
} ritz_mpi_options;

RITZ_API ritz_mpi_options ritz_mpi_defaults(void);
/* MPI must be running, at MPI_THREAD_FUNNELED or more, until the context is freed. Null options mean the
 * defaults. The context must outlive its matrices' use. */
RITZ_API ritz_status ritz_mpi_context_create(MPI_Comm communicator, const ritz_mpi_options *options,
                                             ritz_context **context);

/* ---- Square matrices. Indices are those of the whole, and the blocks follow each other in order of rank.
 * ---- */

/* From this rank's `rows`. The order is the sum of those. */
RITZ_API ritz_status ritz_mpi_matrix_from_csr(ritz_context *context, int64_t rows, const int64_t *offsets,
                                              const int32_t *indices, const double *values,
                                              ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_mpi_matrix_from_dense(ritz_context *context, int64_t rows, const double *values,
                                                ritz_memory memory, ritz_matrix **result);

enum { RITZ_BALANCED_ROWS = -1 };

/* Any rank may give any entry, and duplicates are summed. `rows` is how many this rank is to hold, or on all
 * ranks RITZ_BALANCED_ROWS, for blocks with about the same number of entries. */
RITZ_API ritz_status ritz_mpi_matrix_from_coo(ritz_context *context, int64_t order, int64_t rows,
                                              int64_t entries, const int32_t *row_indices,
                                              const int32_t *column_indices, const double *values,
                                              ritz_memory memory, ritz_matrix **result);

/* All ranks call the callback together, with their own rows of x and y, and their number as `order`. */
RITZ_API ritz_status ritz_mpi_matrix_from_callback(ritz_context *context, int64_t rows,
                                                   ritz_apply_callback apply, void *user, ritz_memory memory,
                                                   ritz_matrix **result);

/* As their namesakes in ritz.h, in balanced blocks. Each rank builds its part of a model, and parses its part
 * of a Matrix Market or a .npy file. Rank 0 reads any other file, or a pipe, and deals it out. */
RITZ_API ritz_status ritz_mpi_matrix_generate(ritz_context *context, const char *model, ritz_matrix **result,
                                              ritz_matrix **mass);
RITZ_API ritz_status ritz_mpi_matrix_read(ritz_context *context, const char *path, const char *format,
                                          ritz_matrix **result);

typedef struct {
    int64_t first, count;
} ritz_rows;

/* This rank's. Not collective. Unknowns that only the mass matrix of ritz_modes has follow the last rank's.
 */
RITZ_API ritz_rows ritz_mpi_matrix_rows(const ritz_matrix *a);

/* As ritz_table_write, from each rank's rows and their keys. The headings may be null. */
RITZ_API ritz_status ritz_mpi_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                          const double *values, const ritz_headings *headings,
                                          const char *path);

/* ---- Complex numbers. They serve ritz_eig, and an entry is a pair of doubles as in ritz.h. ---- */

RITZ_API ritz_status ritz_complex_mpi_matrix_from_csr(ritz_context *context, int64_t rows,
                                                      const int64_t *offsets, const int32_t *indices,
                                                      const double *values, ritz_memory memory,
                                                      ritz_matrix **result);
RITZ_API ritz_status ritz_complex_mpi_matrix_from_dense(ritz_context *context, int64_t rows,
                                                        const double *values, ritz_memory memory,
                                                        ritz_matrix **result);
RITZ_API ritz_status ritz_complex_mpi_matrix_from_coo(ritz_context *context, int64_t order, int64_t rows,
                                                      int64_t entries, const int32_t *row_indices,
                                                      const int32_t *column_indices, const double *values,
                                                      ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_complex_mpi_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                                  const double *values, const ritz_headings *headings,
                                                  const char *path);

/* ---- What was exchanged ---- */

typedef struct {
    int64_t reductions, reduction_bytes;
    int64_t products, messages,
        message_bytes; /* the products with a halo, and what was sent for them or for slices */
} ritz_traffic;

/* By this rank in the context's latest solve, outside MUMPS, ELPA and hypre. Not collective. */
RITZ_API ritz_traffic ritz_mpi_traffic(const ritz_context *context);

#ifdef __cplusplus
}
#endif

#endif
