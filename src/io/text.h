/* Lines and fields of a text file. */
#ifndef RITZ_IO_TEXT_H
#define RITZ_IO_TEXT_H

#include <inttypes.h>

#include "io/source.h"

typedef struct {
    const char *at, *end;
} span;

typedef struct {
    source *in;
    char newline; /* a carriage return where that alone ends the lines */
    int64_t line; /* how many have been handed out */
} text_reader;

#define FAIL_AT(line, format, ...) FAIL(RITZ_BAD_INPUT, "line %" PRId64 ": " format, (line), ##__VA_ARGS__)

/* Turns text with the byte-order mark of UTF-16 into UTF-8, and leaves any other as it is. */
ritz_status text_decode(source *in);

/* The significant digits that the file's first numbers with an exponent all have, or 0. */
int text_printed_digits(const source *in);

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

static inline span span_trimmed(span s)
{
    span_skip_blanks(&s);
    while (s.at < s.end && is_blank(s.end[-1]))
        s.end--;
    return s;
}

static inline bool span_is_blank(span s)
{
    span_skip_blanks(&s);
    return s.at == s.end;
}

/* A field of fixed width, counted from 0, without its blanks. It is empty past the end of the line. */
span span_field(span line, int64_t start, int64_t width);
/* Takes the next line of a text that is in memory. */
span span_take_line(span *text, char newline);
/* Takes the next run of characters that are not blank. It is empty at the end of the line. */
span span_take_word(span *s);
/* Ignores case. */
bool span_is(span s, const char *word);

/* The same for each of some words that are separated by bars. */
bool span_is_any(span s, const char *words);

/* These take a whole word, or leave the span at its start and return false. A real may have Fortran's
 * exponents, 1D+04 and 1.0-100. An integer may be written as a real. */
bool span_take_real(span *s, double *value);
bool span_take_integer(span *s, int64_t *value);

/* The whole span as Fortran reads a field: blanks do not count, and 1.5+3 is 1500. */
bool span_to_fortran_real(span s, double *value);
/* The whole span, with digits and a sign only. */
bool span_to_integer(span s, int64_t *value);

enum { QUOTE_BYTES = 48 };

/* A word for a message: shortened, and with no control characters. */
const char *span_quote(span s, char quoted[QUOTE_BYTES]);

#define QUOTED(s) span_quote((s), (char[QUOTE_BYTES]){0})

/* A copy that is valid UTF-8: any other byte is spelled as \xe9. Null if the scope fails. */
char *span_copy(scope *s, span text);

#endif
