/* The parts of `ritz modes`. */
#ifndef RITZ_CLI_MODES_H
#define RITZ_CLI_MODES_H

#include "columns.h"
#include "commands/structure.h"

void print_modes_table(const session *s, const ritz_modes_result *r, eig_seconds seconds);
json_t *modes_json(const session *s, const ritz_modes_result *r, eig_seconds seconds);

/* A frequency with no more digits than hold, and than the limit. */
double shown_hertz(const ritz_modes_result *r, int64_t i, int limit);

/* These return an exit status. */
int write_shapes(const session *s, const ritz_modes_result *r, const char *path);
/* Reads them back, without the labels of a table. */
int load_shapes(const session *s, const char *path, column_set *shapes);
int picture_modes(const session *s, const structure_request *request, const ritz_modes_result *r);

/* The translations, and then the rotations. */
enum { MOTIONS = 2 * RITZ_DIRECTIONS };
extern const char *const direction_names[MOTIONS];
/* How many of those the result has masses for. */
int motion_count(const ritz_modes_result *r);
/* In percent of the mass that can move that way; NaN if there is none. */
double mass_share(const ritz_modes_result *r, int64_t mode, int direction);

#endif
