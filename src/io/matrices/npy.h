/* The parts of .npy that .npz is made of. */
#ifndef RITZ_IO_MATRICES_NPY_H
#define RITZ_IO_MATRICES_NPY_H

#include "io/binary.h"
#include "matrix/matrix.h"

enum { NPY_HEADER_BYTES = 128 };

typedef struct {
    binary_type type; /* its kind may also be S or U, for short text */
    bool is_complex;  /* then the type is that of each part */
    bool by_columns;
    int64_t rows, columns;
    int64_t depth; /* of a third axis, which is folded into the columns; -1 if there is none */
} npy_header;

ritz_status npy_read_header(source *in, npy_header *h);
ritz_status npy_read_values(scope *s, source *in, npy_header h, matrix **a);
ritz_status npy_read_indices(scope *s, source *in, npy_header h, int32_t **indices);

/* For a type such as "f8", and a shape such as "3, 4". */
void npy_print_header(char header[NPY_HEADER_BYTES], const char *type, const char *shape);

#endif
