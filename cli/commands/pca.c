#include "commands/pca.h"

#include "plots.h"

enum { KEY_COLUMNS = 512, KEY_STANDARDIZE, KEY_OUT, KEY_LOADINGS, DEFAULT_COUNT = 6 };

static const struct argp_option options[] = {
    {"columns", KEY_COLUMNS, "LIST", 0,
     "titles, numbers from 1 and ranges, as 1-64,weight (default: all of numbers)", 0},
    {"standardize", KEY_STANDARDIZE, NULL, 0, "divide each column by its standard deviation", 0},
    {"out", KEY_OUT, "FILE", 0, "write the scores to .csv, .tsv, .npy or .mtx", 0},
    {"loadings", KEY_LOADINGS, "FILE", 0, "write the loadings, one component a column", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    pca_request *r = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->common;
        return 0;
    case KEY_COLUMNS:
        r->columns = text;
        return 0;
    case KEY_STANDARDIZE:
        r->standardize = true;
        return 0;
    case KEY_OUT:
        r->out = text;
        return 0;
    case KEY_LOADINGS:
        r->loadings = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int load(session *s, void *own)
{
    pca_request *r = own;
    const char *name = s->options.operands[0];
    int status = r->out ? check_output(r->out, name) : 0;
    if (status == 0 && r->loadings)
        status = check_output(r->loadings, name);
    if (status == 0 && r->loadings)
        status = check_distinct(r->loadings, r->out);
    if (status == 0)
        status = check_plot(s->options.plot, name);
    if (status != 0)
        return status;
    CHECK(ritz_table_read(s->context, name, s->options.input_format, r->columns, &r->table));
    const int64_t rows = ritz_matrix_rows(r->table->matrix), columns = ritz_matrix_columns(r->table->matrix);
    const int64_t limit = rows < columns ? rows : columns;
    if (r->common.count == 0)
        r->common.count = limit < DEFAULT_COUNT ? limit : DEFAULT_COUNT;
    return 0;
}

static ritz_status solve(session *s, void *own, progress_bar *bar)
{
    pca_request *r = own;
    const ritz_pca_options o = {.count = r->common.count,
                                .standardize = r->standardize,
                                .tolerance = r->common.tolerance,
                                .max_iterations = r->common.max_iterations,
                                .seed = r->common.seed,
                                .format = s->options.format,
                                .progress = progress_update,
                                .progress_user = bar};
    return ritz_pca(s->context, r->table->matrix, &o, &r->result);
}

static int report(session *s, void *own, eig_seconds seconds)
{
    pca_request *r = own;
    r->seconds = seconds;
    return pca_report(s, r);
}

const struct argp pca_parser = {.options = options,
                                .parser = parse,
                                .args_doc = "TABLE",
                                .doc = "Finds the K principal components (default 6) of a table with "
                                       "a row for each observation. TABLE is "
                                       "CSV, TSV, or a dense or sparse matrix.",
                                .children = analysis_parser};

int command_pca(session *s, int argc, char **argv)
{
    pca_request r = {0};
    parse_command(s, &pca_parser, &r, 1, argc, argv);
    const int status = run_job(s, &(job_steps){load, solve, report}, &r);
    ritz_pca_result_free(r.result);
    ritz_table_free(r.table);
    return status;
}
