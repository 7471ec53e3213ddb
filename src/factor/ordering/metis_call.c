/* METIS reseeds rand() and draws from it. It also installs handlers for SIGABRT and SIGTERM, which it raises
 * to leave after a failure. All of that belongs to the program, so during our calls METIS gets stand-ins that
 * belong to the calling thread. Any other caller of METIS reaches the C library as before. */
#include "factor/ordering/metis_call.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/imports.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/scope.h"

enum { DRAWS_PER_POLL = 1024, RANDOM_WORDS = 32 /* as rand() has */ };

typedef struct {
    sighandler_t handlers[NSIG];
    struct random_data generator;
    int32_t random_state[RANDOM_WORDS];
    unsigned draws;
    ritz_status interruption;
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

/* Those calls are made by GKlib, which is part of METIS's library or one of its own. */
static void install_stand_ins(void)
{
    libc = (struct libc_calls){signal, sysv_signal, raise, rand, srand};
    install_in((any_function)METIS_NodeND);
    install_in((any_function)dlsym(RTLD_DEFAULT, "gk_sigtrap"));
}

static ritz_status begin(scope *s, metis_graph g, const char *purpose)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* METIS prints when memory runs out. */
    TRY(memory_require(32.0 * g.offsets[g.vertices] + 128.0 * g.vertices, purpose));
    pthread_once(&once, install_stand_ins);
    metis_call *call = NEW_ZEROS(s, metis_call, 1);
    TRY(s->status);
    initstate_r(1, (char *)call->random_state, sizeof call->random_state, &call->generator);
    running = call;
    return RITZ_OK;
}

static ritz_status end(int code)
{
    const ritz_status interruption = running->interruption;
    running = NULL;
    TRY(interruption);
    if (code == METIS_ERROR_MEMORY)
        return FAIL(RITZ_NO_MEMORY, "METIS ran out of memory");
    return code == METIS_OK ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "METIS failed with code %d", code);
}

ritz_status metis_dissect(metis_graph g, idx_t *sequence, idx_t *steps)
{
    LOCAL_SCOPE(temporary);
    TRY(begin(&temporary, g, "ordering the matrix"));
    return end(METIS_NodeND(&g.vertices, g.offsets, g.neighbours, g.weights, NULL, sequence, steps));
}

ritz_status metis_partition(metis_graph g, idx_t parts, idx_t *owners)
{
    LOCAL_SCOPE(temporary);
    idx_t constraints = 1, cut = 0;
    TRY(begin(&temporary, g, "partitioning the matrix"));
    return end(METIS_PartGraphKway(&g.vertices, &constraints, g.offsets, g.neighbours, g.weights, NULL, NULL,
                                   &parts, NULL, NULL, NULL, &cut, owners));
}
