/* microMIPS32, up to release 5. */
#include "common/unwind/code/mips-common.h"

enum { POOL32A = 0x00, POOL32I = 0x10, POOL16C = 0x11, POOL16D = 0x13, ADDIU = 0x0c };

/* The opcode is in the top six bits of `word`, whose low half is 0 in a short instruction. */
typedef struct {
    uint32_t word;
    unsigned size;
} Code;

static bool is_short(uint32_t half)
{
    return mt_bits(half, 12, 10) - 1 < 3;
}

static Code code_at(const MtView *code, MtAddress address)
{
    uint32_t half = mt_view_u16(code, address);
    return is_short(half) ? (Code){ half << 16, 2 }
                          : (Code){ half << 16 | mt_view_u16(code, address + 2), 4 };
}

/* The register whose three or five bits start at bit `low`. */
static unsigned short_register(uint32_t bits, unsigned low)
{
    return mt_mips_short_register(bits >> low & 7);
}

static unsigned any_register(uint32_t bits, unsigned low)
{
    return mt_mips_register(bits >> low & 31);
}

/* lwm and swm move `count` registers from $16 up, of which the ninth is $30, and then perhaps $31.
 */
static void emit_list(MtOpKind kind, unsigned count, bool has_ra, unsigned base, int32_t offset,
                      MtInstruction *out)
{
    for (unsigned i = 0; i < count && i < 9; i++, offset += 4)
        mt_emit(out, kind, i == 8 ? 30 : 16 + i, base, offset);
    if (has_ra)
        mt_emit(out, kind, MT_MIPS_RA, base, offset);
}

/* addiusp has no use for the four smallest amounts, and gives their codes to larger ones. */
static int32_t stack_change(uint32_t half)
{
    int32_t words = mt_sign_extend(half >> 1, 9);
    return 4 * (words >= -2 && words < 2 ? words ^ 256 : words);
}

static void decode_pool16c(uint32_t half, MtInstruction *out)
{
    unsigned op = mt_bits(half, 9, 6);
    if (op < 4) /* not, xor, and, or */
        mt_emit_unknown(out, short_register(half, 3));
    else if (op < 6)
        emit_list(op == 4 ? MT_OP_LOAD : MT_OP_STORE, mt_bits(half, 5, 4) + 1, true, MT_MIPS_SP,
                  4 * (int32_t)mt_bits(half, 3, 0), out);
    else if (op == 8 || op == 9) /* mfhi, mflo */
        mt_emit_unknown(out, any_register(half, 0));
    else if (op == 12) /* jraddiusp */
        mt_emit(out, MT_OP_ADD, MT_MIPS_SP, MT_MIPS_SP, 4 * (int32_t)mt_bits(half, 4, 0));
    else if (op > 9) /* break, sdbbp */
        out->flow = MT_FLOW_STOP;
}

static void decode_short(uint32_t half, MtInstruction *out)
{
    unsigned first = short_register(half, 7), second = short_register(half, 4);
    MtOpKind access = half >> 15 ? MT_OP_STORE : MT_OP_LOAD;
    int32_t small = (int32_t)mt_bits(half, 3, 1);
    switch (half >> 10) {
    case 0x01: /* addu, subu */
        return mt_emit(out, half & 1 ? MT_OP_SUB_REGISTER : MT_OP_ADD_REGISTER, first,
                       short_register(half, 1), (int32_t)second);
    case 0x03: /* move */
        return mt_emit(out, MT_OP_ADD, any_register(half, 5), any_register(half, 0), 0);
    case 0x09: /* sll, srl */
        return mt_emit(out, half & 1 ? MT_OP_UNKNOWN : MT_OP_SHIFT, first, second,
                       small ? small : 8);
    case POOL16C:
        return decode_pool16c(half, out);
    case 0x12: /* lw and sw from $sp */
    case 0x32:
        return mt_emit(out, access, any_register(half, 5), MT_MIPS_SP,
                       4 * (int32_t)mt_bits(half, 4, 0));
    case POOL16D: /* addiusp, addius5 */
        first = half & 1 ? MT_MIPS_SP : any_register(half, 5);
        return mt_emit(out, MT_OP_ADD, first, first,
                       half & 1 ? stack_change(half) : mt_sign_extend(half >> 1, 4));
    case 0x1a: /* lw, and sw, which has $0 in place of $16 */
    case 0x3a:
        return mt_emit(out, access, half >> 15 && first == 16 ? MT_REG_ZERO : first, second,
                       4 * (int32_t)mt_bits(half, 3, 0));
    case 0x1b: /* addiur1sp, addiur2 */
        if (half & 1)
            return mt_emit(out, MT_OP_ADD, first, MT_MIPS_SP, 4 * (int32_t)mt_bits(half, 6, 1));
        return mt_emit(out, MT_OP_ADD, first, second, small == 7 ? -1 : small ? 4 * small : 1);
    case 0x21: /* movep writes two registers. These are all that the analysis may care about. */
        for (unsigned argument = 4; argument < 8; argument++)
            mt_emit_unknown(out, argument);
        return;
    case 0x3b: /* li */
        return mt_emit_constant(out, first, (int32_t)((half + 1) & 0x7f) - 1);
    case 0x02: /* lbu, lhu, andi, lw from $gp */
    case 0x0a ... 0x0b:
    case 0x19:
        return mt_emit_unknown(out, first);
    default:
        return;
    }
}

static void decode_pool32a(uint32_t word, MtInstruction *out)
{
    unsigned rt = any_register(word, 21), rs = any_register(word, 16), rd = any_register(word, 11);
    unsigned op = mt_bits(word, 9, 0), low = word & 0xffff;
    if (op == 0x000) /* sll */
        mt_emit(out, MT_OP_SHIFT, rt, rs, (int32_t)mt_bits(word, 15, 11));
    else if (op == 0x150 ||
             (op == 0x290 && (rs == MT_REG_ZERO || rt == MT_REG_ZERO))) /* addu, or */
        mt_emit(out, MT_OP_ADD_REGISTER, rd, rs, (int32_t)rt);
    else if (op == 0x1d0) /* subu */
        mt_emit(out, MT_OP_SUB_REGISTER, rd, rs, (int32_t)rt);
    else if ((op & 0x37) == 0x10) /* Others with three registers. */
        mt_emit_unknown(out, rd);
    else if ((op & 0x3f) == 0x07 || ((low & 0xfff) == 0x03c && rs == rt)) /* break, "teq x,x" */
        out->flow = MT_FLOW_STOP;
    else if (!(op & 0x3f) || (op & 0x1f) == 0x0c || (low & 0x8fff) == 0x0b3c)
        mt_emit_unknown(out, rt);      /* Other shifts, ins and ext, and seb to wsbh. */
    else if ((low & 0xefff) == 0x0d7c) /* mfhi, mflo */
        mt_emit_unknown(out, rs);
    else if (low == 0x8b7c) /* syscall */
        mt_emit_unknown(out, 2);
}

static void decode_pool32b(uint32_t word, MtInstruction *out)
{
    MtOpKind access = word & 0x8000 ? MT_OP_STORE : MT_OP_LOAD;
    unsigned base = any_register(word, 16), first = mt_bits(word, 25, 21);
    int32_t offset = mt_sign_extend(word, 12);
    if (mt_bits(word, 14, 12) == 5) { /* lwm, swm */
        emit_list(access, first & 15, first >> 4, base, offset, out);
    } else if (mt_bits(word, 14, 12) == 1) { /* lwp, swp */
        mt_emit(out, access, mt_mips_register(first), base, offset);
        mt_emit(out, access, any_register(first + 1, 0), base, offset + 4);
    }
}

static void decode_long(uint32_t word, MtInstruction *out)
{
    unsigned rt = any_register(word, 21), rs = any_register(word, 16);
    switch (word >> 26) {
    case POOL32A:
        return decode_pool32a(word, out);
    case 0x08:
        return decode_pool32b(word, out);
    case ADDIU:
        return mt_emit(out, MT_OP_ADD, rt, rs, (int16_t)word);
    case POOL32I:
        if (rt == 0x0d) /* lui */
            mt_emit_constant(out, rs, (int32_t)(word << 16));
        return;
    case 0x14: /* ori */
        return mt_emit(out, MT_OP_OR, rt, rs, (int32_t)(word & 0xffff));
    case 0x15: /* Moves from the floating-point unit. */
        if ((word & 0xcfff) == 0x003b && word & 0x3000)
            mt_emit_unknown(out, rt);
        return;
    case 0x18: /* lwl, lwr, ll and sc */
        if (0x080b >> mt_bits(word, 15, 12) & 1)
            mt_emit_unknown(out, rt);
        return;
    case 0x1e: /* addiupc */
        return mt_emit_unknown(out, short_register(word, 23));
    case 0x3e ... 0x3f: /* sw, lw */
        return mt_emit(out, word >> 26 == 0x3e ? MT_OP_STORE : MT_OP_LOAD, rt, rs, (int16_t)word);
    case 0x04 ... 0x05: /* Other immediate operations, and other loads. */
    case 0x07:
    case 0x0d:
    case 0x0f:
    case 0x1c:
    case 0x24:
    case 0x2c:
    case 0x34:
        return mt_emit_unknown(out, rt);
    default:
        return;
    }
}

/* Returns whether it has a delay slot, as the next function does. */
static bool decode_pool32i(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 25, 21);
    bool is_zero = !mt_bits(word, 20, 16);
    int32_t distance = 4 + 2 * (int16_t)word;
    if ((op & 0x0d) == 1) { /* bltzal and bgezal, with a slot of either length */
        if ((is_zero && !(op & 2)) || distance == (op & 0x10 ? 6 : 8)) {
            mt_emit(out, MT_OP_READ_PC, MT_MIPS_RA, MT_REG_ZERO, 0);
            return false;
        }
        mt_emit_branch(out, MT_FLOW_CALL, distance);
    } else if (op < 8 || op >> 1 == 0x0e) { /* Comparisons with zero, bc1f and bc1t. */
        mt_emit_branch(out, is_zero && (op == 2 || op == 7) ? MT_FLOW_BRANCH : MT_FLOW_FORK,
                       distance);
    }
    return out->flow != MT_FLOW_NEXT && op != 5 && op != 7;
}

static bool decode_branch(uint32_t word, MtInstruction *out)
{
    uint32_t half = word >> 16;
    switch (word >> 26) {
    case POOL32A: /* jr, jalr and jalrs, with or without a hazard barrier */
        if ((word & 0xafff) != 0x0f3c)
            return false;
        if (mt_bits(word, 25, 21) == MT_MIPS_RA)
            out->flow = MT_FLOW_CALL;
        else
            mt_emit_jump(out, any_register(word, 16));
        return true;
    case POOL32I:
        return decode_pool32i(word, out);
    case POOL16C: /* jr, jrc, jalr, jalrs, jraddiusp */
        if (mt_bits(half, 9, 6) == 7)
            out->flow = MT_FLOW_CALL;
        else if (mt_bits(half, 9, 6) == 6 || mt_bits(half, 9, 5) == 0x18)
            mt_emit_jump(out, half & 0x200 ? MT_MIPS_RA : any_register(half, 0));
        return out->flow == MT_FLOW_CALL || mt_bits(half, 9, 5) == 0x0c;
    case 0x23: /* beqz, bnez */
    case 0x2b:
        mt_emit_branch(out, MT_FLOW_FORK, 2 + 2 * mt_sign_extend(half, 7));
        return true;
    case 0x33: /* b */
        mt_emit_branch(out, MT_FLOW_BRANCH, 2 + 2 * mt_sign_extend(half, 10));
        return true;
    case 0x25: /* beq, bne */
    case 0x2d:
        mt_emit_branch(out, half == 0x9400 ? MT_FLOW_BRANCH : MT_FLOW_FORK, 4 + 2 * (int16_t)word);
        return true;
    case 0x35: /* j */
        out->flow = MT_FLOW_BRANCH;
        out->target = ((out->address + 4) & ~(MtAddress)0x07ffffff) | mt_bits(word, 25, 0) << 1;
        return true;
    case 0x1d: /* jals, jalx, jal */
    case 0x3c ... 0x3d:
        out->flow = MT_FLOW_CALL;
        return true;
    default:
        return false;
    }
}

/* Functions start at multiples of four, and clang pads them with a zero. One of o32 PIC opens with
 * "lui $gp; addiu $gp; addu $gp,$gp,$25". */
static bool ends_function(const MtView *code, MtAddress address)
{
    MtAddress start = (address + 2) & ~(MtAddress)3;
    uint32_t first = mt_view_u16(code, start);
    /* These follow a zero in a long instruction that clears a register, and in nop, sync and
     * syscall. */
    bool may_be_operands =
        !first || (first & 0x3ff) == 0x290 || (first & 0x3ff) == 0x150 || (first & 0xfff) == 0xb7c;
    if (start != address && !mt_view_u16(code, address) && !may_be_operands)
        return true;
    return first == 0x41bc && code_at(code, start + 8).word == 0x033ce150;
}

static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    (void)arch;
    Code next = code_at(code, out->address);
    out->size = (uint8_t)next.size;
    if (decode_branch(next.word, out)) {
        next = code_at(code, out->address + out->size);
        out->size += next.size;
    }
    unsigned flow = out->flow;
    if (next.size == 2)
        decode_short(next.word >> 16, out);
    else
        decode_long(next.word, out);
    if (flow == MT_FLOW_CALL && ends_function(code, out->address + out->size))
        out->flow = MT_FLOW_LAST_CALL;
    else if (flow != MT_FLOW_NEXT)
        out->flow = flow;
}

static bool opens_frame(const MtView *code, MtAddress address)
{
    uint32_t word = code_at(code, address).word, half = word >> 16;
    if (half >> 10 == POOL16D)
        return half & 1 ? stack_change(half) < 0 : (half & 0x3f0) == 0x3b0;
    /* clang builds the size of a large frame in $1, and then subtracts it. */
    bool starts_constant = half == 0x41a1 || half == 0x5020 || half == 0x3020;
    for (unsigned ahead = 4; starts_constant && ahead <= 20; ahead += 2) {
        if (code_at(code, address + ahead).word == 0x003de9d0)
            return true;
    }
    return (word & 0xffff8000) == 0x33bd8000; /* addiu $sp,$sp,-N */
}

/* If the frame opens in a delay slot, the branch is where a walk has to start. */
static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    Code first = code_at(code, address);
    unsigned op = first.word >> 26, minor = mt_bits(first.word, 25, 21);
    bool forks = (op & 0x37) == 0x23 || (op & 0x37) == 0x25 || (op == POOL32I && !(minor & 0x19));
    return opens_frame(code, forks ? address + first.size : address) ? MT_PROLOGUE_MAIN
                                                                     : MT_PROLOGUE_NONE;
}

/* As in Thumb, halfwords that could each open a long instruction pair up. A zero may be half of
 * one, or the padding before a function. */
static bool is_boundary(const MtView *code, MtAddress address)
{
    enum { MAX_LOOKBACK = 64 };
    unsigned run = 0;
    for (; run < MAX_LOOKBACK; run++, address -= 2) {
        uint32_t half = mt_view_u16(code, address - 2);
        if (is_short(half) || (!half && address % 4 == 0 && run % 2 == 0))
            break;
    }
    return run % 2 == 0;
}

const MtIsa mt_isa_micromips = {
    MT_MIPS_REGISTERS,          .decode = decode, .prologue_at = prologue_at,
    .is_boundary = is_boundary, .alignment = 2,   .frame_pointer = 0,
};
