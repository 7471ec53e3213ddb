/* Version 4 of MATLAB's files: a run of matrices, each with five integers, a name, and its numbers by
 * columns. A sparse one is a table of rows, columns and values in any order, whose last line gives the size.
 * Imaginary parts are a fourth column of that table, and follow all the real parts of a full matrix. */
#include "io/binary.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/catalogue.h"

enum { HEADER_WORDS = 5, PRECISIONS = 6, FULL = 0, TEXT = 1, SPARSE = 2 };

typedef struct {
    binary_type type;
    int64_t kind, rows, columns;
    bool is_complex;
    span name;
    const char *numbers;
} variable;

/* The digits of the first integer are the byte order, a zero, the precision and the kind. */
static bool parse_header(const source *in, variable *v, int64_t *name_bytes)
{
    for (int64_t big = 0; big < 2 && in->end - in->at >= 4 * HEADER_WORDS; big++) {
        const char order = big ? '>' : '<';
        int64_t words[HEADER_WORDS];
        for (int64_t i = 0; i < HEADER_WORDS; i++)
            words[i] = (int64_t)binary_decode((binary_type){order, 'u', 4}, in->at + 4 * i);
        const int64_t precision = words[0] / 10 % 100;
        if (words[0] / 1000 != big || precision >= PRECISIONS || words[0] % 10 > SPARSE || words[3] > 1 ||
            words[4] == 0)
            continue;
        *v = (variable){.type = {order, "ffiiuu"[precision], "844221"[precision] - '0'},
                        .kind = words[0] % 10,
                        .rows = words[1],
                        .columns = words[2],
                        .is_complex = words[3]};
        *name_bytes = words[4];
        return true;
    }
    return false;
}

static ritz_status take_variable(source *in, variable *v)
{
    int64_t name_bytes = 0;
    if (!parse_header(in, v, &name_bytes))
        return FAIL(RITZ_BAD_INPUT, "this is not a MATLAB file, or it is truncated or corrupt");
    in->at += 4 * HEADER_WORDS;
    const double bytes = (double)v->rows * (double)v->columns * v->type.size * (1 + v->is_complex);
    if ((double)name_bytes + bytes > (double)(in->end - in->at))
        return FAIL(RITZ_BAD_INPUT, "the file is truncated");
    v->name = (span){in->at, in->at + strnlen(in->at, (size_t)name_bytes)};
    v->numbers = in->at + name_bytes;
    in->at = v->numbers + (int64_t)bytes;
    return RITZ_OK;
}

static double number_at(const variable *v, int64_t row, int64_t column)
{
    return binary_decode(v->type, v->numbers + (column * v->rows + row) * v->type.size);
}

static ritz_status read_sparse(scope *s, const variable *v, matrix **a)
{
    LOCAL_SCOPE(temporary);
    entry_list e;
    const bool is_complex = v->columns == 4;
    if (v->rows == 0 || v->is_complex || (v->columns != 3 && !is_complex))
        return FAIL(RITZ_BAD_INPUT, "the sparse matrix is corrupt");
    TRY(entries_create_typed(&temporary, binary_whole(number_at(v, v->rows - 1, 0)),
                             binary_whole(number_at(v, v->rows - 1, 1)), is_complex, &e));
    for (int64_t p = 0; p < v->rows; p++) {
        const double row = number_at(v, p, 0), column = number_at(v, p, 1);
        const double parts[] = {number_at(v, p, 2), is_complex ? number_at(v, p, 3) : 0};
        if (row != rint(row) || column != rint(column))
            return FAIL(RITZ_BAD_INPUT, "the sparse matrix is corrupt");
        if (p + 1 < v->rows || !parts_are_zero(parts, is_complex))
            TRY(entries_add_parts(&e, binary_whole(row) - 1, binary_whole(column) - 1, parts));
    }
    return entries_assemble(s, &e, MIRROR_NONE, a);
}

static ritz_status read_full(scope *s, const variable *v, matrix **a)
{
    if (v->rows == 0 || v->columns == 0)
        return FAIL(RITZ_BAD_INPUT, "the matrix is empty");
    TRY(pairs_create_dense(s, v->rows, v->columns, v->is_complex, a));
    const int parts = part_count(v->is_complex);
    for (int part = 0; part < parts; part++)
        for (int64_t i = 0; i < v->rows; i++)
            for (int64_t j = 0; j < v->columns; j++)
                (*a)->values[(i * v->columns + j) * parts + part] = number_at(v, i, part * v->columns + j);
    return RITZ_OK;
}

ritz_status matlab4_read(scope *s, source *in, matrix **a)
{
    catalogue c = {.wanted = in->member};
    variable v, chosen = {0};
    TRY(source_load(in));
    while (in->at < in->end) {
        TRY(take_variable(in, &v));
        const bool is_scalar = v.kind == FULL && v.rows * v.columns <= 1;
        if (v.kind != TEXT && (c.wanted || !is_scalar) && catalogue_offer(&c, v.name))
            chosen = v;
    }
    TRY(catalogue_check(&c));
    return chosen.kind == SPARSE ? read_sparse(s, &chosen, a) : read_full(s, &chosen, a);
}
