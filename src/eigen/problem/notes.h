/* Notes that an analysis says in its own words. */
#ifndef RITZ_EIGEN_PROBLEM_NOTES_H
#define RITZ_EIGEN_PROBLEM_NOTES_H

#define SINGULAR_MASS_NOTE "The mass matrix is singular, so some eigenvalues are infinite."
#define NULL_SPACE_NOTE "K and M share a null space of dimension "

#endif
