#include "backend/row_space.h"

static ritz_status keep(void *group, double *values, int64_t count)
{
    (void)group, (void)values, (void)count;
    return RITZ_OK;
}

row_space row_space_whole(backend *b, int64_t rows)
{
    return (row_space){
        .backend = b, .local = rows, .global = rows, .sum = keep, .max = keep, .broadcast = keep};
}
