/* Random numbers that depend on a seed and a position alone: not on threads, ranks or devices. */
#ifndef RITZ_BASE_RANDOM_H
#define RITZ_BASE_RANDOM_H

#include <stdint.h>

#include <string.h>

#include "base/scalar.h"

/* The output function of SplitMix64. */
SHARED_FUNCTION uint64_t random_mix(uint64_t z)
{
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

SHARED_FUNCTION uint64_t random_bits(uint64_t seed, uint64_t position)
{
    return random_mix(random_mix(seed) + (position + 1) * 0x9e3779b97f4a7c15U);
}

/* In (0, 1). */
SHARED_FUNCTION double random_uniform(uint64_t seed, uint64_t position)
{
    return ((double)(random_bits(seed, position) >> 12) + 0.5) * 0x1p-52;
}

/* Whether so many random vectors hold more than that share of any given vector, but once in a million times.
 * The chance that b of them together hold less than t/√n is about tᵇ at most. A complex one counts as two. */
static inline bool random_excludes_share(double share, int64_t order, int width)
{
    return share * sqrt((double)order) < pow(1e-6, 1.0 / (SCALAR_PARTS * width));
}

enum { SIGN_SEED = 6 };

/* Each reported vector has a positive sum under these: the sizes of a random vector's entries. */
SHARED_FUNCTION double random_sign_weight(uint64_t row)
{
    return scalar_abs(scalar_of(random_uniform(SIGN_SEED, SCALAR_PARTS * row),
                                random_uniform(SIGN_SEED, SCALAR_PARTS * row + 1)));
}

SHARED_FUNCTION uint64_t random_part_hash(uint64_t place, double part)
{
    uint64_t bits = 0;
    memcpy(&bits, &part, sizeof bits);
    return random_mix(bits + (place ^ place >> 29));
}

/* Of an entry's value and its unordered place. That of its mirror image cancels it. */
SHARED_FUNCTION uint64_t random_entry_hash(int64_t i, int64_t j, scalar value)
{
    const uint64_t place = (uint64_t)(i < j ? i << 32 | j : j << 32 | i) * 0x9e3779b97f4a7c15U;
    const int half = (j > i) - (j < i);
    if (SCALAR_PARTS == 1)
        return (uint64_t)half * random_part_hash(place, scalar_real(value));
    /* Adding zero takes the sign off a zero, which conjugation turns. */
    const uint64_t hash = random_part_hash(random_part_hash(place, scalar_real(value) + 0.0),
                                           half * scalar_imaginary(value) + 0.0);
    return half != 0 ? (uint64_t)half * hash : scalar_imaginary(value) != 0;
}

/* Fills `order` with a permutation of 0 … count − 1. */
static inline void random_permutation(uint64_t seed, int64_t count, int32_t *order)
{
    for (int64_t i = 0; i < count; i++) {
        const uint64_t other = random_bits(seed, (uint64_t)i) % (uint64_t)(i + 1);
        order[i] = (int32_t)i;
        order[i] = order[other];
        order[other] = (int32_t)i;
    }
}

#endif
