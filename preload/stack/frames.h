/* The cache of unwind rules: one entry for each address that has been seen on a stack. It is a
 * hash table of binary tries, which grows without moving anything and so needs no lock. */
#pragma once

#include "preload/stack/modules.h"

typedef struct MtFrame {
    MtAddress pc;
    MtLoadedModule *module;
    struct MtFrame *_Atomic branch[2];
    MtRule rule;
    uint32_t id;
    /* How far below the CFA the rule reads, if it is a plain rule that reads only aligned words
     * there. Otherwise 0, and mt_step_quickly() cannot apply it. */
    uint16_t reach;
    uint8_t how; /* The MtHow that the rule gives to the caller. */
    bool interrupted : 1;
    bool is_ours : 1; /* In the shim, and so left out of stacks. */
} MtFrame;

enum { MT_FRAME_BUCKET_BITS = 12, MT_FRAME_ID_BITS = 28 };

extern MT_HIDDEN MtFrame *_Atomic mt_frame_buckets[1 << MT_FRAME_BUCKET_BITS];

/* Returns the frame or NULL, and in `*link` where the search ended. */
MT_INLINE MtFrame *mt_frames_search(MtAddress pc, bool interrupted, MtFrame *_Atomic **link)
{
    uint32_t hash = (uint32_t)pc * 0x9e3779b1U;
    *link = &mt_frame_buckets[hash >> (32 - MT_FRAME_BUCKET_BITS)];
    for (hash <<= MT_FRAME_BUCKET_BITS;; hash <<= 1) {
        /* Pairs with the exchange that publishes a frame. */
        MtFrame *frame = atomic_load_explicit(*link, MT_DEPENDENT_ORDER);
        if (!frame || MT_LIKELY(frame->pc == pc && frame->interrupted == interrupted &&
                                !mt_module_is_retired(frame->module)))
            return frame;
        *link = &frame->branch[hash >> 31];
    }
}

/* Derives the rule for a new address. Returns NULL if no frame can be there, or without memory. */
const MtFrame *mt_frames_learn(const MtRegisters *registers, const MtSpan *stack);

/* Finds a caller where there is no rule or it has failed. Returns its MtHow, or 0. */
unsigned mt_frames_guess_caller(const MtRegisters *registers, const MtSpan *stack,
                                MtRegisters *caller);
