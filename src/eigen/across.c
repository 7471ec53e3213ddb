/* Slices of a spectrum across a team. Each member has the whole matrices and a factorization of its own, and
 * finds the values between two counts. The vectors then go to the members that hold their rows, and are
 * verified together. */
#include <string.h>

#include "base/sort.h"
#include "eigen/eigen.h"
#include "eigen/problem/parts.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/verify.h"

/* Making the slices orthogonal can raise a residual a little. */
static const double tolerance_share = 0.5;
/* For each entry: the whole matrix, a scaled copy, and a layout. */
enum { MATRIX_COPIES = 3, FILL_ATTEMPTS = 2 };

typedef struct {
    backend *backend;
    const matrix *matrices[2]; /* shared; the second may be null */
    const ritz_eig_options *asked;
    bool is_forced;
    team *team;
    row_space shared, whole;
    eigenproblem own; /* on the whole matrices */
    eigen_run run;
    spectrum_end end;
    int64_t count; /* wanted of all */
    int parts;     /* 0 once slices have proved not to serve */
    stretch slice;
} sliced;

/* ---- Each member alone, but for the decisions ---- */

static ritz_status pose_own(scope *s, monitor *m, sliced *z)
{
    matrix *whole[2] = {NULL, NULL};
    double bytes = 0;
    bool fits = false;
    for (int k = 0; k < 2 && z->matrices[k]; k++)
        bytes += (sizeof(scalar) + sizeof(int32_t)) * (double)matrix_total_entries(z->matrices[k]);
    TRY(row_space_fits(&z->shared, (MATRIX_COPIES - 1) * bytes, bytes, &fits));
    if (!fits && !z->is_forced)
        return RITZ_OK;
    for (int k = 0; k < 2 && z->matrices[k]; k++)
        TRY(z->matrices[k]->share->calls->replicate(s, z->matrices[k], &whole[k]));

    ritz_eig_options o = *z->asked;
    o.count = 1;
    o.tolerance *= tolerance_share;
    problem_init(&z->own, &z->whole, whole[0], whole[1], &o);
    TRY(run_create(s, m, &z->own, &z->run));
    TRY(run_pose(&z->run, false, &z->own));
    z->count = o.which == RITZ_INTERVAL ? z->own.goal.count : z->asked->count;
    z->end = o.which == RITZ_LARGEST ? HIGH_END : LOW_END;
    if (z->count <= z->own.rows_with_mass || !z->own.mass)
        z->parts = plan_slices_across(z->count, z->team->size, z->is_forced);
    return RITZ_OK;
}

/* They serve where one process would factorize for all the values, and each member has room for its part. */
static ritz_status weigh(sliced *z)
{
    eigen_run *run = &z->run;
    run->facts = facts_of(&z->own);
    run->facts.goal.count = (int)z->count;
    TRY(run_choose_plan(run));
    bool suits = z->is_forced || run->plan.method == RITZ_METHOD_SHIFT_INVERT ||
                 run->plan.method == RITZ_METHOD_DENSE,
         fits = false;
    TRY(team_all(z->team, &suits));
    if (suits) {
        z->own.options.method = RITZ_METHOD_SHIFT_INVERT;
        z->own.goal.count = (int)((z->count + z->parts - 1) / z->parts);
        TRY(run_make_plan(run));
        TRY(run_measure(run, NEEDS_FACTOR_COST));
        const factor_cost cost = run->facts.factor.cost;
        TRY(row_space_fits(&z->shared, cost.backend_bytes + plan_bytes(&run->facts, RITZ_METHOD_SHIFT_INVERT),
                           cost.host_bytes, &fits));
    }
    z->parts = suits && (fits || z->is_forced) ? z->parts : 0;
    return RITZ_OK;
}

/* All take the first member's, so that their counts join. */
static ritz_status find_whole_stretch(sliced *z, stretch *whole)
{
    transform beyond = {0};
    *whole = z->run.interval;
    TRY(pencil_count_infinite(&z->run.pencil));
    if (z->own.goal.which != RITZ_INTERVAL) {
        TRY(transform_beyond(&z->run.pencil, z->end, &beyond));
        *whole = (stretch){{z->end * beyond.shift, INFINITY}, {0, z->whole.global}};
    }
    double numbers[] = {whole->edges[0], whole->edges[1], (double)whole->counts[0], (double)whole->counts[1]};
    TRY(team_broadcast(z->team, numbers, LENGTH(numbers)));
    *whole = (stretch){{numbers[0], numbers[1]}, {(int64_t)numbers[2], (int64_t)numbers[3]}};
    return RITZ_OK;
}

static ritz_status cut(sliced *z)
{
    LOCAL_SCOPE(temporary);
    stretch whole, *slices = NEW_ZEROS(&temporary, stretch, z->team->size);
    bool found = false;
    TRY(temporary.status);
    TRY(find_whole_stretch(z, &whole));
    TRY(cuts_find(&z->run, z->team, z->end, &whole, z->count, z->parts, slices, &found));
    z->slice = slices[z->team->rank];
    z->parts = found ? z->parts : 0;
    return RITZ_OK;
}

static ritz_status fill_own(sliced *z)
{
    monitor *m = z->run.monitor;
    bool is_complete = z->slice.counts[1] == z->slice.counts[0];
    ritz_status status = RITZ_OK;
    m->wanted = z->run.facts.goal.count = z->own.goal.count = (int)(z->slice.counts[1] - z->slice.counts[0]);
    z->team->works_alone = true;
    for (int attempt = 0; attempt < FILL_ATTEMPTS && !is_complete && status == RITZ_OK && m->stop == RITZ_OK;
         attempt++)
        status = slices_fill(&z->run, z->end, &z->slice, &is_complete);
    z->team->works_alone = false;
    TRY(status);

    double worst[] = {!is_complete, m->stop == RITZ_INTERRUPTED, (double)m->iterations};
    TRY(team_max(z->team, worst, LENGTH(worst)));
    m->stop = worst[1] > 0 ? RITZ_INTERRUPTED : RITZ_OK;
    m->iterations = (int64_t)worst[2];
    z->parts = worst[0] > 0 && m->stop == RITZ_OK ? 0 : z->parts;
    z->run.found.completeness = worst[0] > 0 ? RITZ_COMPLETENESS_NONE : RITZ_COMPLETENESS_INERTIA;
    return RITZ_OK;
}

/* ---- Together ---- */

/* Those of its own slice that are wanted, in order and on the host. A search may have found some of a
 * neighbour's. */
static ritz_status take_vectors(scope *s, const sliced *z, scalar **vectors, int32_t **picks, int *count)
{
    LOCAL_SCOPE(temporary);
    const found_set *found = &z->run.found;
    double *keys = NEW(&temporary, double, found->locked.size);
    int32_t *order = *picks = NEW(s, int32_t, found->locked.size);
    TRY(temporary.status);
    TRY(s->status);
    for (int i = 0; i < found->locked.size; i++) {
        const double place = z->end * found->pairs[i].value;
        keys[i] = place > z->slice.edges[0] && place < z->slice.edges[1] ? place : INFINITY;
        *count += isfinite(keys[i]);
    }
    sort_positions(found->locked.size, keys, order);
    if (z->own.goal.which != RITZ_INTERVAL)
        *count = (int)least(*count, most(z->count - z->slice.counts[0], 0));
    const block picked = block_create(&temporary, &z->whole, *count);
    *vectors = NEW(s, scalar, z->whole.global * *count);
    TRY(temporary.status);
    TRY(s->status);
    if (*count > 0)
        TRY(block_gather(found->locked.storage, order, picked));
    return *count > 0 ? block_download(picked, *vectors) : RITZ_OK;
}

static ritz_status share_measures(const sliced *z, const int32_t *picks, const int64_t *firsts, pair *pairs)
{
    LOCAL_SCOPE(temporary);
    enum { MEASURES = 5 };
    const int64_t first = firsts[z->team->rank], total = firsts[z->team->size];
    double *all = NEW_ZEROS(&temporary, double, MEASURES * total);
    TRY(temporary.status);
    for (int64_t i = first; i < firsts[z->team->rank + 1]; i++) {
        const pair *p = &z->run.found.pairs[picks[i - first]];
        memcpy(all + MEASURES * i, (double[]){p->value, p->residual, p->floor, p->bound, p->mass_bound},
               MEASURES * sizeof *all);
    }
    TRY(team_sum(z->team, all, MEASURES * total));
    for (const double *m = all; m < all + MEASURES * total; m += MEASURES)
        *pairs++ = (pair){.value = m[0], .residual = m[1], .floor = m[2], .bound = m[3], .mass_bound = m[4]};
    return RITZ_OK;
}

/* Closes `own_memory`, and leaves the vectors of all slices as the candidates of `found`. */
static ritz_status exchange(const sliced *z, scope *own_memory, found_set *found, block *x)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(sent);
    scalar *columns = NULL;
    int32_t *picks = NULL;
    int count = 0;
    double *counts = NEW_ZEROS(&temporary, double, z->team->size);
    int64_t *firsts = NEW_ZEROS(&temporary, int64_t, z->team->size + 1);
    TRY(temporary.status);
    TRY(take_vectors(&sent, z, &columns, &picks, &count));
    counts[z->team->rank] = count;
    TRY(team_sum(z->team, counts, z->team->size));
    for (int k = 0; k < z->team->size; k++)
        firsts[k + 1] = firsts[k] + (int64_t)counts[k];

    TRY(found_reserve(found, (int)firsts[z->team->size], x));
    TRY(share_measures(z, picks, firsts, found->pairs));
    scope_close(own_memory);
    const bool needs_copy = backend_needs_copy(z->backend, RITZ_HOST_MEMORY);
    scalar *rows = needs_copy ? NEW(&temporary, scalar, z->shared.local * x->width) : x->data;
    TRY(temporary.status);
    TRY(z->matrices[0]->share->calls->turn_columns(z->matrices[0], firsts, columns, rows));
    return needs_copy && x->width > 0 ? block_upload(rows, *x) : RITZ_OK;
}

/* What was learnt of the whole matrices holds for the shared ones. */
static ritz_status pose_shared(scope *s, monitor *m, const sliced *z, eigenproblem *p)
{
    *p = z->own;
    p->options = *z->asked;
    p->tolerance /= tolerance_share; /* an edge in a cluster may have lowered it */
    p->goal.count = 0;               /* so that the storage is just as wide as the vectors that come */
    p->space = p->reported_space = &z->shared;
    p->given_stiffness = z->matrices[0];
    p->given_mass = z->matrices[1];
    const matrix *symmetric = NULL;
    TRY(pencil_symmetric(s, m, p->options.mirror, p->given_stiffness, "the matrix", &symmetric));
    TRY(scaled_operator(s, z->backend, symmetric, -p->stiffness_exponent, &p->stored_stiffness,
                        &p->stiffness));
    if (p->given_mass) {
        TRY(pencil_symmetric(s, m, p->options.mirror, p->given_mass, "the mass matrix", &symmetric));
        TRY(scaled_operator(s, z->backend, symmetric, -p->mass_exponent, &p->stored_mass, &p->mass));
    }
    p->held_stiffness = p->stiffness;
    p->tunable[0] = (resident_matrix *)p->stored_stiffness;
    p->tunable[1] = (resident_matrix *)p->stored_mass;
    const int width = block_chunk_width(p->space);
    return problem_tune(s, p, width, 1, (double)z->count / width);
}

static ritz_status join(sliced *z, scope *own_memory, report *r)
{
    LOCAL_SCOPE(memory);
    monitor *m = z->run.monitor;
    method_record record = {.searched = "shift-invert",
                            .is_sliced = true,
                            .factor = z->run.facts.factor.cost,
                            .factorizations = factor_count(z->run.pencil.factor)};
    eigenproblem p;
    found_set found;
    block x;
    bool passes = false;
    monitor_enter(m, "exchange");
    TRY(team_count(z->team, &record.factorizations));
    TRY(pose_shared(&memory, m, z, &p));
    TRY(found_create(&memory, m, &p, &found));
    TRY(exchange(z, own_memory, &found, &x));
    p.goal.count = (int)z->count;
    monitor_enter(m, "verify");
    TRY(verify_separate_pairs(&found, x.width, &passes));
    const char *reason = scope_format(
        &memory, "each of %d ranks can take a slice of the spectrum, with its own factorization", z->parts);
    TRY(memory.status);
    found.completeness = z->run.found.completeness;
    z->parts = passes ? z->parts : 0;
    return passes ? report_write(&found, &record, reason, r) : RITZ_OK;
}

static ritz_status solve(sliced *z, monitor *m, report *r)
{
    LOCAL_SCOPE(own_memory);
    monitor_enter(m, "prepare");
    TRY(pose_own(&own_memory, m, z));
    const int common_notes = m->note_count;
    double parts = z->parts;
    TRY(team_min(z->team, &parts, 1));
    z->parts = (int)parts;
    if (z->parts > 0)
        TRY(weigh(z));
    if (z->parts > 0)
        TRY(cut(z));
    if (z->parts > 0)
        TRY(fill_own(z));
    m->note_count = common_notes;
    return z->parts > 0 ? join(z, &own_memory, r) : RITZ_OK;
}

ritz_status eigen_solve_by_slices(backend *b, const matrix *stiffness, const matrix *mass,
                                  const ritz_eig_options *options, bool is_forced, ritz_eig_result **result)
{
    sliced z = {.backend = b,
                .matrices = {stiffness, mass},
                .asked = options,
                .is_forced = is_forced,
                .team = matrix_team(stiffness),
                .shared = row_space_of(b, stiffness),
                .whole = row_space_whole(b, matrix_total_rows(stiffness))};
    monitor m = MONITOR_OF(b->profile, options);
    report r;
    TRY(report_create(z.shared.global, &r));
    m.note_memory = &r.result->owned;
    const ritz_status status = solve(&z, &m, &r);
    *result = status_has_result(status) && z.parts > 0 ? &r.result->visible : NULL;
    if (!*result)
        eigen_free_result(&r.result->visible);
    return status;
}
