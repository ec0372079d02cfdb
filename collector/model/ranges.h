/* The pages that a process has mapped: sorted intervals that never overlap. */
#pragma once

#include "collector/base/budget.h"
#include "collector/model/block.h"

/* Each interval is an MtBlock. All zeros is an empty set. */
typedef MT_ARRAY(MtBlock) MtRanges;

/* Whether an address space could have such a range. If so, no sum of sizes overflows soon. */
static inline bool mt_ranges_can_hold(uint64_t start, uint64_t size)
{
    const uint64_t max_size = sizeof(void *) == 4 ? UINT32_MAX : 1ULL << 48;
    return size <= max_size && start <= UINTPTR_MAX - size;
}

/* Moves what lies in [start, start + size) to the end of `cut`, splitting intervals as needed.
 * Returns false, with nothing changed, past the memory limit. The range must not wrap. */
bool mt_ranges_cut(MtRanges *ranges, uintptr_t start, size_t size, MtRanges *cut);

/* Returns false if the interval overlaps another, or past the memory limit. */
bool mt_ranges_insert(MtRanges *ranges, const MtBlock *interval);

/* The first interval that ends after `address`, or NULL. */
const MtBlock *mt_ranges_find_from(const MtRanges *ranges, uintptr_t address);

/* The interval that holds `address`, or NULL. */
static inline const MtBlock *mt_ranges_find(const MtRanges *ranges, uintptr_t address)
{
    const MtBlock *interval = mt_ranges_find_from(ranges, address);
    return interval && interval->address <= address ? interval : NULL;
}

bool mt_ranges_copy(const MtRanges *ranges, MtRanges *out);
