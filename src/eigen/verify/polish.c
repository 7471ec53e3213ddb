/* Repairs for candidates that a solver believed in and verification did not. */
#include "eigen/verify/verify.h"
#include "vectors/orthonormalize.h"

typedef enum { ONLY_ORTHONORMALIZE, DECOUPLE, INVERT, CORRECT } polish_step;

static const double largest_angle = 1e-3; /* up to here a rotation of second order is orthogonal enough */

/* Kx − λMx for the candidates. */
static ritz_status form_residual(scope *s, const found_set *found, block x, block *residual)
{
    return verify_form_residuals(s, found, found->problem->held_stiffness, found->locked.size, x.width,
                                 residual);
}

/* x ← x − (K − σM)⁻¹(Kx − λMx). That is Sx/θ again, but the solve's error shrinks with the residual. */
static ritz_status correct(found_set *found, const transform *t, block x)
{
    LOCAL_SCOPE(temporary);
    block residual;
    TRY(form_residual(&temporary, found, x, &residual));
    TRY(operator_apply_wide(t->inverse, residual, residual));
    return block_add(-t->sign, residual, 1, x);
}

/* Turns couplings xᵢᵀr into the antisymmetric matrix of the angles that remove them. */
static void set_angles(const found_set *found, int count, const scalar *couplings, view angles)
{
    const int first = found->locked.size;
    for (int64_t i = 0; i < first; i++) {
        for (int64_t c = 0; c < count; c++) {
            const pair *candidate = &found->pairs[first + c];
            const scalar coupling = couplings[i * count + c];
            const double gap = candidate->value - found->pairs[i].value;
            if (scalar_abs(coupling) > candidate->bound && scalar_abs(coupling) < largest_angle * fabs(gap)) {
                angles.data[i * angles.stride + first + c] = coupling / gap;
                angles.data[(first + c) * angles.stride + i] = -scalar_conj(coupling) / gap;
            }
        }
    }
}

/* An error that a large found value can afford is passed on, by orthogonality, to a small one that cannot.
 * One step of Rayleigh–Ritz between the two sets takes it out of both. */
static ritz_status decouple(found_set *found, block x)
{
    LOCAL_SCOPE(temporary);
    backend host = backend_cpu(NULL);
    const int64_t all = found->locked.size + x.width;
    const view angles = view_packed(NEW_ZEROS(&temporary, scalar, all * all), all, all);
    const view rotation = view_create(&host, &temporary, all, all);
    scalar *couplings = NEW(&temporary, scalar, (int64_t)found->locked.size * x.width);
    TRY(temporary.status);
    block residual;
    TRY(form_residual(&temporary, found, x, &residual));
    TRY(block_inner(basis_vectors(&found->locked), residual, couplings));
    set_angles(found, x.width, couplings, angles);
    TRY(KERNEL(&host, fill, 0, 1, rotation));
    TRY(KERNEL(&host, add, 1, angles, 1, rotation));
    TRY(KERNEL(&host, gemm, 0.5, AS_IS, angles, AS_IS, angles, 1, rotation));
    TRY(basis_rotate(&found->locked, (int)all, rotation.data, (int)all));
    return verify_measure(found, 0, found->locked.size);
}

/* An overlap at the level of rounding may be left: removing it would add a penalty's rows to a small value.
 */
static ritz_status project_out_locked(const found_set *found, bool keeps_rounding, block x)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = (int64_t)found->locked.size * x.width;
    const block mass_x = block_create(&temporary, x.space, x.width);
    scalar *products = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    TRY(operator_apply_wide(found->problem->mass, x, mass_x));
    TRY(block_inner(basis_vectors(&found->locked), mass_x, products));
    for (int64_t p = 0; p < count; p++)
        products[p] = keeps_rounding && scalar_abs(products[p]) < ROUNDING ? 0 : products[p];
    return block_combine(-1, basis_vectors(&found->locked), products, 1, x);
}

static ritz_status orthonormalize(const found_set *found, bool keeps_rounding, block x)
{
    bool independent = false; /* if not, verification refuses them */
    if (found->locked.size > 0)
        TRY(project_out_locked(found, keeps_rounding, x));
    return orthonormalize_in_place(found->problem->mass, x, &independent);
}

static ritz_status polish(found_set *found, const transform *t, polish_step step, block x)
{
    if (step == DECOUPLE)
        return decouple(found, x);
    if (step == INVERT) {
        TRY(operator_apply_wide(found->problem->mass, x, x));
        TRY(operator_apply_wide(t->inverse, x, x));
    } else if (step == CORRECT) {
        TRY(correct(found, t, x));
    }
    TRY(orthonormalize(found, step == CORRECT, x));
    return step == ONLY_ORTHONORMALIZE ? RITZ_OK : orthonormalize(found, step == CORRECT, x);
}

/* For the first candidate, which has failed. */
static bool can_help(const found_set *found, const transform *t, polish_step step)
{
    const pair *p = &found->pairs[found->locked.size];
    if (step == ONLY_ORTHONORMALIZE)
        return p->is_oblique;
    if (step == DECOUPLE)
        return found->locked.size > 0 && !p->is_oblique && !verify_passes(found, p);
    /* So small a residual among the values is the solves' own error, which another solve would repeat. */
    if (step == INVERT && t && !t->definite && !t->fixed && !p->is_oblique &&
        p->residual < 1e-9 * found->problem->least_row && !t->mass_is_singular)
        return false;
    return t && t->inverted;
}

static bool found_still_pass(found_set *found)
{
    for (int i = 0; i < found->locked.size; i++) {
        if (!verify_passes(found, &found->pairs[i])) {
            found->locked.size = i;
            return false;
        }
    }
    return true;
}

/* Those that pass join the found ones at once, so that polishing leaves them alone. */
static ritz_status polish_into_found(found_set *found, const transform *t, int count)
{
    static const polish_step steps[] = {ONLY_ORTHONORMALIZE, INVERT, DECOUPLE, CORRECT, CORRECT, DECOUPLE};
    const int end = found->locked.size + count;
    int passed = 0;
    bool corrected = false;
    TRY(verify_candidates(found, t, count, corrected, &passed));
    found->locked.size += passed;
    for (const polish_step *step = steps; step < steps + LENGTH(steps) && found->locked.size < end; step++) {
        if (!can_help(found, t, *step))
            continue;
        TRY(polish(found, t, *step,
                   block_columns(found->locked.storage, found->locked.size, end - found->locked.size)));
        if (*step == DECOUPLE && !found_still_pass(found))
            break;
        corrected |= *step == CORRECT;
        TRY(verify_candidates(found, t, end - found->locked.size, corrected, &passed));
        found->locked.size += passed;
    }
    return RITZ_OK;
}

ritz_status polish_candidates(found_set *found, const transform *t, int count, int *passed)
{
    const int before = found->locked.size;
    const char *phase = monitor_enter(found->monitor, "verify");
    TRY(polish_into_found(found, t, count));
    *passed = (int)most(found->locked.size - before, 0);
    found->locked.size -= *passed;
    monitor_enter(found->monitor, phase);
    return RITZ_OK;
}
