#include "commands/modes.h"

#include <stdlib.h>
#include <unistd.h>

#include "columns.h"
#include "commands/structure.h"
#include "job.h"
#include "ranks.h"

enum { KEY_BAND = 512, KEY_DAMPING, KEY_MASS, KEY_MASS_FRACTION, KEY_START };

static const struct argp_option options[] = {
    {NULL, 'k', "K", 0, "how many of the lowest modes (default: up to 10)", 0},
    {"band", KEY_BAND, "LO:HI", 0, "every mode from LO to HI hertz", 0},
    {"mass-fraction", KEY_MASS_FRACTION, "F", 0,
     "the fewest modes that hold this share of the mass along x, y and z, such as 0.9; at most K", 0},
    {"mass", KEY_MASS, "M", 0, "the mass matrix, in place of the second operand", 0},
    {"damping", KEY_DAMPING, "C", 0, "the damped modes, of (K + lambda C + lambda^2 M) x = 0", 0},
    {"start", KEY_START, "FILE", 0,
     "the shapes of a similar design, as --vectors wrote them to .npy, .mtx or .csv", 0},
    {0},
};

typedef struct {
    structure_request structure;
    common_options *common;
    const char *damping, *start;
    column_set start_vectors;
    bool has_count;
    ritz_modes_result *result;
} request;

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    ritz_modes_options *o = &r->structure.options;
    switch (key) {
    case 'k':
        r->has_count = true;
        o->solver.count = parse_integer(state, "-k", text, 1, INT64_MAX);
        return 0;
    case KEY_BAND:
        o->solver.which = RITZ_INTERVAL;
        parse_range(state, "--band", text, &o->solver.low, &o->solver.high);
        return 0;
    case KEY_MASS_FRACTION:
        o->mass_fraction = parse_real(state, "--mass-fraction", text);
        if (!(o->mass_fraction > 0 && o->mass_fraction <= 1))
            argp_error(state, "--mass-fraction takes a share above 0 and up to 1, such as 0.9, not '%s'",
                       text);
        return 0;
    case KEY_DAMPING:
        r->damping = text;
        return 0;
    case KEY_START:
        r->start = text;
        return 0;
    case KEY_MASS:
    case ARGP_KEY_ARG: /* the common parser takes K; M may be left out, so it is taken here */
        if (key == ARGP_KEY_ARG && r->common->operands_given == 0)
            return ARGP_ERR_UNKNOWN;
        if (r->common->operands[1])
            argp_error(state, "there are two mass matrices: '%s' and '%s'", r->common->operands[1], text);
        r->common->operands[1] = text;
        return 0;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->structure;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int load_matrices(session *s)
{
    const char *stiffness = s->options.operands[0], *mass = s->options.operands[1];
    if (mass) {
        const int status = load_matrix(s, stiffness, false, &s->matrix);
        return status != 0 ? status : load_matrix(s, mass, true, &s->mass);
    }
    if (ritz_is_model(stiffness) && access(stiffness, F_OK) != 0)
        CHECK(ranks_generate(s, stiffness, &s->matrix, &s->mass));
    return s->mass ? 0
                   : complain(EXIT_USAGE, "the mass matrix is missing: give the exported K and M, as two "
                                          "files or as FILE:K FILE:M, or a model such as solid:40x10x10");
}

/* The shapes may go to the file that the start came from, as the steps of a sweep do. */
static int load(session *s, void *asked)
{
    request *r = asked;
    int status =
        ranks_agree(ranks_is_first() ? check_structure_outputs(s, &r->structure, &r->damping, 1) : 0);
    if (status == 0)
        status = load_matrices(s);
    if (status == 0 && r->start)
        status = ranks_agree(load_shapes(s, r->start, &r->start_vectors));
    return status == 0 && r->damping ? load_matrix(s, r->damping, false, &s->damping) : status;
}

static ritz_status write_result(const void *result, const ritz_eig_result *eig, const char *path)
{
    ritz_modes_result whole = *(const ritz_modes_result *)result;
    whole.eig = eig;
    return ritz_modes_write(&whole, path);
}

/* The frequencies are printed even if a file cannot be written, so that a long solve is not lost whole. */
static int finish(session *s, void *asked, eig_seconds seconds)
{
    const request *r = asked;
    const ritz_modes_result *result = r->result;
    const int written =
        write_structure_files(s, &r->structure, result->eig, result->mesh, write_result, result);
    seconds.total = seconds_now() - s->start;
    int printed = 0;
    if (s->options.json)
        printed = print_json(modes_json(s, result, seconds));
    else
        print_modes_table(s, result, seconds);
    return written ? written : printed;
}

static ritz_status solve(session *s, void *asked, progress_bar *bar)
{
    request *r = asked;
    ritz_modes_options o = structure_solve_options(s, &r->structure, bar);
    o.solver.damping = s->damping;
    o.solver.start = r->start_vectors.values;
    o.solver.start_count = r->start_vectors.width;
    return ritz_modes(s->context, s->matrix, s->mass, &o, &r->result);
}

const struct argp modes_parser = {options,
                                  parse,
                                  "K [M]",
                                  "Finds the natural frequencies and mode shapes of the structure with "
                                  "stiffness K and mass M. Each is a "
                                  "file or FILE:NAME; a model such as solid:40x10x10 gives both.",
                                  structure_options,
                                  NULL,
                                  NULL};

int command_modes(session *s, int argc, char **argv)
{
    request r = {.structure.options = ritz_modes_defaults(), .common = &s->options};
    parse_command(s, &modes_parser, &r, 1, argc, argv);
    if ((r.has_count || r.damping) && r.structure.options.solver.which == RITZ_INTERVAL)
        return complain(EXIT_USAGE, "--band cannot go with -k or --damping");
    const int status = run_job(s, &(job_steps){load, solve, finish}, &r);
    ritz_modes_result_free(r.result);
    free(r.start_vectors.values);
    return status;
}
