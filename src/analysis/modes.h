/* From a structure's matrices to an eigenproblem, and from its solution to modes. */
#ifndef RITZ_ANALYSIS_MODES_H
#define RITZ_ANALYSIS_MODES_H

#include "backend/backend.h"
#include "matrix/share.h"

enum { MOST_MODES_NOTES = 8 };

typedef struct {
    scope *memory, *result;
    backend *home;                  /* where the shapes lie */
    int64_t order;                  /* the rows of K, then any unknowns that only M has */
    const matrix *stiffness, *mass; /* of those unknowns; after modes_hold, of the free ones */
    int64_t first, rows;            /* the unknowns whose shapes this process gives */
    const ritz_label *labels;       /* may be null */
    bool *held;
    int32_t *places; /* of each unknown among the free ones; -1 if it is held */
    int note_count;
    const char *notes[MOST_MODES_NOTES];
} structure;

#define STRUCTURE_NOTE(t, ...)                                                                               \
    ((t)->notes[(t)->note_count++] = scope_format((t)->result, __VA_ARGS__), (t)->result->status)

/* Gives both matrices the same unknowns, none of them held. */
ritz_status modes_match(structure *t, const matrix *stiffness, const matrix *mass);
/* Takes the held unknowns out of the matrices. */
ritz_status modes_hold(structure *t, bool mirror);

/* The eigenproblem's own options, with a band turned into an interval. */
ritz_status modes_translate(const structure *t, const ritz_eig_options *asked, ritz_eig_options *solver);
/* `solved` must last as long as the result. */
ritz_status modes_report(structure *t, const ritz_eig_options *asked, const ritz_eig_result *solved,
                         ritz_modes_result *result);

/* How many values are zero to the digits of the stiffness matrix, and where they start. */
ritz_status modes_count_rigid(const matrix *stiffness, const ritz_eig_result *r, int64_t *first,
                              int64_t *count);

#endif
