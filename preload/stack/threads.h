/* What the shim keeps for each thread that allocates. Nothing hooks a thread's exit: a new thread
 * takes over the record of one that is gone. */
#pragma once

#include "preload/base/local.h"
#include "preload/base/send.h"
#include "preload/stack/frames.h"
#include "preload/stack/stack-cache.h"

#include <pthread.h>

/* One frame of the thread's last stack. */
typedef struct MtWalkedFrame {
    MtAddress pc;
    MtAddress sp;
    MtAddress fp[MT_FRAME_REGISTERS];
    const MtAddress *return_slot; /* Where the caller's pc was read; NULL: apply the rule again. */
    MtAddress return_word;
    const MtFrame *frame;
    uint32_t node;
    uint8_t how;
    uint8_t needed_fp; /* Bit i: the way from here to the root depends on fp[i]. */
} MtWalkedFrame;

struct MtThread {
    struct MtThread *next;
    _Atomic uint32_t takeovers; /* Odd while the record changes hands. */
    const MtLocal *_Atomic owner;
    _Atomic long tid;
    _Atomic pthread_t handle;
    uint16_t slot; /* Its number in messages. */
    _Atomic uint32_t announced_as;

    uint32_t unloads; /* mt_modules.unloads when the stack was remembered. */
    volatile uint32_t depth;
    MtStackCache cache;
    MtWalkedFrame stack[]; /* Root first; mt_settings.max_depth of them. */
};

MtThread *mt_threads_register(void);

/* Accepts NULL. */
MT_INLINE bool mt_thread_is_announced(MtThread *thread)
{
    return thread &&
           atomic_load_explicit(&thread->announced_as, memory_order_relaxed) == mt_channel.serial;
}

/* Returns NULL if the thread cannot be recorded now. */
MT_INLINE MtThread *mt_thread_current(void)
{
    MtThread *thread = mt_local.thread;
    return MT_LIKELY(mt_thread_is_announced(thread)) ? thread : mt_threads_register();
}

void mt_threads_rename(pthread_t handle, const char *name);
void mt_threads_after_fork(void);
