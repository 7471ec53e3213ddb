/* PETSc's binary files: big-endian matrices and vectors, one after the other, with indices of 32 or 64 bits.
 * They have no names, so FILE:2 is the second, and the default is the first. */
#include "io/binary.h"
#include "io/entries.h"
#include "io/format.h"

enum { MATRIX_CLASS = 1211216, VECTOR_CLASS = 1211214, DENSE = -1 };

static const binary_type real = {'>', 'f', 8};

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

static ritz_status read_dense(scope *s, source *in, int64_t rows, int64_t columns, matrix **a)
{
    if (8 * (double)rows * (double)columns > in->most_bytes)
        return FAIL(RITZ_BAD_INPUT, "the file is truncated");
    TRY(matrix_create_dense(s, rows, columns, a));
    for (int64_t p = 0; p < rows * columns; p++)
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
    for (int64_t p = 0; p < head[2]; p++)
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
    TRY(head[2] == DENSE ? read_dense(s, in, head[0], head[1], a) : read_sparse(s, in, index, head, a));
    TRY(source_refill(in));
    /* The file does not say what its scalars are. Other objects have classes close to these two. */
    const bool is_followed =
        in->end - in->at >= index.size && fabs(binary_decode(index, in->at) - MATRIX_CLASS) < 100;
    if (in->at < in->end && !is_followed)
        return FAIL(RITZ_BAD_INPUT,
                    "more bytes follow the values than real float64 ones leave: the PETSc that "
                    "wrote them was probably complex, and only real matrices are supported");
    return RITZ_OK;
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
