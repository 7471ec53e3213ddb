#include "eigen/solvers/subspace.h"

#include "eigen/solvers/rayleigh_ritz.h"
#include "vectors/basis.h"

/* D is the diagonal of M. The filter is a polynomial of D⁻¹K, scaled by its `unit` so that the wanted end
 * lies low and all lies below its `top`. */

enum { LEAST_DEGREE = 4, MOST_DEGREE = 600, MOST_IDLE_PASSES = 4, MOST_PASSES = 200, PROBE_WIDTH = 8 };

/* Logarithms of gains within one pass. The lowest value outgrows the others, and rounding along it must not
 * swamp them: that matters more while the vectors are still mixtures. With a consistent mass a pass can gain
 * only so much, since the filter takes D for M. */
static const double mixed_growth = 9, sorted_growth = 15, float32_gain = 9;
/* The relative residual at which the problem with D for M has given all that it can. */
static const double lumped_enough = 0.3;

typedef struct {
    subspace_request request;
    filter *filter;
    block x, packed, residual, mass_x;
    const linear_operator *mass; /* D at first, if M is not diagonal */
    double *values;              /* Ritz values */
    double *places;              /* where each vector lies in the filter's spectrum */
    double *lengths, *deficits;  /* of each residual; and the logarithm of what it has still to lose */
    double cut;                  /* the filter damps from here to its top */
    double worst, relative; /* the largest deficit and relative residual of the wanted, in the latest pass */
    int converged;
} iteration;

static double highest_place(const iteration *it, int end)
{
    double highest = -INFINITY;
    for (int c = 0; c < end; c++)
        highest = larger(highest, it->places[c]);
    return highest;
}

/* Rotating KX is cheaper than multiplying by a dense K again. */
static bool keeps_image(const iteration *it)
{
    return !it->filter->sparse && it->filter->width == it->x.width;
}

static ritz_status load(iteration *it, int first, int width)
{
    it->packed = block_reshape(it->packed, width);
    it->residual = block_reshape(it->residual, width);
    it->mass_x = block_reshape(it->mass_x, width);
    return block_copy(block_columns(it->x, first, width), it->packed);
}

/* Each vector goes by its own quotient with D, which takes most of the error out of standing D in for M. */
static ritz_status locate(iteration *it)
{
    for (int first = 0; first < it->x.width; first += it->filter->width) {
        const int width = (int)least(it->filter->width, it->x.width - first);
        if (it->mass != it->filter->diagonal) {
            TRY(load(it, first, width));
            TRY(operator_apply(it->filter->diagonal, it->packed, it->mass_x));
            TRY(block_dots(it->packed, it->mass_x, it->places + first));
        }
        for (int c = first; c < first + width; c++)
            it->places[c] =
                it->filter->unit * it->values[c] / (it->mass == it->filter->diagonal ? 1 : it->places[c]);
    }
    const double last = highest_place(it, it->x.width), edge = highest_place(it, it->request.wanted);
    it->filter->top = larger(it->filter->top, last + 0.05 * (last - it->places[0]));
    it->cut = fmin(larger(last, edge + 0.03 * (last - it->places[0])), (last + it->filter->top) / 2);
    return RITZ_OK;
}

/* As in verification, a value that is zero to rounding is judged on the scale of the nearest that is not. */
static double scale_of(const iteration *it, int c)
{
    const double least_row = it->filter->least_row, zero = ROUNDING * least_row;
    if (fabs(it->values[c]) > zero)
        return fabs(it->values[c]);
    double nearest = least_row;
    for (int other = 0; other < it->x.width; other++)
        if (fabs(it->values[other]) > zero)
            nearest = fmin(nearest, fabs(it->values[other]));
    return nearest;
}

static ritz_status measure(iteration *it, int first, int width)
{
    double *lengths = it->lengths + first,
           *deficits = it->deficits + first; /* which is work space until the last loop */
    TRY(load(it, first, width));
    if (!keeps_image(it))
        TRY(operator_apply(it->filter->stiffness, it->packed, it->residual));
    if (it->mass)
        TRY(operator_apply(it->mass, it->packed, it->mass_x));
    const block mass_x = it->mass ? it->mass_x : it->packed;
    for (int c = 0; c < width; c++)
        deficits[c] = -it->values[first + c];
    TRY(block_add_scaled_columns(mass_x, deficits, 1, it->residual));
    TRY(block_dots(it->residual, it->residual, lengths));
    TRY(block_dots(mass_x, mass_x, deficits));
    for (int c = 0; c < width; c++) {
        const double residual = sqrt(lengths[c] / deficits[c]), size = scale_of(it, first + c);
        lengths[c] = sqrt(lengths[c]);
        deficits[c] = log(
            residual / larger(0.9 * it->request.tolerance * size, 4 * DBL_EPSILON * it->filter->largest_row));
        if (first + c >= it->request.wanted)
            continue;
        it->worst = larger(it->worst, deficits[c]);
        it->relative = larger(it->relative, residual / fabs(it->values[it->request.wanted - 1]));
        it->converged += it->converged == first + c && deficits[c] <= 0;
    }
    return RITZ_OK;
}

static double growth_limit(const iteration *it, double growth)
{
    return fmin(MOST_DEGREE, growth / filter_rate(it->filter, it->cut, it->places[0]));
}

static double gain_limit(const iteration *it)
{
    const double limit = it->filter->type == FLOAT32 ? float32_gain : 2 * float32_gain;
    if (it->mass == it->filter->diagonal)
        return limit;
    /* D differs from M in proportion to how high a mode lies. The factor is fitted to solids. */
    return fmax(1.5, fmin(limit, -log(7 * fabs(it->cut) / it->filter->top)));
}

/* Each vector asks for its own degree, and a chunk takes the highest of them. The extra vectors, which only
 * serve the last wanted vectors, ask for what those do. */
static int choose_degree(const iteration *it, int first, int width, bool is_mixed)
{
    const double limit = growth_limit(it, is_mixed ? mixed_growth : sorted_growth);
    double degree = 0;
    for (int c = first; c < first + width; c++) {
        const bool is_extra = c >= it->request.wanted;
        const double deficit = is_extra ? it->worst : it->deficits[c];
        const double rate =
            filter_rate(it->filter, it->cut, it->places[is_extra ? it->request.wanted - 1 : c]);
        if (deficit > 0)
            degree =
                larger(degree, larger(LEAST_DEGREE, (fmin(deficit + 0.3, gain_limit(it)) + M_LN2) / rate));
    }
    return (int)ceil(fmin(degree, larger(limit, 2)));
}

/* Leaves the vectors alone if the wanted ones have converged, and also if the monitor has stopped. */
static ritz_status filter_all(iteration *it, bool is_mixed, bool may_filter)
{
    it->worst = -INFINITY;
    it->relative = 0;
    it->converged = 0;
    for (int first = 0; first < it->x.width && (first < it->request.wanted || (may_filter && it->worst > 0));
         first += it->filter->width) {
        const int width = (int)least(it->filter->width, it->x.width - first);
        TRY(measure(it, first, width));
        monitor_poll(it->filter->monitor);
        const bool is_interrupted = it->filter->monitor->stop == RITZ_INTERRUPTED;
        const int degree = may_filter && !is_interrupted ? choose_degree(it, first, width, is_mixed) : 0;
        if (degree > 0)
            TRY(filter_correct(it->filter, it->cut, degree, it->places + first, it->residual,
                               it->lengths + first, block_columns(it->x, first, width)));
    }
    return RITZ_OK;
}

/* In products with one vector, by the present Ritz values. Those only fall, so this only grows. While they
 * still fall fast, the wanted ones are taken to lie far below them. */
static double remaining_work(const iteration *it, bool is_settling)
{
    const double place =
        is_settling ? it->places[0] - fabs(it->places[0]) : highest_place(it, it->request.wanted);
    return it->x.width * it->worst / filter_rate(it->filter, it->cut, place);
}

typedef struct {
    double best; /* the smallest worst deficit so far */
    double cut;  /* of the pass before */
    int idle;
} record;

/* Sets `stall` to the reason, if the filter should give way. */
static ritz_status review(iteration *it, record *r, const char **stall)
{
    const bool is_settling = it->cut < r->cut - 0.2 * fabs(it->cut - it->places[0]);
    const double work = isfinite(r->cut) ? remaining_work(it, is_settling) : 0;
    r->idle = it->worst < r->best - 0.3 || is_settling ? 0 : r->idle + 1;
    r->best = is_settling ? it->worst : fmin(r->best, it->worst);
    r->cut = it->cut;
    const linear_operator *mass = it->filter->mass;
    if (it->mass != mass && (it->relative < lumped_enough || r->idle > 0) && !is_settling) {
        it->mass = mass;
        *r = (record){INFINITY, INFINITY, 0};
    } else if (r->idle >= MOST_IDLE_PASSES / 2 && it->filter->type == FLOAT32 &&
               it->filter->diagonal == mass) {
        r->idle = 0;
        TRY(monitor_note(it->filter->monitor, "The filter stalled in float32, and went on in float64."));
        TRY(filter_set_type(it->filter, FLOAT64));
    }
    bool yields = false;
    if (r->idle >= MOST_IDLE_PASSES)
        *stall = "stalled";
    else if (work > 0)
        TRY(it->request.gives_way(it->request.state, work, &yields));
    if (yields)
        *stall = "would have been slow";
    return RITZ_OK;
}

static ritz_status iterate(iteration *it, const char **stall)
{
    record r = {INFINITY, INFINITY, 0};
    for (int pass = 0;; pass++) {
        const bool is_true_mass = it->mass == it->filter->mass,
                   is_last = *stall || it->filter->monitor->stop != RITZ_OK;
        bool independent = false;
        TRY(rayleigh_ritz_wide(it->filter->stiffness, it->mass, copysign(1, it->filter->unit),
                               it->filter->width, it->x, keeps_image(it) ? it->residual : (block){0},
                               it->values, &independent));
        if (!independent) {
            it->converged = 0;
            *stall = "diverged";
            return RITZ_OK;
        }
        TRY(locate(it));
        TRY(filter_all(it, pass == 0 || it->relative > 0.05, !is_last));
        it->converged *= is_true_mass;
        if (is_last || it->converged == it->request.wanted)
            return RITZ_OK;
        monitor_step(it->filter->monitor, it->converged);
        TRY(review(it, &r, stall));
        if (pass == MOST_PASSES)
            *stall = "stalled";
    }
}

/* A missed eigenvector has a component of about 1 in each fresh random vector, and a polynomial that is 1 at
 * the last wanted value cannot shrink that. So if the vectors, kept away from the subspace, fall far below 1,
 * there is none. */
static ritz_status probe(iteration *it, bool *clear)
{
    LOCAL_SCOPE(temporary);
    /* The highest place at which a value that is no worse than the last could lie, however heavy its mode. */
    const double last = it->filter->unit * it->values[it->request.wanted - 1];
    const double edge = larger(last * it->filter->mass_range[0], last * it->filter->mass_range[1]);
    const double rate = filter_rate(it->filter, it->cut, edge), small = 0.03;
    const double gain = fmin(fmax(gain_limit(it) * 0.7, 2), rate * growth_limit(it, sorted_growth));
    const double needed = log(sqrt((double)it->filter->space->global) / small);
    const basis subspace = {.storage = it->x, .size = it->x.width};
    double lengths[PROBE_WIDTH];
    scalar *coefficients = NEW(&temporary, scalar, (int64_t)it->x.width * PROBE_WIDTH);
    const block z = block_create(&temporary, it->filter->space, PROBE_WIDTH),
                mass_z = block_create(&temporary, it->filter->space, PROBE_WIDTH);
    TRY(temporary.status);
    TRY(filter_random(it->filter, z));
    for (int pass = 0; gain > 0.5 && pass < 3 + 3 * needed / gain && it->filter->monitor->stop == RITZ_OK;
         pass++) {
        TRY(operator_apply(it->mass, z, mass_z));
        TRY(basis_project_out(&subspace, mass_z, z, coefficients));
        TRY(operator_apply(it->filter->diagonal, z, mass_z));
        TRY(block_dots(z, mass_z, lengths));
        double longest = 0;
        for (int c = 0; c < PROBE_WIDTH; c++)
            longest = isnan(lengths[c]) ? INFINITY : larger(longest, sqrt(lengths[c]));
        if ((*clear = longest < small))
            break;
        TRY(filter_apply(it->filter, it->cut, (int)ceil(fmin(gain, log(longest / small) + 1) / rate), edge,
                         z));
        monitor_step(it->filter->monitor, it->request.wanted);
    }
    return RITZ_OK;
}

ritz_status subspace_solve(filter *f, subspace_request request, block x, subspace_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    iteration it = {.request = request, .filter = f, .x = x, .mass = f->diagonal};
    double **const arrays[] = {&it.values, &it.places, &it.lengths, &it.deficits};
    block *const blocks[] = {&it.packed, &it.residual, &it.mass_x};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(&temporary, double, x.width);
    for (int i = 0; i < LENGTH(blocks); i++)
        *blocks[i] = block_create(&temporary, x.space, f->width);
    TRY(temporary.status);
    for (int first = 0; first < x.width; first += f->width)
        TRY(filter_random(f, block_columns(x, first, (int)least(f->width, x.width - first))));
    *outcome = (subspace_outcome){0};
    TRY(iterate(&it, &outcome->stall));
    outcome->converged = it.converged;
    bool probes = false;
    if (it.converged == request.wanted)
        TRY(request.needs_probe(request.state, &probes));
    monitor_enter(f->monitor, "probe");
    return probes ? probe(&it, &outcome->is_clear) : RITZ_OK;
}
