/* The two halves of the Thumb decoder. */
#pragma once

#include "common/unwind/code/arm-common.h"

/* Decodes a 32-bit instruction, whose first halfword is the high half of `word`. */
void mt_thumb2_decode(uint32_t word, MtInstruction *out);

/* The distance from an instruction to the aligned pc that its literals count from. */
static inline int32_t mt_thumb_pc_offset(const MtInstruction *instruction)
{
    return instruction->address & 2 ? 2 : 4;
}
