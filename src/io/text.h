/* Lines and fields of a text file. */
#ifndef RITZ_IO_TEXT_H
#define RITZ_IO_TEXT_H

#include "io/source.h"

typedef struct {
    const char *at, *end;
} span;

typedef struct {
    source *in;
    char newline; /* a carriage return where that alone ends the lines */
    int64_t line; /* how many have been handed out */
} text_reader;

/* Skips a byte-order mark. */
text_reader text_start(source *in);

/* The next line without its end. `line->at` is null after the last one. */
ritz_status text_next_line(text_reader *t, span *line);

/* As many whole lines as the window holds, and nothing after the last. The caller adds them to `line`. */
ritz_status text_next_lines(text_reader *t, span *lines);

/* Control-Z is what DOS tools leave at the end of a file. */
static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\x1a';
}

static inline void span_skip_blanks(span *s)
{
    while (s->at < s->end && is_blank(*s->at))
        s->at++;
}

/* Takes the next run of characters that are not blank. It is empty at the end of the line. */
span span_take_word(span *s);
/* Ignores case. */
bool span_is(span s, const char *word);

/* These take a whole word, or leave the span at its start and return false. A real may have Fortran's
 * exponents, 1D+04 and 1.0-100. An integer may be written as a real. */
bool span_take_real(span *s, double *value);
bool span_take_integer(span *s, int64_t *value);

enum { QUOTE_BYTES = 48 };

/* A word for a message: shortened, and with no control characters. */
const char *span_quote(span s, char quoted[QUOTE_BYTES]);

#endif
