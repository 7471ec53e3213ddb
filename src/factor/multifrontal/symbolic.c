#include "factor/multifrontal/symbolic.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "factor/ordering/ordering.h"

/* Of the factor's own size: for it, its updates and a basis. */
static const double needed_room = 2.5;

struct symbolic_task {
    combination pattern;
    const tuning *tuning;
    bool is_running;
    atomic_bool is_cancelled;
    double room;
    int threads;
    pthread_t thread;
    scope memory; /* its own, as no scope serves two threads */
    symbolic_factor result;
    ritz_status status;
    char message[256];
};

static ritz_status choose_tree(scope *s, const symbolic_task *task, const row_graph *g, assembly_tree *tree)
{
    /* A small problem leaves a GPU idle, and gains more from fewer waves than it loses to stored zeros. */
    const tuning *t = task->tuning;
    const int small_front =
        (int)most(t->small_front, least(t->largest_small_front, 3000000 / task->pattern.a->rows));
    int32_t *order = NEW(s, int32_t, g->vertices);
    graph_core core;
    TRY(core_find(s, g, &core));
    /* A small core takes METIS less time than a second tree would. */
    if (t->flops_an_ordered_edge > 0 && !core_is_small(&core)) {
        TRY(ordering_find(&core, BY_LEVELS, NULL, order));
        TRY(tree_build(s, g, order, small_front, tree));
        if (tree->flops < t->flops_an_ordered_edge * graph_edges(&core.graph) &&
            needed_room * sizeof(double) * tree->entries < task->room)
            return RITZ_OK;
    }
    TRY(ordering_find(&core, BY_METIS, task->pattern.kept, order));
    return tree_build(s, g, order, small_front, tree);
}

static ritz_status analyse(symbolic_task *task)
{
    LOCAL_SCOPE(temporary);
    symbolic_factor *r = &task->result;
    row_graph g;
    assembly_tree tree;
    TRY(graph_build(&temporary, &task->pattern, &g));
    TRY(choose_tree(&temporary, task, &g, &tree));
    /* A CPU wants a batch in its caches, and a GPU as few waves as it can hold. The schedule fixes the order
     * of sums, so free memory has a say only where the factor would otherwise not fit. */
    const double batch = task->tuning->wave_entries * (task->tuning->grows_with_threads ? task->threads : 1);
    r->flops = tree.flops;
    r->bytes = INFINITY;
    for (int attempt = 0; attempt < task->tuning->wave_attempts && r->bytes > task->room; attempt++) {
        scope_close(&task->memory);
        TRY(schedule_build(&task->memory, &tree, batch / pow(10, attempt), &r->schedule));
        r->bytes = 8 * (double)(r->schedule.panel_entries + r->schedule.workspace_entries) +
                   24 * (double)r->schedule.rows;
    }
    return r->bytes > task->room ? RITZ_OK
                                 : schedule_list_rows(&task->memory, &g, &tree, &r->schedule, &r->lists);
}

static void *run(void *argument)
{
    symbolic_task *task = argument;
    task->status = analyse(task);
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
    /* A second full team would make both teams wait on threads that have no core. */
    omp_set_num_threads((int)most(1, ((const symbolic_task *)argument)->threads / 4));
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

ritz_status symbolic_start(scope *s, const combination *pattern, const tuning *t, double room,
                           bool in_background, symbolic_task **result)
{
    symbolic_task *task = NEW(s, symbolic_task, 1);
    TRY(s->status);
    *task = (symbolic_task){.pattern = *pattern, .tuning = t, .room = room, .threads = omp_get_max_threads()};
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
