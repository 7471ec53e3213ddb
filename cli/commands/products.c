#include "commands/products.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { KEY_WIDTH = 512, KEY_PRECISION, KEY_PRODUCTS, KEY_TRANSPOSE };
enum { WORTH_A_GPU = 1 << 20 };

error_t parse_study(int key, char *text, struct argp_state *state)
{
    ritz_product_options *o = state->input;
    if (key == KEY_WIDTH)
        o->width = (int)parse_integer(state, "--width", text, 1, INT_MAX);
    else if (key == KEY_PRECISION)
        o->precision = (ritz_precision)parse_choice(state, "--precision", text, "double|mixed|single");
    else if (key == KEY_PRODUCTS)
        o->products = (double)parse_integer(state, "--products", text, 1, INT64_MAX);
    else if (key == KEY_TRANSPOSE)
        o->transposed = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp_option study_options[] = {
    {"width", KEY_WIDTH, "N", 0, "vectors in each product (default: 1)", 0},
    {"precision", KEY_PRECISION, "NAME", 0,
     "double|mixed|single; mixed has a float32 matrix (default double)", 0},
    {"products", KEY_PRODUCTS, "N", 0, "how many a conversion must pay for itself in (default: any number)",
     0},
    {"transpose", KEY_TRANSPOSE, NULL, 0, "multiply by the transpose", 0},
    {0}};

int study_products(session *s, const struct argp *parser, int argc, char **argv, product_study *study)
{
    study->options = ritz_product_defaults();
    parse_command(s, parser, &study->options, 1, argc, argv);
    study->options.format = s->options.format;
    CHECK(ritz_context_create(&s->options.context, &s->context));
    int status = check_plot(s->options.plot, s->options.operands[0]);
    const double start = seconds_now();
    if (status == 0)
        status = load_matrix(s, s->options.operands[0], false, &s->matrix);
    if (status != 0)
        return status;
    study->read_seconds = seconds_now() - start;
    ritz_device gpu;
    if (strcmp(s->options.context.device, "auto") == 0 && ritz_matrix_entries(s->matrix) >= WORTH_A_GPU &&
        ritz_device_describe(s->context, 1, &gpu) == RITZ_OK)
        study->options.memory = RITZ_DEVICE_MEMORY;
    return exit_status(ritz_matrix_summarize(s->context, s->matrix, &study->options, &study->summary));
}

json_t *study_json(const session *s, const product_study *study)
{
    const ritz_matrix_summary *m = &study->summary;
    const double total = seconds_now() - s->start;
    return json_pack("{ss ss s{sf sf sf} sI sI sI si ss ss}", "method", ritz_format_name(m->chosen), "device",
                     m->device, "seconds", "read", study->read_seconds, "solve", total - study->read_seconds,
                     "total", total, "rows", (json_int_t)m->rows, "columns", (json_int_t)m->columns,
                     "entries", (json_int_t)m->entries, "width", study->options.width, "chosen",
                     ritz_format_name(m->chosen), "reason", m->reason);
}

int print_joined_json(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return print_json(object);
    json_decref(object);
    return print_json(NULL);
}

const char *bytes_text(double bytes, char text[16])
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 6; unit++)
        bytes /= 1000;
    snprintf(text, 16, "%.3g %s", bytes, units[unit]);
    return text;
}
