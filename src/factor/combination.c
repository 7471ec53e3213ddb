#include "factor/combination.h"

#include "base/arithmetic.h"
#include "sparse/summary.h"

enum { EQUILIBRATION_PASSES = 3 };

static int64_t column_or_end(matrix_row row, int64_t position, int64_t end)
{
    return position < row.count ? row_column(row, position) : end;
}

int64_t combination_row(const combination *c, int64_t i, int64_t end, int32_t *indices, scalar *values)
{
    const matrix_row a = matrix_row_at(c->a, i), b = matrix_row_at(c->b, i);
    int64_t p = 0, q = 0, count = 0, diagonal = i;
    for (;; count++) {
        const int64_t in_a = column_or_end(a, p, end), in_b = column_or_end(b, q, end);
        const int64_t j = least(diagonal, least(in_a, in_b));
        if (j >= end)
            return count;
        const scalar from_a = in_a == j ? a.values[p++] : 0, from_b = in_b == j ? b.values[q++] : 0;
        if (j == i)
            diagonal = end;
        if (indices)
            indices[count] = (int32_t)j;
        if (values)
            values[count] = c->alpha * from_a + scalar_of(c->beta, c->imaginary_beta) * from_b;
    }
}

ritz_status combination_symmetrize(scope *s, combination *c)
{
    const matrix **const terms[] = {&c->a, &c->b};
    for (int t = 0; t < LENGTH(terms); t++) {
        matrix *both = NULL;
        if (t == 0 || !c->b->symmetric)
            TRY(symmetry_restore(s, *terms[t], 1, &both));
        *terms[t] = both ? both : *terms[t];
    }
    return RITZ_OK;
}

static double largest_in(matrix_row row, const double *d)
{
    double largest = 0;
    for (int64_t p = 0; p < row.count; p++)
        largest = larger(largest, scalar_abs(row.values[p]) * d[row_column(row, p)]);
    return largest;
}

/* The largest |Aᵢⱼ| dⱼ of each row. */
static ritz_status find_largest(const matrix *a, const double *d, double *largest)
{
    LOCAL_SCOPE(temporary);
    if (a->summary)
        return summary_largest_scaled(a, d, largest);
    double *ghosts = NULL;
    TRY(matrix_fetch_ghosts(&temporary, a, d, &ghosts));
#pragma omp parallel for
    for (int64_t i = 0; i < a->rows; i++)
        largest[i] = larger(largest_in(matrix_row_at(a, i), d), largest_in(matrix_coupling_at(a, i), ghosts));
    return RITZ_OK;
}

static double inverse_root(double size)
{
    return size > 0 ? ldexp(1, -ilogb(size) / 2) : 1;
}

/* The diagonal settles a definite matrix. Ruiz's passes then see to rows that have none. */
ritz_status combination_equilibrate(const combination *c, double *d)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = c->a->rows;
    double *corrections = NEW(&temporary, double, n), *of_b = NEW(&temporary, double, n);
    TRY(temporary.status);
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++) {
        const double size =
            fabs(c->alpha * matrix_diagonal(c->a, i)) + fabs(c->beta * matrix_diagonal(c->b, i));
        d[i] = inverse_root(size);
    }
    for (int pass = 0; pass < EQUILIBRATION_PASSES; pass++) {
        TRY(find_largest(c->a, d, corrections));
        TRY(find_largest(c->b, d, of_b));
        bool is_settled = true;
#pragma omp parallel for reduction(&& : is_settled)
        for (int64_t i = 0; i < n; i++) {
            const double size =
                larger(fabs(c->alpha) * (d[i] * corrections[i]), fabs(c->beta) * (d[i] * of_b[i]));
            corrections[i] = inverse_root(size);
            is_settled &= corrections[i] == 1;
        }
        TRY(team_all(matrix_team(c->a), &is_settled));
        if (is_settled)
            break;
#pragma omp parallel for
        for (int64_t i = 0; i < n; i++)
            d[i] *= corrections[i];
    }
    return RITZ_OK;
}
