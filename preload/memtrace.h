/* memtrace.h: lets a program speak to memtrace. MIT licence.
 *
 * There is nothing to link with, and without the shim these calls do nothing. Any thread may make
 * them. Before glibc 2.34, a program that is not position-independent needs -ldl for them to have
 * an effect. */
#ifndef MEMTRACE_H
#define MEMTRACE_H

#include <dlfcn.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma weak dlsym
#define MEMTRACE_WEAK_ __attribute__((weak, visibility("default")))
void memtrace_shim_mark(const char *label) MEMTRACE_WEAK_;
void memtrace_shim_pause(int is_paused) MEMTRACE_WEAK_;
void memtrace_shim_pool_alloc(const void *block, size_t size) MEMTRACE_WEAK_;
void memtrace_shim_pool_free(const void *block) MEMTRACE_WEAK_;

typedef void (*memtrace_function_)(void);

/* In a program that is not position-independent, the linker makes those null for good. */
static __inline__ memtrace_function_ memtrace_find_(const char *name, void **cache)
{
    void *(*look_up)(void *, const char *) = dlsym;
    union {
        void *address;
        memtrace_function_ function;
    } found;
    found.address = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!found.address) {
        if (look_up && getenv("MEMTRACE_SESSION") && getenv("LD_PRELOAD"))
            found.address = look_up(NULL, name);
        __atomic_store_n(cache, found.address ? found.address : (void *)cache, __ATOMIC_RELAXED);
    }
    return found.address == (void *)cache ? NULL : found.function;
}

#define MEMTRACE_CALL_(name, arguments)                                \
    static void *cache;                                                \
    __typeof__(&(name)) function = name;                               \
    if (!function)                                                     \
        function = (__typeof__(&(name)))memtrace_find_(#name, &cache); \
    if (function)                                                      \
    function arguments

/* Sets a mark in this process. What is allocated between two marks is a generation, and memview
 * shows how much of each still lives. `label` may be NULL; its first 63 bytes are kept. */
static __inline__ void memtrace_mark(const char *label)
{
    MEMTRACE_CALL_(memtrace_shim_mark, (label));
}

/* Stops recording stacks in this process, which is most of the cost. Blocks are still counted, so
 * totals stay exact and leak scans work. The calls do not nest. */
static __inline__ void memtrace_pause(void)
{
    MEMTRACE_CALL_(memtrace_shim_pause, (1));
}

static __inline__ void memtrace_resume(void)
{
    MEMTRACE_CALL_(memtrace_shim_pause, (0));
}

/* Reports a block that the program's own allocator hands out, with the caller's stack. Such blocks
 * are counted apart from the heap, which has the pool itself. They must be two bytes apart. */
static __inline__ void memtrace_pool_alloc(const void *block, size_t size)
{
    MEMTRACE_CALL_(memtrace_shim_pool_alloc, (block, size));
}

/* Call it before the block can be handed out again. */
static __inline__ void memtrace_pool_free(const void *block)
{
    MEMTRACE_CALL_(memtrace_shim_pool_free, (block));
}

#ifdef __cplusplus
}
#endif

#endif
