#include <inttypes.h>
#include <stdio.h>

#include "columns.h"
#include "commands/analysis.h"
#include "plots.h"

enum { KEY_ALL = 512, KEY_WHICH, KEY_LEFT, KEY_RIGHT };

static const struct argp_option options[] = {
    {"all", KEY_ALL, NULL, 0, "every singular value", 0},
    {"which", KEY_WHICH, "END", 0, "smallest|largest (default largest)", 0},
    {"left", KEY_LEFT, "FILE", 0, "write the left vectors, one a column, to .npy, .mtx or .csv", 0},
    {"right", KEY_RIGHT, "FILE", 0, "the same for the right vectors", 0},
    {0},
};

typedef struct {
    analysis_options common;
    ritz_which which;
    bool has_which, all;
    const char *left, *right;
    ritz_svd_result *result;
} request;

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->common;
        return 0;
    case KEY_ALL:
        r->all = true;
        return 0;
    case KEY_WHICH:
        r->has_which = true;
        r->which = (ritz_which)parse_choice(state, "--which", text, "smallest|largest");
        return 0;
    case KEY_LEFT:
        r->left = text;
        return 0;
    case KEY_RIGHT:
        r->right = text;
        return 0;
    case ARGP_KEY_END:
        if (r->all && (r->has_which || r->common.count > 0))
            argp_error(state, "--all cannot go with -k or --which");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int load(session *s, void *own)
{
    const request *r = own;
    const char *name = s->options.operands[0];
    int status = r->left ? check_output(r->left, name) : 0;
    if (status == 0 && r->right)
        status = check_output(r->right, name);
    if (status == 0 && r->right)
        status = check_distinct(r->right, r->left);
    if (status == 0)
        status = check_plot(s->options.plot, name);
    return status != 0 ? status : load_matrix(s, name, false, &s->matrix);
}

static ritz_status solve(session *s, void *own, progress_bar *bar)
{
    request *r = own;
    const int64_t rows = ritz_matrix_rows(s->matrix), columns = ritz_matrix_columns(s->matrix);
    const int64_t limit = rows < columns ? rows : columns, usual = ritz_svd_defaults().count;
    const ritz_svd_options o = {.count = r->common.count > 0 ? r->common.count
                                         : limit < usual     ? limit
                                                             : usual,
                                .which = r->all ? RITZ_ALL : r->which,
                                .tolerance = r->common.tolerance,
                                .max_iterations = r->common.max_iterations,
                                .seed = r->common.seed,
                                .format = s->options.format,
                                .values_only = !r->left && !r->right,
                                .progress = progress_update,
                                .progress_user = bar};
    return ritz_svd(s->context, s->matrix, &o, &r->result);
}

static int write_files(const session *s, const request *r)
{
    const ritz_svd_result *v = r->result;
    const column_set left = {v->rows, (int)v->count, v->is_complex, (double *)v->left},
                     right = {v->columns, (int)v->count, v->is_complex, (double *)v->right};
    int status = r->left ? write_columns(s, v->rows, left, NULL, r->left) : 0;
    if (status == 0 && r->right)
        status = write_columns(s, v->columns, right, NULL, r->right);
    if (status != 0)
        return status;
    const double last = v->values[v->count - 1];
    const plot_panel panel = {.title = "Singular values",
                              .x = {.label = "number", .whole = true},
                              .y = {.label = "singular value", .log = last > 0 && v->values[0] > 1e3 * last},
                              .series = {{.count = v->count, .y = v->values}}};
    return s->options.plot ? plot_write(s->options.plot, analysis_title(s), &panel, 1) : 0;
}

static void print_table(const session *s, const ritz_svd_result *v, eig_seconds seconds)
{
    printf("%6s %23s %10s\n", "#", "singular value", "residual");
    for (int64_t c = 0; c < v->count; c++)
        printf("%6" PRId64 " %23.14e %10.1e\n", c + 1, v->values[c], v->residuals[c]);
    if (!s->options.quiet) {
        printf("\n%-14s %" PRId64 " of a matrix of %" PRId64 " x %" PRId64 "\n",
               v->converged ? "verified" : "not converged", v->count, v->rows, v->columns);
        printf("%-14s %s\n", "completeness", completeness_sentence(v->completeness));
        print_analysis_summary(v->method, v->device, seconds);
    }
    if (s->options.context.profile)
        print_profile(s);
}

/* The values are printed even if a file cannot be written, so that a long solve is not lost whole. */
static int report(session *s, void *own, eig_seconds seconds)
{
    const ritz_svd_result *v = ((request *)own)->result;
    const int written = v->count > 0 ? write_files(s, own) : 0;
    seconds.total = seconds_now() - s->start;
    if (!s->options.json) {
        print_table(s, v, seconds);
        return written;
    }
    json_t *object =
        json_pack("{sb sI sI so so ss sI}", "converged", v->converged, "rows", (json_int_t)v->rows, "columns",
                  (json_int_t)v->columns, "singular_values", json_numbers(v->values, v->count), "residuals",
                  json_numbers(v->residuals, v->count), "completeness", completeness_word(v->completeness),
                  "iterations", (json_int_t)v->iterations);
    const int printed = print_analysis_json(s, v->method, v->device, seconds, object);
    return written ? written : printed;
}

const struct argp svd_parser = {
    .options = options,
    .parser = parse,
    .args_doc = "A",
    .doc = "Finds the K largest or smallest singular values (default 6) of a matrix of any shape, in "
           "falling order. Each is verified with its two vectors on A itself.",
    .children = analysis_parser};

int command_svd(session *s, int argc, char **argv)
{
    request r = {.which = RITZ_LARGEST};
    parse_command(s, &svd_parser, &r, 1, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, report}, &r);
    ritz_svd_result_free(r.result);
    return status;
}
