/* The manual page, from the tables of options: for man, or in Markdown. */
#include <stdio.h>
#include <string.h>

#include "cli.h"

enum { KEY_MARKDOWN = 512 };

/* What stands before and after each part. */
typedef struct {
    const char *title, *escaped;
    const char *heading[2], *usage[2], *option[3], *verbatim[2], *paragraph, *list;
} markup;

static const markup roff = {".TH RITZ 1 \"\" \"Ritz " RITZ_VERSION "\"\n.SH NAME\nritz \\- " RITZ_SUMMARY
                            "\n.nh\n.ad l\n.SH SYNOPSIS\n.B ritz\nCOMMAND [OPTION...] [FILE...]\n",
                            "\\-",
                            {".SH ", "\n"},
                            {".B ", "\n"},
                            {".TP\n.B ", "\n", "\n"},
                            {".PP\n.nf\n", "\n.fi\n"},
                            ".PP\n",
                            ""};
static const markup markdown = {
    "# Commands\n\n`ritz manual` prints this page for `man`, and `ritz COMMAND --help` a part of it.\n",
    "|*",
    {"\n## ", "\n"},
    {"\n```text\n", "\n```\n"},
    {"| `", "` | ", " |\n"},
    {"\n```text\n", "\n```\n"},
    "\n",
    "\n| Option | Meaning |\n|---|---|\n"};

static const char statuses[] = "0 means that the answer is verified and complete. 1 means that the machine "
                               "failed: memory, device or disk. "
                               "2 is for bad usage or input. With 3 the solve has not converged, and with "
                               "130 it was interrupted; what had "
                               "passed by then is still printed and written.";

static void print_text(const markup *m, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        printf("%s%c", strchr(m->escaped, text[i]) ? "\\" : "", text[i]);
}

static void print_options(const markup *m, const struct argp *parser)
{
    const struct argp_option *list[MOST_OPTIONS];
    const int count = list_options(parser, list, 0);
    fputs(count > 0 ? m->list : "", stdout);
    for (const struct argp_option **o = list; o < list + count; o++) {
        char form[64];
        snprintf(form, sizeof form, "-%c%s%s%s", (*o)->name ? '-' : (*o)->key, (*o)->name ? (*o)->name : "",
                 (*o)->arg ? " " : "", (*o)->arg ? (*o)->arg : "");
        fputs(m->option[0], stdout);
        print_text(m, form, strlen(form));
        fputs(m->option[1], stdout);
        print_text(m, (*o)->doc, strlen((*o)->doc));
        fputs(m->option[2], stdout);
    }
}

/* A vertical tab parts what argp prints above the options from what it prints below. */
static void print_command(const markup *m, const command *c)
{
    const char *text = c->parser->doc, *after = strchr(text, '\v'), *operands = c->parser->args_doc;
    printf("%sritz %s%s", m->heading[0], c->name, m->heading[1]);
    printf("%sritz %s [OPTION...]%s%s%s%s", m->usage[0], c->name, operands ? " " : "",
           operands ? operands : "", m->usage[1], m->paragraph);
    print_text(m, text, strcspn(text, "\v"));
    putchar('\n');
    print_options(m, c->parser);
    if (after)
        printf("%s%s%s", m->verbatim[0], after + 1, m->verbatim[1]);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != KEY_MARKDOWN)
        return ARGP_ERR_UNKNOWN;
    *(const markup **)state->input = &markdown;
    return 0;
}

static const struct argp_option options[] = {{"markdown", KEY_MARKDOWN, NULL, 0, "print it in Markdown", 0},
                                             {0}};
const struct argp manual_parser = {
    .options = options,
    .parser = parse,
    .doc = "Prints the manual page of all commands.\vTo read it:\n  ritz manual | man -l -"};

int command_manual(session *s, int argc, char **argv)
{
    const markup *m = &roff;
    parse_command(s, &manual_parser, (void *)&m, 0, argc, argv);
    fputs(m->title, stdout);
    for (const command *c = commands; c->name; c++)
        print_command(m, c);
    printf("%sOptions of every command%s", m->heading[0], m->heading[1]);
    print_options(m, &common_parser);
    printf("%sExit status%s%s%s\n", m->heading[0], m->heading[1], m == &markdown ? m->paragraph : "",
           statuses);
    return 0;
}
