/* What a solver keeps between solves: the matrix, the methods to try on it, and what those have built. */
#ifndef RITZ_LINEAR_SETUP_H
#define RITZ_LINEAR_SETUP_H

#include "linear/direct.h"
#include "linear/iteration.h"
#include "linear/solver.h"
#include "precond/precond.h"

enum { MOST_ATTEMPTS = 3, MOST_SOLVE_NOTES = 8, NOTE_BYTES = 400 };

typedef struct {
    const linear_method *method;
    precond_kind precond;
} attempt;

struct linear_solver {
    ritz_solve_options options;
    row_space space;
    linear_system system;
    scope *system_memory, *precond_memory, *direct_memory, *iteration_memory;
    const linear_operator *user_precond;
    precond *precond; /* once it is built */
    precond_kind precond_kind;
    direct *direct; /* likewise */
    /* Under `auto` the last is the direct solver. Later right-hand sides start where the one before ended. */
    attempt attempts[MOST_ATTEMPTS];
    int attempt_count, current;
    bool is_direct_first;
    iteration iteration; /* of the current attempt, if it has a method */
    bool interrupted;    /* during set-up, which the next solve reports */
    bool is_void;        /* after a failed update */
    int note_count;
    char notes[MOST_SOLVE_NOTES][NOTE_BYTES];
};

/* Adds a sentence to the reports from here on, once. */
void setup_note(linear_solver *s, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Starts a phase of the profile, and tells the progress callback. */
void setup_enter(linear_solver *s, const char *phase);

/* Makes `iteration` ready for the current attempt. A direct one gets no preconditioner if A is singular. */
ritz_status setup_attempt(linear_solver *s);

static inline bool setup_has_fallback(const linear_solver *s)
{
    return s->attempt_count > 1 && s->attempts[s->attempt_count - 1].method == &refinement_method;
}

/* Whether the current attempt is ready, and a factor that solves for many vectors at once. */
static inline bool setup_takes_blocks(linear_solver *s)
{
    return s->attempts[s->current].method == &refinement_method &&
           s->iteration.method == &refinement_method && s->iteration.precond &&
           system_is_symmetric(&s->system);
}

/* Lowers the width to that of the right-hand sides that are worth iterating on in step, and that fit. */
ritz_status setup_width_together(linear_solver *s, int *width);

/* How many iterations take as long as ordering the matrix, and as factorizing it and solving for some
 * columns. The second orders it to find out, and gives INT64_MAX if the factor does not fit. */
int64_t setup_ordering_cost(const linear_solver *s);
ritz_status setup_factor_cost(linear_solver *s, int columns, int64_t *iterations);

/* Turns to the factorization if that is cheaper than these iterations for each of these columns, and then
 * gives the attempt that it replaced. */
ritz_status setup_weigh_columns(linear_solver *s, int columns, int64_t iterations, int *replaced);

#endif
