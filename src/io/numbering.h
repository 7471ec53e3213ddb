/* Gives consecutive numbers to a file's own names, ids or labels. */
#ifndef RITZ_IO_NUMBERING_H
#define RITZ_IO_NUMBERING_H

#include "io/entries.h"
#include "io/text.h"

typedef struct {
    list *bytes, *ends; /* the keys in the order that they came, one after the other */
    list *slots;        /* a hash table of their numbers */
} numbering;

ritz_status numbering_create(scope *s, numbering *n);
/* The number of the key, which is the next free one if the key is new. */
ritz_status numbering_find(numbering *n, span key, int32_t *number);
ritz_status numbering_find_label(numbering *n, ritz_label label, int32_t *number);
span numbering_key(const numbering *n, int64_t number);

static inline int64_t numbering_count(const numbering *n)
{
    return n->ends->count;
}

/* For keys that are labels: gives them in ascending order, and changes the numbers in the lists to match.
 * The second list may be null. */
ritz_status numbering_sort_labels(scope *s, const numbering *n, list *numbers, list *more_numbers,
                                  ritz_label **labels);

#endif
