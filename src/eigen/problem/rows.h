/* The sizes of the rows of K and M, which set the scale of everything that is judged later. */
#ifndef RITZ_EIGEN_PROBLEM_ROWS_H
#define RITZ_EIGEN_PROBLEM_ROWS_H

#include "eigen/problem/problem.h"

/* The size of each row of a matrix, and its diagonal. For a callback both are estimates of the row's norm. */
typedef struct {
    const matrix *matrix;
    double *sizes, *diagonal;
    int exponent;
    bool is_single; /* every entry is a float32, as in most graphs */
} row_sizes;

void rows_measure_entries(row_sizes *r);
/* Measures how far an operator is from linear, as one in float32 is, and raises the tolerance to suit. */
ritz_status rows_allow_for_noise(monitor *m, const linear_operator *op, eigenproblem *p, double *noise);
/* By products with random vectors. It also refuses an operator that is not symmetric, and allows for its
 * noise. */
ritz_status rows_sample(monitor *m, const linear_operator *op, const char *role, row_sizes *r,
                        eigenproblem *p);
/* Chooses the exponent, and applies it to the sizes. */
ritz_status rows_scale(const row_space *space, bool by_largest, row_sizes *r);

/* Sets what the problem knows of its rows. Overwrites the sizes of K. */
ritz_status rows_summarize(row_sizes *stiffness, const row_sizes *mass, eigenproblem *p);

#endif
