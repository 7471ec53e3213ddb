/* What each format would cost, which to choose, and how to build it. */
#ifndef RITZ_SPARSE_FORMATS_H
#define RITZ_SPARSE_FORMATS_H

#include "sparse/survey.h"

/* The products that a matrix is wanted for. */
typedef struct {
    ritz_format format;
    float_type type; /* of the vectors and the sums */
    int width;
    double products;    /* how many are expected: a conversion must pay for itself */
    bool single_values; /* with FLOAT64: the matrix may be rounded to float32 */
} product_use;

typedef struct {
    ritz_format format;
    const char *reason;
} format_choice;

static inline float_type use_value_type(const product_use *use)
{
    return use->single_values ? FLOAT32 : use->type;
}

static inline int float_bytes(float_type type)
{
    return type == FLOAT32 ? 4 : 8;
}

/* CSR as it is. */
static inline sparse_layout layout_plain(const csr_view *a)
{
    return (sparse_layout){.format = RITZ_FORMAT_CSR,
                           .csr = *a,
                           .rows = {.size = 1,
                                    .count = a->rows,
                                    .blocks = a->entries,
                                    .offsets = (int64_t *)a->offsets,
                                    .indices = (int32_t *)a->indices,
                                    .values = (void *)a->values}};
}

/* ---- format_choice.c ---- */

const char *format_name(ritz_format format);
/* The bytes of the matrix that a product reads. Those of BSR are from a sample. */
ritz_status format_bytes(sparse_survey *v, ritz_format format, float_type value_type, double *bytes);
/* Whether that many are out of all proportion to the matrix. */
bool format_explodes(const csr_view *a, double bytes);
/* The length of the rows that HYB keeps in ELL. */
int64_t format_hybrid_length(const csr_view *a);
/* Goes by the pattern and never by a timing: formats sum in different orders, and results must repeat. */
ritz_status format_choose(sparse_survey *v, const product_use *use, format_choice *choice);

/* ---- format_build.c ---- */

/* Refuses a format that explodes. */
ritz_status layout_build(scope *s, sparse_survey *v, ritz_format format, const product_use *use,
                         sparse_layout *built);
/* The bytes of the matrix that a product reads. */
double layout_bytes(const sparse_layout *a);

#endif
