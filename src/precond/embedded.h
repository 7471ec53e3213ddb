/* The preconditioners are written for real numbers. A complex matrix gets that of its real matrix of twice
 * the order, with the two parts of an unknown as one node. These calls are compiled for real numbers. */
#ifndef RITZ_PRECOND_EMBEDDED_H
#define RITZ_PRECOND_EMBEDDED_H

#include "precond/precond.h"

typedef struct embedded_precond embedded_precond;

ritz_status embedded_precond_create(scope *s, backend *b, const matrix *a, const precond_options *options,
                                    embedded_precond **p);
ritz_status embedded_precond_refresh(embedded_precond *p, const matrix *a);
const char *embedded_precond_name(const embedded_precond *p);

/* For packed complex blocks. */
ritz_status embedded_precond_apply(const embedded_precond *p, int width, const double *x, double *y);

#endif
