#ifndef RITZ_CLI_PCA_H
#define RITZ_CLI_PCA_H

#include "commands/analysis.h"

typedef struct {
    analysis_options common;
    const char *columns, *out, *loadings;
    bool standardize;
    ritz_table *table;
    ritz_pca_result *result;
    eig_seconds seconds;
} pca_request;

/* Writes the files that were asked for, and prints the report. Returns an exit status. */
int pca_report(session *s, pca_request *r);

#endif
