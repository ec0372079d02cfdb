/* The kernel's samples of ARM registers have no status register, and so no Thumb bit. */
#pragma once

#include "common/unwind/memory.h"

/* Whether the instruction at `address` seems to be Thumb, going by the code around it. */
bool mt_looks_like_thumb(const MtImage *code, MtAddress address);
