/* The lines of a deck of Abaqus or CalculiX: keywords with their parameters, and the data below each. */
#ifndef RITZ_IO_MESHES_KEYWORDS_H
#define RITZ_IO_MESHES_KEYWORDS_H

#include "io/meshes/draft.h"

enum { KEYWORD_BYTES = 48 };

typedef struct {
    char name[KEYWORD_BYTES]; /* in capitals, without its star and its blanks */
    span parameters;
} keyword;

static inline bool keyword_is(const keyword *k, const char *names)
{
    return span_is_any((span){k->name, strchr(k->name, '\0')}, names);
}

/* Without its quotes. `at` is null if there is no such parameter. */
span keyword_value(const keyword *k, const char *name);
/* Takes a line's next field, up to a comma. */
static inline span take_field(span *line)
{
    return span_trimmed(span_take_line(line, ','));
}
/* The same for numbers. A blank field leaves the value as it is. */
ritz_status take_integer_field(span *line, int64_t *value);
ritz_status take_real_field(span *line, double *value);

typedef struct {
    ritz_status (*keyword)(void *user, origin where,
                           const keyword *k); /* its text lasts as long as `memory` */
    ritz_status (*data)(void *user, origin where, span line);
    void *user;
    scope *memory;
} keyword_visitor;

/* Follows *INCLUDE and INPUT=, and leaves out comments. */
ritz_status keywords_walk(source in, const keyword_visitor *v);

#endif
