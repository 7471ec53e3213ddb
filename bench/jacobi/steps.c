/* jacobi_steps ORDER [rounds]
 *
 * Runs the GPU's rounds on a random matrix, in float64 and with vectors, as the steps between the plain
 * kernel and the whole solver would. With `rounds` it times single rounds instead. Prints a line of JSON for
 * each. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "dense/jacobi_schedule.h"

enum { MOST_SWEEPS = 40, TIMED_ROUNDS = 2 * JACOBI_REPLAYED_ROUNDS };

typedef struct {
    backend *backend;
    view a;
    const int32_t *picks;
    jacobi_matrix m;
    jacobi_row *device_rows, *rows;
} problem;

static ritz_status create_problem(scope *s, int64_t n, problem *p)
{
    TRY(backend_open_cuda(s, 0, INFINITY, NULL, &p->backend));
    backend *b = p->backend;
    const int64_t padded = round_up(n, JACOBI_PAIR);
    p->a = view_create(b, s, n, n);
    p->m = (jacobi_matrix){.order = n, .padded = padded, .threshold = {DBL_EPSILON, 1e-30}};
    p->m.entries = NEW_ON(b, s, double, padded * padded);
    p->m.vectors = NEW_ON(b, s, double, padded * padded);
    p->m.diagonal = NEW_ON(b, s, double, padded);
    p->device_rows = NEW_ON(b, s, jacobi_row, n);
    p->rows = NEW(s, jacobi_row, n);
    int32_t *picks = NEW(s, int32_t, n);
    TRY(s->status);
    for (int i = 0; i < n; i++)
        picks[i] = i;
    p->picks = backend_borrow(b, s, picks, n, sizeof *picks);
    TRY(s->status);
    return KERNEL(b, random, 1, 0, -1, 1, p->a);
}

static ritz_status start(scope *s, const problem *p, jacobi_sweeper **sweeper)
{
    backend *b = p->backend;
    const jacobi_transfer entries = {JACOBI_PACK_ENTRIES, p->a, p->picks, 0, 1};
    const jacobi_transfer vectors = {.direction = JACOBI_PACK_VECTORS, .picks = p->picks};
    TRY(KERNEL_OF(b, jacobi, transfer, &p->m, &entries));
    if (p->m.vectors)
        TRY(KERNEL_OF(b, jacobi, transfer, &p->m, &vectors));
    TRY(KERNEL_OF(b, jacobi, open, &p->m, sweeper));
    TRY(scope_adopt(s, backend_groups(b)->jacobi->close, b->device, *sweeper));
    return backend_synchronize(b);
}

/* Rounds that are handed over singly are neither replayed nor overlapped. */
static ritz_status run(const problem *p, jacobi_sweeper *sweeper, jacobi_schedule plan, bool replays)
{
    for (int round = 0; round < (replays ? 1 : plan.rounds); round++)
        TRY(KERNEL_OF(p->backend, jacobi, rounds, sweeper, plan.partners + (int64_t)round * plan.pairs,
                      replays ? plan.rounds : 1));
    return backend_synchronize(p->backend);
}

static ritz_status converge(const problem *p, const char *name, jacobi_schedule plan, bool replays)
{
    LOCAL_SCOPE(temporary);
    jacobi_sweeper *sweeper = NULL;
    TRY(start(&temporary, p, &sweeper));
    const double begin = clock_seconds();
    int sweeps = 0;
    for (double squares = INFINITY; sqrt(squares) > 8 * DBL_EPSILON * (double)p->m.order; sweeps++) {
        if (sweeps == MOST_SWEEPS)
            return FAIL(RITZ_NOT_CONVERGED, "%s did not converge", name);
        TRY(run(p, sweeper, plan, replays));
        TRY(KERNEL_OF(p->backend, jacobi, measure, &p->m, 1, p->device_rows));
        TRY(backend_download(p->backend, p->device_rows, p->rows, (size_t)p->m.order * sizeof *p->rows));
        squares = 0;
        for (int64_t i = 0; i < p->m.order; i++)
            squares += p->rows[i].squares;
    }
    printf("{\"name\": \"%s\", \"seconds\": %.4g, \"sweeps\": %d}\n", name, clock_seconds() - begin, sweeps);
    return RITZ_OK;
}

static ritz_status time_round(problem p, jacobi_schedule plan, bool coarse, bool with_vectors, bool replays)
{
    LOCAL_SCOPE(temporary);
    jacobi_sweeper *sweeper = NULL;
    p.m.coarse = coarse;
    p.m.vectors = with_vectors ? p.m.vectors : NULL;
    plan.rounds = (int)least(plan.rounds, TIMED_ROUNDS);
    TRY(start(&temporary, &p, &sweeper));
    TRY(run(&p, sweeper, plan, replays));
    const double begin = clock_seconds();
    TRY(run(&p, sweeper, plan, replays));
    printf("{\"name\": \"%s%s%s\", \"seconds\": %.4g}\n", coarse ? "float16" : "float64",
           with_vectors ? "" : ", values only", replays ? ", replayed" : "",
           (clock_seconds() - begin) / plan.rounds);
    return RITZ_OK;
}

static ritz_status schedule_circle(scope *s, int pairs, jacobi_schedule *plan)
{
    const int rounds = 2 * pairs - 1;
    *plan = (jacobi_schedule){rounds, pairs, NEW(s, jacobi_partners, rounds * pairs), 0};
    TRY(s->status);
    for (int p = 0; p < rounds * pairs; p++) {
        const int round = p / pairs, k = p % pairs;
        const int first = (round + k) % rounds, second = k == 0 ? rounds : (round + rounds - k) % rounds;
        plan->partners[p] = (jacobi_partners){(int32_t)least(first, second), (int32_t)most(first, second),
                                              round == rounds - 1};
    }
    return RITZ_OK;
}

static ritz_status time_steps(int64_t order, bool of_rounds)
{
    LOCAL_SCOPE(memory);
    problem p;
    jacobi_schedule far_first, circle;
    TRY(create_problem(&memory, order, &p));
    TRY(jacobi_schedule_create(&memory, (int)(p.m.padded / JACOBI_BLOCK), &far_first));
    TRY(schedule_circle(&memory, far_first.pairs, &circle));
    for (int variant = 0; variant < 8 && of_rounds; variant++)
        TRY(time_round(p, far_first, variant & 4, variant & 2, variant & 1));
    if (of_rounds)
        return RITZ_OK;
    TRY(converge(&p, "blocks on the tensor cores, round-robin", circle, false));
    TRY(converge(&p, "far blocks first", far_first, false));
    return converge(&p, "replayed, with the vectors overlapped", far_first, true);
}

int main(int count, char **words)
{
    const int64_t order = count > 1 ? strtol(words[1], NULL, 10) : 0;
    if (order > 0 && time_steps(order, count > 2) == RITZ_OK)
        return 0;
    (void)fprintf(stderr, "%s\n", order > 0 ? status_message() : "usage: jacobi_steps ORDER [rounds]");
    return 1;
}
