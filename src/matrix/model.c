/* From a model's name to its matrices. */
#include "matrix/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

typedef enum { SOLID, POISSON, RMAT, RANDOM, SPECTRUM, NO_MODEL } model_family;

static const struct {
    const char *prefix, *form;
    int sizes;
    const char *variants[4]; /* the first is the default */
} families[] = {
    [SOLID] = {"solid:", "solid:NXxNYxNZ[:consistent|lumped]", 3, {"consistent", "lumped"}},
    [POISSON] = {"poisson:", "poisson:N", 1, {0}},
    [RMAT] = {"rmat:", "rmat:SCALE", 1, {0}},
    [RANDOM] = {"random:", "random:N", 1, {0}},
    [SPECTRUM] = {"spectrum:",
                  "spectrum:N[:uniform|graded|clustered|repeated]",
                  1,
                  {"uniform", "graded", "clustered", "repeated"}},
};

typedef struct {
    model_family family;
    int64_t sizes[3];
    int variant;
} model;

static model_family family_of(const char *text)
{
    model_family family = SOLID;
    while (family != NO_MODEL && strncmp(text, families[family].prefix, strlen(families[family].prefix)) != 0)
        family++;
    return family;
}

bool model_is_named(const char *text)
{
    return family_of(text) != NO_MODEL;
}

static bool parse(const char *text, model *m)
{
    const char *at = text + strlen(families[m->family].prefix);
    for (int d = 0; d < families[m->family].sizes; d++) {
        if ((d > 0 && *at++ != 'x') || !isdigit((unsigned char)*at))
            return false;
        char *end = NULL;
        m->sizes[d] = strtoll(at, &end, 10);
        if (m->sizes[d] < 1)
            return false;
        at = end;
    }
    if (*at != ':')
        return *at == '\0';
    const char *const *variants = families[m->family].variants;
    for (m->variant = 0; m->variant < LENGTH(families[0].variants) && variants[m->variant]; m->variant++)
        if (strcmp(at + 1, variants[m->variant]) == 0)
            return true;
    return false;
}

static double order_of(const model *m)
{
    const double first = (double)m->sizes[0];
    switch (m->family) {
    case SOLID:
        return 3 * first * (double)m->sizes[1] * (double)m->sizes[2];
    case POISSON:
        return first * first * first;
    case RMAT:
        return exp2(first);
    default:
        return first;
    }
}

static ritz_status build(const model *m, scope *s, matrix **a)
{
    switch (m->family) {
    case SOLID:
        return model_solid_stiffness(s, m->sizes, a);
    case POISSON:
        return model_poisson(s, m->sizes[0], a);
    case RMAT:
        return model_rmat(s, m->sizes[0], a);
    case RANDOM:
        return model_random(s, m->sizes[0], a);
    default:
        return model_spectrum(s, m->sizes[0], (spectrum_kind)m->variant, a);
    }
}

static ritz_status label(scope *s, matrix *a, const char *text)
{
    a->symmetric = true;
    a->name = scope_format(s, "%s", text);
    return s->status;
}

static ritz_status understand(const char *text, model *m)
{
    *m = (model){.family = family_of(text)};
    if (m->family == NO_MODEL)
        return FAIL(RITZ_BAD_INPUT,
                    "%s: no such model; there are solid:NXxNYxNZ, poisson:N, rmat:SCALE, "
                    "random:N and spectrum:N",
                    text);
    if (!parse(text, m))
        return FAIL(RITZ_BAD_INPUT, "%s: write this model as %s, with sizes of 1 or more", text,
                    families[m->family].form);
    if (order_of(m) > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT, "%s: %.3g rows are past the limit of %d", text, order_of(m), INT32_MAX);
    return RITZ_OK;
}

static ritz_status name_model(const char *text, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "%s: %s", text, status_message());
}

ritz_status model_build(const char *text, scope *s, matrix **a, scope *mass_scope, matrix **mass)
{
    model m;
    TRY(understand(text, &m));
    TRY(name_model(text, build(&m, s, a)));
    TRY(label(s, *a, text));
    if (mass)
        *mass = NULL;
    if (!mass || m.family != SOLID)
        return RITZ_OK;
    TRY(model_solid_mass(mass_scope, m.sizes, m.variant == 1, mass));
    return label(mass_scope, *mass, text);
}

ritz_status model_describe(const char *text, model_facts *facts)
{
    model m;
    TRY(understand(text, &m));
    *facts = (model_facts){(int64_t)order_of(&m), m.family == SOLID, m.family == RMAT, m.family == SPECTRUM};
    return RITZ_OK;
}

static ritz_status build_rows(const model *m, scope *s, bool of_mass, row_range range, matrix **rows)
{
    switch (m->family) {
    case SOLID:
        return of_mass ? model_solid_mass_rows(s, m->sizes, m->variant == 1, range, rows)
                       : model_solid_stiffness_rows(s, m->sizes, range, rows);
    case POISSON:
        return model_poisson_rows(s, m->sizes[0], range, rows);
    case RANDOM:
        return model_random_rows(s, m->sizes[0], range, rows);
    default:
        return model_spectrum_rows(s, m->sizes[0], (spectrum_kind)m->variant, range, rows);
    }
}

ritz_status model_rows(scope *s, const char *text, bool of_mass, row_range range, matrix **rows)
{
    model m;
    TRY(understand(text, &m));
    return name_model(text, build_rows(&m, s, of_mass, range, rows));
}

ritz_status model_edges(scope *s, const char *text, int part, int parts, triplets *edges)
{
    model m;
    TRY(understand(text, &m));
    return name_model(text, model_rmat_edges(s, m.sizes[0], part, parts, edges));
}
