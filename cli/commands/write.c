/* The commands that write a matrix: generate and convert. */
#include <inttypes.h>
#include <stdio.h>

#include "cli.h"

enum { KEY_MASS = 512 };

static error_t parse_generate(int key, char *text, struct argp_state *state)
{
    if (key != KEY_MASS)
        return ARGP_ERR_UNKNOWN;
    *(const char **)state->input = text;
    return 0;
}

static int write_matrix(const session *s, const ritz_matrix *matrix, const char *path)
{
    CHECK(ritz_matrix_write(s->context, matrix, path));
    if (!s->options.json && !s->options.quiet)
        printf("%s: %" PRId64 " x %" PRId64 ", %" PRId64 " entries\n", path, ritz_matrix_rows(matrix),
               ritz_matrix_columns(matrix), ritz_matrix_entries(matrix));
    return 0;
}

static int write_all(const session *s, const char *method, const char *mass_path)
{
    const double read = seconds_now() - s->start;
    catch_interrupt(); /* so that no draft is left behind */
    int status = write_matrix(s, s->matrix, s->options.operands[1]);
    if (status == 0 && mass_path)
        status = write_matrix(s, s->mass, mass_path);
    if (status != 0 || !s->options.json)
        return status;
    return print_json(json_pack(
        "{ss ss s{sf sf sf} sI sI sI}", "method", method, "device", "cpu", "seconds", "read", read, "solve",
        0.0, "total", seconds_now() - s->start, "rows", (json_int_t)ritz_matrix_rows(s->matrix), "columns",
        (json_int_t)ritz_matrix_columns(s->matrix), "entries", (json_int_t)ritz_matrix_entries(s->matrix)));
}

static const struct argp_option generate_options[] = {
    {"mass", KEY_MASS, "OUT", 0, "also write the mass matrix of a solid", 0}, {0}};
const struct argp generate_parser = {
    generate_options,
    parse_generate,
    "MODEL OUT",
    "Writes a model to .mtx, .npz, .npy or .csv; add .gz to compress.\v"
    "Models:\n"
    "  solid:NXxNYxNZ[:lumped]  elastic bricks, clamped at one end\n"
    "  poisson:N                the 7-point Laplacian on N^3 points\n"
    "  rmat:SCALE               a power-law graph with 2^SCALE vertices\n"
    "  random:N                 dense, normal entries\n"
    "  spectrum:N[:KIND]        dense; uniform, graded, clustered or repeated",
    NULL,
    NULL,
    NULL};

int command_generate(session *s, int argc, char **argv)
{
    const char *mass_path = NULL;
    parse_command(s, &generate_parser, &mass_path, 2, argc, argv);
    const char *model = s->options.operands[0], *path = s->options.operands[1];
    int status = check_output(path, NULL);
    if (status == 0 && mass_path)
        status = check_output(mass_path, path);
    if (status != 0)
        return status;
    CHECK(ritz_context_create(&s->options.context, &s->context));
    CHECK(ritz_matrix_generate(s->context, model, &s->matrix, mass_path ? &s->mass : NULL));
    if (mass_path && !s->mass)
        return complain(EXIT_USAGE, "%s has no mass matrix; only a solid does", model);
    return write_all(s, "generate", mass_path);
}

static const struct argp_option convert_options[] = {{0}};
const struct argp convert_parser = {
    convert_options,
    NULL,
    "IN OUT",
    "Writes a matrix of any format that Ritz reads to .mtx, .npz, .npy, .csv or .tsv; add .gz to "
    "compress. IN may be FILE:NAME, for one of several in a file.",
    NULL,
    NULL,
    NULL};

int command_convert(session *s, int argc, char **argv)
{
    parse_command(s, &convert_parser, NULL, 2, argc, argv);
    CHECK(ritz_context_create(&s->options.context, &s->context));
    int status = check_output(s->options.operands[1], s->options.operands[0]);
    if (status == 0)
        status = load_matrix(s, s->options.operands[0], false, &s->matrix);
    return status != 0 ? status : write_all(s, "convert", NULL);
}
