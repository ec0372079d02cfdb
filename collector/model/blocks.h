/* The live blocks of one process, by address.
 *
 * Small blocks are in pages where the heap is dense or busy, and all others are in a list. A page
 * knows of every even address in its range: where a block is in the list, the page's index says so.
 * No step takes longer than copying the table once. */
#pragma once

#include "collector/model/block-list.h"
#include "collector/model/block-pages.h"

/* All zeros is an empty table. */
typedef struct {
    MtBlockPages pages;
    uint32_t count;
    MtBlockList list;
    uint32_t pageless_puts;
    uint32_t tidied_count; /* What it held and took after it was last tidied. */
    size_t tidied_bytes;
} MtBlocks;

/* Returns false past the memory limit. Either way, `replaced` gets the block that had the same
 * address and has been removed, or an address of 0. */
bool mt_blocks_put(MtBlocks *blocks, const MtBlock *block, MtBlock *replaced);

/* These return false if there is no such block. The first removes it. */
bool mt_blocks_take(MtBlocks *blocks, uintptr_t address, MtBlock *out);
bool mt_blocks_find(const MtBlocks *blocks, uintptr_t address, MtEntry *out);

/* The block with an even address that has the byte at `address`, or else ends just before it. An
 * empty block counts as one byte. */
bool mt_blocks_find_touched(const MtBlocks *blocks, uintptr_t address, MtEntry *out);

static inline uintptr_t mt_block_end(const MtBlock *block)
{
    return block->address + (block->size ? block->size : 1);
}

/* In no order. Returns false if the visitor did. */
bool mt_blocks_visit(const MtBlocks *blocks, MtBlockVisitor *visit, void *context);

/* The same in order, for the blocks at even addresses from `first` to `last`. It takes a step for
 * each page of that range. */
bool mt_blocks_visit_range(const MtBlocks *blocks, uintptr_t first, uintptr_t last,
                           MtBlockVisitor *visit, void *context);

/* Asks once for each block, and removes those that fail. */
void mt_blocks_filter(MtBlocks *blocks, MtBlockTest *keeps, void *context);

/* `out` is empty. Returns false, and leaves it so, past the memory limit. */
bool mt_blocks_copy(const MtBlocks *blocks, MtBlocks *out);

/* Gives each block MT_TICK_INHERITED and the site that is chosen for it, which is no higher than
 * its own unless it is below MT_CELL_SITES. */
void mt_blocks_make_inherited(MtBlocks *blocks, MtSiteChoice *choose, void *context);

static inline size_t mt_blocks_bytes(const MtBlocks *blocks)
{
    return mt_block_pages_bytes(&blocks->pages) + blocks->list.bytes;
}

/* Gives back the memory that the blocks can do without. */
void mt_blocks_tidy(MtBlocks *blocks);

/* Whether that may be worth the time. */
bool mt_blocks_are_untidy(const MtBlocks *blocks);

void mt_blocks_clear(MtBlocks *blocks);
