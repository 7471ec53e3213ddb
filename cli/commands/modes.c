#include "commands/modes.h"

#include <unistd.h>

#include "job.h"
#include "plot/plot.h"
#include "ranks.h"

enum { KEY_BAND = 512, KEY_DAMPING, KEY_DOFS, KEY_FIX, KEY_VECTORS };

static const struct argp_option options[] = {
    {NULL, 'k', "K", 0, "how many of the lowest modes (default: up to 10)", 0},
    {"band", KEY_BAND, "LO:HI", 0, "every mode from LO to HI hertz", 0},
    {"damping", KEY_DAMPING, "C", 0, "the damped modes, of (K + lambda C + lambda^2 M) x = 0", 0},
    {"dofs", KEY_DOFS, "FILE", 0,
     "the .dof or .mapping file that labels the unknowns (default: the one beside K)", 0},
    {"fix", KEY_FIX, "FILE", 0,
     "unknowns to hold, one a line: node.direction, node.all, or a row counted from 1", 0},
    {"vectors", KEY_VECTORS, "FILE", 0,
     "write the mass-normalized shapes to .npy or .mtx, or with labels to .csv", 0},
    {0},
};

typedef struct {
    ritz_modes_options modes;
    common_options *common;
    const char *vectors, *damping;
    bool has_count;
    ritz_modes_result *result;
} request;

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    switch (key) {
    case 'k':
        r->has_count = true;
        r->modes.solver.count = parse_integer(state, "-k", text, 1, INT64_MAX);
        return 0;
    case KEY_BAND:
        r->modes.solver.which = RITZ_INTERVAL;
        parse_range(state, "--band", text, &r->modes.solver.low, &r->modes.solver.high);
        return 0;
    case KEY_DAMPING:
        r->damping = text;
        return 0;
    case KEY_DOFS:
        r->modes.labels_path = text;
        return 0;
    case KEY_FIX:
        r->modes.fixed_path = text;
        return 0;
    case KEY_VECTORS:
        r->vectors = text;
        return 0;
    case ARGP_KEY_ARG: /* the common parser takes K; M may be left out, so it is taken here */
        if (r->common->operands_given == 0 || r->common->operands[1])
            return ARGP_ERR_UNKNOWN;
        r->common->operands[1] = text;
        return 0;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->modes.solver;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int check_structure_outputs(const session *s, const ritz_modes_options *o, const char *damping,
                            const char *vectors)
{
    const char *inputs[] = {s->options.operands[0], s->options.operands[1], damping, o->labels_path,
                            o->fixed_path};
    int status = 0;
    for (size_t i = 0; status == 0 && i < sizeof inputs / sizeof *inputs; i++) {
        status = check_plot(s->options.plot, inputs[i]);
        if (status == 0 && vectors)
            status = check_output(vectors, inputs[i]);
    }
    return status;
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
                   : complain(EXIT_USAGE,
                              "the mass matrix is missing: give K and M, or a model such as solid:40x10x10");
}

static int load(session *s, void *asked)
{
    const request *r = asked;
    int status =
        ranks_agree(ranks_is_first() ? check_structure_outputs(s, &r->modes, r->damping, r->vectors) : 0);
    if (status == 0)
        status = load_matrices(s);
    return status == 0 && r->damping ? load_matrix(s, r->damping, false, &s->damping) : status;
}

/* The frequencies are printed even if a file cannot be written, so that a long solve is not lost whole. */
static int finish(session *s, void *asked, eig_seconds seconds)
{
    const request *r = asked;
    const ritz_modes_result *result = r->result;
    const bool has_answer = result->eig->count > 0 || result->eig->converged;
    const int written = r->vectors && result->eig->count > 0 ? write_shapes(s, result, r->vectors) : 0;
    const int drawn =
        has_answer && s->options.plot && ranks_is_first() ? plot_modes(result, s->options.plot) : 0;
    seconds.total = seconds_now() - s->start;
    int printed = 0;
    if (s->options.json)
        printed = print_json(modes_json(s, result, seconds));
    else
        print_modes_table(s, result, seconds);
    return written ? written : drawn ? drawn : printed;
}

static ritz_status solve(session *s, void *asked, progress_bar *bar)
{
    request *r = asked;
    ritz_modes_options o = r->modes;
    o.solver.format = s->options.format;
    o.solver.values_only = !r->vectors;
    o.solver.damping = s->damping;
    o.solver.progress = progress_update;
    o.solver.progress_user = bar;
    return ritz_modes(s->context, s->matrix, s->mass, &o, &r->result);
}

int command_modes(session *s, int argc, char **argv)
{
    static const struct argp parser = {options,
                                       parse,
                                       "K [M]",
                                       "Finds the natural frequencies and mode shapes of the structure with "
                                       "stiffness K and mass M. Each is a "
                                       "file or FILE:NAME; a model such as solid:40x10x10 gives both.",
                                       solver_options,
                                       NULL,
                                       NULL};
    request r = {.modes = ritz_modes_defaults(), .common = &s->options};
    parse_command(s, &parser, &r, 1, argc, argv);
    if ((r.has_count || r.damping) && r.modes.solver.which == RITZ_INTERVAL)
        return complain(EXIT_USAGE, "--band cannot go with -k or --damping");
    const int status = run_job(s, &(job_steps){load, solve, finish}, &r);
    ritz_modes_result_free(r.result);
    return status;
}
