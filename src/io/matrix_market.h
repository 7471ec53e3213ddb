/* The parts of the Matrix Market reader. */
#ifndef RITZ_IO_MATRIX_MARKET_H
#define RITZ_IO_MATRIX_MARKET_H

#include "io/text.h"
#include "matrix/assemble.h"

typedef struct {
    bool has_indices, has_values;
    mirror_rule mirror;
    int64_t rows, columns, entries;
} market_header;

/* Reads the lines after the header, in parallel. `entries` has room for the promised number, and needs no
 * index arrays if the file has no indices. */
ritz_status market_read_entries(text_reader *text, const market_header *h, triplets *entries);

static inline bool market_is_comment(span *line)
{
    span_skip_blanks(line);
    return line->at == line->end || *line->at == '%';
}

#endif
