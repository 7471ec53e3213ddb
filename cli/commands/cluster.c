#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/analysis.h"
#include "plots.h"

enum { KEY_OUT = 512 };

static const struct argp_option options[] = {
    {"out", KEY_OUT, "FILE", 0,
     "write each vertex and its group to .csv or .tsv, or the groups to .npy or .mtx", 0},
    {0},
};

typedef struct {
    analysis_options common;
    const char *out;
    ritz_graph *graph; /* null for a model */
    ritz_cluster_result *result;
    eig_seconds seconds;
} request;

static error_t parse(int key, char *text, struct argp_state *state)
{
    request *r = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &r->common;
    else if (key == KEY_OUT)
        r->out = text;
    else if (key == ARGP_KEY_END && r->common.count == 0)
        argp_error(state, "-k is missing: it says how many groups to find");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int load(session *s, void *own)
{
    request *r = own;
    const char *name = s->options.operands[0];
    int status = r->out ? check_output(r->out, name) : 0;
    if (status == 0)
        status = check_plot(s->options.plot, name);
    if (status != 0)
        return status;
    if (ritz_is_model(name) && access(name, F_OK) != 0)
        return load_matrix(s, name, false, &s->matrix);
    return exit_status(ritz_graph_read(s->context, name, s->options.input_format, &r->graph));
}

static int write_labels(session *s, const request *r)
{
    const int64_t n = r->result->vertices;
    double *labels = malloc((size_t)n * sizeof *labels);
    if (!labels)
        return complain(EXIT_MACHINE, "out of memory");
    for (int64_t i = 0; i < n; i++)
        labels[i] = r->result->labels[i];
    const ritz_headings headings = {.columns = (const char *[]){"label"},
                                    .key_count = r->graph ? 1 : 0,
                                    .key_titles = (const char *[]){"vertex"},
                                    .keys = r->graph ? r->graph->names : NULL};
    const int status = exit_status(ritz_table_write(s->context, n, 1, labels, &headings, r->out));
    free(labels);
    return status;
}

/* The rows of the embedding at unit length, as k-means saw them, along the first two vectors that are not
 * constant on a component. With a single one, the other axis is the vertex's number. */
static void place_vertices(const ritz_cluster_result *c, int64_t first, double *x, double *y)
{
    for (int64_t i = 0; i < c->vertices; i++) {
        const double *row = c->embedding + i * c->count;
        double squares = 0;
        for (int64_t j = 0; j < c->count; j++)
            squares += row[j] * row[j];
        x[i] = c->labels[i] < 0 ? NAN : row[first] / sqrt(squares);
        y[i] = first + 1 < c->count ? row[first + 1] / sqrt(squares) : (double)i + 1;
    }
}

static int draw(const session *s, const ritz_cluster_result *c)
{
    const int64_t zeros = c->components > c->count ? 1 : c->components, first = zeros < c->count ? zeros : 0;
    double *x = malloc((size_t)(2 * c->vertices + 2 * c->count) * sizeof *x);
    int32_t *groups = malloc((size_t)c->count * sizeof *groups);
    if (!x || !groups) {
        free(x), free(groups);
        return complain(EXIT_MACHINE, "out of memory");
    }
    double *y = x + c->vertices, *numbers = y + c->vertices, *sizes = numbers + c->count;
    place_vertices(c, first, x, y);
    for (int32_t g = 0; g < c->count; g++) {
        numbers[g] = groups[g] = g;
        sizes[g] = (double)c->sizes[g];
    }
    char across[40], up[40] = "vertex";
    snprintf(across, sizeof across, "eigenvector %" PRId64, first + 1);
    if (first + 1 < c->count)
        snprintf(up, sizeof up, "eigenvector %" PRId64, first + 2);
    const plot_panel panels[] = {
        {.title = "Embedding, by group",
         .x = {.label = across},
         .y = {.label = up},
         .series = {{.count = c->vertices, .x = x, .y = y, .groups = c->labels}}},
        {.title = "Lowest eigenvalues of the Laplacian",
         .x = {.label = "number", .whole = true},
         .y = {.label = "eigenvalue"},
         .series = {{.count = c->count, .y = c->eigenvalues}}},
        {.title = "Sizes",
         .x = {.label = "group", .whole = true},
         .y = {.label = "vertices", .whole = true},
         .series = {{.kind = PLOT_BARS, .count = c->count, .x = numbers, .y = sizes, .groups = groups}}},
        {.title = "Conductance (lower is better)",
         .x = {.label = "group", .whole = true},
         .y = {.label = "cut / volume"},
         .series = {
             {.kind = PLOT_BARS, .count = c->count, .x = numbers, .y = c->conductances, .groups = groups}}}};
    const int status = plot_write(s->options.plot, analysis_title(s), panels, 4);
    free(x), free(groups);
    return status;
}

static json_t *vertices_json(const request *r)
{
    if (r->graph && r->graph->ids)
        return json_integers(r->graph->ids, r->result->vertices);
    if (r->graph)
        return json_with_strings(json_array(), r->graph->names, r->result->vertices);
    json_t *numbers = json_array();
    for (int64_t i = 0; i < r->result->vertices; i++)
        numbers = json_appended(numbers, json_integer(i + 1));
    return numbers;
}

static json_t *report_json(const request *r)
{
    const ritz_cluster_result *c = r->result;
    json_t *labels = json_array(), *notes = json_array();
    for (int64_t i = 0; i < c->vertices; i++)
        labels = json_appended(labels, json_integer(c->labels[i]));
    if (r->graph)
        notes = json_with_notes(notes, r->graph->notes, r->graph->note_count);
    return json_pack(
        "{sb sI sI so so so so so so so}", "converged", c->converged, "edges", (json_int_t)c->edges,
        "components", (json_int_t)c->components, "eigenvalues", json_numbers(c->eigenvalues, c->count),
        "residuals", json_numbers(c->residuals, c->count), "sizes", json_integers(c->sizes, c->count),
        "conductances", json_numbers(c->conductances, c->count), "notes",
        json_with_notes(notes, c->notes, c->note_count), "vertices", vertices_json(r), "labels", labels);
}

static void print_table(const session *s, const request *r)
{
    const ritz_cluster_result *c = r->result;
    printf("%6s %10s %12s\n", "group", "vertices", "conductance");
    for (int64_t g = 0; g < c->count; g++)
        printf("%6" PRId64 " %10" PRId64 " %12.4g\n", g, c->sizes[g], c->conductances[g]);
    if (!s->options.quiet) {
        printf("\n%6s %23s %10s\n", "#", "eigenvalue", "residual");
        for (int64_t j = 0; j < c->count; j++)
            printf("%6" PRId64 " %23.14e %10.1e\n", j + 1, c->eigenvalues[j], c->residuals[j]);
        printf("\n%-14s %" PRId64 " vertices, %" PRId64 " edges, %" PRId64 " component%s\n", "graph",
               c->vertices, c->edges, c->components, c->components == 1 ? "" : "s");
        print_analysis_summary(c->method, c->device, r->seconds);
        if (r->graph)
            print_notes(r->graph->notes, r->graph->note_count);
        print_notes(c->notes, c->note_count);
        if (!r->out)
            print_notes((const char *[]){"--out FILE.csv writes the group of each vertex."}, 1);
    }
    if (s->options.context.profile)
        print_profile(s);
}

static ritz_status solve(session *s, void *own, progress_bar *bar)
{
    request *r = own;
    const ritz_cluster_options o = {.count = r->common.count,
                                    .tolerance = r->common.tolerance,
                                    .max_iterations = r->common.max_iterations,
                                    .seed = r->common.seed,
                                    .format = s->options.format,
                                    .progress = progress_update,
                                    .progress_user = bar};
    return ritz_cluster(s->context, r->graph ? r->graph->matrix : s->matrix, &o, &r->result);
}

static int report(session *s, void *own, eig_seconds seconds)
{
    request *r = own;
    r->seconds = seconds;
    /* The components alone are known before the solve starts. */
    const ritz_cluster_result *c = r->result;
    const bool has_groups = c->converged || c->count > (c->components > r->common.count ? 1 : c->components);
    int written = has_groups && r->out ? write_labels(s, r) : 0, printed = 0;
    if (written == 0 && has_groups && s->options.plot)
        written = draw(s, r->result);
    r->seconds.total = seconds_now() - s->start;
    if (s->options.json)
        printed = print_analysis_json(s, r->result->method, r->result->device, r->seconds, report_json(r));
    else
        print_table(s, r);
    return written ? written : printed;
}

const struct argp cluster_parser = {.options = options,
                                    .parser = parse,
                                    .args_doc = "GRAPH",
                                    .doc = "Splits a graph into K groups by the lowest eigenvectors of its "
                                           "normalized Laplacian. GRAPH is an "
                                           "edge list, with or without weights, a METIS graph or a matrix.",
                                    .children = analysis_parser};

int command_cluster(session *s, int argc, char **argv)
{
    request r = {0};
    parse_command(s, &cluster_parser, &r, 1, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, report}, &r);
    ritz_cluster_result_free(r.result);
    ritz_graph_free(r.graph);
    return status;
}
