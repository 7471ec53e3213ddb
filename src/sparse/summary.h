/* The row summary of a matrix that stays on its backend: a host matrix without entries. It has the offsets
 * and three numbers a row, which is all that checks and plans need. Of its entries only the diagonal can be
 * read. An ordering must ask for the indices first, and whatever runs on the host, as MUMPS does, must
 * complete it.
 */
#ifndef RITZ_SPARSE_SUMMARY_H
#define RITZ_SPARSE_SUMMARY_H

#include "matrix/symmetry.h"
#include "sparse/resident.h"

typedef struct row_summary {
    scope *memory;
    resident_matrix resident;
    const double *sums, *largest; /* of the sizes of each row's entries */
    bool is_single;               /* every entry is a float32 */
    symmetry_kind symmetry;       /* a triangle counts as none */
    bool was_averaged;
    const int32_t *indices; /* once they have been asked for */
    const matrix *complete; /* likewise */
} row_summary;

/* Names the first row of the user's arrays that is malformed, or not finite. */
ritz_status summary_check(const resident_matrix *a);

/* Whether a square matrix is symmetric bit for bit, with stored zeros in the same places too. */
ritz_status summary_is_mirror_image(const resident_matrix *a, bool *is_image);

/* For a square matrix. It comes complete if only the host can judge its symmetry. */
ritz_status summary_of(scope *s, const resident_matrix *resident, const matrix **a);

/* Replaces any matrix that has entries by its row summary on that backend. */
ritz_status summary_on(scope *s, backend *b, const matrix **a);

/* The same where a borrowed matrix lies. It leaves any other. */
ritz_status summary_create(scope *s, const matrix **a);

/* These two replace a row summary, and leave any other matrix. The first averages away the rounding between
 * the two triangles, and completes a matrix that is not symmetric. */
ritz_status summary_symmetric(scope *s, const matrix **a);
ritz_status summary_complete(const matrix **a);

/* Makes the indices of a sparse summary readable, and leaves any other matrix. */
ritz_status summary_fetch_indices(const matrix *a);

/* These two replace a row summary: by 2^exponent · A, and by the rows and columns whose place is not −1. */
ritz_status summary_scale(scope *s, int exponent, const matrix **a);
ritz_status summary_keep(scope *s, int64_t order, const int32_t *places, const matrix **a);

/* Replaces a sparse matrix on the host by a copy without its stored zeros, if those are a good part of it. An
 * exported mass often has the pattern of its stiffness. */
ritz_status summary_drop_zeros(scope *s, const matrix **a);

/* For each row, the largest |Aᵢⱼ| dⱼ. Both arrays are on the host. */
ritz_status summary_largest_scaled(const matrix *a, const double *d, double *largest);

#endif
