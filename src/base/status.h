/* A failure is a status, and a sentence kept for the thread that failed. */
#ifndef RITZ_BASE_STATUS_H
#define RITZ_BASE_STATUS_H

#include "ritz.h"

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const ritz_status try_status = (call);                                                               \
        if (try_status != RITZ_OK)                                                                           \
            return try_status;                                                                               \
    } while (0)

/* A macro, so that the compiler and the analyzer see which status comes back. */
#define FAIL(status, ...) (status_set_message(__VA_ARGS__), (status))

/* Whether a solve that ends so still gives a result. */
static inline bool status_has_result(ritz_status status)
{
    return status == RITZ_OK || status == RITZ_NOT_CONVERGED || status == RITZ_INTERRUPTED;
}

/* The arguments may include status_message(), to add to it. */
void status_set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *status_message(void);

#endif
