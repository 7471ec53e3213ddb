/* Inverse iteration on candidates that a solver believed in and verification did not. */
#include "eigen/verify.h"

typedef enum { ONLY_ORTHONORMALIZE, INVERT, CORRECT } polish_step;

/* x ← x − (K − σM)⁻¹(Kx − λMx). That is Sx/θ again, but the solve's error shrinks with the residual. */
static ritz_status correct(job *j, const transform *t, block x)
{
    LOCAL_SCOPE(temporary);
    const block residual = block_create(&temporary, x.space, x.width),
                mass_x = block_create(&temporary, x.space, x.width);
    double *factors = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    for (int c = 0; c < x.width; c++)
        factors[c] = -j->pairs[j->found.size + c].value;
    TRY(operator_apply_wide(j->pencil.held_stiffness, x, residual));
    TRY(operator_apply_wide(j->pencil.mass, x, mass_x));
    TRY(block_add_scaled_columns(mass_x, factors, 1, residual));
    TRY(operator_apply_wide(t->inverse, residual, residual));
    return block_add(-t->sign, residual, 1, x);
}

/* Cholesky QR leaves each vector free of those before it, which the transform favours. */
static ritz_status orthonormalize(job *j, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = j->space.backend, host = backend_cpu(NULL);
    const block mass_x = block_create(&temporary, x.space, x.width);
    double *products = NEW(&temporary, double, most(j->found.size, x.width) * x.width);
    TRY(temporary.status);
    TRY(operator_apply_wide(j->pencil.mass, x, mass_x));
    TRY(basis_project_out(&j->found, mass_x, x, products));
    TRY(operator_apply_wide(j->pencil.mass, x, mass_x));
    TRY(block_inner(x, mass_x, products));
    bool independent = false;
    TRY(KERNEL(&host, cholesky, view_packed(products, x.width, x.width), &independent));
    if (!independent)
        return RITZ_OK; /* verification refuses them */
    const double *r = backend_borrow(b, &temporary, products, (int64_t)x.width * x.width, sizeof *r);
    TRY(temporary.status);
    return KERNEL(b, trsm, FROM_RIGHT, AS_IS, view_packed(r, x.width, x.width), block_view(x));
}

static ritz_status polish(job *j, const transform *t, polish_step step, block x)
{
    if (step == INVERT) {
        TRY(operator_apply_wide(j->pencil.mass, x, x));
        TRY(operator_apply_wide(t->inverse, x, x));
    } else if (step == CORRECT) {
        TRY(correct(j, t, x));
    }
    TRY(orthonormalize(j, x));
    return step == ONLY_ORTHONORMALIZE ? RITZ_OK : orthonormalize(j, x);
}

ritz_status polish_candidates(job *j, const transform *t, int count, int *passed)
{
    static const polish_step steps[] = {ONLY_ORTHONORMALIZE, INVERT, CORRECT, CORRECT};
    const int before = j->found.size, attempts = t && t->inverted ? LENGTH(steps) : 1;
    const char *phase = job_enter(j, "verify");
    ritz_status status = verify_candidates(j, t, count, false, passed);
    /* Those that have passed stand as found meanwhile, so that polishing leaves them alone. */
    for (int attempt = 0; status == RITZ_OK && attempt < attempts && *passed < count; attempt++) {
        j->found.size = before + *passed;
        if (steps[attempt] == ONLY_ORTHONORMALIZE && j->pairs[j->found.size].orthonormal)
            continue;
        int more = 0;
        status =
            polish(j, t, steps[attempt], block_columns(j->found.storage, j->found.size, count - *passed));
        if (status == RITZ_OK)
            status = verify_candidates(j, t, count - *passed, steps[attempt] == CORRECT, &more);
        *passed += more;
    }
    j->found.size = before;
    job_enter(j, phase);
    return status;
}
