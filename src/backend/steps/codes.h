/* A matrix from physics often has only a few different values. A byte can then stand for each entry. */
#ifndef RITZ_BACKEND_STEPS_CODES_H
#define RITZ_BACKEND_STEPS_CODES_H

#include "backend/kernels/layout.h"
#include "backend/steps/step.h"
#include "base/random.h"

/* The slot that holds the value, or else a free one for it, or else NO_CODE. Free slots hold NaN. */
SHARED_FUNCTION int code_slot(const scalar *table, scalar value)
{
    enum { MOST_PROBES = 4 };
    const uint64_t hash = random_part_hash(random_part_hash(0, scalar_real(value)), scalar_imaginary(value));
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        const int slot = (int)(((hash >> 32) * (NO_CODE - MOST_PROBES)) >> 32) + probe;
        if (table[slot] == value || isnan(scalar_real(table[slot])))
            return slot;
    }
    return NO_CODE;
}

typedef struct {
    csr_view a;
    scalar *samples;
} sample_value_arguments;

STEP void sample_value_step(const sample_value_arguments *s, int64_t item)
{
    s->samples[item] = s->a.values[random_bits(0, (uint64_t)item) % (uint64_t)s->a.entries];
}

typedef struct {
    const scalar *values, *table;
    uint8_t *codes;
} encode_value_arguments;

STEP void encode_value_step(const encode_value_arguments *s, int64_t p)
{
    const int slot = code_slot(s->table, s->values[p]);
    s->codes[p] = (uint8_t)(slot != NO_CODE && s->table[slot] == s->values[p] ? slot : NO_CODE);
}

#endif
