/* Each rank parses the lines that start in its share of a Matrix Market file's bytes. Rank 0 reads any other
 * file but a plain .npy. */
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/arithmetic.h"
#include "io/format.h"
#include "io/io.h"
#include "io/matrices/matrix_market.h"
#include "mpi/spread.h"

/* What rank 0 finds out for all. Bytes are counted after any gzip. */
typedef struct {
    bool in_parts;
    market_header header;
    char newline;
    int64_t first_byte, end_byte; /* of the entries */
} survey;

typedef struct {
    source file;
    char newline;
    int64_t left; /* of the bytes in which its lines start */
    bool is_within_line;
} portion;

static ritz_status check_square(int64_t rows, int64_t columns)
{
    if (rows != columns)
        return FAIL(RITZ_BAD_INPUT,
                    "it is %" PRId64 " x %" PRId64 ", and a matrix across ranks must be square", rows,
                    columns);
    return RITZ_OK;
}

static ritz_status open_market(scope *s, const char *path, source *in, text_reader *text, market_header *h)
{
    TRY(source_open(s, path, in));
    *text = text_start(in);
    *h = (market_header){0};
    return market_read_header(text, h);
}

static ritz_status find_end(source *in, int64_t *end)
{
    while (!in->plain_path && !in->finished) {
        in->at = in->end;
        TRY(source_refill(in));
    }
    *end = in->plain_path ? in->likely_bytes : gztell(in->stream);
    return RITZ_OK;
}

/* Whatever stands in the way is left for the reader of whole files to report. */
static survey survey_file(const char *path, const char *format)
{
    LOCAL_SCOPE(temporary);
    struct stat about;
    survey v = {0};
    source in;
    text_reader text;
    if ((format && strcmp(format, "mtx") != 0) || stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
        open_market(&temporary, path, &in, &text, &v.header) != RITZ_OK || v.header.is_complex)
        return v;
    v.newline = text.newline;
    v.first_byte = gztell(in.stream) - (in.end - in.at);
    v.in_parts = find_end(&in, &v.end_byte) == RITZ_OK;
    return v;
}

static ritz_status fetch_portion(void *stream, char *bytes, int64_t wanted, int64_t *got)
{
    portion *p = stream;
    TRY(p->file.fetch(p->file.stream, bytes, least(wanted, p->left), got));
    p->left -= *got;
    p->is_within_line = *got > 0 ? bytes[*got - 1] != p->newline : p->is_within_line;
    for (int c = 0; *got < wanted && p->is_within_line && (c = gzgetc((gzFile)p->file.stream)) >= 0;) {
        bytes[(*got)++] = (char)c;
        p->is_within_line = c != p->newline;
    }
    return RITZ_OK;
}

static ritz_status read_portion(const ranks *r, const source *file, const survey *v, entry_list *entries)
{
    LOCAL_SCOPE(temporary);
    const double bytes = (double)(v->end_byte - v->first_byte) / r->team.size;
    const int64_t end = r->team.rank + 1 == r->team.size
                            ? v->end_byte
                            : v->first_byte + (int64_t)(bytes * (r->team.rank + 1));
    int64_t at = v->first_byte + (int64_t)(bytes * r->team.rank) - 1;
    portion p = {.file = *file, .newline = v->newline};
    if (gzseek(p.file.stream, at, SEEK_SET) < 0)
        return FAIL(RITZ_IO_ERROR, "cannot seek in it");
    for (int c = 0; at < end && c >= 0 && c != v->newline; at++)
        c = gzgetc((gzFile)p.file.stream);
    p.left = most(end - at, 0);
    source in;
    TRY(source_start(&temporary, fetch_portion, &p, INFINITY, &in));
    return market_read_some(&(text_reader){.in = &in, .newline = v->newline}, &v->header, entries);
}

/* Only from the start of the file can a fault be given its line, and be known as the first. */
static ritz_status find_fault(const char *path)
{
    LOCAL_SCOPE(temporary);
    source in;
    text_reader text;
    market_header h;
    TRY(open_market(&temporary, path, &in, &text, &h));
    TRY(market_read_some(&text, &h, NULL));
    return FAIL(RITZ_BAD_INPUT, "the ranks do not all see the same content in it");
}

/* An array is listed by columns; with symmetry, from the diagonal or from just below it. */
static ritz_status index_array(const market_header *h, int64_t position, entry_list *entries)
{
    const int64_t skipped = h->mirror == MIRROR_SKEW;
    int32_t column = 0;
    int64_t row = position + (h->mirror ? skipped : 0);
    for (int64_t p = 0; p < entries->value->count; p++, row++) {
        while (row >= h->rows) {
            column++;
            row += (h->mirror ? column + skipped : 0) - h->rows;
        }
        TRY(list_append(entries->row, &(int32_t){(int32_t)row}, 1));
        TRY(list_append(entries->column, &column, 1));
    }
    return RITZ_OK;
}

/* An entry and its image meet at the rank that holds the later of their rows. */
static ritz_status check_one_triangle(ranks *r, const triplets *t)
{
    LOCAL_SCOPE(temporary);
    double sides[2] = {0, 0};
    for (int64_t p = 0; p < t->count; p++)
        if (t->row[p] != t->column[p])
            sides[t->row[p] < t->column[p]] = 1;
    TRY(team_max(&r->team, sides, 2));
    if (sides[0] == 0 || sides[1] == 0)
        return RITZ_OK;
    int64_t *starts = NULL;
    int32_t *keys = NEW(&temporary, int32_t, t->count);
    TRY(partition_balance(&temporary, r, t, MIRROR_SYMMETRIC, &starts));
    for (int64_t p = 0; p < t->count; p++)
        keys[p] = (int32_t)most(t->row[p], t->column[p]);
    triplets met;
    TRY(route_entries(&temporary, r, starts, t, MIRROR_NONE, keys, &met));
    return team_agree(&r->team, market_check_one_triangle(&met, false));
}

static ritz_status read_in_parts(scope *s, ranks *r, const char *path, const survey *v, matrix **a)
{
    LOCAL_SCOPE(temporary);
    const market_header *h = &v->header;
    entry_list entries;
    source file;
    int64_t *positions = NULL;
    TRY(check_square(h->rows, h->columns));
    TRY(entries_create(&temporary, h->rows, h->columns, &entries));
    if (source_open(&temporary, path, &file) != RITZ_OK)
        return FAIL(RITZ_BAD_INPUT, "on rank %d: %s", r->team.rank, status_message());
    const ritz_status status = read_portion(r, &file, v, &entries);
    bool is_sound = status != RITZ_BAD_INPUT;
    if (is_sound)
        TRY(status);
    TRY(team_all(&r->team, &is_sound));
    TRY(ranks_line_up(&temporary, r, entries.value->count, &positions));
    if (!is_sound || positions[r->team.size] != h->entries)
        return team_agree(&r->team, ranks_is_root(r) ? find_fault(path) : RITZ_OK);
    if (!h->has_indices)
        TRY(index_array(h, positions[r->team.rank], &entries));
    const triplets t = entries_view(&entries);
    if (h->mirror && h->has_indices)
        TRY(check_one_triangle(r, &t));
    return spread_entries(s, r, NULL, &t, h->mirror, h->has_indices ? MATRIX_SPARSE : MATRIX_DENSE, NULL, a);
}

static ritz_status read_on_root(scope *s, ranks *r, const char *path, const char *format, matrix **a)
{
    LOCAL_SCOPE(read);
    matrix about = {0}, *whole = &about;
    const void *labels = NULL;
    if (ranks_is_root(r)) {
        TRY(io_read(&read, path, format, &whole));

        TRY(name_file(path, check_square(whole->rows, whole->columns)));

        about = *whole;
        ritz_label *kept = whole->labels ? NEW(s, ritz_label, whole->rows) : NULL;
        TRY(s->status);
        labels = kept ? memcpy(kept, whole->labels, (size_t)whole->rows * sizeof *kept) : NULL;
    }
    TRY(ranks_broadcast(r, &about, sizeof about));
    TRY(ranks_share_array(s, r, &labels, about.rows * (int64_t)sizeof(ritz_label)));
    TRY((about.is_complex ? complex_spread_deal : spread_deal)(s, r, &about, &read, whole, a));
    (*a)->labels = labels;
    (*a)->is_open_ended = about.is_open_ended;
    return RITZ_OK;
}

ritz_status spread_read(scope *s, ranks *r, const char *path, const char *format, matrix **a)
{
    survey v = ranks_is_root(r) ? survey_file(path, format) : (survey){0};
    TRY(ranks_broadcast(r, &v, sizeof v));
    *a = NULL;
    TRY(name_file(path,
                  v.in_parts ? read_in_parts(s, r, path, &v, a) : spread_read_array(s, r, path, format, a)));
    if (!*a)
        TRY(read_on_root(s, r, path, format, a));
    (*a)->name = scope_format(s, "%s", path);
    return s->status;
}
