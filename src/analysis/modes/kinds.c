/* A rigid-body mode has the value zero, but an export rounds K, and that moves it either way. The first modes
 * of a thin part can lie within that rounding too, and K alone cannot tell the two apart: both are null
 * vectors of a matrix that rounds to K. So a value is called rigid only where the spectrum, or a free
 * translation, bears it out. */
#include "analysis/modes/modes.h"
#include "base/arithmetic.h"

enum {

    ELASTIC_GAP = 100, /* more than neighbouring elastic values have; a cantilever's first two have 39 */
    FLOATING_GAP = 10,
    UNLIKELY_ACCIDENTS = 3
};

/* Whether K r is zero in every row, to the rounding of its terms, for one of three translations. */
static ritz_status translates_freely(const matrix *k, const uint8_t *directions, double precision,
                                     bool *floats)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = k->rows * RITZ_DIRECTIONS;
    double *forces = NEW(&temporary, double, count), *sizes = NEW(&temporary, double, count);
    double seen[2][RITZ_DIRECTIONS] = {0}; /* a row that takes part, and one that resists */
    TRY(temporary.status);
    TRY(modes_push(k, PRODUCT_PLAIN, directions, forces));
    TRY(modes_push(k, PRODUCT_ABSOLUTE, directions, sizes));
    const double share = 2 * larger(precision, ASSEMBLY_ROUNDINGS * DBL_EPSILON);
#pragma omp parallel for reduction(+ : seen) if (k->rows > ROWS_FOR_A_TEAM)
    for (int64_t i = 0; i < k->rows; i++) {
        const double diagonal = fabs(matrix_entry(k, i, i));
        for (int64_t d = 0, p = i * RITZ_DIRECTIONS; d < RITZ_DIRECTIONS; d++, p++) {
            seen[0][d] += sizes[p] > 0;
            seen[1][d] += fabs(forces[p]) > share * (sizes[p] + diagonal);
        }
    }
    TRY(team_sum(matrix_team(k), seen[0], 2 * RITZ_DIRECTIONS));
    for (int d = 0; d < RITZ_DIRECTIONS; d++)
        *floats |= seen[0][d] > 0 && seen[1][d] == 0;
    return RITZ_OK;
}

/* Without labels it tries the usual numberings: node by node, with the translations first. */
ritz_status modes_find_floating(const structure *t, export_facts *facts)
{
    LOCAL_SCOPE(temporary);
    const matrix *k = t->stiffness;
    const int64_t order = matrix_total_rows(k);
    uint8_t *directions = NULL;
    if (k->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    if (modes_have_directions(t)) {
        TRY(modes_directions(t, &directions));
        return translates_freely(k, directions, facts->stiffness, &facts->floats);
    }
    directions = NEW(&temporary, uint8_t, order);
    TRY(temporary.status);
    static const int periods[] = {6, 3, 1, 2, 4, 5}; /* the likeliest first */
    for (const int *next = periods; next < periods + LENGTH(periods) && !facts->floats; next++) {
        const int period = *next;
        if (order % period != 0)
            continue;
        for (int64_t i = 0; i < order; i++)
            directions[i] = (uint8_t)(i % period < RITZ_DIRECTIONS ? i % period + 1 : 0);
        TRY(translates_freely(k, directions, facts->stiffness, &facts->floats));
    }
    return RITZ_OK;
}

double modes_uncertainty(const export_facts *facts, const ritz_eig_result *r, int64_t i)
{
    const double of_mass = r->mass_rounding_bounds ? r->mass_rounding_bounds[i] : 0;
    return (facts->stiffness * larger(r->rounding_bounds[i] - of_mass, 0) + facts->mass * of_mass) /
           DBL_EPSILON;
}

bool modes_may_be_zero(const export_facts *facts, const ritz_eig_result *r, int64_t i)
{
    return fabs(r->values[i]) <=
               larger(modes_uncertainty(facts, r, i), ASSEMBLY_ROUNDINGS * r->rounding_bounds[i]) ||
           r->values[i] == 0;
}

/* For the values first … end − 1, which may all be zero. */
static bool are_rigid(const export_facts *facts, const ritz_eig_result *r, int64_t first, int64_t end)
{
    const double size = larger(fabs(r->values[first]), fabs(r->values[end - 1]));
    const double reach = size + modes_uncertainty(facts, r, end - 1);
    if (end == r->count) /* with nothing above them */
        return end == r->order || facts->floats || facts->stiffness == DBL_EPSILON;
    const double next = r->values[end];
    if (facts->floats)
        return next >= FLOATING_GAP * size;
    return next >= ELASTIC_GAP * (end - first >= UNLIKELY_ACCIDENTS ? size : reach);
}

void modes_classify(const export_facts *facts, const ritz_eig_result *r, ritz_mode_kind *kinds)
{
    int64_t first = 0;
    while (first < r->count && r->values[first] < 0 && !modes_may_be_zero(facts, r, first))
        first++;
    int64_t end = first;
    while (end < r->count && modes_may_be_zero(facts, r, end))
        end++;
    while (end > first && !are_rigid(facts, r, first, end))
        end--;
    for (int64_t i = 0; i < r->count; i++) {
        const bool is_resolved = r->values[i] < 0 ? !modes_may_be_zero(facts, r, i)
                                                  : r->values[i] > modes_uncertainty(facts, r, i);
        kinds[i] = i >= first && i < end ? RITZ_MODE_RIGID
                   : is_resolved         ? RITZ_MODE_ELASTIC
                                         : RITZ_MODE_UNRESOLVED;
    }
}
