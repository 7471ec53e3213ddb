#include "io/matrices/catalogue.h"

#include <stdio.h>
#include <string.h>

bool catalogue_offer(catalogue *c, span name)
{
    const size_t used = strlen(c->names);
    if (used + QUOTE_BYTES + 8 < sizeof c->names)
        snprintf(c->names + used, sizeof c->names - used, "%s%s", used ? ", " : "",
                 name.at < name.end ? QUOTED(name) : "one without a name");
    else if (c->names[used - 1] != '.')
        snprintf(c->names + used, sizeof c->names - used, ", ...");
    c->count++;
    int64_t place = 0;
    if (c->wanted && c->takes_places)
        span_to_integer((span){c->wanted, strchr(c->wanted, '\0')}, &place);
    const bool matches = !c->wanted || place == c->count ||
                         (place == 0 && span_is(name, c->wanted) &&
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
        return FAIL(RITZ_BAD_INPUT, "the file holds %d matrices; choose one as FILE:NAME%s, from %s",
                    c->count, c->takes_places ? " or by its place, as FILE:2" : "", c->names);
    if (c->matches == 0)
        return FAIL(RITZ_BAD_INPUT, "the file holds no matrix named '%s'; it holds %s", c->wanted, c->names);
    return FAIL(RITZ_BAD_INPUT, "the file holds %d matrices named '%s'; %s", c->matches, c->wanted,
                c->takes_places ? "choose one by its place, as FILE:2" : "export them under different names");
}
