#include "job.h"

#include <sys/stat.h>

#include "ranks.h"

/* Past this a job goes to the GPU, and its reading hides the GPU's start. */
static bool is_large_file(const char *path)
{
    struct stat about;
    return path && stat(path, &about) == 0 && about.st_size > 200 << 20;
}

int run_job(session *s, const job_steps *steps, void *request)
{
    s->options.context.starts_in_background = is_large_file(s->options.operands[0]);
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
