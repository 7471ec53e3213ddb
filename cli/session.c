#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "plots.h"
#include "ranks.h"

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
        return complain(EXIT_USAGE, "%s", with_flags(ritz_message()).text);
    case RITZ_NOT_CONVERGED:
        return complain(EXIT_NOT_CONVERGED, "not converged: %s", with_flags(ritz_message()).text);
    case RITZ_INTERRUPTED:
        return complain(EXIT_INTERRUPTED, "%s", with_flags(ritz_message()).text);
    default:
        return complain(EXIT_MACHINE, "%s", with_flags(ritz_message()).text);
    }
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool has_ending(const char *path, const char *ending)
{
    const char *point = path ? strrchr(path, '.') : NULL;
    return point && strcasecmp(point, ending) == 0;
}

int load_matrix(session *s, const char *argument, bool as_mass, ritz_matrix **matrix)
{
    if (!ritz_is_model(argument) || access(argument, F_OK) == 0)
        return exit_status(ranks_read(s, argument, matrix));
    if (!as_mass)
        return exit_status(ranks_generate(s, argument, matrix, NULL));
    ritz_matrix *stiffness = NULL;
    CHECK(ranks_generate(s, argument, &stiffness, matrix));
    if (*matrix)
        ritz_matrix_free(stiffness);
    else
        *matrix = stiffness; /* a model of one matrix is that matrix */
    return 0;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return strcmp(path, other) == 0 ||
           (stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

int check_distinct(const char *path, const char *other)
{
    if (!other)
        return 0;
    const char *colon = access(other, F_OK) == 0 ? NULL : strrchr(other, ':');
    char container[PATH_MAX]; /* of FILE:NAME */
    snprintf(container, sizeof container, "%.*s", colon ? (int)(colon - other) : 0, other);
    if (is_same_file(path, other) || (colon && is_same_file(path, container)))
        return complain(EXIT_USAGE, "%s is named twice, and writing to it would lose its other content",
                        path);
    return 0;
}

int check_output(const char *path, const char *other)
{
    const int status = check_distinct(path, other);
    return status != 0 ? status : exit_status(ritz_check_output(path));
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
