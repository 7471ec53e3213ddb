#include "sparse/codes.h"

#include "backend/kernels/summary.h"
#include "sparse/csr.h"

enum { SAMPLES = 2048, LEAST_ENTRIES = 1 << 17, LEAST_PRODUCTS = 30 };

/* Fills the table from a sample, and gives the share of that which was in it already. */
static ritz_status learn_values(backend *b, const csr_view *a, scalar *table, double *repeats)
{
    LOCAL_SCOPE(temporary);
    scalar *drawn = NEW_ON(b, &temporary, scalar, SAMPLES);
    TRY(temporary.status);
    TRY(RUN_STEP(b, summary, sample_value, SAMPLES, *a, drawn));
    const scalar *samples = backend_fetch(b, &temporary, drawn, SAMPLES, sizeof *drawn);
    TRY(temporary.status);
    for (int slot = 0; slot < NO_CODE; slot++)
        table[slot] = NAN;
    for (int k = 0; k < SAMPLES; k++) {
        const int slot = code_slot(table, samples[k]);
        if (slot == NO_CODE)
            continue;
        *repeats += (double)(table[slot] == samples[k]) / SAMPLES;
        table[slot] = samples[k];
    }
    return RITZ_OK;
}

ritz_status codes_build(scope *s, backend *b, const csr_view *a, const product_use *use,
                        const sparse_layout **layout)
{
    *layout = NULL;
    if (use->width > 1 || use->products < LEAST_PRODUCTS || a->entries < LEAST_ENTRIES)
        return RITZ_OK;
    scalar *table = NEW(s, scalar, NO_CODE);
    double repeats = 0;
    TRY(s->status);
    TRY(learn_values(b, a, table, &repeats));
    if (repeats < 0.85)
        return RITZ_OK;
    sparse_layout *made = NEW(s, sparse_layout, 1);
    const value_codes coded = {NEW_ON(b, s, uint8_t, a->entries),
                                      backend_borrow(b, s, table, NO_CODE, sizeof *table)};
    TRY(s->status);
    *made = layout_plain(a);
    made->coded = coded;
    *layout = made;
    return RUN_STEP(b, summary, encode_value, a->entries, a->values, coded.table, coded.codes);
}
