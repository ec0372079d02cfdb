/* Finds rules in .eh_frame, through the sorted table in .eh_frame_hdr. */
#pragma once

#include "common/unwind/cfi.h"

/* Uses only `frame->pc` and `frame->interrupted`. */
bool mt_eh_frame_find_rule(const MtArch *arch, const MtModule *module, const MtRegisters *frame,
                           MtCfiWork *work, MtRule *out);
