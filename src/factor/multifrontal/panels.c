#include "factor/multifrontal/panels.h"

#include "base/arithmetic.h"

/* Also for one past the last wave. */
static int64_t start_of(const schedule *plan, int32_t index)
{
    return index < plan->wave_count ? plan->fronts[plan->waves[index].first].panel : plan->panel_entries;
}

static int32_t count_waiting(const schedule *plan, double room, int64_t *buffered)
{
    int32_t count = 0;
    for (*buffered = 0;
         count < plan->wave_count &&
         sizeof(scalar) * (double)(plan->panel_entries - start_of(plan, count) + *buffered) > room;
         count++)
        *buffered = most(*buffered, start_of(plan, count + 1) - start_of(plan, count));
    return count;
}

void panels_split(const schedule *plan, double room, int64_t *waiting, int64_t *buffered)
{
    *waiting = start_of(plan, count_waiting(plan, room, buffered));
}

ritz_status panels_create(scope *s, backend *b, const schedule *plan, double room, bool keeps, panel_store *p)
{
    int64_t buffered = 0;
    *p = (panel_store){
        .backend = b, .schedule = plan, .first_resident = count_waiting(plan, keeps ? room : 0, &buffered)};
    const int64_t waiting = start_of(plan, p->first_resident);
    p->resident = NEW_ON(b, s, scalar, plan->panel_entries - waiting);
    p->buffer = NEW_ON(b, s, scalar, buffered);
    p->host = keeps && waiting > 0 ? NEW(s, scalar, waiting) : NULL;
    return s->status;
}

scalar *panels_origin(const panel_store *p, int32_t index)
{
    return index < p->first_resident ? p->buffer - start_of(p->schedule, index)
                                     : p->resident - start_of(p->schedule, p->first_resident);
}

static size_t bytes_of(const panel_store *p, int32_t index)
{
    return (size_t)(start_of(p->schedule, index + 1) - start_of(p->schedule, index)) * sizeof(scalar);
}

ritz_status panels_save(const panel_store *p, int32_t index)
{
    return index < p->first_resident
               ? backend_download(p->backend, p->buffer, p->host + start_of(p->schedule, index),
                                  bytes_of(p, index))
               : RITZ_OK;
}

ritz_status panels_load(const panel_store *p, int32_t index)
{
    return index < p->first_resident ? backend_upload(p->backend, p->host + start_of(p->schedule, index),
                                                      p->buffer, bytes_of(p, index))
                                     : RITZ_OK;
}
