/* Lines of numbers that a Fortran format wrote. */
#ifndef RITZ_IO_FORTRAN_H
#define RITZ_IO_FORTRAN_H

#include "io/text.h"

enum { MOST_FORTRAN_FIELDS = 256 };

typedef struct {
    int per_line, width;
} fortran_format;

/* Takes one repeated descriptor, such as 16I5, (1P,3E23.16) or (d25.15). */
bool fortran_parse_format(span text, fortran_format *format);

/* Reads this many numbers: as words if there are just that many, since writers stray from the widths that
 * they declare, and otherwise by columns, since fields may touch. */
ritz_status fortran_parse_line(span line, int width, int count, double *values);

#endif
