/* MIPS32 and MIPS64, up to release 5. */
#include "common/unwind/code/mips-common.h"

typedef struct {
    uint32_t word;
    unsigned rs, rt, rd;
    int32_t immediate;
} Fields;

static Fields fields_at(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address);
    return (Fields){ word, mt_mips_register(mt_bits(word, 25, 21)),
                     mt_mips_register(mt_bits(word, 20, 16)),
                     mt_mips_register(mt_bits(word, 15, 11)), (int16_t)word };
}

static void decode_special(const Fields *f, MtInstruction *out)
{
    switch (mt_bits(f->word, 5, 0)) {
    case 0x00: /* sll, dsll */
    case 0x38:
        return mt_emit(out, MT_OP_SHIFT, f->rd, f->rt, (int32_t)mt_bits(f->word, 10, 6));
    case 0x0c: /* syscall */
        return mt_emit_unknown(out, 2);
    case 0x0d: /* break */
        out->flow = MT_FLOW_STOP;
        return;
    case 0x30 ... 0x36: /* Traps, of which "teq x,x" always fires. */
        if (mt_bits(f->word, 5, 0) == 0x34 && f->rs == f->rt)
            out->flow = MT_FLOW_STOP;
        return;
    case 0x25: /* or */
        if (f->rs != MT_REG_ZERO && f->rt != MT_REG_ZERO)
            return mt_emit_unknown(out, f->rd);
        return mt_emit(out, MT_OP_ADD_REGISTER, f->rd, f->rs, (int32_t)f->rt);
    case 0x20 ... 0x21: /* add, addu, dadd, daddu */
    case 0x2c ... 0x2d:
        return mt_emit(out, MT_OP_ADD_REGISTER, f->rd, f->rs, (int32_t)f->rt);
    case 0x22 ... 0x23:
    case 0x2e ... 0x2f:
        return mt_emit(out, MT_OP_SUB_REGISTER, f->rd, f->rs, (int32_t)f->rt);
    default:
        return mt_emit_unknown(out, f->rd);
    }
}

/* Decodes anything but a branch. */
static void decode_operation(const MtArch *arch, const Fields *f, MtInstruction *out)
{
    unsigned op = f->word >> 26;
    if (op == (arch->slot_bytes == 8 ? 0x37 : 0x23)) /* ld, lw */
        return mt_emit(out, MT_OP_LOAD, f->rt, f->rs, f->immediate);
    if (op == (arch->slot_bytes == 8 ? 0x3f : 0x2b)) /* sd, sw */
        return mt_emit(out, MT_OP_STORE, f->rt, f->rs, f->immediate);
    switch (op) {
    case 0x00:
        return decode_special(f, out);
    case 0x08 ... 0x09: /* addi, addiu, daddi, daddiu */
    case 0x18 ... 0x19:
        return mt_emit(out, MT_OP_ADD, f->rt, f->rs, f->immediate);
    case 0x0d: /* ori */
        return mt_emit(out, MT_OP_OR, f->rt, f->rs, f->immediate & 0xffff);
    case 0x0f: /* lui */
        return mt_emit_constant(out, f->rt, (int32_t)(f->word << 16));
    case 0x11: /* Moves from the floating-point unit. */
        if (mt_bits(f->word, 25, 21) < 4)
            mt_emit_unknown(out, f->rt);
        return;
    case 0x1c: /* mul, clz */
        return mt_emit_unknown(out, f->rd);
    case 0x1f: /* Byte shuffles write rd; ext, ins and rdhwr write rt. */
        return mt_emit_unknown(out, mt_bits(f->word, 5, 3) == 4 ? f->rd : f->rt);
    case 0x0a ... 0x0c: /* Other immediate operations, other loads, and ll and sc. */
    case 0x0e:
    case 0x1a ... 0x1b:
    case 0x20 ... 0x27:
    case 0x30:
    case 0x34:
    case 0x37 ... 0x38:
    case 0x3c:
        return mt_emit_unknown(out, f->rt);
    default:
        return;
    }
}

/* A branch-likely runs its delay slot only if it is taken. */
static void emit_conditional(const Fields *f, bool is_likely, MtInstruction *out)
{
    out->condition = is_likely ? MT_SOMETIMES : MT_ALWAYS;
    mt_emit_branch(out, is_likely ? MT_FLOW_BRANCH : MT_FLOW_FORK, 4 + 4 * f->immediate);
}

static void decode_compare_with_zero(const Fields *f, MtInstruction *out)
{
    unsigned op = mt_bits(f->word, 20, 16);
    bool is_never = f->rs == MT_REG_ZERO && !(op & 1);
    if (op < 4) {
        emit_conditional(f, op & 2, out);
        if (f->rs == MT_REG_ZERO && op == 1)
            out->flow = MT_FLOW_BRANCH;
    } else if (op >> 2 == 4 && (is_never || f->immediate == 1)) {
        mt_emit(out, MT_OP_READ_PC, MT_MIPS_RA, MT_REG_ZERO, 0);
    } else if (op >> 2 == 4) {
        mt_emit_branch(out, MT_FLOW_CALL, 4 + 4 * f->immediate);
    }
}

static void decode_branch(const Fields *f, MtInstruction *out)
{
    unsigned op = f->word >> 26;
    switch (op) {
    case 0x00: /* jr, jalr */
        if (mt_bits(f->word, 5, 1) == 4 && f->rd == MT_MIPS_RA)
            out->flow = MT_FLOW_CALL;
        else if (mt_bits(f->word, 5, 1) == 4)
            mt_emit_jump(out, f->rs);
        return;
    case 0x01:
        return decode_compare_with_zero(f, out);
    case 0x02 ... 0x03: /* j, jal, jalx */
    case 0x1d:
        out->flow = op == 0x02 ? MT_FLOW_BRANCH : MT_FLOW_CALL;
        out->target = ((out->address + 4) & ~(MtAddress)0x0fffffff) | mt_bits(f->word, 25, 0) << 2;
        return;
    case 0x04 ... 0x07:
    case 0x14 ... 0x17:
    case 0x32: /* Octeon's bit tests, where others have transfers that Linux programs don't use. */
    case 0x36:
    case 0x3a:
    case 0x3e:
        emit_conditional(f, op >> 2 == 5, out);
        if (op == 0x04 && f->rs == f->rt)
            out->flow = MT_FLOW_BRANCH;
        return;
    case 0x11: /* bc1f, bc1t */
        if (mt_bits(f->word, 25, 21) == 8)
            emit_conditional(f, mt_bits(f->word, 17, 17), out);
        return;
    default:
        return;
    }
}

/* "lui $gp; addiu $gp; addu $gp,$gp,$25" opens a function of o32 PIC. */
static bool sets_up_gp(const MtView *code, MtAddress address)
{
    return mt_view_u32(code, address) >> 16 == 0x3c1c &&
           mt_view_u32(code, address + 8) == 0x0399e021;
}

static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    Fields fields = fields_at(code, out->address);
    decode_branch(&fields, out);
    unsigned flow = out->flow;
    if (flow != MT_FLOW_NEXT) {
        out->size = 8;
        fields = fields_at(code, out->address + 4);
    }
    decode_operation(arch, &fields, out);
    if (flow == MT_FLOW_CALL && sets_up_gp(code, out->address + 8))
        out->flow = MT_FLOW_LAST_CALL;
    else if (flow != MT_FLOW_NEXT)
        out->flow = flow;
}

static bool opens_frame(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address), top = word >> 16;
    /* clang builds the size of a large frame in $1, and then subtracts it. */
    bool starts_constant = top == 0x3c01 || top == 0x3401 || top == 0x2401 || top == 0x6401;
    for (unsigned ahead = 4; starts_constant && ahead <= 20; ahead += 4) {
        if ((mt_view_u32(code, address + ahead) | 0xc) == 0x03a1e82f)
            return true;
    }
    return (word & 0xbfff8000) == 0x27bd8000; /* addiu or daddiu $sp,$sp,-N */
}

/* If the frame opens in a delay slot, the branch is where a walk has to start. */
static bool has_delay_slot(uint32_t word)
{
    unsigned op = word >> 26;
    return op == 0x02 || op >> 2 == 1 || op >> 2 == 5 ||
           (op == 0x01 && mt_bits(word, 20, 16) < 4) || word >> 21 == 0x228;
}

static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address);
    uint32_t before = mt_view_u32(code, address - 4);
    bool is_call =
        before >> 26 == 0x03 || before == 0x0320f809; /* Then it makes room for arguments. */
    bool opens = has_delay_slot(word)
                     ? opens_frame(code, address + 4)
                     : opens_frame(code, address) && !has_delay_slot(before) && !is_call;
    return opens ? MT_PROLOGUE_MAIN : MT_PROLOGUE_NONE;
}

const MtIsa mt_isa_mips = {
    MT_MIPS_REGISTERS, .decode = decode,   .prologue_at = prologue_at,
    .alignment = 4,    .frame_pointer = 0,
};
