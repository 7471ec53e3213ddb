/* What each kind of preconditioner provides. */
#ifndef RITZ_PRECOND_METHOD_H
#define RITZ_PRECOND_METHOD_H

#include "precond/precond.h"
#include "sparse/csr.h"

typedef struct {
    /* What depends on the pattern, or is decided once. It lives in p->memory. */
    ritz_status (*analyse)(precond *p);
    /* What depends on the values. It lives in p->numbers. */
    ritz_status (*compute)(precond *p);
    ritz_status (*apply)(const precond *p, block x, block y);
} precond_method;

struct precond {
    const precond_method *method;
    precond_options options;
    const row_space *space;
    backend *backend;
    csr_view a;
    const matrix *host; /* of that; null if it was wrapped */
    bool exactly_symmetric;
    scope *memory, *numbers;
    void *state;
    const double *diagonal;
    linear_operator op;
    char name[96];
};

extern const precond_method jacobi_method, block_jacobi_method, ilu_method, amg_method, shared_amg_method;

/* Sets found[kind] for each of the DIAGONAL_KINDS that A has. */
ritz_status precond_survey_diagonal(const precond *p, int32_t *found);
/* Refuses a diagonal with either. */
ritz_status precond_check_amg(bool has_zeros, bool has_both_signs);

#endif
