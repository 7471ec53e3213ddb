/* What `info` and `bench` share. */
#ifndef RITZ_CLI_PRODUCTS_H
#define RITZ_CLI_PRODUCTS_H

#include "plots.h"

typedef struct {
    ritz_product_options options;
    ritz_matrix_summary summary;
    double read_seconds;
} product_study;

/* For the parsers of the two commands. */
extern const struct argp_option study_options[];
error_t parse_study(int key, char *text, struct argp_state *state);

/* Parses the command line, loads the matrix and summarizes it. Returns an exit status. */
int study_products(session *s, const struct argp *parser, int argc, char **argv, product_study *study);
/* The keys that every command has, and the choice. */
json_t *study_json(const session *s, const product_study *study);
/* Adds the keys of `more` to `object`, and prints it. Returns an exit status. */
int print_joined_json(json_t *object, json_t *more);
/* Such as "12.3 MB". */
const char *bytes_text(double bytes, char text[16]);

#endif
