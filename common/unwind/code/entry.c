/* Linkers give many libraries an entry point that is merely their first function, so being near
 * it proves nothing. Start-up code differs in that it makes calls and keeps no return address. */
#include "common/unwind/code/entry.h"

#include "common/unwind/code/analyse.h"

enum { MAX_BYTES = 512, MAX_STEPS = 128, MAX_DATA_BYTES = 64 };

bool mt_entry_contains(const MtArch *arch, const MtView *code, MtAddress entry, MtAddress pc,
                       void *work)
{
    MtWalk *walk = &((MtAnalysis *)work)->walk;
    if (pc - entry > MAX_BYTES || (pc ^ entry) & arch->mode_mask || !mt_arch_isa(arch, code, entry))
        return false;
    walk->machine = (MtMachine){ arch, mt_arch_isa(arch, code, entry), *code };
    pc = mt_arch_without_mode(arch, pc);

    MtAddress next = mt_arch_without_mode(arch, entry);
    for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
        const MtInstruction *instruction = mt_walk_decode(walk, next);
        bool is_call = mt_instruction_is_call(instruction);
        next += instruction->size;
        if (mt_instruction_has(instruction, MT_OP_STORE, walk->machine.isa->ra))
            return false;
        if (is_call && pc <= next)
            return true;

        if (is_call && instruction->target - next < MAX_DATA_BYTES)
            next = instruction->target; /* musl's MIPS code calls over its own data. */
        else if (!is_call && instruction->flow != MT_FLOW_NEXT &&
                 instruction->flow != MT_FLOW_FORK && instruction->condition == MT_ALWAYS)
            return false;
    }
    return false;
}
