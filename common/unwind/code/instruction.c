#include "common/unwind/code/instruction.h"

/* Position-independent MIPS code has no tail calls, so calling this would cost another frame. */
static inline __attribute__((always_inline)) void add_op(MtInstruction *out, MtOp op)
{
    if (out->op_count < MT_MAX_OPS)
        out->ops[out->op_count++] = op;
    else
        out->flow = MT_FLOW_STOP;
}

void mt_emit(MtInstruction *out, MtOpKind kind, unsigned dst, unsigned src, int32_t operand)
{
    add_op(out, (MtOp){ kind, (uint8_t)dst, (uint8_t)src, operand });
}

void mt_emit_unknown(MtInstruction *out, unsigned dst)
{
    add_op(out, (MtOp){ MT_OP_UNKNOWN, (uint8_t)dst, MT_REG_ZERO, 0 });
}

void mt_emit_branch(MtInstruction *out, MtFlow flow, int32_t distance)
{
    out->flow = flow;
    out->target = mt_address_add(out->address, distance);
}

bool mt_instruction_has(const MtInstruction *instruction, MtOpKind kind, unsigned dst)
{
    for (const MtOp *op = instruction->ops; op < instruction->ops + instruction->op_count; op++) {
        if (op->kind == kind && op->dst == dst)
            return true;
    }
    return false;
}
