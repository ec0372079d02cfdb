#include "preload/stack/stack-cache.h"

#include "preload/stack/threads.h"

#include <string.h>

enum {
    MAX_DEPTH = 64, /* Deeper stacks seldom repeat, and joining the last one serves them well. */
    MAX_CHECKS = MAX_DEPTH * (1 + MT_FRAME_REGISTERS),
    HEADER_WORDS = sizeof(MtCachedStack) / sizeof(MtAddress),
    /* A program with more stacks than fit must not spend its time filling the cache. */
    REFUSALS_BEFORE_CLEARING = 8192,
};

static unsigned words_for(unsigned checks)
{
    return HEADER_WORDS + checks +
           (checks * sizeof(uint16_t) + sizeof(MtAddress) - 1) / sizeof(MtAddress);
}

void mt_stack_cache_clear(MtStackCache *cache)
{
    if (!cache->used_words)
        return;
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

static void add_check(MtCachedStack *cached, uint16_t *places, MtAddress address)
{
    places[cached->count] = (uint16_t)((address - cached->sp) / sizeof(MtAddress));
    cached->words[cached->count++] = *(const MtAddress *)address;
}

void mt_stack_cache_add(MtStackCache *cache, uint16_t *slot, const MtWalkedFrame *stack,
                        uint32_t depth, uint32_t node)
{
    const MtWalkedFrame *innermost = &stack[depth - 1];
    if (depth > MAX_DEPTH || stack[0].sp - innermost->sp > UINT16_MAX * sizeof(MtAddress))
        return;
    if (cache->used_words + words_for(MAX_CHECKS) > MT_STACK_CACHE_WORDS) {
        if (++cache->refusals == REFUSALS_BEFORE_CLEARING)
            mt_stack_cache_clear(cache);
        return;
    }
    unsigned checks = count_checks(stack, depth);
    if (!checks)
        return;
    uint32_t start = cache->used_words;
    cache->used_words += words_for(checks);
    MtCachedStack *cached = (MtCachedStack *)&cache->store[start];
    *cached = (MtCachedStack){ .pc = innermost->pc,
                               .sp = innermost->sp,
                               .fp = { innermost->fp[0], innermost->fp[1] },
                               .node = node,
                               .needed_fp = innermost->needed_fp };
    uint16_t *places = (uint16_t *)&cached->words[checks];
    for (const MtWalkedFrame *entry = innermost; entry > stack; entry--) {
        const MtRule *rule = &entry->frame->rule;
        const MtWalkedFrame *caller = entry - 1;
        add_check(cached, places, caller->sp + (MtAddress)rule->ra_offset);
        for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
            if ((caller->needed_fp & rule->fp_saved) >> i & 1)
                add_check(cached, places, caller->sp + (MtAddress)rule->fp_offset[i]);
        }
    }
    /* A signal handler may jump out of this at any point. */
    atomic_signal_fence(memory_order_seq_cst);
    *slot = (uint16_t)(start + 1);
}
