#include "eigen/transform/formed.h"

#include <string.h>

#include "sparse/summary.h"

ritz_status formed_create(scope *s, const eigenproblem *p, formed_pencil *f)
{
    const int64_t n = problem_value_count(p);
    *f = (formed_pencil){.problem = p, .order = n, .a = NEW(s, scalar, n * n), .unit = 1};
    f->b = p->mass ? NEW(s, scalar, n * n) : NULL;
    if (p->damping && p->largest_row > 0)
        f->unit = sqrt(p->least_row * p->largest_row);
    return s->status;
}

static ritz_status find_entries(scope *s, const row_space *space, const linear_operator *op, const matrix **a)
{
    LOCAL_SCOPE(temporary);
    const block all = block_create(&temporary, space, (int)space->global);
    matrix *found = NULL;
    TRY(temporary.status);
    TRY(matrix_create_dense(s, space->global, space->global, &found));
    TRY(KERNEL(space->backend, fill, 0, 1, block_view(all)));
    TRY(operator_apply_wide(op, all, all));
    *a = found;
    return block_download(all, found->values);
}

/* Puts weight · op into a corner of the zeros there, and raises `largest` to its largest entry. */
static ritz_status place(const formed_pencil *f, const linear_operator *op, const resident_matrix *stored,
                         double weight, scalar *corner, double *largest)
{
    LOCAL_SCOPE(temporary);
    const matrix *a = stored ? stored->host : NULL;
    TRY(stored ? summary_complete(&a) : find_entries(&temporary, f->problem->space, op, &a));
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            corner[row_column(row, p) * f->order + i] = weight * row.values[p];
            *largest = larger(*largest, scalar_abs(weight * row.values[p]));
        }
    }
    return RITZ_OK;
}

/* A quadratic problem has A = [0 wI; −K −γC] and B = [wI 0; 0 γ²M], with γ the unit. */
ritz_status formed_fill(const formed_pencil *f)
{
    const eigenproblem *p = f->problem;
    const int64_t n = p->space->global, last_corner = n * f->order + n;
    const size_t bytes = (size_t)(f->order * f->order) * sizeof(scalar);
    double weight = DBL_MIN;
    memset(f->a, 0, bytes);
    if (!f->b)
        return place(f, p->stiffness, p->stored_stiffness, 1, f->a, &weight);
    memset(f->b, 0, bytes);
    if (!p->damping) {
        TRY(place(f, p->stiffness, p->stored_stiffness, 1, f->a, &weight));
        return place(f, p->mass, p->stored_mass, 1, f->b, &weight);
    }
    TRY(place(f, p->stiffness, p->stored_stiffness, -1, f->a + n, &weight));
    TRY(place(f, p->damping, p->stored_damping, -f->unit, f->a + last_corner, &weight));
    TRY(place(f, p->mass, p->stored_mass, f->unit * f->unit, f->b + last_corner, &weight));
    for (int64_t i = 0; i < n; i++)
        f->a[(n + i) * f->order + i] = f->b[i * f->order + i] = weight;
    return RITZ_OK;
}

ritz_status formed_spectrum(const formed_pencil *f, bool balances, const dense_spectrum *all)
{
    const int64_t n = f->problem->space->global;
    if (!f->b)
        return dense_spectrum_compute((int)f->order, f->a, balances, all);
    TRY(dense_pencil_spectrum((int)f->order, f->a, f->b, balances, all));
    for (int64_t c = 0; c < f->order && f->problem->damping; c++) {
        if (all->vectors &&
            hypot(all->real[c], all->imaginary[c]) > 1) /* the larger half is the more accurate */
            memcpy(all->vectors + c * f->order, all->vectors + c * f->order + n, (size_t)n * sizeof(scalar));
        all->real[c] *= f->unit;
        all->imaginary[c] *= f->unit;
    }
    return RITZ_OK;
}
