/* How many positive load factors there are. By Sylvester's law that is the number of negative eigenvalues of
 * KG. */
#include <inttypes.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "factor/factor.h"
#include "sparse/summary.h"

/* Of the largest ratio of the two diagonals. A load factor past its inverse is rounding. */
static const double negligible = 1e-10;

enum { FLOORS = 4 };

/* Rows with a negative diagonal entry and none between them span a subspace on which KG is negative definite.
 */
static ritz_status count_apart(const structure *t, double floor, int64_t wanted, int64_t *count)
{
    LOCAL_SCOPE(temporary);
    const matrix *g = t->mass;
    bool *is_reached = NEW_ZEROS(&temporary, bool, g->rows);
    TRY(temporary.status);
    TRY(summary_fetch_indices(g));
    for (int64_t i = 0; g->kind == MATRIX_SPARSE && i < g->rows && *count < wanted; i++) {
        if (is_reached[i] || !(matrix_entry(g, i, i) < -2 * floor * matrix_entry(t->stiffness, i, i)))
            continue;
        ++*count;
        for (int64_t p = g->offsets[i]; p < g->offsets[i + 1]; p++)
            is_reached[g->indices[p]] = true;
    }
    return RITZ_OK;
}

static ritz_status count_by_inertia(backend *b, const structure *t, double floor, int64_t *count)
{
    LOCAL_SCOPE(temporary);
    const matrix *matrices[] = {t->mass, t->stiffness};
    resident_matrix *stored[2];
    factor *f = NULL;
    inertia counts = {.singular = true};
    for (int i = 0; i < LENGTH(matrices); i++) {
        TRY(summary_complete(&matrices[i]));
        TRY(resident_create(&temporary, b, matrices[i], &stored[i]));
    }
    TRY(factor_create(&temporary, stored[0], stored[1], STRUCTURE_SYMMETRIC, RITZ_FACTOR_AUTO, &f));
    /* The floor may be an eigenvalue by chance, but not each of several. */
    for (int attempt = 0; attempt < FLOORS && counts.singular; attempt++)
        TRY(factor_inertia(f, 1, floor / (1 + 0.137 * attempt), true, &counts));
    *count = counts.singular ? INT64_MAX : counts.negative; /* then K is at fault, and the solve says so */
    return RITZ_OK;
}

ritz_status buckling_check_count(backend *b, const structure *t, int64_t wanted)
{
    double largest = 0;
    int64_t count = 0;
#pragma omp parallel for reduction(max : largest) if (t->mass->rows > ROWS_FOR_A_TEAM)
    for (int64_t i = 0; i < t->mass->rows; i++) {
        const double stiffness = matrix_entry(t->stiffness, i, i);
        largest = stiffness > 0 ? larger(largest, fabs(matrix_entry(t->mass, i, i)) / stiffness) : largest;
    }
    const double floor = negligible * (largest > 0 ? largest : DBL_EPSILON);
    TRY(count_apart(t, floor, wanted, &count));
    if (count < wanted)
        TRY(count_by_inertia(b, t, floor, &count));
    if (count == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "no load factor is positive and below %.0e: KG compresses nothing, so only the reversed "
                    "load could buckle the structure",
                    1 / floor);
    if (count < wanted)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %" PRId64 ", but only %" PRId64
                    " load factors are positive and finite; beside the largest entries of KG, one past %.0e "
                    "counts as infinite",
                    wanted, count, 1 / floor);
    return RITZ_OK;
}
