/* Finds rules in .eh_frame, through the sorted table in .eh_frame_hdr. */
#pragma once

#include "common/unwind/cfi.h"

/* Opens the last FDE that starts at or before the frame. Like all here, it uses only `frame->pc`
 * and `frame->interrupted`. */
bool mt_eh_frame_open(const MtArch *arch, const MtModule *module, const MtRegisters *frame,
                      MtCfiWork *work);

/* A call can end its function, so a return address is looked up by the byte before it. */
static inline MtAddress mt_fde_key(const MtArch *arch, const MtRegisters *frame)
{
    return frame->interrupted ? frame->pc : mt_arch_without_mode(arch, frame->pc) - 1;
}

/* Reads the head of the FDE at `address`, and its CIE, into `work`. With `is_debug` it is in a
 * .debug_frame section, which is the whole of its segment. */
bool mt_fde_open(const MtArch *arch, const MtModule *module, MtAddress address, bool is_debug,
                 MtCfiWork *work);

/* Finds the rule in the open FDE, if that covers the frame. */
bool mt_fde_find_rule(const MtArch *arch, const MtRegisters *frame, MtCfiWork *work, MtRule *out);

static inline bool mt_eh_frame_find_rule(const MtArch *arch, const MtModule *module,
                                         const MtRegisters *frame, MtCfiWork *work, MtRule *out)
{
    return mt_eh_frame_open(arch, module, frame, work) && mt_fde_find_rule(arch, frame, work, out);
}
