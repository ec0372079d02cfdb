#include "common/unwind/x86/decode.h"

#include "common/unwind/x86/parse.h"

enum { ALU_ADD = 0, ALU_SUB = 5, ALU_CMP = 7 };

/* It keeps every sum of depths in a survey within 32 bits, but for wrapping in nonsense. */
enum { MAX_FRAME_BYTES = 64 << 20 };

static void grow(int64_t bytes, MtX86Instruction *out)
{
    if (bytes < -MAX_FRAME_BYTES || bytes > MAX_FRAME_BYTES)
        out->flow = MT_X86_LOSES_SP;
    else
        out->growth = (int32_t)bytes;
}

static void spill(unsigned reg, int32_t offset, MtX86Instruction *out)
{
    out->role = MT_X86_SPILL;
    out->reg = (uint8_t)reg;
    out->offset = offset;
}

static void decode_arithmetic(const MtX86Fields *f, MtX86Instruction *out)
{
    bool has_immediate = f->opcode >= 0x80, to_reg = !has_immediate && f->opcode & 2;
    unsigned op = has_immediate ? f->reg & 7 : f->opcode >> 3;
    if (op == ALU_CMP || (to_reg ? f->reg != MT_X86_SP : f->is_memory || f->rm != MT_X86_SP))
        return;
    if (has_immediate && (op == ALU_ADD || op == ALU_SUB))
        grow(op == ALU_SUB ? f->immediate : -(int64_t)f->immediate, out);
    else
        out->flow = MT_X86_LOSES_SP;
}

/* dst = src + offset */
static void decode_move(unsigned dst, unsigned src, int32_t offset, MtX86Instruction *out)
{
    if (dst == src && !offset) {
        out->role = MT_X86_PADDING;
    } else if (dst == MT_X86_SP && src == MT_X86_SP) {
        grow(-(int64_t)offset, out);
    } else if (dst == MT_X86_SP) {
        out->flow = MT_X86_LOSES_SP;
        out->role = src == MT_X86_BP ? MT_X86_SP_FROM_FP : MT_X86_OTHER;
    } else if (dst == MT_X86_BP && src == MT_X86_SP && !offset) {
        out->role = MT_X86_SETS_FP;
    }
}

static void decode_mov(const MtX86Fields *f, MtX86Instruction *out)
{
    bool to_reg = f->opcode == 0x8b;
    if (!f->is_full_size)
        return;
    if (!f->is_memory)
        decode_move(to_reg ? f->reg : f->rm, to_reg ? f->rm : f->reg, 0, out);
    else if (to_reg && f->reg == MT_X86_SP)
        out->flow = MT_X86_LOSES_SP;
    else if (!to_reg && f->rm == MT_X86_SP)
        spill(f->reg, f->displacement, out);
}

/* Compilers apply no other operation to sp. */
static void decode_data(const MtX86Fields *f, int32_t word, MtX86Instruction *out)
{
    switch (f->opcode) {
    case 0x00 ... 0x3f:
    case 0x81:
    case 0x83:
        if ((f->opcode & 5) == 1)
            decode_arithmetic(f, out);
        return;
    case 0x50 ... 0x57:
        spill(f->reg, -word, out);
        return grow(word, out);
    case 0x58 ... 0x5f:
        spill(f->reg, 0, out);
        return grow(-word, out);
    case 0x68: /* push of a constant or of the flags */
    case 0x6a:
    case 0x9c:
        return grow(word, out);
    case 0x8f:
    case 0x9d:
        return grow(-word, out);
    case 0x89:
    case 0x8b:
        return decode_mov(f, out);
    case 0x8d: /* lea */
        return decode_move(f->reg, f->rm, f->displacement, out);
    case 0xc9: /* leave */
        return decode_move(MT_X86_SP, MT_X86_BP, 0, out);
    case 0x90:
    case MT_X86_ESCAPED | 0x1f:
        out->role = MT_X86_PADDING;
        return;
    default:
        return;
    }
}

/* Calls, jumps and pushes whose operand is a register or in memory. */
static void decode_indirect(const MtX86Fields *f, int32_t word, MtX86Instruction *out)
{
    unsigned op = f->reg & 7;
    out->flow = op == 2 ? MT_X86_CALL : op == 4 ? MT_X86_JUMP : MT_X86_NEXT;
    if (op != 6)
        return;
    grow(word, out);
    out->role = f->is_memory && f->displacement == -word ? MT_X86_PUSH_COPY : MT_X86_OTHER;
    out->reg = f->rm;
}

/* The function that 32-bit PIC calls to learn its pc: "mov (%esp),%reg; ret". */
static bool is_pc_thunk(const MtX86Code *code, MtAddress address)
{
    return code->word == 4 && (mt_view_u32(&code->view, address) & 0xffffc7ff) == 0xc324048b;
}

/* Zeros fill the gaps between sections, and can be odd in number. */
static bool is_gap(const MtView *view, MtAddress address)
{
    return !mt_view_u16(view, address % 16 == 15 ? address - 1 : address);
}

void mt_x86_decode(const MtX86Code *code, MtAddress address, MtX86Instruction *out)
{
    MtX86Fields f;
    *out = (MtX86Instruction){ .size = 1, .flow = MT_X86_STOP };
    bool is_valid = mt_x86_parse(&code->view, address, code->word == 8, &f);
    if (!f.opcode && is_gap(&code->view, address))
        return;
    out->size = f.size;
    if (!is_valid)
        return;
    out->flow = MT_X86_NEXT;
    MtAddress target = mt_address_add(address + f.size, f.immediate);
    switch (f.opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case MT_X86_ESCAPED | 0x80 ... MT_X86_ESCAPED | 0x8f:
        out->flow = MT_X86_FORK;
        break;
    case 0xe9:
    case 0xeb:
        out->flow = MT_X86_BRANCH;
        break;
    case 0xe8:
        if (!f.immediate && code->word == 4) /* It only reads the pc. */
            return grow(code->word, out);
        if (is_pc_thunk(code, target))
            return;
        out->flow = MT_X86_CALL;
        break;
    case 0xc2 ... 0xc3:
        out->flow = MT_X86_RETURN;
        out->role = f.immediate == 4 ? MT_X86_POPS_RESULT : MT_X86_OTHER;
        return;
    case 0xff:
        if (MT_VIEW_MATCHES(&code->view, address, "\x65\xff\x15")) /* A 32-bit system call. */
            return;
        return decode_indirect(&f, code->word, out);
    default:
        return decode_data(&f, code->word, out);
    }
    out->target = target;
}

/* Decoding that starts anywhere soon falls into step with the real instructions. */
bool mt_x86_is_boundary(const MtX86Code *code, MtAddress address)
{
    enum { RUN_UP_BYTES = 64 };
    MtAddress start = code->view.span.start;
    MtAddress next = address - start < RUN_UP_BYTES ? start : address - RUN_UP_BYTES;
    for (MtX86Instruction instruction; next < address; next += instruction.size)
        mt_x86_decode(code, next, &instruction);
    return next == address;
}
