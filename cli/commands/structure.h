/* What `ritz modes` and `ritz buckle` share: the options that describe a structure, and the files of its
 * shapes. */
#ifndef RITZ_CLI_STRUCTURE_H
#define RITZ_CLI_STRUCTURE_H

#include "plot/plot.h"

typedef struct {
    ritz_modes_options options;
    const char *vectors;
} structure_request;

/* Children for a command's parser, which hands the first one its structure_request. */
extern const struct argp_child structure_options[];
/* With the session's choices. */
ritz_modes_options structure_solve_options(const session *s, const structure_request *r, progress_bar *bar);
bool is_mesh_file(const char *path);

/* These return an exit status. */

/* Refuses outputs that cannot be written, or that are among the inputs. Some of those may be null. */
int check_structure_outputs(const session *s, const structure_request *r, const char *const *inputs,
                            int count);

typedef struct {
    const ritz_mesh *mesh; /* may be null */
    ritz_shapes shapes;    /* this rank's rows */
    int64_t first_drawn;
    const double *shown; /* the values as the titles of the pictures give them */
    const char *unit;
    const char *title;
    const plot_panel *panels;
    int panel_count;
} structure_pictures;

/* The plot, with the first shapes above its panels; and the shapes, if they go to a .vtu file. */
int write_pictures(const session *s, const structure_request *r, structure_pictures p);

#endif
