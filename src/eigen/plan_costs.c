/* The rates are those of an H100 and of one recent core. Only their ratios matter, and only to a factor of
 * two. */
#include <omp.h>

#include "backend/outline.h"
#include "eigen/plan.h"

/* A separator this large already decides against a factorization. */
enum { DECISIVE_SEPARATOR = 6000 };

static const double metis_seconds_an_entry = 3e-7, step_latency = 3e-4;

/* The widest level of a breadth-first search, until half the rows are reached: about the top separator. */
static ritz_status guess_separator(const matrix *a, double *widest)
{
    LOCAL_SCOPE(temporary);
    bool *reached = NEW_ZEROS(&temporary, bool, a->rows);
    int32_t *queue = NEW(&temporary, int32_t, a->rows);
    TRY(temporary.status);
    *widest = 1;
    for (int32_t next = 0, end = 0, start = 0; 2 * (int64_t)next < a->rows && *widest < DECISIVE_SEPARATOR;) {
        if (next == end) {
            while (reached[start])
                start++;
            reached[queue[end++] = start] = true;
        }
        for (const int32_t level_end = end; next < level_end && end - level_end < DECISIVE_SEPARATOR;
             next++) {
            for (int64_t p = a->offsets[queue[next]]; p < a->offsets[queue[next] + 1]; p++)
                if (!reached[a->indices[p]])
                    reached[queue[end++] = a->indices[p]] = true;
        }
        *widest = fmin(larger(*widest, end - next), DECISIVE_SEPARATOR);
    }
    return RITZ_OK;
}

/* A block of a bulky body has a smaller separator than the whole has, but not by more than its own cut shows.
 */
static ritz_status widen_to_whole(const matrix *a, double *separator)
{
    if (a->coupling)
        *separator = larger(*separator, fmin(*separator * pow(matrix_team(a)->size, 2.0 / 3),
                                             fmin((double)a->coupling->columns, DECISIVE_SEPARATOR)));
    return team_max(matrix_team(a), separator, 1);
}

static double bytes_rate_of(const job *j)
{
    return team_size(j->space.group) *
           (backend_is_host(j->space.backend) ? 1.2e10 * sqrt(omp_get_max_threads()) : 2.5e12);
}

int64_t plan_ordering_steps(const job *j)
{
    const matrix *a = j->pencil.stored_stiffness->host;
    const lanczos_shape shape = plan_lanczos(j, false, j->goal.count, 0);
    const double entries = a->kind == MATRIX_SPARSE ? (double)matrix_total_entries(a) : 0;
    const double bytes = entries * (12 + 4 * shape.width) + 12.0 * (double)j->space.global * shape.capacity;
    return (int64_t)(metis_seconds_an_entry * entries / (step_latency + bytes / bytes_rate_of(j)));
}

ritz_status plan_guess_costs(const job *j, cost_guess *guess)
{
    const matrix *a = j->pencil.stored_stiffness->host;
    const bool on_host = backend_is_host(j->space.backend);
    const double n = (double)j->space.global, entries = (double)matrix_total_entries(a),
                 threads = omp_get_max_threads();
    const double flops_rate = team_size(j->space.group) * (on_host ? 2.5e10 * threads : 1.5e13),
                 bytes_rate = bytes_rate_of(j);
    /* Across processes the factorization is that of MUMPS, on the host. */
    const double factor_rate = a->share ? team_size(j->space.group) * 2.5e10 * threads : flops_rate;
    double separator = 0;
    TRY(outline_fetch_indices(a));
    TRY(guess_separator(a, &separator));
    TRY(widen_to_whole(a, &separator));

    guess->factor_flops = 20 * n * pow(separator, 1.5);
    const double steps = 2.5 * j->goal.count + 300, factor_entries = 20 * n * sqrt(separator);
    /* METIS, or what the quicker ordering costs a large factor in extra flops. */
    const double ordering = on_host || a->share || guess->factor_flops > 2e12 ? 7e-6 * n : 3e-7 * n;
    guess->factor_seconds =
        ordering +
        (2.5 * guess->factor_flops + 6 * steps * factor_entries + 2 * n * steps * steps) / factor_rate;

    /* By Weyl's law the share of the spectrum that the subspace spans goes with its share of the vectors. A
     * thin body has the law of two dimensions at best, and bending modes far below that. */
    const double vectors = plan_filter(j).vectors;
    const bool is_thin =
        separator < DECISIVE_SEPARATOR && separator * separator < 15 * n * larger(1, entries / n / 27);
    /* The largest row of an even mesh is within four times the typical one. */
    const double stiff_rows = fmin(1, 4 * j->pencil.typical_row / j->pencil.largest_row);
    const double share = (is_thin ? 0.05 * vectors / n : 0.5 * pow(vectors / n, 2.0 / 3)) * stiff_rows;
    guess->filter_degree = (7 - log(j->options->tolerance)) / sqrt(0.7 * share);
    guess->product_seconds =
        (j->options->double_only ? 2 : 1) * larger(16 * n / bytes_rate, 2 * entries / flops_rate);
    guess->filter_seconds = guess->filter_degree * vectors * guess->product_seconds;
    return RITZ_OK;
}
