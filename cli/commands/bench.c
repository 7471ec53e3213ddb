#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/products.h"

typedef struct {
    ritz_product_layout layout;
    double seconds, bytes; /* the bytes are the matrix's, and x and y once each */
} measurement;

typedef struct {
    product_study study;
    double ceiling, flops;
    int count;
    measurement formats[RITZ_FORMATS];
} benchmark;

static ritz_status measure_format(const session *s, const product_study *study, ritz_format format,
                                  measurement *m)
{
    ritz_product_options o = study->options;
    o.format = format;
    ritz_product *product = NULL;
    ritz_status status = ritz_product_create(s->context, s->matrix, &o, &product);
    if (status != RITZ_OK)
        return status;
    const double numbers = (double)(study->summary.rows + study->summary.columns) * o.width;
    m->layout = ritz_product_describe(product);
    m->bytes = m->layout.matrix_bytes + numbers * (o.precision == RITZ_PRECISION_SINGLE ? 4 : 8);
    status = ritz_product_time(product, o.width, &m->seconds);
    ritz_product_free(product);
    return status;
}

/* One that was asked for is the only one, and its refusal is an error. */
static int measure_all(const session *s, benchmark *b)
{
    const product_study *study = &b->study;
    const bool forced = study->options.format != RITZ_FORMAT_AUTO;
    b->flops = 2 * (double)study->summary.entries * study->options.width;
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++) {
        if (forced ? format != (int)study->options.format : study->summary.refused[format])
            continue;
        const ritz_status status = measure_format(s, study, (ritz_format)format, b->formats + b->count);
        if (status == RITZ_NO_MEMORY && !forced && b->count > 0) {
            complain(0, "%s is left out: %s", ritz_format_name((ritz_format)format), ritz_message());
            continue;
        }
        CHECK(status);
        b->count++;
    }
    return exit_status(ritz_measure_bandwidth(s->context, study->options.memory, &b->ceiling));
}

static void print_remarks(const ritz_product_layout *layout)
{
    if (layout->block_size > 1)
        printf("  %d x %d blocks", layout->block_size, layout->block_size);
    printf("%s%s\n", layout->one_triangle ? "  one triangle" : "",
           layout->narrow_indices ? "  16-bit indices" : "");
}

static void print_table(const benchmark *b)
{
    const ritz_matrix_summary *summary = &b->study.summary;
    char text[16];
    printf("STREAM triad on %s: %.1f GB/s\n\n", summary->device, b->ceiling / 1e9);
    printf("%-7s %11s %9s %8s %8s %8s %11s\n", "format", "ms", "moved", "GB/s", "ceiling", "GFLOP/s",
           "set-up ms");
    for (const measurement *m = b->formats; m < b->formats + b->count; m++) {
        printf("%-5s %c %11.4g %9s %8.1f %7.0f%% %8.1f %11.3g", ritz_format_name(m->layout.format),
               m->layout.format == summary->chosen ? '*' : ' ', 1e3 * m->seconds, bytes_text(m->bytes, text),
               m->bytes / m->seconds / 1e9, 100 * m->bytes / m->seconds / b->ceiling,
               b->flops / m->seconds / 1e9, 1e3 * m->layout.setup_seconds);
        print_remarks(&m->layout);
    }
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++)
        if (summary->refused[format] && b->study.options.format == RITZ_FORMAT_AUTO)
            printf("%-7s %11s %9s\n", ritz_format_name((ritz_format)format), "refused",
                   bytes_text(summary->bytes[format], text));
    printf("\n* is the choice: %s.\n", summary->reason);
}

static json_t *benchmark_json(const benchmark *b)
{
    json_t *formats = json_array(), *refused = json_array();
    for (const measurement *m = b->formats; m < b->formats + b->count; m++)
        formats = json_appended(
            formats,
            json_pack("{ss sf sf sf sf sf sf si sb sb}", "name", ritz_format_name(m->layout.format),
                      "seconds", m->seconds, "gbs", m->bytes / m->seconds / 1e9, "share",
                      m->bytes / m->seconds / b->ceiling, "gflops", b->flops / m->seconds / 1e9, "bytes",
                      m->bytes, "setup_seconds", m->layout.setup_seconds, "block_size", m->layout.block_size,
                      "one_triangle", m->layout.one_triangle, "narrow_indices", m->layout.narrow_indices));
    for (int format = RITZ_FORMAT_CSR; format < RITZ_FORMATS; format++)
        if (b->study.summary.refused[format])
            refused = json_appended(refused, json_string(ritz_format_name((ritz_format)format)));
    return json_pack("{sf so so}", "bandwidth_gbs", b->ceiling / 1e9, "formats", formats, "refused", refused);
}

static int compare_times(const void *left, const void *right)
{
    const measurement *a = left, *b = right;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

/* The legend has room for the roof and the fastest formats; the bars show all. */
static int plot_roofline(const session *s, benchmark b)
{
    double intensities[RITZ_FORMATS], rates[RITZ_FORMATS], times[RITZ_FORMATS], ends[2] = {INFINITY, 0};
    const char *names[RITZ_FORMATS];
    plot_panel panels[] = {{.title = "Roofline",
                            .x = {.label = "FLOP a byte", .log = true},
                            .y = {.label = "GFLOP/s", .log = true}},
                           {.title = "Time of a product",
                            .x = {.names = names},
                            .y = {.label = "ms"},
                            .series = {{.kind = PLOT_BARS, .count = b.count, .y = times}}}};
    qsort(b.formats, (size_t)b.count, sizeof *b.formats, compare_times);
    for (int i = 0; i < b.count; i++) {
        names[i] = ritz_format_name(b.formats[i].layout.format);
        times[i] = 1e3 * b.formats[i].seconds;
        intensities[i] = b.flops / b.formats[i].bytes;
        rates[i] = b.flops / b.formats[i].seconds / 1e9;
        ends[0] = fmin(ends[0], intensities[i] / 1.5);
        ends[1] = fmax(ends[1], intensities[i] * 1.5);
        if (i + 1 < PLOT_MOST_SERIES)
            panels[0].series[i + 1] =
                (plot_series){.name = names[i], .count = 1, .x = intensities + i, .y = rates + i};
    }
    const double roof[] = {ends[0] * b.ceiling / 1e9, ends[1] * b.ceiling / 1e9};
    panels[0].series[0] = (plot_series){.kind = PLOT_LINE, .name = "triad", .count = 2, .x = ends, .y = roof};
    return plot_write(s->options.plot, s->options.operands[0], panels, 2);
}

const struct argp bench_parser = {
    .options = study_options,
    .parser = parse_study,
    .args_doc = "A",
    .doc = "Times the product in each format, against the device's bandwidth. --plot draws a roofline."};

int command_bench(session *s, int argc, char **argv)
{
    benchmark b = {0};
    int status = study_products(s, &bench_parser, argc, argv, &b.study);
    if (status == 0)
        status = measure_all(s, &b);
    if (status == 0 && s->options.plot)
        status = plot_roofline(s, b);
    if (status != 0)
        return status;
    if (s->options.json)
        return print_joined_json(study_json(s, &b.study), benchmark_json(&b));
    print_table(&b);
    return 0;
}
