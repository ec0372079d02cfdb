/* Records the creation, start and end of threads.
 *
 * Only the new thread can tell its handle safely: by the time that pthread_create returns, it may
 * have ended and freed the place where the handle was stored. So it starts in the shim, which then
 * jumps to the program's function. The destructor of a key tells its end, however that comes. */
#include "common/arch/arch.h"
#include "preload/base/arena.h"
#include "preload/base/bootstrap.h"
#include "preload/base/libc.h"
#include "preload/base/local.h"
#include "preload/base/system.h"
#include "preload/resources/forward.h"
#include "preload/resources/record.h"

#include <errno.h>

typedef void *PosixFunction(void *);
typedef int StandardFunction(void *);

/* What a new thread is to run. Its address is the thread's id until the start. */
typedef struct Start {
    struct Start *next;
    _Atomic uint32_t is_taken;
    uintptr_t function;
    void *argument;
} Start;

static struct {
    Start *_Atomic starts;
    _Atomic uint32_t key_plus_one;
} state;

static Start *take_start(void)
{
    Start *start;
    for (start = atomic_load(&state.starts); start; start = start->next) {
        if (!start->is_taken && !atomic_exchange(&start->is_taken, 1))
            return start;
    }
    /* A leak scan reads the bootstrap heap, and this may be the only pointer to the argument. */
    start = mt_bootstrap_allocate(sizeof *start);
    if (!start && !(start = mt_arena_take(sizeof *start)))
        return NULL;
    atomic_init(&start->is_taken, 1);
    while (!atomic_compare_exchange_weak(&state.starts, &start->next, start)) {
    }
    return start;
}

static void give_back(Start *start)
{
    start->argument = NULL;
    start->is_taken = 0;
}

/* After an asynchronous cancellation, musl calls this on the stack as it was interrupted. */
static MT_ARCH_ALIGNS_STACK void note_end(void *unused)
{
    (void)unused;
    mt_resource_record(MT_MESSAGE_THREAD_END, 0, (uintptr_t)mt_libc.pthread_self(), 0);
}

static bool make_key(void)
{
    /* Key 0 is left to the program, which may read a key before it has created it. */
    pthread_key_t spare, key;
    if (state.key_plus_one || mt_libc.pthread_key_create(&spare, NULL) != 0)
        return state.key_plus_one;
    uint32_t none = 0;
    if (mt_libc.pthread_key_create(&key, note_end) == 0 &&
        !atomic_compare_exchange_strong(&state.key_plus_one, &none, key + 1))
        mt_libc.pthread_key_delete(key);
    mt_libc.pthread_key_delete(spare);
    return state.key_plus_one;
}

/* Returns the program's function. */
static MT_NOINLINE uintptr_t note_start(Start *start)
{
    /* libc keeps its record of a thread, and the thread's variables, at the top of the stack. */
    uintptr_t handle = (uintptr_t)mt_libc.pthread_self();
    uintptr_t highest = handle > mt_local_anchor() ? handle : mt_local_anchor();
    uintptr_t top = (highest + mt_page_bytes) & -mt_page_bytes;
    mt_resource_record(MT_MESSAGE_THREAD_START, (uint32_t)(top - handle), (uintptr_t)start, handle);
    uintptr_t function = start->function;
    give_back(start);
    int saved_errno = errno;
    mt_libc.pthread_setspecific(state.key_plus_one - 1, &state);
    errno = saved_errno;
    return function;
}

static void *run_posix(void *start)
{
    void *argument = ((Start *)start)->argument;
    return ((PosixFunction *)note_start(start))(argument);
}

/* Returns NULL if the thread is to be created just as the program asked. */
static Start *note_creation(const pthread_attr_t *attributes, uintptr_t function, void *argument)
{
    bool can_follow = mt_lifecycle_is_recording() && mt_libc_find_threads() && make_key();
    Start *start = can_follow ? take_start() : NULL;
    if (!start)
        return NULL;
    start->function = function;
    start->argument = argument;

    MtThreadAttributes defaults;
    mt_libc.pthread_attr_init(&defaults.attributes);
    const pthread_attr_t *chosen = attributes ? attributes : &defaults.attributes;
    int detach_state = PTHREAD_CREATE_JOINABLE;
    mt_libc.pthread_attr_getdetachstate(chosen, &detach_state);
    void *bottom = NULL;
    size_t size = 0;
    /* Without a stack, musl fails and glibc gives one that ends at address 0. */
    if (mt_libc.pthread_attr_getstack(chosen, &bottom, &size) == 0 && (uintptr_t)bottom + size)
        size = 0;
    else
        mt_libc.pthread_attr_getstacksize(chosen, &size);
    mt_libc.pthread_attr_destroy(&defaults.attributes);

    if (mt_resource_record_with_stack(MT_MESSAGE_THREAD_CREATE,
                                      detach_state == PTHREAD_CREATE_DETACHED, (uintptr_t)start,
                                      (size + mt_page_bytes - 1) & -mt_page_bytes))
        return start;
    give_back(start);
    return NULL;
}

static void note_failure(const Start *start)
{
    mt_resource_record(MT_MESSAGE_THREAD_START, 0, (uintptr_t)start, 0);
}

MT_HOOK(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *attributes, PosixFunction *function,
         void *argument))
{
    MtWordFunction *next = mt_resource_next(MT_FUNCTION_pthread_create);
    if (!next)
        return ENOSYS;
    Start *start = note_creation(attributes, (uintptr_t)function, argument);
    if (!start)
        return (int)next((long)thread, attributes, function, argument);
    int error = (int)next((long)thread, attributes, run_posix, start);
    if (error) {
        note_failure(start);
        give_back(start);
    }
    return error;
}

#if !MT_IS_LINKED_IN
static int run_standard(void *start)
{
    void *argument = ((Start *)start)->argument;
    return ((StandardFunction *)note_start(start))(argument);
}

MT_HOOK(int, thrd_create, (void *thread, StandardFunction *function, void *argument))
{
    const int error_result = 2; /* thrd_error */
    MtWordFunction *next = mt_resource_next(MT_FUNCTION_thrd_create);
    if (!next)
        return error_result;
    Start *start = note_creation(NULL, (uintptr_t)function, argument);
    if (!start)
        return (int)next((long)thread, function, argument);
    int result = (int)next((long)thread, run_standard, start);
    /* The record is not given back: some libraries have a thrd_create whose success is not 0. */
    if (result)
        note_failure(start);
    return result;
}
#endif
