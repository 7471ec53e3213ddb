#include "job.h"

#include "ranks.h"

int run_job(session *s, const job_steps *steps, void *request)
{
    CHECK(ranks_create_context(s));
    const double before_reading = seconds_now();
    const int loaded = steps->load(s, request);
    if (loaded != 0)
        return loaded;
    progress_bar bar = progress_start(&s->options);
    catch_interrupt();
    const ritz_status status = steps->solve(s, request, &bar);
    const eig_seconds seconds = {.read = bar.start - before_reading, .solve = seconds_now() - bar.start};
    progress_clear(&bar);
    const int solved = exit_status(status);
    const bool has_result = status == RITZ_OK || status == RITZ_NOT_CONVERGED || status == RITZ_INTERRUPTED;
    const int reported = has_result ? steps->report(s, request, seconds) : 0;
    return reported ? reported : solved;
}
