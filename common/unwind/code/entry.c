/* Linkers give many libraries an entry point that is merely their first function, so being near
 * it proves nothing. Start-up code differs in that it makes calls and keeps no return address. */
#include "common/unwind/code/entry.h"

enum { MAX_BYTES = 512, MAX_STEPS = 128, MAX_DATA_BYTES = 64 };

/* x86 keeps a return address unasked, so there it goes by the first instruction: clearing the
 * frame pointer or, in glibc's loader, passing on the stack pointer. */
static bool opens_x86_process(const MtImage *code, MtAddress entry)
{
    if (MT_IMAGE_MATCHES(code, entry, "\xf3\x0f\x1e")) /* endbr */
        entry += 4;
    if (mt_image_u8(code, entry) == 0x48) /* REX.W */
        entry++;
    return MT_IMAGE_MATCHES(code, entry, "\x31\xed") || MT_IMAGE_MATCHES(code, entry, "\x89\xe7") ||
           MT_IMAGE_MATCHES(code, entry, "\x89\xe0");
}

bool mt_entry_contains(const MtArch *arch, const MtImage *code, MtAddress entry, MtAddress pc,
                       MtWalk *walk)
{
    if (!entry || pc - entry > MAX_BYTES || (pc ^ entry) & arch->mode_mask ||
        !arch->isa[entry & arch->mode_mask] ||
        (!arch->has_link_register && !opens_x86_process(code, entry)))
        return false;
    walk->machine = (MtMachine){ arch, arch->isa[entry & arch->mode_mask], *code };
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

        bool is_near = instruction->target - next < MAX_DATA_BYTES;
        if (is_call && is_near && arch->has_link_register)
            next = instruction->target; /* musl's MIPS code calls over its own data. */
        else if (is_call ? is_near && instruction->target < pc
                         : instruction->flow != MT_FLOW_NEXT && instruction->flow != MT_FLOW_FORK &&
                               instruction->condition == MT_ALWAYS)
            return false;
    }
    return false;
}
