/* Sums blocks by a small key. */
#pragma once

#include "collector/base/budget.h"
#include "collector/base/index.h"
#include "common/format.h"

typedef struct {
    uint32_t site;
    uint32_t kind;
    uint64_t detail; /* These three are the key. */
    uint64_t bytes;
    uint64_t blocks;
    uintptr_t first_address;
} MtTallyRow;

/* All zeros is empty. */
typedef struct {
    MT_ARRAY(MtTallyRow) rows;
    MtIndex index;
    uint32_t latest; /* The row that was added to last, which is often the next one too. */
} MtTally;

/* Adds `row` to the one with its key. Returns false past the memory limit. */
bool mt_tally_add(MtTally *tally, const MtTallyRow *row);

/* The row with the key of `row`, or NULL. It needs the index. */
MtTallyRow *mt_tally_find(const MtTally *tally, const MtTallyRow *row);

/* Keeps no more than `count` rows, each of at least `least_bytes`, the heaviest first. */
void mt_tally_keep_heaviest(MtTally *tally, uint32_t count, uint64_t least_bytes);

void mt_tally_clear(MtTally *tally);
