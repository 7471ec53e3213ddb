/* Scripts for shells, from the tables of options. */
#include <stdio.h>
#include <string.h>

#include "cli.h"

const struct argp completion_parser = {
    .args_doc = "SHELL",
    .doc = "Prints the script that completes commands and options in bash, zsh or fish.\v"
           "For bash, put this in ~/.bashrc; for zsh, the like in ~/.zshrc, after compinit:\n"
           "  eval \"$(ritz completion bash)\"\n"
           "For fish:\n"
           "  ritz completion fish > ~/.config/fish/completions/ritz.fish"};

static int all_options(const command *c, const struct argp_option *list[MOST_OPTIONS])
{
    return list_options(&common_parser, list, list_options(c->parser, list, 0));
}

/* An option's help lists its words with bars between them. */
static void print_words(const struct argp_option *o)
{
    const char *at = strchr(o->doc, '|');
    while (at > o->doc && at[-1] != ' ')
        at--;
    for (; *at && !strchr(" ;,", *at); at++)
        putchar(*at == '|' ? ' ' : *at);
}

static void print_bash_case(const command *c)
{
    const struct argp_option *list[MOST_OPTIONS];
    const int count = all_options(c, list);
    for (int i = 0; i < count; i++) {
        if (!list[i]->name || !strchr(list[i]->doc, '|'))
            continue;
        printf("    '%s --%s '*) words='", c->name, list[i]->name);
        print_words(list[i]);
        puts("' ;;");
    }
    printf("    '%s '*' -'*) words='--help", c->name);
    for (int i = 0; i < count; i++) {
        if (list[i]->name)
            printf(" --%s", list[i]->name);
        else
            printf(" -%c", list[i]->key);
    }
    puts("' ;;");
}

/* With no words the shell offers files. */
static void print_bash(void)
{
    puts("_ritz() {\n    local words= current=${COMP_WORDS[COMP_CWORD]}\n"
         "    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]} $current\" in");
    for (const command *c = commands; c->name; c++)
        print_bash_case(c);
    printf("    'completion completion '*) words='bash zsh fish' ;;\n    esac\n    [ \"$COMP_CWORD\" = 1 ] "
           "&& words='--help --version");
    for (const command *c = commands; c->name; c++)
        printf(" %s", c->name);
    puts("'\n    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n}\ncomplete -o default -F _ritz ritz "
         "ritz-mpi");
}

static void print_fish_description(const char *text)
{
    fputs(" -d '", stdout);
    for (; *text; text++)
        printf("%s%c", *text == '\'' || *text == '\\' ? "\\" : "", *text);
    puts("'");
}

static void print_fish(const command *c)
{
    const struct argp_option *list[MOST_OPTIONS];
    const int count = all_options(c, list);
    printf("complete -c ritz -n __fish_use_subcommand -f -a %s", c->name);
    print_fish_description(c->summary);
    for (const struct argp_option **o = list; o < list + count; o++) {
        printf("complete -c ritz -n '__fish_seen_subcommand_from %s'%s ", c->name, (*o)->arg ? " -r" : "");
        if ((*o)->name)
            printf("-l %s", (*o)->name);
        else
            printf("-s %c", (*o)->key);
        if (strchr((*o)->doc, '|')) {
            fputs(" -f -a '", stdout);
            print_words(*o);
            putchar('\'');
        }
        print_fish_description((*o)->doc);
    }
}

int command_completion(session *s, int argc, char **argv)
{
    parse_command(s, &completion_parser, NULL, 1, argc, argv);
    const char *shell = s->options.operands[0];
    if (strcmp(shell, "fish") == 0) {
        for (const command *c = commands; c->name; c++)
            print_fish(c);
        return 0;
    }
    if (strcmp(shell, "zsh") == 0)
        puts("autoload -U bashcompinit && bashcompinit");
    else if (strcmp(shell, "bash") != 0)
        return complain(EXIT_USAGE, "the shell is bash, zsh or fish, not '%s'", shell);
    print_bash();
    return 0;
}
