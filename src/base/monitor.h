/* What a long computation tells its caller while it runs, and what it hears back: phases, counts of
 * iterations, notes, and the order to stop. */
#ifndef RITZ_BASE_MONITOR_H
#define RITZ_BASE_MONITOR_H

#include "base/profile.h"
#include "base/scope.h"
#include "base/system/prefault.h"

enum { MOST_NOTES = 12 };

typedef struct {
    profile *profile;
    ritz_progress_callback progress; /* may be null */
    void *progress_user;
    int64_t iterations, max_iterations;
    int64_t converged, wanted;
    uint64_t seed, draws;
    ritz_status stop;                 /* RITZ_OK, or why no further step may be taken */
    const double *values, *residuals; /* for the progress callback; mostly null */
    scope *note_memory;               /* null if nobody reads the notes */
    prefault *during_steps;           /* may be null; it runs from a step to the next phase */
    int note_count;
    const char *notes[MOST_NOTES];
} monitor;

/* For any struct of options that has these four members. */
#define MONITOR_OF(timings, o)                                                                               \
    ((monitor){.profile = (timings),                                                                         \
               .progress = (o)->progress,                                                                    \
               .progress_user = (o)->progress_user,                                                          \
               .max_iterations = (o)->max_iterations,                                                        \
               .seed = (o)->seed})

/* Tells the progress callback, which may set `stop`. */
void monitor_poll(monitor *m);
/* Starts a phase of the profile, polls, and returns the phase before. */
const char *monitor_enter(monitor *m, const char *phase);
/* Counts one iteration, and polls. The limit on iterations sets `stop` too. */
void monitor_step(monitor *m, int64_t converged);
/* For WITH_INTERRUPT. */
bool monitor_wants_stop(void *m);

/* Falling short is no failure: the result keeps what has passed. */
void monitor_give_up(monitor *m, const char *cause);
/* Takes that back for another method. False if the work must stay stopped. */
bool monitor_resume(monitor *m);
/* Why it has stopped, as the start of a message. */
const char *monitor_cause(const monitor *m);

/* Adds a sentence to the report, once. */
ritz_status monitor_note(monitor *m, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For the next random block. */
uint64_t monitor_next_seed(monitor *m);

#endif
