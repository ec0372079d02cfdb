/* Sites whose blocks are only a sample: all of a process's if its shim samples, and the busiest
 * once the collector has reached its memory cap. A block's weight follows from its size and its
 * site, so it is not stored. */
#pragma once

#include "collector/model/process.h"

/* What one block adds to its site's totals. */
typedef struct {
    size_t bytes;
    uint32_t blocks;
    uint64_t weight; /* As the stream has it; 0 for a block that stands for itself. */
} MtShare;

MtShare mt_sampling_share(const MtProcess *process, uint8_t sampling, const MtBlock *block);

static inline MtShare mt_share(const MtProcess *process, const MtSite *site, const MtBlock *block)
{
    return __builtin_expect(site->sampling, 0) ? mt_sampling_share(process, site->sampling, block)
                                               : (MtShare){ block->size, 1, 0 };
}

/* The mean bytes between samples at this MtSite.sampling; 0 if every block is kept. */
uint32_t mt_sampling_gap(const MtProcess *process, uint8_t sampling);

/* Draws whether a block that was kept at one rate is kept at a sparser one. */
bool mt_sampling_keeps(const MtProcess *process, uint8_t from, uint8_t to, size_t size);

/* The rate at which about `quota` blocks at most are kept. A block counts one byte extra. */
uint8_t mt_sampling_for_quota(uint64_t bytes, uint32_t quota);
