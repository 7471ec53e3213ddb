/* An eigenproblem K x = λ M x, or (K + λC + λ²M) x = 0, as it is solved: checked, scaled by powers of two,
 * and on a backend. Once it is posed, nothing changes it. All values below the report are those of the scaled
 * matrices. */
#ifndef RITZ_EIGEN_PROBLEM_PROBLEM_H
#define RITZ_EIGEN_PROBLEM_PROBLEM_H

#include "base/monitor.h"
#include "eigen/problem/goal.h"
#include "factor/factor.h"

typedef struct eigenproblem {
    /* ---- The request ---- */
    ritz_eig_options options;
    goal goal;
    double tolerance; /* that of the options, or what the noise of a callback leaves of it */
    const matrix *given_stiffness, *given_mass; /* not scaled; the first is null if an operator was given */
    const row_space *space, *reported_space;    /* the second also has any empty rows that were set aside */
    const int32_t *reported_rows; /* on the backend: each row's place in the second; null if they are one */

    /* ---- The operators ---- */
    matrix_structure structure;
    const linear_operator *stiffness;       /* by which answers are judged */
    const linear_operator *mass;            /* null for the identity */
    const linear_operator *damping;         /* C; null unless the problem is quadratic, and so general */
    const linear_operator *held_stiffness;  /* with a spring on each null vector that K and M share */
    const linear_operator *shifted_inverse; /* the user's, or null */
    const resident_matrix *stored_stiffness, *stored_mass; /* of the held K, and of M; null for callbacks */
    const resident_matrix *stored_damping;
    resident_matrix *tunable[2];           /* K and M, if stored; their layouts may still change */
    int stiffness_exponent, mass_exponent; /* the user's matrices are ours times 2 to these */

    /* ---- What is known of them. Of a general problem, only the least and the largest row, on the scale of
     * its values. ---- */
    bool is_indefinite;       /* or negative, as a row with entries but no positive diagonal shows */
    bool stiffness_is_single; /* so storing K in float32 loses nothing */
    bool mass_is_diagonal, mass_is_singular;
    bool mass_is_benign; /* so well conditioned that conjugate gradients showed it definite */
    int64_t rows_with_mass;
    /* Of Σⱼ|Kᵢⱼ| / Mᵢᵢ, over the rows where that is positive and finite. The least allows for grading. */
    double least_row, typical_row, largest_row;
    bool rows_are_alike; /* most are about as large as the largest */
    /* Of Kᵢᵢ / Mᵢᵢ. The spectrum reaches at least as far. */
    double lowest_diagonal, highest_diagonal;
    double radius; /* a little under the largest |λ|; 0 unless it was measured, as with `definite_mass` */
    bool favours_blocks; /* an operator that multiplies a few vectors about as fast as one */
} eigenproblem;

/* Fills in the request alone. */
void problem_init(eigenproblem *p, const row_space *space, const matrix *stiffness, const matrix *mass,
                  const ritz_eig_options *options);

/* Fills in the rest. `wants_entries` brings a general matrix to the host, where it can be balanced. */
ritz_status problem_pose(scope *s, monitor *m, bool wants_entries, eigenproblem *p);
/* The same for a symmetric operator of the library's own, which lies in the problem's space. */
ritz_status problem_pose_operator(scope *s, monitor *m, const linear_operator *op, eigenproblem *p);
/* Makes a general problem that of other matrices. The mass may be null. */
ritz_status problem_take_general(scope *s, monitor *m, const matrix *a, const matrix *mass, eigenproblem *p);

/* Lays K and M out for so many products with blocks of that width. */
ritz_status problem_tune(scope *s, const eigenproblem *p, int width, double stiffness_products,
                         double mass_products);

/* 2^exponent · A as an operator. `stored` is set to null for a callback. */
ritz_status scaled_operator(scope *s, backend *b, const matrix *a, int exponent,
                            const resident_matrix **stored, const linear_operator **op);

static inline bool problem_has_entries(const eigenproblem *p)
{
    return p->stored_stiffness && (p->stored_mass || !p->mass) && (p->stored_damping || !p->damping);
}

/* How many values it has, with any infinite ones. */
static inline int64_t problem_value_count(const eigenproblem *p)
{
    return (p->options.damping ? 2 : 1) * p->space->global;
}

/* The user's values are ours times 2 to this. */
static inline int problem_value_exponent(const eigenproblem *p)
{
    return (p->stiffness_exponent - p->mass_exponent) / (p->options.damping ? 2 : 1);
}

/* Whether a solve may factorize K − σM of its own accord. */
static inline bool problem_may_factorize(const eigenproblem *p)
{
    return problem_has_entries(p) && p->options.method != RITZ_METHOD_LANCZOS &&
           p->options.method != RITZ_METHOD_CHEBYSHEV && p->options.method != RITZ_METHOD_LOBPCG;
}

/* The end at which the most wanted value lies, or more likely does. */
static inline spectrum_end problem_first_end(const eigenproblem *p)
{
    if (p->goal.which == RITZ_MAGNITUDE)
        return -p->lowest_diagonal > p->highest_diagonal ? LOW_END : HIGH_END;
    return p->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END;
}

/* Its rows are short and alike. */
bool problem_is_grid(const eigenproblem *p);

static inline bool method_is_dense(ritz_method method)
{
    return method == RITZ_METHOD_DENSE || method == RITZ_METHOD_JACOBI || method == RITZ_METHOD_TWO_STAGE;
}

#endif
