/* The parts of the Matrix Market reader. */
#ifndef RITZ_IO_MATRICES_MATRIX_MARKET_H
#define RITZ_IO_MATRICES_MATRIX_MARKET_H

#include "io/entries.h"
#include "io/text.h"
#include "matrix/assemble.h"

typedef struct {
    bool has_indices, has_values, is_complex;
    bool conjugates; /* a mirror image is the conjugate */
    mirror_rule mirror;
    int64_t rows, columns, entries;
} market_header;

ritz_status market_read_header(text_reader *text, market_header *h);

/* Reads the lines after the header, in parallel. `entries` has room for the promised number, and needs no
 * index arrays if the file has no indices. The values of a complex file are pairs. */
ritz_status market_read_entries(text_reader *text, const market_header *h, triplets *entries);

/* Likewise, for some of the lines of a real file: adds to the lists however many entries they hold. With null
 * lists it only checks that they hold the promised number. */
ritz_status market_read_some(text_reader *text, const market_header *h, entry_list *entries);
/* For a file that declares a symmetry. */
ritz_status market_check_one_triangle(const triplets *t, bool is_complex);

static inline bool market_is_comment(span *line)
{
    span_skip_blanks(line);
    return line->at == line->end || *line->at == '%';
}

#endif
