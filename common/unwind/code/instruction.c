#include "common/unwind/code/instruction.h"

void mt_decode(const MtArch *arch, const MtIsa *isa, const MtImage *code, MtAddress address,
               MtInstruction *out)
{
    out->address = address;
    out->target = 0;
    out->size = isa->alignment;
    out->flow = MT_FLOW_NEXT;
    out->condition = MT_ALWAYS;
    out->it_state = 0;
    out->op_count = 0;
    isa->decode(arch, code, out);
    if (address & (isa->alignment - 1U) || !mt_span_at(&code->span, address, out->size))
        out->flow = MT_FLOW_STOP;
}

void mt_emit(MtInstruction *out, MtOpKind kind, unsigned dst, unsigned src, int32_t operand)
{
    if (out->op_count < MT_MAX_OPS)
        out->ops[out->op_count++] = (MtOp){ kind, (uint8_t)dst, (uint8_t)src, operand };
    else
        out->flow = MT_FLOW_STOP;
}

void mt_emit_unknown(MtInstruction *out, unsigned dst)
{
    mt_emit(out, MT_OP_UNKNOWN, dst, MT_REG_ZERO, 0);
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
