/* Finds who holds the blocks of a heap that is too large for a scan's pause or memory.
 *
 * It follows pointers while the process runs, and needs only the census's map of where blocks
 * start. A block keeps the first path that reaches it. Pointers can move meanwhile, so a block that
 * it does not reach is uncertain, and never leaked. */
#pragma once

#include "collector/scan/census.h"

/* Call it after a count that has the map, and only once. `unreached` may be NULL. It gets its rows
 * only if every pointer could be followed. */
void mt_rough_find_holders(MtCensus *census, uint32_t most_rows, MtHolders *out,
                           MtTally *unreached);
