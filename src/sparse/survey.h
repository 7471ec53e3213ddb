/* What a matrix's pattern holds for each format. It is measured on the backend, a part at a time. */
#ifndef RITZ_SPARSE_SURVEY_H
#define RITZ_SPARSE_SURVEY_H

#include "backend/backend.h"
#include "backend/kernels/sparse.h"

typedef struct {
    backend *backend;
    scope *memory; /* lasts until the layout is built */
    csr_view a;
    bool symmetric;
    int64_t longest, below, above; /* the longest row, and the bandwidths */

    int64_t *diagonal_numbers; /* on the backend: how many diagonals lie before each place of the band */
    int64_t diagonals, upper_diagonals;

    int block_size;    /* the one that takes the fewest bytes; 1 if none divides the shape */
    double block_fill; /* stored values for each entry, from a sample */

    slice_layout slices; /* their offsets and order */
} sparse_survey;

/* Measures the rows. Each call after it fills in its own members, once. */
ritz_status survey_start(scope *memory, backend *b, const csr_view *a, bool symmetric, sparse_survey *v);
ritz_status survey_symmetry(sparse_survey *v);
ritz_status survey_diagonals(sparse_survey *v);
ritz_status survey_blocks(sparse_survey *v);
ritz_status survey_slices(sparse_survey *v);
ritz_status survey_grid(const sparse_survey *v, int block_size, grid_strides *grid);

/* Whether the blocks, once surveyed, are nearly full. */
bool survey_has_blocks(const sparse_survey *v);
/* Whether all columns lie within 16 bits of their rows. */
bool survey_is_narrow(const sparse_survey *v);
/* Whether some rows are so long that those who share a kernel with them would wait. */
bool survey_is_skewed(const sparse_survey *v);

/* Zeros on the backend. Fails like NEW. */
int64_t *tallies_create(backend *b, scope *s, int64_t count);
/* Slices of one length, or each as long as its longest row if that is negative. */
ritz_status slices_measure(scope *s, const sparse_survey *v, int64_t length, slice_layout *slices);

#endif
