#include "factor/multifrontal/symbolic.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/random.h"
#include "factor/multifrontal/panels.h"
#include "factor/ordering/ordering.h"

/* Of the factor's own size: for it, its updates and a basis. */
static const double needed_room = 2.5;
/* Of the free memory. The rest is for what is not foreseen, such as the layouts of the matrices. */
static const double spare_share = 0.96;

struct symbolic_task {
    combination pattern;
    const tuning *tuning;
    bool is_running;
    atomic_bool is_cancelled;
    factor_room room;
    double rounds;
    int threads;
    pthread_t thread;
    scope memory; /* its own, as no scope serves two threads */
    symbolic_factor result;
    ritz_status status;
    char message[256];
};

/* A small problem leaves a GPU idle, and gains more from fewer waves than it loses to stored zeros. */
static int small_front_of(const symbolic_task *task)
{
    const tuning *t = task->tuning;
    return (int)most(t->small_front, least(t->largest_small_front, 3000000 / task->pattern.a->rows));
}

static ritz_status order_core(scope *s, const symbolic_task *task, const graph_core *core,
                              assembly_tree *tree)
{
    /* A small core takes METIS little time, and there it saves most. */
    if (!core_is_small(core)) {
        TRY(ordering_find(s, core, BY_LEVELS, NULL, small_front_of(task), tree));
        if (larger(task->rounds, 1) * tree->flops <
                task->tuning->flops_an_ordered_edge * graph_edges(&core->graph) &&
            needed_room * sizeof(scalar) * tree->entries < task->room.free)
            return RITZ_OK;
    }
    /* A corner at the bottom of the tree has about twice its share of the midside nodes. */
    return ordering_find(s, core, BY_METIS, task->pattern.kept,
                         small_front_of(task) / (core_is_small(core) ? 2 : 1), tree);
}

factor_layout symbolic_layout(const schedule *plan, const tuning *t, factor_room room)
{
    const double lists = 20 * (double)plan->rows;
    const double solving =
        larger(8.0 * sizeof(scalar) * t->lanczos_width * (double)(plan->rows + plan->order), room.for_solver);
    const double beside = lists + larger(sizeof(scalar) * (double)plan->workspace_entries, solving);
    const double panel_room = t->bus_bytes_a_second > 0 ? spare_share * room.free - beside : INFINITY;
    int64_t waiting = 0, buffered = 0;
    panels_split(plan, panel_room, &waiting, &buffered);
    return (factor_layout){panel_room,
                           beside + sizeof(scalar) * (double)(plan->panel_entries - waiting + buffered),
                           sizeof(scalar) * (double)waiting};
}

static ritz_status analyse(symbolic_task *task)
{
    LOCAL_SCOPE(temporary);
    symbolic_factor *r = &task->result;
    row_graph g;
    graph_core core;
    assembly_tree of_core, tree;
    front_vertices vertices;
    TRY(graph_build(&temporary, &task->pattern, &g));
    TRY(core_find(&temporary, &g, &core));
    TRY(order_core(&temporary, task, &core, &of_core));
    const double fewest_bytes = sizeof(scalar) * of_core.entries * pow(core_share(&core), 2);
    if (fewest_bytes > task->room.free && fewest_bytes > task->room.free + memory_available())
        return RITZ_OK;
    TRY(ordering_find_fronts(&temporary, &core, &of_core, small_front_of(task), &tree, &vertices));
    /* A CPU wants a batch in its caches, and a GPU as few waves as it can hold. The waves decide which
     * kernels run, and so the rounding: free memory has a say only where the factor would otherwise not fit.
     */
    const double batch = task->tuning->wave_entries * (task->tuning->grows_with_threads ? task->threads : 1);
    r->flops = tree.flops;
    factor_layout best = {.backend_bytes = INFINITY};
    for (int attempt = 0; attempt < task->tuning->wave_attempts &&
                          (best.backend_bytes > task->room.free || best.host_bytes > 0);
         attempt++) {
        LOCAL_SCOPE(memory);
        schedule tried;
        TRY(schedule_build(&memory, &tree, batch / pow(3, attempt), &tried));
        const factor_layout layout = symbolic_layout(&tried, task->tuning, task->room);
        if (best.backend_bytes <= task->room.free && layout.host_bytes > 0.9 * best.host_bytes)
            continue;
        best = layout;
        r->schedule = tried;
        scope_close(&task->memory);
        task->memory = scope_move(&memory);
    }
    if (best.backend_bytes - task->room.for_solver > task->room.free ||
        (best.host_bytes > 0 && best.host_bytes > memory_available()))
        return RITZ_OK;
    return schedule_list_rows(&task->memory, &g, &vertices, &r->schedule, &r->lists);
}

static uint64_t fingerprint_of(const matrix *a, uint64_t seed)
{
    uint64_t sum = seed;
#pragma omp parallel for reduction(+ : sum) if (a->rows > ROWS_FOR_A_TEAM)
    for (int64_t i = 0; i < a->rows; i++) {
        uint64_t row = random_bits(seed, (uint64_t)i);
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            row = (row ^ (uint64_t)a->indices[p]) * UINT64_C(0x9e3779b97f4a7c15);
        sum += random_bits(row, (uint64_t)a->offsets[i + 1]);
    }
    return sum;
}

static bool fits_on_backend(const symbolic_task *task, const symbolic_factor *r)
{
    const factor_layout layout = symbolic_layout(&r->schedule, task->tuning, task->room);
    return r->lists.fronts && layout.backend_bytes <= task->room.free && layout.host_bytes == 0;
}

static ritz_status analyse_or_recall(symbolic_task *task)
{
    ritz_ordering *kept = task->pattern.kept;
    if (!kept)
        return analyse(task);
    const uint64_t seed = random_bits((uintptr_t)task->tuning + (uint64_t)task->threads, SCALAR_PARTS);
    const uint64_t fingerprint = fingerprint_of(task->pattern.a, fingerprint_of(task->pattern.b, seed));
    if (kept->symbolic && kept->pattern_fingerprint == fingerprint && fits_on_backend(task, kept->symbolic)) {
        task->result = *kept->symbolic;
        return RITZ_OK;
    }
    kept->symbolic = NULL;
    scope_close(&kept->symbolic_memory);
    TRY(analyse(task));
    symbolic_factor *copy = NEW(&task->memory, symbolic_factor, 1);
    TRY(task->memory.status);
    if (!task->result.lists.fronts || !fits_on_backend(task, &task->result))
        return RITZ_OK;
    *copy = task->result;
    kept->symbolic = copy;
    kept->pattern_fingerprint = fingerprint;
    kept->symbolic_memory = scope_move(&task->memory);
    return RITZ_OK;
}

static void *run(void *argument)
{
    symbolic_task *task = argument;
    task->status = analyse_or_recall(task);
    if (task->status != RITZ_OK)
        snprintf(task->message, sizeof task->message, "%s", status_message());
    return NULL;
}

static bool is_cancelled(void *task)
{
    return ((symbolic_task *)task)->is_cancelled;
}

static void *run_in_background(void *argument)
{
    WITH_INTERRUPT(is_cancelled, argument);
    /* A second full team would make both teams wait on threads that have no core. A GPU leaves the host idle.
     */
    const symbolic_task *task = argument;
    omp_set_num_threads((int)most(1, task->threads * (task->tuning->queues_work ? 3 : 1) / 4));
    return run(argument);
}

static void release(void *owner, void *argument)
{
    (void)owner;
    symbolic_task *task = argument;
    task->is_cancelled = true;
    if (task->is_running)
        pthread_join(task->thread, NULL);
    scope_close(&task->memory);
}

ritz_status symbolic_start(scope *s, const combination *pattern, const tuning *t, factor_room room,
                           double rounds, bool in_background, symbolic_task **result)
{
    symbolic_task *task = NEW(s, symbolic_task, 1);
    TRY(s->status);
    *task = (symbolic_task){
        .pattern = *pattern, .tuning = t, .room = room, .rounds = rounds, .threads = omp_get_max_threads()};
    TRY(scope_adopt(s, release, NULL, task));
    const bool started = in_background && pthread_create(&task->thread, NULL, run_in_background, task) == 0;
    task->is_running = started;
    if (!started)
        run(task);
    *result = task;
    return RITZ_OK;
}

ritz_status symbolic_finish(symbolic_task *task, const symbolic_factor **result)
{
    while (task->is_running) {
        struct timespec deadline;
        TRY(interrupt_poll());
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        task->is_running = pthread_timedjoin_np(task->thread, NULL, &deadline) != 0;
    }
    *result = &task->result;
    return task->status == RITZ_OK ? RITZ_OK : FAIL(task->status, "%s", task->message);
}
