/* Each thread's cache of recent stacks, which lets most allocations skip the walk.
 *
 * The result of a walk depends only on the registers that it starts from and the stack words that
 * it reads. An entry holds those values and the resulting node. If the stack still has the same
 * values, the node is reused. Comparing is much faster than walking, because no load depends on an
 * earlier one. If a word differs, its value is hashed to choose the next slot to try, which
 * separates stacks that have the same stack pointer. */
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
    /* The values that the walk read, innermost first. Their positions follow them, each a uint16_t
     * that counts words from `sp`. */
    MtAddress words[];
} MtCachedStack;

/* All zeros is an empty cache. */
typedef struct {
    uint32_t used_words;
    uint32_t refusals;                             /* Stacks turned away since it filled up. */
    uint16_t slots[1 << MT_STACK_CACHE_SLOT_BITS]; /* An index into `store`, plus one. */
    MtAddress store[MT_STACK_CACHE_WORDS];
} MtStackCache;

/* Returns the node. If the stack is not cached, returns 0 and sets `*slot` for adding it. */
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

/* Caches the stack that was just walked, which must still be the caller's. Does nothing if it is
 * too deep, needs more than plain rules, or does not fit. */
void mt_stack_cache_add(MtStackCache *cache, uint16_t *slot, const struct MtWalkedFrame *stack,
                        uint32_t depth, uint32_t node);

void mt_stack_cache_clear(MtStackCache *cache);
