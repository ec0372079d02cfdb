/* The shim's variables for each thread, which code reaches as `mt_local`.
 *
 * They are initial-exec, so reaching them never calls into the loader. A shim that was put into a
 * running process has no such storage, and finds them in a table by the thread pointer. */
#pragma once

#include "preload/base/compiler.h"

#include "common/attachment.h"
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
    bool is_main;             /* Its stack is the one that the kernel made. */
} MtLocal;

extern MT_HIDDEN __thread MtLocal mt_local_storage __attribute__((tls_model("initial-exec")));

/* The address of that storage, which is odd if there is none. */
MT_INLINE uintptr_t mt_local_key(void)
{
    uintptr_t key = (uintptr_t)&mt_local_storage;
    MT_KEEP_IN_REGISTER(key);
    return key;
}

/* The result depends on the calling thread alone. */
__attribute__((const)) MtLocal *mt_local_find(void);

/* A hook's quick path keeps the result, which compilers would work out again after each barrier. */
MT_INLINE MtLocal *mt_local_address(void)
{
#ifdef __OPTIMIZE_SIZE__
    return mt_local_find();
#else
    uintptr_t key = mt_local_key();
    return MT_UNLIKELY(!MT_IS_LINKED_IN && key & MT_NO_TLS_OFFSET) ? mt_local_find()
                                                                   : (MtLocal *)key;
#endif
}

#define mt_local (*mt_local_address())

/* An address among libc's own data for this thread, which every libc puts just above its stack. */
uintptr_t mt_local_anchor(void);

/* The rest is for the table. This learns where libc keeps a thread's id, which tells a new thread
 * from an ended one that had the same thread pointer. It needs mt_libc and mt_page_bytes. */
void mt_local_learn_ids(void);

/* Whether there was no memory for this thread's variables. It must then record nothing. */
bool mt_local_is_shared(void);

/* In a forked child where no thread is recording: parts every thread from its MtThread. */
void mt_local_forget_threads(void);
