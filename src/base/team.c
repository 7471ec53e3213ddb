#include "base/team.h"

ritz_status team_sum(team *t, double *values, int64_t count)
{
    return t ? t->reduce(t, TEAM_SUM, values, count) : RITZ_OK;
}

ritz_status team_max(team *t, double *values, int64_t count)
{
    return t ? t->reduce(t, TEAM_MAX, values, count) : RITZ_OK;
}

static void negate(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = -values[i];
}

ritz_status team_min(team *t, double *values, int64_t count)
{
    negate(values, count);
    TRY(team_max(t, values, count));
    negate(values, count);
    return RITZ_OK;
}

/* As a sum, since no member may run ahead of one that has failed. */
ritz_status team_broadcast(team *t, double *values, int64_t count)
{
    for (int64_t i = 0; t && t->rank > 0 && i < count; i++)
        values[i] = 0;
    return team_sum(t, values, count);
}

ritz_status team_count(team *t, int64_t *count)
{
    double sum = (double)*count;
    TRY(team_sum(t, &sum, 1));
    *count = (int64_t)sum;
    return RITZ_OK;
}

ritz_status team_all(team *t, bool *holds)
{
    int64_t exceptions = !*holds;
    TRY(team_count(t, &exceptions));
    *holds = exceptions == 0;
    return RITZ_OK;
}
