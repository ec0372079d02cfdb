#include "collector/holders/referrers.h"

enum {
    MIN_FILTER_WORDS = 256,
    MAX_FILTER_WORDS = 16 << 10,
    /* A pair's sample is halved each time that it has counted this many more blocks. */
    BLOCKS_PER_HALVING = 2048,
    MAX_HALVINGS = 16,
    UNSAMPLED_BYTES = 16 << 10,
};

bool mt_referrers_start(MtReferrers *referrers, uint32_t block_count, size_t most_bytes)
{
    uint32_t words = MIN_FILTER_WORDS;
    while (words < MAX_FILTER_WORDS && words / 2 < block_count &&
           words * 2 * sizeof *referrers->filter <= most_bytes)
        words *= 2;
    referrers->filter_words = words;
    return (referrers->filter = mt_budget_take(words * sizeof *referrers->filter));
}

void mt_referrers_clear(MtReferrers *referrers)
{
    mt_budget_give_back(referrers->filter, referrers->filter_words * sizeof *referrers->filter);
    referrers->filter = NULL;
    mt_keys_clear(&referrers->keys);
    mt_array_clear(&referrers->all);
}

uint16_t mt_referrers_intern(MtReferrers *referrers, MtHolderRow kind, uint32_t holder,
                             uint32_t site, MtUrgency urgency)
{
    uint64_t key = (uint64_t)kind << 56 | (uint64_t)holder << 32 | site;
    uint16_t number = mt_keys_find(&referrers->keys, key);
    if (!number && mt_array_reserve(&referrers->all, referrers->all.count + 1) &&
        (number = mt_keys_add(&referrers->keys, key, referrers->allowance, urgency)))
        referrers->all.count++;
    return number;
}

void mt_referrers_count(MtReferrers *referrers, uint16_t number, uintptr_t address,
                        const MtShare *share)
{
    MtReferrer *referrer = &referrers->all.items[number - 1];
    unsigned halvings = share->bytes < UNSAMPLED_BYTES ? referrer->counted / BLOCKS_PER_HALVING : 0;
    halvings = halvings < MAX_HALVINGS ? halvings : MAX_HALVINGS;
    /* Each sample is a part of the one before, so no block enters it after being passed over. */
    uint32_t draw = mt_index_mix((uint32_t)address, (uint32_t)((uint64_t)address >> 32));
    if (draw & ((1U << halvings) - 1))
        return;
    uint32_t hash = mt_index_mix(draw, number);
    uint32_t *word = &referrers->filter[hash & (referrers->filter_words - 1)];
    uint32_t bits = 1U << (hash >> 27) | 1U << (hash >> 22 & 31) | 1U << (hash >> 17 & 31);
    if ((*word & bits) == bits)
        return;
    *word |= bits;
    referrer->counted += share->bytes < UNSAMPLED_BYTES;
    referrer->bytes += share->bytes << halvings;
    referrer->blocks += share->blocks << halvings;
}

void mt_referrers_add_to(const MtReferrers *referrers, MtTally *sums)
{
    for (uint32_t i = 0; i < referrers->all.count; i++) {
        uint64_t key = referrers->keys.all.items[i];
        mt_tally_add(sums, &(MtTallyRow){ .kind = (uint32_t)(key >> 56),
                                          .detail = key >> 32 & (MT_MAX_SITES - 1),
                                          .site = (uint32_t)key,
                                          .bytes = referrers->all.items[i].bytes,
                                          .blocks = referrers->all.items[i].blocks });
    }
}
