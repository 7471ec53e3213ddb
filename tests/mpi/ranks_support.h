/* Shared by the tests that run on several ranks. The reference is the same library on a plain context. */
#ifndef RITZ_TESTS_RANKS_SUPPORT_H
#define RITZ_TESTS_RANKS_SUPPORT_H

#include "../c/support.h"
#include "mpi/spread.h"
#include "vectors/operator.h"

extern int rank, size;
extern ritz_context *alone, *together, *by_metis, *by_slices, *by_rows;

typedef enum { UNEVEN, FIRST_EMPTY, LAST_EMPTY, LAYOUTS } layout;

/* These last until the end of the test. */
matrix *keep(matrix *a);
matrix *generate(const char *model, matrix **mass);
matrix *share_rows(ritz_context *context, const matrix *whole, layout how);
ritz_rows layout_rows(int64_t order, layout how);
/* −u″ + u′ on a grid, with real and distinct eigenvalues. */
matrix *convection(int64_t length);

/* This rank's rows of an array are those of the whole one. */
void expect_rows(const double *own, const double *whole, ritz_rows rows, int64_t width, double tolerance);
/* All ranks have this status, and one message, which holds these words. */
void expect_failure(ritz_status status, ritz_status expected, const char *words);

int run_eig_tests(void);
int run_spectra_tests(void);
int run_solve_tests(void);
int run_file_tests(void);
int run_failure_tests(void);

#endif
