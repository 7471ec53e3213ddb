/* The frame of a command that reads, solves and reports: its context, clock, progress bar and Ctrl-C. */
#ifndef RITZ_CLI_JOB_H
#define RITZ_CLI_JOB_H

#include "cli.h"

/* Each takes the command's own request. The first and the last return an exit status. */
typedef struct {
    int (*load)(session *s, void *request);
    ritz_status (*solve)(session *s, void *request, progress_bar *bar);
    int (*report)(session *s, void *request, eig_seconds seconds); /* also of a partial result */
} job_steps;

int run_job(session *s, const job_steps *steps, void *request);

#endif
