/* Finds the blocks that pin free memory. An allocator gives back the top of a heap, so what is free
 * below a block stays resident. Each such gap is charged to the blocks just above it, if those are
 * small beside it. */
#pragma once

#include "collector/model/block.h"
#include "collector/model/tally.h"

enum { MT_PIN_BLOCKS = 16 };

/* It starts as zeros, but for `sums`. */
typedef struct {
    MtTally *sums;     /* By site. The bytes are those that are pinned. */
    size_t free_bytes; /* Since the latest block. */
    /* The gap before the latest run of blocks, and that run. */
    size_t gap_bytes;
    size_t run_bytes;
    unsigned count;
    uint32_t sites[MT_PIN_BLOCKS];
} MtPins;

/* Go through the resident bytes of a heap in order, and end each area. */
static inline void mt_pins_add_free(MtPins *pins, size_t bytes)
{
    pins->free_bytes += bytes;
}

void mt_pins_add_block(MtPins *pins, const MtBlock *block);
void mt_pins_end_area(MtPins *pins);

/* Keeps only the heaviest sums. */
void mt_pins_finish(MtPins *pins);
