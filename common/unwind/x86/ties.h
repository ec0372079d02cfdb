/* Records which blocks of a survey are known to share a frame, and which are tied. Two blocks are
 * tied when the difference between their stack depths is known. */
#pragma once

#include "common/unwind/x86/blocks.h"

/* Blocks whose depths are tied form a tree, whose root is the first of them. Block 0 has depth 0.
 */
unsigned mt_x86_root_of(MtX86Survey *self, unsigned index, uint32_t *below);

/* Says that `to` starts `deeper` than `from`. Returns false if that is known to be wrong. */
bool mt_x86_tie(MtX86Survey *self, unsigned from, unsigned to, uint32_t deeper);

/* How much deeper `block` starts than `origin`, if that is known. */
bool mt_x86_depth_from(MtX86Survey *self, unsigned origin, unsigned block, int32_t *out);

/* The same number for all blocks that run between one prologue and its epilogues. */
unsigned mt_x86_frame_of(MtX86Survey *self, unsigned index);
void mt_x86_share_frame(MtX86Survey *self, unsigned from, unsigned to);

bool mt_x86_is_frameless(MtX86Survey *self, unsigned index);
bool mt_x86_is_run_into(const MtX86Block *block);
bool mt_x86_is_orphan(const MtX86Survey *self, unsigned index); /* Nothing leads to it. */
bool mt_x86_starts_function(MtX86Survey *self, unsigned index);
