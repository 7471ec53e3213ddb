/* Vectors that go with the session's matrix, one a column. Both return an exit status, and the caller frees
 * the values. */
#ifndef RITZ_CLI_COLUMNS_H
#define RITZ_CLI_COLUMNS_H

#include "cli.h"

/* Zeros. */
int allocate_columns(int64_t rows, int64_t columns, double **values);
/* Every rank reads the file whole, and keeps its own rows. */
int load_columns(const session *s, const char *path, int *width, double **values);

#endif
