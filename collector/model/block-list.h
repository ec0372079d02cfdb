/* Blocks in the order of their addresses, however far apart: sorted leaves, under one sorted array.
 * It takes about 27 bytes a block. Blocks with odd addresses come after all the others. */
#pragma once

#include "collector/base/budget.h"
#include "collector/model/block.h"

typedef struct MtBlockLeaf MtBlockLeaf;

/* All zeros is an empty list. */
typedef struct {
    MT_ARRAY(MtBlockLeaf) leaves;
    uint32_t count;
    size_t bytes;
} MtBlockList;

/* The list must not have a block at that address. Returns false past the memory limit. */
bool mt_block_list_add(MtBlockList *list, const MtBlock *block, unsigned state);

/* These return false if there is no such block. */
bool mt_block_list_take(MtBlockList *list, uintptr_t address, MtBlock *out);

/* The first at or after `address` and the last at or before it, of those as odd or even as it. */
bool mt_block_list_find_next(const MtBlockList *list, uintptr_t address, MtEntry *out);
bool mt_block_list_find_previous(const MtBlockList *list, uintptr_t address, MtEntry *out);

/* In order. Returns false if the visitor did. */
bool mt_block_list_visit(const MtBlockList *list, MtBlockVisitor *visit, void *context);

/* The same for the even addresses from `first` to `last`. */
bool mt_block_list_visit_range(const MtBlockList *list, uintptr_t first, uintptr_t last,
                               MtBlockVisitor *visit, void *context);

/* Removes the blocks that fail the test. */
void mt_block_list_filter(MtBlockList *list, MtBlockTest *keeps, void *context);

/* See mt_blocks_make_inherited(). */
void mt_block_list_make_inherited(MtBlockList *list, MtSiteChoice *choose, void *context);

/* Gives back the memory that removals have left unused. */
void mt_block_list_tidy(MtBlockList *list);

void mt_block_list_clear(MtBlockList *list);
