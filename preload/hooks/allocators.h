/* Hooks the functions that jemalloc, tcmalloc and mimalloc have beside malloc, such as mallocx.
 *
 * The shim does not export these names, because programs look them up to learn which allocator they
 * have. Instead, where a library that was loaded at start-up defines one, its symbol is made to
 * point to the hook, and so are the references that the loader has bound already. */
#pragma once

#include "preload/base/compiler.h"

/* Installs the hooks once, and tells each collector that the process joins what allocator it has.
 * Call it inside a hook's guard. */
#if MT_IS_LINKED_IN
MT_INLINE void mt_allocators_start(void)
{
    /* A static program has no libraries. */
}
#else
void mt_allocators_start(void);
#endif
