/* A section of ritz.h. */

/* ---- Linear systems: (A − shift·I) x = b ---- */

typedef enum {
    RITZ_SOLVE_AUTO,     /* picks from the matrix, and ends with a factorization if iteration fails */
    RITZ_SOLVE_CG,       /* symmetric and definite */
    RITZ_SOLVE_MINRES,   /* symmetric; its preconditioner must be positive definite */
    RITZ_SOLVE_BICGSTAB, /* any matrix, in little memory */
    RITZ_SOLVE_GMRES,    /* any matrix, with a residual that never grows */
    RITZ_SOLVE_DIRECT    /* LDLᵀ or LU, with iterative refinement */
} ritz_solve_method;

typedef enum {
    RITZ_PRECOND_AUTO,
    RITZ_PRECOND_NONE,
    RITZ_PRECOND_JACOBI,
    RITZ_PRECOND_ILU0,
    RITZ_PRECOND_AMG,
    RITZ_PRECOND_BLOCK_JACOBI
} ritz_precond;

typedef struct {
    const char *phase;
    int column;         /* the right-hand side in hand */
    int64_t iterations; /* on that one; 0 during set-up */
    double residual;    /* the method's own estimate of ‖b − Ax‖ / ‖b‖ */
    const double *x;    /* its iterate, where the solution goes, if `wants_iterates`; otherwise null */
} ritz_solve_progress;

/* Called at the start of each phase and once for each iteration; on a GPU, a few iterations late unless
 * `wants_iterates`. Returns 0 to go on, or anything else to stop and keep the iterate. */
typedef int (*ritz_solve_callback)(void *user, const ritz_solve_progress *progress);

typedef struct {
    ritz_solve_method method;
    ritz_precond precond;
    /* Success is ‖b − Ax‖ ≤ max(tolerance · ‖b‖, absolute_tolerance), recomputed. Either may be 0. */
    double tolerance, absolute_tolerance;
    int64_t max_iterations; /* for each right-hand side; GMRES counts its inner steps. 0: from the order */
    int restart;            /* of GMRES. 0: it grows while progress is slow */
    double shift;
    const ritz_matrix *preconditioner; /* optional, in place of `precond`: a matrix or callback near A⁻¹ */
    const ritz_matrix *coordinates;    /* optional, for AMG on elasticity: 2 or 3 columns, a row a node */
    ritz_format format;
    bool double_only;    /* use no float32 in the preconditioner */
    bool mirror;         /* a matrix that holds one triangle stands for the symmetric one */
    bool nonsymmetric;   /* `auto` takes a callback as symmetric unless this is set */
    bool wants_iterates; /* show each iterate to `progress`, which waits for the GPU at every step */
    ritz_solve_callback progress;
    void *progress_user;
} ritz_solve_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t order;
    int width;
    bool converged;
    double residual;         /* the largest of `residuals` */
    const double *residuals; /* ‖b − Ax‖ / ‖b‖ for each right-hand side, recomputed; 0 where b is 0 */
    int64_t iterations;      /* the most that any right-hand side took */
    /* history[c] has steps[c] + 1 numbers: the relative residual at the start, and the method's estimate of
     * it after each iteration. */
    const int64_t *steps;
    const double *const *history;
    const char *method, *precond, *device; /* those that gave the answer */
    int note_count;
    const char *const *notes;
} ritz_solve_result;

RITZ_API ritz_solve_options ritz_solve_defaults(void);

/* b, guess and x are packed order × width arrays in `memory`. `guess` may be null for zero, and x may be
 * either of the others. RITZ_NOT_CONVERGED and RITZ_INTERRUPTED also give a result, and leave the best
 * iterate in x; every other failure sets the result to null. `result` itself may be null. */
RITZ_API ritz_status ritz_solve(ritz_context *context, const ritz_matrix *a,
                                const ritz_solve_options *options, int width, const double *b,
                                const double *guess, double *x, ritz_memory memory,
                                ritz_solve_result **result);
RITZ_API void ritz_solve_result_free(ritz_solve_result *result);

/* The same in two steps, so that the layout, the preconditioner and any factorization serve many solves. The
 * context, the matrix and those in the options must outlive the solver. */
typedef struct ritz_solver ritz_solver;

RITZ_API ritz_status ritz_solver_create(ritz_context *context, const ritz_matrix *a,
                                        const ritz_solve_options *options, ritz_solver **solver);
RITZ_API ritz_status ritz_solver_solve(ritz_solver *solver, int width, const double *b, const double *guess,
                                       double *x, ritz_memory memory, ritz_solve_result **result);
/* Goes on with a matrix of the same pattern, and keeps the set-up that depends on the pattern alone. The
 * matrix before it may be freed afterwards. Another pattern is refused and changes nothing; after any
 * other failure the solver can only be freed. */
RITZ_API ritz_status ritz_solver_update(ritz_solver *solver, const ritz_matrix *a);
RITZ_API void ritz_solver_free(ritz_solver *solver);
