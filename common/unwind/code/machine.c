#include "common/unwind/code/machine.h"

#include <string.h>

static const MtValue unknown;

void mt_machine_start(const MtMachine *machine, MtAddress pc, MtPath *out)
{
    const MtIsa *isa = machine->isa;
    memset(out, 0, sizeof *out);
    out->pc = pc;
    out->assumed = MT_ALWAYS;
    out->registers[MT_REG_ZERO] = mt_value(MT_VALUE_CONSTANT, 0, 0);
    out->registers[isa->sp] = mt_value(MT_VALUE_SUM, MT_BASE_SP, 0);
    out->registers[isa->ra] = mt_value(MT_VALUE_SUM, MT_BASE_RA, 0);
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (isa->fp[i] != MT_NO_REGISTER)
            out->registers[isa->fp[i]] = mt_value(MT_VALUE_SUM, i, 0);
    }
}

static MtValue add(MtValue value, int32_t amount)
{
    if (!amount)
        return value;
    if (value.kind == MT_VALUE_CONSTANT || value.kind == MT_VALUE_SUM)
        return mt_value(value.kind, value.base, (int32_t)((uint32_t)value.offset + amount));
    return unknown;
}

static MtValue load(const MtPath *path, MtValue address)
{
    if (address.kind != MT_VALUE_SUM || address.base == MT_BASE_RA)
        return unknown;
    for (unsigned i = 0; i < MT_BASES; i++) {
        if (mt_value_equal(path->saves[i].address, address))
            return path->saves[i].content;
    }
    return mt_value(MT_VALUE_LOADED, address.base, address.offset);
}

static MtValue compute_constant(const MtOp *op, MtValue source)
{
    uint32_t value = (uint32_t)source.offset, operand = (uint32_t)op->operand;
    if (source.kind != MT_VALUE_CONSTANT)
        return op->kind == MT_OP_SET_HIGH || operand ? unknown : source;
    if (op->kind == MT_OP_OR)
        value |= operand;
    else if (op->kind == MT_OP_SHIFT)
        value <<= operand & 31;
    else
        value = (value & 0xffff) | operand << 16;
    return mt_value(MT_VALUE_CONSTANT, 0, (int32_t)value);
}

static MtValue compute_sum(const MtOp *op, const MtPath *path)
{
    MtValue left = path->registers[op->src], right = path->registers[op->operand];
    bool subtracts = op->kind == MT_OP_SUB_REGISTER;
    if (right.kind == MT_VALUE_CONSTANT)
        return add(left, subtracts ? -right.offset : right.offset);
    if (left.kind == MT_VALUE_CONSTANT && !subtracts)
        return add(right, left.offset);
    return unknown;
}

static MtValue compute(const MtMachine *machine, const MtInstruction *instruction, const MtOp *op,
                       const MtPath *path)
{
    MtValue source = path->registers[op->src];
    MtAddress literal = mt_address_add(instruction->address, op->operand);
    switch (op->kind) {
    case MT_OP_ADD:
        return add(source, op->operand);
    case MT_OP_OR:
    case MT_OP_SHIFT:
    case MT_OP_SET_HIGH:
        return compute_constant(op, source);
    case MT_OP_ADD_REGISTER:
    case MT_OP_SUB_REGISTER:
        return compute_sum(op, path);
    case MT_OP_LOAD:
        return load(path, add(source, op->operand));
    case MT_OP_READ_PC: /* It can be a real call, if the callee comes next. */
        return mt_value(MT_VALUE_SPENT, 0, 0);
    case MT_OP_LITERAL:
        return mt_value(MT_VALUE_CONSTANT, 0, (int32_t)mt_view_u32(&machine->code, literal));
    default:
        return unknown;
    }
}

static bool is_popped(MtValue address, MtValue sp)
{
    return sp.kind == MT_VALUE_SUM && sp.base == address.base && address.offset < sp.offset;
}

/* Notes a store that a later load has to see through. It goes by the value, since Thumb-1 saves
 * r11 by way of another register. */
static void store(const MtIsa *isa, const MtOp *op, MtValue sp_before, MtPath *path)
{
    MtValue content = path->registers[op->dst];
    MtValue address = add(path->registers[op->src], op->operand);
    unsigned base = content.base;
    /* The target of a tail call saves what its caller has just restored. */
    if (content.kind == MT_VALUE_LOADED && (op->dst == isa->fp[0] || op->dst == isa->fp[1]))
        base = op->dst == isa->fp[1];
    else if (base == MT_BASE_SP || !mt_value_is_initial(content, base))
        return;

    MtSave *save = &path->saves[base];
    bool on_stack = address.kind == MT_VALUE_SUM && address.base == sp_before.base;
    if (on_stack && (save->address.kind == MT_VALUE_UNKNOWN || path->popped >> base & 1)) {
        *save = (MtSave){ address, content };
        path->popped &= ~(1U << base);
    }
}

bool mt_machine_execute(const MtMachine *machine, const MtInstruction *instruction, MtPath *path)
{
    const MtIsa *isa = machine->isa;
    MtValue sp_before = path->registers[isa->sp];
    bool stores_ra = false;
    path->registers[MT_REG_TARGET] = unknown;
    for (const MtOp *op = instruction->ops; op < instruction->ops + instruction->op_count; op++) {
        if (op->kind == MT_OP_STORE) {
            stores_ra |= op->dst == isa->ra;
            if (op->dst == isa->ra && path->registers[isa->ra].kind == MT_VALUE_SPENT)
                return false;
            store(isa, op, sp_before, path);
        } else if (op->dst != MT_REG_ZERO) {
            path->sp_from_fp |= op->dst == isa->sp && op->src == isa->fp[isa->frame_pointer];
            path->registers[op->dst] = compute(machine, instruction, op, path);
        }
    }
    MtValue sp = path->registers[isa->sp];
    if (mt_value_equal(sp_before, sp))
        return true;
    for (unsigned i = 0; i < MT_BASES; i++)
        path->popped |= is_popped(path->saves[i].address, sp) << i;
    return !(stores_ra && path->called);
}

void mt_machine_return_from_call(const MtMachine *machine, MtPath *path)
{
    const MtIsa *isa = machine->isa;
    for (unsigned reg = 0; reg < 32; reg++) {
        if (isa->caller_saved >> reg & 1)
            path->registers[reg] = unknown;
    }
    path->registers[isa->ra] = mt_value(MT_VALUE_SPENT, 0, 0);
    path->called = true;
}
