#include "eigen/problem/empty_rows.h"

#include "eigen/problem/request.h"
#include "sparse/summary.h"

enum { LEAST_ORDER = 1000, LEAST_SHARE = 8 };

static bool may_pay(const eigenproblem *p)
{
    const matrix *a = p->given_stiffness;
    const ritz_eig_options *o = &p->options;
    if (a->kind != MATRIX_SPARSE || a->share || a->rows < LEAST_ORDER || p->given_mass ||
        o->shifted_inverse || o->start || o->loads || request_is_general(o) || o->preconditioner ||
        request_needs_lobpcg(o) || !(goal_is_at_an_end(&p->goal) || o->which == RITZ_MAGNITUDE))
        return false;
    int64_t empty = 0;
#pragma omp parallel for reduction(+ : empty)
    for (int64_t i = 0; i < a->rows; i++)
        empty += a->offsets[i] == a->offsets[i + 1];
    return LEAST_SHARE * empty >= a->rows && 2 * o->count < a->rows - empty;
}

/* As it does in a Laplacian, whose zeros are its lowest values. */
static bool diagonal_points_away(const eigenproblem *p)
{
    const matrix *a = p->given_stiffness;
    bool any = false;
#pragma omp parallel for reduction(|| : any)
    for (int64_t i = 0; i < a->rows; i++)
        any = any || goal_key(&p->goal, matrix_diagonal(a, i)) > 0;
    return any;
}

ritz_status empty_rows_set_aside(scope *s, eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    if (!may_pay(p) || diagonal_points_away(p))
        return RITZ_OK;
    backend *b = p->space->backend;
    const matrix *a = p->given_stiffness;
    TRY(summary_on(&temporary, b, &a));
    if (!a->symmetric || a->summary->was_averaged)
        return RITZ_OK;
    int32_t *places = NEW(&temporary, int32_t, a->rows), *rows = NEW(s, int32_t, a->rows), kept = 0;
    TRY(temporary.status);
    TRY(s->status);
    for (int32_t i = 0; i < a->rows; i++) {
        rows[kept] = i;
        places[i] = a->offsets[i] < a->offsets[i + 1] ? kept++ : -1;
    }
    TRY(summary_keep(s, kept, places, &a));
    p->given_stiffness = a;
    row_space *shorter = NEW(s, row_space, 1);
    TRY(s->status);
    *shorter = row_space_of(b, a);
    p->space = shorter;
    p->reported_rows = backend_borrow(b, s, rows, kept, sizeof *rows);
    return s->status;
}

bool empty_rows_were_wanted(const eigenproblem *p, const ritz_eig_result *r)
{
    for (int64_t i = 0; p->reported_rows && i < r->count; i++)
        if (goal_key(&p->goal, r->values[i]) > 0)
            return true;
    return false;
}
