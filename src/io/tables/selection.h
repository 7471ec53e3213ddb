/* A choice of columns, such as "1-64,weight". */
#ifndef RITZ_IO_TABLES_SELECTION_H
#define RITZ_IO_TABLES_SELECTION_H

#include "io/list.h"
#include "io/text.h"

/* Appends the columns, as int32_t counted from 0. The titles may be null. */
ritz_status selection_parse(const char *text, int64_t width, const char *const *titles, list *chosen);

#endif
