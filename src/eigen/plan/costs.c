#include "eigen/plan/plan.h"

static const double metis_seconds_an_entry = 3e-7, step_latency = 3e-4;

static double flops_rate_of(const plan_facts *f, const tuning *t)
{
    return (double)most(f->ranks, 1) * tuning_flops_rate(t, f->threads);
}

static double bytes_rate_of(const plan_facts *f)
{
    return (double)most(f->ranks, 1) * tuning_bytes_rate(f->tuning, f->threads);
}

int64_t plan_ordering_steps(const plan_facts *f)
{
    const lanczos_shape shape = plan_lanczos(f, false, f->goal.count, 0, 0);
    const double entries = f->storage == STORED_SPARSE ? (double)f->entries : 0;
    const double bytes = entries * (12 + 4 * shape.width) + 12.0 * (double)f->order * shape.capacity;
    return (int64_t)(metis_seconds_an_entry * entries / (step_latency + bytes / bytes_rate_of(f)));
}

int64_t plan_factor_steps(const plan_facts *f)
{
    const lanczos_shape shape = plan_lanczos(f, false, f->goal.count, 0, 0);
    /* A sparse product runs at about a tenth of the rate of a factorization, and a thin GEMM at half. */
    const double step = shape.width * (20 * (double)f->entries + 8 * (double)f->order * shape.capacity);
    return (int64_t)((f->factor.is_on_host ? f->tuning->host_factor_handicap : 1) * f->factor.flops / step);
}

cost_guess plan_guess_costs(const plan_facts *f)
{
    const double n = (double)f->order, entries = (double)f->entries, separator = f->separator;
    const double flops_rate = flops_rate_of(f, f->tuning), bytes_rate = bytes_rate_of(f);
    /* Across processes the factorization is that of MUMPS, on the host. */
    const tuning *factorizer = f->ranks > 0 ? &cpu_tuning : f->tuning;
    const double factor_rate = flops_rate_of(f, factorizer);
    cost_guess guess;
    guess.factor_flops = 20 * n * pow(separator, 1.5);
    const double steps = 2.5 * f->goal.count + 300, factor_entries = 20 * n * sqrt(separator);
    /* METIS, or what the quicker ordering costs a large factor in extra flops. */
    const double ordering =
        factorizer->flops_an_ordered_edge == 0 || guess.factor_flops > 2e12 ? 7e-6 * n : 3e-7 * n;
    guess.factor_seconds =
        ordering +
        (2.5 * guess.factor_flops + 6 * steps * factor_entries + 2 * n * steps * steps) / factor_rate;

    /* By Weyl's law the share of the spectrum that the subspace spans goes with its share of the vectors. A
     * thin body has the law of two dimensions at best, and bending modes far below that. */
    const double vectors = plan_filter(f).vectors;
    const bool is_thin =
        separator < DECISIVE_SEPARATOR && separator * separator < 15 * n * larger(1, entries / n / 27);
    /* The largest row of an even mesh is within four times the typical one. */
    const double stiff_rows = fmin(1, 4 * f->typical_row / f->largest_row);
    const double share = (is_thin ? 0.05 * vectors / n : 0.5 * pow(vectors / n, 2.0 / 3)) * stiff_rows;
    guess.filter_degree = (7 - log(f->tolerance)) / sqrt(0.7 * share);
    guess.product_seconds = (f->double_only ? 2 : 1) * larger(16 * n / bytes_rate, 2 * entries / flops_rate);
    guess.filter_seconds = guess.filter_degree * vectors * guess.product_seconds;
    return guess;
}
