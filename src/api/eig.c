#include "api/context.h"
#include "api/core.h"
#include "base/arithmetic.h"
#include "eigen/eigen.h"
#include "eigen/plan/plan.h"
#include "eigen/problem/request.h"

ritz_eig_options ritz_eig_defaults(void)
{
    return (ritz_eig_options){.count = 6, .which = RITZ_SMALLEST, .tolerance = 1e-8, .max_iterations = 20000};
}

enum { EIG_MATRICES = 6 };

/* All that a request names. Those that it leaves out are null. */
typedef struct {
    const matrix **at[EIG_MATRICES];
} eig_matrices;

static eig_matrices matrices_of(const matrix **a, const matrix **mass, ritz_eig_options *o)
{
    return (eig_matrices){{a, mass, &o->damping, &o->shifted_inverse, &o->mass_inverse, &o->preconditioner}};
}

static bool holds_for_any(bool (*test)(const matrix *), const matrix *a, const matrix *mass,
                          ritz_eig_options o)
{
    const eig_matrices all = matrices_of(&a, &mass, &o);
    for (int i = 0; i < EIG_MATRICES; i++)
        if (test(*all.at[i]))
            return true;
    return false;
}

static bool calls_back(const matrix *a)
{
    return a && !matrix_has_entries(a);
}

static bool is_complex(const matrix *a, const matrix *mass, const ritz_eig_options *o)
{
    return o->imaginary_shift != 0 || holds_for_any(ritz_matrix_is_complex, a, mass, *o);
}

static ritz_status hand_over(backend *b, eig_road road, const matrix *a, const matrix *mass,
                             ritz_eig_options o, ritz_eig_result **result)
{
    LOCAL_SCOPE(promoted);
    const core_calls *calls = core_for(is_complex(a, mass, &o));
    const eig_matrices all = matrices_of(&a, &mass, &o);
    for (int i = 0; i < EIG_MATRICES && calls == &complex_core; i++)
        TRY(context_promote(&promoted, all.at[i]));
    return road == ROAD_USUAL ? calls->eig(b, a, mass, &o, result)
                              : calls->eig_by_slices(b, a, mass, &o, road == ROAD_FORCED_SLICES, result);
}

static ritz_status solve_on(backend *b, eig_road road, const matrix *a, const matrix *mass,
                            const ritz_eig_options *o, ritz_eig_result **result)
{
    profile_enter(b->profile, "prepare");
    ritz_status status = hand_over(b, road, a, mass, *o, result);
    profile_enter(b->profile, NULL);
    status = team_settle(matrix_team(a), status);
    if (!status_has_result(status)) {
        ritz_eig_result_free(*result);
        *result = NULL;
    }
    return status;
}

ritz_status context_eig_by(ritz_context *context, eig_road road, const matrix *a, const matrix *mass,
                           const ritz_eig_options *o, ritz_eig_result **result)
{
    team *t = matrix_team(a);
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || holds_for_any(context_needs_gpu, a, mass, *o) ||
        o->vectors_memory == RITZ_DEVICE_MEMORY) {
        TRY(team_settle(t, context_gpu(context, &gpu)));
        return solve_on(gpu, road, a, mass, o, result);
    }
    const bool has_started = context->gpu && !t; /* ranks may differ in that, and must choose alike */
    if (context->choice == DEVICE_AUTO && plan_suits_gpu(a, mass, o, has_started) &&
        team_settle(t, context_gpu(context, &gpu)) == RITZ_OK) {
        const ritz_status status = solve_on(gpu, road, a, mass, o, result);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return solve_on(&context->cpu, road, a, mass, o, result);
}

ritz_status context_eig(ritz_context *context, const matrix *a, const matrix *mass, const ritz_eig_options *o,
                        ritz_eig_result **result)
{
    return context_eig_by(context, ROAD_USUAL, a, mass, o, result);
}

static ritz_status check(const ritz_context *context, const matrix *a, const matrix *mass,
                         const ritz_eig_options *o)
{
    TRY(CHECK_RESERVED(*o));
    if (!a)
        return FAIL(RITZ_BAD_INPUT, "ritz_eig: `a` is null");
    ritz_eig_options copy = *o;
    const eig_matrices all = matrices_of(&a, &mass, &copy);
    for (int i = 0; i < EIG_MATRICES; i++)
        TRY(context_check_matrix(context, *all.at[i]));
    if (context->team && (o->damping || o->preconditioner))
        return FAIL(RITZ_BAD_INPUT, "a quadratic problem, or one with its own preconditioner, is solved only "
                                    "in one process, not across ranks");
    if (context->team && o->vectors_memory == RITZ_DEVICE_MEMORY && !o->vectors_out)
        return FAIL(RITZ_BAD_INPUT, "across ranks, vectors in device memory need `vectors_out`");
    if (context->team && (o->start || o->constraints || o->loads))
        return FAIL(RITZ_BAD_INPUT,
                    "`start`, `constraints` and `mass_fraction` serve only in one process, not across ranks");
    return core_for(is_complex(a, mass, o))->check_eig(a, mass, o);
}

ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                     const ritz_eig_options *options, ritz_eig_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    ENTER_LIBRARY(context);
    const ritz_eig_options o = options ? *options : ritz_eig_defaults();
    TRY(team_settle(context->team, check(context, a, mass, &o)));
    const double count = o.which == RITZ_ALL || o.which == RITZ_INTERVAL ? (double)a->rows : (double)o.count;
    WITH_THREADS_FOR(holds_for_any(calls_back, a, mass, o)
                         ? INFINITY
                         : context_work(a, 50 + 5 * count) + (double)a->rows * count * count);
    context->profile.count = 0;
    return (context->team ? context->collective->eig : context_eig)(context, a, mass, &o, result);
}

void ritz_eig_result_free(ritz_eig_result *result)
{
    if (result)
        eigen_free_result(result);
}
