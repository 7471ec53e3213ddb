/* Files. Every message starts with the path. */
#ifndef RITZ_IO_IO_H
#define RITZ_IO_IO_H

#include "matrix/matrix.h"

/* These take FILE or FILE:NAME. A null format goes by the file's header, its ending or its first lines. */
ritz_status io_read(scope *s, const char *path, const char *format, matrix **a);
ritz_status io_read_table(scope *s, const char *path, const char *format, const char *columns,
                          ritz_table *table);
ritz_status io_read_graph(scope *s, const char *path, const char *format, ritz_graph *graph);

/* The .dof or .mapping file that has the stem of a matrix's file, or null. */
ritz_status io_find_labels(scope *s, const char *matrix_path, const char **path);
/* These fill arrays of `order` items. The labels by which unknowns are held may be null. */
ritz_status io_read_labels(const char *path, int64_t order, ritz_label *labels);
ritz_status io_read_held(const char *path, int64_t order, const ritz_label *labels, bool *held);

/* The headings may be null. */
ritz_status io_write(const matrix *a, const ritz_headings *headings, const char *path);
/* With no text it stops short of writing. */
ritz_status io_write_text(const char *text, int64_t bytes, const char *path);
ritz_status io_check_output(const char *path);

#endif
