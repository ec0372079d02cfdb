/* MIPS16 and MIPS16e, for the o32 ABI. */
#include "common/unwind/code/mips-common.h"

enum { OP_JAL = 0x03, OP_EXTEND = 0x1e, NOP = 0x6500 };

typedef struct {
    uint32_t half;
    uint32_t extension; /* 0 if there is no EXTEND prefix. */
    unsigned rx, ry;
} Fields;

/* The low `width` bits, scaled. With a prefix the immediate has 16 bits and a sign instead. */
static int32_t immediate(const Fields *f, unsigned width, unsigned shift, bool is_signed)
{
    if (f->extension)
        return (int16_t)(mt_bits(f->extension, 4, 0) << 11 | mt_bits(f->extension, 10, 5) << 5 |
                         mt_bits(f->half, 4, 0));
    uint32_t value = mt_bits(f->half, width - 1, 0) << shift;
    return is_signed ? mt_sign_extend(value, width + shift) : (int32_t)value;
}

static void emit_branch(const Fields *f, MtFlow flow, unsigned width, MtInstruction *out)
{
    mt_emit_branch(out, flow, out->size + 2 * immediate(f, width, 0, true));
}

static void decode_save_restore(const Fields *f, MtInstruction *out)
{
    bool saves = mt_bits(f->half, 7, 7);
    int32_t size = 8 * (int32_t)(mt_bits(f->extension, 7, 4) << 4 | mt_bits(f->half, 3, 0));
    if (!size && !f->extension)
        size = 128;

    /* From the top: $31, as many of $30 and $23 to $18 as the prefix says, $17, $16. */
    MtOpKind kind = saves ? MT_OP_STORE : MT_OP_LOAD;
    int32_t offset = saves ? 0 : size, extra = (int32_t)mt_bits(f->extension, 10, 8);
    if (mt_bits(f->half, 6, 6))
        mt_emit(out, kind, MT_MIPS_RA, MT_MIPS_SP, offset -= 4);
    if (extra == 7)
        mt_emit(out, kind, 30, MT_MIPS_SP, offset - 4);
    offset -= 4 * extra;
    if (mt_bits(f->half, 4, 4))
        mt_emit(out, kind, 17, MT_MIPS_SP, offset -= 4);
    if (mt_bits(f->half, 5, 5))
        mt_emit(out, kind, 16, MT_MIPS_SP, offset - 4);
    mt_emit(out, MT_OP_ADD, MT_MIPS_SP, MT_MIPS_SP, saves ? -size : size);
}

static void decode_i8(const Fields *f, MtInstruction *out)
{
    switch (mt_bits(f->half, 10, 8)) {
    case 0 ... 1: /* bteqz, btnez */
        return emit_branch(f, MT_FLOW_FORK, 8, out);
    case 2:
        return mt_emit(out, MT_OP_STORE, MT_MIPS_RA, MT_MIPS_SP, immediate(f, 8, 2, false));
    case 3:
        return mt_emit(out, MT_OP_ADD, MT_MIPS_SP, MT_MIPS_SP, immediate(f, 8, 3, true));
    case 4:
        return decode_save_restore(f, out);
    case 5: /* move to any register */
        return mt_emit(out, MT_OP_ADD,
                       mt_mips_register(mt_bits(f->half, 4, 3) << 3 | mt_bits(f->half, 7, 5)),
                       mt_mips_short_register(mt_bits(f->half, 2, 0)), 0);
    case 7: /* move from any register */
        return mt_emit(out, MT_OP_ADD, f->ry, mt_mips_register(mt_bits(f->half, 4, 0)), 0);
    default:
        out->flow = MT_FLOW_STOP;
    }
}

static void decode_two_registers(const Fields *f, MtInstruction *out)
{
    switch (mt_bits(f->half, 4, 0)) {
    case 0x00: /* jr, jalr and their compact forms */
        if (mt_bits(f->half, 6, 6))
            out->flow = MT_FLOW_CALL;
        else
            mt_emit_jump(out, mt_bits(f->half, 5, 5) ? MT_MIPS_RA : f->rx);
        return;
    case 0x01: /* sdbbp, break */
    case 0x05:
        out->flow = MT_FLOW_STOP;
        return;
    case 0x04: /* Shifts by a register. */
    case 0x06 ... 0x07:
        return mt_emit_unknown(out, f->ry);
    case 0x0b: /* neg */
        return mt_emit(out, MT_OP_SUB_REGISTER, f->rx, MT_REG_ZERO, (int32_t)f->ry);
    case 0x0c ... 0x12:
        return mt_emit_unknown(out, f->rx);
    default:
        return;
    }
}

static void decode_shift(const Fields *f, MtInstruction *out)
{
    uint32_t amount = f->extension ? mt_bits(f->extension, 10, 6) : mt_bits(f->half, 4, 2);
    mt_emit(out, mt_bits(f->half, 1, 0) ? MT_OP_UNKNOWN : MT_OP_SHIFT, f->rx, f->ry,
            amount || f->extension ? (int32_t)amount : 8);
}

/* "addiu ry,rx,N" has 4 bits, or 15 with a prefix. */
static int32_t short_immediate(const Fields *f)
{
    uint32_t high = mt_bits(f->extension, 3, 0) << 11 | mt_bits(f->extension, 10, 4) << 4;
    return mt_sign_extend(high | mt_bits(f->half, 3, 0), f->extension ? 15 : 4);
}

static void decode_fields(const Fields *f, MtInstruction *out)
{
    MtOpKind access = mt_bits(f->half, 14, 14) ? MT_OP_STORE : MT_OP_LOAD;
    int32_t words = immediate(f, 8, 2, false);
    switch (f->half >> 11) {
    case 0x00:
        return mt_emit(out, MT_OP_ADD, f->rx, MT_MIPS_SP, words);
    case 0x01: /* addiu rx,pc */
        return mt_emit_unknown(out, f->rx);
    case 0x02:
        return emit_branch(f, MT_FLOW_BRANCH, 11, out);
    case 0x04 ... 0x05:
        return emit_branch(f, MT_FLOW_FORK, 8, out);
    case 0x06:
        return decode_shift(f, out);
    case 0x08:
        return mt_emit(out, MT_OP_ADD, f->ry, f->rx, short_immediate(f));
    case 0x09:
        return mt_emit(out, MT_OP_ADD, f->rx, f->rx, immediate(f, 8, 0, true));
    case 0x0c:
        return decode_i8(f, out);
    case 0x0d:
        return mt_emit_constant(out, f->rx, immediate(f, 8, 0, false) & 0xffff);
    case 0x10 ... 0x11: /* Loads of less than a word. */
    case 0x14 ... 0x15:
        return mt_emit_unknown(out, f->ry);
    case 0x12:
    case 0x1a:
        return mt_emit(out, access, f->rx, MT_MIPS_SP, words);
    case 0x13:
    case 0x1b:
        return mt_emit(out, access, f->ry, f->rx, immediate(f, 5, 2, false));
    case 0x16: /* In a delay slot too, this counts from the start of the whole. */
        return mt_emit(out, MT_OP_LITERAL, f->rx, 1, words - (int32_t)(out->address & 3));
    case 0x1c:
        return mt_emit(out, mt_bits(f->half, 1, 1) ? MT_OP_SUB_REGISTER : MT_OP_ADD_REGISTER,
                       mt_mips_short_register(mt_bits(f->half, 4, 2)), f->rx, (int32_t)f->ry);
    case 0x1d:
        return decode_two_registers(f, out);
    case 0x07: /* 64-bit instructions, and a second prefix. */
    case 0x0f:
    case 0x17:
    case 0x1e ... 0x1f:
        out->flow = MT_FLOW_STOP;
        return;
    default:
        return;
    }
}

static void decode_half(uint32_t half, uint32_t extension, MtInstruction *out)
{
    Fields fields = { half, extension, mt_mips_short_register(mt_bits(half, 10, 8)),
                      mt_mips_short_register(mt_bits(half, 7, 5)) };
    decode_fields(&fields, out);
}

static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    (void)arch;
    uint32_t half = mt_view_u16(code, out->address), next = mt_view_u16(code, out->address + 2);
    bool has_delay_slot = half >> 11 == OP_JAL || (half & 0xf89f) == 0xe800;
    if (half >> 11 == OP_EXTEND) {
        out->size = 4;
        decode_half(next, half, out);
    } else if (half >> 11 == OP_JAL) {
        out->size = 4;
        out->flow = MT_FLOW_CALL;
    } else if (half) {
        decode_half(half, 0, out);
    } else {
        out->flow = MT_FLOW_STOP; /* Half of a small literal. */
    }
    if (has_delay_slot) {
        unsigned flow = out->flow;
        decode_half(mt_view_u16(code, out->address + out->size), 0, out);
        out->size += 2;
        out->flow = flow;
    }
    MtAddress after = out->address + out->size;
    if (out->flow == MT_FLOW_CALL && after & 2 && mt_view_u16(code, after) == NOP)
        out->flow = MT_FLOW_LAST_CALL; /* It aligns a literal pool. */
}

static bool opens_frame(uint32_t half, uint32_t extension)
{
    bool is_negative = extension ? mt_bits(extension, 4, 4) : mt_bits(half, 7, 7);
    return half >> 7 == 0xc9 || (half >> 8 == 0x63 && is_negative); /* save, addiu sp */
}

static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    uint32_t half = mt_view_u16(code, address);
    bool opens = half >> 11 == OP_EXTEND ? opens_frame(mt_view_u16(code, address + 2), half)
                                         : opens_frame(half, 0);
    return opens ? MT_PROLOGUE_MAIN : MT_PROLOGUE_NONE;
}

/* As in Thumb, halfwords that could each open a 32-bit instruction pair up. */
static bool is_boundary(const MtView *code, MtAddress address)
{
    enum { MAX_LOOKBACK = 64 };
    unsigned run = 0;
    for (; run < MAX_LOOKBACK; run++) {
        uint32_t op = mt_view_u16(code, address - 2 * (run + 1)) >> 11;
        if (op != OP_EXTEND && op != OP_JAL)
            break;
    }
    return run % 2 == 0;
}

const MtIsa mt_isa_mips16 = {
    MT_MIPS_REGISTERS,          .decode = decode, .prologue_at = prologue_at,
    .is_boundary = is_boundary, .alignment = 2,   .frame_pointer = 1,
};
