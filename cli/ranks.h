/* All that differs between ritz, which links ranks.c, and ritz-mpi, which links mpi/ranks.c. */
#ifndef RITZ_CLI_RANKS_H
#define RITZ_CLI_RANKS_H

#include "cli.h"

/* From here on only the first rank is heard. */
void ranks_start(int *argc, char ***argv);
bool ranks_is_first(void);
/* Gives all ranks the first exit status that is not 0, and has its complaint printed. */
int ranks_agree(int status);

/* The options that only ritz-mpi has. */
extern const struct argp ranks_options;

/* These go across the ranks if the session's command does. */
ritz_status ranks_create_context(session *s);
ritz_status ranks_read(const session *s, const char *path, ritz_matrix **a);
ritz_status ranks_generate(const session *s, const char *model, ritz_matrix **a, ritz_matrix **mass);

typedef struct {
    int64_t first, count;
} own_rows;

/* This rank's rows of a result of that order, for the session's matrix. */
own_rows ranks_rows(const session *s, int64_t order);
ritz_status ranks_write(const session *s, int64_t order, int64_t columns, bool is_complex,
                        const double *values, const ritz_headings *headings, const char *path);

/* Gives the first rank all rows of an array, which the caller frees; or null, if it has them already. Returns
 * an exit status. */
int ranks_gather(const session *s, int64_t order, int64_t columns, const double *values, double **whole);

/* All ranks call these two. The first adds their number and traffic to a report, or passes a failure on as
 * null. */
json_t *ranks_describe(const session *s, json_t *report);
void ranks_print_traffic(const session *s);

#endif
