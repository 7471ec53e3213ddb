/* Ritz with its default options. The word is the device. */
#include <stdlib.h>

#include <ritz.h>

#include "contestant.h"

static void check(ritz_status status)
{
    contest_require(status == RITZ_OK, ritz_message());
}

static ritz_matrix *take(ritz_context *context, const csr_arrays *a)
{
    int64_t *offsets = malloc(((size_t)a->order + 1) * sizeof *offsets);
    ritz_matrix *matrix = NULL;
    for (int i = 0; offsets && i <= a->order; i++)
        offsets[i] = a->offsets[i];
    check(ritz_matrix_from_csr(context, a->order, a->order, offsets, a->indices, a->values, RITZ_HOST_MEMORY,
                               &matrix));
    free(offsets);
    return matrix;
}

void contestant_solve(contest *c)
{
    static ritz_context *context;
    if (!context)
        check(ritz_context_create(&(ritz_context_options){.device = c->word}, &context));
    ritz_matrix *stiffness = take(context, &c->stiffness), *mass = take(context, &c->mass);
    ritz_eig_options options = ritz_eig_defaults();
    ritz_eig_result *r = NULL;
    options.count = c->count;
    check(ritz_eig(context, stiffness, mass, &options, &r));
    contest_stop();
    contest_require(r->completeness == RITZ_COMPLETENESS_INERTIA, "a count");
    for (int64_t j = 0; j < r->count; j++) {
        c->values[j] = r->values[j];
        for (int64_t i = 0; i < r->order; i++)
            c->vectors[j * r->order + i] = r->vectors[i * r->count + j];
    }
    ritz_eig_result_free(r);
    ritz_matrix_free(mass);
    ritz_matrix_free(stiffness);
}
