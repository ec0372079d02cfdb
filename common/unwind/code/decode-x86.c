/* x86, in 32-bit and 64-bit code. */
#include "common/unwind/code/instruction.h"
#include "common/unwind/code/x86-parse.h"

enum { AX = 0, SP = 4, BP = 5, RA = 16 /* No such register exists. */ };
enum { ALU_ADD = 0, ALU_SUB = 5, ALU_CMP = 7 };
enum { FUNCTION_ALIGNMENT = 16, MAX_TIDY_DISTANCE = 12 };

static void emit_push(unsigned reg, int32_t word, MtInstruction *out)
{
    mt_emit(out, MT_OP_STORE, reg, SP, -word);
    mt_emit(out, MT_OP_ADD, SP, SP, -word);
}

static void emit_pop(unsigned reg, int32_t word, MtInstruction *out)
{
    mt_emit(out, MT_OP_LOAD, reg, SP, 0);
    mt_emit(out, MT_OP_ADD, SP, SP, word);
}

/* Emits an operation that is modelled only for whole registers. */
static void emit_sized(const MtX86Fields *f, MtOpKind kind, unsigned dst, unsigned src,
                       int32_t operand, MtInstruction *out)
{
    if (f->is_full_size && src != MT_NO_REGISTER)
        mt_emit(out, kind, dst, src, operand);
    else if (kind != MT_OP_STORE)
        mt_emit_unknown(out, dst);
}

static void decode_arithmetic(const MtX86Fields *f, MtInstruction *out)
{
    bool has_immediate = f->opcode >= 0x80, to_reg = !has_immediate && f->opcode & 2;
    unsigned op = has_immediate ? f->reg & 7 : f->opcode >> 3;
    unsigned dst = to_reg ? f->reg : f->rm;
    if (op == ALU_CMP || (f->is_memory && !to_reg))
        return;
    if ((op != ALU_ADD && op != ALU_SUB) || f->is_memory)
        mt_emit_unknown(out, dst);
    else if (has_immediate)
        emit_sized(f, MT_OP_ADD, dst, dst,
                   op == ALU_ADD ? f->immediate : (int32_t)(0 - (uint32_t)f->immediate), out);
    else
        emit_sized(f, op == ALU_ADD ? MT_OP_ADD_REGISTER : MT_OP_SUB_REGISTER, dst, dst,
                   to_reg ? f->rm : f->reg, out);
}

/* Operations on bytes and most others that write a register are passed over: compilers apply
 * none to sp, and none to a frame pointer without restoring it. */
static void decode_data(const MtX86Fields *f, int32_t word, MtInstruction *out)
{
    switch (f->opcode) {
    case 0x00 ... 0x3f:
        if ((f->opcode & 5) == 1)
            decode_arithmetic(f, out);
        else if ((f->opcode & 7) == 5)
            mt_emit_unknown(out, AX);
        return;
    case 0x81:
    case 0x83:
        return decode_arithmetic(f, out);
    case 0x50 ... 0x57:
        return emit_push(f->reg, word, out);
    case 0x58 ... 0x5f:
        return emit_pop(f->reg, word, out);
    case 0x68: /* push of a constant or of the flags */
    case 0x6a:
    case 0x9c:
        return emit_push(MT_REG_ZERO, word, out);
    case 0x8f:
    case 0x9d:
        return emit_pop(MT_REG_ZERO, word, out);
    case 0x89:
        if (f->is_memory)
            return emit_sized(f, MT_OP_STORE, f->reg, f->rm, f->displacement, out);
        return emit_sized(f, MT_OP_ADD, f->rm, f->reg, 0, out);
    case 0x8b:
        return emit_sized(f, f->is_memory ? MT_OP_LOAD : MT_OP_ADD, f->reg, f->rm, f->displacement,
                          out);
    case 0x8d: /* lea */
        return emit_sized(f, MT_OP_ADD, f->reg, f->rm, f->displacement, out);
    case 0xc9: /* leave */
        mt_emit(out, MT_OP_ADD, SP, BP, 0);
        return emit_pop(BP, word, out);
    case 0x63: /* Extending moves, multiplies, constants and conditional moves. */
    case 0x69:
    case 0x6b:
    case 0xb8 ... 0xbf:
    case MT_X86_ESCAPED | 0x40 ... MT_X86_ESCAPED | 0x4f:
    case MT_X86_ESCAPED | 0xb6 ... MT_X86_ESCAPED | 0xb7:
    case MT_X86_ESCAPED | 0xbe ... MT_X86_ESCAPED | 0xbf:
        return mt_emit_unknown(out, f->reg);
    default:
        return;
    }
}

static void decode_fields(const MtX86Fields *f, int32_t word, MtInstruction *out)
{
    int32_t distance = (int32_t)(f->size + (uint32_t)f->immediate);
    switch (f->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case MT_X86_ESCAPED | 0x80 ... MT_X86_ESCAPED | 0x8f:
        return mt_emit_branch(out, MT_FLOW_FORK, distance);
    case 0xe9:
    case 0xeb:
        return mt_emit_branch(out, MT_FLOW_BRANCH, distance);
    case 0xe8:
        if (!f->immediate && word == 4) /* It only reads the pc. */
            return emit_push(MT_REG_ZERO, word, out);
        return mt_emit_branch(out, MT_FLOW_CALL, distance);
    case 0xc2 ... 0xc3:
        emit_pop(MT_REG_TARGET, word, out);
        out->flow = MT_FLOW_RETURN;
        return;
    case 0xff:
        if ((f->reg & 7) == 2)
            out->flow = MT_FLOW_CALL;
        else if ((f->reg & 7) == 4)
            out->flow = MT_FLOW_JUMP;
        else if ((f->reg & 7) == 6)
            emit_push(MT_REG_ZERO, word, out);
        return;
    default:
        return decode_data(f, word, out);
    }
}

/* A push of a register that callees preserve, or room being made on the stack. */
static MtPrologue prologue_at_32(const MtImage *code, MtAddress address)
{
    uint32_t bytes = mt_image_u32(code, address), first = bytes & 0xff;
    uint32_t before = mt_image_u8(code, address - 1);
    if (first == 0x48)
        bytes >>= 8;
    else if (before == 0x48 && (bytes & 0xfffd) == 0xec81)
        return MT_PROLOGUE_NONE;
    bool opens = ((first == 0x53 || (first >= 0x55 && first <= 0x57)) && before != 0x41) ||
                 (bytes & 0xfcff) == 0x5441 || (bytes & 0xfffd) == 0xec81;
    return opens ? MT_PROLOGUE_MAIN : MT_PROLOGUE_NONE;
}

/* 64-bit code also pushes any register just to align the stack. */
static MtPrologue prologue_at_64(const MtImage *code, MtAddress address)
{
    bool aligns = mt_image_u8(code, address) - 0x50 < 3 && mt_image_u8(code, address - 1) != 0x41;
    return aligns ? MT_PROLOGUE_MAIN : prologue_at_32(code, address);
}

/* The function that 32-bit PIC calls to learn its pc: "mov (%esp),%reg; ret". */
static bool is_pc_thunk(const MtImage *code, MtAddress address)
{
    return (mt_image_u32(code, address) & 0xffffc7ff) == 0xc324048b;
}

static bool is_padding(const MtX86Fields *f)
{
    return f->opcode == 0x90 || f->opcode == (MT_X86_ESCAPED | 0x1f) ||
           (f->opcode == 0x8d && f->reg == f->rm && !f->displacement);
}

/* Whether padding and then another function follow. */
static bool ends_function(const MtImage *code, MtAddress next, bool is_64, MtX86Fields *scratch)
{
    MtAddress address = next;
    while (address % FUNCTION_ALIGNMENT && mt_x86_parse(code, address, is_64, scratch) &&
           is_padding(scratch))
        address += scratch->size;
    if (address == next || address % FUNCTION_ALIGNMENT)
        return false;
    /* Loops are aligned too, but 32-bit code pops a call's arguments before it enters one. */
    return !is_64 || prologue_at_64(code, address) == MT_PROLOGUE_MAIN;
}

/* Whether the code after a call goes on to pop or reuse its arguments. */
static bool tidies_up(const MtImage *code, MtAddress next, bool is_64, MtX86Fields *f)
{
    for (unsigned count = 0; count < MAX_TIDY_DISTANCE && mt_x86_parse(code, next, is_64, f);
         count++) {
        bool adjusts = (f->opcode == 0x81 || f->opcode == 0x83) && f->rm == SP && !f->is_memory;
        if (adjusts)
            return (f->reg == ALU_ADD) == (f->immediate > 0);
        if (f->opcode >> 3 == 0x58 >> 3 || (f->opcode == 0x8d && f->reg == SP) ||
            f->opcode == 0xc9 ||
            ((f->opcode == 0x89 || f->opcode == 0xc7) && f->rm == SP && !f->displacement))
            return true;
        bool pushes = f->opcode >> 3 == 0x50 >> 3 || f->opcode == 0x68 || f->opcode == 0x6a;
        bool leaves = f->opcode >> 4 == 7 || f->opcode >> 4 == 0xe || f->opcode >> 4 == 0x18;
        if (pushes || leaves || f->opcode == 0xff)
            break;
        next += f->size;
    }
    return false;
}

static void decode(const MtArch *arch, const MtImage *code, MtInstruction *out)
{
    bool is_64 = arch->word_bytes == 8;
    MtX86Fields fields;
    if (!mt_x86_parse(code, out->address, is_64, &fields)) {
        out->flow = MT_FLOW_STOP;
        return;
    }
    out->size = fields.size;
    decode_fields(&fields, arch->word_bytes, out);
    if (out->flow != MT_FLOW_CALL)
        return;
    MtAddress next = out->address + out->size;
    if (!is_64 && is_pc_thunk(code, out->target)) {
        out->flow = MT_FLOW_NEXT;
        mt_emit_unknown(out, mt_bits(mt_image_u32(code, out->target), 13, 11));
        mt_emit(out, MT_OP_READ_PC, RA, MT_REG_ZERO, 0);
    } else if (ends_function(code, next, is_64, &fields)) {
        out->flow = MT_FLOW_LAST_CALL;
    } else if (!tidies_up(code, next, is_64, &fields)) {
        out->flow = MT_FLOW_UNTIDY_CALL;
    }
}

/* Decoding that starts anywhere soon falls into step with the real instructions. */
static bool is_boundary(const MtImage *code, MtAddress address, bool is_64)
{
    enum { RUN_UP_BYTES = 48 };
    MtAddress next =
        address - code->span.start < RUN_UP_BYTES ? code->span.start : address - RUN_UP_BYTES;
    while (next < address) {
        MtX86Fields fields;
        /* Zeros fill the gaps between sections, and can be odd in number. */
        bool is_code = mt_image_u8(code, next) && mt_x86_parse(code, next, is_64, &fields);
        next += is_code ? fields.size : 1;
    }
    return next == address;
}

static bool is_boundary_32(const MtImage *code, MtAddress address)
{
    return is_boundary(code, address, false);
}

static bool is_boundary_64(const MtImage *code, MtAddress address)
{
    return is_boundary(code, address, true);
}

#define X86_ISA .decode = decode, .alignment = 1, .sp = SP, .ra = RA, .fp = { BP, MT_NO_REGISTER }

const MtIsa mt_isa_i386 = { X86_ISA, .prologue_at = prologue_at_32, .is_boundary = is_boundary_32,
                            .caller_saved = 0x0007 };
const MtIsa mt_isa_x86_64 = { X86_ISA, .prologue_at = prologue_at_64, .is_boundary = is_boundary_64,
                              .caller_saved = 0x0fc7 };
