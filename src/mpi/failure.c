/* How a failure of one rank becomes that of all, and leaves the communicators fit for the next call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/ranks.h"

/* A rank can be one stage ahead of another, and no more. Its alarm is not meant for the stage before. */
static int alarm_tag(const ranks *r)
{
    return r->stage % 2;
}

bool ranks_hear_alarm(const ranks *r)
{
    int heard = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag(r), r->control, &heard, MPI_STATUS_IGNORE);
    return heard;
}

ritz_status ranks_failure(const ranks *r)
{
    return r->failure.status == RITZ_OK ? RITZ_OK : FAIL(r->failure.status, "%s", r->failure.message);
}

static void raise_alarm(const ranks *r)
{
    for (int other = 0; other < r->team.size; other++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(NULL, 0, MPI_BYTE, other, alarm_tag(r), r->control, &request);
        MPI_Request_free(&request);
    }
}

static void cancel_receives(ranks *r)
{
    for (int k = 0; k < r->receive_count; k++) {
        MPI_Status status;
        int cancelled = 0;
        MPI_Cancel(&r->receives[k]);
        MPI_Wait(&r->receives[k], &status);
        MPI_Test_cancelled(&status, &cancelled);
        r->received[r->sources[k]] -= cancelled;
    }
    r->receive_count = 0;
}

/* A reduction cannot be cancelled, so those who have not joined it do. None ends before all have joined. */
static void finish_reduction(ranks *r)
{
    const int64_t own = r->posted.number;
    MPI_Allreduce(MPI_IN_PLACE, &r->posted.number, 1, MPI_INT64_T, MPI_MAX, r->control);
    const bool is_behind = own < r->posted.number;
    int64_t shape[2] = {is_behind ? 0 : r->posted.count, is_behind ? 0 : r->posted.operation};
    MPI_Allreduce(MPI_IN_PLACE, shape, 2, MPI_INT64_T, MPI_MAX, r->control);
    if (is_behind)
        MPI_Iallreduce(MPI_IN_PLACE, r->staging, (int)shape[0], MPI_DOUBLE,
                       shape[1] == TEAM_SUM ? MPI_SUM : MPI_MAX, r->work, &r->reduction);
    MPI_Wait(&r->reduction, MPI_STATUS_IGNORE);
}

/* Nor can a send, so every message is received. */
static void finish_sends(ranks *r)
{
    MPI_Alltoall(r->sent, 1, MPI_INT64_T, r->owed, 1, MPI_INT64_T, r->control);
    for (int from = 0; from < r->team.size; from++) {
        for (; r->received[from] < r->owed[from]; r->received[from]++) {
            MPI_Status status;
            int bytes = 0;
            MPI_Probe(from, 0, r->work, &status);
            MPI_Get_count(&status, MPI_BYTE, &bytes);
            void *discarded = malloc((size_t)bytes + 1);
            MPI_Recv(discarded, discarded ? bytes : 0, MPI_BYTE, from, 0, r->work, MPI_STATUS_IGNORE);
            free(discarded);
        }
    }
    MPI_Waitall(r->send_count, r->sends, MPI_STATUSES_IGNORE);
    r->send_count = 0;
}

/* Bad input is that of the whole. Anything else happened in one place, which the user will want to know. */
static void describe(const ranks *r, ritz_status own, char *text)
{
    static const char where[] = "on rank ";
    if (own == RITZ_BAD_INPUT || r->team.size == 1 || strncmp(status_message(), where, strlen(where)) == 0)
        snprintf(text, FAILURE_BYTES, "%s", status_message());
    else
        snprintf(text, FAILURE_BYTES, "%s%d: %s", where, r->team.rank, status_message());
}

ritz_status ranks_recover(ranks *r, ritz_status own)
{
    int alarms = own != RITZ_OK, first = alarms ? r->team.rank : r->team.size;
    if (alarms)
        raise_alarm(r);
    cancel_receives(r);
    finish_reduction(r);
    finish_sends(r);
    MPI_Allreduce(MPI_IN_PLACE, &alarms, 1, MPI_INT, MPI_SUM, r->control);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, r->control);
    for (; alarms > 0; alarms--)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, alarm_tag(r), r->control, MPI_STATUS_IGNORE);
    r->failure.status = own;
    describe(r, own, r->failure.message);
    MPI_Bcast(&r->failure, sizeof r->failure, MPI_BYTE, first, r->control);
    return ranks_failure(r);
}

ritz_status ranks_agree(team *t, ritz_status own)
{
    ranks *r = ranks_of(t);
    double first = own == RITZ_OK ? t->size : t->rank;
    TRY(team_min(t, &first, 1));
    if (first == t->size)
        return RITZ_OK;
    struct {
        ritz_status status;
        char message[FAILURE_BYTES];
    } agreed = {own, ""};
    describe(r, own, agreed.message);
    for (int other = 0; t->rank == first && other < t->size; other++)
        if (other != t->rank)
            ranks_send(r, other, &agreed, sizeof agreed);
    if (t->rank != first)
        ranks_receive(r, (int)first, &agreed, sizeof agreed);
    TRY(ranks_wait(r));
    return FAIL(agreed.status, "%s", agreed.message);
}

ritz_status ranks_settle(team *t, ritz_status own)
{
    ranks *r = ranks_of(t);
    double nothing = 0;
    const bool raises = r->failure.status == RITZ_OK && !status_has_result(own);
    const ritz_status status = raises ? ranks_recover(r, own) : team_sum(t, &nothing, 1);
    r->failure.status = RITZ_OK;
    r->stage = (r->stage + 1) % 2;
    ranks_end_instances(r);
    return status;
}
