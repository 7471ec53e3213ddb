/* What `ritz svd`, `ritz cluster` and `ritz pca` share. */
#ifndef RITZ_CLI_ANALYSIS_H
#define RITZ_CLI_ANALYSIS_H

#include "job.h"

typedef struct {
    int64_t count; /* 0 until -k is given */
    double tolerance;
    int64_t max_iterations;
    uint64_t seed;
} analysis_options;

/* Parses -k, --tol, --max-iterations and --seed into an analysis_options, which is the parent's child input
 * 0. */
extern const struct argp_child analysis_parser[];

/* The input's name without its folders, for the title of a plot. */
const char *analysis_title(const session *s);
void print_analysis_summary(const char *method, const char *device, eig_seconds seconds);

/* These pass a failure on as null. */
json_t *json_with_strings(json_t *array, const char *const *strings, int64_t count);
json_t *json_integers(const int64_t *values, int64_t count);
/* Adds the keys that every command has, prints the object, and releases it. Returns an exit status. */
int print_analysis_json(const session *s, const char *method, const char *device, eig_seconds seconds,
                        json_t *own);

#endif
