#include "io/fortran.h"

#include <math.h>
#include <string.h>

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

bool fortran_parse_format(span text, fortran_format *format)
{
    take_any(&text, "(");
    format->per_line = take_count(&text, 1);
    bool is_scaled = false;
    if (take_any(&text, "Pp")) {
        is_scaled = format->per_line != 0;
        take_any(&text, ",");
        format->per_line = take_count(&text, 1);
    }
    if (take_any(&text, "(") && take_count(&text, 1) != 1)
        return false;
    /* A scale factor changes the value only of a number without an exponent. */
    if (!take_any(&text, is_scaled ? "EeDd" : "IiEeDdFfGg"))
        return false;
    take_any(&text, "SsNn");
    format->width = take_count(&text, 0);
    return format->per_line > 0 && format->per_line <= MOST_FORTRAN_FIELDS && format->width > 0;
}

static bool parse_words(span line, int count, double *values)
{
    for (int i = 0; i < count; i++)
        if (!span_take_real(&line, &values[i]) || !isfinite(values[i]))
            return false;
    return span_is_blank(line);
}

ritz_status fortran_parse_line(span line, int width, int count, double *values)
{
    const bool may_be_cut = count > 0 && span_is_blank(span_field(line, count * width - 1, 1));
    if (parse_words(line, count, values))
        return RITZ_OK;
    for (int i = 0; i < count; i++) {
        const span field = span_field(line, i * width, width);
        if (field.at == field.end)
            return FAIL(RITZ_BAD_INPUT, "the line holds %d of the %d numbers that belong there", i, count);
        if (!span_to_fortran_real(field, &values[i]) || !isfinite(values[i]))
            return FAIL(RITZ_BAD_INPUT, "'%s' is not a finite number", QUOTED(field));
    }
    /* Fortran aligns a number with the right edge of its field. */
    return may_be_cut ? FAIL(RITZ_BAD_INPUT, "the line is truncated, or does not hold %d fields of width %d",
                             count, width)
                      : RITZ_OK;
}
