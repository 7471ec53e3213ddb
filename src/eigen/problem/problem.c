#include "eigen/problem/problem.h"

#include "eigen/problem/parts.h"
#include "eigen/problem/request.h"
#include "sparse/summary.h"

enum { FIRST_COUNT_FOR_LOADS = 16 };

void problem_init(eigenproblem *p, const row_space *space, const matrix *stiffness, const matrix *mass,
                  const ritz_eig_options *options)
{
    goal g = {.which = options->which,
              .count = (int)(options->which == RITZ_ALL ? (options->damping ? 2 : 1) * space->global
                                                        : options->count)};
    if (options->loads)
        g.count = (int)least(g.count, FIRST_COUNT_FOR_LOADS);
    if (which_is_counted(options->which))
        g = (goal){RITZ_INTERVAL, 1, .side = (options->which == RITZ_ABOVE) - (options->which == RITZ_BELOW)};
    *p = (eigenproblem){.options = *options,
                        .goal = g,
                        .tolerance = options->tolerance,
                        .given_stiffness = stiffness,
                        .given_mass = mass,
                        .space = space,
                        .reported_space = space};
}

/* Replaces the matrix by a copy that says whether it is symmetric, so that nothing looks again. */
static ritz_status examine(scope *s, const matrix **a, bool *is_general)
{
    if (!*a || (*a)->kind == MATRIX_CALLBACK || *is_general)
        return RITZ_OK;
    matrix *copy = NEW(s, matrix, 1);
    TRY(s->status);
    const symmetry found = symmetry_examine(*a);
    *copy = **a;
    copy->symmetric = found.is_mirror_image;
    *is_general = found.kind == SYMMETRY_NONE;
    *a = copy;
    return RITZ_OK;
}

ritz_status problem_pose(scope *s, monitor *m, bool wants_entries, eigenproblem *p)
{
    const ritz_eig_options *o = &p->options;
    const matrix *a = p->given_stiffness, *mass = p->given_mass;
    bool is_general = request_is_general(o);
    if (!o->symmetric_only && !o->definite_mass) {
        TRY(examine(s, &a, &is_general));
        TRY(examine(s, &mass, &is_general));
    }
    TRY(is_general ? general_pose(s, m, wants_entries, p) : pencil_pose(s, m, a, mass, NULL, p));
    const resident_matrix *stored = NULL;
    return o->shifted_inverse ? scaled_operator(s, p->space->backend, o->shifted_inverse,
                                                p->stiffness_exponent, &stored, &p->shifted_inverse)
                              : RITZ_OK;
}

ritz_status problem_pose_operator(scope *s, monitor *m, const linear_operator *op, eigenproblem *p)
{
    return pencil_pose(s, m, NULL, NULL, op, p);
}

bool problem_is_grid(const eigenproblem *p)
{
    enum { LONGEST_STENCIL = 32 };
    return p->stored_stiffness && p->mass_is_diagonal && p->rows_are_alike &&
           matrix_total_entries(p->stored_stiffness->host) <= LONGEST_STENCIL * p->space->global;
}

ritz_status scaled_operator(scope *s, backend *b, const matrix *a, int exponent,
                            const resident_matrix **stored, const linear_operator **op)
{
    *stored = NULL;
    if (a->kind == MATRIX_CALLBACK)
        return operator_from_callback(s, a, ldexp(1, exponent), op);
    matrix *scaled = NULL;
    resident_matrix *resident = NULL;
    if (exponent != 0)
        TRY(a->summary ? summary_scale(s, exponent, &a) : matrix_scale(s, a, exponent, &scaled));
    TRY(resident_create(s, b, scaled ? scaled : a, &resident));
    *stored = resident;
    return operator_from_resident(s, resident, op);
}

ritz_status problem_tune(scope *s, const eigenproblem *p, int width, double stiffness_products,
                         double mass_products)
{
    const double products[] = {stiffness_products, mass_products};
    for (int k = 0; k < LENGTH(products); k++) {
        const product_use use = {.format = k == 0 ? p->options.format : RITZ_FORMAT_AUTO,
                                 .width = width,
                                 .products = products[k],
                                 .single_values =
                                     k == 0 && p->stiffness_is_single && !p->options.double_only};
        if (p->tunable[k])
            TRY(resident_tune(s, p->tunable[k], &use));
    }
    return RITZ_OK;
}
