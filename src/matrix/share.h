/* A square matrix whose rows are dealt out to a team, in blocks.
 *
 * Each member's `matrix` is its diagonal block, so that diagonals, formats and preconditioners need to know
 * nothing of the rest. The other entries of its rows are in `coupling`, whose columns are called ghosts. */
#ifndef RITZ_MATRIX_SHARE_H
#define RITZ_MATRIX_SHARE_H

#include "base/team.h"
#include "matrix/symmetry.h"

struct combination;
struct host_engine;
struct resident_matrix;

/* What multigrid across a team needs to know of a matrix. */
typedef struct {
    double sign; /* of the diagonal */
    int node_size;
    int mode_count;
    const double *modes; /* on the host, for the member's rows: what the matrix nearly annihilates */
} multigrid_hints;

/* Sets y near A⁻¹x, for one vector on the host. */
typedef struct {
    ritz_status (*apply)(void *state, const double *x, double *y);
    void *state;
} host_cycle;

/* What takes more than reductions. src/mpi provides it, and all members call it together. */
typedef struct {
    /* From a number for each of the member's rows, gives those of its ghosts. */
    ritz_status (*fetch)(const matrix *a, const double *own, double *ghosts);
    /* As symmetry_restore, and as matrix_renumber for places that cover all rows and columns. */
    ritz_status (*restore)(scope *s, const matrix *a, double weight, matrix **restored);
    ritz_status (*renumber)(scope *s, const matrix *a, int64_t order, const int32_t *places, matrix **result);
    /* Replaces `a`, if need be, by a copy whose rows are dealt out as those of `model` are. */
    ritz_status (*align)(scope *s, const matrix *model, const matrix **a);
    /* The same matrix, not shared: on the first member while the others get no rows, or on all. */
    ritz_status (*gather)(scope *s, const matrix *a, matrix **whole);
    ritz_status (*replicate)(scope *s, const matrix *a, matrix **whole);
    /* A complex matrix from a real one whose block and coupling have been promoted. */
    ritz_status (*promote)(scope *s, const matrix *a, matrix **promoted);
    /* Member k has all rows of the columns from firsts[k] to firsts[k + 1], and gets its own rows of all. */
    ritz_status (*turn_columns)(const matrix *a, const int64_t *firsts, const scalar *columns, scalar *rows);
    /* All values of A x = λ B x, ascending, and the member's rows of the first `count` vectors. B may be
     * null. Nothing is found unless it is `definite`. */
    ritz_status (*diagonalize)(const matrix *a, const matrix *b, bool on_gpu, int64_t count, double *values,
                               scalar *vectors, bool *definite);
    /* Null if there is no engine for it. */
    ritz_status (*multigrid)(scope *s, const matrix *a, const multigrid_hints *hints, host_cycle *cycle);
    /* Completes the products of a resident diagonal block. */
    ritz_status (*connect)(scope *s, struct resident_matrix *a);
    /* As their namesakes in factor/engine.h. */
    ritz_status (*mumps_create)(scope *s, const struct combination *pattern, bool is_lu,
                                struct host_engine *engine);
    ritz_status (*mumps_null_rows)(const struct combination *c, const double *d, bool *is_null);
} share_calls;

typedef struct matrix_share {
    team *team;
    const share_calls *calls;
    int64_t order, entries;  /* of the whole */
    const int64_t *starts;   /* the first row of each member, and then the order */
    const int32_t *ghosts;   /* their columns in the whole, ascending */
    const int32_t *original; /* the user's number of each of the member's rows, if they were reordered */
    symmetry symmetry;       /* of the whole, found when it was made */
    const struct halo *halo;
} matrix_share;

/* These take a matrix that is not shared too. */

static inline team *matrix_team(const matrix *a)
{
    return a->share ? a->share->team : NULL;
}

static inline int64_t matrix_total_rows(const matrix *a)
{
    return a->share ? a->share->order : a->rows;
}

static inline int64_t matrix_total_columns(const matrix *a)
{
    return a->share ? a->share->order : a->columns;
}

static inline int64_t matrix_total_entries(const matrix *a)
{
    return a->share ? a->share->entries : matrix_entries(a);
}

static inline int64_t matrix_first_row(const matrix *a)
{
    return a->share ? a->share->starts[a->share->team->rank] : 0;
}

/* As the user numbers it, from 0. */
static inline int64_t matrix_row_number(const matrix *a, int64_t i)
{
    return a->share && a->share->original ? a->share->original[i] : matrix_first_row(a) + i;
}

/* The entries of a row that lie outside the diagonal block. */
static inline matrix_row matrix_coupling_at(const matrix *a, int64_t i)
{
    return a->coupling ? matrix_row_at(a->coupling, i) : (matrix_row){0};
}

/* From a number for each row, those of the ghosts. They are null if there is no coupling. */
ritz_status matrix_fetch_ghosts(scope *s, const matrix *a, const double *own, double **ghosts);

/* Σⱼ|Aᵢⱼ| over the coupling. */
double matrix_coupling_size(const matrix *a, int64_t i);

/* Refuses a shared matrix, for a job that takes only whole ones. */
ritz_status matrix_check_whole(const matrix *a);

#endif
