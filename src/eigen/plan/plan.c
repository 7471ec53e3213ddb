#include "eigen/plan/plan.h"

#include <stdio.h>
#include <string.h>

#include "dense/choice.h"

enum {
    CHEAP_JACOBI_ORDER = 1000,
    ALWAYS_MEASURED_ORDER = 2000,
    MOST_UNFILTERED_VALUES = 4,
    PLAIN_SHARE = 8,
    PLAIN_BESIDE_BLOCKS = 6,
    HURRIED_SHARE = 80,
    HOPELESS_RATIO = 20,
    MOST_RESUMED_VALUES = 48,
    LEAST_SLICED_ORDER = 1200,
    LEAST_FILTERED_DENSE_COUNT = 32,
    LARGEST_PENCIL_RESCUE = 1500, /* QZ takes many times as long as QR */
    ARNOLDI_PATIENCE = 1000,
    ARNOLDI_PATIENCE_WITH_RESCUE = 100
};

#define BECAUSE(p, chosen, ...)                                                                              \
    ((p)->method = (chosen), (void)snprintf((p)->reason, sizeof(p)->reason, __VA_ARGS__))

static bool fits(const plan_facts *f, ritz_method method)
{
    return plan_bytes(f, method) <= f->free_bytes;
}

/* They crowd at any end of a grid, too. Where rows differ, the far values lie apart, each in some large rows.
 */
static bool is_crowded(const plan_facts *f)
{
    return plan_wants_soft_end(f) ||
           (f->is_grid && f->storage == STORED_SPARSE && f->order > ALWAYS_MEASURED_ORDER);
}

/* Its answer comes with a count, whatever that costs. */
static bool is_structure(const plan_facts *f)
{
    return f->method == RITZ_METHOD_AUTO && f->goal.which == RITZ_SMALLEST && f->has_entries &&
           f->mass != MASS_NONE && f->machine.ranks == 0 && !f->waives_completeness;
}

/* Null if it can serve. */
static const char *why_no_filter(const plan_facts *f)
{
    if (!goal_is_at_an_end(&f->goal))
        return "the Chebyshev filter finds only the smallest or the largest values";
    if (f->confining_start)
        return "the Chebyshev filter cannot keep to the space that a start reaches";
    if (f->mass_is_singular)
        return "the Chebyshev filter cannot take a singular mass";
    return f->mass == MASS_CALLBACK ? "the Chebyshev filter needs the entries of the mass matrix" : NULL;
}

static const char *why_no_lobpcg(const plan_facts *f)
{
    if (f->confining_start > 0 && f->confining_start < f->goal.count)
        return "to keep to the space that a start reaches, LOBPCG needs a start vector for each value";
    return f->mass_is_singular ? "LOBPCG cannot take a singular mass" : NULL;
}

static bool can_filter(const plan_facts *f)
{
    return !why_no_filter(f) && fits(f, RITZ_METHOD_CHEBYSHEV);
}

/* Multigrid may not suit the matrix, so it must promise to be clearly faster than the filter. On a CPU that
 * runs longer than foreseen on an irregular graph, and so does Lanczos, which takes very few values. */
static bool suits_lobpcg(const plan_facts *f, const expected_seconds *e)
{
    const double margin = f->machine.tuning->queues_work                           ? 2
                          : !f->is_grid && f->entries < MOST_SCALAR_ROW * f->order ? 0.5
                          : f->goal.count <= MOST_UNFILTERED_VALUES                ? 1
                                                                                   : 2;
    return f->goal.which == RITZ_SMALLEST && plan_wants_soft_end(f) && f->storage == STORED_SPARSE &&
           !f->is_small_world && f->machine.ranks == 0 && !why_no_lobpcg(f) && fits(f, RITZ_METHOD_LOBPCG) &&
           (margin * e->lobpcg < e->filter || !can_filter(f));
}

/* And far faster than a factorization, which cannot disappoint. */
static double seconds_without_inverse(const plan_facts *f, const expected_seconds *e)
{
    return suits_lobpcg(f, e) ? fmin(e->filter, 4 * e->lobpcg) : e->filter;
}

/* Where it factorizes in any case, the other way must promise to be clearly faster. */
static bool inverse_wins(const plan_facts *f, const expected_seconds *e)
{
    const bool counts = f->certify || is_structure(f);
    const double other = seconds_without_inverse(f, e);
    return e->factor_may_fit && e->shift_invert < (counts ? 1.5 * other + e->count : other);
}

/* A guess from the separator can be thirty times too high. The true cost is worth its price unless that is a
 * good part of the time that the other way is foreseen to take. */
static bool is_worth_measuring(const expected_seconds *e, double other_seconds)
{
    return e->ordering < 0.03 * other_seconds ||
           (e->ordering < 0.3 * other_seconds && e->shift_invert < 10 * other_seconds);
}

/* Then it is better to run out of memory at once. */
static bool needs_inverse(const plan_facts *f, const expected_seconds *e)
{
    return is_structure(f) && !suits_lobpcg(f, e) && e->filter > HOPELESS_RATIO * e->shift_invert;
}

static void go_without_inverse(const plan_facts *f, plan *p)
{
    /* The filter carries many extra vectors, and is slow where a few values stand apart, as a network's do.
     */
    const bool suits_lanczos = plan_takes_polynomial(f) && !f->machine.tuning->queues_work &&
                               (f->goal.count <= MOST_UNFILTERED_VALUES || f->is_small_world);
    const bool suits_filter = plan_wants_soft_end(f) || !f->is_small_world;
    const bool preconditions = suits_lobpcg(f, &p->expected);
    const ritz_method method = preconditions                                     ? RITZ_METHOD_LOBPCG
                               : can_filter(f) && suits_filter && !suits_lanczos ? RITZ_METHOD_CHEBYSHEV
                                                                                 : RITZ_METHOD_LANCZOS;
    if (f->factor.is_measured && !f->factor.fits)
        BECAUSE(p, method, "a factorization would not fit in memory");
    else
        BECAUSE(p, method, "shift-invert was foreseen to take %.2g times as long",
                p->expected.shift_invert / (preconditions ? p->expected.lobpcg : p->expected.filter));
}

/* Weyl's law says little of an uneven mesh, whose smallest elements set the filter's degree. */
static void weigh_methods(const plan_facts *f, plan *p)
{
    const bool is_uneven = is_structure(f) && f->largest_row > EVEN_MESH * f->typical_row;
    const bool prefers_inverse = f->storage == STORED_DENSE || f->order <= ALWAYS_MEASURED_ORDER ||
                                 f->goal.which == RITZ_NEAREST || is_uneven ||
                                 (f->mass == MASS_STORED && !can_filter(f));
    const bool lacks_room = f->factor.is_measured && !f->factor.fits && f->storage == STORED_SPARSE;
    if ((!prefers_inverse || lacks_room) && f->separator == 0) {
        p->need = NEEDS_SEPARATOR;
        return;
    }
    p->expected = prefers_inverse && !lacks_room ? (expected_seconds){.factor_may_fit = f->factor.fits}
                                                 : plan_expect(f);
    const bool inverts = prefers_inverse ? f->factor.fits : inverse_wins(f, &p->expected);
    if (!f->factor.is_measured &&
        (prefers_inverse || inverts ||
         is_worth_measuring(&p->expected, seconds_without_inverse(f, &p->expected))))
        p->need = NEEDS_FACTOR_COST;
    else if (inverts)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT,
                "the wanted values are crowded, and a factorization is affordable");
    else if (lacks_room && needs_inverse(f, &p->expected))
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "memory is short, but any other method would take far longer");
    else
        go_without_inverse(f, p);
}

static bool filters_dense_matrix(const plan_facts *f)
{
    return f->storage == STORED_DENSE && f->machine.tuning->filters_dense_matrices &&
           f->mass != MASS_STORED && f->goal.count >= LEAST_FILTERED_DENSE_COUNT && !f->double_only &&
           can_filter(f);
}

/* A reduction loses the values below ε‖A‖ that a graded diagonal fixes. Jacobi costs several times as much,
 * and far more on a CPU, so a large matrix gets it only if they would be lost altogether. */
static bool is_graded(const plan_facts *f)
{
    const double loss = DBL_EPSILON * f->highest_diagonal / f->lowest_diagonal;
    return SCALAR_PARTS == 1 && f->mass == MASS_NONE && f->lowest_diagonal > 0 &&
           loss > (f->order <= CHEAP_JACOBI_ORDER ? f->tolerance : 1e-3);
}

static bool may_go_dense(const plan_facts *f)
{
    return f->method == RITZ_METHOD_AUTO && f->machine.ranks == 0 && !f->confining_start;
}

static bool suits_dense(const plan_facts *f)
{
    const bool is_sliced = is_structure(f) && f->storage == STORED_SPARSE && f->order >= LEAST_SLICED_ORDER &&
                           f->goal.count < f->machine.tuning->sliced_share * (double)f->order;
    return f->goal.count > 0 && may_go_dense(f) && dense_is_cheaper(f->order, f->goal.count) && !is_sliced;
}

static bool may_reduce_in_cache(const plan_facts *f)
{
    return f->storage == STORED_DENSE && f->order <= f->machine.tuning->cached_dense_order &&
           may_go_dense(f) && fits(f, RITZ_METHOD_DENSE);
}

static bool reduces_sooner(const plan_facts *f)
{
    return may_reduce_in_cache(f) && f->mass == MASS_NONE && f->goal.count > 0 &&
           (f->goal.which == RITZ_NEAREST || f->goal.which == RITZ_INTERVAL || is_crowded(f));
}

static void choose_method(const plan_facts *f, plan *p)
{
    const bool wants_all = f->goal.which == RITZ_ALL;
    if (f->method != RITZ_METHOD_AUTO)
        BECAUSE(p, f->method, "it was asked for");
    else if (f->has_preconditioner)
        BECAUSE(p, RITZ_METHOD_LOBPCG, "it is the method that takes a preconditioner");
    else if (wants_all && f->has_entries && is_graded(f))
        BECAUSE(p, RITZ_METHOD_JACOBI, "the diagonal is graded, and a reduction would lose the small values");
    else if (f->has_shifted_inverse)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "a shifted inverse was given");
    else if (!f->has_entries && !wants_all)
        BECAUSE(p, RITZ_METHOD_LANCZOS, "a callback cannot be factorized");
    else if (suits_dense(f) && (wants_all || fits(f, RITZ_METHOD_DENSE)))
        BECAUSE(p, RITZ_METHOD_DENSE, "%s",
                f->order <= ALWAYS_DENSE_ORDER ? "the matrix is small" : "much of the spectrum is wanted");
    else if (reduces_sooner(f))
        BECAUSE(p, RITZ_METHOD_DENSE, "a reduction takes less time than a factorization and its counts");
    else if (f->goal.which == RITZ_INTERVAL)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "an interval is counted and solved by factorizations");
    else if (f->mass_is_singular)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "some motions have no mass, and that calls for a factorization");
    else if (f->has_definite_mass)
        BECAUSE(p, RITZ_METHOD_SHIFT_INVERT, "the pencil has been factorized once already");
    else if (f->goal.which == RITZ_NEAREST || is_crowded(f))
        weigh_methods(f, p);
    else if (filters_dense_matrix(f))
        BECAUSE(p, RITZ_METHOD_CHEBYSHEV,
                "tensor cores filter a dense matrix faster than it can be factorized");
    else
        BECAUSE(p, RITZ_METHOD_LANCZOS, "this end of a spectrum usually converges without a factorization");
}

static void add_if(plan *p, bool condition, strategy next)
{
    strategy *end = p->strategies;
    while (*end != NO_STRATEGY)
        end++;
    *end = condition ? next : NO_STRATEGY;
}

static bool may_rescue(const plan_facts *f, const plan *p)
{
    return may_go_dense(f) && p->method != RITZ_METHOD_DENSE && f->has_entries &&
           f->order <= LARGEST_DENSE_RESCUE;
}

/* Crowded values would take more steps than it has, and a GPU multiplies a dense matrix by a block as fast as
 * by one vector. */
static bool suits_plain_lanczos(const plan_facts *f)
{
    const tuning *t = f->machine.tuning;
    return goal_is_outermost(&f->goal) &&
           f->goal.count <= (f->has_entries ? t->plain_stored_values : t->plain_values) &&
           (!f->favours_blocks || f->goal.count <= PLAIN_BESIDE_BLOCKS) &&
           PLAIN_SHARE * f->goal.count <= f->order && f->mass == MASS_NONE &&
           (f->storage != STORED_DENSE || !t->queues_work) && f->start_count <= 1 &&
           !(f->has_entries && is_crowded(f)) && f->machine.ranks == 0;
}

/* From a shift past many values, the first ones take more steps than a second factorization costs. */
static bool can_resume(const plan_facts *f)
{
    return f->has_entries && f->storage == STORED_SPARSE && goal_is_at_an_end(&f->goal) &&
           f->start_count >= f->goal.count && !f->waives_completeness &&
           f->goal.count <= MOST_RESUMED_VALUES && !f->has_loads;
}

static void plan_symmetric(const plan_facts *f, plan *p)
{
    choose_method(f, p);
    p->refusal = p->method == RITZ_METHOD_CHEBYSHEV ? why_no_filter(f)
                 : p->method == RITZ_METHOD_LOBPCG  ? why_no_lobpcg(f)
                                                    : NULL;
    p->dense_method = plan_dense_method(f, p->method);
    p->method = method_is_dense(p->method) ? RITZ_METHOD_DENSE : p->method;
    const bool is_plain = p->method == RITZ_METHOD_LANCZOS && suits_plain_lanczos(f);
    p->counts = f->certify || (is_structure(f) && p->expected.factor_may_fit) ||
                (f->may_factorize && f->storage == STORED_DENSE && f->machine.ranks == 0 && !is_plain);
    const bool is_dense = p->method == RITZ_METHOD_DENSE, is_interval = f->goal.which == RITZ_INTERVAL;
    add_if(p, is_dense && f->goal.which == RITZ_ALL && f->values_only && f->mass == MASS_NONE, DENSE_VALUES);
    add_if(p, is_dense && f->goal.count > 0, DENSE);
    add_if(p, p->method == RITZ_METHOD_CHEBYSHEV, FILTER);
    add_if(p, p->method == RITZ_METHOD_LOBPCG, LOBPCG);
    add_if(p, is_plain, PLAIN_LANCZOS);
    /* Only values that stand apart, as those of a kernel do, are then found sooner than all. */
    const bool hurries = is_plain && may_reduce_in_cache(f) && HURRIED_SHARE * f->goal.count >= f->order &&
                         !f->waives_completeness && !p->counts;
    p->patience = hurries ? 2 * (int64_t)f->goal.count : INT64_MAX;
    add_if(p, hurries, DENSE);
    add_if(p, p->method == RITZ_METHOD_SHIFT_INVERT && can_resume(f), RESUME);
    add_if(p, !is_interval && p->method == RITZ_METHOD_SHIFT_INVERT && f->has_entries && plan_takes_slices(f),
           SLICES);
    add_if(p, !f->needs_lobpcg && !(is_dense && f->machine.ranks > 0), is_interval ? INTERVAL : SEARCH);
    add_if(p, may_rescue(f, p) && !f->has_shifted_inverse && !f->mass_is_singular, DENSE_RESCUE);
}

/* Most spectra are far wider than they are high, so Arnoldi finds their ends and misses their top and bottom.
 */
static bool wants_all(const plan_facts *f)
{
    const bool by_height =
        f->goal.which == RITZ_SMALLEST_IMAGINARY || f->goal.which == RITZ_LARGEST_IMAGINARY;
    return f->goal.which == RITZ_ALL || (by_height && !f->waives_completeness);
}

bool plan_reads_entries(const plan_facts *f)
{
    return (f->goal.which == RITZ_NEAREST && !f->has_shifted_inverse) || f->method == RITZ_METHOD_DENSE ||
           (f->method == RITZ_METHOD_AUTO && (wants_all(f) || dense_is_cheaper(f->order, f->goal.count)));
}

/* A small matrix goes to Arnoldi too, which is the more accurate at small values. */
static void plan_general(const plan_facts *f, plan *p)
{
    const bool is_auto = f->method == RITZ_METHOD_AUTO, is_near = f->goal.which == RITZ_NEAREST;
    const bool is_dense = !is_auto ? f->method == RITZ_METHOD_DENSE
                                   : wants_all(f) || (may_go_dense(f) && f->order > ALWAYS_DENSE_ORDER &&
                                                      dense_is_cheaper(f->order, f->goal.count));
    p->method = is_dense ? RITZ_METHOD_DENSE : RITZ_METHOD_ARNOLDI;
    if (is_near && !f->has_entries && !f->has_shifted_inverse && f->may_form)
        p->refusal = "a callback cannot be factorized: the values near a shift need a shifted inverse";
    const bool rescues =
        may_rescue(f, p) && f->has_host_entries &&
        (f->mass == MASS_NONE || f->order * (f->is_quadratic ? 2 : 1) <= LARGEST_PENCIL_RESCUE);
    p->patience = rescues ? ARNOLDI_PATIENCE_WITH_RESCUE : ARNOLDI_PATIENCE;
    add_if(p, true, is_dense ? GENERAL_DENSE : GENERAL_ARNOLDI);
    add_if(p,
           may_go_dense(f) && !is_dense && goal_is_outermost(&f->goal) && f->mass == MASS_NONE &&
               f->has_host_entries,
           GENERAL_EDGE);
    add_if(p, rescues, GENERAL_RESCUE);
}

plan plan_choose(const plan_facts *f)
{
    plan p = {0};
    (f->structure == STRUCTURE_GENERAL ? plan_general : plan_symmetric)(f, &p);
    return p;
}

plan plan_going_on(const plan *p, bool has_all)
{
    plan next = *p;
    memset(next.strategies, 0, sizeof next.strategies);
    for (const strategy *s = p->strategies; *s; s++)
        add_if(&next, *s != FILTER && *s != LOBPCG && *s != PLAIN_LANCZOS && !(has_all && *s == SLICES), *s);
    return next;
}

plan_advice plan_review(const plan_facts *f, const plan *p, double seconds_left)
{
    if (!f->may_factorize)
        return GO_ON;
    const expected_seconds e = plan_expect(f);
    if (!f->factor.is_measured)
        return is_worth_measuring(&e, seconds_left) || e.ordering < 0.15 * seconds_left ? MEASURE_FACTOR
                                                                                        : GO_ON;
    return f->factor.fits && e.shift_invert < seconds_left + (p->counts ? e.count : 0) ? TURN_TO_INVERSE
                                                                                       : GO_ON;
}
