/* Makes a whole set of eigenvectors right value by value, where a reduction left it right only against the
 * norm. */
#ifndef RITZ_EIGEN_VERIFY_REFINE_H
#define RITZ_EIGEN_VERIFY_REFINE_H

#include "eigen/verify/found.h"

/* The candidates are all n vectors, the smaller values first. If all pass, they become the found ones. */
ritz_status refine_spectrum(found_set *found);

#endif
