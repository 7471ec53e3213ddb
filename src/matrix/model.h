/* Model problems. Each is the same on every machine and for any number of threads. */
#ifndef RITZ_MATRIX_MODEL_H
#define RITZ_MATRIX_MODEL_H

#include "matrix/matrix.h"

typedef enum { SPECTRUM_UNIFORM, SPECTRUM_GRADED, SPECTRUM_CLUSTERED, SPECTRUM_REPEATED } spectrum_kind;

bool model_is_named(const char *text);

/* `mass` may be null, and is set to null for a model without one. The two may share a scope. */
ritz_status model_build(const char *text, scope *s, matrix **a, scope *mass_scope, matrix **mass);

ritz_status model_solid_stiffness(scope *s, const int64_t nodes[3], matrix **stiffness);
ritz_status model_solid_mass(scope *s, const int64_t nodes[3], bool lumped, matrix **mass);
ritz_status model_poisson(scope *s, int64_t side, matrix **a);
ritz_status model_rmat(scope *s, int64_t scale, matrix **a);
ritz_status model_random(scope *s, int64_t order, matrix **a);
ritz_status model_spectrum(scope *s, int64_t order, spectrum_kind kind, matrix **a);

/* The i-th smallest eigenvalue of the spectrum model. */
double model_spectrum_value(int64_t order, spectrum_kind kind, int64_t i);

#endif
