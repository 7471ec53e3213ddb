/* Changes what another shared library calls, and nothing else in the process. */
#ifndef RITZ_BASE_IMPORTS_H
#define RITZ_BASE_IMPORTS_H

typedef void (*any_function)(void);

/* The library that defines `member` calls the replacement from now on, wherever it imports that name. */
void imports_replace(any_function member, const char *name, any_function replacement);

#endif
