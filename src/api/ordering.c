#include "factor/ordering/ordering.h"

#include "api/context.h"

ritz_status ritz_ordering_create(ritz_ordering **ordering)
{
    LOCAL_SCOPE(owned);
    REQUIRE(ordering);
    *ordering = NEW_ZEROS(&owned, ritz_ordering, 1);
    TRY(owned.status);
    (*ordering)->owned = scope_move(&owned);
    return RITZ_OK;
}

void ritz_ordering_free(ritz_ordering *ordering)
{
    if (!ordering)
        return;
    scope_close(&ordering->memory);
    scope_close(&ordering->symbolic_memory);
    scope_close(&ordering->owned);
}
