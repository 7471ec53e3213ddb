/* The members of a zip archive, as sources. */
#ifndef RITZ_IO_MATRICES_ARCHIVE_H
#define RITZ_IO_MATRICES_ARCHIVE_H

#include <zip.h>

#include "io/source.h"

typedef struct {
    zip_t *zip;
    const char *path; /* null if it has been read into memory */
    int64_t bytes;
} archive;

ritz_status archive_open(source *in, archive *z);
bool archive_has(const archive *z, const char *name);
/* Its sum is checked once it has been read to the end. */
ritz_status archive_open_member(scope *s, const archive *z, const char *name, source *in);

#endif
