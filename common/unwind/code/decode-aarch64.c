/* The A64 instruction set. */
#include "common/unwind/code/instruction.h"

enum { FP = 29, LR = 30, SP = 31 };

/* Number 31 means the zero register in most fields, and sp in the others. */
static unsigned or_zero(uint32_t number)
{
    return number == SP ? MT_REG_ZERO : number;
}

static void decode_move_wide(uint32_t word, MtInstruction *out)
{
    enum { MOVN = 0, MOVK = 3 };
    unsigned dst = or_zero(mt_bits(word, 4, 0)), op = mt_bits(word, 30, 29);
    uint32_t value = mt_bits(word, 20, 5), shift = 16 * mt_bits(word, 22, 21);
    if (op == MOVK && shift == 16)
        mt_emit(out, MT_OP_SET_HIGH, dst, dst, (int32_t)value);
    else if (op == MOVK || shift > 16)
        mt_emit_unknown(out, dst);
    else
        mt_emit_constant(out, dst, (int32_t)(op == MOVN ? ~(value << shift) : value << shift));
}

static void decode_immediate_operation(uint32_t word, MtInstruction *out)
{
    enum { ADD_SUB = 2, LOGICAL = 4, MOVE_WIDE = 5 };
    unsigned dst = mt_bits(word, 4, 0), group = mt_bits(word, 25, 23);
    int32_t value = (int32_t)mt_bits(word, 21, 10) << (mt_bits(word, 22, 22) ? 12 : 0);
    if (group == ADD_SUB)
        mt_emit(out, MT_OP_ADD, mt_bits(word, 29, 29) ? or_zero(dst) : dst, mt_bits(word, 9, 5),
                mt_bits(word, 30, 30) ? -value : value);
    else if (group == MOVE_WIDE)
        decode_move_wide(word, out);
    else
        mt_emit_unknown(out, group == LOGICAL && mt_bits(word, 30, 29) != 3 ? dst : or_zero(dst));
}

static void decode_register_operation(uint32_t word, MtInstruction *out)
{
    unsigned dst = mt_bits(word, 4, 0), source = mt_bits(word, 9, 5);
    unsigned last = or_zero(mt_bits(word, 20, 16));
    MtOpKind sum = mt_bits(word, 30, 30) ? MT_OP_SUB_REGISTER : MT_OP_ADD_REGISTER;
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        mt_emit(out, MT_OP_ADD, or_zero(dst), last, 0);
    else if ((word & 0xbfe00000) == 0x8b200000) /* The extending form, which can name sp. */
        mt_emit(out, mt_bits(word, 15, 10) == 0x18 ? sum : MT_OP_UNKNOWN, dst, source,
                (int32_t)last);
    else if ((word & 0xbfe0fc00) == 0x8b000000)
        mt_emit(out, sum, or_zero(dst), or_zero(source), (int32_t)last);
    else if (mt_bits(word, 28, 21) != 0xd2) /* ccmp has flags in that field. */
        mt_emit_unknown(out, or_zero(dst));
}

static void emit_access(MtInstruction *out, bool loads, bool is_exact, unsigned reg, int32_t offset)
{
    if (is_exact)
        mt_emit(out, loads ? MT_OP_LOAD : MT_OP_STORE, or_zero(reg), MT_REG_BASE, offset);
    else if (loads)
        mt_emit_unknown(out, or_zero(reg));
}

static void decode_transfer(uint32_t word, MtInstruction *out)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3 };
    unsigned base = mt_bits(word, 9, 5), size = word >> 30, indexing = 0;
    bool is_vector = mt_bits(word, 26, 26), is_pair = mt_bits(word, 29, 28) == 2;
    bool loads = is_pair ? mt_bits(word, 22, 22) : mt_bits(word, 23, 22);
    bool is_exact = is_pair ? size == 2 : size == 3;
    int32_t offset = 0;
    if (is_pair) {
        indexing = mt_bits(word, 24, 23);
        offset = mt_sign_extend(mt_bits(word, 21, 15), 7) * (4 << (is_vector ? size : size >> 1));
    } else if (mt_bits(word, 29, 28) != 3) { /* Literals, exclusives and vector structures. */
        loads = mt_bits(word, 28, 28) || mt_bits(word, 22, 22);
        is_exact = false;
    } else if (size == 3 && mt_bits(word, 23, 23)) { /* prfm */
        return;
    } else if (mt_bits(word, 24, 24)) {
        offset = (int32_t)mt_bits(word, 21, 10) << size;
    } else if (!mt_bits(word, 21, 21)) {
        indexing = mt_bits(word, 11, 10);
        offset = mt_sign_extend(mt_bits(word, 20, 12), 9);
    } else {
        is_exact = false;
    }

    mt_emit(out, MT_OP_ADD, MT_REG_BASE, base, indexing == POST_INDEX ? 0 : offset);
    if (!is_vector)
        emit_access(out, loads, is_exact, mt_bits(word, 4, 0), 0);
    if (!is_vector && is_pair)
        emit_access(out, loads, is_exact, mt_bits(word, 14, 10), 8);
    if (indexing == POST_INDEX || indexing == PRE_INDEX)
        mt_emit(out, MT_OP_ADD, base, base, offset);
}

static void decode_branch(uint32_t word, MtInstruction *out)
{
    if (mt_bits(word, 30, 26) == 0x05) /* b, bl */
        mt_emit_branch(out, word >> 31 ? MT_FLOW_CALL : MT_FLOW_BRANCH,
                       mt_sign_extend(word << 2, 28));
    else if (mt_bits(word, 30, 25) == 0x1a || word >> 24 == 0x54) /* cbz, b.cond */
        mt_emit_branch(out, MT_FLOW_FORK, 4 * mt_sign_extend(mt_bits(word, 23, 5), 19));
    else if (mt_bits(word, 30, 25) == 0x1b) /* tbz */
        mt_emit_branch(out, MT_FLOW_FORK, 4 * mt_sign_extend(mt_bits(word, 18, 5), 14));
    else if ((word & 0xfffffbff) == 0xd65f0bff) /* retaa, retab */
        mt_emit_jump(out, LR);
    else if (word >> 25 == 0x6b && mt_bits(word, 22, 21) == 1)
        out->flow = MT_FLOW_CALL;
    else if (word >> 25 == 0x6b)
        mt_emit_jump(out, or_zero(mt_bits(word, 9, 5)));
    else if (word >> 24 == 0xd4 && mt_bits(word, 23, 21)) /* brk, hlt */
        out->flow = MT_FLOW_STOP;
    else if (word >> 21 == 0x6a9) /* mrs */
        mt_emit_unknown(out, or_zero(mt_bits(word, 4, 0)));
}

/* Signing and authenticating x30 are hints, which leave its value as it is here. */
static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    (void)arch;
    uint32_t word = mt_view_u32(code, out->address);
    unsigned group = mt_bits(word, 28, 25);
    if (group == 0)
        out->flow = MT_FLOW_STOP;
    else if (group >> 1 == 4)
        decode_immediate_operation(word, out);
    else if (group >> 1 == 5)
        decode_branch(word, out);
    else if ((group & 5) == 4)
        decode_transfer(word, out);
    else if ((group & 7) == 5)
        decode_register_operation(word, out);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        mt_emit_unknown(out, mt_bits(word, 4, 0));
}

static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address);
    bool opens = (word & 0x3be003e0) == 0x29a003e0 || /* stp ...,[sp,#-N]! */
                 (word & 0x3b700fe0) == 0x38100fe0 || /* str ...,[sp,#-N]! */
                 (word & 0xff8003ff) == 0xd10003ff;   /* sub sp,sp,#N */
    /* "mov xN,#size; sub sp,sp,xN" has to be run from the mov. */
    for (unsigned ahead = 4; word >> 23 == 0x1a5 && ahead <= 16 && !opens; ahead += 4)
        opens = mt_view_u32(code, address + ahead) == (0xcb2063ff | mt_bits(word, 4, 0) << 16);
    return opens ? MT_PROLOGUE_MAIN : MT_PROLOGUE_NONE;
}

const MtIsa mt_isa_aarch64 = {
    .decode = decode,
    .prologue_at = prologue_at,
    .caller_saved = 0x0007ffff,
    .alignment = 4,
    .sp = SP,
    .ra = LR,
    .fp = { FP, MT_NO_REGISTER },
};
