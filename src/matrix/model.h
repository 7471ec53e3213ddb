/* Model problems. Each is the same on every machine and for any number of threads. */
#ifndef RITZ_MATRIX_MODEL_H
#define RITZ_MATRIX_MODEL_H

#include "matrix/assemble.h"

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

/* ---- In parts, for processes that share a model. Rows come with the columns of the whole. ---- */

typedef struct {
    int64_t order;
    bool has_mass;
    bool is_graph;   /* it comes by model_edges, and the others by model_rows */
    bool is_rounded; /* its rows are those of the whole, and symmetric, only to rounding */
} model_facts;

ritz_status model_describe(const char *text, model_facts *facts);
/* The range must not split a solid's nodes, of three rows each. The labels are those of the whole. */
ritz_status model_rows(scope *s, const char *text, bool of_mass, row_range range, matrix **rows);
/* One of so many parts of the edges. Each stands for both directions, and counts once if it is repeated. */
ritz_status model_edges(scope *s, const char *text, int part, int parts, triplets *edges);

ritz_status model_solid_stiffness_rows(scope *s, const int64_t nodes[3], row_range range, matrix **rows);
ritz_status model_solid_mass_rows(scope *s, const int64_t nodes[3], bool lumped, row_range range,
                                  matrix **rows);
ritz_status model_poisson_rows(scope *s, int64_t side, row_range range, matrix **rows);
ritz_status model_rmat_edges(scope *s, int64_t scale, int part, int parts, triplets *edges);
ritz_status model_random_rows(scope *s, int64_t order, row_range range, matrix **rows);
ritz_status model_spectrum_rows(scope *s, int64_t order, spectrum_kind kind, row_range range, matrix **rows);

#endif
