/* What `ritz modes` and `ritz buckle` share: the options that describe a structure, and the files of its
 * shapes. */
#ifndef RITZ_CLI_STRUCTURE_H
#define RITZ_CLI_STRUCTURE_H

#include "plots.h"

typedef struct {
    ritz_modes_options options;
    const char *vectors;
} structure_request;

/* Children for a command's parser, which hands the first one its structure_request. */
extern const struct argp_child structure_options[];
/* With the session's choices. */
ritz_modes_options structure_solve_options(const session *s, const structure_request *r, progress_bar *bar);

/* These return an exit status. */

/* Refuses outputs that cannot be written, or that are among the inputs. Some of those may be null. */
int check_structure_outputs(const session *s, const structure_request *r, const char *const *inputs,
                            int count);

/* Writes a result to a file, with the eigenpairs given in place of its own. */
typedef ritz_status (*result_writer)(const void *result, const ritz_eig_result *eig, const char *path);
/* The shapes and the plot, if they are asked for. */
int write_structure_files(const session *s, const structure_request *r, const ritz_eig_result *eig,
                          bool has_mesh, result_writer write, const void *result);

#endif
