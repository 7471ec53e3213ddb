#include "factor/cost.h"

#include "base/arithmetic.h"
#include "base/scalar.h"

/* On one core: METIS for each vertex that it sees, and the rest for each entry of the matrix. */
static const double seconds_a_vertex = 5e-6, seconds_an_entry = 1.2e-8;
/* Longer rows are taken to come several to a vertex. */
static const double longest_scalar_row = 27;
/* The first cuts of a dissection are made by one core. */
static const double most_ordering_speedup = 4, most_speedup_of_rest = 10;

double factor_ordering_seconds(machine m, double order, double entries)
{
    const double vertices = order * fmin(1, longest_scalar_row * order / entries);
    return seconds_a_vertex * vertices / fmin(sqrt(m.threads), most_ordering_speedup) +
           seconds_an_entry * entries / fmin(m.threads, most_speedup_of_rest);
}

static machine running(machine m, const factor_cost *cost)
{
    m.tuning = cost->runs_on_host ? &cpu_tuning : m.tuning;
    return m;
}

static double bus_seconds(machine m, const factor_cost *cost)
{
    return cost->runs_on_host || cost->host_bytes == 0 ? 0 : cost->host_bytes / m.tuning->bus_bytes_a_second;
}

/* Assembly moves each entry about eight times. */
double factor_seconds(machine m, const factor_cost *cost)
{
    return cost->flops / machine_flops_rate(running(m, cost)) +
           8 * sizeof(scalar) * cost->entries / machine_bytes_rate(running(m, cost)) + bus_seconds(m, cost);
}

double factor_solve_seconds(machine m, const factor_cost *cost, int width)
{
    return cost->entries * (4 * SCALAR_FLOPS * width / machine_flops_rate(running(m, cost)) +
                            2 * sizeof(scalar) / machine_bytes_rate(running(m, cost))) +
           2 * bus_seconds(m, cost);
}
