/* Files. Every message starts with the path. */
#ifndef RITZ_IO_IO_H
#define RITZ_IO_IO_H

#include "matrix/matrix.h"
#include "mesh/placement.h"

/* These take FILE or FILE:NAME. A null format goes by the file's header, its ending or its first lines. */
ritz_status io_read(scope *s, const char *path, const char *format, matrix **a);
ritz_status io_read_table(scope *s, const char *path, const char *format, const char *columns,
                          ritz_table *table);
ritz_status io_read_graph(scope *s, const char *path, const char *format, ritz_graph *graph);

ritz_status io_read_mesh(scope *s, const char *path, mesh **m);
ritz_status io_write_mesh(const placement *p, const ritz_shapes *shapes, const char *path);

/* The deck that has the stem of a matrix's file, or null. */
ritz_status io_find_deck(scope *s, const char *matrix_path, const char **path);
/* The .dof or .mapping file that has the stem of a matrix's file, or null. */
ritz_status io_find_labels(scope *s, const char *matrix_path, const char **path);
/* These fill arrays of `order` items. The labels by which unknowns are held may be null. */
ritz_status io_read_labels(const char *path, int64_t order, ritz_label *labels);
ritz_status io_read_held(const char *path, int64_t order, const ritz_label *labels, bool *held);

/* The headings may be null. */
ritz_status io_write(const matrix *a, const ritz_headings *headings, const char *path);
/* Symmetric matrices of one order, on the same unknowns. */
typedef struct named_matrices {
    int count;
    const char *const *names;
    const matrix *const *matrices;
    const ritz_label *labels;
} named_matrices;
ritz_status io_write_dmig(const named_matrices *given, const char *path);
/* With no text it stops short of writing. */
ritz_status io_write_text(const char *text, int64_t bytes, const char *path);
ritz_status io_check_output(const char *path);

#endif
