/* Plain rotations on a matrix that fits the cache: a pair's diagonal block. */
#ifndef RITZ_BACKEND_CPU_DENSE_JACOBI_SMALL_H
#define RITZ_BACKEND_CPU_DENSE_JACOBI_SMALL_H

#include "backend/kernels/jacobi.h"

/* Rows are padded, or a column would fall into a few sets of the cache. */
typedef struct {
    int order;
    double a[JACOBI_PAIR][JACOBI_PAIR + 2];
    double vectors[JACOBI_PAIR][JACOBI_PAIR]; /* one a row */
} small_matrix;

/* Sets the order, and the vectors to the identity. */
void small_start(small_matrix *s, int order);
/* With a border, only rows on different sides of it meet. Returns whether any rotation was made. */
bool small_sweep(small_matrix *s, int border, jacobi_threshold threshold);
/* The rows in the order of jacobi_key. */
void small_sort(const small_matrix *s, bool by_size, int32_t *origins);

#endif
