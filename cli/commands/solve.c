#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "job.h"
#include "plots.h"
#include "ranks.h"

/* In the order of the library's constants. */
#define METHOD_WORDS "auto|cg|minres|bicgstab|gmres|direct"

enum {
    KEY_RHS = 512,
    KEY_GUESS,
    KEY_METHOD,
    KEY_PRECOND,
    KEY_COORDINATES,
    KEY_OUT,
    KEY_RESTART,
    KEY_SHIFT,
    KEY_PRECISION,
    KEY_MIRROR,
    KEY_TOLERANCE,
    KEY_MAX_ITERATIONS,
    KEY_SEED
};

enum { PROGRESS_STEPS = 100 };

static const struct argp_option options[] = {
    {"rhs", KEY_RHS, "B", 0, "right-hand sides, one a column (default: a vector of ones)", 0},
    {"guess", KEY_GUESS, "X", 0, "where to start (default: zero)", 0},
    {"method", KEY_METHOD, "NAME", 0, METHOD_WORDS, 0},
    {"precond", KEY_PRECOND, "NAME", 0, PRECOND_WORDS, 0},
    {"coordinates", KEY_COORDINATES, "FILE", 0, "of the nodes, one a row, for AMG on elasticity", 0},
    {"out", KEY_OUT, "X", 0, "write the solutions, one a column, in the format of the ending", 0},
    {"restart", KEY_RESTART, "N", 0, "steps in a cycle of GMRES (default: 30, and more if it is slow)", 0},
    {"shift", KEY_SHIFT, "SIGMA", 0, "solve with A - SIGMA I", 0},
    {"precision", KEY_PRECISION, "NAME", 0, "auto|double; double uses no float32 on the way", 0},
    {"mirror", KEY_MIRROR, NULL, 0, "a file that holds one triangle stands for the symmetric matrix", 0},
    {"tol", KEY_TOLERANCE, "T", 0, "relative residual (default 1e-8)", 0},
    {"max-iterations", KEY_MAX_ITERATIONS, "N", 0,
     "for each right-hand side (default: 10 times the order, and at least 1000)", 0},
    {"seed", KEY_SEED, "S", 0, "accepted as by the other commands; a solve has no random start", 0},
    {0},
};

typedef struct {
    ritz_solve_options solver;
    const char *rhs, *guess, *coordinates, *out;
    progress_bar *bar;
    /* What release_request frees. */
    column_set b, x;
    ritz_table *points;
    ritz_solve_result *result;
} request;

static void release_request(request *r)
{
    free(r->b.values);
    free(r->x.values);
    ritz_table_free(r->points);
    ritz_solve_result_free(r->result);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    ritz_solve_options *o = &r->solver;
    switch (key) {
    case KEY_RHS:
        r->rhs = text;
        return 0;
    case KEY_GUESS:
        r->guess = text;
        return 0;
    case KEY_COORDINATES:
        r->coordinates = text;
        return 0;
    case KEY_OUT:
        r->out = text;
        return 0;
    case KEY_METHOD:
        o->method = (ritz_solve_method)parse_choice(state, "--method", text, METHOD_WORDS);
        return 0;
    case KEY_PRECOND:
        o->precond = (ritz_precond)parse_choice(state, "--precond", text, PRECOND_WORDS);
        return 0;
    case KEY_RESTART:
        o->restart = (int)parse_integer(state, "--restart", text, 1, INT_MAX);
        return 0;
    case KEY_SHIFT:
        o->shift = parse_real(state, "--shift", text);
        return 0;
    case KEY_PRECISION:
        o->double_only = parse_choice(state, "--precision", text, "auto|double") == 1;
        return 0;
    case KEY_MIRROR:
        o->mirror = true;
        return 0;
    case KEY_TOLERANCE:
        o->tolerance = parse_real(state, "--tol", text);
        if (o->tolerance <= 0 || o->tolerance >= 1)
            argp_error(state, "--tol must lie between 0 and 1, not '%s'", text);
        return 0;
    case KEY_MAX_ITERATIONS:
        o->max_iterations = parse_integer(state, "--max-iterations", text, 1, INT64_MAX);
        return 0;
    case KEY_SEED:
        parse_integer(state, "--seed", text, 0, INT64_MAX);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int check_outputs(const session *s, const request *r)
{
    /* The solution may replace the guess, to go on from where an earlier run stopped. */
    const char *const inputs[] = {s->options.operands[0], r->rhs, r->coordinates};
    int status = 0;
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs && status == 0; i++) {
        status = check_plot(s->options.plot, inputs[i]);
        if (status == 0 && r->out)
            status = check_output(r->out, inputs[i]);
    }
    return status;
}

static int load_vectors(const session *s, request *r)
{
    const int64_t rows = ranks_rows(s, ritz_matrix_rows(s->matrix)).count;
    if (r->coordinates)
        CHECK(ritz_table_read(s->context, r->coordinates, NULL, NULL, &r->points));
    if (r->points && r->points->gap_count > 0)
        return complain(EXIT_USAGE, "%s: row %" PRId64 " lacks a coordinate", r->coordinates,
                        r->points->gap_rows[0]);
    r->b = (column_set){.rows = rows, .width = 1};
    int status = r->rhs ? load_columns(s, r->rhs, &r->b) : allocate_columns(&r->b);
    if (status != 0)
        return status;
    for (int64_t i = 0; !r->rhs && i < rows; i++)
        r->b.values[i] = 1;
    r->x = (column_set){.rows = rows, .width = r->b.width};
    status = r->guess ? load_columns(s, r->guess, &r->x) : allocate_columns(&r->x);
    if (status == 0 && r->x.width != r->b.width)
        return complain(EXIT_USAGE, "%s has %d columns, for %d right-hand sides", r->guess, r->x.width,
                        r->b.width);
    r->solver.complex_vectors = r->b.is_complex || r->x.is_complex || ritz_matrix_is_complex(s->matrix);
    if (status == 0 && r->solver.complex_vectors)
        status = make_columns_complex(&r->b);
    return status == 0 && r->solver.complex_vectors ? make_columns_complex(&r->x) : status;
}

static int load(session *s, void *r)
{
    int status = ranks_agree(ranks_is_first() ? check_outputs(s, r) : 0);
    if (status == 0)
        status = load_matrix(s, s->options.operands[0], false, &s->matrix);
    return status != 0 ? status : ranks_agree(load_vectors(s, r));
}

/* The bar fills with the digits gained. */
static int show_progress(void *user, const ritz_solve_progress *progress)
{
    request *r = user;
    const double gained = fmin(1, fmax(0, log(progress->residual) / log(r->solver.tolerance)));
    const ritz_progress shown = {.phase = progress->phase,
                                 .iterations = progress->iterations,
                                 .converged =
                                     (int64_t)(PROGRESS_STEPS * (progress->column + gained) / r->b.width),
                                 .wanted = PROGRESS_STEPS};
    return progress_update(r->bar, &shown);
}

static int plot(const session *s, const request *q)
{
    const ritz_solve_result *r = q->result;
    const int shown = r->width < PLOT_MOST_SERIES ? r->width : PLOT_MOST_SERIES - 1;
    char title[160], names[PLOT_MOST_SERIES][32];
    column_set numbers = {.rows = r->iterations, .width = 1};
    int status = allocate_columns(&numbers);
    double *steps = numbers.values;
    if (status != 0)
        return status;
    for (int64_t i = 0; i <= r->iterations; i++)
        steps[i] = (double)i;
    snprintf(title, sizeof title, "%s, preconditioner: %.*s", r->method, (int)strcspn(r->precond, " "),
             r->precond);
    plot_panel panel = {.title = title,
                        .x = {.label = "iteration", .whole = true},
                        .y = {.label = "relative residual", .log = true}};
    for (int c = 0; c < shown; c++) {
        snprintf(names[c], sizeof names[c], r->width > 1 ? "right-hand side %d" : "residual", c + 1);
        panel.series[c] = (plot_series){
            .kind = PLOT_LINE, .name = names[c], .count = r->steps[c] + 1, .x = steps, .y = r->history[c]};
    }
    panel.series[shown] =
        (plot_series){.kind = PLOT_LEVEL, .name = "tolerance", .count = 1, .y = &q->solver.tolerance};
    status = plot_write(s->options.plot, s->options.operands[0], &panel, 1);
    free(steps);
    return status;
}

static json_t *solve_json(const session *s, const ritz_solve_result *r, eig_seconds seconds)
{
    json_t *notes = json_with_notes(json_array(), r->notes, r->note_count);
    json_t *report = json_pack(
        "{ss ss ss s{sf sf sf} sI sI so so sb so so*}", "method", r->method, "precond", r->precond, "device",
        r->device, "seconds", "read", seconds.read, "solve", seconds.solve, "total", seconds.total, "order",
        (json_int_t)r->order, "iterations", (json_int_t)r->iterations, "residual", json_number(r->residual),
        "residuals", json_numbers(r->residuals, r->width), "converged", r->converged, "notes", notes,
        "profile", s->options.context.profile ? profile_json(s) : NULL);
    return json_with_memory(s, report, r->device, r->factor_entries, r->factor_flops);
}

static void print_table(const session *s, const ritz_solve_result *r, eig_seconds seconds)
{
    printf("%6s %10s %10s\n", "#", "iterations", "residual");
    for (int c = 0; c < r->width; c++)
        printf("%6d %10" PRId64 " %10.1e\n", c + 1, r->steps[c], r->residuals[c]);
    if (!s->options.quiet) {
        printf("\n%-14s %d of order %" PRId64 ", by the recomputed residual\n",
               r->converged ? "verified" : "not converged", r->width, r->order);
        printf("%-14s %s on %s\n%-14s %s\n", "method", r->method, r->device, "preconditioner", r->precond);
        printf("%-14s %.2f read, %.2f solve, %.2f total\n", "seconds", seconds.read, seconds.solve,
               seconds.total);
        print_notes(r->notes, r->note_count);
    }
    if (s->options.context.profile)
        print_profile(s);
}

/* The report is printed even if a file cannot be written. */
static int finish(session *s, void *asked, eig_seconds seconds)
{
    const request *r = asked;
    const bool has_answer = r->result->iterations > 0 || r->result->converged;
    int status = r->out && has_answer ? write_columns(s, r->result->order, r->x, NULL, r->out) : 0;
    if (status == 0 && has_answer && s->options.plot && ranks_is_first())
        status = plot(s, r);
    seconds.total = seconds_now() - s->start;
    int printed = 0;
    if (s->options.json)
        printed = print_json(ranks_describe(s, solve_json(s, r->result, seconds)));
    else
        print_table(s, r->result, seconds);
    return status ? status : printed;
}

static ritz_status solve(session *s, void *asked, progress_bar *bar)
{
    request *r = asked;
    r->bar = bar;
    r->solver.format = s->options.format;
    r->solver.coordinates = r->points ? r->points->matrix : NULL;
    r->solver.progress = show_progress;
    r->solver.progress_user = r;
    return ritz_solve(s->context, s->matrix, &r->solver, r->b.width, r->b.values,
                      r->guess ? r->x.values : NULL, r->x.values, RITZ_HOST_MEMORY, &r->result);
}

const struct argp solve_parser = {
    .options = options,
    .parser = parse,
    .args_doc = "A",
    .doc = "Solves A x = b, where A is a file or a model such as poisson:64. Exit status 0 means that the "
           "recomputed residual meets the tolerance."};

int command_solve(session *s, int argc, char **argv)
{
    request r = {.solver = ritz_solve_defaults()};
    parse_command(s, &solve_parser, &r, 1, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, finish}, &r);
    release_request(&r);
    return status;
}
