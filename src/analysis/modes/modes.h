/* From a structure's matrices to an eigenproblem, and from its solution to modes. */
#ifndef RITZ_ANALYSIS_MODES_MODES_H
#define RITZ_ANALYSIS_MODES_MODES_H

#include "backend/backend.h"
#include "matrix/share.h"
#include "mesh/placement.h"

enum { MOST_MODES_NOTES = 32, ASSEMBLY_ROUNDINGS = 100 };

typedef struct {
    scope *memory, *result;
    backend *home;                  /* where the shapes lie */
    int64_t order;                  /* the rows of K, then any unknowns that only M has */
    const matrix *stiffness, *mass; /* of those unknowns; after modes_hold, of the free ones */
    const matrix *damping;          /* likewise; may be null */
    int64_t first, rows;            /* the unknowns whose shapes this process gives */
    const ritz_label *labels;       /* may be null */
    const int32_t *occurrences;     /* as in the result */
    placement placement;            /* its mesh may be null */
    int printed_digits[2];          /* of the files of K and M */
    bool *held;
    int32_t *places; /* of each unknown among the free ones; -1 if it is held */
    /* M r in this process's rows, and rᵀM r, for the unit rigid motions r: none, the translations, or all six
     */
    int motion_count;
    double *forces, totals[COMPONENTS];
    bool seem_swapped;                         /* K and M */
    const char *second_name, *second_property; /* for messages: M and mass, or what stands in their place */
    int note_count;
    const char *notes[MOST_MODES_NOTES];
} structure;

#define STRUCTURE_NOTE(t, ...)                                                                               \
    ((t)->notes[(t)->note_count++] = scope_format((t)->result, __VA_ARGS__), (t)->result->status)

/* Gives the matrices the same unknowns, none of them held. */
ritz_status modes_match(structure *t, const matrix *stiffness, const matrix *mass);
/* Sets the occurrences, and copies the labels to the result's memory. */
ritz_status modes_keep_labels(structure *t);
/* on_mesh.c: puts the unknowns on a mesh, and refuses one that is not theirs. Without labels they go node by
 * node. */
ritz_status modes_place(structure *t, const mesh *m, bool gives_shapes);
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

/* ---- directions.c: which unknowns are translations ---- */

static inline bool is_translation(int64_t direction)
{
    return direction >= 1 && direction <= RITZ_DIRECTIONS;
}

bool modes_have_directions(const structure *t);
/* That of each of the whole structure's free unknowns, from 1, or 0: by the labels, and by the mesh. */
ritz_status modes_directions(const structure *t, uint8_t **directions);
/* Clears those that the matrices show to be none. `are_known` is false if they cannot tell. */
ritz_status modes_check_directions(structure *t, uint8_t *directions, bool *are_known, bool *found_rotations);

/* ---- mass.c ---- */

/* Sets this process's rows of A x, or of |A| |x|. x is on the host, with all rows of the whole. */
ritz_status modes_multiply(const matrix *a, product_mode mode, int width, const double *x, double *y);
/* The same for the three unit translations. */
ritz_status modes_push(const matrix *a, product_mode mode, const uint8_t *directions, double *forces);
/* Sets the forces and the totals, or notes why it cannot. */
ritz_status modes_weigh(structure *t);
/* Asks for the modes that hold that share of the mass. */
ritz_status modes_load(const structure *t, double fraction, bool has_count, ritz_eig_options *solver);
ritz_status modes_participate(const structure *t, view shapes, ritz_modes_result *result);
ritz_status modes_note_fraction(structure *t, double fraction, const ritz_modes_result *result);

/* ---- mistakes.c and loose.c: what is wrong with a model ---- */

enum { NAMED_NODES = 8 };

/* The first few nodes of some rows, or those rows themselves where there are no labels. */
typedef struct {
    int64_t count, named[NAMED_NODES];
    char text[40 * NAMED_NODES];
} node_list;

/* Rows that are marked with a positive weight, the heaviest first. Those inside elements are left out. */
ritz_status modes_list_nodes(const structure *t, const double *weights, node_list *nodes);

#define SWAPPED_NOTE                                                                                         \
    "K and M seem to be swapped: the rows of the second add up to almost nothing, as those of a stiffness "  \
    "do."

/* Refuses one matrix that is given twice, and sees whether the two are swapped. */
ritz_status modes_check_pair(structure *t);
/* Names the nodes that have no mass, or that can move with neither mass nor stiffness. */
ritz_status modes_note_massless(structure *t, const ritz_eig_result *solved);
/* Whether that takes the place of a note of the solver. */
bool modes_restates(const structure *t, const char *note);
/* Names the nodes of loose parts and of mechanisms. There is a kind for each shape. */
ritz_status modes_note_loose(structure *t, const export_facts *facts, view shapes,
                             const ritz_mode_kind *kinds);

/* ---- report.c ---- */

/* Gives `shown`, which has the values of `solved` from `skipped` on, its vectors with zeros at the unknowns
 * that are held. */
ritz_status modes_expand_shapes(const structure *t, const ritz_eig_result *solved, int64_t skipped,
                                ritz_eig_result *shown);
/* The labels, the mesh, and what is held. */
ritz_status modes_report_labels(structure *t, ritz_modes_result *result);
/* Puts the structure's notes before its own, and drops those that the structure's say better. */
ritz_status modes_join_notes(const structure *t, ritz_eig_result *shown);

/* damped.c: the first goes on from modes_translate, and asks for two values a mode. */
ritz_status damped_translate(structure *t, const ritz_eig_options *asked, ritz_eig_options *solver);
ritz_status damped_report(structure *t, backend *host, const ritz_eig_options *asked, int64_t wanted,
                          const ritz_eig_result *solved, ritz_modes_result *result);

/* buckling.c: refuses a count that is past the number of positive load factors. */
ritz_status buckling_check_count(backend *b, const structure *t, int64_t count);

/* `solved` must last as long as the result. `wider` starts with the same values, and may have more. */
ritz_status modes_report(structure *t, const ritz_modes_options *options, const export_facts *facts,
                         const ritz_eig_result *solved, const ritz_eig_result *wider,
                         ritz_modes_result *result);

#endif
