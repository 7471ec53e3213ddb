/* All that a plan goes by, as plain numbers. */
#ifndef RITZ_EIGEN_PLAN_FACTS_H
#define RITZ_EIGEN_PLAN_FACTS_H

#include "eigen/problem/problem.h"

typedef enum { STORED_NOWHERE, STORED_SPARSE, STORED_DENSE } storage_kind;
typedef enum { MASS_NONE, MASS_DIAGONAL, MASS_STORED, MASS_CALLBACK } mass_kind;

typedef struct {
    /* The machine */
    machine machine;
    double free_bytes;

    /* The request */
    goal goal;
    ritz_method method;
    double tolerance;
    bool is_quadratic, may_form; /* the second: the entries of a callback can still be found */
    bool certify, double_only, values_only, has_shifted_inverse, has_definite_mass, waives_completeness;
    int64_t start_count;
    bool has_loads;
    bool has_preconditioner; /* or asks for one */
    bool needs_lobpcg;       /* for options that no other method takes */
    int64_t confining_start; /* how many vectors a start has, if the search must keep to it */

    /* The matrices, as in `eigenproblem` */
    matrix_structure structure;
    storage_kind storage;
    bool favours_blocks;
    mass_kind mass;
    int64_t order, local_rows, entries;
    int chunk_width;
    bool has_entries, may_factorize, has_host_entries, is_indefinite, is_grid, mass_is_singular;
    double typical_row, largest_row, lowest_diagonal, highest_diagonal;

    /* These cost time, and are measured only once a plan has asked for them. */
    double separator;    /* about the size of the top one; 0 until then */
    bool is_small_world; /* a few steps reach most rows, so it has no small one */
    struct {
        bool is_measured, fits;
        factor_cost cost;
    } factor;
} plan_facts;

/* Of a problem that may not be posed yet. Free memory is left infinite. */
plan_facts facts_of(const eigenproblem *p);

/* These leave the same facts in all processes. */
ritz_status facts_measure_memory(const eigenproblem *p, plan_facts *facts);
ritz_status facts_measure_separator(const eigenproblem *p, plan_facts *facts);

/* The search for a separator ends at this size. */
enum { LARGE_SEPARATOR = 6000 };

#endif
