/* Numbers to and from text, exactly, and whatever the locale. */
#ifndef RITZ_BASE_NUMBER_H
#define RITZ_BASE_NUMBER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_BYTES = 32 };

/* Returns where the number ends, or null if the text does not start with one. */
const char *number_parse(const char *text, const char *end, double *value);

/* These write at most NUMBER_BYTES and no terminator, and return the end. */
char *number_print(char *text, double value);
char *number_print_scientific(char *text, double value, int decimals);
char *number_print_integer(char *text, int64_t value);

#ifdef __cplusplus
}
#endif

#endif
