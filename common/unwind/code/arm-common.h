/* What the ARM and Thumb decoders share. */
#pragma once

#include "common/unwind/code/instruction.h"

enum { MT_ARM_SP = 13, MT_ARM_LR = 14, MT_ARM_PC = 15 };

#define MT_ARM_REGISTERS                                                       \
    .caller_saved = 0x100f, .sp = MT_ARM_SP, .ra = MT_ARM_LR, .fp = { 11, 7 }, \
    .max_lead_bytes = 16, .max_ra_depth = 128

/* A load or store of one register or two. */
typedef struct {
    uint8_t first, second; /* `second` may be MT_NO_REGISTER. */
    uint8_t base;
    bool loads;
    bool is_exact; /* Whole registers, at a constant offset. */
    bool has_constant_offset;
    bool offset_first; /* The offset applies to the access, and not only to the write-back. */
    bool writes_back;
    int32_t offset;
} MtArmTransfer;

/* `pc_offset` is the distance from the instruction to what it reads as pc. */
void mt_arm_transfer(MtInstruction *out, const MtArmTransfer *transfer, int32_t pc_offset);

/* These take the ARM encoding, which Thumb-2 shares but for the top four bits. */
void mt_arm_transfer_multiple(MtInstruction *out, uint32_t word);
void mt_arm_coprocessor(MtInstruction *out, uint32_t word, int32_t pc_offset);

/* As mt_emit(), but a write to pc is a jump. */
void mt_arm_emit(MtInstruction *out, MtOpKind kind, unsigned dst, unsigned src, int32_t operand);

/* Whether a push of these registers stores the last of a function's arguments. */
static inline bool mt_arm_pushes_arguments(uint32_t registers)
{
    return registers == 0x8 || registers == 0xc || registers == 0xe || registers == 0xf;
}
