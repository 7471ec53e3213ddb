#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/random.h"
#include "mpi/collective.h"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

static const collective_calls calls = {collective_eig, collective_arrange};

ritz_mpi_options ritz_mpi_defaults(void)
{
    return (ritz_mpi_options){.context = ritz_context_defaults()};
}

static bool is_cuda_aware(void)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

/* Finds this rank's place among those of its machine, and how many cores they may use between them. */
static ritz_status survey_machine(ranks *r, int *place, int *cores)
{
    MPI_Comm neighbours = MPI_COMM_NULL;
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    TRY_MPI(MPI_Comm_split_type(r->control, MPI_COMM_TYPE_SHARED, r->team.rank, MPI_INFO_NULL, &neighbours));
    TRY_MPI(MPI_Comm_rank(neighbours, place));
    TRY_MPI(MPI_Comm_size(neighbours, &r->team.machine_size));
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, neighbours));
    *cores = CPU_COUNT(&allowed);
    return ranks_check_call(MPI_Comm_free(&neighbours));
}

/* Every rank takes its decisions from the same sums. They come out the same if the arithmetic on them does.
 */
static ritz_status check_same_arithmetic(ritz_context *context, ranks *r)
{
    ritz_device cpu;
    uint64_t hash = context->choice;
    TRY(ritz_device_describe(context, 0, &cpu));
    for (const char *c = cpu.description; *c; c++)
        hash = random_mix(hash + (unsigned char)*c);
    double extremes[] = {(double)(hash >> 12), -(double)(hash >> 12)};
    TRY(team_max(&r->team, extremes, 2));
    if (extremes[0] != -extremes[1])
        return FAIL(RITZ_BAD_INPUT,
                    "the ranks differ in their kind of device or their CPU kernels, and would round "
                    "differently; rank %d has %s",
                    r->team.rank, cpu.description);
    return RITZ_OK;
}

static ritz_status create(ranks *r, ritz_mpi_options o, ritz_context **context)
{
    int place = 0, cores = 0;
    TRY(survey_machine(r, &place, &cores));
    TRY(CHECK_RESERVED(o));
    if ((unsigned)o.partition > RITZ_PARTITION_METIS)
        return FAIL(RITZ_BAD_INPUT, "`partition` is none of its constants");
    if ((unsigned)o.sharing > RITZ_SHARE_SLICES)
        return FAIL(RITZ_BAD_INPUT, "`sharing` is none of its constants");
    const int64_t offered = getenv("OMP_NUM_THREADS") ? INT32_MAX : most(1, cores / r->team.machine_size);
    double threads =
        o.context.threads != 0 ? o.context.threads : (double)least(offered, omp_get_max_threads());
    TRY(team_min(&r->team, &threads, 1));
    o.context.threads = (int)threads;
    TRY(context_create(&o.context, place, context));
    r->sharing = o.sharing;
    r->reorders = o.partition == RITZ_PARTITION_METIS;
    r->takes_device_memory = !o.through_host && is_cuda_aware();
    return check_same_arithmetic(*context, r);
}

ritz_status ritz_mpi_context_create(MPI_Comm communicator, const ritz_mpi_options *options,
                                    ritz_context **result)
{
    LOCAL_SCOPE(memory);
    REQUIRE(result);
    ritz_context *context = *result = NULL;
    ranks *r = NULL;
    int has_started = 0, is_over = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&is_over);
    if (!has_started || is_over || communicator == MPI_COMM_NULL)
        return FAIL(RITZ_BAD_INPUT, "a context across ranks needs MPI to be running, and a communicator");
    TRY(ranks_create(&memory, communicator, &r));
    const ritz_status status =
        team_settle(&r->team, create(r, options ? *options : ritz_mpi_defaults(), &context));
    if (status != RITZ_OK) {
        ritz_context_free(context);
        return status;
    }
    r->profile = &context->profile;
    context->team = &r->team;
    context->collective = &calls;
    context->team_memory = scope_move(&memory);
    *result = context;
    return RITZ_OK;
}

ritz_traffic ritz_mpi_traffic(const ritz_context *context)
{
    return context && context->team ? ranks_of(context->team)->traffic : (ritz_traffic){0};
}
