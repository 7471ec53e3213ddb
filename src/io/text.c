#include "io/text.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/number.h"

enum { LONGEST_REAL = 400, MOST_SAFE_DIGITS = 18 };

text_reader text_start(source *in)
{
    if (source_starts_with(in, "\xef\xbb\xbf"))
        in->at += 3;
    const char *first = in->at + strcspn(in->at, "\r\n");
    const bool is_old_mac = *first == '\r' && first[strspn(first, "\r")] != '\n';
    return (text_reader){in, is_old_mac ? '\r' : '\n', 0};
}

static ritz_status too_long(const text_reader *t)
{
    return FAIL(RITZ_BAD_INPUT, "line %" PRId64 ": the line is longer than a megabyte", t->line + 1);
}

ritz_status text_next_line(text_reader *t, span *line)
{
    source *in = t->in;
    if (!in->finished && !memchr(in->at, t->newline, (size_t)(in->end - in->at)))
        TRY(source_refill(in));
    const char *end = memchr(in->at, t->newline, (size_t)(in->end - in->at));
    if (!end && !in->finished)
        return too_long(t);
    *line = in->at == in->end ? (span){0} : (span){in->at, end ? end : in->end};
    t->line += line->at != NULL;
    in->at = end ? end + 1 : in->end;
    return RITZ_OK;
}

ritz_status text_next_lines(text_reader *t, span *lines)
{
    source *in = t->in;
    if (!in->finished)
        TRY(source_refill(in));
    const char *last = memrchr(in->at, t->newline, (size_t)(in->end - in->at));
    if (!last && !in->finished)
        return too_long(t);
    *lines = (span){in->at, in->finished ? in->end : last + 1};
    in->at = lines->end;
    return RITZ_OK;
}

span span_take_word(span *s)
{
    span_skip_blanks(s);
    span word = {s->at, s->at};
    while (word.end < s->end && !is_blank(*word.end))
        word.end++;
    s->at = word.end;
    return word;
}

bool span_is(span s, const char *word)
{
    return (size_t)(s.end - s.at) == strlen(word) && strncasecmp(s.at, word, strlen(word)) == 0;
}

static bool ends_word(const span *s, const char *at)
{
    return at == s->end || is_blank(*at);
}

/* Writes the word again with an `e` where its mantissa ends. */
static bool take_fortran_real(span *s, const char *start, const char *mantissa_end, double *value)
{
    const bool has_letter = *mantissa_end == 'D' || *mantissa_end == 'd';
    span rest = {mantissa_end + has_letter, s->end};
    if (ends_word(s, rest.at))
        return false;
    const span exponent = span_take_word(&rest);
    const size_t first = (size_t)(mantissa_end - start), second = (size_t)(exponent.end - exponent.at);
    /* Fortran drops the letter only to make room for a third digit. */
    const bool is_bare =
        (*mantissa_end == '+' || *mantissa_end == '-') && second == 4 && memchr(start, '.', first);
    char text[LONGEST_REAL];
    if ((!has_letter && !is_bare) || first + 1 + second > sizeof text)
        return false;
    memcpy(text, start, first);
    text[first] = 'e';
    memcpy(text + first + 1, exponent.at, second);
    if (number_parse(text, text + first + 1 + second, value) != text + first + 1 + second)
        return false;
    s->at = exponent.end;
    return true;
}

bool span_take_real(span *s, double *value)
{
    span_skip_blanks(s);
    const char *start = s->at + (s->end - s->at > 1 && s->at[0] == '+' && s->at[1] != '-');
    const char *end = number_parse(start, s->end, value);
    if (!end)
        return false;
    if (!ends_word(s, end))
        return take_fortran_real(s, start, end, value);
    s->at = end;
    return true;
}

bool span_take_integer(span *s, int64_t *value)
{
    span_skip_blanks(s);
    const char *at = s->at, *limit = s->at + least(s->end - s->at, MOST_SAFE_DIGITS);
    int64_t sum = 0;
    for (; at < limit && *at >= '0' && *at <= '9'; at++)
        sum = 10 * sum + (*at - '0');
    if (at > s->at && ends_word(s, at)) {
        s->at = at;
        *value = sum;
        return true;
    }
    span rest = *s;
    double real = 0;
    if (!span_take_real(&rest, &real) || real != rint(real) || !isfinite(real))
        return false;
    *s = rest;
    *value = (int64_t)fmax(-0x1p62, fmin(real, 0x1p62));
    return true;
}

const char *span_quote(span s, char quoted[QUOTE_BYTES])
{
    const int64_t length = least(s.end - s.at, QUOTE_BYTES - 1);
    for (int64_t i = 0; i < length; i++)
        quoted[i] = (char)((unsigned char)s.at[i] < ' ' || s.at[i] == '\x7f' ? '?' : s.at[i]);
    quoted[length] = '\0';
    return quoted;
}
