#include "preload/stack/stack-cache.h"

#include "preload/stack/threads.h"

#include <string.h>

enum {
    MAX_DEPTH = 64, /* Deeper stacks seldom repeat, and joining the last one serves them well. */
    MAX_CHECKS = MAX_DEPTH * (1 + MT_FRAME_REGISTERS),
    TRIES = 6,
    HEADER_WORDS = sizeof(MtCachedStack) / sizeof(MtAddress),
    /* A program with more stacks than fit must not spend its time filling the cache. */
    REFUSALS_BEFORE_CLEARING = 8192,
};

static unsigned groups_for(unsigned checks)
{
    return (checks + MT_GROUPED_CHECKS - 1) / MT_GROUPED_CHECKS;
}

static unsigned words_for(unsigned checks)
{
    return HEADER_WORDS + groups_for(checks) * (sizeof(MtCheckGroup) / sizeof(MtAddress));
}

uint32_t mt_stack_cache_find(MtStackCache *cache, const MtRegisters *registers, uint16_t **slot)
{
    uint32_t hash = (uint32_t)(registers->sp + registers->pc);
    for (unsigned tries = 0; tries < TRIES; tries++) {
        hash *= 0x9e3779b1U;
        *slot = &cache->slots[hash >> (32 - MT_STACK_CACHE_SLOT_BITS)];
        if (!**slot)
            return 0;
        const MtCachedStack *known = (const MtCachedStack *)&cache->store[**slot];
        hash ^= hash >> 15;
        MtAddress other = 0;
        if (mt_cached_stack_starts_at(known, registers) &&
            mt_cached_stack_has_words(known, registers->sp, &other)) {
            *mt_stack_cache_guess_for(cache, registers->sp) = **slot;
            return cache->latest_node = known->node;
        }
        hash += (uint32_t)other;
    }
    return 0;
}

void mt_stack_cache_clear(MtStackCache *cache)
{
    if (!cache->used_words)
        return;
    memset(cache->guesses, 0, sizeof cache->guesses);
    memset(cache->slots, 0, sizeof cache->slots);
    atomic_signal_fence(memory_order_seq_cst);
    cache->used_words = cache->refusals = 0;
}

/* Returns how many words the walk read, or 0 if a frame took more than a plain rule. */
static unsigned count_checks(const MtWalkedFrame *stack, uint32_t depth)
{
    unsigned count = 0;
    for (uint32_t i = 1; i < depth; i++) {
        unsigned saved = stack[i - 1].needed_fp & stack[i].frame->rule.fp_saved;
        if (!stack[i].frame->reach || stack[i - 1].sp < stack[i].sp + stack[i].frame->reach ||
            stack[i - 1].sp % sizeof(MtAddress))
            return 0;
        count += 1 + (saved & 1) + (saved >> 1);
    }
    return count;
}

static void add_check(MtCachedStack *cached, unsigned position, MtAddress address)
{
    MtCheckGroup *group = &cached->groups[position / MT_GROUPED_CHECKS];
    group->offsets[position % MT_GROUPED_CHECKS] = (uint32_t)(address - cached->sp);
    group->words[position % MT_GROUPED_CHECKS] = *(const MtAddress *)address;
}

void mt_stack_cache_add(MtStackCache *cache, uint16_t *slot, const MtWalkedFrame *stack,
                        uint32_t depth, uint32_t node)
{
    const MtWalkedFrame *innermost = &stack[depth - 1];
    if (depth > MAX_DEPTH || stack[0].sp - innermost->sp > INT32_MAX)
        return;
    if (HEADER_WORDS + cache->used_words + words_for(MAX_CHECKS) > MT_STACK_CACHE_WORDS) {
        if (++cache->refusals == REFUSALS_BEFORE_CLEARING)
            mt_stack_cache_clear(cache);
        return;
    }
    unsigned checks = count_checks(stack, depth);
    if (!checks)
        return;
    uint32_t start = HEADER_WORDS + cache->used_words;
    cache->used_words += words_for(checks);
    MtCachedStack *cached = (MtCachedStack *)&cache->store[start];
    *cached =
        (MtCachedStack){ .pc = innermost->pc,
                         .sp = innermost->sp,
                         .fp = { innermost->fp[0], innermost->fp[1] },
                         .node = node,
                         .needed_fp = innermost->needed_fp,
                         .group_bytes = (uint16_t)(groups_for(checks) * sizeof(MtCheckGroup)) };
    unsigned count = 0;
    for (const MtWalkedFrame *entry = innermost; entry > stack; entry--) {
        const MtRule *rule = &entry->frame->rule;
        const MtWalkedFrame *caller = entry - 1;
        add_check(cached, count++, caller->sp + (MtAddress)rule->ra_offset);
        for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
            if ((caller->needed_fp & rule->fp_saved) >> i & 1)
                add_check(cached, count++, caller->sp + (MtAddress)rule->fp_offset[i]);
        }
    }
    while (count % MT_GROUPED_CHECKS)
        add_check(cached, count++, cached->sp + cached->groups->offsets[0]);
    /* A signal handler may jump out of this at any point. */
    atomic_signal_fence(memory_order_seq_cst);
    *slot = (uint16_t)start;
}
