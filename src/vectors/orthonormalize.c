/* Cholesky QR, repeated as its own condition estimate demands. Where the block is nearly dependent,
 * Gram–Schmidt takes over and reveals the rank. */
#include "vectors/orthonormalize.h"

#include <lapacke.h>
#include <string.h>

#include "base/arithmetic.h"

enum { MOST_PASSES = 4 };

/* A pass that magnifies by g leaves errors of g²ε within the block, and of gε against the bases. */
static const double harmless_within = 8, harmless_against = 256, hopeless = 1e7;

/* Square matrices of the block's width. */
typedef struct {
    scalar *pass, *inverse, *total, *product;
    double *lengths; /* of the columns before the pass, squared */
} factors;

ritz_status orthonormalizer_create(scope *s, const linear_operator *mass, const basis *locked, basis *v,
                                   int width, orthonormalizer *o)
{
    const row_space *space = v->storage.space;
    *o = (orthonormalizer){.mass = mass, .locked = locked, .basis = v};
    o->x = block_create(s, space, width);
    o->mass_x = block_create(s, space, mass ? width : 0);
    o->spare = block_create(s, space, width);
    o->coefficients = NEW(s, scalar, most(locked->size, v->storage.width) * width);
    return s->status;
}

void orthonormalizer_reshape(orthonormalizer *o, int width)
{
    o->x = block_reshape(o->x, width);
    o->mass_x = block_reshape(o->mass_x, width);
    o->spare = block_reshape(o->spare, width);
}

static ritz_status update_mass(const orthonormalizer *o)
{
    return o->mass ? operator_apply(o->mass, o->x, o->mass_x) : RITZ_OK;
}

/* Adds the squared length of what it removes to `lengths`, if that is given. */
static ritz_status project(orthonormalizer *o, double *lengths)
{
    const basis *const bases[] = {o->locked, o->basis};
    for (int which = 0; which < LENGTH(bases); which++) {
        if (bases[which]->size == 0)
            continue;
        TRY(update_mass(o));
        TRY(basis_project_out(bases[which], orthonormalizer_mass_x(o), o->x, o->coefficients));
        for (int64_t i = 0; lengths && i < bases[which]->size; i++)
            for (int j = 0; j < o->x.width; j++)
                lengths[j] += scalar_abs_squared(o->coefficients[i * o->x.width + j]);
    }
    return update_mass(o);
}

ritz_status orthonormalizer_project(orthonormalizer *o)
{
    return project(o, NULL);
}

static void multiply(int rows, int width, const scalar *a, const scalar *b, scalar *c)
{
    memset(c, 0, (size_t)rows * (size_t)width * sizeof *c);
    for (int i = 0; i < rows; i++)
        for (int p = 0; p < width; p++)
            for (int j = p; j < width; j++) /* b is upper triangular */
                c[i * width + j] += a[i * width + p] * b[p * width + j];
}

/* Turns the Gram matrix in `pass` into its Cholesky factor, and returns how much dividing by that magnifies
 * the columns' errors: infinity if it fails. */
static double factorize_gram(int width, factors *f)
{
    for (int j = 0; j < width; j++)
        f->lengths[j] += scalar_real(f->pass[j * width + j]);
    if (SCALAR_LAPACK(potrf_work)(LAPACK_COL_MAJOR, 'L', width, f->pass, width) != 0)
        return INFINITY;
    for (int p = 0; p < width * width; p++)
        f->inverse[p] = f->pass[p] = p % width < p / width ? 0 : f->pass[p];
    SCALAR_LAPACK(trtri_work)(LAPACK_COL_MAJOR, 'L', 'N', width, f->inverse, width);
    double worst = 0;
    for (int j = 0; j < width; j++) {
        double squared = 0;
        for (int i = 0; i <= j; i++)
            squared += f->lengths[i] * scalar_abs_squared(f->inverse[i * width + j]);
        worst = isnan(squared) ? INFINITY : larger(worst, squared);
    }
    return sqrt(worst);
}

static bool is_above_noise(int width, const scalar *r, double noise)
{
    for (int j = 0; j < width; j++)
        if (!(scalar_real(r[j * width + j]) > noise))
            return false;
    return true;
}

static ritz_status divide(orthonormalizer *o, block *x, const scalar *inverse)
{
    TRY(block_combine(1, *x, inverse, 0, o->spare));
    block_swap(x, &o->spare);
    return RITZ_OK;
}

/* Whether or not it finishes, the x that it was given is the x that it leaves times `total`. */
static ritz_status cholesky_qr(orthonormalizer *o, double noise, factors *f, bool *finished)
{
    const int width = o->x.width;
    double magnification = INFINITY;
    for (int pass = 0; pass < MOST_PASSES && !*finished; pass++) {
        memset(f->lengths, 0, (size_t)width * sizeof *f->lengths);
        if (magnification > harmless_against)
            TRY(project(o, f->lengths));
        TRY(block_inner(o->x, orthonormalizer_mass_x(o), f->pass));
        magnification = factorize_gram(width, f);
        multiply(width, width, f->pass, f->total, f->product);
        if (magnification > hopeless || !is_above_noise(width, f->product, noise))
            return RITZ_OK;
        memcpy(f->total, f->product, (size_t)width * (size_t)width * sizeof *f->total);
        TRY(divide(o, &o->x, f->inverse));
        if (o->mass && magnification <= harmless_against)
            TRY(divide(o, &o->mass_x, f->inverse));
        *finished = magnification <= harmless_within;
    }
    return RITZ_OK;
}

/* Projects one vector until a pass no longer shortens it, and sums in `along` its components on the basis
 * vectors from `first` on. `length` is 0 if nothing but rounding is left. */
static ritz_status purge(orthonormalizer *one, int first, scalar *along, double *length)
{
    double initial = 0;
    *length = 0;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        double removed = 0, left = 0;
        TRY(project(one, &removed));
        TRY(block_dots(one->x, orthonormalizer_mass_x(one), &left));
        if (!isfinite(left))
            return FAIL(RITZ_BAD_INPUT, "a product with the matrix is not finite");
        for (int i = first; i < one->basis->size; i++)
            along[i - first] += one->coefficients[i];
        initial = larger(initial, removed + left);
        if (left <= 256 * DBL_EPSILON * DBL_EPSILON * initial)
            return RITZ_OK;
        if (left > removed) {
            *length = sqrt(left);
            return RITZ_OK;
        }
    }
    return RITZ_OK;
}

/* Leaves its own factor in `pass`. */
static ritz_status gram_schmidt(orthonormalizer *o, double noise, factors *f, int *added)
{
    LOCAL_SCOPE(temporary);
    const int width = o->x.width, first = o->basis->size;
    orthonormalizer one;
    TRY(orthonormalizer_create(&temporary, o->mass, o->locked, o->basis, 1, &one));
    memset(f->pass, 0, (size_t)width * (size_t)width * sizeof *f->pass);
    for (int j = 0; j < width; j++) {
        double length = 0, weight = 0;
        scalar *along = memset(f->product, 0, (size_t)width * sizeof *along);
        TRY(block_copy(block_columns(o->x, j, 1), one.x));
        TRY(purge(&one, first, along, &length));
        for (int p = j; p < width; p++)
            weight = larger(weight, scalar_abs(f->total[j * width + p]));
        if (length * weight > noise && o->locked->size + o->basis->size < o->x.space->global) {
            TRY(block_add(1 / length, one.x, 0, one.x));
            TRY(basis_append(o->basis, one.x));
            along[(*added)++] = length;
        }
        for (int i = 0; i < *added; i++)
            f->pass[i * width + j] = along[i];
    }
    return RITZ_OK;
}

ritz_status orthonormalize_and_append(orthonormalizer *o, double noise, scalar *r, int *added)
{
    LOCAL_SCOPE(temporary);
    const int width = o->x.width;
    const int64_t size = (int64_t)width * width;
    scalar *work = NEW_ZEROS(&temporary, scalar, 4 * size + width);
    TRY(temporary.status);
    factors f = {work, work + size, work + 2 * size, work + 3 * size, (double *)(work + 4 * size)};
    for (int j = 0; j < width; j++)
        f.total[j * width + j] = 1;
    bool finished = false;
    if (o->locked->size + o->basis->size + width <= o->x.space->global)
        TRY(cholesky_qr(o, noise, &f, &finished));
    *added = finished ? width : 0;
    if (finished) {
        memcpy(r, f.total, (size_t)size * sizeof *r);
        return basis_append(o->basis, o->x);
    }
    TRY(gram_schmidt(o, noise, &f, added));
    multiply(*added, width, f.pass, f.total, r);
    if (*added < width)
        return RITZ_OK;
    TRY(block_copy(block_columns(o->basis->storage, o->basis->size - width, width), o->x));
    return update_mass(o);
}

ritz_status orthonormalize_in_place(const linear_operator *mass, block x, bool *independent)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    const int64_t count = (int64_t)x.width * x.width;
    const block mass_x = mass ? block_create(&temporary, x.space, x.width) : x;
    scalar *gram = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    if (mass)
        TRY(operator_apply_wide(mass, x, mass_x));
    TRY(block_inner(x, mass_x, gram));
    const view r = view_packed(backend_borrow(b, &temporary, gram, count, sizeof *gram), x.width, x.width);
    TRY(temporary.status);
    TRY(KERNEL(b, cholesky, r, independent));
    TRY(team_all(x.space->group, independent));
    return *independent ? KERNEL(b, trsm, FROM_RIGHT, AS_IS, r, block_view(x)) : RITZ_OK;
}
