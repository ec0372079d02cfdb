/* The shim's thread-local words. Initial-exec, so reaching them never calls into the loader. */
#pragma once

#include "preload/base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MtThread MtThread;

/* The volatile members are also read by a hook in a signal handler, or by the first hook after a
 * longjmp. */
typedef struct {
    volatile uintptr_t guard; /* An address in the frame of the running hook, or 0. */
    MtThread *thread;
    uintptr_t last_block;   /* The latest allocation, inverted so that a leak scan ignores it. */
    uintptr_t stack_low;    /* This thread's stack is known to reach down to here; 0: unknown. */
    uintptr_t stack_floor;  /* Nothing below here is this thread's stack. */
    size_t bytes_to_sample; /* What is left of the gap before the next sample. */
    size_t drawn_bytes;     /* bytes_to_sample as it was just after the latest sample. */
    uint32_t random;
    volatile uint32_t ticket; /* Of the latest slot that it claimed in the ring. */
    uint32_t fork_id;         /* Not 0 between the handlers before and after a fork. */
    bool is_starting;         /* This thread is starting the shim. */
    bool is_detaching;        /* This thread is in daemon(), where the parent of a fork exits. */
    bool is_joining;          /* This thread is a forked child that has no ring yet. */
    bool has_drawn;           /* The first gap between samples has been chosen. */
} MtLocal;

extern MT_HIDDEN __thread MtLocal mt_local __attribute__((tls_model("initial-exec")));

/* For a hook's quick path. Compilers would look up the address again after each barrier. */
MT_INLINE MtLocal *mt_local_address(void)
{
    MtLocal *local = &mt_local;
    MT_KEEP_IN_REGISTER(local);
    return local;
}
