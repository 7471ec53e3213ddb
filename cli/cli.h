/* The ritz command. It uses ritz.h and nothing else of the library. */
#ifndef RITZ_CLI_CLI_H
#define RITZ_CLI_CLI_H

#include <argp.h>
#include <jansson.h>
#include <limits.h>

#include "ritz.h"

enum { EXIT_MACHINE = 1, EXIT_USAGE = 2, EXIT_NOT_CONVERGED = 3, EXIT_INTERRUPTED = 130 };

enum { MOST_OPERANDS = 2 };

/* What every command takes. */
typedef struct {
    ritz_context_options context;
    const char *input_format;
    const char *plot; /* an SVG file, or null */
    ritz_format format;
    bool json, quiet;
    int operands_wanted, operands_given;
    const char *operand_names, *operands[MOST_OPERANDS];
} common_options;

/* Everything that a command holds, so that main can release it. */
typedef struct {
    common_options options;
    double start;
    bool spans_ranks; /* under ritz-mpi; any other command runs on the first rank alone */
    ritz_context *context;
    ritz_matrix *matrix, *mass, *damping;
    ritz_eig_result *result;
} session;

/* Each returns the exit status. */
int command_eig(session *s, int argc, char **argv);
int command_generate(session *s, int argc, char **argv);
int command_convert(session *s, int argc, char **argv);
int command_devices(session *s, int argc, char **argv);
int command_modes(session *s, int argc, char **argv);
int command_buckle(session *s, int argc, char **argv);
int command_svd(session *s, int argc, char **argv);
int command_cluster(session *s, int argc, char **argv);
int command_pca(session *s, int argc, char **argv);
int command_solve(session *s, int argc, char **argv);
int command_info(session *s, int argc, char **argv);
int command_bench(session *s, int argc, char **argv);
int command_completion(session *s, int argc, char **argv);
int command_manual(session *s, int argc, char **argv);

extern const struct argp eig_parser, generate_parser, convert_parser, devices_parser, modes_parser,
    buckle_parser, svd_parser, cluster_parser, pca_parser, solve_parser, info_parser, bench_parser,
    completion_parser, manual_parser;

typedef struct {
    const char *name, *summary;
    int (*run)(session *s, int argc, char **argv);
    const struct argp *parser;
    bool spans_ranks;
} command;

/* One without a name ends them. */
extern const command commands[];
#define RITZ_SUMMARY "verified eigenpairs of large matrices, on CPUs and NVIDIA GPUs"

/* In the order of ritz_format. */
#define FORMAT_WORDS "auto|csr|csc|coo|ell|hyb|dia|bsr|sell|merge"

/* And of ritz_precond. */
#define PRECOND_WORDS "auto|none|jacobi|ilu0|amg|block-jacobi"

/* ---- options.c: these exit on bad usage ---- */

/* Children for a command's parser, which hands the first one its ritz_eig_options. */
extern const struct argp_child solver_options[];

extern const struct argp common_parser;

enum { MOST_OPTIONS = 64 };
/* Adds those of a parser and of its children to a list that has `count`, and returns how many it has then. */
int list_options(const struct argp *parser, const struct argp_option *list[MOST_OPTIONS], int count);

/* Parses the command's own options, if `own` has any, together with the common ones. */
void parse_command(session *s, const struct argp *own, void *input, int operands, int argc, char **argv);
int64_t parse_integer(struct argp_state *state, const char *option, const char *text, int64_t lowest,
                      int64_t highest);
double parse_real(struct argp_state *state, const char *option, const char *text);
/* Such as 0.1, 0.1+0.02j or 2i. */
void parse_complex(struct argp_state *state, const char *option, const char *text, double *real,
                   double *imaginary);
/* LO:HI, where either may be inf or -inf. */
void parse_range(struct argp_state *state, const char *option, const char *text, double *low, double *high);
/* The position of the text among words that are separated by bars. */
int parse_choice(struct argp_state *state, const char *option, const char *text, const char *words);

/* ---- session.c ---- */

/* Returns from a command with the exit status of a failed call, once its message is printed. */
#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        const int check_status = exit_status(call);                                                          \
        if (check_status != 0)                                                                               \
            return check_status;                                                                             \
    } while (0)

int exit_status(ritz_status status);
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
double seconds_now(void);
/* Whatever its case. The path may be null. */
bool has_ending(const char *path, const char *ending);

/* A file or a model. As a mass, a model gives its mass matrix. Returns an exit status. */
int load_matrix(session *s, const char *argument, bool as_mass, ritz_matrix **matrix);
/* Refuses an output that cannot be written, or that is the file `other`, which may be null. */
int check_output(const char *path, const char *other);
/* Prints the object and releases it. Returns an exit status. */
int print_json(json_t *object);
/* These pass a failure on as null, as Jansson's own constructors do. What is not finite becomes JSON's null.
 */
json_t *json_appended(json_t *array, json_t *element);
json_t *json_number(double value);
json_t *json_numbers(const double *values, int64_t count);

/* The phases and kernels of the latest solve, as a table and as JSON. */
void print_profile(const session *s);
typedef struct {
    char text[2 * PATH_MAX];
} sentence;

/* A message or a note of the library, with the command's flags in place of its options. */
sentence with_flags(const char *text);
void print_notes(const char *const *notes, int count);
json_t *json_with_notes(json_t *array, const char *const *notes, int count);

json_t *profile_json(const session *s);
/* Adds `peak_bytes` on the device of that name, and `factor` unless it has no entries. Passes null on. */
json_t *json_with_memory(const session *s, json_t *report, const char *device, double entries, double flops);

/* ---- progress.c ---- */

/* From here on the first Ctrl-C is only noted, and a second one ends the process. */
void catch_interrupt(void);
bool was_interrupted(void);

typedef struct {
    bool visible;
    double start, drawn; /* `drawn` is 0 while the line is clear */
} progress_bar;

progress_bar progress_start(const common_options *options);
/* A ritz_progress_callback for a progress_bar. */
int progress_update(void *bar, const ritz_progress *progress);
void progress_clear(progress_bar *bar);

/* ---- eig_report.c ---- */

typedef struct {
    double read, solve, total;
} eig_seconds;

/* For JSON, and for a reader. */
const char *completeness_word(ritz_completeness c);
const char *completeness_sentence(ritz_completeness c);

void print_eig_table(const session *s, eig_seconds seconds);
void print_eig_summary(const ritz_eig_result *r, eig_seconds seconds);
json_t *eig_json(const session *s, const ritz_eig_result *r, eig_seconds seconds);

#endif
