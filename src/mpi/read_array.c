/* Each rank reads its own rows of a .npy file. Whatever stands in the way is left to the reader of whole
 * files. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/arithmetic.h"
#include "io/matrices/npy.h"
#include "io/pairs.h"
#include "mpi/spread.h"

static bool open_array(scope *s, const char *path, source *in, npy_header *h)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && source_open(s, path, in) == RITZ_OK &&
           in->plain_path && npy_read_header(in, h) == RITZ_OK && h->depth < 0 && h->rows == h->columns;
}

/* Those of the transpose, if the file lists columns. */
static ritz_status read_rows(scope *s, const source *file, npy_header h, row_range range, matrix **rows)
{
    const int64_t row_bytes = h.columns * h.type.size * part_count(h.is_complex);
    source in;
    if (gzseek(file->stream, gztell(file->stream) - (file->end - file->at) + range.first * row_bytes,
               SEEK_SET) < 0)
        return FAIL(RITZ_BAD_INPUT, "cannot seek in it");
    TRY(source_start(s, file->fetch, file->stream, file->most_bytes, &in));
    h.rows = range.end - range.first;
    h.by_columns = false;
    return npy_read_values(s, &in, h, rows);
}

static bool has_imaginary_part(const matrix *a)
{
    for (int64_t p = 0; a->is_complex && p < matrix_entries(a); p++)
        if (a->values[2 * p + 1] != 0)
            return true;
    return false;
}

/* The transpose of a Hermitian matrix is its conjugate. */
static void conjugate(matrix *a)
{
    for (int64_t p = 0; a->is_complex && p < matrix_entries(a); p++)
        a->values[2 * p + 1] = -a->values[2 * p + 1];
}

ritz_status spread_read_array(scope *s, ranks *r, const char *path, const char *format, matrix **a)
{
    LOCAL_SCOPE(temporary);
    source file = {0};
    npy_header h = {0};
    int64_t *starts = NULL;
    matrix *rows = NULL, *made = NULL;
    bool goes_on = (!format || strcmp(format, "npy") == 0) && open_array(&temporary, path, &file, &h);
    TRY(team_all(&r->team, &goes_on));
    if (!goes_on)
        return RITZ_OK;

    row_histogram even;
    TRY(row_histogram_create(&temporary, h.rows, &even));
    TRY(row_histogram_cut(&temporary, r, &even, &starts));
    const ritz_status status = read_rows(&temporary, &file, h, own_rows(r, starts), &rows);
    if (status != RITZ_BAD_INPUT)
        TRY(status);
    goes_on = status == RITZ_OK && rows && pairs_check_finite(rows) == RITZ_OK;
    bool is_real = goes_on && !has_imaginary_part(rows);
    TRY(team_all(&r->team, &goes_on));
    TRY(team_all(&r->team, &is_real));
    if (!goes_on || !rows || is_real == h.is_complex)
        return RITZ_OK;

    scope *kept = scope_child(s);
    TRY(s->status);
    if (h.by_columns)
        conjugate(rows);
    TRY((h.is_complex ? complex_spread_own_rows : spread_own_rows)(kept, r, starts, rows, &made));
    if (h.by_columns && made->share->symmetry.kind != SYMMETRY_EXACT)
        scope_close(kept);
    else
        *a = made;
    return RITZ_OK;
}
