#include "linear/refine.h"

#include "base/arithmetic.h"

/* Runs in a row that may fail to gain. Each one of BiCGSTAB has a new shadow vector, and so a new chance. */
enum { STRIKES = 3, BICGSTAB_STRIKES = 8 };

/* Past this the recurrence says nothing of the true residual. */
static const double deepest_reduction = 1e-17;

ritz_status refinement_create(scope *s, refinement *f)
{
    block *const blocks[] = {&f->b, &f->x, &f->r, &f->best, &f->iterate};
    const int count = LENGTH(blocks) - !f->keeps_iterate;
    TRY(backend_require(f->space->backend, (double)sizeof(scalar) * count * (double)f->space->local,
                        "the solve"));
    for (int i = 0; i < count; i++)
        *blocks[i] = block_create(s, f->space, 1);
    return krylov_state_create(s, f->space->backend, &f->state);
}

ritz_status refinement_magnitude(refinement *f, block x, int *exponent, int *kind)
{
    double sums[KRYLOV_SUMS];
    TRY(krylov_sums(f->space, SWEEP_MAGNITUDE, (krylov_vectors){.x = x.data}, f->state, sums));
    *kind = !isfinite(sums[1]) ? FP_NAN : sums[0] == 0 ? FP_ZERO : FP_NORMAL;
    *exponent = *kind != FP_NORMAL ? 0 : isfinite(sums[0]) ? ilogb(sums[0]) : DBL_MAX_EXP;
    return RITZ_OK;
}

static krylov_vectors residual_vectors(const refinement *f)
{
    return (krylov_vectors){.r = f->r.data, .u = f->b.data, .diagonal = f->weights};
}

static double target(const refinement *f)
{
    return larger(f->tolerance * f->right_norm, f->absolute_tolerance);
}

/* The weighted residual over what it may be. */
static double weighted_excess(const refinement *f)
{
    if (!f->weights || f->weighted_norm == 0 || f->norm <= f->absolute_tolerance)
        return 0;
    return f->weighted_norm / (WEIGHTED_SLACK * f->tolerance * f->weighted_right_norm);
}

bool refinement_passes(const refinement *f)
{
    return f->norm <= target(f) && weighted_excess(f) <= 1;
}

/* Once only the weighted test fails, the rounding of the large rows is all that a method would see. So the
 * entries that are nothing but rounding leave r. */
static ritz_status drop_rounding(refinement *f)
{
    LOCAL_SCOPE(temporary);
    const block size = block_create(&temporary, f->space, 1), terms = block_create(&temporary, f->space, 1);
    krylov_vectors v = residual_vectors(f);
    double sums[KRYLOV_SUMS];
    TRY(temporary.status);
    TRY(block_entrywise(ENTRY_ABSOLUTE, f->x, size));
    TRY(operator_apply_as(f->a, PRODUCT_ABSOLUTE, size, terms));
    v.q = terms.data;
    TRY(krylov_sums(f->space, SWEEP_DROP_ROUNDING, v, f->state, sums));
    f->r_norm = sqrt(sums[0]);
    f->weighted_norm = sqrt(sums[1]);
    return RITZ_OK;
}

/* From r = Ax. */
static ritz_status finish_residual(refinement *f)
{
    double sums[KRYLOV_SUMS];
    TRY(krylov_sums(f->space, SWEEP_RESIDUAL, residual_vectors(f), f->state, sums));
    f->r_norm = f->norm = sqrt(sums[0]);
    f->weighted_norm = sqrt(sums[1]);
    return RITZ_OK;
}

static ritz_status measure(refinement *f)
{
    TRY(operator_apply_as(f->a, f->mode, f->x, f->r));
    TRY(finish_residual(f));
    return f->norm <= target(f) && !refinement_passes(f) ? drop_rounding(f) : RITZ_OK;
}

ritz_status refinement_start(refinement *f, bool x_is_zero)
{
    f->iterations = 0;
    f->mode = PRODUCT_PLAIN;

    TRY(vector_clear(f->r));
    TRY(finish_residual(f));
    f->right_norm = f->norm;
    f->weighted_right_norm = f->weighted_norm;
    return x_is_zero ? RITZ_OK : measure(f);
}

/* How far x is from passing. Every x that meets the plain test ranks before those that do not. */
static double distance(const refinement *f)
{
    return f->norm > target(f) || isnan(f->norm) ? f->norm : target(f) * 0x1p-400 * weighted_excess(f);
}

/* What the host has seen of one run. */
typedef struct {
    double latest, least;
    int64_t seen, least_step;
    ending trouble;
} run;

/* Iterations past the end of a run are wasted, so a batch takes half of those that seem to remain. */
static int64_t batch_size(const refinement *f, const iteration *it, const run *r)
{
    if (f->waits || r->seen == 0)
        return 1;
    const double gained = log(it->norm / r->latest), remaining = log(r->latest / it->scalars.target);
    const double foreseen = gained > 0 ? 0.5 * (double)r->seen * remaining / gained : KRYLOV_BATCH;
    const int64_t steps = (int64_t)larger(1, fmin(fmin(foreseen, (double)r->seen), KRYLOV_BATCH));
    return least(steps, f->limit - f->iterations);
}

static ritz_status follow_steps(refinement *f, iteration *it, run *r)
{
    if (f->keeps_iterate)
        TRY(it->method->correct(it, f->x, f->iterate));
    for (; r->seen < it->scalars.steps; r->seen++) {
        r->latest = it->scalars.history[r->seen % KRYLOV_BATCH];
        if (r->latest < 0.999 * r->least) {
            r->least = r->latest;
            r->least_step = r->seen;
        }
        f->iterations++;
        TRY(f->watch(f->watcher, f, r->latest / f->right_norm));
    }
    if (r->latest > RUN_DIVERGENCE * r->least)
        r->trouble = ENDING_DIVERGENCE;
    else if (r->seen - r->least_step > f->patience)
        r->trouble = ENDING_STAGNATION;
    if (f->ending == ENDING_NONE && f->iterations >= f->limit)
        f->ending = ENDING_LIMIT;
    return RITZ_OK;
}

static ending trouble_of(krylov_outcome outcome)
{
    static const ending endings[] = {
        [KRYLOV_RUNNING] = ENDING_STAGNATION,       [KRYLOV_REACHED] = ENDING_ROUNDING,
        [KRYLOV_FULL] = ENDING_STAGNATION,          [KRYLOV_BREAKDOWN] = ENDING_BREAKDOWN,
        [KRYLOV_INDEFINITE] = ENDING_INDEFINITE,    [KRYLOV_BAD_PRECONDITIONER] = ENDING_BAD_PRECONDITIONER,
        [KRYLOV_LEAST_SQUARES] = ENDING_NO_SOLUTION};
    return endings[outcome];
}

/* Corrects x by one run. `trouble` is what to blame if that has not helped. */
static ritz_status correct(refinement *f, iteration *it, int strikes, ending *trouble)
{
    /* After a miss the aim is lower, or a residual just above the tolerance would hardly move. */
    const double aim =
        it->runs == 0 || it->scalars.outcome != KRYLOV_REACHED ? RUN_MARGIN : ldexp(0.5, -2 * strikes);
    const double wanted = f->norm > target(f) ? target(f) : f->r_norm / weighted_excess(f);
    const krylov_scalars settings = {.target = larger(aim * wanted, deepest_reduction * f->r_norm),
                                     .demands_definite = f->demands_definite,
                                     .null_ratio = f->saw_least_squares ? DBL_EPSILON : RUN_NULL_RATIO};
    run r = {.latest = f->r_norm, .least = f->r_norm};
    TRY(iteration_start(it, f->r, f->r_norm, &settings));
    while (it->scalars.outcome == KRYLOV_RUNNING && r.trouble == ENDING_NONE && f->ending == ENDING_NONE) {
        TRY(iteration_advance(it, batch_size(f, it, &r)));
        TRY(follow_steps(f, it, &r));
    }
    *trouble = r.trouble != ENDING_NONE ? r.trouble : trouble_of(it->scalars.outcome);
    f->saw_indefinite |= it->scalars.indefinite;
    if (*trouble == ENDING_NO_SOLUTION) { /* or only ill-conditioned, which a further run will show */
        f->saw_least_squares = true;
        f->patience = least(f->patience, 200 + 4 * r.seen);
    }
    TRY(it->method->correct(it, f->x, f->x));
    TRY(measure(f));
    if (refinement_passes(f) || f->mode != PRODUCT_PLAIN || *trouble != ENDING_ROUNDING)
        return RITZ_OK;
    /* The rounding of the product itself may be what is left. */
    f->mode = PRODUCT_COMPENSATED;
    return measure(f);
}

static ending blame(const refinement *f, ending trouble, double best_norm)
{
    if (trouble == ENDING_BAD_PRECONDITIONER || trouble == ENDING_INDEFINITE)
        return trouble;
    if (f->saw_least_squares && best_norm > sqrt(DBL_EPSILON) * f->right_norm)
        return ENDING_NO_SOLUTION;
    if (trouble == ENDING_ROUNDING && best_norm > 1e-3 * f->right_norm)
        return ENDING_NEARLY_SINGULAR;
    return f->saw_indefinite && trouble != ENDING_ROUNDING ? ENDING_INDEFINITE : trouble;
}

static ritz_status go_back(refinement *f)
{
    TRY(vector_add(1, f->best, 0, f->x));
    return measure(f);
}

/* Whether a run that has gained nothing leaves no hope for another. */
static bool is_final(const refinement *f, const iteration *it, ending trouble)
{
    if (trouble == ENDING_BAD_PRECONDITIONER || trouble == ENDING_INDEFINITE)
        return true;
    if (f->saw_least_squares && trouble != ENDING_NO_SOLUTION)
        return true;
    const bool long_run = trouble == ENDING_DIVERGENCE || it->scalars.outcome == KRYLOV_RUNNING;
    return long_run && it->method != &bicgstab_method;
}

ritz_status refinement_run(refinement *f, iteration *it)
{
    double best = distance(f), best_norm = f->norm;
    int strikes = 0;
    f->saw_indefinite = f->saw_least_squares = false;
    it->runs = 0;
    if (f->ending == ENDING_NONE && f->iterations >= f->limit)
        f->ending = ENDING_LIMIT;
    TRY(vector_add(1, f->x, 0, f->best));
    while (!refinement_passes(f) && f->ending == ENDING_NONE) {
        ending trouble = ENDING_NONE;
        TRY(correct(f, it, strikes, &trouble));
        if (refinement_passes(f))
            break;
        /* GMRES gains little in each cycle, and surely. */
        const bool is_cycle = it->method == &gmres_method && it->scalars.outcome == KRYLOV_FULL;
        const bool gains = distance(f) < (is_cycle ? 0.9995 : 0.9) * best || (is_cycle && gmres_may_grow(it));
        strikes = gains ? 0 : strikes + 1;
        /* CG improves the error at every step, though the residual may grow. */
        const bool cut_short = f->ending != ENDING_NONE && it->method == &cg_method && !f->saw_indefinite &&
                               trouble != ENDING_DIVERGENCE && isfinite(f->norm) &&
                               f->ending != ENDING_ABANDONED;
        if (distance(f) < best || cut_short) {
            best = distance(f);
            best_norm = f->norm;
            TRY(vector_add(1, f->x, 0, f->best));
        } else if (trouble != ENDING_BREAKDOWN || !(f->norm < 1e4 * best_norm)) {
            TRY(go_back(f));
        }
        const int allowed = it->method == &bicgstab_method ? BICGSTAB_STRIKES : STRIKES;
        if (f->ending == ENDING_NONE && (strikes >= allowed || (!gains && is_final(f, it, trouble))))
            f->ending = blame(f, trouble, best_norm);
    }
    if (refinement_passes(f))
        f->ending = ENDING_CONVERGED;
    else if (!(distance(f) <= best))
        TRY(go_back(f));
    return RITZ_OK;
}
