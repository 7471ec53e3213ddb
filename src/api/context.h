#ifndef RITZ_API_CONTEXT_H
#define RITZ_API_CONTEXT_H

#include <pthread.h>
#include <sys/types.h>

#include "backend/backend.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "linear/solver.h"
#include "matrix/assemble.h"

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA } device_choice;

/* A linear system as it is laid out across ranks, which need not be as the user's rows are. */
typedef struct arrangement {
    bool moves_rows; /* so it takes only host memory */
    ritz_status (*solve)(struct arrangement *r, linear_solver *solver, const linear_request *request,
                         ritz_solve_result **result);
    ritz_status (*update)(struct arrangement *r, linear_solver *solver, const matrix *a);
} arrangement;

/* What src/mpi puts between a checked request and the solvers. */
typedef struct {
    ritz_status (*eig)(ritz_context *context, const matrix *a, const matrix *mass,
                       const ritz_eig_options *options, ritz_eig_result **result);
    /* Replaces the matrix and the options by those that the solver is to take. */
    ritz_status (*arrange)(ritz_context *context, scope *s, const matrix **a, ritz_solve_options *options,
                           arrangement **made);
} collective_calls;

struct ritz_context {
    team *team; /* null, as is the next, unless it spans ranks */
    const collective_calls *collective;
    device_choice choice;
    int gpu_index, threads;
    bool takes_turns; /* the index counts round the machine's GPUs */
    profile profile;
    backend cpu;
    backend *gpu; /* once it has been opened */
    scope *gpu_memory;
    double most_bytes;
    struct {
        pthread_t thread;
        pid_t process; /* that it runs in, or 0 */
        backend *opened;
    } start; /* of the GPU, in the background */
    scope owned, team_memory;
};

/* Applies the context's thread count to the end of the enclosing block, and then leaves the caller's threads
 * and current GPU as they were. */
#define ENTER_LIBRARY(context)                                                                               \
    KEEP_CURRENT_GPU();                                                                                      \
    WITH_THREADS((context)->threads)

#define REQUIRE(argument)                                                                                    \
    do {                                                                                                     \
        if (!(argument))                                                                                     \
            return FAIL(RITZ_BAD_INPUT, "%s: `%s` is null", __func__, #argument);                            \
    } while (0)

/* For WITH_THREADS_FOR: so many passes over a matrix and some vectors. A callback may have a use for all
 * threads itself. */
static inline double context_work(const matrix *a, double passes)
{
    return matrix_has_entries(a) && !a->share ? passes * ((double)matrix_entries(a) + 4 * (double)a->rows)
                                              : INFINITY;
}

/* Refuses options that a later release has added. */
#define CHECK_RESERVED(options) context_check_reserved((options).reserved, LENGTH((options).reserved))
ritz_status context_check_reserved(const uint64_t *reserved, int count);

/* As ritz_context_create. Unless the options name a GPU it takes that of its turn, counted round the
 * machine's. */
ritz_status context_create(const ritz_context_options *options, int turn, ritz_context **context);

/* The matrix takes over the scope that it was built in. */
static inline ritz_status context_hand_over(scope *s, matrix *a, ritz_matrix **result)
{
    a->owned = scope_move(s);
    *result = a;
    return RITZ_OK;
}

/* Copies a user's entries to the host, and checks their range. */
ritz_status context_copy_entries(scope *s, ritz_context *context, const triplets *given, ritz_memory memory,
                                 triplets *t);
/* For an array that is to be written. The headings may be null. */
ritz_status context_check_table(const matrix *array, const ritz_headings *headings);

/* Opens the GPU on first use, and makes it the calling thread's device. */
ritz_status context_gpu(ritz_context *context, backend **gpu);

/* The backend whose memory that is. */
ritz_status context_backend(ritz_context *context, ritz_memory memory, backend **b);

/* Whether a matrix, which may be null, can be worked on only on the GPU. */
bool context_needs_gpu(const matrix *a);

/* Replaces a real matrix that has entries by a complex one on the host. It leaves any other, and null. */
ritz_status context_promote(scope *s, const matrix **a);
/* Refuses a complex matrix, for a job that takes only real ones. `job` is the subject of "takes". */
ritz_status context_check_real(const matrix *a, const char *job);
/* Refuses a matrix unless it is spread over the context's ranks, if it has any, and otherwise whole. Null
 * passes. */
ritz_status context_check_matrix(const ritz_context *context, const matrix *a);

/* Solves a checked request on the device that suits it. For shared matrices it starts and ends a stage of
 * their team. */
typedef enum {
    ROAD_USUAL,
    ROAD_SLICES,
    ROAD_FORCED_SLICES
} eig_road; /* the last two as eigen_solve_by_slices */
ritz_status context_eig_by(ritz_context *context, eig_road road, const matrix *a, const matrix *mass,
                           const ritz_eig_options *options, ritz_eig_result **result);
ritz_status context_eig(ritz_context *context, const matrix *a, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result);

#endif
