#include "io/tables/cell.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

enum { LONGEST_NUMBER = 80 };

static const char no_break_space[] = "\xc2\xa0";

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_prefix(span *s, const char *prefix)
{
    const size_t length = strlen(prefix);
    const bool found = (size_t)(s->end - s->at) >= length && memcmp(s->at, prefix, length) == 0;
    s->at += found ? length : 0;
    return found;
}

/* One to three digits, the mark, and three digits. */
static bool is_doubtful(span s, char mark)
{
    s.at += *s.at == '-';
    if (s.end - s.at < 5 || s.end - s.at > 7 || s.end[-4] != mark || *s.at == '0')
        return false;
    for (const char *at = s.at; at < s.end; at++)
        if (at != s.end - 4 && !is_digit(*at))
            return false;
    return true;
}

static cell number(span s, double value, char mark)
{
    if (!isfinite(value))
        return (cell){.kind = isnan(value) ? CELL_GAP : CELL_SPOILED};
    if (is_doubtful(s, mark))
        return (cell){CELL_NUMBER, value, 0, mark};
    return (cell){CELL_NUMBER, value, (char)(memchr(s.at, mark, (size_t)(s.end - s.at)) ? mark : 0), 0};
}

/* Writes it with a plain sign, and with an apostrophe for any space between thousands. Returns the end. */
static char *respell(span s, char *text)
{
    char *end = text;
    if (take_prefix(&s, "\xe2\x88\x92") || take_prefix(&s, "-"))
        *end++ = '-';
    else
        take_prefix(&s, "+");
    while (s.at < s.end) {
        const bool is_space = take_prefix(&s, " ") || take_prefix(&s, no_break_space) ||
                              take_prefix(&s, "\xa0") || take_prefix(&s, "\xe2\x80\xaf") ||
                              take_prefix(&s, "\xe2\x80\x99");
        *end++ = (char)(is_space ? '\'' : *s.at++);
    }
    *end = '\0';
    return end;
}

/* Copies the digits before the decimal mark, which may come in threes. Returns the mark between those. */
static char take_whole_part(const char **at, char **to)
{
    const char *start = *at;
    while (is_digit(**at))
        *(*to)++ = *(*at)++;
    const char between = **at;
    if (*at == start || *at - start > 3 || *start == '0' || !between || !strchr(".,'", between))
        return 0;
    const char *first_group = *at;
    for (; **at == between && strspn(*at + 1, "0123456789") == 3; *at += 4)
        *to = mempcpy(*to, *at + 1, 3);
    /* One group that no other mark follows is taken as the decimals. */
    if (between != '\'' && *at == first_group + 4 && **at != '.' && **at != ',') {
        *at = first_group;
        *to -= 3;
    }
    return (char)(*at > first_group ? between : 0);
}

static cell parse_local_number(span s)
{
    char spelled[LONGEST_NUMBER + 1] = "", plain[LONGEST_NUMBER + 1], *to = plain;
    const span whole = {spelled, respell(s, spelled)};
    const char *at = spelled;
    if (*at == '-')
        *to++ = *at++;
    const char between = take_whole_part(&at, &to), mark = (char)(*at == ',' ? ',' : '.');
    const bool has_mark = *at == mark;
    if (has_mark && (mark == between || (mark == ',' && !is_digit(at[1]))))
        return (cell){.kind = CELL_TEXT};
    for (; at < whole.end; at++)
        *to++ = (char)(*at == mark ? '.' : has_mark && (*at == 'D' || *at == 'd') ? 'e' : *at);
    double value = 0;
    if (number_parse(plain, to, &value) != to)
        return (cell){.kind = CELL_TEXT};
    cell c = number(whole, value, mark);
    if (between == '.' || between == ',')
        c.mark = between == '.' ? ',' : '.';
    return c;
}

cell cell_parse(span text)
{
    double value = 0;
    if (text.at == text.end)
        return (cell){.kind = CELL_GAP};
    if (number_parse(text.at, text.end, &value) == text.end)
        return number(text, value, '.');
    if (span_is_any(
            text,
            "NA|N/A|n.a.|<NA>|null|none|missing|-|--|?|.|#N/A|#NV|#DIV/0!|#VALUE!|#REF!|#NUM!|#NAME?|#NULL!"))
        return (cell){.kind = CELL_GAP};
    if (text.end - text.at > LONGEST_NUMBER)
        return (cell){.kind = CELL_TEXT};
    const bool is_bracketed = *text.at == '(' && text.end[-1] == ')';
    if (!is_bracketed && text.end[-1] != '-')
        return parse_local_number(text);
    const cell inner = parse_local_number((span){text.at + is_bracketed, text.end - 1});
    return (cell){.kind = inner.kind == CELL_NUMBER ? CELL_SPOILED : CELL_TEXT};
}

static bool take_finite(span *s, double *value)
{
    take_prefix(s, "+");
    s->at = number_parse(s->at, s->end, value);
    return s->at && isfinite(*value);
}

bool cell_parse_complex(span text, double parts[2])
{
    if (text.end - text.at >= 2 && *text.at == '(' && text.end[-1] == ')')
        text = (span){text.at + 1, text.end - 1};
    if (text.at == text.end || text.end[-1] == '\0' || !strchr("ijIJ", text.end[-1]))
        return false;
    text.end--;
    parts[0] = 0;
    if (!take_finite(&text, &parts[1]))
        return false;
    if (text.at == text.end)
        return true;
    parts[0] = parts[1];
    return (*text.at == '+' || *text.at == '-') && take_finite(&text, &parts[1]) && text.at == text.end;
}

bool cell_is_complex(span text)
{
    double parts[2];
    return cell_parse_complex(text, parts);
}

static bool separates(char c, char separator)
{
    return separator == ' ' ? is_blank(c) : c == separator;
}

/* The quote that closes the cell at the start of `s`. Null if the cell is not quoted as a whole. */
static const char *closing_quote(span s, char separator)
{
    while (s.at < s.end && *s.at == ' ')
        s.at++;
    if (s.at == s.end || *s.at != '"')
        return NULL;
    for (const char *at = s.at + 1; (at = memchr(at, '"', (size_t)(s.end - at))); at += 2) {
        const char *after = at + 1;
        if (after < s.end && *after == '"')
            continue;
        while (separator != ' ' && after < s.end && *after == ' ')
            after++;
        return after == s.end || separates(*after, separator) || *after == '\r' || *after == '\n' ? at : NULL;
    }
    return NULL;
}

static span trimmed(span s)
{
    s = span_trimmed(s);
    take_prefix(&s, no_break_space);
    if (s.end - s.at >= 2 && memcmp(s.end - 2, no_break_space, 2) == 0)
        s.end -= 2;
    return s;
}

bool cell_next(span *record, char separator, span *text)
{
    if (record->at && separator == ' ')
        span_skip_blanks(record);
    if (!record->at || (separator == ' ' && record->at == record->end))
        return false;
    const char *quote = closing_quote(*record, separator), *end = quote ? quote : record->at;
    while (end < record->end && !separates(*end, separator))
        end++;
    *text = trimmed(quote ? (span){strchr(record->at, '"') + 1, quote} : (span){record->at, end});
    record->at = end < record->end ? end + 1 : NULL;
    return true;
}

span cell_take_record(span *text, char separator, char newline)
{
    span rest = *text, record = span_take_line(&rest, newline);
    if (memchr(record.at, '"', (size_t)(record.end - record.at))) {
        for (const char *at = record.at; at < record.end; at++) {
            const char *quote = closing_quote((span){at, text->end}, separator);
            if (quote && quote > record.end) {
                rest.at = quote;
                record.end = span_take_line(&rest, newline).end;
            }
            for (at = quote ? quote : at; at < record.end && !separates(*at, separator);)
                at++;
        }
    }
    *text = rest;
    return record;
}

char *cell_copy(scope *s, span text)
{
    char *copy = span_copy(s, text), *to = copy;
    if (!copy)
        return NULL;
    for (const char *from = copy; *from; from += from[0] == '"' && from[1] == '"' ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    return copy;
}
