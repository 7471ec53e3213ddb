/* Each rank examines the square matrix of its own rows and its ghosts, as far as its own rows reach into it.
 * That holds the mirror image of each of its entries. */
#include <math.h>

#include "backend/kernels.h"
#include "base/arithmetic.h"
#include "mpi/spread.h"

static ritz_status hashes_cancel(const matrix *a, const matrix *rows, bool *cancel)
{
    const uint64_t hash = symmetry_hash(rows, matrix_first_row(a));
    double halves[] = {(double)(hash >> 32), (double)(hash & UINT32_MAX)};
    TRY(team_sum(matrix_team(a), halves, 2));
    *cancel = ((uint64_t)halves[0] << 32) + (uint64_t)halves[1] == 0;
    return RITZ_OK;
}

/* The square matrix keeps the order of the whole: the ghosts below, the own rows, the ghosts above. */
typedef struct {
    const int32_t *ghosts;
    int64_t count, below, first, rows;
} neighbourhood;

/* −1 for a row that is neither. */
static int64_t place_of(const neighbourhood *n, int64_t row)
{
    if (row >= n->first && row < n->first + n->rows)
        return n->below + row - n->first;
    const int64_t g = index_search(n->ghosts, 0, n->count, row);
    return g == n->count || n->ghosts[g] != row ? -1 : g < n->below ? g : g + n->rows;
}

static int64_t row_at(const neighbourhood *n, int64_t place)
{
    if (place >= n->below && place < n->below + n->rows)
        return n->first + place - n->below;
    return n->ghosts[place < n->below ? place : place - n->rows];
}

static ritz_status fetch_diagonal(scope *s, const matrix *a, double **of_ghosts)
{
    double *own = NEW(s, double, a->rows);
    TRY(s->status);
    for (int64_t i = 0; i < a->rows; i++)
        own[i] = matrix_diagonal(a, i);
    return matrix_fetch_ghosts(s, a, own, of_ghosts);
}

/* An entry that has no image here is left out: the rank that holds it finds that out. */
static ritz_status build(scope *s, const matrix *a, const neighbourhood *n, const triplets *own,
                         matrix **square)
{
    LOCAL_SCOPE(temporary);
    triplets columns, t;
    double *diagonal = NULL;
    TRY(route_entries(&temporary, matrix_ranks(a), a->share->starts, own, MIRROR_NONE, own->column,
                      &columns));
    TRY(fetch_diagonal(&temporary, a, &diagonal));
    TRY(triplets_create(&temporary, n->rows + n->count, n->rows + n->count,
                        own->count + columns.count + n->count, &t));
    for (int64_t p = 0; p < own->count; p++)
        triplets_add(&t, place_of(n, own->row[p]), place_of(n, own->column[p]), own->value[p]);
    for (int64_t p = 0; p < columns.count; p++) {
        const int64_t place = place_of(n, columns.row[p]);
        if (place >= 0 && (place < n->below || place >= n->below + n->rows))
            triplets_add(&t, place, place_of(n, columns.column[p]), columns.value[p]);
    }
    for (int64_t g = 0; diagonal && g < n->count; g++)
        triplets_add(&t, place_of(n, n->ghosts[g]), place_of(n, n->ghosts[g]), diagonal[g]);
    return assemble(s, &t, MIRROR_NONE, square);
}

/* Of the ranks' first entries that differ from their images, keeps the first. */
static ritz_status agree_on_first(team *t, bool has_one, symmetry *found)
{
    double row = has_one ? (double)found->row : INFINITY;
    TRY(team_min(t, &row, 1));
    has_one &= (double)found->row == row;
    double column = has_one ? (double)found->column : INFINITY;
    TRY(team_min(t, &column, 1));
    has_one &= (double)found->column == column;
    double values[] = {found->value[0], found->value[1], found->image[0], found->image[1]};
    for (int k = 0; !has_one && k < LENGTH(values); k++)
        values[k] = -INFINITY;
    TRY(team_max(t, values, LENGTH(values)));
    *found = (symmetry){.row = (int64_t)row,
                        .column = (int64_t)column,
                        .value = {values[0], values[1]},
                        .image = {values[2], values[3]}};
    return RITZ_OK;
}

ritz_status spread_find_symmetry(const matrix *a, const matrix *rows, symmetry *found)
{
    LOCAL_SCOPE(temporary);
    bool cancel = false;
    *found = exactly_symmetric;
    TRY(hashes_cancel(a, rows, &cancel));
    if (cancel)
        return RITZ_OK;
    neighbourhood n = {a->share->ghosts, a->coupling->columns, 0, matrix_first_row(a), a->rows};
    n.below = index_search(n.ghosts, 0, n.count, n.first);
    triplets own;
    matrix *square = NULL;
    TRY(spread_list(&temporary, a, &own));
    TRY(build(&temporary, a, &n, &own, &square));
    *found = symmetry_examine(square);
    const bool differs = found->kind > SYMMETRY_ROUNDED;
    double seen[] = {found->kind, 0, 0}; /* and whether there are entries below and above the diagonal */
    for (int64_t p = 0; p < own.count; p++)
        if (own.value[p] != 0 && own.row[p] != own.column[p])
            seen[1 + (own.row[p] < own.column[p])] = 1;
    TRY(team_max(matrix_team(a), seen, 3));
    if (seen[0] <= SYMMETRY_ROUNDED) {
        *found = (symmetry){.kind = (symmetry_kind)seen[0]};
        return RITZ_OK;
    }
    found->row = differs ? row_at(&n, found->row) : 0;
    found->column = differs ? row_at(&n, found->column) : 0;
    TRY(agree_on_first(matrix_team(a), differs, found));
    found->kind = seen[1] > 0 && seen[2] > 0 ? SYMMETRY_NONE : SYMMETRY_ONE_TRIANGLE;
    return RITZ_OK;
}
