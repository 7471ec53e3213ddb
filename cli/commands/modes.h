/* The parts of `ritz modes`. */
#ifndef RITZ_CLI_MODES_H
#define RITZ_CLI_MODES_H

#include "cli.h"

void print_modes_table(const session *s, const ritz_modes_result *r, eig_seconds seconds);
json_t *modes_json(const session *s, const ritz_modes_result *r, eig_seconds seconds);

/* These return an exit status. */
int check_structure_outputs(const session *s, const ritz_modes_options *o, const char *damping,
                            const char *vectors);
int write_shapes(const session *s, const ritz_modes_result *r, const char *path);
int plot_modes(const ritz_modes_result *r, const char *path);

extern const char *const direction_names[RITZ_DIRECTIONS];

/* In percent of the mass that can move that way; NaN if there is none. */
double mass_share(const ritz_modes_result *r, int64_t mode, int direction);

#endif
