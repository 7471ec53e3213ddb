/* Each rank builds its own rows of a model. */
#include "matrix/model.h"
#include "mpi/spread.h"

/* Of the heaviest block to the mean, from which on building the rows again pays. */
static const double tolerated_imbalance = 1.02;

static ritz_status build_graph(scope *s, ranks *r, const char *text, matrix **a)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(drawn);
    triplets edges;
    int64_t *starts = NULL;
    matrix *rows = NULL;
    TRY(model_edges(&drawn, text, r->team.rank, r->team.size, &edges));
    TRY(partition_balance(&temporary, r, &edges, MIRROR_SYMMETRIC, &starts));
    TRY(route_assemble(&temporary, r, starts, &edges, MIRROR_SYMMETRIC, MATRIX_SPARSE, &rows));
    scope_close(&drawn);
    for (int64_t p = 0, entries = matrix_entries(rows); p < entries; p++)
        rows->values[p] = 1;
    return spread_rows(s, r, starts, rows, &exactly_symmetric, a);
}

/* Starts from blocks of equal length, which are balanced for all but thin bodies. */
static ritz_status build_balanced(scope *s, ranks *r, const char *text, int64_t order, int64_t **starts,
                                  matrix **rows)
{
    row_histogram c;
    scope *first_try = scope_child(s);
    TRY(row_histogram_create(s, order, &c));
    TRY(row_histogram_cut(s, r, &c, starts));
    TRY(model_rows(first_try, text, false, own_rows(r, *starts), rows));
    double heaviest = (double)matrix_entries(*rows), total = heaviest;
    TRY(team_max(&r->team, &heaviest, 1));
    TRY(team_sum(&r->team, &total, 1));
    if (heaviest * r->team.size <= tolerated_imbalance * total)
        return RITZ_OK;
    for (int64_t i = 0; i < (*rows)->rows; i++)
        c.entries[((*starts)[r->team.rank] + i) / c.step] += (double)matrix_row_at(*rows, i).count;
    scope_close(first_try);
    TRY(row_histogram_cut(s, r, &c, starts));
    return model_rows(s, text, false, own_rows(r, *starts), rows);
}

static ritz_status build_by_rows(scope *s, ranks *r, const char *text, const model_facts *facts, matrix **a)
{
    LOCAL_SCOPE(temporary);
    int64_t *starts = NULL;
    matrix *rows = NULL;
    TRY(build_balanced(&temporary, r, text, facts->order, &starts, &rows));
    TRY(spread_rows(facts->is_rounded ? &temporary : s, r, starts, rows, &exactly_symmetric, a));
    if (facts->is_rounded)
        return spread_restore(s, *a, 0.5, a);
    if (!rows->labels)
        return RITZ_OK;
    ritz_label *labels = NEW(s, ritz_label, facts->order);
    TRY(s->status);
    for (int64_t i = 0; i < facts->order; i++)
        labels[i] = rows->labels[i];
    (*a)->labels = labels;
    return RITZ_OK;
}

ritz_status spread_model(ranks *r, const char *text, scope *s, matrix **a, scope *mass_scope, matrix **mass)
{
    LOCAL_SCOPE(temporary);
    model_facts facts;
    matrix *rows = NULL;
    TRY(model_describe(text, &facts));
    TRY(facts.is_graph ? build_graph(s, r, text, a) : build_by_rows(s, r, text, &facts, a));
    (*a)->name = scope_format(s, "%s", text);
    if (!mass || !facts.has_mass)
        return s->status;
    TRY(s->status);
    const int64_t *starts = (*a)->share->starts;
    TRY(model_rows(&temporary, text, true, own_rows(r, starts), &rows));
    TRY(spread_rows(mass_scope, r, starts, rows, &exactly_symmetric, mass));
    (*mass)->name = scope_format(mass_scope, "%s", text);
    return mass_scope->status;
}
