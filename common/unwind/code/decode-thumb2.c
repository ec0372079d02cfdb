/* Thumb's 32-bit instructions. */
#include "common/unwind/code/decode-thumb.h"

enum { OP_ORR = 2, OP_ORN = 3, OP_ADD = 8, OP_SUB = 13 };

static uint32_t immediate_12(uint32_t word)
{
    return mt_bits(word, 26, 26) << 11 | mt_bits(word, 14, 12) << 8 | mt_bits(word, 7, 0);
}

static uint32_t modified_immediate(uint32_t word)
{
    static const uint32_t repeats[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
    uint32_t field = immediate_12(word);
    if (field < 0x400)
        return (field & 0xff) * repeats[field >> 8];
    return (0x80 | (field & 0x7f)) << (32 - (field >> 7));
}

static void decode_modified_immediate(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 24, 21), source = mt_bits(word, 19, 16), dst = mt_bits(word, 11, 8);
    uint32_t value = modified_immediate(word);
    if (op == OP_ADD || op == OP_SUB)
        mt_emit(out, MT_OP_ADD, dst, source, (int32_t)(op == OP_ADD ? value : -value));
    else if (op == OP_ORR || op == OP_ORN) /* With pc as the source, they are mov and mvn. */
        mt_emit(out, MT_OP_OR, dst, source == MT_ARM_PC ? MT_REG_ZERO : source,
                (int32_t)(op == OP_ORR ? value : ~value));
    else
        mt_emit_unknown(out, dst);
}

static void decode_plain_immediate(uint32_t word, MtInstruction *out)
{
    enum { ADDW = 0, MOVW = 4, SUBW = 10, MOVT = 12 };
    unsigned op = mt_bits(word, 24, 20), source = mt_bits(word, 19, 16), dst = mt_bits(word, 11, 8);
    int32_t value = (int32_t)immediate_12(word), wide = (int32_t)source << 12 | value;
    if (op == ADDW || op == SUBW)
        mt_emit(out, MT_OP_ADD, dst, source, op == ADDW ? value : -value);
    else if (op == MOVW)
        mt_emit_constant(out, dst, wide);
    else
        mt_emit(out, op == MOVT ? MT_OP_SET_HIGH : MT_OP_UNKNOWN, dst, dst, wide);
}

static void decode_shifted_register(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 24, 21), source = mt_bits(word, 19, 16), dst = mt_bits(word, 11, 8);
    int32_t last = (int32_t)mt_bits(word, 3, 0);
    int32_t shift = (int32_t)(mt_bits(word, 14, 12) << 2 | mt_bits(word, 7, 6));
    bool is_left = !mt_bits(word, 5, 4);
    if (op == OP_ORR && source == MT_ARM_PC && is_left)
        mt_emit(out, MT_OP_SHIFT, dst, (unsigned)last, shift);
    else if ((op == OP_ADD || op == OP_SUB) && is_left && !shift)
        mt_emit(out, op == OP_ADD ? MT_OP_ADD_REGISTER : MT_OP_SUB_REGISTER, dst, source, last);
    else
        mt_emit_unknown(out, dst);
}

static void decode_branch(uint32_t word, MtInstruction *out)
{
    uint32_t sign = mt_bits(word, 26, 26), j1 = mt_bits(word, 13, 13), j2 = mt_bits(word, 11, 11);
    uint32_t low = mt_bits(word, 10, 0) << 1;
    if (word & 0x5000) { /* b, bl, blx */
        uint32_t high = sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22;
        int32_t distance = mt_sign_extend(high | mt_bits(word, 25, 16) << 12 | low, 25);
        mt_emit_branch(out, word & 0x4000 ? MT_FLOW_CALL : MT_FLOW_BRANCH,
                       distance + (word & 0x1000 ? 4 : mt_thumb_pc_offset(out)));
    } else if (mt_bits(word, 25, 22) < MT_ALWAYS) {
        uint32_t high = sign << 20 | j2 << 19 | j1 << 18;
        out->condition = mt_bits(word, 25, 22);
        mt_emit_branch(out, MT_FLOW_BRANCH,
                       4 + mt_sign_extend(high | mt_bits(word, 21, 16) << 12 | low, 21));
    } else if (sign) { /* udf */
        out->flow = MT_FLOW_STOP;
    }
}

static void decode_pair(uint32_t word, MtInstruction *out)
{
    if (!mt_bits(word, 24, 24) && !mt_bits(word, 21, 21)) { /* tbb, tbh, ldrex, strex */
        if ((word & 0xfff0ffe0) == 0xe8d0f000)
            out->flow = MT_FLOW_JUMP;
        else if (mt_bits(word, 20, 20))
            mt_emit_unknown(out, mt_bits(word, 15, 12));
        return;
    }
    MtArmTransfer transfer = {
        .first = mt_bits(word, 15, 12),
        .second = mt_bits(word, 11, 8),
        .base = mt_bits(word, 19, 16),
        .loads = mt_bits(word, 20, 20),
        .is_exact = true,
        .has_constant_offset = true,
        .offset_first = mt_bits(word, 24, 24),
        .writes_back = mt_bits(word, 21, 21),
        .offset = (int32_t)mt_bits(word, 7, 0) * (mt_bits(word, 23, 23) ? 4 : -4),
    };
    mt_arm_transfer(out, &transfer, mt_thumb_pc_offset(out));
}

static void decode_single(uint32_t word, MtInstruction *out)
{
    bool is_word = mt_bits(word, 22, 21) == 2, loads = mt_bits(word, 20, 20);
    bool is_long = mt_bits(word, 23, 23) || mt_bits(word, 19, 16) == MT_ARM_PC;
    bool is_constant = is_long || mt_bits(word, 11, 11);
    bool is_up = is_long ? mt_bits(word, 23, 23) : mt_bits(word, 9, 9);
    int32_t offset = (int32_t)(is_long ? mt_bits(word, 11, 0) : mt_bits(word, 7, 0));
    if ((mt_bits(word, 24, 24) && !loads) || (!is_word && mt_bits(word, 15, 12) == MT_ARM_PC))
        return; /* Vector transfers, and prefetches. */
    MtArmTransfer transfer = {
        .first = mt_bits(word, 15, 12),
        .second = MT_NO_REGISTER,
        .base = mt_bits(word, 19, 16),
        .loads = loads,
        .is_exact = is_word && is_constant,
        .has_constant_offset = is_constant,
        .offset_first = is_long || mt_bits(word, 10, 10),
        .writes_back = !is_long && is_constant && mt_bits(word, 8, 8),
        .offset = is_up ? offset : -offset,
    };
    mt_arm_transfer(out, &transfer, mt_thumb_pc_offset(out));
}

void mt_thumb2_decode(uint32_t word, MtInstruction *out)
{
    unsigned group = mt_bits(word, 28, 25);
    /* An operation whose destination reads as pc is a comparison. */
    bool has_result = mt_bits(word, 11, 8) != MT_ARM_PC;
    if (word >> 16 == 0xffff) {
        out->flow = MT_FLOW_STOP; /* The top of a negative literal. */
    } else if (group == 4) {
        if (mt_bits(word, 22, 22))
            decode_pair(word, out);
        else
            mt_arm_transfer_multiple(out, word);
    } else if (group == 6 || group == 7 || group >= 14) {
        mt_arm_coprocessor(out, word, mt_thumb_pc_offset(out));
    } else if (group == 12) {
        decode_single(word, out);
    } else if (group >= 8 && group < 12 && mt_bits(word, 15, 15)) {
        decode_branch(word, out);
    } else if (!has_result) {
        return;
    } else if (group == 5) {
        decode_shifted_register(word, out);
    } else if (group == 13) { /* Shifts by a register, and multiplies. */
        mt_emit_unknown(out, mt_bits(word, 11, 8));
        if (mt_bits(word, 24, 23) == 3 && mt_bits(word, 15, 12) != MT_ARM_PC)
            mt_emit_unknown(out, mt_bits(word, 15, 12));
    } else if (mt_bits(word, 25, 25)) {
        decode_plain_immediate(word, out);
    } else {
        decode_modified_immediate(word, out);
    }
}
