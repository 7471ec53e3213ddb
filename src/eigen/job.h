/* What the parts of one solve share. All values here are those of the scaled pencil. */
#ifndef RITZ_EIGEN_JOB_H
#define RITZ_EIGEN_JOB_H

#include "backend/basis.h"
#include "base/arithmetic.h"
#include "factor/factor.h"

/* The "small multiple" of ε in every rounding floor. */
#define ROUNDING (16 * DBL_EPSILON)

enum { MOST_NOTES = 12 };

/* K and M, symmetric and scaled by powers of two. */
typedef struct {
    const linear_operator *stiffness;      /* the user's, by which answers are judged */
    const linear_operator *mass;           /* null for the identity */
    const linear_operator *held_stiffness; /* with a spring on each null vector that K and M share */
    const resident_matrix *stored_stiffness, *stored_mass; /* of the held K; null for callbacks */
    int stiffness_exponent, mass_exponent;                 /* the user's matrices are ours times 2 to these */
    resident_matrix *tunable[2];                           /* the user's K and M, if stored */
    bool is_indefinite;       /* or negative, as a row with entries but no positive diagonal shows */
    bool stiffness_is_single; /* so storing K in float32 loses nothing */
    bool mass_is_diagonal, mass_is_singular;
    bool mass_is_benign; /* so well conditioned that conjugate gradients showed it definite */
    int64_t rows_with_mass;
    /* Of Σⱼ|Kᵢⱼ| / Mᵢᵢ, over the rows where that is positive and finite. The least allows for grading. */
    double least_row, typical_row, largest_row;
    /* Of Kᵢᵢ / Mᵢᵢ. The spectrum reaches at least as far. */
    double lowest_diagonal, highest_diagonal;
} pencil;

typedef struct {
    ritz_which which;
    int count;
    double shift;
    double low, high;
    int64_t skipped; /* eigenvalues below an interval */
    int side;        /* 1 or −1 if only the first values of an interval are wanted, upwards or downwards */
} goal;

/* What verification measured of one vector. */
typedef struct {
    double value;      /* its Rayleigh quotient */
    double residual;   /* ‖Kx − λMx‖ / ‖Mx‖ */
    double floor;      /* what rounding alone can leave of that */
    double bound;      /* how far rounding the matrices can move the value */
    double mass_bound; /* the part of that which is due to M */
    double scale;      /* |λ|, or a stand-in if that is zero to rounding */
    double overlap;    /* its share of ‖XᵀMX − I‖², with itself and the vectors before it */
    bool orthonormal;
} pair;

typedef struct {
    ritz_eig_result visible;
    const char *notes[MOST_NOTES];
    scope owned;
} eigen_result;

typedef struct {
    scope *memory;
    ritz_eig_options *options; /* a copy, whose tolerance allows for the noise of a callback */
    const matrix *given_stiffness, *given_mass; /* not scaled, and perhaps not quite symmetric */
    row_space space, reported_space;
    const int32_t *reported_rows; /* on the backend: each row's place in the latter; null if they are one */
    pencil pencil;
    goal goal;
    factor *factor; /* of αK + βM, once it is needed */
    int64_t
        infinite; /* negative pivots that no shift removes, as from Lagrange multipliers; −1 until counted */
    basis found;  /* the verified vectors; candidates wait in the storage after them */
    pair *pairs;  /* one for each column of that storage */
    double
        blur; /* values this close are taken as copies, once a cluster has shown that no shift parts them */
    uint64_t draws;       /* random blocks so far */
    const char *method;   /* for the report */
    const char *searched; /* likewise: the method of the search, if it ran */
    const char *engine;   /* likewise: the factorization that was iterated on, or null */
    ritz_method
        dense_method; /* what diagonalizes a dense matrix; RITZ_METHOD_DENSE is the backend's library */
    bool is_sliced, was_refined, is_prepared;
    ritz_status stop;     /* RITZ_OK, or why no further step may be taken */
    double *host_vectors; /* the result's array, if it was made ahead */
    scope *mapping;       /* of that array, while it is being mapped */
    eigen_result *result;
} job;

/* Smaller is more wanted. */
static inline double goal_key(const goal *g, double value)
{
    switch (g->which) {
    case RITZ_LARGEST:
        return -value;
    case RITZ_MAGNITUDE:
        return -fabs(value);
    case RITZ_NEAREST:
        return fabs(value - g->shift);
    case RITZ_INTERVAL:
        return larger(g->low - value, value - g->high);
    default:
        return value;
    }
}

static inline bool which_is_counted(ritz_which which)
{
    return which == RITZ_INTERVAL || which == RITZ_ABOVE || which == RITZ_BELOW;
}

static inline bool goal_is_at_an_end(const goal *g)
{
    return g->which == RITZ_SMALLEST || g->which == RITZ_LARGEST;
}

static inline bool method_is_dense(ritz_method method)
{
    return method == RITZ_METHOD_DENSE || method == RITZ_METHOD_JACOBI || method == RITZ_METHOD_TWO_STAGE;
}

static inline bool job_has_entries(const job *j)
{
    return j->pencil.stored_stiffness && (j->pencil.stored_mass || !j->pencil.mass);
}

/* A whole standard spectrum can be checked without its vectors. */
static inline bool job_needs_vectors(const job *j)
{
    return j->goal.which != RITZ_ALL || !j->options->values_only || j->given_mass;
}

/* Whether the solver may factorize K − σM of its own accord. */
static inline bool job_may_factorize(const job *j)
{
    return job_has_entries(j) && j->options->method != RITZ_METHOD_LANCZOS &&
           j->options->method != RITZ_METHOD_CHEBYSHEV;
}

/* Starts a phase of the profile, tells the progress callback, and returns the phase before. */
const char *job_enter(job *j, const char *phase);
/* Only tells it, within a long iteration. */
void job_poll(job *j, int converged);
/* Counts one iteration and tells the progress callback. Either may set `stop`. */
ritz_status job_step(job *j, int converged);

/* Falling short is no failure: the result keeps what has passed. */
void job_give_up(job *j, const char *cause);

/* Adds a sentence to the report, once. */
ritz_status job_note(job *j, const char *format, ...) __attribute__((format(printf, 2, 3)));

uint64_t job_next_seed(job *j);

/* Makes `factor` exist. */
ritz_status job_prepare_factor(job *j);
/* M as a stored matrix, also where it is the identity. */
ritz_status job_stored_mass(job *j, const resident_matrix **mass);

/* Makes room for `count` candidates after the found vectors, and returns it. */
ritz_status job_reserve(job *j, int count, block *candidates);

/* The key of a found pair, which is infinite outside an interval. One that is on an edge, to its own
 * rounding, lies within. */
double job_pair_key(const job *j, int i);
/* The positions of the found pairs, most wanted first. */
ritz_status job_rank(const job *j, scope *s, int32_t **order);

#endif
