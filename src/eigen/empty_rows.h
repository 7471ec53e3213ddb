/* An empty row of a symmetric matrix only adds a zero to the spectrum. Graphs can have many, one for each
 * vertex without an edge, and a solve for the far values is as much shorter without them. */
#ifndef RITZ_EIGEN_EMPTY_ROWS_H
#define RITZ_EIGEN_EMPTY_ROWS_H

#include "eigen/job.h"

/* Before all else. Where it pays, the job's matrix and space lose those rows, and its result keeps them. */
ritz_status empty_rows_set_aside(job *j);

/* Whether a zero that was set aside could outrank a value of the result. */
bool empty_rows_were_wanted(const job *j);

#endif
