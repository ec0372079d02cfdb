#include "common/unwind/code/arm-common.h"

void mt_arm_emit(MtInstruction *out, MtOpKind kind, unsigned dst, unsigned src, int32_t operand)
{
    if (dst == MT_ARM_PC && kind != MT_OP_STORE) {
        dst = MT_REG_TARGET;
        out->flow = kind == MT_OP_LOAD && src == MT_REG_BASE ? MT_FLOW_RETURN : MT_FLOW_JUMP;
    }
    mt_emit(out, kind, dst, src, operand);
}

static void transfer_literal(MtInstruction *out, const MtArmTransfer *transfer, int32_t distance)
{
    bool is_pair = transfer->second != MT_NO_REGISTER;
    mt_arm_emit(out, MT_OP_LITERAL, transfer->first, is_pair ? 2 : 1, distance);
    if (is_pair)
        mt_emit_unknown(out, transfer->second);
}

void mt_arm_transfer(MtInstruction *out, const MtArmTransfer *transfer, int32_t pc_offset)
{
    if (transfer->base == MT_ARM_PC && transfer->loads && transfer->is_exact) {
        transfer_literal(out, transfer, pc_offset + transfer->offset);
        return;
    }
    MtOpKind kind = !transfer->loads     ? MT_OP_STORE
                    : transfer->is_exact ? MT_OP_LOAD
                                         : MT_OP_UNKNOWN;
    int32_t offset = transfer->offset_first ? transfer->offset : 0;
    bool is_pair = transfer->second != MT_NO_REGISTER;
    /* If the first load replaces the base, the second has to come before it. */
    bool swapped = is_pair && transfer->first == transfer->base;
    if (transfer->loads || transfer->is_exact) {
        if (!swapped)
            mt_arm_emit(out, kind, transfer->first, transfer->base, offset);
        if (is_pair)
            mt_arm_emit(out, kind, transfer->second, transfer->base, offset + 4);
        if (swapped)
            mt_arm_emit(out, kind, transfer->first, transfer->base, offset);
    }
    if (transfer->writes_back) {
        mt_arm_emit(out, transfer->has_constant_offset ? MT_OP_ADD : MT_OP_UNKNOWN, transfer->base,
                    transfer->base, transfer->offset);
        if (out->flow == MT_FLOW_JUMP && transfer->base == MT_ARM_SP)
            out->flow = MT_FLOW_RETURN;
    }
}

void mt_arm_transfer_multiple(MtInstruction *out, uint32_t word)
{
    bool before = mt_bits(word, 24, 24), up = mt_bits(word, 23, 23), loads = mt_bits(word, 20, 20);
    unsigned base = mt_bits(word, 19, 16);
    int32_t size = 0;
    for (unsigned reg = 0; reg < 16; reg++)
        size += word >> reg & 1 ? 4 : 0;

    mt_emit(out, MT_OP_ADD, MT_REG_BASE, base, 0);
    int32_t offset = (up ? 0 : -size) + (before == up ? 4 : 0);
    for (unsigned reg = 0; reg < 16; reg++) {
        if (!(word >> reg & 1))
            continue;
        /* An APCS frame keeps the caller's sp three words below where it pointed. */
        if (loads && reg == MT_ARM_SP)
            mt_emit(out, MT_OP_ADD, reg, MT_REG_BASE, offset + 12);
        else
            mt_arm_emit(out, loads ? MT_OP_LOAD : MT_OP_STORE, reg, MT_REG_BASE, offset);
        offset += 4;
    }
    if (mt_bits(word, 21, 21))
        mt_arm_emit(out, MT_OP_ADD, base, MT_REG_BASE, up ? size : -size);
}

void mt_arm_coprocessor(MtInstruction *out, uint32_t word, int32_t pc_offset)
{
    unsigned base = mt_bits(word, 19, 16), reg = mt_bits(word, 15, 12);
    bool loads = mt_bits(word, 20, 20);
    int32_t offset = (int32_t)mt_bits(word, 7, 0) * (mt_bits(word, 23, 23) ? 4 : -4);
    if (mt_bits(word, 25, 25)) { /* mrc, and vmov to one register */
        if (loads && !mt_bits(word, 24, 24) && mt_bits(word, 4, 4) && reg != MT_ARM_PC)
            mt_emit_unknown(out, reg);
    } else if (mt_bits(word, 24, 21) == 2) { /* mrrc, and vmov to two */
        if (loads) {
            mt_emit_unknown(out, reg);
            mt_emit_unknown(out, base);
        }
    } else if (mt_bits(word, 21, 21)) { /* vpush, vpop */
        mt_arm_emit(out, MT_OP_ADD, base, base, offset);
    } else if (loads && base == MT_ARM_PC) { /* vldr */
        mt_emit(out, MT_OP_LITERAL, MT_REG_ZERO, 1 + mt_bits(word, 8, 8), pc_offset + offset);
    }
}
