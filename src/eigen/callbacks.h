/* What a matrix that is only a function needs beside its products. */
#ifndef RITZ_EIGEN_CALLBACKS_H
#define RITZ_EIGEN_CALLBACKS_H

#include "eigen/job.h"

/* Measures how far the products are from linear, as a share of their size. A callback that works in float32,
 * or by an iteration of its own, defines its values no better than that, and the job's tolerance is raised to
 * suit. */
ritz_status callbacks_allow_for_noise(job *j, const linear_operator *op, double *noise);

/* Whether the request has a callback whose entries could be found, as a last resort. */
bool callbacks_can_form(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options);

/* Replaces a callback by the sparse matrix of its columns, and leaves any other matrix. */
ritz_status callbacks_form(scope *s, backend *b, bool is_symmetric, const matrix **a);

#endif
