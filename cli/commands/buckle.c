#include <inttypes.h>
#include <stdio.h>

#include "commands/structure.h"
#include "job.h"

static const struct argp_option options[] = {
    {NULL, 'k', "K", 0, "how many of the lowest positive load factors (default 1)", 0},
    {0},
};

typedef struct {
    structure_request structure;
    ritz_buckle_result *result;
} request;

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    if (key == 'k')
        r->structure.options.solver.count = parse_integer(state, "-k", text, 1, INT64_MAX);
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &r->structure;
    return key == 'k' || key == ARGP_KEY_INIT ? 0 : ARGP_ERR_UNKNOWN;
}

static int load(session *s, void *own)
{
    const request *r = own;
    int status = check_structure_outputs(s, &r->structure, NULL, 0);
    if (status == 0)
        status = load_matrix(s, s->options.operands[0], false, &s->matrix);
    return status != 0 ? status : load_matrix(s, s->options.operands[1], false, &s->mass);
}

static ritz_status solve(session *s, void *own, progress_bar *bar)
{
    request *r = own;
    const ritz_modes_options o = structure_solve_options(s, &r->structure, bar);
    return ritz_buckle(s->context, s->matrix, s->mass, &o, &r->result);
}

static ritz_status write_result(const void *result, const ritz_eig_result *eig, const char *path)
{
    ritz_buckle_result whole = *(const ritz_buckle_result *)result;
    whole.eig = eig;
    return ritz_buckle_write(&whole, path);
}

static int print_report(const session *s, const ritz_buckle_result *r, eig_seconds seconds)
{
    const ritz_eig_result *e = r->eig;
    if (s->options.json) {
        json_t *report = eig_json(s, e, seconds);
        if (json_object_set_new(report, "load_factors", json_numbers(r->load_factors, e->count)) == 0)
            return print_json(report);
        json_decref(report);
        return print_json(NULL);
    }
    printf("%6s %23s %10s\n", "mode", "load factor", "residual");
    for (int64_t i = 0; i < e->count; i++)
        printf("%6" PRId64 " %23.10g %10.1e\n", i + 1, r->load_factors[i], e->residuals[i]);
    if (!s->options.quiet)
        print_eig_summary(e, seconds);
    if (s->options.context.profile)
        print_profile(s);
    return 0;
}

/* The factors are printed even if a file cannot be written, so that a long solve is not lost whole. */
static int finish(session *s, void *own, eig_seconds seconds)
{
    const request *r = own;
    const int written =
        write_structure_files(s, &r->structure, r->result->eig, r->result->mesh, write_result, r->result);
    seconds.total = seconds_now() - s->start;
    const int printed = print_report(s, r->result, seconds);
    return written ? written : printed;
}

const struct argp buckle_parser = {.options = options,
                                   .parser = parse,
                                   .args_doc = "K KG",
                                   .doc = "Finds the lowest positive lambda of (K + lambda KG) x = 0, "
                                          "for a stiffness K and the geometric stiffness KG of a load.",
                                   .children = structure_options};

int command_buckle(session *s, int argc, char **argv)
{
    request r = {.structure.options = ritz_modes_defaults()};
    parse_command(s, &buckle_parser, &r, 2, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, finish}, &r);
    ritz_buckle_result_free(r.result);
    return status;
}
