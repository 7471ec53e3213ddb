/* What each file format provides. Messages leave out the path. What a reader gives goes to pairs_settle. */
#ifndef RITZ_IO_FORMAT_H
#define RITZ_IO_FORMAT_H

#include "io/pairs.h"
#include "io/sink.h"
#include "io/text.h"

bool matrix_market_recognizes(const source *in);
ritz_status matrix_market_read(scope *s, source *in, matrix **a);
ritz_status matrix_market_write(sink *out, const matrix *a);
ritz_status matrix_market_write_header(sink *out, const matrix *a);

bool npy_recognizes(const source *in);
ritz_status npy_read(scope *s, source *in, matrix **a);
ritz_status npy_write(sink *out, const matrix *a);
ritz_status npy_write_header(sink *out, int64_t rows, int64_t columns, bool is_complex);

bool npz_recognizes(const source *in);
ritz_status npz_read(scope *s, source *in, matrix **a);
ritz_status npz_write(sink *out, const matrix *a);

bool matlab_recognizes(const source *in);
ritz_status matlab_read(scope *s, source *in, matrix **a);
ritz_status matlab4_read(scope *s, source *in, matrix **a);

bool petsc_recognizes(const source *in);
ritz_status petsc_read(scope *s, source *in, matrix **a);

bool harwell_boeing_recognizes(const source *in);
ritz_status harwell_boeing_read(scope *s, source *in, matrix **a);

bool op4_recognizes(const source *in);
ritz_status op4_read(scope *s, source *in, matrix **a);

bool dmig_recognizes(const source *in);
ritz_status dmig_read(scope *s, source *in, matrix **a);
struct named_matrices;
ritz_status dmig_write(sink *out, const struct named_matrices *given);

/* These have no header, so they recognize what the first lines look like. */
bool abaqus_recognizes(const source *in);
ritz_status abaqus_read(scope *s, source *in, matrix **a);
bool triplets_recognizes(const source *in);
ritz_status triplets_read(scope *s, source *in, matrix **a);
ritz_status calculix_read(scope *s, source *in, matrix **a);
bool edges_recognizes(const source *in);
ritz_status edges_read_graph(scope *s, source *in, ritz_graph *graph);
ritz_status edges_read(scope *s, source *in, matrix **a);

ritz_status metis_read(scope *s, source *in, matrix **a);

ritz_status csv_read_table(scope *s, source *in, const char *columns, ritz_table *table);
ritz_status csv_read(scope *s, source *in, matrix **a);
/* Headings without titles for the columns give only the keys. */
ritz_status csv_write(sink *out, const matrix *a, const ritz_headings *headings, char separator);

/* These fill arrays of `order` items. The labels by which unknowns are held may be null. */
ritz_status labels_read(source *in, int64_t order, ritz_label *labels);
ritz_status held_read(source *in, int64_t order, const ritz_label *labels, bool *held);

typedef struct {
    span stem, ending; /* without the point between them, and without .gz */
    bool is_compressed;
} file_name;

file_name name_split(const char *path);

static inline ritz_status name_file(const char *path, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "%s: %s", path, status_message());
}

static inline ritz_status refuse_complex(const char *use)
{
    return FAIL(RITZ_BAD_INPUT, "the matrix is complex, and %s must be real", use);
}

/* Puts the line before the message of a failure. */
static inline ritz_status at_line(int64_t line, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "line %" PRId64 ": %s", line, status_message());
}

/* What the window holds, for a look that leaves the source as it is. */
static inline span peek_text(const source *in, char *newline)
{
    source copy = *in;
    *newline = text_start(&copy).newline;
    return (span){copy.at, copy.end};
}

#endif
