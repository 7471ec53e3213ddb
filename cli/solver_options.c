/* The options of the eigensolver that eig and modes share. */
#include "cli.h"

/* In the order of the library's constants. */
#define METHOD_WORDS "auto|lanczos|shift-invert|dense|chebyshev|arnoldi|jacobi|two-stage|lobpcg"
#define FACTOR_WORDS "auto|mumps|dense|multifrontal"

enum {
    KEY_METHOD = 768,
    KEY_FACTOR,
    KEY_PRECOND,
    KEY_CERTIFY,
    KEY_PRECISION,
    KEY_MIRROR,
    KEY_TOLERANCE,
    KEY_MAX_ITERATIONS,
    KEY_SEED
};

static const struct argp_option options[] = {
    {"method", KEY_METHOD, "NAME", 0, METHOD_WORDS, 0},
    {"factor", KEY_FACTOR, "NAME", 0, FACTOR_WORDS, 0},
    {"precond", KEY_PRECOND, "NAME", 0, "for LOBPCG: " PRECOND_WORDS, 0},
    {"certify", KEY_CERTIFY, NULL, 0, "count by inertia even where the solve needs no factorization", 0},
    {"precision", KEY_PRECISION, "NAME", 0, "auto|double; double uses no float32 on the way", 0},
    {"mirror", KEY_MIRROR, NULL, 0, "a file that holds one triangle stands for the symmetric matrix", 0},
    {"tol", KEY_TOLERANCE, "T", 0, "relative residual (default 1e-8)", 0},
    {"max-iterations", KEY_MAX_ITERATIONS, "N", 0, "block steps, filter passes or sweeps (default 20000)", 0},
    {"seed", KEY_SEED, "S", 0, "of the random start (default 0)", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    ritz_eig_options *o = state->input;
    switch (key) {
    case KEY_METHOD:
        o->method = (ritz_method)parse_choice(state, "--method", text, METHOD_WORDS);
        break;
    case KEY_FACTOR:
        o->factor = (ritz_factor)parse_choice(state, "--factor", text, FACTOR_WORDS);
        break;
    case KEY_PRECOND:
        o->precond = (ritz_precond)parse_choice(state, "--precond", text, PRECOND_WORDS);
        break;
    case KEY_CERTIFY:
        o->certify = true;
        break;
    case KEY_PRECISION:
        o->double_only = parse_choice(state, "--precision", text, "auto|double") == 1;
        break;
    case KEY_MIRROR:
        o->mirror = true;
        break;
    case KEY_TOLERANCE:
        o->tolerance = parse_real(state, "--tol", text);
        break;
    case KEY_MAX_ITERATIONS:
        o->max_iterations = parse_integer(state, "--max-iterations", text, 1, INT64_MAX);
        break;
    case KEY_SEED:
        o->seed = (uint64_t)parse_integer(state, "--seed", text, 0, INT64_MAX);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {.options = options, .parser = parse};

const struct argp_child solver_options[] = {{.argp = &parser}, {0}};
