#include "io/catalogue.h"

#include <stdio.h>
#include <string.h>

bool catalogue_offer(catalogue *c, span name)
{
    const size_t used = strlen(c->names);
    if (used + QUOTE_BYTES + 8 < sizeof c->names)
        snprintf(c->names + used, sizeof c->names - used, "%s%s", used ? ", " : "", QUOTED(name));
    else if (c->names[used - 1] != '.')
        snprintf(c->names + used, sizeof c->names - used, ", ...");
    c->count++;
    const bool matches =
        !c->wanted || (span_is(name, c->wanted) &&
                       (c->ignores_case || strncmp(name.at, c->wanted, strlen(c->wanted)) == 0));
    c->matches += matches;
    return matches && c->matches == 1;
}

ritz_status catalogue_check(const catalogue *c)
{
    if (c->matches == 1)
        return RITZ_OK;
    if (c->count == 0)
        return FAIL(RITZ_BAD_INPUT, "the file holds no matrix");
    if (!c->wanted)
        return FAIL(RITZ_BAD_INPUT, "the file holds %d matrices; choose one as FILE:NAME, from %s", c->count,
                    c->names);
    if (c->matches == 0)
        return FAIL(RITZ_BAD_INPUT, "the file holds no matrix named '%s'; it holds %s", c->wanted, c->names);
    return FAIL(RITZ_BAD_INPUT, "the file holds %d matrices named '%s'; export them under different names",
                c->matches, c->wanted);
}
