/* What each file format provides. Messages leave out the path. */
#ifndef RITZ_IO_FORMAT_H
#define RITZ_IO_FORMAT_H

#include "io/sink.h"
#include "io/source.h"
#include "matrix/matrix.h"

bool matrix_market_recognizes(const source *in);
ritz_status matrix_market_read(scope *s, source *in, matrix **a);
ritz_status matrix_market_write(sink *out, const matrix *a);

bool npy_recognizes(const source *in);
ritz_status npy_read(scope *s, source *in, matrix **a);
ritz_status npy_write(sink *out, const matrix *a);

ritz_status csv_write(sink *out, const matrix *a, const ritz_headings *headings, char separator);

#endif
