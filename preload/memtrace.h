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

/* Sets a mark in this process. What is allocated between two marks is a generation, and memview
 * shows how much of each still lives. `label` may be NULL; its first 63 bytes are kept. Any thread
 * may call this. */
static __inline__ void memtrace_mark(const char *label)
{
    void (*mark)(const char *) = memtrace_shim_mark;
    /* In a program that is not position-independent, the linker makes that null for good. */
    void *(*look_up)(void *, const char *) = dlsym;
    if (!mark && look_up && getenv("MEMTRACE_SESSION") && getenv("LD_PRELOAD"))
        *(void **)&mark = look_up(NULL, "memtrace_shim_mark");
    if (mark)
        mark(label);
}

#ifdef __cplusplus
}
#endif

#endif
