/* Functions that know their own call path, in shapes that mislead unwinders. Each notes its
 * return address on the way down to path_probe(). */
#pragma once

#include "common/unwind/unwind.h"

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

#define NOTE() (path_notes[path_depth++] = mt_unwind_strip((MtAddress)__builtin_return_address(0)))

/* Makes a value count as used. After a call, it also keeps that from becoming a jump. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef struct {
    const char *name;
    void (*run)(void);
    bool through_libc; /* Frames that took no note lie between those that did. */
} Path;

extern const Path paths[];
extern const unsigned path_count;

/* Outermost first. */
extern MtAddress path_notes[];
extern unsigned path_depth;

void path_run(const Path *path);

/* The program supplies this. It must take a note too. */
void path_probe(void);
