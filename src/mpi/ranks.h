/* A team of MPI ranks.
 *
 * No call here blocks in MPI. Each posts requests and waits for them while it listens for an alarm, which a
 * rank raises when it reaches the end of a stage with a failure. All ranks then meet, retire what is under
 * way, and take over that failure. */
#ifndef RITZ_MPI_RANKS_H
#define RITZ_MPI_RANKS_H

#include "base/profile.h"
#include "base/scope.h"
#include "base/team.h"
#include "ritz_mpi.h"

enum { REDUCTION_PIECE = 1 << 16, FAILURE_BYTES = 5120 };

/* Under the default error handler MPI ends the program before this can. */
#define TRY_MPI(call) TRY(ranks_check_call(call))

typedef struct {
    team team;
    MPI_Comm engines;       /* for libraries whose messages could pass for alarms */
    MPI_Comm work, control; /* the second is for alarms, and for when all ranks are known to be present */
    int stage;
    struct {
        ritz_status status; /* once the ranks have met over it, until the stage ends */
        char message[FAILURE_BYTES];
    } failure;

    /* At most one send and one receive for each rank are under way. */
    MPI_Request *sends, *receives;
    int send_count, receive_count, *sources;
    int64_t *sent, *received, *owed; /* messages so far, by rank */

    MPI_Request reduction;
    struct {
        int64_t number, count, operation;
    } posted; /* the latest reduction */
    double *staging;

    bool wants_stop, stops; /* this rank's wish, and whether any rank had one as of the latest reduction */
    bool reorders, takes_device_memory;
    ritz_sharing sharing;
    struct mumps_instance *instances;
    ritz_traffic traffic;
    profile *profile; /* may be null */
} ranks;

static inline ranks *ranks_of(team *t)
{
    return (ranks *)t;
}

static inline bool ranks_is_root(const ranks *r)
{
    return r->team.rank == 0;
}

/* ---- ranks.c ---- */

/* Either all ranks succeed or none does. */
ritz_status ranks_create(scope *s, MPI_Comm communicator, ranks **made);
ritz_status ranks_check_call(int code);

/* These two only post, at most INT_MAX bytes. Whatever happens, ranks_wait must follow before the memory
 * goes. */
void ranks_send(ranks *r, int to, const void *bytes, int64_t count);
void ranks_receive(ranks *r, int from, void *bytes, int64_t count);
ritz_status ranks_wait(ranks *r);
/* For the latest solve's profile. */
void ranks_record(const ranks *r, const char *name, double start);

/* ---- failure.c ---- */

bool ranks_hear_alarm(const ranks *r);
/* Meets the others after an alarm, or raises one if `own` is a failure. Returns the team's failure. */
ritz_status ranks_recover(ranks *r, ritz_status own);
ritz_status ranks_failure(const ranks *r);
ritz_status ranks_agree(team *t, ritz_status own);
ritz_status ranks_settle(team *t, ritz_status own);

/* ---- deliver.c ---- */

/* Turns each rank's count into where its items start, and then their total. */
ritz_status ranks_line_up(scope *s, ranks *r, int64_t count, int64_t **starts);
ritz_status ranks_broadcast(ranks *r, void *bytes, int64_t count);
/* An array or a string of rank 0, which may be null. The others get theirs in `s`. */
ritz_status ranks_share_array(scope *s, ranks *r, const void **array, int64_t bytes);
ritz_status ranks_share_text(scope *s, ranks *r, const char **text);

/* How the items of an exchange among all ranks lie: those for or from rank k start at [k] and end at [k + 1].
 */
typedef struct {
    int64_t *outgoing, *incoming;
} routes;

/* All zeros, for the caller to count the items for rank k in outgoing[k + 1]. */
ritz_status routes_create(scope *s, const ranks *r, routes *ways);
/* Turns those counts into starts, and learns what will come in. */
ritz_status routes_announce(ranks *r, const routes *ways);
ritz_status ranks_deliver(ranks *r, const routes *ways, size_t size, const void *outgoing, void *incoming);

/* Each rank has filled in its own items of `all`, those from starts[rank] to the next start. */
ritz_status ranks_fill_in(ranks *r, const int64_t *starts, size_t size, void *all);

/* ---- mumps.c, or no_mumps.c ---- */

/* Ends the instances that every rank has let go of. All ranks must be present. */
void ranks_end_instances(ranks *r);

#endif
