/* The pages that a process has mapped: sorted intervals that never overlap. */
#pragma once

#include "collector/base/budget.h"
#include "collector/model/blocks.h"

/* Each interval is an MtBlock. All zeros is an empty set. */
typedef MT_ARRAY(MtBlock) MtRanges;

/* Moves what lies in [start, start + size) to the end of `cut`, splitting intervals as needed.
 * Returns false, with nothing changed, past the memory limit. The range must not wrap. */
bool mt_ranges_cut(MtRanges *ranges, uintptr_t start, size_t size, MtRanges *cut);

/* Returns false if the interval overlaps another, or past the memory limit. */
bool mt_ranges_insert(MtRanges *ranges, const MtBlock *interval);

bool mt_ranges_hold(const MtRanges *ranges, uintptr_t address);

/* The first interval that ends after `address`, or NULL. */
const MtBlock *mt_ranges_find_from(const MtRanges *ranges, uintptr_t address);

bool mt_ranges_copy(const MtRanges *ranges, MtRanges *out);
