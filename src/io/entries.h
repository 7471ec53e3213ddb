/* The entries of a sparse matrix, as a reader comes upon them. */
#ifndef RITZ_IO_ENTRIES_H
#define RITZ_IO_ENTRIES_H

#include "io/list.h"
#include "io/pairs.h"

typedef struct {
    int64_t rows, columns;
    list *row, *column, *value;
    bool is_complex; /* each value is a pair */
    bool conjugates; /* a mirror image is the conjugate */
} entry_list;

ritz_status entries_create(scope *s, int64_t rows, int64_t columns, entry_list *e);
ritz_status entries_create_typed(scope *s, int64_t rows, int64_t columns, bool is_complex, entry_list *e);
/* Counted from 0. Refuses a place outside the matrix, and a value that is not finite. */
ritz_status entries_add(entry_list *e, int64_t row, int64_t column, double value);
/* Likewise, with the one or two numbers that an entry of this list has. */
ritz_status entries_add_parts(entry_list *e, int64_t row, int64_t column, const double *parts);
/* A view, valid until the next entry is added. */
triplets entries_view(const entry_list *e);
/* With a mirror rule, it refuses an entry whose image is listed too. */
ritz_status entries_assemble(scope *s, const entry_list *e, mirror_rule mirror, matrix **a);

/* The position of an entry whose mirror image is listed too, or -1. */
ritz_status entries_find_pair(const triplets *t, int64_t *position);
/* Mirroring such an entry would double it. The advice ends the message. */
ritz_status entries_check_one_triangle(const triplets *t, bool is_complex, const char *advice);

#endif
