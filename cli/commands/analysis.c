#include "commands/analysis.h"

#include <stdio.h>
#include <string.h>

enum { KEY_TOLERANCE = 768, KEY_MAX_ITERATIONS, KEY_SEED };

static const struct argp_option options[] = {
    {NULL, 'k', "K", 0, "how many to find", 0},
    {"tol", KEY_TOLERANCE, "T", 0, "relative residual (default 1e-8)", 0},
    {"max-iterations", KEY_MAX_ITERATIONS, "N", 0, "steps of the eigensolver (default 20000)", 0},
    {"seed", KEY_SEED, "S", 0, "of the eigensolver's random start (default 0)", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    analysis_options *o = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        *o = (analysis_options){.tolerance = ritz_eig_defaults().tolerance,
                                .max_iterations = ritz_eig_defaults().max_iterations};
        return 0;
    case 'k':
        o->count = parse_integer(state, "-k", text, 1, INT32_MAX);
        return 0;
    case KEY_TOLERANCE:
        o->tolerance = parse_real(state, "--tol", text);
        return 0;
    case KEY_MAX_ITERATIONS:
        o->max_iterations = parse_integer(state, "--max-iterations", text, 1, INT64_MAX);
        return 0;
    case KEY_SEED:
        o->seed = (uint64_t)parse_integer(state, "--seed", text, 0, INT64_MAX);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {.options = options, .parser = parse};
const struct argp_child analysis_parser[] = {{.argp = &parser}, {0}};

const char *analysis_title(const session *s)
{
    const char *slash = strrchr(s->options.operands[0], '/');
    return slash ? slash + 1 : s->options.operands[0];
}

void print_analysis_summary(const char *method, const char *device, eig_seconds seconds)
{
    printf("%-14s %s on %s\n", "method", method, device);
    printf("%-14s %.2f read, %.2f solve, %.2f total\n", "seconds", seconds.read, seconds.solve,
           seconds.total);
}

json_t *json_with_strings(json_t *array, const char *const *strings, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        array = json_appended(array, json_string(strings[i]));
    return array;
}

json_t *json_integers(const int64_t *values, int64_t count)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        array = json_appended(array, json_integer(values[i]));
    return array;
}

int print_analysis_json(const session *s, const char *method, const char *device, eig_seconds seconds,
                        json_t *own)
{
    json_t *all = json_pack("{ss ss s{sf sf sf} so*}", "method", method, "device", device, "seconds", "read",
                            seconds.read, "solve", seconds.solve, "total", seconds.total, "profile",
                            s->options.context.profile ? profile_json(s) : NULL);
    all = json_with_memory(s, all, device, 0, 0);
    if (json_object_update_new(all, own) == 0)
        return print_json(all);
    json_decref(all);
    return print_json(NULL);
}
