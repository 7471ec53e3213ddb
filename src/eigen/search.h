#ifndef RITZ_EIGEN_SEARCH_H
#define RITZ_EIGEN_SEARCH_H

#include "eigen/plan.h"

/* Adds to the found pairs by rounds of Lanczos until they hold the goal and are shown to be complete, and
 * sets the result's completeness. Falling short is no failure here: it sets the job's `stop` and the message.
 */
ritz_status search_run(job *j, const plan *p);

#endif
