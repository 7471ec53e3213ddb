#include "io/matrices/fortran.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_GROUP = 4, LONGEST_LINE = 1 << 20, LARGEST_POWER = 300 };

static int take_count(span *s, int otherwise)
{
    span_skip_blanks(s);
    const char *start = s->at;
    int count = 0;
    for (; s->at < s->end && s->at - start < 4 && *s->at >= '0' && *s->at <= '9'; s->at++)
        count = 10 * count + (*s->at - '0');
    return s->at > start ? count : otherwise;
}

static bool take_any(span *s, const char *letters)
{
    span_skip_blanks(s);
    const bool found = s->at < s->end && *s->at && strchr(letters, *s->at);
    s->at += found;
    return found;
}

typedef struct {
    span text;
    fortran_format *format;
    int column, scale;
    int items_left; /* nested repeats must not multiply without bound */
} format_parser;

static bool take_fields(format_parser *p, int repeats)
{
    const bool is_whole = take_any(&p->text, "Ii");
    if (!is_whole && !take_any(&p->text, "EeDdFfGg"))
        return false;
    take_any(&p->text, "SsNn");
    const int width = take_count(&p->text, 0),
              decimals = take_any(&p->text, ".") ? take_count(&p->text, 0) : 0;
    if (take_any(&p->text, "Ee"))
        take_count(&p->text, 0);
    if (width == 0 || decimals > LARGEST_POWER || p->format->count + repeats > MOST_FORTRAN_FIELDS)
        return false;
    for (int i = 0; i < repeats; i++, p->column += width)
        p->format->fields[p->format->count++] = (fortran_field){
            p->column, width, (int16_t)(is_whole ? 0 : decimals), (int16_t)(is_whole ? 0 : p->scale)};
    return true;
}

static bool take_items(format_parser *p, int depth);

static bool take_group(format_parser *p, int repeats, int depth)
{
    const span group = p->text;
    if (depth == 0) {
        p->format->repeated_field = p->format->count;
        p->format->repeated_column = p->column;
    }
    for (int i = 0; i < repeats; i++) {
        p->text = group;
        if (depth == DEEPEST_GROUP || !take_items(p, depth + 1))
            return false;
    }
    return repeats > 0;
}

static bool take_item(format_parser *p, int depth)
{
    const int sign = take_any(&p->text, "-") ? -1 : 1, number = take_count(&p->text, 1);
    if (take_any(&p->text, "Pp")) {
        p->scale = sign * number;
        return number <= LARGEST_POWER;
    }
    if (take_any(&p->text, "Xx")) {
        p->column += number;
        return p->column < LONGEST_LINE;
    }
    return take_any(&p->text, "(") ? take_group(p, number, depth) : take_fields(p, number);
}

/* Up to a closing bracket, or to the end. */
static bool take_items(format_parser *p, int depth)
{
    while (p->items_left-- > 0) {
        take_any(&p->text, ",");
        if (take_any(&p->text, ")") || span_is_blank(p->text))
            return true;
        if (!take_item(p, depth))
            return false;
    }
    return false;
}

bool fortran_parse_format(span text, fortran_format *format)
{
    format_parser p = {.text = text, .format = format, .items_left = 8 * MOST_FORTRAN_FIELDS};
    format->count = format->repeated_field = format->repeated_column = 0;
    format->was_left = false;
    take_any(&p.text, "(");
    return take_items(&p, 0) && format->count > format->repeated_field;
}

void fortran_even_format(int count, int width, fortran_format *format)
{
    format->count = count;
    format->was_left = false;
    format->repeated_field = format->repeated_column = 0;
    for (int i = 0; i < count; i++)
        format->fields[i] = (fortran_field){.start = i * width, .width = width};
}

void fortran_next_line(fortran_format *format)
{
    if (format->repeated_column == 0)
        return;
    format->count -= format->repeated_field;
    for (int i = 0; i < format->count; i++) {
        format->fields[i] = format->fields[format->repeated_field + i];
        format->fields[i].start -= format->repeated_column;
    }
    format->repeated_field = format->repeated_column = 0;
}

static double as_fortran_reads(span number, fortran_field field, double value)
{
    bool has_point = false, has_exponent = false;
    for (const char *at = number.at; at < number.end && (field.decimals || field.scale); at++) {
        has_point |= *at == '.';
        has_exponent |= at > number.at && (*at > '9' || *at == '+' || *at == '-');
    }
    const int power = (has_point ? 0 : field.decimals) + (has_exponent ? 0 : field.scale);
    return power == 0 ? value : power > 0 ? value / pow(10, power) : value * pow(10, -power);
}

static bool parse_words(span line, fortran_format *format, int count, double *values)
{
    span numbers[MOST_FORTRAN_FIELDS], rest = line;
    bool keep_to_columns = true;
    for (int i = 0; i < count; i++) {
        const fortran_field field = format->fields[i];
        span_skip_blanks(&rest);
        numbers[i].at = rest.at;
        if (!span_take_real(&rest, &values[i]) || !isfinite(values[i]))
            return false;
        numbers[i].end = rest.at;
        keep_to_columns &=
            numbers[i].at - line.at >= field.start && rest.at - line.at <= field.start + field.width;
    }
    if (!span_is_blank(rest))
        return false;
    format->was_left |= !keep_to_columns;
    for (int i = 0; i < count && !format->was_left; i++)
        values[i] = as_fortran_reads(numbers[i], format->fields[i], values[i]);
    return true;
}

ritz_status fortran_parse_line(span line, fortran_format *format, int count, double *values)
{
    if (count == 0 || parse_words(line, format, count, values))
        return RITZ_OK;
    for (int i = 0; i < count; i++) {
        const span number = span_field(line, format->fields[i].start, format->fields[i].width);
        if (number.at == number.end)
            return FAIL(RITZ_BAD_INPUT, "the line holds %d of the %d numbers that belong there", i, count);
        if (!span_to_fortran_real(number, &values[i]) || !isfinite(values[i]))
            return FAIL(RITZ_BAD_INPUT, "'%s' is not a finite number", QUOTED(number));
        values[i] = as_fortran_reads(number, format->fields[i], values[i]);
    }
    /* Fortran aligns a number with the right edge of its field. */
    const fortran_field last = format->fields[count - 1];
    if (span_is_blank(span_field(line, last.start + last.width - 1, 1)))
        return FAIL(RITZ_BAD_INPUT, "the line is truncated, or does not hold %d fields of width %d", count,
                    last.width);
    return RITZ_OK;
}
