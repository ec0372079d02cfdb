/* Reads the registers from which a walk of the stack starts. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/compiler.h"

/* Stores the caller's pc, sp and frame registers as they will be once this returns. */
MT_HIDDEN void mt_registers_capture(MtRegisters *out);

_Static_assert(offsetof(MtRegisters, sp) == sizeof(void *) &&
                   offsetof(MtRegisters, fp) == 2 * sizeof(void *),
               "the assembler code fills the first four words");
