/* From the scaled problem's verified pairs to the user's result. */
#ifndef RITZ_EIGEN_REPORT_REPORT_H
#define RITZ_EIGEN_REPORT_REPORT_H

#include "base/system/prefault.h"
#include "dense/jacobi.h"
#include "eigen/verify/found.h"

typedef struct {
    ritz_eig_result visible;
    const char *notes[MOST_NOTES];
    scope owned;
} eigen_result;

/* What ran. Each name may be null. */
typedef struct {
    const char *method;
    const char *searched; /* the method of the search that came first or finished */
    const char *engine;   /* the factorization that was iterated on */
    bool is_sliced;
    int64_t factorizations;
    factor_cost factor;
    jacobi_record jacobi;
} method_record;

typedef struct {
    eigen_result *result;
    scalar *host_vectors; /* the result's array, if it was made ahead */
    prefault *mapping;    /* of that array */
} report;

/* With an empty result, which eigen_free_result frees. */
ritz_status report_create(int64_t order, report *r);
void eigen_free_result(ritz_eig_result *result);

/* While a GPU works, the host can get the memory for the vectors ready. */
ritz_status report_prepare(scope *s, const eigenproblem *p, report *r);

/* Fills the result, and returns the status of the whole solve. The reason may be empty. */
ritz_status report_write(found_set *found, const method_record *record, const char *reason, report *r);

/* ---- For the files of this folder ---- */

/* The most wanted of the pairs, ascending. */
ritz_status report_pairs(found_set *found, const report *r);
ritz_status report_vectors(const found_set *found, const int32_t *order, const report *r);

#endif
