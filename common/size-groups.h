/* Blocks whose stacks are not known are grouped by size. This is the number that stands for such a
 * group in a stream. Each size up to 1 KiB has its own, and larger ones share eight for each power
 * of two. The two lowest bits tell how much the allocator may have added to what was asked for. */
#pragma once

#include <stdint.h>

enum { MT_EXACT_GROUP_BITS = 10, MT_MAX_EXACT_GROUP_BYTES = 1 << MT_EXACT_GROUP_BITS };

/* `grain_bytes` is 1, 8, 16 or 32. */
static inline uint32_t mt_size_group(uint64_t size, unsigned grain_bytes)
{
    uint32_t number = (uint32_t)size;
    if (size > MT_MAX_EXACT_GROUP_BYTES) {
        unsigned bits = 63 - (unsigned)__builtin_clzll(size - 1);
        number = MT_MAX_EXACT_GROUP_BYTES + 1 + (bits - MT_EXACT_GROUP_BITS) * 8 +
                 (uint32_t)((size - 1) >> (bits - 3)) % 8;
    }
    return number << 2 | (grain_bytes > 1 ? (uint32_t)__builtin_ctz(grain_bytes) - 2 : 0);
}

static inline unsigned mt_size_group_grain(uint64_t group)
{
    return group % 4 ? 4U << group % 4 : 1;
}

/* The largest size in the group, and the least that can have been asked for. Both take any number.
 */
static inline uint64_t mt_size_group_most(uint64_t group)
{
    if (group / 4 <= MT_MAX_EXACT_GROUP_BYTES)
        return group / 4;
    uint64_t step = group / 4 - MT_MAX_EXACT_GROUP_BYTES - 1;
    return step / 8 < 52 ? (9 + step % 8) << (step / 8 + MT_EXACT_GROUP_BITS - 3) : UINT64_MAX;
}

static inline uint64_t mt_size_group_least(uint64_t group)
{
    const uint64_t grain = mt_size_group_grain(group);
    const uint64_t least = group < 4 ? 0 : mt_size_group_most(group - 4) + 1;
    /* An allocator has a smallest block too. */
    return grain > 1 && least <= (grain < 32 ? grain + grain / 2 : grain) ? 0 : least - (grain - 1);
}
