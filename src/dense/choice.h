/* When a whole dense spectrum costs less than a search for some of it. */
#ifndef RITZ_DENSE_CHOICE_H
#define RITZ_DENSE_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    ALWAYS_DENSE_ORDER = 300,
    DENSE_SHARE = 5 /* from k = n / this on */
};

static inline bool dense_is_cheaper(int64_t order, int64_t count)
{
    return order <= ALWAYS_DENSE_ORDER || DENSE_SHARE * count >= order;
}

#endif
