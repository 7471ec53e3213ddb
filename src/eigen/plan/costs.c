/* Expected times. Only their ratios matter. */
#include "eigen/plan/plan.h"

/* Against the time that METIS takes for a mesh. */
static const double small_world_ordering = 5, levels_ordering = 0.25;
static const double step_latency = 3e-4, launch_latency = 7e-6;
enum { FILTER_PROJECTIONS = 15, LANCZOS_PROJECTIONS = 2, PLAIN_STEPS_A_CYCLE = 4 };

static factor_cost guess_factor(const plan_facts *f)
{
    const double n = (double)f->order, s = f->separator;
    return (factor_cost){.flops = SCALAR_FLOPS * (f->is_small_world ? s * s * s : 20 * n * pow(s, 1.5)),
                         .entries = f->is_small_world ? s * s : 20 * n * sqrt(s),
                         .runs_on_host = f->machine.ranks > 0};
}

/* The share of the spectrum that so many of the first values span. By Weyl's law it goes with their share of
 * the order. A thin body has the law of two dimensions at best, and bending modes far below that. */
static double share_of_spectrum(const plan_facts *f, double values)
{
    const double n = (double)f->order;
    if (f->is_small_world)
        return 0.05 * fmin(1, f->typical_row / (2 * fabs(f->highest_diagonal)));
    const double row = (double)f->entries / n, flat_limit = row < 12 ? 7 : 15 * larger(1, row / 27);
    const bool is_thin = f->separator < LARGE_SEPARATOR && f->separator * f->separator < flat_limit * n;
    const double as_a_chain = 2 * pow(values * larger(f->separator, 1) / n, 2);
    return (is_thin ? fmin(0.05 * values / n, as_a_chain) : 0.5 * pow(values / n, 2.0 / 3)) *
           fmin(1, EVEN_MESH * f->typical_row / f->largest_row);
}

bool plan_wants_soft_end(const plan_facts *f)
{
    if (f->goal.which == RITZ_LARGEST)
        return f->highest_diagonal < 0;
    return (f->goal.which == RITZ_SMALLEST || f->goal.which == RITZ_ALL) && !f->is_indefinite &&
           f->highest_diagonal > 0;
}

/* The residual starts at the width of the spectrum, and must fall to the tolerance of the values. */
static double degree_for(const plan_facts *f, double values)
{
    return (plan_wants_soft_end(f) ? 1 : 0.6) * log(10 / f->tolerance) /
           sqrt(0.7 * share_of_spectrum(f, values));
}

double plan_product_seconds(const plan_facts *f)
{
    const double single_rate = machine_flops_rate(f->machine) * f->machine.tuning->single_flops_a_second /
                               f->machine.tuning->flops_a_second;
    const double moving = 16 * SCALAR_PARTS * (double)f->order / machine_bytes_rate(f->machine),
                 flops = 2 * SCALAR_FLOPS * (double)f->entries;
    return f->double_only ? 2 * larger(moving, flops / machine_flops_rate(f->machine))
                          : larger(moving, flops / single_rate);
}

/* Two passes over half the basis, on average. */
static double orthogonalizing_seconds(const plan_facts *f, lanczos_shape shape)
{
    return (double)f->order * shape.capacity *
           (sizeof(scalar) / machine_bytes_rate(f->machine) +
            2 * SCALAR_FLOPS * shape.width / machine_flops_rate(f->machine));
}

double plan_step_seconds(const plan_facts *f, int degree)
{
    const lanczos_shape shape = plan_lanczos(f, false, f->goal.count, 0, 0);
    const double bytes = (sizeof(scalar) + (f->storage == STORED_DENSE ? 0.0 : 4.0)) * (double)f->entries +
                         3.0 * sizeof(scalar) * shape.width * (double)f->order;
    const double product = bytes / machine_bytes_rate(f->machine) + 2 * SCALAR_FLOPS * shape.width *
                                                                        (double)f->entries /
                                                                        machine_flops_rate(f->machine);
    return (f->machine.tuning->queues_work ? step_latency : step_latency / 30) + larger(degree, 1) * product +
           orthogonalizing_seconds(f, shape);
}

/* The product and the two sweeps pass over nine vectors. */
double plan_plain_step_seconds(const plan_facts *f)
{
    const double bytes =
        (f->storage == STORED_DENSE ? 0.25 * sizeof(scalar) : sizeof(scalar) + 4.0) * (double)f->entries +
        9.0 * sizeof(scalar) * (double)f->order;
    return f->machine.tuning->queues_work * 4 * launch_latency + bytes / machine_bytes_rate(f->machine);
}

/* Launches and small dense problems are most of a small solve on a GPU. */
static double filter_seconds(const plan_facts *f)
{
    const tuning *t = f->machine.tuning;
    const filter_shape shape = plan_filter(f);
    const double degree = degree_for(f, shape.vectors);
    const double latency = t->queues_work * launch_latency * degree * shape.vectors / shape.chunk +
                           FILTER_PROJECTIONS * t->small_eigen_linear * shape.vectors / t->flops_a_second;
    return degree * shape.vectors * plan_product_seconds(f) + latency;
}

/* Multigrid knows nothing of a body's rotations, so it takes many more steps there than on a scalar field. */
static double lobpcg_seconds(const plan_facts *f)
{
    const double n = (double)f->order, width = plan_lobpcg_width(f);
    const double steps = (double)f->entries < MOST_SCALAR_ROW * n ? LOBPCG_STEPS : 8 * LOBPCG_STEPS;
    const double combining = 30 * SCALAR_FLOPS * n * width / machine_flops_rate(f->machine);
    return steps * width *
           (PLAIN_STEPS_A_CYCLE * plan_plain_step_seconds(f) + combining +
            f->machine.tuning->queues_work * step_latency);
}

/* Where the device makes light of the factor, a dissection along levels stands, and METIS is not needed. */
static double ordering_seconds(const plan_facts *f, const factor_cost *cost)
{
    const double n = (double)f->order;
    const bool levels_stand =
        !cost->runs_on_host && cost->flops < f->machine.tuning->flops_an_ordered_edge * 6 * n;
    const double by_degree = (12 + fmin((double)f->entries / n, 27)) / 19; /* against a grid of 7 points */
    return (f->is_small_world ? small_world_ordering
            : levels_stand    ? levels_ordering
                              : by_degree) *
           factor_ordering_seconds(f->machine, n, (double)f->entries);
}

expected_seconds plan_expect(const plan_facts *f)
{
    const factor_cost cost = f->factor.is_measured ? f->factor.cost : guess_factor(f);
    const lanczos_shape shape = plan_lanczos(f, true, f->goal.count, 0, 0);
    const double steps = 2.5 * f->goal.count / shape.width + 16;
    const tuning *t = f->machine.tuning;
    /* The steps through the separators take about one launch for each row of the top one. */
    const double factorizing =
        factor_seconds(f->machine, &cost) + t->queues_work * launch_latency * f->separator;
    const double projecting =
        LANCZOS_PROJECTIONS * t->small_eigen_linear * steps * shape.width / t->flops_a_second;
    expected_seconds e = {.filter = filter_seconds(f), .lobpcg = lobpcg_seconds(f)};
    if (!f->factor.is_measured && f->storage == STORED_SPARSE)
        e.ordering = ordering_seconds(f, &cost);
    e.count = 0.7 * factorizing;
    e.shift_invert =
        e.ordering + factorizing + e.count + projecting +
        steps * (t->queues_work * 2 * step_latency + factor_solve_seconds(f->machine, &cost, shape.width) +
                 orthogonalizing_seconds(f, shape));
    e.factor_may_fit =
        f->factor.is_measured ? f->factor.fits : sizeof(scalar) * cost.entries < 2 * f->free_bytes;
    return e;
}
