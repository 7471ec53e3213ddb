#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "ranks.h"

const command commands[] = {
    {"eig", "find eigenvalues and eigenvectors of a matrix or a pencil", command_eig, &eig_parser, true},
    {"modes", "find the natural frequencies and mode shapes of a structure", command_modes, &modes_parser,
     true},
    {"buckle", "find the load factors at which a structure buckles", command_buckle, &buckle_parser, false},
    {"svd", "find singular values and vectors of a matrix", command_svd, &svd_parser, false},
    {"cluster", "split a graph into groups", command_cluster, &cluster_parser, false},
    {"pca", "find the principal components of a table", command_pca, &pca_parser, false},
    {"solve", "solve A x = b", command_solve, &solve_parser, true},
    {"info", "describe a matrix, and the format that suits it", command_info, &info_parser, false},
    {"bench", "time a matrix's product in each format", command_bench, &bench_parser, false},
    {"generate", "write a model problem to a file", command_generate, &generate_parser, false},
    {"convert", "write a matrix in another format", command_convert, &convert_parser, false},
    {"devices", "list the processors that Ritz can use", command_devices, &devices_parser, false},
    {"completion", "print the script that completes these commands in a shell", command_completion,
     &completion_parser, false},
    {"manual", "print the manual page", command_manual, &manual_parser, false},
    {0},
};

static void print_help(FILE *stream)
{
    fputs("Usage: ritz COMMAND [OPTION...] ARGUMENT...\n"
          "Verified eigenpairs of large matrices, on CPUs and NVIDIA GPUs.\n\n",
          stream);
    for (int i = 0; commands[i].name; i++)
        fprintf(stream, "  %-11s %s\n", commands[i].name, commands[i].summary);
    fputs("\nFor example: ritz eig K.mtx --mass M.mtx -k 300 --vectors modes.npy\n"
          "`ritz COMMAND --help` lists a command's options.\n",
          stream);
}

static int dispatch(session *s, int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("ritz %s\n", ritz_version());
        return 0;
    }
    for (int i = 0; commands[i].name; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            static char name[32]; /* argp puts it before its messages */
            snprintf(name, sizeof name, "ritz %s", commands[i].name);
            argv[1] = name;
            s->spans_ranks = commands[i].spans_ranks;
            return s->spans_ranks || ranks_is_first() ? commands[i].run(s, argc - 1, argv + 1) : 0;
        }
    }
    return complain(EXIT_USAGE, "there is no command '%s'; `ritz --help` lists them", argv[1]);
}

int main(int argc, char **argv)
{
    ranks_start(&argc, &argv);
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails, with a message */
    session s = {.start = seconds_now()};
    int status = dispatch(&s, argc, argv);
    ritz_eig_result_free(s.result);
    ritz_matrix_free(s.mass);
    ritz_matrix_free(s.damping);
    ritz_matrix_free(s.matrix);
    ritz_context_free(s.context);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain(EXIT_MACHINE, "cannot write to standard output: %m");
    return ranks_agree(status);
}
