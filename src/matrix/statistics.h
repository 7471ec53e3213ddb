/* Descriptions of a stored matrix, for people. */
#ifndef RITZ_MATRIX_STATISTICS_H
#define RITZ_MATRIX_STATISTICS_H

#include "matrix/matrix.h"

/* A sparse matrix as it is, and a dense one without its zeros. */
ritz_status matrix_as_sparse(scope *s, const matrix *a, const matrix **sparse);

/* Sets the size, the lengths of the rows and the mean distance. */
ritz_status matrix_summarize_rows(const matrix *sparse, ritz_matrix_summary *summary);
ritz_symmetry matrix_summarize_symmetry(const matrix *a);
void matrix_density(const matrix *a, int cell_rows, int cell_columns, double *counts);

#endif
