/* Every choice that is about speed and memory, and none that is about being right. None reads a clock, so the
 * same input takes the same path. */
#ifndef RITZ_EIGEN_PLAN_H
#define RITZ_EIGEN_PLAN_H

#include "eigen/job.h"

typedef struct {
    ritz_method method;
    int64_t patience; /* direct iterations before shift-invert is considered */
} plan;

typedef struct {
    bool inverted;
    int width, capacity;
} lanczos_shape;

/* Refuses a job that cannot fit, from its sizes alone. */
ritz_status plan_check_size(const job *j);

ritz_status plan_choose(job *j, plan *p);

/* Whether shift-invert fits, and how many direct iterations cost as much as its factorization. */
ritz_status plan_weigh_factor(job *j, bool *fits, int64_t *iterations);

lanczos_shape plan_lanczos(const job *j, bool inverted, int wanted, int least_width);
/* How many of the settled vectors a restart keeps. */
int plan_kept(lanczos_shape shape, int settled, int wanted);
/* The basis size at which to solve the projected problem next. */
int plan_next_look(const job *j, lanczos_shape shape, int settled, int wanted, int converged);

#endif
