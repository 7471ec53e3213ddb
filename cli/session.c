#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

int complain(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ritz: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

int exit_status(ritz_status status)
{
    switch (status) {
    case RITZ_OK:
        return 0;
    case RITZ_BAD_INPUT:
        return complain(EXIT_USAGE, "%s", ritz_message());
    case RITZ_NOT_CONVERGED:
        return complain(EXIT_NOT_CONVERGED, "not converged: %s", ritz_message());
    case RITZ_INTERRUPTED:
        return complain(EXIT_INTERRUPTED, "%s", ritz_message());
    default:
        return complain(EXIT_MACHINE, "%s", ritz_message());
    }
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int load_matrix(session *s, const char *argument, bool as_mass, ritz_matrix **matrix)
{
    if (!ritz_is_model(argument) || access(argument, F_OK) == 0)
        return exit_status(ritz_matrix_read(s->context, argument, s->options.input_format, matrix));
    if (!as_mass)
        return exit_status(ritz_matrix_generate(s->context, argument, matrix, NULL));
    ritz_matrix *stiffness = NULL;
    CHECK(ritz_matrix_generate(s->context, argument, &stiffness, matrix));
    if (*matrix)
        ritz_matrix_free(stiffness);
    else
        *matrix = stiffness; /* a model of one matrix is that matrix */
    return 0;
}

int check_output(const char *path, const char *other)
{
    struct stat a, b;
    if (other && (strcmp(path, other) == 0 || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                               a.st_dev == b.st_dev && a.st_ino == b.st_ino)))
        return complain(EXIT_USAGE, "%s is named twice, and writing to it would lose its other content",
                        path);
    return exit_status(ritz_check_output(path));
}

int print_json(json_t *object)
{
    if (!object)
        return complain(EXIT_MACHINE, "out of memory");
    json_dumpf(object, stdout, JSON_REAL_PRECISION(17)); /* main checks the stream */
    putchar('\n');
    json_decref(object);
    return 0;
}
