/* NumPy's .npy, versions 1 to 3: a magic string, a Python dictionary, and the raw array. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/format.h"
#include "io/matrices/npy.h"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16 };

static const char magic[] = "\x93NUMPY";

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
    h->type.order = (char)(*type == '<' || *type == '>' ? *type : OWN_ORDER);
    const long whole_size = strtol(type + 2, NULL, 10);
    h->is_complex = type[1] == 'c' && whole_size % 8 == 0;
    h->type.kind = (char)(h->is_complex ? 'f' : type[1]);
    const long size = whole_size / part_count(h->is_complex);
    const bool is_wide = size == 4 || size == 8, is_narrow = size == 1 || size == 2;
    const bool is_text = (h->type.kind == 'S' || h->type.kind == 'U') && size >= 0 && size < 16;
    if (!is_text && !(h->type.kind == 'f' && (is_wide || size == 2 || size == sizeof(long double))) &&
        !(strchr("iub", h->type.kind) && (is_wide || is_narrow)))
        return FAIL(RITZ_BAD_INPUT, "the array's type is not supported; save it as floats or integers, and a "
                                    "sparse matrix with scipy.sparse.save_npz");
    h->type.size = (int)size;
    return RITZ_OK;
}

static ritz_status too_many_axes(void)
{
    return FAIL(RITZ_BAD_INPUT, "the array has more than two dimensions");
}

static ritz_status parse_shape(const char *at, npy_header *h)
{
    int64_t sizes[3] = {1, 1, 1};
    int axes = 0;
    if (*at++ != '(')
        return FAIL(RITZ_BAD_INPUT, "the .npy header has no shape");
    for (char *end = NULL; *at != ')'; at = end + strspn(end, "L, "), axes++) {
        const int64_t size = strtoll(at, &end, 10);
        if (end == at)
            return FAIL(RITZ_BAD_INPUT, "the shape in the .npy header is not a list of numbers");
        if (axes == 3)
            return too_many_axes();
        sizes[axes] = size;
    }
    TRY(matrix_check_shape(sizes[1], sizes[2]));
    h->rows = sizes[0];
    h->columns = sizes[1] * sizes[2];
    h->depth = axes == 3 ? sizes[2] : -1;
    return matrix_check_shape(h->rows, h->columns);
}

ritz_status npy_read_header(source *in, npy_header *h)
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

static ritz_status truncated(const npy_header *h)
{
    return FAIL(RITZ_BAD_INPUT,
                "the file is truncated: it holds less than the %" PRId64 " x %" PRId64
                " numbers that its header promises",
                h->rows, h->columns);
}

static ritz_status check_numbers(const source *in, const npy_header *h)
{
    if (h->type.kind == 'S' || h->type.kind == 'U')
        return FAIL(RITZ_BAD_INPUT, "the array's type is text, not numbers");
    if (h->depth >= 0 && h->by_columns)
        return too_many_axes();
    const int entry_bytes = h->type.size * part_count(h->is_complex);
    return (double)(h->rows * h->columns) * entry_bytes > in->most_bytes ? truncated(h) : RITZ_OK;
}

/* Of a number in an array that is listed by columns. */
static int64_t place_by_rows(const npy_header *h, int64_t p)
{
    const int64_t entry = h->is_complex ? p / 2 : p, place = entry % h->rows * h->columns + entry / h->rows;
    return h->is_complex ? 2 * place + p % 2 : place;
}

/* Into one of the two arrays. An index that int32 cannot hold becomes the nearest that it can. */
static ritz_status read_numbers(source *in, npy_header h, double *values, int32_t *indices)
{
    const int64_t numbers = h.rows * h.columns * part_count(h.is_complex);
    const bool is_native = h.type.order == OWN_ORDER && h.type.kind == (values ? 'f' : 'i') &&
                           (size_t)h.type.size == (values ? sizeof *values : sizeof *indices);
    int64_t got = 0;
    if (is_native && (!h.by_columns || h.rows == 1 || h.columns == 1)) {
        TRY(source_read(in, values ? (void *)values : indices, numbers * h.type.size, &got));
        return got < numbers * h.type.size ? truncated(&h) : RITZ_OK;
    }
    for (int64_t done = 0; done < numbers;) {
        const int64_t count = least(numbers - done, (in->end - in->at) / h.type.size);
        if (count == 0 && in->finished)
            return truncated(&h);
#pragma omp parallel for if (count > 1 << 14)
        for (int64_t p = done; p < done + count; p++) {
            const int64_t place = h.by_columns ? place_by_rows(&h, p) : p;
            const double number = binary_decode(h.type, in->at + (p - done) * h.type.size);
            if (values)
                values[place] = number;
            else if (indices)
                indices[place] = (int32_t)most(INT32_MIN, least(binary_whole(number), INT32_MAX));
        }
        done += count;
        in->at += count * h.type.size;
        TRY(source_refill(in));
    }
    return RITZ_OK;
}

ritz_status npy_read_values(scope *s, source *in, npy_header h, matrix **a)
{
    TRY(check_numbers(in, &h));
    TRY(pairs_create_dense(s, h.rows, h.columns, h.is_complex, a));
    return read_numbers(in, h, (*a)->values, NULL);
}

ritz_status npy_read_indices(scope *s, source *in, npy_header h, int32_t **indices)
{
    TRY(check_numbers(in, &h));
    *indices = NEW(s, int32_t, h.rows * h.columns);
    TRY(s->status);
    return read_numbers(in, h, NULL, *indices);
}

ritz_status npy_read(scope *s, source *in, matrix **a)
{
    npy_header h = {0};
    TRY(npy_read_header(in, &h));
    return h.depth >= 0 ? too_many_axes() : npy_read_values(s, in, h, a);
}

static ritz_status write_sparse_rows(sink *out, const matrix *a)
{
    LOCAL_SCOPE(temporary);
    const int64_t width = a->columns * part_count(a->is_complex);
    TRY(memory_require(8 * (double)a->rows * (double)width, "reading this matrix back from a dense .npy"));
    double *row = NEW(&temporary, double, width);
    TRY(temporary.status);
    for (int64_t i = 0; i < a->rows; i++) {
        pairs_expand_row(a, i, row);
        TRY(sink_write(out, row, width * (int64_t)sizeof *row));
    }
    return RITZ_OK;
}

void npy_print_header(char header[NPY_HEADER_BYTES], const char *type, const char *shape)
{
    const int length = snprintf(header, NPY_HEADER_BYTES,
                                "%s%c%c%c%c{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }", magic,
                                1, 0, NPY_HEADER_BYTES - MAGIC_BYTES - 4, 0, OWN_ORDER, type, shape);
    memset(header + length, ' ', (size_t)(NPY_HEADER_BYTES - length));
    header[NPY_HEADER_BYTES - 1] = '\n';
}

ritz_status npy_write_header(sink *out, int64_t rows, int64_t columns, bool is_complex)
{
    char header[NPY_HEADER_BYTES], shape[48];
    snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, rows, columns);
    npy_print_header(header, is_complex ? "c16" : "f8", shape);
    return sink_write(out, header, sizeof header);
}

ritz_status npy_write(sink *out, const matrix *a)
{
    TRY(npy_write_header(out, a->rows, a->columns, a->is_complex));
    if (a->kind == MATRIX_SPARSE)
        return write_sparse_rows(out, a);
    return sink_write(out, a->values,
                      matrix_entries(a) * part_count(a->is_complex) * (int64_t)sizeof *a->values);
}
