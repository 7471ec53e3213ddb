/* The two-stage solver: dense to band, band to tridiagonal, and the way back.
 *
 * A reflector is I − vvᵀ, where vᵀv is 2, or 0 for the identity. */
#ifndef RITZ_BACKEND_KERNELS_BAND_H
#define RITZ_BACKEND_KERNELS_BAND_H

#include "backend/steps/band.h"

// clang-format off
#define BAND_STEPS(X) \
    X(sum_magnitudes) X(finish_panel) X(copy_band) X(copy_reflectors) X(halve_diagonal) X(turn_rows)
// clang-format on

struct band_kernels {
    /* The QR factorization of BAND columns, with Q = I − V T Vᵀ. V replaces the panel, and V T goes to `vt`.
     * Rᵀ goes to the lower triangle of `r`, which has a column for each row of R. */
    ritz_status (*reflect_panel)(device *d, view panel, view r, view vt);
    /* Reduces the band that copy_band made, and may overwrite it. Sweep s clears column s with reflectors of
     * BAND rows each. They go end to end into row s of `reflectors`, past its diagonal, if that has data.
     * `off_diagonal` gets the entries below the diagonal. */
    ritz_status (*chase_bulges)(device *d, view band, view reflectors, scalar *diagonal,
                                scalar *off_diagonal);
    /* Turns vectors of the tridiagonal matrix, in the columns of x, into those of the band. */
    ritz_status (*undo_chase)(device *d, view reflectors, view x);

    BAND_STEPS(DECLARE_STEP)
};

#endif
