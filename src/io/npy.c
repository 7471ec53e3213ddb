/* NumPy's .npy, versions 1 to 3: a magic string, a Python dictionary, and the raw array. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/format.h"

enum { MAGIC_BYTES = 6, HEADER_ALIGNMENT = 64, LONGEST_HEADER = 1 << 16 };

static const char magic[] = "\x93NUMPY";
static const char own_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

typedef struct {
    char order, kind;
    int size;
    bool by_columns;
    int64_t rows, columns;
} npy_header;

bool npy_recognizes(const source *in)
{
    return source_starts_with(in, magic);
}

/* What follows a key of the dictionary, or an empty string. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static ritz_status parse_type(const char *type, npy_header *h)
{
    if (!*type || !strchr("<>|=", *type) || !type[1])
        return FAIL(RITZ_BAD_INPUT, "the array does not hold plain numbers");
    h->order = (char)(*type == '<' || *type == '>' ? *type : own_order);
    h->kind = type[1];
    const long size = strtol(type + 2, NULL, 10);
    if (h->kind == 'c')
        return FAIL(RITZ_BAD_INPUT, "the array is complex, and only real ones are supported");
    const bool is_wide = size == 4 || size == 8, is_narrow = size == 1 || size == 2;
    if (!(h->kind == 'f' && is_wide) && !(strchr("iub", h->kind) && (is_wide || is_narrow)))
        return FAIL(RITZ_BAD_INPUT,
                    "the array's type is not supported; save it as float64, float32 or integers");
    h->size = (int)size;
    return RITZ_OK;
}

static ritz_status parse_shape(const char *at, npy_header *h)
{
    int64_t sizes[2] = {1, 1};
    int axes = 0;
    if (*at++ != '(')
        return FAIL(RITZ_BAD_INPUT, "the .npy header has no shape");
    for (char *end = NULL; *at != ')'; at = end + strspn(end, "L, "), axes++) {
        const int64_t size = strtoll(at, &end, 10);
        if (end == at)
            return FAIL(RITZ_BAD_INPUT, "the shape in the .npy header is not a list of numbers");
        if (axes == 2)
            return FAIL(RITZ_BAD_INPUT, "the array has more than two dimensions");
        sizes[axes] = size;
    }
    h->rows = sizes[0];
    h->columns = sizes[1];
    return matrix_check_shape(h->rows, h->columns);
}

static ritz_status read_header(source *in, npy_header *h)
{
    LOCAL_SCOPE(temporary);
    const unsigned char *bytes = (const unsigned char *)in->at;
    if (!npy_recognizes(in))
        return FAIL(RITZ_BAD_INPUT, "the file does not start as .npy does");
    if (in->end - in->at < MAGIC_BYTES + 6 || bytes[MAGIC_BYTES] < 1 || bytes[MAGIC_BYTES] > 3)
        return FAIL(RITZ_BAD_INPUT, "the .npy header is truncated, or of an unknown version");
    const int start = MAGIC_BYTES + (bytes[MAGIC_BYTES] == 1 ? 4 : 6);
    int64_t length = 0;
    for (int at = start - 1; at >= MAGIC_BYTES + 2; at--)
        length = 256 * length + bytes[at];
    if (length > LONGEST_HEADER || start + length > in->end - in->at)
        return FAIL(RITZ_BAD_INPUT, "the .npy header is truncated");
    const char *dictionary = scope_format(&temporary, "%.*s", (int)length, in->at + start);
    TRY(temporary.status);
    in->at += start + length;
    h->by_columns = *value_of(dictionary, "fortran_order") == 'T';
    TRY(parse_type(value_of(dictionary, "descr"), h));
    return parse_shape(value_of(dictionary, "shape"), h);
}

static double decode(const npy_header *h, const char *bytes)
{
    uint64_t bits = 0;
    if (h->size == sizeof bits && h->order == own_order)
        memcpy(&bits, bytes, sizeof bits);
    else
        for (int i = 0; i < h->size; i++)
            bits = bits << 8 | (unsigned char)bytes[h->order == '>' ? i : h->size - 1 - i];
    const int unused = 64 - 8 * h->size;
    if (h->kind != 'f')
        return h->kind == 'i' ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
    if (h->size == sizeof(float))
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits}
            .value;
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

static ritz_status truncated(const npy_header *h)
{
    return FAIL(RITZ_BAD_INPUT,
                "the file is truncated: it holds less than the %" PRId64 " x %" PRId64
                " numbers that its header promises",
                h->rows, h->columns);
}

ritz_status npy_read(scope *s, source *in, matrix **a)
{
    npy_header h = {0};
    TRY(read_header(in, &h));
    const int64_t entries = h.rows * h.columns;
    if ((double)entries * h.size > in->most_bytes)
        return truncated(&h);
    TRY(matrix_create_dense(s, h.rows, h.columns, a));
    double *values = (*a)->values;
    for (int64_t done = 0; done < entries;) {
        const int64_t count = least(entries - done, (in->end - in->at) / h.size);
        if (count == 0 && in->finished)
            return truncated(&h);
#pragma omp parallel for if (count > 1 << 14)
        for (int64_t p = done; p < done + count; p++)
            values[h.by_columns ? p % h.rows * h.columns + p / h.rows : p] =
                decode(&h, in->at + (p - done) * h.size);
        done += count;
        in->at += count * h.size;
        TRY(source_refill(in));
    }
    return RITZ_OK;
}

static ritz_status write_sparse_rows(sink *out, const matrix *a)
{
    LOCAL_SCOPE(temporary);
    TRY(memory_require(8 * (double)a->rows * (double)a->columns,
                       "reading this matrix back from a dense .npy"));
    double *row = NEW(&temporary, double, a->columns);
    TRY(temporary.status);
    for (int64_t i = 0; i < a->rows; i++) {
        matrix_expand_row(a, i, row);
        TRY(sink_write(out, row, a->columns * (int64_t)sizeof *row));
    }
    return RITZ_OK;
}

ritz_status npy_write(sink *out, const matrix *a)
{
    char header[2 * HEADER_ALIGNMENT];
    const int start = MAGIC_BYTES + 4;
    const int length =
        snprintf(header, sizeof header,
                 "%s%c%c%c%c{'descr': '%cf8', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
                 magic, 1, 0, (int)sizeof header - start, 0, own_order, a->rows, a->columns);
    memset(header + length, ' ', sizeof header - (size_t)length);
    header[sizeof header - 1] = '\n';
    TRY(sink_write(out, header, sizeof header));
    if (a->kind == MATRIX_SPARSE)
        return write_sparse_rows(out, a);
    return sink_write(out, a->values, matrix_entries(a) * (int64_t)sizeof *a->values);
}
