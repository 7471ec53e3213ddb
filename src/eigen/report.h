/* From the scaled pencil's pairs to the user's result. */
#ifndef RITZ_EIGEN_REPORT_H
#define RITZ_EIGEN_REPORT_H

#include "eigen/job.h"

/* While a GPU works, the host can get the memory for the vectors ready. */
ritz_status report_prepare(job *j);

/* The most wanted of the found pairs, ascending, with a fixed sign for each vector. */
ritz_status report_pairs(job *j);

/* A whole spectrum with no vectors. The result must own `values`. */
ritz_status report_values(job *j, double *values, double bound);

/* Names the method and the device, and returns the status of the whole solve. */
ritz_status report_finish(job *j);

/* One column of positive numbers, which depend on the user's number of each row alone. */
ritz_status report_sign_weights(block weights);

/* Where the result's vectors are written, on their way to wherever the options want them. */
typedef struct {
    block sorted;
    double *host; /* null if they stay there */
} vector_outlet;

ritz_status report_open_vectors(scope *s, job *j, int count, vector_outlet *outlet);
ritz_status report_close_vectors(const vector_outlet *outlet);

#endif
