/* The plots of the commands. Each call returns an exit status. */
#ifndef RITZ_CLI_PLOTS_H
#define RITZ_CLI_PLOTS_H

#include "cli.h"
#include "plot/plot.h"

/* Refuses an output that is the file `other`, which may be null. */
int check_distinct(const char *path, const char *other);
/* Call it before the work. `path` may be null, for no plot; so may `input`, a file that it must not be. */
int check_plot(const char *path, const char *input);
int plot_write(const char *path, const char *title, const plot_panel *panels, int count);
/* The spectrum, and its residuals. */
int plot_eig(const ritz_eig_result *r, const char *path);

#endif
