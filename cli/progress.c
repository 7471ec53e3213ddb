#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"

enum { BAR_WIDTH = 24 };

static const double redraw_seconds = 0.1;

static atomic_bool interrupted;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

void catch_interrupt(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool was_interrupted(void)
{
    return interrupted;
}

progress_bar progress_start(const common_options *options)
{
    return (progress_bar){.visible = !options->quiet && isatty(STDERR_FILENO), .start = seconds_now()};
}

int progress_update(void *user, const ritz_progress *progress)
{
    static const char full[] = "########################";
    progress_bar *bar = user;
    const double now = seconds_now();
    if (bar->visible && now - bar->drawn >= redraw_seconds) {
        const int filled = (int)(BAR_WIDTH * progress->converged / progress->wanted);
        fprintf(stderr, "\r\033[K%-9s [%-*.*s] %" PRId64 "/%" PRId64 ", step %" PRId64 ", %.1f s",
                progress->phase, BAR_WIDTH, filled, full, progress->converged, progress->wanted,
                progress->iterations, now - bar->start);
        bar->drawn = now;
    }
    return was_interrupted();
}

void progress_clear(progress_bar *bar)
{
    if (bar->drawn != 0)
        fputs("\r\033[K", stderr);
    bar->drawn = 0;
}
