/* Vectors that go with the session's matrix, one a column. Each call returns an exit status. */
#ifndef RITZ_CLI_COLUMNS_H
#define RITZ_CLI_COLUMNS_H

#include "cli.h"

/* This rank's rows. The caller frees the values. */
typedef struct {
    int64_t rows;
    int width;
    bool is_complex;
    double *values;
} column_set;

/* Gives it zeros for its shape and its kind. */
int allocate_columns(column_set *c);
/* Every rank reads the file whole, and keeps its own rows. */
int load_columns(const session *s, const char *path, column_set *c);
/* Real shapes as `--vectors` writes them, without the labels of a table. */
int load_shapes(const session *s, const char *path, column_set *shapes);
/* Real ones get imaginary parts of zero. */
int make_columns_complex(column_set *c);
/* Of any order. The headings may be null. */
int write_columns(const session *s, int64_t order, column_set c, const ritz_headings *headings,
                  const char *path);

static inline column_set vectors_of(const ritz_eig_result *r)
{
    return (column_set){.width = (int)r->count, .is_complex = r->is_complex, .values = (double *)r->vectors};
}

#endif
