/* Makes the transforms of a symmetric problem. Those with a shift share one factorization of K − σM, which
 * the inertia counts use too. */
#ifndef RITZ_EIGEN_TRANSFORM_SHIFTED_H
#define RITZ_EIGEN_TRANSFORM_SHIFTED_H

#include "eigen/problem/problem.h"
#include "eigen/transform/transform.h"

typedef struct {
    const eigenproblem *problem;
    monitor *monitor;
    scope *memory;
    double solver_bytes; /* that the factor leaves free */
    factor *factor;      /* of αK + βM, once it is needed */
    int64_t
        infinite; /* negative pivots that no shift removes, as from Lagrange multipliers; −1 until counted */
    const char *engine; /* the factorization that was iterated on, or null */
} shifted_pencil;

shifted_pencil pencil_of(scope *s, monitor *m, const eigenproblem *p);

/* These make `factor` exist, and `infinite` known. */
ritz_status pencil_prepare_factor(shifted_pencil *f);
ritz_status pencil_count_infinite(shifted_pencil *f);

/* No eigenvalue that counts as finite lies further from zero. */
double pencil_reach(const eigenproblem *p);

/* From zero to the first shift that is tried beyond that end. */
double pencil_first_distance(const eigenproblem *p, spectrum_end end);

/* While the problem is posed: puts a spring on each null vector that K and M share. No finite eigenvalue
 * changes, since adding a null vector to a mode brings it to rest at the spring. */
ritz_status pencil_hold_null_space(shifted_pencil *f, eigenproblem *p);

/* Likewise, for `definite_mass`: refuses a mass that is not, and sets the radius. */
ritz_status pencil_survey_definite_mass(shifted_pencil *f, eigenproblem *p);

/* With K and M alone, and no inverse yet. */
transform transform_of(const eigenproblem *p);

ritz_status transform_direct(shifted_pencil *f, transform *t);
/* On the user's inverse. */
transform transform_given(const eigenproblem *p);
/* Searches for a shift beyond one end. */
ritz_status transform_beyond(shifted_pencil *f, spectrum_end end, transform *t);
/* At a given shift, or as near to it as a factorization exists. */
ritz_status transform_at(shifted_pencil *f, double shift, double sign, transform *t);

/* Moves a shift that lies on a found value, at `distance`. With a singular mass, the rounding along that
 * vector would pass for the infinite values, and hide all the finite ones. */
ritz_status transform_keep_clear(shifted_pencil *f, double distance, transform *t);
/* Factorizes again if the factor has since served for something else. */
ritz_status transform_restore(shifted_pencil *f, const transform *t);

#endif
