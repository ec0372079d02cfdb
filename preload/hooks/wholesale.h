/* Follows heaps that are freed all at once, so that their blocks do not stay behind as leaks: by
 * mi_heap_destroy, and by the reset or destruction of a jemalloc arena. Call all but the first
 * function inside a hook's guard. */
#pragma once

#include "preload/base/symbols.h"

/* Looks in an allocator's library for the functions that this needs. */
void mt_wholesale_find_functions(const MtSymbols *symbols);

void mt_wholesale_before_heap_destroy(void *heap);

/* Remembers the arena that jemalloc's `flags` name, if they name one. */
void mt_wholesale_note_block(const void *block, int flags);

/* Call these when mallctl or mallctlbymib has succeeded. `writes` is whether it had a new value. */
void mt_wholesale_after_control(const char *name, bool writes);
void mt_wholesale_after_control_by_mib(const size_t *mib, size_t length, bool writes);
