/* PETSc's binary files: big-endian matrices and vectors, one after the other, with indices of 32 or 64 bits.
 * They have no names, so FILE:2 is the second, and the default is the first. */
#include "base/arithmetic.h"
#include "io/binary.h"
#include "io/entries.h"
#include "io/format.h"

enum { MATRIX_CLASS = 1211216, VECTOR_CLASS = 1211214, DENSE = -1 };

/* The type of the indices; its size is 0 if no object starts here. */
static binary_type index_type(const source *in)
{
    for (binary_type type = {'>', 'i', 4}; type.size <= 8 && type.size <= in->end - in->at; type.size *= 2)
        if (binary_decode(type, in->at) == MATRIX_CLASS || binary_decode(type, in->at) == VECTOR_CLASS)
            return type;
    return (binary_type){0};
}

bool petsc_recognizes(const source *in)
{
    return index_type(in).size > 0;
}

/* Other objects have classes close to those of matrices and vectors. */
static bool object_starts(const source *in, binary_type index, double offset)
{
    return offset + index.size <= (double)(in->end - in->at) &&
           fabs(binary_decode(index, in->at + (int64_t)offset) - MATRIX_CLASS) < 100;
}

/* The second half of a float64 is zero, or bits that make a wild float32. */
static bool could_be_single(const source *in, int64_t count)
{
    bool are_all_zero = count > 1;
    for (int64_t p = 1; p < count; p += 2) {
        const double size = fabs(binary_decode((binary_type){'>', 'f', 4}, in->at + 4 * p));
        if (!(size < 1e33) || (size > 0 && size < 1e-33))
            return false;
        are_all_zero &= size == 0;
    }
    return !are_all_zero;
}

/* The second half of a float128 is zero, or bits that make a wild float64. */
static bool could_be_complex(const source *in, int64_t count)
{
    const binary_type part = {'>', 'f', 8};
    for (const char *at = in->at; at < in->at + 16 * count; at += 16) {
        const double real = fabs(binary_decode(part, at));
        if (real > 0 && fabs(binary_decode(part, at + 8)) > 1e150 * larger(real, 1))
            return false;
    }
    return true;
}

/* The file does not say what its scalars are, so the place where they end must. */
static ritz_status find_scalar(source *in, binary_type index, double count, binary_type *part,
                               bool *is_complex)
{
    TRY(source_load(in));
    const double left = (double)(in->end - in->at);
    const bool is_single =
        object_starts(in, index, 4 * count) || (left == 4 * count && could_be_single(in, (int64_t)count));
    *part = (binary_type){'>', 'f', is_single ? 4 : 8};
    *is_complex = false;
    if (is_single || left == 8 * count || object_starts(in, index, 8 * count))
        return RITZ_OK;
    if (left < 8 * count)
        return FAIL(RITZ_BAD_INPUT, "the file is truncated");
    *is_complex =
        (left == 16 * count || object_starts(in, index, 16 * count)) && could_be_complex(in, (int64_t)count);
    return *is_complex ? RITZ_OK
                       : FAIL(RITZ_BAD_INPUT, "the values are not float32, float64 or complex128: the file "
                                              "is truncated or corrupt, or has quadruple precision");
}

static ritz_status read_dense(scope *s, source *in, binary_type index, const int64_t *head, matrix **a)
{
    binary_type real;
    bool is_complex = false;
    TRY(matrix_check_shape(head[0], head[1]));
    TRY(find_scalar(in, index, (double)head[0] * (double)head[1], &real, &is_complex));
    TRY(pairs_create_dense(s, head[0], head[1], is_complex, a));
    for (int64_t p = 0; p < head[0] * head[1] * part_count(is_complex); p++)
        TRY(binary_take(in, real, &(*a)->values[p]));
    return RITZ_OK;
}

static ritz_status read_sparse(scope *s, source *in, binary_type index, const int64_t *head, matrix **a)
{
    LOCAL_SCOPE(temporary);
    list *lengths = NEW_LIST(&temporary, int64_t);
    entry_list e;
    TRY(entries_create(&temporary, head[0], head[1], &e));
    int64_t left = head[2];
    for (int64_t i = 0, length = 0; i < e.rows && left >= 0; i++) {
        TRY(binary_take_integers(in, index, 1, &length));
        TRY(list_append(lengths, &length, 1));
        left = length < 0 ? -1 : left - length;
    }
    if (left != 0)
        return FAIL(RITZ_BAD_INPUT,
                    "the rows' lengths do not add up to the %" PRId64 " entries in the header", head[2]);
    for (int64_t i = 0; i < e.rows; i++) {
        for (int64_t p = 0, column = 0; p < ITEMS(lengths, int64_t)[i]; p++) {
            TRY(binary_take_integers(in, index, 1, &column));
            TRY(entries_add(&e, i, column, 0));
        }
    }
    binary_type real;
    TRY(find_scalar(in, index, (double)head[2], &real, &e.is_complex));
    if (e.is_complex) { /* which shows only after the indices */
        e.value = NEW_LIST(&temporary, double[2]);
        TRY(temporary.status);
        TRY(list_reserve(e.value, head[2]));
        e.value->count = head[2];
    }
    for (int64_t p = 0; p < head[2] * part_count(e.is_complex); p++)
        TRY(binary_take(in, real, ITEMS(e.value, double) + p));
    return entries_assemble(s, &e, MIRROR_NONE, a);
}

static ritz_status read_object(scope *s, source *in, matrix **a)
{
    const binary_type index = index_type(in);
    int64_t kind = 0, head[3] = {0, 1, DENSE}; /* rows, columns, entries */
    if (index.size == 0)
        return FAIL(RITZ_BAD_INPUT, "the file does not start as PETSc's matrices and vectors do");
    TRY(binary_take_integers(in, index, 1, &kind));
    TRY(binary_take_integers(in, index, kind == MATRIX_CLASS ? 3 : 1, head));
    return (head[2] == DENSE ? read_dense : read_sparse)(s, in, index, head, a);
}

ritz_status petsc_read(scope *s, source *in, matrix **a)
{
    int64_t wanted = 1;
    if (in->member && (!span_to_integer((span){in->member, strchr(in->member, '\0')}, &wanted) || wanted < 1))
        return FAIL(RITZ_BAD_INPUT, "PETSc's objects have no names: choose one by its place, as FILE:2");
    for (int64_t place = 1; place < wanted; place++) {
        LOCAL_SCOPE(skipped);
        TRY(read_object(&skipped, in, a));
        if (!petsc_recognizes(in))
            return FAIL(RITZ_BAD_INPUT, "the file's matrices and vectors end with number %" PRId64, place);
    }
    return read_object(s, in, a);
}
