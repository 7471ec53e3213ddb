/* The rows of a vector that a rank's coupling needs from the others, and the products that fetch them. */
#ifndef RITZ_MPI_HALO_H
#define RITZ_MPI_HALO_H

#include "mpi/spread.h"

typedef struct halo {
    routes ways;        /* in come the ghosts, in their order */
    const matrix *pick; /* has a row for each that goes out, with a 1 in the column of this rank's row */
} halo;

ritz_status halo_create(scope *s, ranks *r, const int64_t *starts, int64_t count, const int32_t *ghosts,
                        const halo **made);
/* Posts the messages of rows of `row_bytes` each. Unless it fails, ranks_wait must follow. */
ritz_status halo_post(ranks *r, const halo *h, int64_t row_bytes, const void *outgoing, void *incoming);

/* As share_calls has them. */
ritz_status halo_fetch(const matrix *a, const double *own, double *ghosts);
ritz_status halo_connect(scope *s, struct resident_matrix *a);

#endif
