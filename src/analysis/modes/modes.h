/* From a structure's matrices to an eigenproblem, and from its solution to modes. */
#ifndef RITZ_ANALYSIS_MODES_MODES_H
#define RITZ_ANALYSIS_MODES_MODES_H

#include "backend/backend.h"
#include "matrix/share.h"

enum { MOST_MODES_NOTES = 12, ASSEMBLY_ROUNDINGS = 100 };

typedef struct {
    scope *memory, *result;
    backend *home;                  /* where the shapes lie */
    int64_t order;                  /* the rows of K, then any unknowns that only M has */
    const matrix *stiffness, *mass; /* of those unknowns; after modes_hold, of the free ones */
    const matrix *damping;          /* likewise; may be null */
    int64_t first, rows;            /* the unknowns whose shapes this process gives */
    const ritz_label *labels;       /* may be null */
    int printed_digits[2];          /* of the files of K and M */
    bool *held;
    int32_t *places;                           /* of each unknown among the free ones; -1 if it is held */
    const char *second_name, *second_property; /* for messages: M and mass, or what stands in their place */
    int note_count;
    const char *notes[MOST_MODES_NOTES];
} structure;

#define STRUCTURE_NOTE(t, ...)                                                                               \
    ((t)->notes[(t)->note_count++] = scope_format((t)->result, __VA_ARGS__), (t)->result->status)

/* Gives the matrices the same unknowns, none of them held. */
ritz_status modes_match(structure *t, const matrix *stiffness, const matrix *mass);
/* Takes the held unknowns out of the matrices. */
ritz_status modes_hold(structure *t, bool mirror);

/* The eigenproblem's own options, with a band turned into an interval. */
ritz_status modes_translate(const structure *t, const ritz_eig_options *asked, ritz_eig_options *solver);

/* How far, as a share of its size, an entry may lie from the number that it was rounded from. */
ritz_status modes_precision(const matrix *a, int printed_digits, double *precision);

/* What the digits of K and M leave of each value. */
typedef struct {
    double stiffness, mass; /* their precisions */
    bool floats;            /* K lets the whole structure translate */
} export_facts;

ritz_status modes_find_floating(const structure *t, export_facts *facts);
/* How far those digits can move a value. */
double modes_uncertainty(const export_facts *facts, const ritz_eig_result *r, int64_t i);
bool modes_may_be_zero(const export_facts *facts, const ritz_eig_result *r, int64_t i);
/* For all values of the result. */
void modes_classify(const export_facts *facts, const ritz_eig_result *r, ritz_mode_kind *kinds);

/* Sets three columns of this process's rows to A r, or to |A| r, for the unit translations r. `directions`
 * has that of each of the whole structure's free unknowns, from 1, or 0. */
ritz_status modes_push(const matrix *a, product_mode mode, const uint8_t *directions, double *forces);
/* Those directions, by the labels. */
ritz_status modes_directions(const structure *t, uint8_t **directions);
/* Sets the participation and the masses, or notes why it cannot. */
ritz_status modes_participate(structure *t, view shapes, ritz_modes_result *result);
bool modes_have_directions(const structure *t);

/* Gives `shown`, which has the values of `solved` from `skipped` on, its vectors with zeros at the unknowns
 * that are held. */
ritz_status modes_expand_shapes(const structure *t, const ritz_eig_result *solved, int64_t skipped,
                                ritz_eig_result *shown);
ritz_status modes_report_labels(structure *t, ritz_modes_result *result);
/* Puts the structure's notes before its own. */
ritz_status modes_join_notes(const structure *t, ritz_eig_result *shown);

/* damped.c: the first goes on from modes_translate, and asks for two values a mode. */
ritz_status damped_translate(structure *t, const ritz_eig_options *asked, ritz_eig_options *solver);
ritz_status damped_report(structure *t, backend *host, const ritz_eig_options *asked, int64_t wanted,
                          const ritz_eig_result *solved, ritz_modes_result *result);

/* buckling.c: refuses a count that is past the number of positive load factors. */
ritz_status buckling_check_count(backend *b, const structure *t, int64_t count);

/* `solved` must last as long as the result. `wider` starts with the same values, and may have more. */
ritz_status modes_report(structure *t, const ritz_eig_options *asked, const export_facts *facts,
                         const ritz_eig_result *solved, const ritz_eig_result *wider,
                         ritz_modes_result *result);

#endif
