/* Each thread's cache of recent stacks, which lets most allocations skip the walk.
 *
 * The result of a walk depends only on the registers that it starts from and the stack words that
 * it reads. An entry holds those values and the resulting node. If the stack still has the same
 * values, the node is reused. Comparing is much faster than walking, because no load depends on an
 * earlier one. If a word differs, its value is hashed to choose the next slot to try, which
 * separates stacks that have the same stack pointer.
 *
 * Programs repeat themselves. So before that search, it tries the entry that came next the last
 * time that the thread went from its previous stack to this stack pointer. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/compiler.h"

enum {
    MT_STACK_CACHE_SLOT_BITS = 11,
    MT_STACK_CACHE_WORDS = sizeof(void *) == 4 ? 8 << 10 : 16 << 10,
    MT_GROUPED_CHECKS = 4,
};

/* Values that the walk read, innermost first, and how many bytes above the stack pointer. The last
 * group is filled up with repeats. */
typedef struct {
    uint32_t offsets[MT_GROUPED_CHECKS];
    MtAddress words[MT_GROUPED_CHECKS];
} MtCheckGroup;

typedef struct {
    MtAddress pc;
    MtAddress sp;
    MtAddress fp[MT_FRAME_REGISTERS];
    uint32_t node;
    uint16_t needed_fp;
    uint16_t group_bytes;
    MtCheckGroup groups[];
} MtCachedStack;

/* All zeros is an empty cache. A place is an index into `store`, where 0 has no entry. */
typedef struct {
    uint32_t used_words;
    uint32_t refusals; /* Stacks turned away since it filled up. */
    uint32_t latest_node;
    uint16_t guesses[1 << MT_STACK_CACHE_SLOT_BITS];
    uint16_t slots[1 << MT_STACK_CACHE_SLOT_BITS];
    MtAddress store[MT_STACK_CACHE_WORDS];
} MtStackCache;

/* Returns whether the words on the stack are the entry's. If not, `*other` gets the first that is
 * different. The entry has this stack pointer. */
MT_INLINE bool mt_cached_stack_has_words(const MtCachedStack *known, MtAddress sp, MtAddress *other)
{
    const MtCheckGroup *group = known->groups;
    const MtCheckGroup *end = (const MtCheckGroup *)((const char *)group + known->group_bytes);
#define MT_DIFFERS(i) \
    MT_UNLIKELY((*other = *(const MtAddress *)(sp + group->offsets[i])) != group->words[i])
    do {
        if (MT_DIFFERS(0) || MT_DIFFERS(1) || MT_DIFFERS(2) || MT_DIFFERS(3))
            return false;
    } while (++group != end);
#undef MT_DIFFERS
    return true;
}

MT_INLINE bool mt_cached_stack_starts_at(const MtCachedStack *known, const MtRegisters *registers)
{
    return MT_LIKELY(known->sp == registers->sp) && MT_LIKELY(known->pc == registers->pc) &&
           (MT_LIKELY(!known->needed_fp) ||
            ((!(known->needed_fp & 1) || known->fp[0] == registers->fp[0]) &&
             (!(known->needed_fp & 2) || known->fp[1] == registers->fp[1])));
}

MT_INLINE uint16_t *mt_stack_cache_guess_for(MtStackCache *cache, MtAddress sp)
{
    uint32_t hash = ((uint32_t)sp + (cache->latest_node << 14)) * 0x9e3779b1U;
    return &cache->guesses[hash >> (32 - MT_STACK_CACHE_SLOT_BITS)];
}

/* Returns the node if the guess is right, and otherwise 0. */
MT_INLINE uint32_t mt_stack_cache_guess(MtStackCache *cache, const MtRegisters *registers)
{
    const MtCachedStack *known =
        (const MtCachedStack *)&cache->store[*mt_stack_cache_guess_for(cache, registers->sp)];
    MtAddress other;
    if (!mt_cached_stack_starts_at(known, registers) ||
        !mt_cached_stack_has_words(known, registers->sp, &other))
        return 0;
    return cache->latest_node = known->node;
}

/* Returns the node. If the stack is not cached, returns 0 and sets `*slot` for adding it. */
uint32_t mt_stack_cache_find(MtStackCache *cache, const MtRegisters *registers, uint16_t **slot);

struct MtWalkedFrame;

/* Caches the stack that was just walked, which must still be the caller's. Does nothing if it is
 * too deep, needs more than plain rules, or does not fit. */
void mt_stack_cache_add(MtStackCache *cache, uint16_t *slot, const struct MtWalkedFrame *stack,
                        uint32_t depth, uint32_t node);

void mt_stack_cache_clear(MtStackCache *cache);
