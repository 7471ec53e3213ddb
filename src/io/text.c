#include "io/text.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/number.h"
#include "base/utf8.h"

enum { LONGEST_REAL = 400, MOST_SAFE_DIGITS = 18 };

ritz_status text_decode(source *in)
{
    if (!source_starts_with(in, "\xff\xfe") && !source_starts_with(in, "\xfe\xff"))
        return RITZ_OK;
    TRY(source_load(in));
    size_t left = (size_t)(in->end - in->at), room = left / 2 * 3;
    char *decoded = NEW(in->memory, char, (int64_t)room + 1), *from = (char *)in->at, *to = decoded;
    TRY(in->memory->status);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FAIL(RITZ_BAD_INPUT, "this system cannot decode UTF-16; save the text as UTF-8");
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    *to = '\0';
    in->at = in->window = decoded;
    in->end = to;
    return left == 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the UTF-16 text is truncated or corrupt");
}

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

span span_field(span line, int64_t start, int64_t width)
{
    const int64_t length = line.end - line.at;
    return span_trimmed((span){line.at + least(start, length), line.at + least(start + width, length)});
}

span span_take_line(span *text, char newline)
{
    const char *end = memchr(text->at, newline, (size_t)(text->end - text->at));
    const span line = {text->at, end ? end : text->end};
    text->at = end ? end + 1 : text->end;
    return line;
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

bool span_is_any(span s, const char *words)
{
    for (size_t length = 0; *words; words += length + (words[length] == '|')) {
        length = strcspn(words, "|");
        if ((size_t)(s.end - s.at) == length && strncasecmp(s.at, words, length) == 0)
            return true;
    }
    return false;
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

bool span_to_fortran_real(span s, double *value)
{
    if (s.at < s.end && number_parse(s.at, s.end, value) == s.end)
        return true;
    char text[LONGEST_REAL], *end = text;
    for (; s.at < s.end && end + 2 < text + sizeof text; s.at++) {
        const bool is_sign = *s.at == '+' || *s.at == '-';
        if (is_blank(*s.at) || (*s.at == '+' && end == text))
            continue;
        if (is_sign && end > text && end[-1] != 'e')
            *end++ = 'e';
        *end++ = (char)(*s.at == 'D' || *s.at == 'd' || *s.at == 'E' ? 'e' : *s.at);
    }
    return s.at == s.end && number_parse(text, end, value) == end;
}

bool span_to_integer(span s, int64_t *value)
{
    const bool is_negative = s.at < s.end && *s.at == '-';
    s.at += is_negative || (s.at < s.end && *s.at == '+');
    if (s.at == s.end)
        return false;
    int64_t sum = 0;
    for (; s.at < s.end; s.at++)
        if (*s.at < '0' || *s.at > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, *s.at - '0', &sum))
            return false;
    *value = is_negative ? -sum : sum;
    return true;
}

static int character_bytes(span s)
{
    return utf8_character_bytes(s.at, s.end);
}

const char *span_quote(span s, char quoted[QUOTE_BYTES])
{
    char *end = quoted;
    while (s.at < s.end && end + 4 < quoted + QUOTE_BYTES) {
        const int bytes = (unsigned char)*s.at < ' ' || *s.at == '\x7f' ? 0 : character_bytes(s);
        end = mempcpy(end, bytes ? s.at : "?", (size_t)most(bytes, 1));
        s.at += most(bytes, 1);
    }
    *end = '\0';
    return quoted;
}

char *span_copy(scope *s, span text)
{
    int64_t length = 0;
    for (span rest = text; rest.at < rest.end; rest.at += most(character_bytes(rest), 1))
        length += character_bytes(rest) ? character_bytes(rest) : 4;
    char *copy = NEW(s, char, length + 1), *end = copy;
    if (!copy)
        return NULL;
    for (int bytes = 0; text.at < text.end; text.at += most(bytes, 1)) {
        bytes = character_bytes(text);
        end = bytes ? mempcpy(end, text.at, (size_t)bytes)
                    : end + sprintf(end, "\\x%02x", (unsigned char)*text.at);
    }
    *end = '\0';
    return copy;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

int text_printed_digits(const source *in)
{
    enum { SAMPLE_BYTES = 1 << 16, MOST_DIGITS = 40 };
    int counts[MOST_DIGITS + 1] = {0}, total = 0;
    const char *end = in->at + least(in->end - in->at, SAMPLE_BYTES);
    for (const char *at = in->at + 1; at < end; at++) {
        if (*at != '.' && *at != ',')
            continue;
        const char *after = at + 1;
        while (after < end && is_digit(*after))
            after++;
        const int64_t digits = after - at - 1 + (at[-1] > '0' && at[-1] <= '9');
        const bool is_zero = at[-1] == '0' && at[1] == '0';
        if (after + 1 < end && *after && strchr("EeDd", *after) && strchr("+-", after[1]) && !is_zero) {
            counts[least(digits, MOST_DIGITS)]++;
            total++;
        }
    }
    for (int digits = 1; digits <= MOST_DIGITS; digits++)
        if (10 * counts[digits] > 9 * total)
            return digits;
    return 0;
}
