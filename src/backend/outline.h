/* The outline of a matrix that stays in its user's arrays: a host matrix without values. It has the pattern,
 * which an ordering needs, and three numbers a row, which is all that checks and plans need. Of its entries
 * only the diagonal can be read. Whatever runs on the host, as MUMPS does, must complete it first. */
#ifndef RITZ_BACKEND_OUTLINE_H
#define RITZ_BACKEND_OUTLINE_H

#include "backend/resident.h"
#include "matrix/symmetry.h"

typedef struct matrix_outline {
    scope *memory;
    resident_matrix resident;
    const double *sums, *largest; /* of the sizes of each row's entries */
    bool is_single;               /* every entry is a float32 */
    symmetry_kind symmetry;       /* a triangle counts as none */
    const matrix *complete;       /* once it has been asked for */
} matrix_outline;

/* Names the first row of the user's arrays that is malformed, or not finite. */
ritz_status outline_check(const resident_matrix *a);

/* These three replace `a`. The first two leave any matrix that is not borrowed, and the third any that is no
 * outline. A matrix whose symmetry is unclear comes complete, and so from the second does any that is not
 * symmetric. That one averages away the rounding between the two triangles. */
ritz_status outline_create(scope *s, bool with_indices, const matrix **a);
ritz_status outline_symmetric(scope *s, const matrix **a);
ritz_status outline_complete(const matrix **a);

/* For each row, the largest |Aᵢⱼ| dⱼ. Both arrays are on the host. */
ritz_status outline_largest_scaled(const matrix *a, const double *d, double *largest);

#endif
