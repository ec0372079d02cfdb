/* memtrace.h: lets a program speak to memtrace. MIT licence.
 *
 * There is nothing to link with, and without libmemtrace.so this does nothing. Before glibc 2.34,
 * a program that is not position-independent needs -ldl for it to have an effect. */
#ifndef MEMTRACE_H
#define MEMTRACE_H

#include <dlfcn.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma weak dlsym
void memtrace_shim_mark(const char *label) __attribute__((weak, visibility("default")));
void memtrace_shim_pause(int is_paused) __attribute__((weak, visibility("default")));

/* In a program that is not position-independent, the linker makes those null for good. */
static __inline__ void *memtrace_find_(const char *name)
{
    void *(*look_up)(void *, const char *) = dlsym;
    return look_up && getenv("MEMTRACE_SESSION") && getenv("LD_PRELOAD") ? look_up(NULL, name)
                                                                         : NULL;
}

static __inline__ void memtrace_set_paused_(int is_paused)
{
    void (*set)(int) = memtrace_shim_pause;
    if (!set)
        *(void **)&set = memtrace_find_("memtrace_shim_pause");
    if (set)
        set(is_paused);
}

/* Sets a mark in this process. What is allocated between two marks is a generation, and memview
 * shows how much of each still lives. `label` may be NULL; its first 63 bytes are kept. Any thread
 * may call this. */
static __inline__ void memtrace_mark(const char *label)
{
    void (*mark)(const char *) = memtrace_shim_mark;
    if (!mark)
        *(void **)&mark = memtrace_find_("memtrace_shim_mark");
    if (mark)
        mark(label);
}

/* Stops recording stacks in this process, which is most of the cost. Blocks are still counted, so
 * totals stay exact and leak scans work. The calls do not nest. */
static __inline__ void memtrace_pause(void)
{
    memtrace_set_paused_(1);
}

static __inline__ void memtrace_resume(void)
{
    memtrace_set_paused_(0);
}

#ifdef __cplusplus
}
#endif

#endif
