/* ARPACK in its shift-invert mode at zero, on CHOLMOD's supernodal Cholesky factor. */
#include <arpack.h>
#include <cholmod.h>
#include <stdlib.h>
#include <string.h>

#include "contestant.h"

enum { ASK_OPERATOR_FIRST = -1, ASK_OPERATOR = 1, ASK_MASS = 2, FINISHED = 99, SHIFT_INVERT = 3 };

typedef struct {
    cholmod_common common;
    cholmod_factor *factor;
    cholmod_dense *solution, *first_work, *second_work;
} direct_solver;

static void multiply(const csr_arrays *a, const double *x, double *y)
{
#pragma omp parallel for
    for (int i = 0; i < a->order; i++) {
        double sum = 0;
        for (int p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            sum += a->values[p] * x[a->indices[p]];
        y[i] = sum;
    }
}

static void factorize(const csr_arrays *a, direct_solver *s)
{
    cholmod_sparse upper = {.nrow = (size_t)a->order,
                            .ncol = (size_t)a->order,
                            .nzmax = (size_t)a->entries,
                            .p = a->offsets,
                            .i = a->indices,
                            .x = a->values,
                            .stype = 1,
                            .xtype = CHOLMOD_REAL,
                            .sorted = 1,
                            .packed = 1};
    cholmod_start(&s->common);
    s->factor = cholmod_analyze(&upper, &s->common);
    contest_require(cholmod_factorize(&upper, s->factor, &s->common) && s->common.status == CHOLMOD_OK,
                    "CHOLMOD");
}

static void solve(direct_solver *s, double *b, double *x)
{
    const size_t n = s->factor->n;
    cholmod_dense right = {.nrow = n, .ncol = 1, .nzmax = n, .d = n, .x = b, .xtype = CHOLMOD_REAL};
    cholmod_solve2(CHOLMOD_A, s->factor, &right, NULL, &s->solution, NULL, &s->first_work, &s->second_work,
                   &s->common);
    memcpy(x, s->solution->x, n * sizeof *x);
}

void contestant_solve(contest *c)
{
    const int n = c->stiffness.order, columns = 2 * c->count + 1, work_size = columns * (columns + 8);
    double *basis = malloc(((size_t)n * (size_t)(columns + 4) + (size_t)work_size) * sizeof *basis);
    int *selected = calloc((size_t)columns, sizeof *selected);
    contest_require(basis && selected, "memory");
    double *residual = basis + (size_t)n * (size_t)columns, *vectors = residual + n,
           *work = vectors + 3 * (size_t)n;
    int request = 0, info = 0, places[14] = {0},
        parameters[11] = {[0] = 1, [2] = 1000, [3] = 1, [6] = SHIFT_INVERT};
    direct_solver s = {0};
    factorize(&c->stiffness, &s);
    while (request != FINISHED) {
        dsaupd_c(&request, "G", n, "LM", c->count, c->tolerance, residual, columns, basis, n, parameters,
                 places, vectors, work, work_size, &info);
        double *x = vectors + places[0] - 1, *y = vectors + places[1] - 1;
        if (request == ASK_OPERATOR_FIRST || request == ASK_MASS)
            multiply(&c->mass, x, y);
        if (request == ASK_OPERATOR_FIRST || request == ASK_OPERATOR)
            solve(&s, request == ASK_OPERATOR ? vectors + places[2] - 1 : y, y);
    }
    contest_require(info == 0, "dsaupd");
    dseupd_c(1, "A", selected, c->values, c->vectors, n, 0, "G", n, "LM", c->count, c->tolerance, residual,
             columns, basis, n, parameters, places, vectors, work, work_size, &info);
    contest_require(info == 0, "dseupd");
    contest_stop();
    cholmod_free_factor(&s.factor, &s.common);
    free(selected);
    free(basis);
}
