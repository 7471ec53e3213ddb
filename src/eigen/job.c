#include "eigen/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "base/sort.h"

void job_poll(job *j, int converged)
{
    const ritz_progress progress = {j->space.backend->profile->phase, j->result->visible.iterations,
                                    least(j->found.size + converged, j->goal.count), most(j->goal.count, 1)};
    if (j->options->progress && j->options->progress(j->options->progress_user, &progress) != 0)
        j->stop = RITZ_INTERRUPTED;
}

const char *job_enter(job *j, const char *phase)
{
    const char *before = j->space.backend->profile->phase;
    profile_enter(j->space.backend->profile, phase);
    job_poll(j, 0);
    return before;
}

ritz_status job_step(job *j, int converged)
{
    if (++j->result->visible.iterations >= j->options->max_iterations && j->stop == RITZ_OK)
        j->stop = RITZ_NOT_CONVERGED;
    job_poll(j, converged);
    return RITZ_OK;
}

void job_give_up(job *j, const char *cause)
{
    if (j->stop != RITZ_OK)
        return;
    j->stop = RITZ_NOT_CONVERGED;
    status_set_message("%s", cause);
}

ritz_status job_note(job *j, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    eigen_result *r = j->result;
    for (int i = 0; i < r->visible.note_count; i++)
        if (strcmp(r->notes[i], text) == 0)
            return RITZ_OK;
    if (r->visible.note_count < MOST_NOTES)
        r->notes[r->visible.note_count++] = scope_format(&r->owned, "%s", text);
    return r->owned.status;
}

uint64_t job_next_seed(job *j)
{
    return random_bits(j->options->seed, j->draws++);
}

ritz_status job_stored_mass(job *j, const resident_matrix **mass)
{
    if (!j->pencil.stored_mass) {
        matrix *identity = NULL;
        resident_matrix *stored = NULL;
        TRY(matrix_create_diagonal(j->memory, j->space.local, NULL, &identity));
        TRY(resident_create(j->memory, j->space.backend, identity, &stored));
        j->pencil.stored_mass = stored;
    }
    *mass = j->pencil.stored_mass;
    return RITZ_OK;
}

ritz_status job_prepare_factor(job *j)
{
    if (j->factor)
        return RITZ_OK;
    const resident_matrix *mass = NULL;
    TRY(job_stored_mass(j, &mass));
    TRY(factor_create(j->memory, j->pencil.stored_stiffness, mass, j->options->factor, &j->factor));
    factor_keep_ordering(j->factor, j->options->ordering);
    return RITZ_OK;
}

ritz_status job_reserve(job *j, int count, block *candidates)
{
    const int needed = j->found.size + count;
    if (needed > j->found.storage.width) {
        const int capacity = needed <= j->goal.count || j->found.size == 0
                                 ? (int)most(needed, j->goal.count)
                                 : (int)least(j->space.global, needed + needed / 4);
        pair *pairs = NEW(j->memory, pair, capacity);
        TRY(j->memory->status);
        TRY(basis_reserve(&j->found, capacity));
        if (j->found.size > 0)
            memcpy(pairs, j->pairs, (size_t)j->found.size * sizeof *pairs);
        j->pairs = pairs;
    }
    *candidates = block_columns(j->found.storage, j->found.size, count);
    return RITZ_OK;
}

double job_pair_key(const job *j, int i)
{
    const pair *p = &j->pairs[i];
    const double key = goal_key(&j->goal, p->value);
    if (j->goal.which != RITZ_INTERVAL)
        return key;
    return key > 4 * p->bound + ROUNDING * p->scale ? INFINITY : j->goal.side < 0 ? -p->value : p->value;
}

ritz_status job_rank(const job *j, scope *s, int32_t **order)
{
    double *keys = NEW(s, double, j->found.size);
    *order = NEW(s, int32_t, j->found.size);
    TRY(s->status);
    for (int i = 0; i < j->found.size; i++)
        keys[i] = job_pair_key(j, i);
    sort_positions(j->found.size, keys, *order);
    return RITZ_OK;
}
