#include "preload/hooks/allocator-calls.h"

#include "preload/base/send.h"
#include "preload/hooks/call.h"
#include "preload/hooks/wholesale.h"
#include "preload/hooks/zero.h"

enum { MAX_ARGUMENTS = 6 };

typedef enum {
    ALLOCATE,
    FILLED, /* The new block has its contents already. */
    STRING, /* Likewise, and they tell its size. */
    NEW,    /* It may throw, or run a new-handler. */
    FREE,
    RESIZE,
    RESIZE_OR_FREE, /* The old block is freed even on failure. */
    EXPAND,         /* In place. Returns NULL if the block stays as it is. */
    STRETCH,        /* In place. Returns the real size that the block then has. */
    DESTROY_HEAP,
    CONTROL,
    CONTROL_BY_MIB,
} Action;

typedef struct {
    uint8_t action;
    char arguments[MAX_ARGUMENTS + 1];
} Shape;

#define SHAPE_OF(name, action, arguments) { action, arguments },
static const Shape shapes[] = { MT_ALLOCATOR_FUNCTIONS(SHAPE_OF) };

MtAnyFunction *mt_allocator_functions[MT_ALLOCATOR_FUNCTION_COUNT];

typedef struct {
    uintptr_t words[MAX_ARGUMENTS];
    unsigned index;
    Action action;
    int flags;
    size_t size;
    size_t extra_bytes;
    void *old;
    void **out;
    const void *buffer;
} Request;

static void read_arguments(Request *request)
{
    request->action = shapes[request->index].action;
    request->size = 1;
    const uintptr_t *word = request->words;
    for (const char *letter = shapes[request->index].arguments; *letter; letter++, word++) {
        if (*letter == 'n' && __builtin_mul_overflow(request->size, *word, &request->size))
            request->size = SIZE_MAX;
        else if (*letter == 'p')
            request->old = (void *)*word;
        else if (*letter == 'f')
            request->flags = (int)*word;
        else if (*letter == 'x')
            request->extra_bytes = *word;
        else if (*letter == 'b')
            request->buffer = (const void *)*word;
        else if (*letter == 'o' || *letter == 'i')
            request->out = (void **)*word;
        if (*letter == 'i' && request->out)
            request->old = *request->out;
    }
}

MT_INLINE uintptr_t call_real(const Request *request)
{
    const uintptr_t *w = request->words;
    return mt_allocator_functions[request->index](w[0], w[1], w[2], w[3], w[4], w[5]);
}

/* A function that stores the block returns an error number. */
static void *block_of(const Request *request, uintptr_t result)
{
    if (!request->out)
        return (void *)result;
    return (int)result ? NULL : *request->out;
}

static uintptr_t allocate(MtCall *call, const Request *request)
{
    uintptr_t result = call_real(request);
    void *block = block_of(request, result);
    if (request->action == STRING && (!block || request->buffer))
        return result;
    size_t size = request->action == STRING ? strlen(block) + 1 : request->size;
    if (!block) {
        if (size && request->action != EXPAND)
            mt_call_send(MT_MESSAGE_FAILED, NULL, 0);
        return result;
    }
    if (request->action != FILLED && request->action != STRING && !request->old)
        mt_zero_range(block, 0, size);
    mt_wholesale_note_block(block, request->flags);
    if (mt_sampling_takes(size))
        mt_call_acquired(call, MT_MESSAGE_ALLOCATE, 0, block, size);
    return result;
}

static uintptr_t resize(MtCall *call, const Request *request)
{
    if (!request->old || !mt_call_resizes(request->old))
        return allocate(call, request);
    uintptr_t result = call_real(request);
    void *block = block_of(request, result);
    if (block)
        mt_wholesale_note_block(block, request->flags);
    mt_call_resized(call, request->old, block, request->size,
                    !block && request->size && request->action == RESIZE);
    return result;
}

/* The address never changes hands, so both messages can follow the call. A refusal is ordinary, and
 * not a failure. */
static uintptr_t resize_in_place(MtCall *call, const Request *request)
{
    uintptr_t result = call_real(request);
    size_t size = request->size;
    if (request->action == STRETCH ? result < size : !result)
        return result;
    if (request->action == STRETCH)
        size += result - size < request->extra_bytes ? result - size : request->extra_bytes;
    if (mt_call_resizes(request->old))
        mt_call_resized(call, request->old, request->old, size, false);
    else if (mt_sampling_takes(size))
        mt_call_acquired(call, MT_MESSAGE_ALLOCATE, 0, request->old, size);
    return result;
}

static uintptr_t record(MtCall *call, const Request *request)
{
    switch (request->action) {
    case FREE:
        if (request->old)
            mt_call_freed(request->old);
        return call_real(request);
    case RESIZE:
    case RESIZE_OR_FREE:
        return resize(call, request);
    case EXPAND:
    case STRETCH:
        return resize_in_place(call, request);
    case DESTROY_HEAP:
        mt_wholesale_before_heap_destroy((void *)request->words[0]);
        return call_real(request);
    default:
        return allocate(call, request);
    }
}

/* These run without the guard, since they may call back into the program. */
static uintptr_t control(const Request *request)
{
    const uintptr_t *words = request->words;
    uintptr_t result = call_real(request);
    MtCall call;
    if ((int)result || !mt_call_enter(&call))
        return result;
    if (request->action == CONTROL)
        mt_wholesale_after_control((const char *)words[0], words[3]);
    else
        mt_wholesale_after_control_by_mib((const size_t *)words[0], words[1], words[4]);
    mt_call_leave();
    return result;
}

static MT_NOINLINE uintptr_t dispatch(Request *request)
{
    read_arguments(request);
    if (request->action == CONTROL || request->action == CONTROL_BY_MIB)
        return control(request);
    if (request->action == NEW) {
        size_t watched = mt_call_watch_inner_hooks();
        void *block = (void *)call_real(request);
        return (uintptr_t)mt_call_record_once(block, request->size, request->size, watched);
    }
    MtCall call;
    if (!mt_call_enter(&call))
        return call_real(request);
    uintptr_t result = record(&call, request);
    mt_call_leave();
    return result;
}

/* With at most three arguments the index fits a register on every ABI, and a hook is one jump. */
static MT_NOINLINE uintptr_t dispatch_short(uintptr_t a, uintptr_t b, uintptr_t c, unsigned index)
{
    /* jemalloc's delete calls sdallocx. This spares each a search for the owner of the guard. */
    if (mt_local.guard && mt_local.last_block == mt_call_deleting((void *)a))
        return mt_allocator_functions[index](a, b, c, 0, 0, 0);
    Request request = { .words = { a, b, c }, .index = index };
    return dispatch(&request);
}

static MT_NOINLINE uintptr_t dispatch_long(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                                           uintptr_t e, uintptr_t f, unsigned index)
{
    Request request = { .words = { a, b, c, d, e, f }, .index = index };
    return dispatch(&request);
}

#define DEFINE_HOOK(name, action, arguments)                                                      \
    static uintptr_t hook_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                                 uintptr_t f)                                                     \
    {                                                                                             \
        return sizeof(arguments) <= sizeof "abc"                                                  \
                   ? dispatch_short(a, b, c, MT_INDEX_##name)                                     \
                   : dispatch_long(a, b, c, d, e, f, MT_INDEX_##name);                            \
    }
MT_ALLOCATOR_FUNCTIONS(DEFINE_HOOK)

#define HOOK_OF(name, action, arguments) hook_##name,

MtAnyFunction *mt_allocator_hook(unsigned index)
{
    static MtAnyFunction *const hooks[] = { MT_ALLOCATOR_FUNCTIONS(HOOK_OF) };
    return hooks[index];
}
