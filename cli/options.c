#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "ranks.h"

enum {
    KEY_DEVICE = 256,
    KEY_THREADS,
    KEY_MEMORY,
    KEY_INPUT_FORMAT,
    KEY_FORMAT,
    KEY_PLOT,
    KEY_PROFILE,
    KEY_JSON,
    KEY_QUIET
};

static const struct argp_option common[] = {
    {"device", KEY_DEVICE, "DEVICE", 0, "auto|cpu|cuda, or cuda:N (default auto)", 0},
    {"threads", KEY_THREADS, "N", 0, "CPU threads (default: all cores)", 0},
    {"memory", KEY_MEMORY, "SIZE", 0,
     "the most memory to use on the GPU, or without one on the CPU, such as 24G", 0},
    {"input-format", KEY_INPUT_FORMAT, "NAME", 0, "such as mtx or npy (default: by the file's header)", 0},
    {"format", KEY_FORMAT, "NAME", 0, "layout for sparse products: " FORMAT_WORDS, 0},
    {"plot", KEY_PLOT, "FILE.svg", 0, "draw the result", 0},
    {"profile", KEY_PROFILE, NULL, 0, "report the time of each phase and kernel", 0},
    {"json", KEY_JSON, NULL, 0, "print one JSON object in place of the table", 0},
    {"quiet", KEY_QUIET, NULL, 0, "print only results and errors", 0},
    {0},
};

int64_t parse_integer(struct argp_state *state, const char *option, const char *text, int64_t lowest,
                      int64_t highest)
{
    char *end = NULL;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || value < lowest)
        argp_error(state, "%s needs a whole number of %" PRId64 " or more, not '%s'", option, lowest, text);
    if (errno != 0 || value > highest)
        argp_error(state, "%s is at most %" PRId64 ", not '%s'", option, highest, text);
    return value;
}

double parse_real(struct argp_state *state, const char *option, const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(value))
        argp_error(state, "%s needs a finite number, not '%s'", option, text);
    return value;
}

void parse_complex(struct argp_state *state, const char *option, const char *text, double *real,
                   double *imaginary)
{
    const bool is_bracketed = *text == '(';
    char *end = NULL;
    *real = strtod(text + is_bracketed, &end);
    *imaginary = 0;
    bool is_number = end != text + is_bracketed;
    if (*end == '+' || *end == '-') {
        *imaginary = strtod(end, &end);
        is_number &= *end == 'j' || *end == 'i';
    } else if (*end == 'j' || *end == 'i') {
        *imaginary = *real;
        *real = 0;
    }
    end += *end == 'j' || *end == 'i';
    if (!is_number || strcmp(end, is_bracketed ? ")" : "") != 0 || !isfinite(*real) || !isfinite(*imaginary))
        argp_error(state, "%s needs a finite number, such as 0.1 or 0.1+0.02j, not '%s'", option, text);
}

void parse_range(struct argp_state *state, const char *option, const char *text, double *low, double *high)
{
    char *colon = NULL, *end = NULL;
    *low = strtod(text, &colon);
    *high = *colon == ':' ? strtod(colon + 1, &end) : NAN;
    if (colon == text || !end || end == colon + 1 || *end != '\0' || !(*low <= *high))
        argp_error(state, "%s needs two numbers LO:HI, the lower one first, not '%s'", option, text);
}

int parse_choice(struct argp_state *state, const char *option, const char *text, const char *words)
{
    const char *word = words;
    for (int position = 0; *word; position++) {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncmp(text, word, length) == 0)
            return position;
        word += length + (word[length] == '|');
    }
    argp_error(state, "%s is one of %s, not '%s'", option, words, text);
    return 0;
}

/* As memory is sold, 1G is 2³⁰ bytes. */
static int64_t parse_size(struct argp_state *state, const char *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double bytes = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
    const char *rest = end + (unit != NULL);
    if ((*rest && strcasecmp(rest, "B") != 0 && !(unit && strcasecmp(rest, "iB") == 0)) ||
        !(bytes >= 0x1p20 && bytes < 0x1p62))
        argp_error(state, "%s needs a size of 1M or more, such as 24G or 800M, not '%s'", option, text);
    return (int64_t)bytes;
}

static error_t parse_common(int key, char *text, struct argp_state *state)
{
    common_options *o = state->input;
    switch (key) {
    case KEY_DEVICE:
        o->context.device = text;
        return 0;
    case KEY_THREADS:
        o->context.threads = (int)parse_integer(state, "--threads", text, 1, INT_MAX);
        return 0;
    case KEY_MEMORY:
        o->context.memory_bytes = parse_size(state, "--memory", text);
        return 0;
    case KEY_INPUT_FORMAT:
        o->input_format = text;
        return 0;
    case KEY_FORMAT:
        o->format = (ritz_format)parse_choice(state, "--format", text, FORMAT_WORDS);
        return 0;
    case KEY_PLOT:
        o->plot = text;
        return 0;
    case KEY_PROFILE:
        o->context.profile = true;
        return 0;
    case KEY_JSON:
        o->json = true;
        return 0;
    case KEY_QUIET:
        o->quiet = true;
        return 0;
    case ARGP_KEY_ARG:
        if (o->operands_given == o->operands_wanted)
            argp_error(state, "'%s' is one argument too many", text);
        o->operands[o->operands_given++] = text;
        return 0;
    case ARGP_KEY_END:
        if (o->operands_given < o->operands_wanted)
            argp_error(state, "an argument is missing: it takes %s", o->operand_names);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t hand_out_inputs(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, state->input, 2 * sizeof *state->child_inputs);
    return ARGP_ERR_UNKNOWN;
}

const struct argp common_parser = {.options = common, .parser = parse_common};

int list_options(const struct argp *parser, const struct argp_option *list[MOST_OPTIONS], int count)
{
    for (const struct argp_option *o = parser->options; o && o->key && count < MOST_OPTIONS; o++)
        list[count++] = o;
    for (const struct argp_child *child = parser->children; child && child->argp; child++)
        count = list_options(child->argp, list, count);
    return count;
}

void parse_command(session *s, const struct argp *own, void *input, int operands, int argc, char **argv)
{
    const struct argp_child children[] = {
        {.argp = own},
        {.argp = &common_parser, .header = "For every command:", .group = 1},
        {.argp = s->spans_ranks ? &ranks_options : NULL, .group = 2},
        {0}};
    const struct argp both = {.parser = hand_out_inputs, .children = children};
    void *inputs[] = {input, &s->options};
    s->options = (common_options){
        .context = ritz_context_defaults(), .operands_wanted = operands, .operand_names = own->args_doc};
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&both, argc, argv, 0, NULL, inputs) != 0)
        exit(complain(EXIT_MACHINE, "out of memory"));
}
