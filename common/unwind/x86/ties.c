#include "common/unwind/x86/ties.h"

unsigned mt_x86_root_of(MtX86Survey *self, unsigned index, uint32_t *below)
{
    MtX86Block *blocks = self->blocks;
    for (*below = 0; blocks[index].parent != index; index = blocks[index].parent) {
        MtX86Block *block = &blocks[index], *parent = &blocks[block->parent];
        block->below_parent = (int32_t)((uint32_t)block->below_parent + parent->below_parent);
        block->parent = parent->parent;
        *below += (uint32_t)block->below_parent;
    }
    return index;
}

bool mt_x86_depth_from(MtX86Survey *self, unsigned origin, unsigned block, int32_t *out)
{
    uint32_t first, second;
    bool are_tied = mt_x86_root_of(self, origin, &first) == mt_x86_root_of(self, block, &second);
    *out = (int32_t)(second - first);
    return are_tied;
}

bool mt_x86_tie(MtX86Survey *self, unsigned from, unsigned to, uint32_t deeper)
{
    uint32_t first, second;
    unsigned a = mt_x86_root_of(self, from, &first), b = mt_x86_root_of(self, to, &second);
    uint32_t gap = first + deeper - second;
    if (a != b) {
        self->blocks[a < b ? b : a].parent = (uint16_t)(a < b ? a : b);
        self->blocks[a < b ? b : a].below_parent = (int32_t)(a < b ? gap : -gap);
    }
    return a != b || !gap;
}

bool mt_x86_is_frameless(MtX86Survey *self, unsigned index)
{
    int32_t depth;
    return mt_x86_depth_from(self, 0, index, &depth) && depth == self->code.word;
}

bool mt_x86_is_run_into(const MtX86Block *block)
{
    return block[-1].flow <= MT_X86_FORK || block->is_returned_to;
}

bool mt_x86_is_orphan(const MtX86Survey *self, unsigned index)
{
    const MtX86Block *block = &self->blocks[index];
    return index > 1 && !block->is_target && !mt_x86_is_run_into(block);
}

bool mt_x86_starts_function(MtX86Survey *self, unsigned index)
{
    const MtX86Block *block = &self->blocks[index];
    return block->is_called || block->opens_record ||
           (mt_x86_is_frameless(self, index) && !mt_x86_is_run_into(block) &&
            (!block->is_target || (block->moves_sp && block->is_padded)));
}

unsigned mt_x86_frame_of(MtX86Survey *self, unsigned index)
{
    MtX86Block *blocks = self->blocks;
    for (; blocks[index].frame != index; index = blocks[index].frame)
        blocks[index].frame = blocks[blocks[index].frame].frame;
    return index;
}

void mt_x86_share_frame(MtX86Survey *self, unsigned from, unsigned to)
{
    if (!mt_x86_is_frameless(self, to))
        self->blocks[mt_x86_frame_of(self, to)].frame = (uint16_t)mt_x86_frame_of(self, from);
}
