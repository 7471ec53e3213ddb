#include "eigen/plan/facts.h"

#include "eigen/problem/request.h"
#include "eigen/problem/start.h"
#include "sparse/summary.h"

/* Below it every method fits, and asking would be a good part of the solve. */
enum { LEAST_WEIGHED_ORDER = 700 };
enum { SMALL_WORLD_SHARE = 5 };

plan_facts facts_of(const eigenproblem *p)
{
    const ritz_eig_options *o = &p->options;
    const resident_matrix *a = p->stored_stiffness;
    return (plan_facts){.machine = row_space_machine(p->space),
                        .free_bytes = INFINITY,
                        .goal = p->goal,
                        .method = o->method,
                        .tolerance = p->tolerance,
                        .certify = o->certify,
                        .double_only = o->double_only || SCALAR_PARTS == 2,
                        .is_quadratic = o->damping,
                        .may_form =
                            p->given_stiffness && request_can_form(p->given_stiffness, p->given_mass, o),
                        .values_only = o->values_only,
                        .has_shifted_inverse = o->shifted_inverse,
                        .favours_blocks = p->favours_blocks,
                        .has_definite_mass = o->definite_mass && p->given_mass,
                        .waives_completeness = o->waives_completeness,
                        .start_count = o->start ? o->start_count : 0,
                        .has_loads = o->loads,
                        .has_preconditioner = request_has_preconditioner(o),
                        .needs_lobpcg = request_needs_lobpcg(o),
                        .confining_start = start_confines(o) ? o->start_count : 0,
                        .structure = p->structure,
                        .storage = !a            ? STORED_NOWHERE
                                   : a->is_dense ? STORED_DENSE
                                                 : STORED_SPARSE,
                        .mass = !p->given_mass        ? MASS_NONE
                                : !p->stored_mass     ? MASS_CALLBACK
                                : p->mass_is_diagonal ? MASS_DIAGONAL
                                                      : MASS_STORED,
                        .order = p->space->global,
                        .local_rows = p->space->local,
                        .entries = a ? matrix_total_entries(a->host) : 0,
                        .chunk_width = block_chunk_width(p->space),
                        .has_entries = problem_has_entries(p),
                        .may_factorize = problem_may_factorize(p),
                        .has_host_entries = problem_has_entries(p) && !a->host->summary &&
                                            !(p->stored_mass && p->stored_mass->host->summary) &&
                                            !(p->stored_damping && p->stored_damping->host->summary),
                        .is_grid = problem_is_grid(p),
                        .is_indefinite = p->is_indefinite,
                        .mass_is_singular = p->mass_is_singular,
                        .typical_row = p->typical_row,
                        .largest_row = p->largest_row,
                        .lowest_diagonal = p->lowest_diagonal,
                        .highest_diagonal = p->highest_diagonal};
}

ritz_status facts_measure_memory(const eigenproblem *p, plan_facts *facts)
{
    double rows = (double)facts->local_rows;
    if (facts->order < LEAST_WEIGHED_ORDER)
        return RITZ_OK;
    TRY(team_max(p->space->group, &rows, 1));
    facts->local_rows = (int64_t)rows;
    return row_space_available(p->space, &facts->free_bytes);
}

/* The widest level of a breadth-first search, until half the rows are reached: about the top separator. The
 * levels of a mesh grow slowly by then. */
static ritz_status guess_separator(const matrix *a, double *widest, bool *is_small_world)
{
    LOCAL_SCOPE(temporary);
    bool *reached = NEW_ZEROS(&temporary, bool, a->rows);
    int32_t *queue = NEW(&temporary, int32_t, a->rows);
    TRY(temporary.status);
    /* A hub would put most rows into one level, though it adds only itself to a separator. */
    const double hub_length = 10 * sqrt((double)a->rows);
    int64_t hubs = 0;
    for (int64_t i = 0; i < a->rows; i++)
        hubs += reached[i] = (double)(a->offsets[i + 1] - a->offsets[i]) > hub_length;
    *widest = (double)most(hubs, 1);
    for (int32_t next = 0, end = 0, start = 0;
         2 * (int64_t)next < a->rows - hubs && *widest < LARGE_SEPARATOR;) {
        if (next == end) {
            while (reached[start])
                start++;
            reached[queue[end++] = start] = true;
        }
        const int32_t first = next, level_end = end;
        for (; next < level_end && end - level_end < 2 * LARGE_SEPARATOR; next++)
            for (int64_t p = a->offsets[queue[next]]; p < a->offsets[queue[next] + 1]; p++)
                if (!reached[a->indices[p]])
                    reached[queue[end++] = a->indices[p]] = true;
        *widest = larger(*widest, end - level_end);
        *is_small_world = SMALL_WORLD_SHARE * *widest > (double)a->rows ||
                          (*widest >= LARGE_SEPARATOR && *widest > 1.8 * (level_end - first));
    }
    return RITZ_OK;
}

/* A block of a bulky body has a smaller separator than the whole has, but not by more than its own cut shows.
 */
static ritz_status widen_to_whole(const matrix *a, double *separator)
{
    if (a->coupling)
        *separator = larger(*separator, fmin(*separator * pow(matrix_team(a)->size, 2.0 / 3),
                                             fmin((double)a->coupling->columns, LARGE_SEPARATOR)));
    return team_max(matrix_team(a), separator, 1);
}

ritz_status facts_measure_separator(const eigenproblem *p, plan_facts *facts)
{
    const matrix *a = p->stored_stiffness->host;
    TRY(summary_fetch_indices(a));
    TRY(guess_separator(a, &facts->separator, &facts->is_small_world));
    TRY(widen_to_whole(a, &facts->separator));
    /* Without its edges that close cycles a connected graph is a tree, which one vertex cuts. */
    const double cycles = larger(0, (double)(facts->entries - 3 * facts->order) / 2);
    facts->is_small_world &= cycles > facts->separator;
    TRY(team_all(matrix_team(a), &facts->is_small_world));
    facts->separator =
        fmin(facts->is_small_world ? (double)facts->order / SMALL_WORLD_SHARE : facts->separator, 1 + cycles);
    return RITZ_OK;
}
