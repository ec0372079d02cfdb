/* Finds the memory that a program obtained past the hooks, as with a raw system call. It is what
 * remains of the map without the modules, the stacks, the allocator's memory and our own.
 * If the table lacks blocks, the allocator's memory is a part of it. */
#pragma once

#include "collector/scan/roots.h"

/* Reads it as a root. Returns false past the limit of memory or time. */
bool mt_roots_read_unclaimed(const MtRoots *roots);
