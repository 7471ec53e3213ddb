#include "base/number.h"

#include <charconv>

#include <fast_float/fast_float.h>

const char *number_parse(const char *text, const char *end, double *value)
{
    const auto parsed = fast_float::from_chars(text, end, *value);
    return parsed.ec == std::errc::invalid_argument ? nullptr : parsed.ptr;
}

char *number_print(char *text, double value)
{
    return std::to_chars(text, text + NUMBER_BYTES, value).ptr;
}

char *number_print_scientific(char *text, double value, int decimals)
{
    return std::to_chars(text, text + NUMBER_BYTES, value, std::chars_format::scientific, decimals).ptr;
}

char *number_print_integer(char *text, int64_t value)
{
    return std::to_chars(text, text + NUMBER_BYTES, value).ptr;
}
