/* Matrix files. Every message starts with the path. */
#ifndef RITZ_IO_IO_H
#define RITZ_IO_IO_H

#include "matrix/matrix.h"

/* A null format goes by the file's header. */
ritz_status io_read(scope *s, const char *path, const char *format, matrix **a);
/* The headings may be null. */
ritz_status io_write(const matrix *a, const ritz_headings *headings, const char *path);
/* With no text it stops short of writing. */
ritz_status io_write_text(const char *text, int64_t bytes, const char *path);
ritz_status io_check_output(const char *path);

#endif
