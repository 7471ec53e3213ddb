/* The parts of `ritz modes`. */
#ifndef RITZ_CLI_MODES_H
#define RITZ_CLI_MODES_H

#include "cli.h"

void print_modes_table(const session *s, const ritz_modes_result *r, eig_seconds seconds);
json_t *modes_json(const session *s, const ritz_modes_result *r, eig_seconds seconds);

#endif
