/* For each pair of sites, how many of one's blocks the other's point to, whether they were the
 * first to or not. A filter keeps a block from counting twice, and a large pair counts only a
 * sample of the addresses, so the sums are estimates. */
#pragma once

#include "collector/holders/keys.h"
#include "collector/model/holders.h"
#include "collector/model/sampling.h"

typedef struct {
    size_t bytes;
    uint32_t blocks;
    uint32_t counted;
} MtReferrer;

/* It starts as zeros, but for the allowance. */
typedef struct {
    MtAllowance *allowance;
    MtKeys keys;
    MT_ARRAY(MtReferrer) all;
    uint32_t *filter;
    uint32_t filter_words; /* A power of two. */
} MtReferrers;

/* Takes no more than `most_bytes`. Returns false past the memory limit. */
bool mt_referrers_start(MtReferrers *referrers, uint32_t block_count, size_t most_bytes);
void mt_referrers_clear(MtReferrers *referrers);

/* Returns the pair's number, or 0 if there is no room. `holder` is the row's other number. */
uint16_t mt_referrers_intern(MtReferrers *referrers, MtHolderRow kind, uint32_t holder,
                             uint32_t site, MtUrgency urgency);

void mt_referrers_count(MtReferrers *referrers, uint16_t number, uintptr_t address,
                        const MtShare *share);

/* Adds those that fit in the memory limit. */
void mt_referrers_add_to(const MtReferrers *referrers, MtTally *sums);
