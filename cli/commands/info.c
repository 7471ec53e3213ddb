#include <inttypes.h>
#include <stdio.h>

#include "commands/products.h"

static const char *const symmetry_words[] = {"symmetric", "symmetric to rounding", "one triangle",
                                             "not symmetric", "not square"};

static void print_summary(const ritz_matrix_summary *m, bool is_complex)
{
    char text[16];
    printf("size        %" PRId64 " x %" PRId64 ", %" PRId64 " entries\n", m->rows, m->columns, m->entries);
    printf("symmetry    %s\n", symmetry_words[m->symmetry]);
    printf("row length  %" PRId64 " to %" PRId64 ", median %" PRId64 ", mean %.1f, deviation %.1f; %" PRId64
           " empty\n",
           m->shortest_row, m->longest_row, m->median_row, m->mean_row, m->row_deviation, m->empty_rows);
    printf("bandwidth   %" PRId64 " below and %" PRId64 " above, mean distance %.1f; %" PRId64 " diagonals\n",
           m->lower_bandwidth, m->upper_bandwidth, m->mean_distance, m->diagonals);
    printf("block size  %d\n\n%-8s %10s %10s\n", m->block_size, "format", "bytes", "an entry");
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++)
        printf("%-8s %10s %10.1f%s\n", ritz_format_name((ritz_format)format),
               bytes_text(m->bytes[format], text), m->entries > 0 ? m->bytes[format] / (double)m->entries : 0,
               !m->refused[format] ? ""
               : is_complex        ? "  only for real matrices"
                                   : "  too much padding");
    printf("\nOn %s the choice is %s: %s.\n", m->device, ritz_format_name(m->chosen), m->reason);
}

static json_t *summary_json(const ritz_matrix_summary *m)
{
    json_t *formats = json_array();
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++)
        formats =
            json_appended(formats, json_pack("{ss sf sb}", "name", ritz_format_name((ritz_format)format),
                                             "bytes", m->bytes[format], "refused", m->refused[format]));
    json_t *lengths = json_pack("{sI sI sI sf sf}", "shortest", (json_int_t)m->shortest_row, "median",
                                (json_int_t)m->median_row, "longest", (json_int_t)m->longest_row, "mean",
                                m->mean_row, "deviation", m->row_deviation);
    json_t *bandwidth = json_pack("{sI sI sf}", "lower", (json_int_t)m->lower_bandwidth, "upper",
                                  (json_int_t)m->upper_bandwidth, "mean_distance", m->mean_distance);
    return json_pack("{ss so sI so sI si so}", "symmetry", symmetry_words[m->symmetry], "row_length", lengths,
                     "empty_rows", (json_int_t)m->empty_rows, "bandwidth", bandwidth, "diagonals",
                     (json_int_t)m->diagonals, "block_size", m->block_size, "formats", formats);
}

static int cells_for(int64_t count)
{
    return count < 1 ? 1 : count < PLOT_MOST_CELLS ? (int)count : PLOT_MOST_CELLS;
}

static int plot_pattern(const session *s, const ritz_matrix_summary *m)
{
    static double counts[PLOT_MOST_CELLS * PLOT_MOST_CELLS];
    const int rows = cells_for(m->rows), columns = cells_for(m->columns);
    CHECK(ritz_matrix_density(s->matrix, rows, columns, counts));
    const plot_panel panel = {
        .title = "Entries",
        .x = {.label = "column", .whole = true, .low = 0.5, .high = (double)m->columns + 0.5},
        .y = {.label = "row", .whole = true, .low = (double)m->rows + 0.5, .high = 0.5},
        .square = true,
        .series = {{.kind = PLOT_CELLS,
                    .count = rows * columns,
                    .y = counts,
                    .cell_rows = rows,
                    .cell_columns = columns}}};
    return plot_write(s->options.plot, s->options.operands[0], &panel, 1);
}

const struct argp info_parser = {
    .options = study_options,
    .parser = parse_study,
    .args_doc = "A",
    .doc = "Describes a matrix, and says which format suits its products. --plot draws its pattern."};

int command_info(session *s, int argc, char **argv)
{
    product_study study;
    int status = study_products(s, &info_parser, argc, argv, &study);
    if (status == 0 && s->options.plot)
        status = plot_pattern(s, &study.summary);
    if (status != 0)
        return status;
    if (s->options.json)
        return print_joined_json(study_json(s, &study), summary_json(&study.summary));
    print_summary(&study.summary, ritz_matrix_is_complex(s->matrix));
    return 0;
}
