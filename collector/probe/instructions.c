#include "collector/probe/instructions.h"

#include "common/unwind/code/instruction.h"
#include "common/unwind/eh-frame.h"
#include "common/unwind/sample/walker.h"
#include "common/unwind/x86/decode.h"
#include "common/unwind/x86/parse.h"

enum { WORD_BYTES = 4, MAX_ATOMIC_BYTES = 128 };

#define MID_INSTRUCTION "that is in the middle of an instruction"

static const char *check_x86(const MtArch *arch, const MtProbedFunction *function)
{
    MtAddress address = function->start;
    while (address < function->address) {
        MtX86Fields fields;
        if (!mt_x86_parse(&function->code, address, arch->word_bytes == 8, &fields))
            return "the code before it cannot be decoded, so it may be inside an instruction";
        address += fields.size;
    }
    return address == function->address ? NULL : MID_INSTRUCTION;
}

static MtInstruction decode(const MtArch *arch, const MtProbedFunction *function, MtAddress address)
{
    MtInstruction instruction = { .address = address, .size = WORD_BYTES, .condition = MT_ALWAYS };
    arch->isa[0]->decode(arch, &function->code, &instruction);
    return instruction;
}

/* Jumps, branches and calls, by their major opcodes, with the compact ones of release 6. */
static bool is_mips_branch(uint32_t word)
{
    switch (word >> 26) {
    case 0x00:
        return (word & 0x3e) == 0x08;
    case 0x01 ... 0x08:
    case 0x14 ... 0x18:
    case 0x1d:
    case 0x32:
    case 0x36:
    case 0x3a:
    case 0x3b: /* Not branches, but they read the program counter. */
    case 0x3e:
        return true;
    case 0x11 ... 0x12:
        return mt_bits(word, 25, 24) == 1;
    default:
        return false;
    }
}

static bool is_linked_load(unsigned machine, uint32_t word)
{
    if (machine != EM_MIPS)
        return (word & 0x3fc00000) == 0x08400000;
    return word >> 26 == 0x30 || word >> 26 == 0x34 || (word & 0xfc00003e) == 0x7c000036;
}

static const char *check_words(unsigned machine, const MtProbedFunction *function)
{
    const MtView *code = &function->code;
    MtAddress inside = function->address - function->start;
    if (function->address % WORD_BYTES)
        return MID_INSTRUCTION;
    if (machine == EM_ARM)
        return inside ? "on 32-bit ARM, constants lie among the instructions, so only the start "
                        "of a function is safe"
                      : NULL;
    /* Each trap would make the store that ends the sequence fail, so it would loop for ever. */
    for (MtAddress back = 0; back <= inside && back <= MAX_ATOMIC_BYTES; back += WORD_BYTES) {
        if (is_linked_load(machine, mt_view_u32(code, function->address - back)))
            return "it may be part of an atomic sequence, which would never finish";
    }
    /* The kernel keeps one address to go on from for all threads, and a branch has several. */
    if (machine == EM_MIPS &&
        (is_mips_branch(mt_view_u32(code, function->address)) ||
         (inside && is_mips_branch(mt_view_u32(code, function->address - WORD_BYTES)))))
        return "it is a branch or its delay slot, which the kernel does not step safely on MIPS";
    return NULL;
}

const char *mt_instructions_check(const MtProbedFile *file, const MtProbedFunction *function)
{
    unsigned machine = file->symbols.header.machine;
    if (function->is_compressed)
        return machine == EM_ARM
                   ? "it is Thumb code, which the kernel's uprobes would corrupt; build the file "
                     "with -marm"
                   : "it is MIPS16 or microMIPS code, which the kernel's uprobes would corrupt; "
                     "build the file with -mno-mips16 and -mno-micromips";
    const MtArch *arch = file->tables->arch;
    return arch->has_link_register ? check_words(machine, function) : check_x86(arch, function);
}

bool mt_instructions_start_call(const MtProbedFile *file, const MtProbedFunction *function)
{
    const MtArch *arch = file->tables->arch;
    if (function->address != function->start || function->start == file->symbols.header.entry)
        return false;
    if (arch->has_link_register)
        return true;
    /* "mov (%esp),REGISTER; ret" is how 32-bit code finds its own address. */
    if ((mt_view_u32(&function->code, function->start) & 0xffffc7ff) == 0xc324048b)
        return false;
    /* The cold part of a function has a table entry of its own, but is entered by a jump. */
    MtRule rule;
    const MtRegisters frame = { .pc = function->start, .interrupted = true };
    if (!mt_eh_frame_find_rule(arch, &file->tables->module, &frame, &file->scratch->work.cfi,
                               &rule))
        return function->has_symbol;
    return rule.kind == MT_RULE_PLAIN && rule.base == MT_BASE_SP &&
           rule.cfa_offset == arch->word_bytes;
}

static bool is_inside(const MtProbedFunction *function, MtAddress address)
{
    return address - function->start < function->bytes;
}

/* These two return the instruction's size, or 0 if it can leave the function but by returning. */
static unsigned step_x86(const MtArch *arch, const MtProbedFunction *function, MtAddress address)
{
    MtX86Instruction instruction;
    mt_x86_decode(&(MtX86Code){ function->code, arch->word_bytes }, address, &instruction);
    bool stays = instruction.flow == MT_X86_FORK || instruction.flow == MT_X86_BRANCH
                     ? is_inside(function, instruction.target)
                     : instruction.flow == MT_X86_NEXT || instruction.flow == MT_X86_RETURN;
    return stays ? instruction.size : 0;
}

static bool jumps_to_link_register(const MtArch *arch, const MtInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->op_count; i++) {
        const MtOp *op = &instruction->ops[i];
        if (op->dst == MT_REG_TARGET)
            return op->kind == MT_OP_ADD && op->src == arch->isa[0]->ra && !op->operand;
    }
    return false;
}

static unsigned step_words(const MtArch *arch, const MtProbedFunction *function, MtAddress address)
{
    MtInstruction instruction = decode(arch, function, address);
    bool stays = instruction.flow == MT_FLOW_FORK || instruction.flow == MT_FLOW_BRANCH
                     ? is_inside(function, instruction.target)
                 : instruction.flow == MT_FLOW_JUMP ? jumps_to_link_register(arch, &instruction)
                                                    : !mt_instruction_is_call(&instruction);
    return stays ? instruction.size : 0;
}

bool mt_instructions_are_leaf(const MtProbedFile *file, const MtProbedFunction *function)
{
    const MtArch *arch = file->tables->arch;
    if (!function->bytes || !mt_span_at(&function->code.span, function->start, function->bytes))
        return false;
    unsigned size = 1;
    for (MtAddress address = function->start; size && is_inside(function, address); address += size)
        size = (arch->has_link_register ? step_words : step_x86)(arch, function, address);
    return size;
}
