/* Chooses one of the matrices in a file, by the NAME of FILE:NAME. */
#ifndef RITZ_IO_MATRICES_CATALOGUE_H
#define RITZ_IO_MATRICES_CATALOGUE_H

#include "io/text.h"

typedef struct {
    const char *wanted; /* null serves where the file holds only one */
    bool ignores_case;
    bool takes_places; /* names may repeat, so a number from 1 chooses too */
    int count, matches;
    char names[512];
} catalogue;

/* Lists a matrix, and says whether it is the one to read. */
bool catalogue_offer(catalogue *c, span name);
/* After the last one: fails, with the names, unless exactly one matched. */
ritz_status catalogue_check(const catalogue *c);

#endif
