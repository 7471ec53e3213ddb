#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/pca.h"
#include "plots.h"

enum { MOST_LISTED = 20 };

typedef char short_text[24];

/* Writes `values`, with a column for each component. A row is headed by its number, if there are numbers, and
 * by its name, if there are names. */
static int write_components(session *s, const ritz_pca_result *p, int64_t rows, const double *values,
                            const int64_t *numbers, const char *title, const char *const *names,
                            const char *path)
{
    const int keys = (numbers != NULL) + (names != NULL);
    short_text *texts = malloc((size_t)(p->count + rows) * sizeof *texts);
    const char **cells = malloc((size_t)(p->count + rows * keys) * sizeof *cells);
    int status = texts && cells ? 0 : complain(EXIT_MACHINE, "out of memory");
    if (texts && cells) {
        const char **cell = cells;
        for (int64_t c = 0; c < p->count; c++) {
            snprintf(texts[c], sizeof *texts, "PC%" PRId64, c + 1);
            *cell++ = texts[c];
        }
        for (int64_t i = 0; i < rows; i++) {
            if (numbers) {
                snprintf(texts[p->count + i], sizeof *texts, "%" PRId64, numbers[i]);
                *cell++ = texts[p->count + i];
            }
            if (names)
                *cell++ = names[i];
        }
        const char *titles[] = {"row", title};
        const ritz_headings headings = {cells, keys, titles + !numbers, cells + p->count};
        status = exit_status(ritz_table_write(s->context, rows, p->count, values, &headings, path));
    }
    free(texts), free(cells);
    return status;
}

/* Sorts the scores by the rows' names, one series for each, if those are few enough to be categories. */
static void split_by_name(const pca_request *r, double *x, double *y, plot_panel *panel)
{
    const ritz_pca_result *p = r->result;
    const char *names[PLOT_MOST_SERIES];
    int count = 0;
    for (int64_t i = 0; i < p->rows; i++) {
        int known = 0;
        while (known < count && strcmp(names[known], r->table->row_names[i]) != 0)
            known++;
        if (known == PLOT_MOST_SERIES)
            return;
        if (known == count)
            names[count++] = r->table->row_names[i];
    }
    for (int g = 0; g < count; g++) {
        panel->series[g] = (plot_series){.name = names[g], .x = x, .y = y};
        for (int64_t i = 0; i < p->rows; i++)
            if (strcmp(names[g], r->table->row_names[i]) == 0) {
                *x++ = p->scores[i * p->count];
                *y++ = p->scores[i * p->count + 1];
                panel->series[g].count++;
            }
    }
}

static int draw(const session *s, const pca_request *r)
{
    const ritz_pca_result *p = r->result;
    double *shares = malloc((size_t)(2 * p->count + 2 * p->rows) * sizeof *shares);
    if (!shares)
        return complain(EXIT_MACHINE, "out of memory");
    double *sums = shares + p->count, *x = sums + p->count;
    for (int64_t c = 0; c < p->count; c++) {
        shares[c] = 100 * p->explained[c];
        sums[c] = shares[c] + (c > 0 ? sums[c - 1] : 0);
    }
    const bool flat = p->count == 1;
    char across[32] = "row", up[32];
    if (!flat)
        snprintf(across, sizeof across, "PC1 (%.3g%%)", shares[0]);
    snprintf(up, sizeof up, "PC%d (%.3g%%)", flat ? 1 : 2, shares[!flat]);
    plot_panel panels[] = {
        {.title = "Variance explained",
         .x = {.label = "component", .whole = true},
         .y = {.label = "% of the total"},
         .series = {{.kind = PLOT_BARS, .name = "each", .count = p->count, .y = shares},
                    {.kind = PLOT_LINE, .name = "cumulative", .count = p->count, .y = sums}}},
        {.title = "Scores",
         .x = {.label = across},
         .y = {.label = up},
         .series = {
             {.count = p->rows, .x = flat ? NULL : p->scores, .y = p->scores + !flat, .stride = p->count}}}};
    if (!flat && r->table->row_names)
        split_by_name(r, x, x + p->rows, &panels[1]);
    const int status = plot_write(s->options.plot, analysis_title(s), panels, 2);
    free(shares);
    return status;
}

static int write_files(session *s, const pca_request *r)
{
    const ritz_pca_result *p = r->result;
    const ritz_table *t = r->table;
    int status = 0;
    if (r->out)
        status =
            write_components(s, p, p->rows, p->scores, t->row_numbers, t->row_title, t->row_names, r->out);
    if (status == 0 && r->loadings)
        status =
            write_components(s, p, p->columns, p->loadings, NULL, "column", t->column_names, r->loadings);
    return status == 0 && s->options.plot ? draw(s, r) : status;
}

static json_t *report_json(const pca_request *r)
{
    const ritz_pca_result *p = r->result;
    const ritz_table *t = r->table;
    return json_pack("{sb sI so so so so so so so so}", "converged", p->converged, "rows",
                     (json_int_t)p->rows, "variances", json_numbers(p->variances, p->count), "explained",
                     json_numbers(p->explained, p->count), "residuals", json_numbers(p->residuals, p->count),
                     "total_variance", json_number(p->total_variance), "columns",
                     json_with_strings(json_array(), t->column_names, p->columns), "text_columns",
                     json_with_strings(json_array(), t->text_columns, t->text_column_count), "gap_rows",
                     json_integers(t->gap_rows, t->gap_count), "notes",
                     json_with_notes(json_array(), t->notes, t->note_count));
}

static void print_left_out(const char *what, int64_t count, const char *const *names, const int64_t *numbers)
{
    if (count == 0)
        return;
    printf("%-14s %" PRId64 " %s:", "left out", count, what);
    for (int64_t i = 0; i < count && i < MOST_LISTED; i++)
        if (names)
            printf("%s %s", i > 0 ? "," : "", names[i]);
        else if (numbers)
            printf("%s %" PRId64, i > 0 ? "," : "", numbers[i]);
    puts(count > MOST_LISTED ? ", and more, which --json lists" : "");
}

static const char *heaviest_column(const pca_request *r, int64_t component)
{
    const ritz_pca_result *p = r->result;
    int64_t best = 0;
    for (int64_t j = 0; j < p->columns; j++)
        if (p->loadings[j * p->count + component] > p->loadings[best * p->count + component])
            best = j;
    return r->table->column_names[best];
}

static void print_table(const session *s, const pca_request *r)
{
    const ritz_pca_result *p = r->result;
    const ritz_table *t = r->table;
    double sum = 0;
    printf("%6s %23s %10s %10s %10s  %s\n", "#", "variance", "explained", "cumulative", "residual",
           "led by column");
    for (int64_t c = 0; c < p->count; c++) {
        sum += p->explained[c];
        printf("%6" PRId64 " %23.14e %9.3f%% %9.3f%% %10.1e  %s\n", c + 1, p->variances[c],
               100 * p->explained[c], 100 * sum, p->residuals[c], heaviest_column(r, c));
    }
    if (!s->options.quiet) {
        printf("\n%-14s %" PRId64 " rows, %" PRId64 " columns, %s\n", "table", p->rows, p->columns,
               r->standardize ? "standardized" : "centred");
        print_left_out(t->text_column_count == 1 ? "column of text" : "columns of text", t->text_column_count,
                       t->text_columns, NULL);
        print_left_out(t->gap_count == 1 ? "row with a gap" : "rows with a gap", t->gap_count, NULL,
                       t->gap_rows);
        print_analysis_summary(p->method, p->device, r->seconds);
        print_notes(t->notes, t->note_count);
    }
    if (s->options.context.profile)
        print_profile(s);
}

int pca_report(session *s, pca_request *r)
{
    const int written = r->result->count > 0 ? write_files(s, r) : 0;
    int printed = 0;
    r->seconds.total = seconds_now() - s->start;
    if (s->options.json)
        printed = print_analysis_json(s, r->result->method, r->result->device, r->seconds, report_json(r));
    else
        print_table(s, r);
    return written ? written : printed;
}
