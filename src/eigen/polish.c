/* Repairs for candidates that a solver believed in and verification did not. */
#include "eigen/verify.h"

typedef enum { ONLY_ORTHONORMALIZE, DECOUPLE, INVERT, CORRECT } polish_step;

static const double largest_angle = 1e-3; /* up to here a rotation of second order is orthogonal enough */

/* Kx − λMx for the candidates. */
static ritz_status form_residual(scope *s, const job *j, block x, block *residual)
{
    return verify_form_residuals(s, j, j->pencil.held_stiffness, j->found.size, x.width, residual);
}

/* x ← x − (K − σM)⁻¹(Kx − λMx). That is Sx/θ again, but the solve's error shrinks with the residual. */
static ritz_status correct(job *j, const transform *t, block x)
{
    LOCAL_SCOPE(temporary);
    block residual;
    TRY(form_residual(&temporary, j, x, &residual));
    TRY(operator_apply_wide(t->inverse, residual, residual));
    return block_add(-t->sign, residual, 1, x);
}

/* Turns couplings xᵢᵀr into the antisymmetric matrix of the angles that remove them. */
static void set_angles(const job *j, int count, const double *couplings, view angles)
{
    const int first = j->found.size;
    for (int64_t i = 0; i < first; i++) {
        for (int64_t c = 0; c < count; c++) {
            const pair *candidate = &j->pairs[first + c];
            const double coupling = couplings[i * count + c], gap = candidate->value - j->pairs[i].value;
            if (fabs(coupling) > candidate->bound && fabs(coupling) < largest_angle * fabs(gap)) {
                angles.data[i * angles.stride + first + c] = coupling / gap;
                angles.data[(first + c) * angles.stride + i] = -coupling / gap;
            }
        }
    }
}

/* An error that a large found value can afford is passed on, by orthogonality, to a small one that cannot.
 * One step of Rayleigh–Ritz between the two sets takes it out of both. */
static ritz_status decouple(job *j, block x)
{
    LOCAL_SCOPE(temporary);
    backend host = backend_cpu(NULL);
    const int64_t all = j->found.size + x.width;
    const view angles = view_packed(NEW_ZEROS(&temporary, double, all * all), all, all);
    const view rotation = view_create(&host, &temporary, all, all);
    double *couplings = NEW(&temporary, double, (int64_t)j->found.size * x.width);
    TRY(temporary.status);
    block residual;
    TRY(form_residual(&temporary, j, x, &residual));
    TRY(block_inner(basis_vectors(&j->found), residual, couplings));
    set_angles(j, x.width, couplings, angles);
    TRY(KERNEL(&host, fill, 0, 1, rotation));
    TRY(KERNEL(&host, add, 1, angles, 1, rotation));
    TRY(KERNEL(&host, gemm, 0.5, AS_IS, angles, AS_IS, angles, 1, rotation));
    TRY(basis_rotate(&j->found, (int)all, rotation.data, (int)all));
    return verify_measure(j, 0, j->found.size);
}

ritz_status polish_orthonormalize(job *j, bool keeps_rounding, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = j->space.backend, host = backend_cpu(NULL);
    const block mass_x = block_create(&temporary, x.space, x.width);
    double *products = NEW(&temporary, double, most(j->found.size, x.width) * x.width);
    TRY(temporary.status);
    TRY(operator_apply_wide(j->pencil.mass, x, mass_x));
    if (j->found.size > 0) {
        /* An overlap at the level of rounding is left: removing it would add a penalty's rows to a small
         * value. */
        TRY(block_inner(basis_vectors(&j->found), mass_x, products));
        for (int64_t p = 0; p < (int64_t)j->found.size * x.width; p++)
            products[p] = keeps_rounding && fabs(products[p]) < ROUNDING ? 0 : products[p];
        TRY(block_combine(-1, basis_vectors(&j->found), products, 1, x));
    }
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
    if (step == DECOUPLE)
        return decouple(j, x);
    if (step == INVERT) {
        TRY(operator_apply_wide(j->pencil.mass, x, x));
        TRY(operator_apply_wide(t->inverse, x, x));
    } else if (step == CORRECT) {
        TRY(correct(j, t, x));
    }
    TRY(polish_orthonormalize(j, step == CORRECT, x));
    return step == ONLY_ORTHONORMALIZE ? RITZ_OK : polish_orthonormalize(j, step == CORRECT, x);
}

/* For the first candidate, which has failed. */
static bool can_help(const job *j, const transform *t, polish_step step)
{
    const pair *p = &j->pairs[j->found.size];
    if (step == ONLY_ORTHONORMALIZE)
        return !p->orthonormal;
    if (step == DECOUPLE)
        return j->found.size > 0 && p->orthonormal && !verify_passes(j, p);
    return t && t->inverted;
}

static bool found_still_pass(job *j)
{
    for (int i = 0; i < j->found.size; i++) {
        if (!verify_passes(j, &j->pairs[i])) {
            j->found.size = i;
            return false;
        }
    }
    return true;
}

/* Those that pass join the found ones at once, so that polishing leaves them alone. */
static ritz_status polish_into_found(job *j, const transform *t, int count)
{
    static const polish_step steps[] = {ONLY_ORTHONORMALIZE, INVERT, DECOUPLE, CORRECT, CORRECT, DECOUPLE};
    const int end = j->found.size + count;
    int passed = 0;
    bool corrected = false;
    TRY(verify_candidates(j, t, count, corrected, &passed));
    j->found.size += passed;
    for (const polish_step *step = steps; step < steps + LENGTH(steps) && j->found.size < end; step++) {
        if (!can_help(j, t, *step))
            continue;
        TRY(polish(j, t, *step, block_columns(j->found.storage, j->found.size, end - j->found.size)));
        if (*step == DECOUPLE && !found_still_pass(j))
            break;
        corrected |= *step == CORRECT;
        TRY(verify_candidates(j, t, end - j->found.size, corrected, &passed));
        j->found.size += passed;
    }
    return RITZ_OK;
}

ritz_status polish_candidates(job *j, const transform *t, int count, int *passed)
{
    const int before = j->found.size;
    const char *phase = job_enter(j, "verify");
    TRY(polish_into_found(j, t, count));
    *passed = (int)most(j->found.size - before, 0);
    j->found.size -= *passed;
    job_enter(j, phase);
    return RITZ_OK;
}
