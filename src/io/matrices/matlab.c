/* MATLAB's .mat files from version 5 on, through matio. A matrix is a variable or a field of a structure,
 * such as Problem.A. */
#include <string.h>

#include "io/format.h"

enum { HEADER_BYTES = 128 };

bool matlab_recognizes(const source *in)
{
    return source_starts_with(in, "MATLAB ") && in->end - in->at >= HEADER_BYTES &&
           span_is_any((span){in->at + HEADER_BYTES - 2, in->at + HEADER_BYTES}, "IM|MI");
}

#if RITZ_WITH_MATIO

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arithmetic.h"
#include "base/system/module.h"
#include "base/system/process.h"
#include "io/binary.h"
#include "io/entries.h"
#include "io/matrices/catalogue.h"
#include "io/matrices/matio/calls.h"

enum { VERSION_5 = 0x100, TAG_BYTES = 8, SUPERBLOCK = 512, DEEPEST_FIELD = 8, NAME_BYTES = 640 };

static const matio_calls *matio; /* set under its lock */

static bool inflates(const char *bytes, uint32_t count)
{
    unsigned char ignored[1 << 14];
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = count};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        stream.next_out = ignored;
        stream.avail_out = sizeof ignored;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* Version 7.3 is HDF5, which would print its own complaints. Its superblock holds the file's length. */
static ritz_status check_hdf5(const source *in)
{
    if (!in->plain_path)
        return FAIL(RITZ_BAD_INPUT,
                    "a MATLAB file of version 7.3 cannot be read from gzip or a pipe; unpack it");
    const char *superblock = in->at + least(SUPERBLOCK, in->end - in->at);
    if (in->end - superblock < 64 || memcmp(superblock, "\x89HDF", 4) != 0)
        return FAIL(RITZ_BAD_INPUT, "the file is truncated or corrupt, or is not one that MATLAB saves");
    const int place = superblock[8] == 0 ? 40 : superblock[8] == 1 ? 44 : 28;
    const bool is_short =
        binary_decode((binary_type){'<', 'u', 8}, superblock + place) > (double)in->likely_bytes;
    return is_short ? FAIL(RITZ_BAD_INPUT, "the file is truncated") : RITZ_OK;
}

/* matio returns what it could read of a short file, and stops before the checksum of compressed data. */
static ritz_status check_whole(source *in)
{
    const char order = in->at[HEADER_BYTES - 2] == 'I' ? '<' : '>';
    const binary_type word = {order, 'u', 4};
    if (binary_decode((binary_type){order, 'u', 2}, in->at + HEADER_BYTES - 4) != VERSION_5)
        return check_hdf5(in);
    TRY(source_load(in));
    for (const char *at = in->at + HEADER_BYTES; in->end - at >= TAG_BYTES;) {
        const uint32_t bytes = (uint32_t)binary_decode(word, at + 4);
        if (bytes > in->end - at - TAG_BYTES)
            return FAIL(RITZ_BAD_INPUT, "the file is truncated");
        if (binary_decode(word, at) == MAT_T_COMPRESSED && !inflates(at + TAG_BYTES, bytes))
            return FAIL(RITZ_BAD_INPUT, "the compressed data is corrupt");
        at += TAG_BYTES + (int64_t)bytes;
    }
    return RITZ_OK;
}

static void close_copy(void *owner, void *copy)
{
    (void)owner;
    fclose(copy);
}

static void close_file(void *owner, void *file)
{
    (void)owner;
    matio->close(file);
}

static void free_variable(void *owner, void *variable)
{
    (void)owner;
    matio->free(variable);
}

/* matio wants a path, and the bytes may come from gzip or a pipe. */
static ritz_status copy_to_memory(scope *s, const source *in, const char **path)
{
    const int descriptor = memfd_create("ritz", MFD_CLOEXEC);
    FILE *copy = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!copy && descriptor >= 0)
        close(descriptor);
    if (copy)
        TRY(scope_adopt(s, close_copy, NULL, copy));
    if (!copy || fwrite(in->at, (size_t)(in->end - in->at), 1, copy) != 1 || fflush(copy) != 0)
        return FAIL(RITZ_NO_MEMORY, "cannot copy it to memory: %m");
    *path = scope_format(s, "/proc/self/fd/%d", descriptor);
    return s->status;
}

static ritz_status open_file(scope *s, const source *in, mat_t **file)
{
    const char *path = in->plain_path;
    if (!path)
        TRY(copy_to_memory(s, in, &path));
    *file = matio->open(path, MAT_ACC_RDONLY);
    if (!*file)
        return FAIL(RITZ_BAD_INPUT, "this is not a MATLAB file that matio can open; save it with -v7");
    return scope_adopt(s, close_file, NULL, *file);
}

#define SAVE_AGAIN "if it comes from h5py or hdf5storage, save it with scipy.io.savemat"

static bool is_structure(const matvar_t *v)
{
    return v->class_type == MAT_C_STRUCT && v->rank == 2 && v->dims[0] == 1 && v->dims[1] == 1;
}

static bool is_numeric(const matvar_t *v)
{
    return v->class_type >= MAT_C_SPARSE && v->class_type <= MAT_C_UINT64;
}

/* Scalars such as a problem's id stand in the way of no choice. */
static void offer(catalogue *c, matvar_t *v, const char *prefix, int depth, char *chosen)
{
    char name[NAME_BYTES];
    if (!v || !v->name || !v->dims || v->rank < 2)
        return;
    snprintf(name, sizeof name, "%.570s%s%.63s", prefix, depth > 0 ? "." : "", v->name);
    if (is_numeric(v) && (c->wanted || v->dims[0] * v->dims[1] > 1 || v->class_type == MAT_C_SPARSE)) {
        const bool is_first = catalogue_offer(c, (span){name, strchr(name, '\0')});
        if (is_first || (!c->wanted && strcmp(name, "Problem.A") == 0))
            memcpy(chosen, name, sizeof name);
    }
    for (unsigned i = 0; is_structure(v) && v->data && depth < DEEPEST_FIELD && i < matio->field_count(v);
         i++)
        offer(c, matio->field_at(v, i, 0), name, depth + 1, chosen);
}

static ritz_status find(scope *s, mat_t *file, const char *wanted, matvar_t **found)
{
    catalogue c = {.wanted = wanted};
    char chosen[NAME_BYTES] = "", *rest = chosen;
    bool has_unknown = false;
    for (matvar_t *v = NULL; (v = matio->read_next_info(file)); matio->free(v)) {
        offer(&c, v, "", 0, chosen);
        has_unknown |= v->class_type == MAT_C_EMPTY;
    }
    if (has_unknown && !*chosen && !*c.names)
        return FAIL(RITZ_BAD_INPUT, "the file holds no matrix that matio knows; " SAVE_AGAIN);
    if (strcmp(chosen, "Problem.A") != 0)
        TRY(catalogue_check(&c));
    matvar_t *v = matio->read(file, strsep(&rest, "."));
    if (v)
        TRY(scope_adopt(s, free_variable, NULL, v));
    while (v && rest)
        v = is_structure(v) ? matio->field_named(v, strsep(&rest, "."), 0) : NULL;
    *found = v;
    return v && v->dims && is_numeric(v)
               ? RITZ_OK
               : FAIL(RITZ_BAD_INPUT, "the variable %s is corrupt, or matio misreads it; " SAVE_AGAIN,
                      chosen);
}

static binary_type type_of(const matvar_t *v)
{
    const enum matio_types t = v->data_type;
    const bool is_signed = t == MAT_T_INT8 || t == MAT_T_INT16 || t == MAT_T_INT32 || t == MAT_T_INT64;
    return (binary_type){OWN_ORDER,
                         (char)(t == MAT_T_DOUBLE || t == MAT_T_SINGLE ? 'f'
                                : is_signed                            ? 'i'
                                                                       : 'u'),
                         (int)matio->size_of(t)};
}

/* matio keeps the two parts of complex numbers in arrays of their own. */
typedef struct {
    binary_type type;
    int count;
    const char *parts[2];
} numbers;

/* They have no parts if an array is missing. */
static numbers numbers_of(const matvar_t *v, const void *data)
{
    const mat_complex_split_t *split = data;
    if (!data || !v->isComplex)
        return (numbers){type_of(v), data != NULL, {data}};
    return (numbers){type_of(v), split->Re && split->Im ? 2 : 0, {split->Re, split->Im}};
}

static void decode(const numbers *n, int64_t p, double *parts)
{
    for (int part = 0; part < n->count; part++)
        parts[part] = binary_decode(n->type, n->parts[part] + p * n->type.size);
}

static ritz_status copy_sparse(scope *s, const matvar_t *v, entry_list *e, matrix **a)
{
    const mat_sparse_t *m = v->data;
    if (!m || !m->jc || (int64_t)m->njc != e->columns + 1)
        return FAIL(RITZ_BAD_INPUT, "the sparse matrix is corrupt");
    const numbers n = numbers_of(v, m->data);
    const int64_t count = m->ir && n.count > 0 ? least(m->nir, m->ndata) : 0;
    for (int64_t j = 0; j < e->columns; j++) {
        if (m->jc[j + 1] < m->jc[j] || m->jc[j + 1] > count)
            return FAIL(RITZ_BAD_INPUT, "the sparse matrix is corrupt");
        for (int64_t p = m->jc[j]; p < m->jc[j + 1] && p < count; p++) {
            double parts[2] = {0};
            decode(&n, p, parts);
            TRY(entries_add_parts(e, m->ir[p], j, parts));
        }
    }
    return entries_assemble(s, e, MIRROR_NONE, a);
}

static ritz_status copy_dense(scope *s, const matvar_t *v, int64_t rows, int64_t columns, matrix **a)
{
    const numbers n = numbers_of(v, v->data);
    if (n.count == 0 || (double)v->nbytes < (double)rows * (double)columns * n.type.size)
        return FAIL(RITZ_BAD_INPUT, "the matrix is empty or corrupt");
    TRY(pairs_create_dense(s, rows, columns, v->isComplex, a));
    for (int64_t p = 0; p < rows * columns; p++)
        decode(&n, p, (*a)->values + (p % rows * columns + p / rows) * n.count);
    return RITZ_OK;
}

static ritz_status read_locked(scope *s, const source *in, matrix **a)
{
    LOCAL_SCOPE(temporary);
    mat_t *file = NULL;
    matvar_t *v = NULL;
    entry_list e;
    TRY(open_file(&temporary, in, &file));
    TRY(find(&temporary, file, in->member, &v));
    if (v->rank != 2)
        return FAIL(RITZ_BAD_INPUT, "the array has more than two dimensions");
    TRY(entries_create_typed(&temporary, (int64_t)v->dims[0], (int64_t)v->dims[1], v->isComplex, &e));
    return v->class_type == MAT_C_SPARSE ? copy_sparse(s, v, &e, a) : copy_dense(s, v, e.rows, e.columns, a);
}

static ritz_status read_by_matio(scope *s, source *in, matrix **a)
{
    TRY(check_whole(in));
    WITH_LOCK(LOCK_MATIO); /* HDF5, which reads version 7.3, serves one thread at a time */
    __typeof__(ritz_matio_calls) *entry =
        (__typeof__(entry))module_function("libritz_matio.so", 0, "ritz_matio_calls");
    if (!entry)
        return FAIL(RITZ_LIBRARY_ERROR, "the module for MATLAB files does not load: %s", dlerror());
    matio = entry();
    return read_locked(s, in, a);
}

#else

static ritz_status read_by_matio(scope *s, source *in, matrix **a)
{
    (void)s, (void)in, (void)a;
    return FAIL(RITZ_BAD_INPUT,
                "this build of Ritz lacks matio, which reads MATLAB files: install it and build "
                "again, or save the matrix as Matrix Market");
}

#endif

/* The first word of version 4 has a zero byte, where the later ones have text. */
ritz_status matlab_read(scope *s, source *in, matrix **a)
{
    const bool is_old = in->end - in->at < HEADER_BYTES || memchr(in->at, 0, 4);
    return is_old ? matlab4_read(s, in, a) : read_by_matio(s, in, a);
}
