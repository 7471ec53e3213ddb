/* METIS reseeds rand() and draws from it. It also installs handlers for SIGABRT and SIGTERM, which it raises
 * to leave after a failure. All of that belongs to the program, so during our calls METIS gets stand-ins that
 * belong to the calling thread. Any other caller of METIS reaches the C library as before. */
#include "factor/ordering/metis_call.h"

#include <dlfcn.h>
#include <metis.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/scope.h"
#include "base/system/imports.h"

enum { DRAWS_PER_POLL = 1024, RANDOM_WORDS = 32 /* as rand() has */ };

typedef struct {
    sighandler_t handlers[NSIG];
    struct random_data generator;
    int32_t random_state[RANDOM_WORDS];
    unsigned draws;
    ritz_status interruption;
    jmp_buf way_out;
} metis_call;

static _Thread_local metis_call *running;

/* Taken beforehand: where METIS is linked statically, its imports are ours too. */
static struct libc_calls {
    sighandler_t (*signal)(int, sighandler_t), (*sysv_signal)(int, sighandler_t);
    int (*raise)(int), (*rand)(void);
    void (*srand)(unsigned);
} libc;

static sighandler_t own_handler(int number, sighandler_t handler)
{
    const sighandler_t before = running->handlers[number];
    running->handlers[number] = handler;
    return before;
}

static sighandler_t own_signal(int number, sighandler_t handler)
{
    return running ? own_handler(number, handler) : libc.signal(number, handler);
}

static sighandler_t own_sysv_signal(int number, sighandler_t handler)
{
    return running ? own_handler(number, handler) : libc.sysv_signal(number, handler);
}

/* The handler jumps to the end of the call, where METIS frees what it holds. */
static int own_raise(int number)
{
    if (running && running->handlers[number])
        running->handlers[number](number);
    return libc.raise(number);
}

static void own_srand(unsigned seed)
{
    if (running)
        srandom_r(seed, &running->generator);
    else
        libc.srand(seed);
}

/* METIS draws all through its work, which makes this the place to stop it. */
static int own_rand(void)
{
    metis_call *call = running;
    int32_t drawn = 0;
    if (!call)
        return libc.rand();
    if (++call->draws % DRAWS_PER_POLL == 0 && call->handlers[SIGTERM]) {
        running = NULL; /* the program's own code runs here */
        call->interruption = interrupt_poll();
        running = call;
        if (call->interruption != RITZ_OK)
            own_raise(SIGTERM);
    }
    random_r(&call->generator, &drawn);
    return drawn;
}

static void install_in(any_function member)
{
    imports_replace(member, "signal", (any_function)own_signal);
    imports_replace(member, "__sysv_signal", (any_function)own_sysv_signal);
    imports_replace(member, "raise", (any_function)own_raise);
    imports_replace(member, "srand", (any_function)own_srand);
    imports_replace(member, "rand", (any_function)own_rand);
}

/* GKlib's own record of what a call has allocated. */
static struct {
    int (*start)(void);
    void (*free_all)(int shows_statistics);
} allocations;

/* Those calls are made by GKlib, which is part of METIS's library or one of its own. */
static void install_stand_ins(void)
{
    libc = (struct libc_calls){signal, sysv_signal, raise, rand, srand};
    install_in((any_function)METIS_NodeND);
    install_in((any_function)dlsym(RTLD_DEFAULT, "gk_sigtrap"));
    allocations.start = (int (*)(void))dlsym(RTLD_DEFAULT, "gk_malloc_init");
    allocations.free_all = (void (*)(int))dlsym(RTLD_DEFAULT, "gk_malloc_cleanup");
}

static void leave(int number)
{
    longjmp(running->way_out, number);
}

/* Unlike the other calls, this one sets up no way out for itself. */
static int find_separator(idx_t *vertices, idx_t *offsets, idx_t *neighbours, idx_t *weights, idx_t *sides)
{
    volatile int code = METIS_ERROR_MEMORY;
    idx_t size = 0;
    const bool is_recorded = allocations.start && allocations.start();
    running->handlers[SIGABRT] = running->handlers[SIGTERM] = leave;
    if (setjmp(running->way_out) == 0)
        code = METIS_ComputeVertexSeparator(vertices, offsets, neighbours, weights, NULL, &size, sides);
    if (is_recorded)
        allocations.free_all(0);
    return code;
}

/* Fails like NEW. */
static idx_t *widen(scope *s, const int32_t *numbers, int32_t count)
{
    idx_t *copy = NEW(s, idx_t, count);
    for (int32_t i = 0; copy && i < count; i++)
        copy[i] = numbers[i];
    return copy;
}

typedef enum { DISSECT, SEPARATE, PARTITION } metis_job;

static ritz_status run(metis_job job, const row_graph *g, idx_t parts, int32_t *result)
{
    LOCAL_SCOPE(temporary);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    idx_t n = g->vertices, constraints = 1, cut = 0;
    idx_t *offsets = widen(&temporary, g->offsets, n + 1),
          *neighbours = widen(&temporary, g->neighbours, graph_edges(g));
    idx_t *weights = NEW(&temporary, idx_t, n), *answer = NEW(&temporary, idx_t, 2 * (int64_t)n);
    metis_call *call = NEW_ZEROS(&temporary, metis_call, 1);
    TRY(temporary.status);
    for (int32_t v = 0; v < n; v++)
        weights[v] = graph_weight(g, v);
    pthread_once(&once, install_stand_ins);
    initstate_r(1, (char *)call->random_state, sizeof call->random_state, &call->generator);
    running = call;
    const int code = job == DISSECT ? METIS_NodeND(&n, offsets, neighbours, weights, NULL, answer, answer + n)
                     : job == SEPARATE
                         ? find_separator(&n, offsets, neighbours, weights, answer)
                         : METIS_PartGraphKway(&n, &constraints, offsets, neighbours, weights, NULL, NULL,
                                               &parts, NULL, NULL, NULL, &cut, answer);
    running = NULL;
    TRY(call->interruption);
    if (code == METIS_ERROR_MEMORY)
        return FAIL(RITZ_NO_MEMORY, "METIS ran out of memory");
    if (code != METIS_OK)
        return FAIL(RITZ_LIBRARY_ERROR, "METIS failed with code %d", code);
    for (int32_t v = 0; v < n; v++)
        result[v] = (int32_t)answer[v];
    return RITZ_OK;
}

ritz_status metis_dissect(const row_graph *g, int32_t *sequence)
{
    return run(DISSECT, g, 0, sequence);
}

ritz_status metis_separate(const row_graph *g, int32_t *sides)
{
    return run(SEPARATE, g, 0, sides);
}

ritz_status metis_partition(const row_graph *g, int parts, int32_t *owners)
{
    return run(PARTITION, g, parts, owners);
}
