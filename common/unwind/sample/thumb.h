/* The kernel's samples of ARM registers have no status register, and so no Thumb bit. */
#pragma once

#include "common/unwind/base/arch.h"

static inline bool mt_arch_is_arm(const MtArch *arch)
{
    return arch->signal_layout.thumb_status;
}

static inline bool mt_lacks_thumb_bit(const MtArch *arch, MtAddress pc)
{
    return mt_arch_is_arm(arch) && !(pc & 1);
}

/* Whether the instruction at `address` seems to be Thumb, going by the code around it. */
bool mt_looks_like_thumb(const MtView *code, MtAddress address);
