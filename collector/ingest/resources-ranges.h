/* Books changes to a process's mappings that cannot fail halfway, unlike those of munmap. Each
 * function that returns a bool returns false past the memory limit. */
#pragma once

#include "collector/model/process.h"

/* Makes a range that is born now. Returns false if no address space could hold it. */
bool mt_range_from_message(uint64_t address, uint64_t size, uint32_t site, MtBlock *out);

/* Books a range in place of whatever was there. */
bool mt_range_book(MtProcess *process, const MtBlock *range);

/* The same, but it joins a small range of the same site that ends where this one starts. */
bool mt_range_extend(MtProcess *process, const MtBlock *range);

bool mt_range_release_all(MtProcess *process, const MtBlock *range);

/* Releases what is left of a range that was booked, and nothing that has replaced it since. */
bool mt_range_release_own(MtProcess *process, const MtBlock *range);
