#include "base/monitor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/random.h"

void monitor_poll(monitor *m)
{
    const ritz_progress progress = {m->profile->phase,  m->iterations, least(m->converged, m->wanted),
                                    most(m->wanted, 1), m->values,     m->residuals};
    if (m->progress && m->progress(m->progress_user, &progress) != 0)
        m->stop = RITZ_INTERRUPTED;
}

const char *monitor_enter(monitor *m, const char *phase)
{
    const char *before = m->profile->phase;
    prefault_pause(m->during_steps);
    profile_enter(m->profile, phase);
    monitor_poll(m);
    return before;
}

void monitor_step(monitor *m, int64_t converged)
{
    prefault_resume(m->during_steps);
    m->converged = converged;
    if (++m->iterations >= m->max_iterations && m->stop == RITZ_OK)
        m->stop = RITZ_NOT_CONVERGED;
    monitor_poll(m);
}

bool monitor_wants_stop(void *m)
{
    monitor_poll(m);
    return ((monitor *)m)->stop == RITZ_INTERRUPTED;
}

void monitor_give_up(monitor *m, const char *cause)
{
    if (m->stop == RITZ_OK)
        m->stop = FAIL(RITZ_NOT_CONVERGED, "%s", cause);
}

static bool has_given_up(const monitor *m)
{
    return m->stop == RITZ_NOT_CONVERGED && m->iterations < m->max_iterations;
}

bool monitor_resume(monitor *m)
{
    m->stop = has_given_up(m) ? RITZ_OK : m->stop;
    return m->stop == RITZ_OK;
}

const char *monitor_cause(const monitor *m)
{
    if (m->stop == RITZ_NOT_CONVERGED && !has_given_up(m))
        status_set_message("the limit of %" PRId64 " iterations was reached", m->max_iterations);
    return m->stop == RITZ_INTERRUPTED ? "interrupted" : status_message();
}

ritz_status monitor_note(monitor *m, const char *format, ...)
{
    char text[512];
    if (!m->note_memory || m->note_count == MOST_NOTES)
        return RITZ_OK;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < m->note_count; i++)
        if (strcmp(m->notes[i], text) == 0)
            return RITZ_OK;
    const char *kept = scope_format(m->note_memory, "%s", text);
    TRY(m->note_memory->status);
    m->notes[m->note_count++] = kept;
    return RITZ_OK;
}

uint64_t monitor_next_seed(monitor *m)
{
    return random_bits(m->seed, m->draws++);
}
