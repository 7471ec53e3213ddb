/* What every compiled contestant shares. race.py starts one as
 *
 *     program FOLDER K RUNS [WORD]
 *
 * It reads K and M from FOLDER, solves for the K lowest modes RUNS times, prints the seconds of each run, and
 * leaves the last answer in FOLDER. All start from CSR arrays on the host, and end with their modes there. */
#ifndef RITZ_BENCH_CONTESTANT_H
#define RITZ_BENCH_CONTESTANT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int32_t order, entries;
    int32_t *offsets, *indices;
    double *values;
} csr_arrays;

typedef struct {
    csr_arrays stiffness, mass;
    int count;
    const char *word;
    double tolerance;
    double *values, *vectors; /* the answer: one vector after another */
} contest;

/* Each contestant defines this. It may time less than itself by calling contest_stop early. */
void contestant_solve(contest *c);
void contest_stop(void);

__attribute__((noreturn)) void contest_fail(const char *what);

static inline void contest_require(int condition, const char *what)
{
    if (!condition)
        contest_fail(what);
}

#ifdef __cplusplus
}
#endif

#endif
