#include "eigen/report/report.h"

#include <string.h>

ritz_status report_create(int64_t order, report *r)
{
    LOCAL_SCOPE(owned);
    *r = (report){.result = NEW_ZEROS(&owned, eigen_result, 1)};
    TRY(owned.status);
    r->result->visible = (ritz_eig_result){.order = order, .notes = r->result->notes};
    r->result->owned = scope_move(&owned);
    return RITZ_OK;
}

void eigen_free_result(ritz_eig_result *result)
{
    scope_close(&((eigen_result *)result)->owned);
}

static const char *name_method(scope *s, const method_record *record)
{
    const char *first = record->method ? record->method : record->searched ? record->searched : "none";
    const char *second = record->method ? record->searched : NULL;
    const char *name = scope_format(s, "%s%s%s%s", first, second ? ", finished by " : "",
                                    second ? second : "", record->is_sliced ? ", by slices" : "");
    return record->engine && name ? scope_format(s, "%s (%s)", name, record->engine) : name;
}

static ritz_status describe(const found_set *found, const method_record *record, const char *reason,
                            eigen_result *result)
{
    const monitor *m = found->monitor;
    ritz_eig_result *r = &result->visible;
    r->method = name_method(&result->owned, record);
    r->reason = *reason ? scope_format(&result->owned, "%s", reason) : NULL;
    r->device = scope_format(&result->owned, "%s", found->problem->space->backend->name);
    r->iterations = m->iterations;
    r->factorizations = record->factorizations;
    r->factor_entries = record->factor.entries;
    r->factor_flops = record->factor.flops;
    r->sweeps = record->jacobi.sweeps;
    r->off_diagonal = record->jacobi.off_diagonal;
    r->completeness = found->completeness;
    r->converged = r->completeness != RITZ_COMPLETENESS_NONE;
    r->note_count = m->note_count;
    memcpy((void *)result->notes, (const void *)m->notes, sizeof m->notes);
    return result->owned.status;
}

ritz_status report_write(found_set *found, const method_record *record, const char *reason, report *r)
{
    const ritz_eig_result *v = &r->result->visible;
    monitor *m = found->monitor;
    profile_enter(m->profile, "report");
    for (int i = 0; i < MOST_REMARKS; i++)
        if (found->remarks[i])
            TRY(monitor_note(m, "%s", found->remarks[i]));
    TRY(report_pairs(found, r));
    TRY(describe(found, record, reason, r->result));
    if (v->converged)
        return RITZ_OK;
    const int wanted = (int)most(found->problem->goal.count, v->count);
    if (v->count == wanted)
        return FAIL(m->stop, "%s; all %d pairs have converged, but wanted ones may have been missed",
                    monitor_cause(m), wanted);
    return FAIL(m->stop, "%s; %d of %d pairs have converged", monitor_cause(m), (int)v->count, wanted);
}
