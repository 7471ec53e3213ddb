#include "eigen/empty_rows.h"

#include "backend/outline.h"

enum { LEAST_ORDER = 1000, LEAST_SHARE = 8 };

static bool may_pay(const job *j)
{
    const matrix *a = j->given_stiffness;
    const ritz_eig_options *o = j->options;
    if (a->kind != MATRIX_SPARSE || a->share || a->rows < LEAST_ORDER || j->given_mass ||
        o->shifted_inverse || o->nonsymmetric || o->method == RITZ_METHOD_ARNOLDI ||
        !(goal_is_at_an_end(&j->goal) || o->which == RITZ_MAGNITUDE))
        return false;
    int64_t empty = 0;
#pragma omp parallel for reduction(+ : empty)
    for (int64_t i = 0; i < a->rows; i++)
        empty += a->offsets[i] == a->offsets[i + 1];
    return LEAST_SHARE * empty >= a->rows && 2 * o->count < a->rows - empty;
}

/* As it does in a Laplacian, whose zeros are its lowest values. */
static bool diagonal_points_away(const job *j)
{
    const matrix *a = j->given_stiffness;
    bool any = false;
#pragma omp parallel for reduction(|| : any)
    for (int64_t i = 0; i < a->rows; i++)
        any = any || goal_key(&j->goal, matrix_entry(a, i, i)) > 0;
    return any;
}

ritz_status empty_rows_set_aside(job *j)
{
    LOCAL_SCOPE(temporary);
    if (!may_pay(j) || diagonal_points_away(j))
        return RITZ_OK;
    backend *b = j->space.backend;
    const matrix *a = j->given_stiffness;
    TRY(outline_on(&temporary, b, &a));
    if (!a->symmetric || a->outline->was_averaged)
        return RITZ_OK;
    int32_t *places = NEW(&temporary, int32_t, a->rows), *rows = NEW(j->memory, int32_t, a->rows), kept = 0;
    TRY(temporary.status);
    TRY(j->memory->status);
    for (int32_t i = 0; i < a->rows; i++) {
        rows[kept] = i;
        places[i] = a->offsets[i] < a->offsets[i + 1] ? kept++ : -1;
    }
    TRY(outline_keep(j->memory, kept, places, &a));
    j->given_stiffness = a;
    j->space = row_space_of(b, a);
    j->reported_rows = backend_borrow(b, j->memory, rows, kept, sizeof *rows);
    return j->memory->status;
}

bool empty_rows_were_wanted(const job *j)
{
    const ritz_eig_result *r = &j->result->visible;
    for (int64_t i = 0; j->reported_rows && i < r->count; i++)
        if (goal_key(&j->goal, r->values[i]) > 0)
            return true;
    return false;
}
