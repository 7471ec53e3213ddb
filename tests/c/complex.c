/* The eigensolver, compiled for complex numbers, from the request to the result. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "eigen/eigen.h"
#include "eigen/report/report.h"

enum { SITES = 90 };
static const double flux = 0.37;

typedef struct {
    double site, hop; /* the energy on a site, and the size of a step to the next */
    double penalty;   /* on the first site alone */
} ring;

/* Each step round the ring has a phase. */
static int multiply(void *user, int64_t rows, int width, const double *in, double *out)
{
    const ring *r = user;
    const scalar *x = (const scalar *)in, turn = r->hop * cexp(flux * I);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t c = 0; c < width; c++)
            ((scalar *)out)[i * width + c] = (r->site + (i == 0) * r->penalty) * x[i * width + c] +
                                             turn * x[(i + 1) % rows * width + c] +
                                             conj(turn) * x[(i + rows - 1) % rows * width + c];
    return 0;
}

static matrix callback_of(const ring *r)
{
    return (matrix){
        .kind = MATRIX_CALLBACK, .rows = SITES, .columns = SITES, .apply = multiply, .user = (void *)r};
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* A penalty cuts the ring, and leaves a chain. */
static void exact_values(ring k, ring m, double *values)
{
    for (int wave = 0; wave < SITES; wave++) {
        const double twice_cosine =
            2 * cos(k.penalty > 0 ? M_PI * wave / SITES : 2 * M_PI * wave / SITES + flux);
        values[wave] = k.penalty > 0 && wave == 0
                           ? k.penalty
                           : (k.site + k.hop * twice_cosine) / (m.site + m.hop * twice_cosine);
    }
    qsort(values, SITES, sizeof *values, ascending);
}

static void check(ring k, const ring *mass, ritz_eig_options o, ritz_completeness proof)
{
    static scalar kx[SITES * SITES], mx[SITES * SITES];
    profile timings = {0};
    backend b = backend_cpu(&timings);
    ring m = mass ? *mass : (ring){.site = 1};
    const matrix stiffness = callback_of(&k), weights = callback_of(&m);
    ritz_eig_result *r = NULL;
    double exact[SITES];
    o.tolerance = 1e-10;
    o.max_iterations = 5000;
    assert_int_equal(eigen_solve(&b, &stiffness, mass ? &weights : NULL, &o, &r), RITZ_OK);
    assert_int_equal(r->completeness, proof);
    assert_int_equal(r->count, o.count);
    exact_values(k, m, exact);
    multiply(&k, SITES, (int)r->count, r->vectors, (double *)kx);
    multiply(&m, SITES, (int)r->count, r->vectors, (double *)mx);
    const scalar *x = (const scalar *)r->vectors;
    for (int64_t c = 0; c < r->count; c++) {
        const double value = exact[o.which == RITZ_LARGEST ? SITES - r->count + c : c],
                     size = 1 + fabs(value);
        assert_true(fabs(r->values[c] - value) < 1e-9 * size);
        for (int64_t i = 0; i < SITES; i++)
            assert_true(cabs(kx[i * r->count + c] - value * mx[i * r->count + c]) < 1e-8 * size);
        for (int64_t other = 0; other <= c; other++) {
            scalar overlap = 0;
            for (int64_t i = 0; i < SITES; i++)
                overlap += conj(x[i * r->count + other]) * mx[i * r->count + c];
            assert_true(cabs(overlap - (other == c)) < 1e-10);
        }
    }
    eigen_free_result(r);
}

static void lanczos_finds_either_end(void **state)
{
    for (ritz_which which = RITZ_SMALLEST; which <= RITZ_LARGEST; which++)
        check((ring){.hop = 1}, NULL,
              (ritz_eig_options){.count = 5, .which = which, .method = RITZ_METHOD_LANCZOS},
              RITZ_COMPLETENESS_PROBE);
}

static void a_whole_spectrum(void **state)
{
    check((ring){.hop = 1}, NULL,
          (ritz_eig_options){.count = SITES, .which = RITZ_ALL, .method = RITZ_METHOD_DENSE},
          RITZ_COMPLETENESS_FULL);
}

static void a_pencil(void **state)
{
    check((ring){.site = 3, .hop = -1}, &(ring){.site = 4, .hop = 1},
          (ritz_eig_options){.count = 7, .method = RITZ_METHOD_DENSE}, RITZ_COMPLETENESS_FULL);
}

static void refinement_recovers_what_a_penalty_drowns(void **state)
{
    check((ring){.site = 3, .hop = -1, .penalty = 1e16}, NULL,
          (ritz_eig_options){.count = SITES, .which = RITZ_ALL, .method = RITZ_METHOD_DENSE},
          RITZ_COMPLETENESS_FULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lanczos_finds_either_end),
                                       cmocka_unit_test(a_whole_spectrum), cmocka_unit_test(a_pencil),
                                       cmocka_unit_test(refinement_recovers_what_a_penalty_drowns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
