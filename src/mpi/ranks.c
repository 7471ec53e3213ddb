#include "mpi/ranks.h"

#include <sched.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"

/* A longer wait is for a rank that computes, and may need this core. */
static const double spinning_seconds = 2e-5, yielding_seconds = 5e-3;
enum { NAP_NANOSECONDS = 100000 };

ritz_status ranks_check_call(int code)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code == MPI_SUCCESS)
        return RITZ_OK;
    MPI_Error_string(code, text, &length);
    return FAIL(RITZ_LIBRARY_ERROR, "MPI failed: %s", text);
}

void ranks_record(const ranks *r, const char *name, double start)
{
    if (r->profile && r->profile->times_kernels && r->profile->phase)
        profile_add(r->profile, name, true, clock_seconds() - start);
}

void ranks_send(ranks *r, int to, const void *bytes, int64_t count)
{
    if (r->failure.status != RITZ_OK)
        return;
    MPI_Isend(bytes, (int)count, MPI_BYTE, to, 0, r->work, &r->sends[r->send_count++]);
    r->sent[to]++;
}

void ranks_receive(ranks *r, int from, void *bytes, int64_t count)
{
    if (r->failure.status != RITZ_OK)
        return;
    r->sources[r->receive_count] = from;
    MPI_Irecv(bytes, (int)count, MPI_BYTE, from, 0, r->work, &r->receives[r->receive_count++]);
    r->received[from]++;
}

static ritz_status test(ranks *r, int *done)
{
    TRY_MPI(MPI_Test(&r->reduction, done, MPI_STATUS_IGNORE));
    if (*done)
        TRY_MPI(MPI_Testall(r->receive_count, r->receives, done, MPI_STATUSES_IGNORE));
    if (!*done)
        return RITZ_OK;
    r->receive_count = 0;
    TRY_MPI(MPI_Testall(r->send_count, r->sends, done, MPI_STATUSES_IGNORE));
    r->send_count = *done ? 0 : r->send_count;
    return RITZ_OK;
}

ritz_status ranks_wait(ranks *r)
{
    TRY(ranks_failure(r));
    for (const double start = clock_seconds();;) {
        int done = 0;
        const ritz_status status = test(r, &done);
        if (status == RITZ_OK && done)
            return RITZ_OK;
        if (status != RITZ_OK || ranks_hear_alarm(r))
            return ranks_recover(r, status);
        const double waited = clock_seconds() - start;
        if (waited > yielding_seconds)
            nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
        else if (waited > spinning_seconds)
            sched_yield();
    }
}

/* Every reduction carries the wish to stop along, which so needs none of its own. */
static ritz_status reduce_piece(ranks *r, team_operation operation, double *values, int64_t count)
{
    TRY(ranks_failure(r));
    memcpy(r->staging, values, (size_t)count * sizeof *values);
    r->staging[count] = r->wants_stop;
    r->posted.number++;
    r->posted.count = count + 1;
    r->posted.operation = operation;
    TRY_MPI(MPI_Iallreduce(MPI_IN_PLACE, r->staging, (int)count + 1, MPI_DOUBLE,
                           operation == TEAM_SUM ? MPI_SUM : MPI_MAX, r->work, &r->reduction));
    TRY(ranks_wait(r));
    memcpy(values, r->staging, (size_t)count * sizeof *values);
    r->stops = r->staging[count] > 0;
    r->traffic.reductions++;
    r->traffic.reduction_bytes += count * (int64_t)sizeof *values;
    return RITZ_OK;
}

static ritz_status reduce(team *t, team_operation operation, double *values, int64_t count)
{
    const double start = clock_seconds();
    for (int64_t done = 0; done < count; done += REDUCTION_PIECE)
        TRY(reduce_piece(ranks_of(t), operation, values + done, least(REDUCTION_PIECE, count - done)));
    ranks_record(ranks_of(t), "mpi_reduce", start);
    return RITZ_OK;
}

static void release(void *owner, void *resource)
{
    ranks *r = resource;
    int is_over = 0;
    (void)owner;
    MPI_Finalized(&is_over);
    if (is_over || r->work == MPI_COMM_NULL)
        return;
    ranks_end_instances(r);
    MPI_Comm_free(&r->work);
    MPI_Comm_free(&r->control);
    MPI_Comm_free(&r->engines);
}

static ritz_status allocate(scope *s, int size, ranks **made)
{
    ranks *r = *made = NEW(s, ranks, 1);
    TRY(s->status);
    *r = (ranks){.team = {.size = size, .reduce = reduce, .agree = ranks_agree, .settle = ranks_settle},
                 .work = MPI_COMM_NULL,
                 .reduction = MPI_REQUEST_NULL};
    r->sends = NEW(s, MPI_Request, size);
    r->receives = NEW(s, MPI_Request, size);
    r->sources = NEW(s, int, size);
    r->sent = NEW_ZEROS(s, int64_t, size);
    r->received = NEW_ZEROS(s, int64_t, size);
    r->owed = NEW(s, int64_t, size);
    r->staging = NEW_ZEROS(s, double, REDUCTION_PIECE + 1);
    TRY(s->status);
    return scope_adopt(s, release, NULL, r);
}

ritz_status ranks_create(scope *s, MPI_Comm communicator, ranks **made)
{
    int size = 0;
    TRY_MPI(MPI_Comm_size(communicator, &size));
    const ritz_status own = allocate(s, size, made);
    int failed = own != RITZ_OK;
    TRY_MPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, communicator));
    if (failed || own != RITZ_OK)
        return FAIL(RITZ_NO_MEMORY, "a rank is out of memory");
    TRY_MPI(MPI_Comm_rank(communicator, &(*made)->team.rank));
    TRY_MPI(MPI_Comm_dup(communicator, &(*made)->control));
    TRY_MPI(MPI_Comm_dup(communicator, &(*made)->engines));
    return ranks_check_call(MPI_Comm_dup(communicator, &(*made)->work));
}
