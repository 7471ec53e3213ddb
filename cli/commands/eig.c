#include <stdlib.h>

#include "cli.h"
#include "columns.h"
#include "job.h"
#include "plots.h"
#include "ranks.h"

/* In the order of the library's constants. */
#define WHICH_WORDS "smallest|largest|magnitude"

enum {
    KEY_MASS = 512,
    KEY_ALL,
    KEY_INTERVAL,
    KEY_WHICH,
    KEY_NEAR,
    KEY_VALUES_ONLY,
    KEY_VECTORS,
    KEY_NONSYMMETRIC,
    KEY_START,
};

static const struct argp_option options[] = {
    {"mass", KEY_MASS, "M", 0, "solve A x = lambda M x", 0},
    {NULL, 'k', "K", 0, "how many eigenvalues (default 6)", 0},
    {"all", KEY_ALL, NULL, 0, "the whole spectrum", 0},
    {"interval", KEY_INTERVAL, "LO:HI", 0, "every value from LO to HI, edges included", 0},
    {"which", KEY_WHICH, "END", 0, WHICH_WORDS " (default smallest)", 0},
    {"near", KEY_NEAR, "SIGMA", 0, "the values nearest to SIGMA, such as 2.5 or 0.1+0.02j", 0},
    {"values-only", KEY_VALUES_ONLY, NULL, 0, "with --all, compute no vectors", 0},
    {"vectors", KEY_VECTORS, "FILE", 0, "write the eigenvectors, one a column, to .npy, .mtx or .csv", 0},
    {"nonsymmetric", KEY_NONSYMMETRIC, NULL, 0, "take the matrix as written", 0},
    {"start", KEY_START, "FILE", 0, "vectors to start from, one a column, such as those of an earlier run",
     0},
    {0},
};

typedef struct {
    ritz_eig_options solver;
    const char *mass, *vectors, *start;
    column_set start_vectors;
    bool has_count, has_which, has_near, has_interval, all;
} request;

static void settle(request *r, struct argp_state *state)
{
    if (r->all && (r->has_count || r->has_which || r->has_near))
        argp_error(state, "--all cannot go with -k, --which or --near");
    if (r->has_interval && (r->all || r->has_count || r->has_which || r->has_near))
        argp_error(state, "--interval cannot go with --all, -k, --which or --near");
    if (r->has_interval)
        r->solver.which = RITZ_INTERVAL;
    if (r->has_which && r->has_near)
        argp_error(state, "--which cannot go with --near");
    if (r->solver.mirror && r->solver.nonsymmetric)
        argp_error(state, "--mirror cannot go with --nonsymmetric");
    if (r->solver.values_only && r->vectors)
        argp_error(state, "--values-only cannot go with --vectors");
    if (r->all || r->has_near)
        r->solver.which = r->all ? RITZ_ALL : RITZ_NEAREST;
    /* Vectors that nobody will see need not be handed back. A whole spectrum is still checked by them. */
    r->solver.values_only |= !r->vectors && !r->all;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    ritz_eig_options *o = &r->solver;
    r->has_count |= key == 'k';
    r->has_which |= key == KEY_WHICH;
    r->has_near |= key == KEY_NEAR;
    switch (key) {
    case KEY_MASS:
        r->mass = text;
        break;
    case KEY_VECTORS:
        r->vectors = text;
        break;
    case KEY_START:
        r->start = text;
        break;
    case KEY_INTERVAL:
        r->has_interval = true;
        parse_range(state, "--interval", text, &o->low, &o->high);
        break;
    case KEY_ALL:
        r->all = true;
        break;

    case KEY_VALUES_ONLY:
        o->values_only = true;
        break;
    case 'k':
        o->count = parse_integer(state, "-k", text, 1, INT64_MAX);
        break;
    case KEY_WHICH:
        o->which = (ritz_which)parse_choice(state, "--which", text, WHICH_WORDS);
        break;
    case KEY_NEAR:
        parse_complex(state, "--near", text, &o->shift, &o->imaginary_shift);
        break;
    case KEY_NONSYMMETRIC:
        o->nonsymmetric = true;
        break;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = o;
        break;
    case ARGP_KEY_END:
        settle(r, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static int check_outputs(const session *s, const request *r)
{
    const char *name = s->options.operands[0];
    int status = check_plot(s->options.plot, name);
    if (status == 0 && r->vectors)
        status = check_output(r->vectors, name);
    if (status == 0 && r->vectors && r->mass)
        status = check_output(r->vectors, r->mass);
    return status;
}

static int load_start(const session *s, request *r)
{
    column_set *start = &r->start_vectors;
    const bool is_complex = ritz_matrix_is_complex(s->matrix) || ritz_matrix_is_complex(s->mass) ||
                            r->solver.imaginary_shift != 0;
    int status = load_columns(s, r->start, start);
    if (status == 0 && start->is_complex && !is_complex)
        return complain(EXIT_USAGE, "%s is complex, and the problem is real", r->start);
    if (status == 0 && is_complex)
        status = make_columns_complex(start);
    r->solver.start = start->values;
    r->solver.start_count = start->width;
    return status;
}

static int load(session *s, void *asked)
{
    request *r = asked;
    int status = ranks_agree(ranks_is_first() ? check_outputs(s, r) : 0);
    if (status == 0)
        status = load_matrix(s, s->options.operands[0], false, &s->matrix);
    if (status == 0 && r->mass)
        status = load_matrix(s, r->mass, true, &s->mass);
    if (status == 0 && r->start)
        status = ranks_agree(load_start(s, r));
    if (status == 0 && !r->has_count && ritz_matrix_rows(s->matrix) < r->solver.count)
        r->solver.count = ritz_matrix_rows(s->matrix);
    return status;
}

static ritz_status solve(session *s, void *asked, progress_bar *bar)
{
    ritz_eig_options o = ((request *)asked)->solver;
    o.format = s->options.format;
    o.progress = progress_update;
    o.progress_user = bar;
    return ritz_eig(s->context, s->matrix, s->mass, &o, &s->result);
}

/* The values are printed even if the vectors cannot be written, so that a long solve is not lost whole. */
static int finish(session *s, void *asked, eig_seconds seconds)
{
    const request *r = asked;
    const ritz_eig_result *result = s->result;
    int status = 0;
    const bool has_answer = result->count > 0 || result->converged;
    if (r->vectors && has_answer)
        status = write_columns(s, result->order, vectors_of(result), NULL, r->vectors);
    if (status == 0 && has_answer && s->options.plot && ranks_is_first())
        status = plot_eig(result, s->options.plot);
    seconds.total = seconds_now() - s->start;
    int printed = 0;
    if (s->options.json)
        printed = print_json(eig_json(s, result, seconds));
    else
        print_eig_table(s, seconds);
    return status ? status : printed;
}

const struct argp eig_parser = {
    options,
    parse,
    "A",
    "Finds eigenpairs of the matrix A, which is a file or a model such as solid:40x10x10. "
    "Exit status 0 means that they are verified and that none is missing.",
    solver_options,
    NULL,
    NULL};

int command_eig(session *s, int argc, char **argv)
{
    request r = {.solver = ritz_eig_defaults()};
    parse_command(s, &eig_parser, &r, 1, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, finish}, &r);
    free(r.start_vectors.values);
    return status;
}
