/* The 32-bit ARM instruction set, from ARMv4 on. */
#include "common/unwind/code/arm-common.h"

enum { PC_OFFSET = 8 };
enum { OP_SUB = 2, OP_ADD = 4, OP_TST = 8, OP_CMN = 11, OP_ORR, OP_MOV, OP_BIC, OP_MVN };

static uint32_t rotated_immediate(uint32_t word)
{
    uint32_t value = mt_bits(word, 7, 0), rotation = 2 * mt_bits(word, 11, 8);
    return value >> rotation | value << (-rotation & 31);
}

static void decode_immediate_operation(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 24, 21), source = mt_bits(word, 19, 16);
    unsigned dst = mt_bits(word, 15, 12);
    uint32_t value = rotated_immediate(word);
    if (op == OP_ADD || op == OP_SUB)
        mt_arm_emit(out, MT_OP_ADD, dst, source, (int32_t)(op == OP_ADD ? value : -value));
    else if (op == OP_MOV || op == OP_MVN)
        mt_arm_emit(out, MT_OP_ADD, dst, MT_REG_ZERO, (int32_t)(op == OP_MOV ? value : ~value));
    else
        mt_arm_emit(out, op == OP_ORR ? MT_OP_OR : MT_OP_UNKNOWN, dst, source, (int32_t)value);
}

static void decode_register_operation(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 24, 21), dst = mt_bits(word, 15, 12), last = mt_bits(word, 3, 0);
    if (op == OP_MOV && !mt_bits(word, 6, 4))
        mt_arm_emit(out, MT_OP_SHIFT, dst, last, (int32_t)mt_bits(word, 11, 7));
    else if ((op == OP_ADD || op == OP_SUB) && !mt_bits(word, 11, 4))
        mt_arm_emit(out, op == OP_ADD ? MT_OP_ADD_REGISTER : MT_OP_SUB_REGISTER, dst,
                    mt_bits(word, 19, 16), (int32_t)last);
    else
        mt_arm_emit(out, MT_OP_UNKNOWN, dst, MT_REG_ZERO, 0);
}

/* The encodings of comparisons that set no flags are used for other things. */
static void decode_miscellaneous(uint32_t word, MtInstruction *out)
{
    unsigned dst = mt_bits(word, 15, 12);
    int32_t wide = (int32_t)(mt_bits(word, 19, 16) << 12 | mt_bits(word, 11, 0));
    if ((word & 0x0ffffff0) == 0x012fff10)
        mt_emit_jump(out, mt_bits(word, 3, 0));
    else if ((word & 0x0ffffff0) == 0x012fff30)
        out->flow = MT_FLOW_CALL;
    else if ((word & 0x0ff000f0) == 0x01200070) /* bkpt */
        out->flow = MT_FLOW_STOP;
    else if (mt_bits(word, 27, 20) == 0x30) /* movw */
        mt_emit_constant(out, dst, wide);
    else if (mt_bits(word, 27, 20) == 0x34) /* movt */
        mt_emit(out, MT_OP_SET_HIGH, dst, dst, wide);
    else if (!mt_bits(word, 25, 25)) /* 16-bit multiplies, and the likes of clz */
        mt_emit_unknown(out, mt_bits(word, 7, 7) ? mt_bits(word, 19, 16) : dst);
}

static void decode_transfer(uint32_t word, bool is_extra, MtInstruction *out)
{
    bool is_pair = is_extra && !mt_bits(word, 20, 20) && mt_bits(word, 6, 6);
    bool is_constant = is_extra ? mt_bits(word, 22, 22) : !mt_bits(word, 25, 25);
    int32_t offset = (int32_t)(is_extra ? mt_bits(word, 11, 8) << 4 | mt_bits(word, 3, 0)
                                        : mt_bits(word, 11, 0));
    MtArmTransfer transfer = {
        .first = mt_bits(word, 15, 12),
        .second = is_pair ? mt_bits(word, 15, 12) | 1 : MT_NO_REGISTER,
        .base = mt_bits(word, 19, 16),
        .loads = is_pair ? !mt_bits(word, 5, 5) : mt_bits(word, 20, 20),
        .is_exact = is_constant && (is_extra ? is_pair : !mt_bits(word, 22, 22)),
        .has_constant_offset = is_constant,
        .offset_first = mt_bits(word, 24, 24),
        .writes_back = !mt_bits(word, 24, 24) || mt_bits(word, 21, 21),
        .offset = mt_bits(word, 23, 23) ? offset : -offset,
    };
    mt_arm_transfer(out, &transfer, PC_OFFSET);
}

static void decode_data_processing(uint32_t word, MtInstruction *out)
{
    unsigned op = mt_bits(word, 24, 21);
    bool is_immediate = mt_bits(word, 25, 25);
    if (!is_immediate && mt_bits(word, 7, 4) == 9) { /* Multiplies, swp, ldrex and strex. */
        if (!mt_bits(word, 24, 24))
            mt_emit_unknown(out, mt_bits(word, 19, 16));
        if (mt_bits(word, 24, 23))
            mt_emit_unknown(out, mt_bits(word, 15, 12));
    } else if (!is_immediate && (word & 0x90) == 0x90) {
        decode_transfer(word, true, out);
    } else if (op >= OP_TST && op <= OP_CMN) {
        if (!mt_bits(word, 20, 20))
            decode_miscellaneous(word, out);
    } else if (is_immediate) {
        decode_immediate_operation(word, out);
    } else {
        decode_register_operation(word, out);
    }
}

static void decode_word(uint32_t word, MtInstruction *out)
{
    int32_t distance = mt_sign_extend(word << 2, 26) + PC_OFFSET;
    unsigned group = mt_bits(word, 27, 25);
    if (word >> 28 == 15) {
        if (group == 5) /* blx */
            mt_emit_branch(out, MT_FLOW_CALL, distance);
        else if (mt_bits(word, 27, 24) == 15)
            out->flow = MT_FLOW_STOP;
        return;
    }
    out->condition = word >> 28;
    if (group <= 1)
        decode_data_processing(word, out);
    else if ((word & 0xfff000f0) == 0xe7f000f0) /* udf */
        out->flow = MT_FLOW_STOP;
    else if (group == 3 && mt_bits(word, 4, 4)) /* Media; its divides and multiplies differ. */
        mt_emit_unknown(out,
                        mt_bits(word, 24, 23) == 2 ? mt_bits(word, 19, 16) : mt_bits(word, 15, 12));
    else if (group <= 3)
        decode_transfer(word, false, out);
    else if (group == 4)
        mt_arm_transfer_multiple(out, word);
    else if (group == 5)
        mt_emit_branch(out, mt_bits(word, 24, 24) ? MT_FLOW_CALL : MT_FLOW_BRANCH, distance);
    else
        mt_arm_coprocessor(out, word, PC_OFFSET);
}

static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    (void)arch;
    uint32_t word = mt_view_u32(code, out->address);
    if ((word & 0x0fffffff) == 0x01a0e00f) { /* "mov lr,pc" makes a call of the jump after it. */
        decode_word(mt_view_u32(code, out->address + 4), out);
        bool is_call = out->flow != MT_FLOW_NEXT;
        out->op_count = 0;
        out->target = 0;
        out->flow = is_call ? MT_FLOW_CALL : MT_FLOW_NEXT;
        out->size = is_call ? 8 : 4;
        mt_emit_unknown(out, MT_ARM_LR);
        return;
    }
    decode_word(word, out);
}

static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address);
    if (word >> 16 == 0xe92d) /* push */
        return word >> MT_ARM_LR & 1                    ? MT_PROLOGUE_MAIN
               : mt_arm_pushes_arguments(word & 0xffff) ? MT_PROLOGUE_LEAD
               : word & 0x0ff0                          ? MT_PROLOGUE_MAIN
                                                        : MT_PROLOGUE_NONE;
    if (word >> 16 == 0xe52d) /* str rN,[sp,#-x]! */
        return mt_bits(word, 15, 12) >= 4 ? MT_PROLOGUE_MAIN : MT_PROLOGUE_LEAD;
    if ((word & 0xffff00f0) == 0xe16d00f0) /* strd */
        return MT_PROLOGUE_MAIN;
    return word - 0xe24dd004 <= 12 ? MT_PROLOGUE_LEAD : MT_PROLOGUE_NONE; /* sub sp,sp,#4..16 */
}

const MtIsa mt_isa_arm = {
    MT_ARM_REGISTERS, .decode = decode,   .prologue_at = prologue_at,
    .alignment = 4,   .frame_pointer = 0,
};
