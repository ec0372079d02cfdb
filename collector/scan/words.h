/* Finds what may be pointers in a piece of a program's memory, and adds them to a graph.
 *
 * Besides aligned words, it takes the address of a block's start at any alignment, and on 64 bits
 * an address with a tag in its top 16 bits. These count as pointers into the block, as does one
 * just past its end. */
#pragma once

#include "collector/scan/graph.h"

/* `bytes` were at `address`, which is aligned. */
void mt_words_add_from_block(MtGraph *graph, const uint8_t *bytes, uintptr_t address, size_t size,
                             uint32_t site);
void mt_words_add_from_copy(MtGraph *graph, const MtBlock *block);
void mt_words_add_from_root(MtGraph *graph, const uint8_t *bytes, uintptr_t address, size_t size,
                            MtRootKind kind, uint32_t source);
