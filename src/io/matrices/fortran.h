/* Lines of numbers that a Fortran format wrote. */
#ifndef RITZ_IO_MATRICES_FORTRAN_H
#define RITZ_IO_MATRICES_FORTRAN_H

#include "io/text.h"

enum { MOST_FORTRAN_FIELDS = 256 };

typedef struct {
    int start, width;
    int16_t decimals; /* of a number without a point */
    int16_t scale;    /* a number without an exponent is this many powers of ten too large */
} fortran_field;

typedef struct {
    int count;
    fortran_field fields[MOST_FORTRAN_FIELDS];
    int repeated_field, repeated_column; /* where each line after the first takes up the format */
    bool was_left; /* a line has strayed from the columns, so a later one fits them only by chance */
} fortran_format;

/* Takes I, E, D, F and G fields, X, scale factors and groups: 16I5, (1P,3E23.16) or (1X,2(F9.3,1X)). */
bool fortran_parse_format(span text, fortran_format *format);
/* So many fields of one width, side by side. */
void fortran_even_format(int count, int width, fortran_format *format);
/* Makes it the format of the lines after the first. */
void fortran_next_line(fortran_format *format);

/* Reads this many numbers: as words if there are just that many, since writers stray from the widths that
 * they declare, and otherwise by columns, since fields may touch. Where they keep to their columns, the
 * format's decimals and scale apply as in Fortran. */
ritz_status fortran_parse_line(span line, fortran_format *format, int count, double *values);

#endif
