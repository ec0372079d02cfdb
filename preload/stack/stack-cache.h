/* A thread's cache of whole stacks, which spares most allocations the walk.
 *
 * A walk is decided by the registers that it starts from and the stack words that it reads. A
 * cached holds those, and the node that they led to. Comparing them is far cheaper than walking,
 * since no load waits for another. Stacks with the same stack pointer are told apart by the first
 * word that differs, which picks the next slot to try. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/compiler.h"

enum {
    MT_STACK_CACHE_SLOT_BITS = 10,
    MT_STACK_CACHE_WORDS = 6 << 10,
    MT_STACK_CACHE_TRIES = 6,
};

typedef struct {
    MtAddress pc;
    MtAddress sp;
    MtAddress fp[MT_FRAME_REGISTERS];
    uint32_t node;
    uint16_t needed_fp;
    uint16_t count;
    /* Innermost first. After them come their places, as uint16_t counts of words from `sp`. */
    MtAddress words[];
} MtCachedStack;

/* All zeros is an empty cache. */
typedef struct {
    uint32_t used_words;
    uint32_t refusals;                             /* Since it filled up. */
    uint16_t slots[1 << MT_STACK_CACHE_SLOT_BITS]; /* An index into `store`, plus one. */
    MtAddress store[MT_STACK_CACHE_WORDS];
} MtStackCache;

/* Returns the node, or 0 and in `*slot` where the stack belongs. */
MT_INLINE uint32_t mt_stack_cache_find(MtStackCache *cache, const MtRegisters *registers,
                                       uint16_t **slot)
{
    const MtAddress *stack = (const MtAddress *)registers->sp;
    uint32_t hash = (uint32_t)(registers->sp + registers->pc);
    for (unsigned tries = 0; tries < MT_STACK_CACHE_TRIES; tries++) {
        hash *= 0x9e3779b1U;
        *slot = &cache->slots[hash >> (32 - MT_STACK_CACHE_SLOT_BITS)];
        if (!**slot)
            return 0;
        const MtCachedStack *known = (const MtCachedStack *)&cache->store[**slot - 1];
        hash ^= hash >> 15;
        if (known->sp != registers->sp || known->pc != registers->pc)
            continue;
        const uint16_t *places = (const uint16_t *)&known->words[known->count];
        unsigned i = 0;
        while (i < known->count && stack[places[i]] == known->words[i])
            i++;
        if (i < known->count)
            hash += (uint32_t)stack[places[i]];
        else if ((!(known->needed_fp & 1) || known->fp[0] == registers->fp[0]) &&
                 (!(known->needed_fp & 2) || known->fp[1] == registers->fp[1]))
            return known->node;
    }
    return 0;
}

struct MtWalkedFrame;

/* Keeps the stack that the thread has just walked and still stands on, if it is worth it. */
void mt_stack_cache_add(MtStackCache *cache, uint16_t *slot, const struct MtWalkedFrame *stack,
                        uint32_t depth);

void mt_stack_cache_clear(MtStackCache *cache);
