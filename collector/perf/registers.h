/* The user registers that a sample needs, in the numbering of the kernel that runs. */
#pragma once

#include "common/cursor.h"
#include "common/unwind/unwind.h"

/* Which to ask for. 0 if the kernel gives no registers and stacks, or no events at all. */
uint64_t mt_perf_register_mask(void);

/* Reads the values that such a mask brings. `pc` is whole even where MtAddress is too short. */
void mt_perf_registers_read(MtCursor values, bool is_32_bit, MtRegisters *out, uint64_t *pc);
