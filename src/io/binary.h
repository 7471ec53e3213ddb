/* Numbers in binary files, in either byte order. */
#ifndef RITZ_IO_BINARY_H
#define RITZ_IO_BINARY_H

#include <math.h>
#include <string.h>

#include "io/source.h"

#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

/* As NumPy spells it: '<' or '>'; 'f', 'i' or 'u'; and 1 to 8 bytes, or those of a long double. */
typedef struct {
    char order, kind;
    int size;
} binary_type;

static inline double binary_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

/* NumPy writes the long double of its machine, which is taken to be like this one. */
static inline double binary_long_double(char order, const char *bytes)
{
    union {
        char bytes[sizeof(long double)];
        long double value;
    } number;
    for (size_t i = 0; i < sizeof number; i++)
        number.bytes[i] = bytes[order == OWN_ORDER ? i : sizeof number - 1 - i];
    return (double)number.value;
}

static inline double binary_decode(binary_type type, const char *bytes)
{
    if (type.size > (int)sizeof(double))
        return binary_long_double(type.order, bytes);
    union {
        uint64_t bits;
        double value;
    } wide = {0};
    if (type.size == sizeof wide && type.order == OWN_ORDER)
        memcpy(&wide, bytes, sizeof wide);
    else
        for (int i = 0; i < type.size; i++)
            wide.bits = wide.bits << 8 | (unsigned char)bytes[type.order == '>' ? i : type.size - 1 - i];
    const int unused = (64 - 8 * type.size) % 64;
    if (type.kind != 'f')
        return type.kind == 'i' ? (double)((int64_t)(wide.bits << unused) >> unused) : (double)wide.bits;
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return type.size == sizeof wide     ? wide.value
           : type.size == sizeof narrow ? narrow.value
                                        : binary_half(wide.bits);
}

/* A count or an index. One that is absurdly large stays so, and does not overflow. */
static inline int64_t binary_whole(double value)
{
    return fabs(value) < 0x1p53 ? (int64_t)value : value < 0 ? -(INT64_C(1) << 53) : INT64_C(1) << 53;
}

/* Makes sure that the window holds a few more bytes. */
static inline ritz_status binary_need(source *in, int bytes)
{
    if (in->end - in->at < bytes)
        TRY(source_refill(in));
    return in->end - in->at < bytes ? FAIL(RITZ_BAD_INPUT, "the file is truncated") : RITZ_OK;
}

static inline ritz_status binary_take(source *in, binary_type type, double *value)
{
    TRY(binary_need(in, type.size));
    *value = binary_decode(type, in->at);
    in->at += type.size;
    return RITZ_OK;
}

static inline ritz_status binary_take_integers(source *in, binary_type type, int count, int64_t *values)
{
    for (int i = 0; i < count; i++) {
        double value = 0;
        TRY(binary_take(in, type, &value));
        values[i] = binary_whole(value);
    }
    return RITZ_OK;
}

#endif
