/* What the MIPS, MIPS16 and microMIPS decoders share. */
#pragma once

#include "common/unwind/code/instruction.h"

enum { MT_MIPS_SP = 29, MT_MIPS_RA = 31 };

/* The n32 and n64 ABIs can save floating-point registers and arguments above $31. */
#define MT_MIPS_REGISTERS                                                             \
    .caller_saved = 0x0300fffe, .sp = MT_MIPS_SP, .ra = MT_MIPS_RA, .fp = { 30, 17 }, \
    .max_ra_depth = 256

static inline unsigned mt_mips_register(uint32_t number)
{
    return number ? number : MT_REG_ZERO;
}

/* The eight registers that a field of three bits can name. */
static inline unsigned mt_mips_short_register(uint32_t number)
{
    return number < 2 ? 16 + number : number;
}
