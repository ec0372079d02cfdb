/* Derives unwind rules from x86 code alone. On x86, pushing arguments looks like a prologue and
 * calls move sp, so the analyser in code/ does not apply. depths.h describes the method used
 * here. */
#pragma once

#include "common/unwind/base/arch.h"
#include "common/unwind/x86/blocks.h"

/* MtArch.analyse, with an MtX86Survey for its work. */
void mt_x86_analyse(const MtArch *arch, const MtView *code, const MtRegisters *frame, void *work,
                    MtRules *out);

/* Returns the start of the frame's function, or 0 if it is in doubt. */
MtAddress mt_x86_find_function(const MtArch *arch, const MtView *code, const MtRegisters *frame,
                               MtX86Survey *survey);
