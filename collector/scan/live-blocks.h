/* A scan's ways into a process's table of blocks. Nothing is copied, so the table may change
 * whenever the deadline is checked. Pool blocks are left out. */
#pragma once

#include "collector/model/process.h"
#include "collector/pause/deadline.h"

enum { MT_ZONE_BITS = 20, MT_ZONE_HASHES = 4096, MT_SWEEP_BLOCKS = 128 };

/* A zone is a megabyte of addresses. */
typedef struct {
    MtDeadline *deadline;
    const MtBlocks *table;
    MT_ARRAY(uintptr_t) zones; /* The numbers of those in which blocks start, sorted. */
    uintptr_t lowest;
    uintptr_t span;                  /* From there to the end of the last block. */
    bool is_touched[MT_ZONE_HASHES]; /* By a block, for the low bits of a zone's number. */
} MtLiveBlocks;

/* Notes where the blocks are now. `live` starts as zeros, but for the deadline. Returns false past
 * the memory limit. */
bool mt_live_blocks_locate(MtLiveBlocks *live, const MtBlocks *table);
void mt_live_blocks_clear(MtLiveBlocks *live);

/* False only if the address is neither in a block nor just past the end of one. */
static inline bool mt_live_blocks_may_touch(const MtLiveBlocks *live, uintptr_t address)
{
    return address - live->lowest <= live->span &&
           live->is_touched[(address >> MT_ZONE_BITS) % MT_ZONE_HASHES];
}

/* These return false if there is no such block. The one that holds `address`: */
bool mt_live_blocks_find_at(const MtLiveBlocks *live, uintptr_t address, MtEntry *out);

/* The first that has any of the bytes [start, end). */
bool mt_live_blocks_find_in(const MtLiveBlocks *live, uintptr_t start, uintptr_t end, MtBlock *out);

/* Where the first of those bytes is that a block has; `end` if there is none. */
uintptr_t mt_live_blocks_gap_end(const MtLiveBlocks *live, uintptr_t start, uintptr_t end);

/* Visits each block that has any of them. The range is short. */
void mt_live_blocks_visit_in(const MtLiveBlocks *live, uintptr_t start, uintptr_t end,
                             MtBlockVisitor *visit, void *context);

/* Goes through the blocks in the order of their addresses, some at a time. It starts as zeros, but
 * for `states`. */
typedef struct {
    unsigned states; /* Bit n: it takes the blocks that have state n. */
    uint32_t passed_zones;
    uintptr_t passed_bytes; /* Of the next zone. */
    uint32_t count;
    MtBlock blocks[MT_SWEEP_BLOCKS];
} MtSweep;

/* Both get the next blocks, perhaps none, and return false at the end. Keep to one of them. */
bool mt_sweep_up(const MtLiveBlocks *live, MtSweep *sweep);
bool mt_sweep_down(const MtLiveBlocks *live, MtSweep *sweep);

/* Whether a sweep up has yet to come to this address. */
static inline bool mt_sweep_will_meet(const MtLiveBlocks *live, const MtSweep *sweep,
                                      uintptr_t address)
{
    return sweep->passed_zones < live->zones.count &&
           address >=
               (live->zones.items[sweep->passed_zones] << MT_ZONE_BITS) + sweep->passed_bytes;
}
