/* Making shared matrices, and moving their rows. `starts` is the first row of each rank, and then the order.
 */
#ifndef RITZ_MPI_SPREAD_H
#define RITZ_MPI_SPREAD_H

#include "matrix/assemble.h"
#include "matrix/share.h"
#include "mpi/ranks.h"

static inline ranks *matrix_ranks(const matrix *a)
{
    return ranks_of(a->share->team);
}

static inline row_range own_rows(const ranks *r, const int64_t *starts)
{
    return (row_range){starts[r->team.rank], starts[r->team.rank + 1]};
}

/* ---- partition.c: which rank holds which rows ---- */

int partition_owner(const ranks *r, const int64_t *starts, int64_t row);
bool partition_equals(const ranks *r, const int64_t *starts, const int64_t *other);
ritz_status partition_on_root(scope *s, const ranks *r, int64_t order, int64_t **starts);

/* How many entries lie in each run of `step` rows. A run never splits a node of 2, 3 or 6 unknowns. */
typedef struct {
    int64_t order, step, runs;
    double *entries;
} row_histogram;

ritz_status row_histogram_create(scope *s, int64_t order, row_histogram *c);
/* Adds up the ranks' counts, and cuts it into blocks of about the same number of entries and rows together.
 */
ritz_status row_histogram_cut(scope *s, ranks *r, const row_histogram *c, int64_t **starts);
ritz_status partition_balance(scope *s, ranks *r, const triplets *t, mirror_rule mirror, int64_t **starts);

/* ---- route.c: entries and vectors to the ranks that hold their rows ---- */

/* Each entry, and its image if it has one, goes by its row; or by `keys`, where there are no images. */
ritz_status route_entries(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                          const int32_t *keys, triplets *own);
/* Gives this rank's rows, with the columns of the whole. Duplicates are summed in order of rank. */
ritz_status route_assemble(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                           matrix_kind kind, matrix **rows);

typedef struct {
    double *data;
    int64_t row_step, column_step;
} strided;

/* Row i of `from` becomes row rows[i] of the whole, of which `to` has this rank's. Null rows count from 0. */
ritz_status route_vectors(ranks *r, const int64_t *starts, int64_t count, const int32_t *rows, int64_t width,
                          strided from, strided to);

/* ---- spread.c ---- */

static const symmetry exactly_symmetric = {.kind = SYMMETRY_EXACT, .is_mirror_image = true};

/* From this rank's rows, with the columns of the whole. The symmetry is looked for unless it is `known`. */
ritz_status spread_rows(scope *s, ranks *r, const int64_t *starts, const matrix *rows, const symmetry *known,
                        matrix **a);
SCALAR_ENTRY ritz_status complex_spread_own_rows(scope *s, ranks *r, const int64_t *starts,
                                                 const matrix *rows, matrix **a);
ritz_status spread_own_rows(scope *s, ranks *r, const int64_t *starts, const matrix *rows, matrix **a);
/* route_assemble, and then that. Null starts give balanced blocks. */
ritz_status spread_entries(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                           matrix_kind kind, const symmetry *known, matrix **a);
/* For a matrix with no entries. */
ritz_status spread_callback(scope *s, ranks *r, const int64_t *starts, matrix *a);

/* ---- rearrange.c ---- */

/* This rank's entries, with the rows and columns of the whole. It takes a matrix that is not shared too. */
ritz_status spread_list(scope *s, const matrix *a, triplets *t);
/* The same matrix, not shared, on rank 0. The others get no rows. */
ritz_status spread_gather(scope *s, const matrix *a, matrix **whole);
/* Row and column i go to places[i], or are dropped if that is −1. Null places leave them. */
ritz_status spread_move(scope *s, const matrix *a, const int32_t *places, const int64_t *starts,
                        const symmetry *known, matrix **moved);
/* As share_calls has them. */
ritz_status spread_restore(scope *s, const matrix *a, double weight, matrix **restored);
ritz_status spread_renumber(scope *s, const matrix *a, int64_t order, const int32_t *places, matrix **result);
ritz_status spread_align(scope *s, const matrix *model, const matrix **a);
/* For a rank that holds all rows, so that no copy is needed. */
matrix spread_as_whole(const matrix *a);

/* From a matrix that rank 0 has in `read`, which this closes. All know its order and its kind from `about`.
 */
ritz_status spread_deal(scope *s, ranks *r, const matrix *about, scope *read, const matrix *whole,
                        matrix **a);
SCALAR_ENTRY ritz_status complex_spread_deal(scope *s, ranks *r, const matrix *about, scope *read,
                                             const matrix *whole, matrix **a);

/* ---- The rest of share_calls: rearrange.c, columns.c, and the files of engines/ ---- */

SCALAR_ENTRY ritz_status complex_spread_promote(scope *s, const matrix *a, matrix **promoted);
ritz_status spread_replicate(scope *s, const matrix *a, matrix **whole);
ritz_status spread_turn_columns(const matrix *a, const int64_t *firsts, const scalar *columns, scalar *rows);
ritz_status spread_diagonalize(const matrix *a, const matrix *b, bool on_gpu, int64_t count, double *values,
                               scalar *vectors, bool *definite);
ritz_status spread_multigrid(scope *s, const matrix *a, const multigrid_hints *hints, host_cycle *cycle);

typedef enum { NO_DENSE_ENGINE, DENSE_ENGINE_ON_HOST, DENSE_ENGINE_ON_GPU } dense_engine;
dense_engine spread_dense_engine(void);

/* One of this rank's rows, with the columns of the whole, ascending. Returns its length. */
int64_t spread_row(const matrix *a, int64_t i, int32_t *indices, scalar *values);

/* ---- symmetry.c ---- */

/* `a` is what `rows` has become, and needs all but its symmetry. */
ritz_status spread_find_symmetry(const matrix *a, const matrix *rows, symmetry *found);

/* ---- reorder.c ---- */

typedef struct {
    const int32_t *places; /* of every row; null if they are left as they are */
    const int64_t *starts, *user_starts;
    const int32_t *original; /* of this rank's new rows */
} reordering;

/* By METIS, if the context asks for that and it can help. */
ritz_status reordering_find(scope *s, const matrix *a, reordering *o);
/* Replaces a matrix, which may be null, by one with its rows in that order; if there is none, as `model` has
 * them. */
ritz_status reordering_apply(scope *s, const reordering *o, const matrix *model, const matrix **a);
/* Between this rank's rows in the user's order and in the new one. */
ritz_status reordering_enter(ranks *r, const reordering *o, int64_t width, const double *from, double *to);
ritz_status reordering_leave(ranks *r, const reordering *o, int64_t width, const double *from, double *to);

/* ---- mumps.c, or no_mumps.c ---- */

ritz_status spread_mumps_create(scope *s, const struct combination *pattern, bool is_lu,
                                struct host_engine *engine);
ritz_status spread_mumps_null_rows(const struct combination *c, const double *d, bool *is_null);

/* ---- read.c, read_array.c and models.c ---- */

/* Leaves `a` as it is, unless the file is a .npy whose rows each rank can read for itself. */
ritz_status spread_read_array(scope *s, ranks *r, const char *path, const char *format, matrix **a);

ritz_status spread_read(scope *s, ranks *r, const char *path, const char *format, matrix **a);
/* As model_build. */
ritz_status spread_model(ranks *r, const char *text, scope *s, matrix **a, scope *mass_scope, matrix **mass);

/* ---- write.c ---- */

ritz_status spread_write(ranks *r, const matrix *rows, const ritz_headings *headings, const char *path);

#endif
