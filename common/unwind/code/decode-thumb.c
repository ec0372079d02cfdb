/* Thumb's 16-bit instructions. */
#include "common/unwind/code/decode-thumb.h"

enum { FIRST_WIDE_HALFWORD = 0xe800, MAX_BOUNDARY_LOOKBACK = 64 };

static void decode_add_subtract(uint32_t half, MtInstruction *out)
{
    unsigned dst = mt_bits(half, 2, 0), source = mt_bits(half, 5, 3);
    int32_t operand = (int32_t)mt_bits(half, 8, 6);
    bool subtracts = mt_bits(half, 9, 9);
    if (mt_bits(half, 10, 10))
        mt_emit(out, MT_OP_ADD, dst, source, subtracts ? -operand : operand);
    else
        mt_emit(out, subtracts ? MT_OP_SUB_REGISTER : MT_OP_ADD_REGISTER, dst, source, operand);
}

static void decode_register_operation(uint32_t half, MtInstruction *out)
{
    enum { TST = 8, NEG, CMP, CMN, ADD_HIGH = 16, CMP_HIGH = 20, MOV_HIGH = 24, BX = 28, BLX = 30 };
    unsigned op = mt_bits(half, 10, 6), source = mt_bits(half, 6, 3);
    unsigned dst = mt_bits(half, 7, 7) << 3 | mt_bits(half, 2, 0);
    if (op >= BLX)
        out->flow = MT_FLOW_CALL;
    else if (op >= BX)
        mt_emit_jump(out, source);
    else if (op >= MOV_HIGH)
        mt_arm_emit(out, MT_OP_ADD, dst, source, 0);
    else if (op >= ADD_HIGH && op < CMP_HIGH)
        mt_arm_emit(out, MT_OP_ADD_REGISTER, dst, dst, (int32_t)source);
    else if (op == NEG)
        mt_emit(out, MT_OP_SUB_REGISTER, dst & 7, MT_REG_ZERO, (int32_t)(source & 7));
    else if (op < TST || (op > CMN && op < ADD_HIGH))
        mt_emit_unknown(out, dst & 7);
}

static void decode_miscellaneous(uint32_t half, MtInstruction *out)
{
    int32_t bytes = 4 * (int32_t)mt_bits(half, 6, 0);
    uint32_t list = mt_bits(half, 7, 0), extra = mt_bits(half, 8, 8);
    switch (mt_bits(half, 11, 8)) {
    case 0x0:
        mt_emit(out, MT_OP_ADD, MT_ARM_SP, MT_ARM_SP, mt_bits(half, 7, 7) ? -bytes : bytes);
        break;
    case 0x1: /* cbz, cbnz */
    case 0x3:
    case 0x9:
    case 0xb:
        mt_emit_branch(out, MT_FLOW_FORK,
                       (int32_t)(4 + (mt_bits(half, 9, 9) << 6 | mt_bits(half, 7, 3) << 1)));
        break;
    case 0x2: /* Extensions and byte swaps. */
    case 0xa:
        mt_emit_unknown(out, mt_bits(half, 2, 0));
        break;
    case 0x4 ... 0x5:
        mt_arm_transfer_multiple(out, 0xe92d0000 | extra << MT_ARM_LR | list);
        break;
    case 0xc ... 0xd:
        mt_arm_transfer_multiple(out, 0xe8bd0000 | extra << MT_ARM_PC | list);
        break;
    case 0xf:
        out->it_state = mt_bits(half, 3, 0) ? list : 0;
        break;
    default:
        out->flow = MT_FLOW_STOP;
    }
}

static void decode_narrow(uint32_t half, MtInstruction *out)
{
    unsigned low = mt_bits(half, 2, 0), middle = mt_bits(half, 5, 3), high = mt_bits(half, 10, 8);
    int32_t small = (int32_t)mt_bits(half, 10, 6), byte = (int32_t)mt_bits(half, 7, 0);
    MtOpKind access = mt_bits(half, 11, 11) ? MT_OP_LOAD : MT_OP_STORE;
    switch (half >> 11) {
    case 0x00:
        return mt_emit(out, MT_OP_SHIFT, low, middle, small);
    case 0x01 ... 0x02: /* Right shifts, then loads of less than a word or by a register. */
    case 0x0b:
    case 0x0f:
    case 0x11:
        return mt_emit_unknown(out, low);
    case 0x03:
        return decode_add_subtract(half, out);
    case 0x04:
        return mt_emit_constant(out, high, byte);
    case 0x06 ... 0x07:
        return mt_emit(out, MT_OP_ADD, high, high, mt_bits(half, 11, 11) ? -byte : byte);
    case 0x08:
        return decode_register_operation(half, out);
    case 0x09:
        return mt_emit(out, MT_OP_LITERAL, high, 1, mt_thumb_pc_offset(out) + 4 * byte);
    case 0x0c ... 0x0d:
        return mt_emit(out, access, low, middle, 4 * small);
    case 0x12 ... 0x13:
        return mt_emit(out, access, high, MT_ARM_SP, 4 * byte);
    case 0x14: /* adr */
        return mt_emit_unknown(out, high);
    case 0x15:
        return mt_emit(out, MT_OP_ADD, high, MT_ARM_SP, 4 * byte);
    case 0x16 ... 0x17:
        return decode_miscellaneous(half, out);
    case 0x18 ... 0x19: /* stmia, ldmia */
        mt_arm_transfer_multiple(out, 0xe8800000 | (half & 0x800) << 9 | high << 16 | byte);
        return mt_emit_unknown(out, high);
    case 0x1a ... 0x1b:
        out->condition = mt_bits(half, 11, 8) < MT_ALWAYS ? mt_bits(half, 11, 8) : MT_ALWAYS;
        if (half >> 8 != 0xdf) /* svc goes on, and udf stops. */
            mt_emit_branch(out, half >> 8 == 0xde ? MT_FLOW_STOP : MT_FLOW_BRANCH,
                           4 + mt_sign_extend(half << 1, 9));
        return;
    case 0x1c:
        return mt_emit_branch(out, MT_FLOW_BRANCH, 4 + mt_sign_extend(half << 1, 12));
    default:
        return;
    }
}

/* libgcc's helpers for a Thumb-1 switch start "push {r1} or {r0,r1}; mov r1,lr". The table
 * follows the call. */
static bool is_switch_helper(const MtView *code, MtAddress address)
{
    return (mt_view_u32(code, address) | 1) == 0x4671b403;
}

static void decode(const MtArch *arch, const MtView *code, MtInstruction *out)
{
    (void)arch;
    uint32_t half = mt_view_u16(code, out->address);
    if (half >= FIRST_WIDE_HALFWORD) {
        out->size = 4;
        mt_thumb2_decode(half << 16 | mt_view_u16(code, out->address + 2), out);
    } else if (half) {
        decode_narrow(half, out);
    } else {
        out->flow = MT_FLOW_STOP; /* "movs r0,r0" is half of a small literal. */
    }
    if (out->flow != MT_FLOW_CALL)
        return;

    MtAddress next = out->address + out->size;
    uint32_t following = mt_view_u16(code, next);
    if (out->target && is_switch_helper(code, out->target))
        out->flow = MT_FLOW_JUMP;
    else if (next & 2 && (following == 0xbf00 || following == 0x46c0)) /* nop */
        out->flow = MT_FLOW_LAST_CALL;
}

static MtPrologue prologue_at(const MtView *code, MtAddress address)
{
    uint32_t half = mt_view_u16(code, address);
    if (half >> 8 == 0xb5) /* push {...,lr} */
        return MT_PROLOGUE_MAIN;
    if (half >> 8 == 0xb4)
        return mt_arm_pushes_arguments(half & 0xff) ? MT_PROLOGUE_LEAD : MT_PROLOGUE_NONE;
    if (half - 0xb081 < 4) /* sub sp,#4..16 */
        return MT_PROLOGUE_LEAD;
    if (half != 0xe92d && half != 0xe96d && half != 0xf84d)
        return MT_PROLOGUE_NONE;

    uint32_t second = mt_view_u16(code, address + 2);
    if (half == 0xf84d) /* str rN,[sp,#-x]! */
        return mt_bits(second, 11, 8) == 0xd && second >> 12 >= 4 ? MT_PROLOGUE_MAIN
                                                                  : MT_PROLOGUE_NONE;
    return MT_PROLOGUE_MAIN; /* push.w, strd */
}

/* Whatever precedes a run of halfwords that could each open a wide instruction, an instruction
 * ends there. So they pair up from the run's start. */
static bool is_boundary(const MtView *code, MtAddress address)
{
    unsigned run = 0;
    while (run < MAX_BOUNDARY_LOOKBACK &&
           mt_view_u16(code, address - 2 * (run + 1)) >= FIRST_WIDE_HALFWORD)
        run++;
    /* Negative literals end in halfwords that hardly any instruction opens with. */
    return run % 2 == 0 || (address % 4 == 0 && mt_view_u16(code, address - 2) >= 0xfff0);
}

const MtIsa mt_isa_thumb = {
    MT_ARM_REGISTERS,           .decode = decode, .prologue_at = prologue_at,
    .is_boundary = is_boundary, .alignment = 2,   .frame_pointer = 1,
};
