#include "common/unwind/code/prologue.h"

#include "common/unwind/code/epilogue.h"

enum { MAX_SKIM_STEPS = 256, MAX_PROLOGUE_GAP_BYTES = 40, MAX_PROLOGUE_PARTS = 8 };

/* A large frame's size can be loaded into a register some way before the prologue. */
static void preload_constants(MtWalk *walk, MtAddress start)
{
    const MtMachine *machine = &walk->machine;
    MtPath *path = &walk->path;
    for (MtAddress pc = start - MAX_PROLOGUE_GAP_BYTES; pc < start; pc += walk->instruction.size) {
        const MtInstruction *instruction = mt_walk_decode(walk, pc);
        const MtOp *op = instruction->ops;
        if (instruction->op_count == 1 && op->kind != MT_OP_STORE && op->dst < 32 &&
            machine->isa->caller_saved >> op->dst & 1) {
            mt_machine_execute(machine, instruction, path);
            if (path->registers[op->dst].kind != MT_VALUE_CONSTANT)
                path->registers[op->dst] = (MtValue){ 0 };
        }
    }
}

static void start_at(MtWalk *walk, MtAddress start, uint32_t max_steps, MtFlood *out)
{
    *out = (MtFlood){ .start = start };
    mt_walk_start(walk, start, max_steps);
    preload_constants(walk, start);
}

static void take_snapshot(const MtWalk *walk, MtSnapshot *out)
{
    const MtIsa *isa = walk->machine.isa;
    const MtPath *path = &walk->path;
    out->pc = path->pc;
    out->sp = path->registers[isa->sp];
    out->fp = path->registers[isa->fp[isa->frame_pointer]];
    for (unsigned i = 0; i < MT_BASES; i++)
        out->slots[i] = mt_path_has_saved(path, i) ? path->saves[i].address : (MtValue){ 0 };
}

static void keep_nearest(const MtWalk *walk, MtAddress site, MtSnapshot *kept)
{
    /* Distances to later points wrap round, and so count as greater. */
    if (!kept->pc || site - walk->path.pc < site - kept->pc)
        take_snapshot(walk, kept);
}

static void note_call(MtWalk *walk, MtAddress site, MtFlood *out)
{
    const MtPath *path = &walk->path;
    if (!mt_path_has_saved(path, MT_BASE_RA)) {
        mt_walk_end_path(walk);
        return;
    }
    out->needs_fp |= path->registers[walk->machine.isa->sp].kind != MT_VALUE_SUM;
    keep_nearest(walk, site, &out->typical);
}

/* Returns whether the path leaves with its saved return address, and the CFA if so. */
static bool undoes_prologue(const MtWalk *walk, int32_t *cfa_offset)
{
    const MtPath *path = &walk->path;
    const MtIsa *isa = walk->machine.isa;
    MtValue sp = path->registers[isa->sp];
    if (!mt_value_is_sum_of(sp, MT_BASE_SP) || !mt_path_has_saved(path, MT_BASE_RA))
        return false;
    *cfa_offset = sp.offset;
    bool has_ra = mt_value_is_initial(path->registers[MT_REG_TARGET], MT_BASE_RA) ||
                  (walk->instruction.flow != MT_FLOW_RETURN &&
                   mt_value_is_initial(path->registers[isa->ra], MT_BASE_RA));
    return has_ra && sp.offset > path->saves[MT_BASE_RA].address.offset;
}

static void note_branch(MtWalk *walk, MtEvent event, MtAddress site, MtFlood *out)
{
    const MtMachine *machine = &walk->machine;
    const MtPath *path = &walk->path;
    MtValue sp = path->registers[machine->isa->sp];
    int32_t cfa_offset;
    if (undoes_prologue(walk, &cfa_offset)) {
        bool is_good = (uint32_t)cfa_offset <= machine->isa->max_lead_bytes;
        if (is_good && !out->has_good_exit)
            out->cfa_offset = cfa_offset;
        out->has_good_exit |= is_good;
        out->has_bad_exit |= !is_good;
        out->needs_fp |= is_good && path->sp_from_fp;
        mt_walk_end_path(walk);
    } else if (walk->instruction.flow == MT_FLOW_RETURN ||
               mt_epilogue_popped_address(walk, event).kind == MT_VALUE_LOADED) {
        /* A Thumb system call borrows the frame pointer. An exit through it then says nothing. */
        out->has_bad_exit |=
            !(machine->isa->frame_pointer && path->sp_from_fp && sp.kind == MT_VALUE_UNKNOWN);
        mt_walk_end_path(walk);
    } else if (event == MT_EVENT_JUMP && mt_path_has_saved(path, MT_BASE_RA) &&
               !mt_value_is_initial(sp, MT_BASE_SP)) {
        keep_nearest(walk, site, &out->table);
    }
}

void mt_prologue_flood(MtWalk *walk, MtAddress start, MtAddress site, bool interrupted,
                       uint32_t max_steps, MtFlood *out)
{
    start_at(walk, start, max_steps, out);
    if (interrupted)
        walk->watched = site;
    bool is_first = true;
    for (MtEvent event; (event = mt_walk_next(walk)) != MT_EVENT_DONE;) {
        bool returns_to_site = event == MT_EVENT_CALL && !interrupted && walk->path.pc == site &&
                               mt_path_has_saved(&walk->path, MT_BASE_RA);
        if (event == MT_EVENT_WATCHED || (returns_to_site && !out->site.pc))
            take_snapshot(walk, &out->site);
        /* The head of a PLT saves the return address and jumps, but with no test before it. */
        bool may_be_plt = is_first && interrupted && walk->instruction.condition == MT_ALWAYS;
        is_first &= event == MT_EVENT_WATCHED;
        if (event == MT_EVENT_CALL)
            note_call(walk, site, out);
        else if (event != MT_EVENT_WATCHED)
            note_branch(walk, event, site, out);
        if (may_be_plt)
            out->table.pc = 0;
    }
}

void mt_prologue_skim(MtWalk *walk, MtAddress start, MtAddress site, MtFlood *out)
{
    const MtMachine *machine = &walk->machine;
    MtPath *path = &walk->path;
    *out = (MtFlood){ .start = start };
    mt_machine_start(machine, start, path);
    preload_constants(walk, start);
    for (unsigned steps = 0; steps < MAX_SKIM_STEPS && path->pc < site; steps++) {
        const MtInstruction *instruction = mt_walk_decode(walk, path->pc);
        MtValue sp = path->registers[machine->isa->sp];
        path->pc += instruction->size;
        if (instruction->condition == MT_ALWAYS)
            mt_machine_execute(machine, instruction, path);
        if (!mt_path_has_saved(path, MT_BASE_RA))
            continue;
        MtValue next_sp = path->registers[machine->isa->sp];
        bool pops_record = mt_instruction_has(instruction, MT_OP_LOAD, machine->isa->ra) &&
                           mt_instruction_has(instruction, MT_OP_LOAD, machine->isa->fp[0]);
        if (pops_record || (next_sp.kind == MT_VALUE_SUM && next_sp.offset > sp.offset))
            return;
        take_snapshot(walk, &out->typical);
        bool jumps = instruction->flow == MT_FLOW_BRANCH || instruction->flow == MT_FLOW_JUMP;
        if (mt_instruction_is_call(instruction) || (jumps && instruction->condition == MT_ALWAYS))
            return;
    }
}

static bool runs_into(MtWalk *walk, MtAddress from, MtAddress to)
{
    while (from < to) {
        const MtInstruction *instruction = mt_walk_decode(walk, from);
        bool may_call = mt_instruction_has(instruction, MT_OP_READ_PC, walk->machine.isa->ra);
        if (instruction->flow != MT_FLOW_NEXT || may_call)
            return false;
        from += instruction->size;
    }
    return from == to;
}

MtAddress mt_prologue_extend(MtWalk *walk, MtAddress start)
{
    const MtIsa *isa = walk->machine.isa;
    const MtView *code = &walk->machine.code;
    for (unsigned parts = 0; parts < MAX_PROLOGUE_PARTS; parts++) {
        MtAddress earliest = start;
        for (unsigned back = isa->alignment; back <= MAX_PROLOGUE_GAP_BYTES;
             back += isa->alignment) {
            if (isa->prologue_at(code, start - back) != MT_PROLOGUE_NONE &&
                (!isa->is_boundary || isa->is_boundary(code, start - back)) &&
                runs_into(walk, start - back, start))
                earliest = start - back;
        }
        if (earliest == start)
            break;
        start = earliest;
    }
    return start;
}

void mt_prologue_make_rule(const MtMachine *machine, const MtFlood *flood,
                           const MtSnapshot *snapshot, bool from_fp, MtRule *out)
{
    MtValue base = from_fp ? snapshot->fp : snapshot->sp;
    *out = (MtRule){ .kind = MT_RULE_NONE };
    if (!snapshot->pc || !mt_value_is_sum_of(base, MT_BASE_SP))
        return;

    int32_t origin = flood->cfa_offset - mt_arch_slot_skew(machine->arch);
    out->source = MT_SOURCE_CODE;
    out->base = from_fp ? machine->isa->frame_pointer : MT_BASE_SP;
    out->cfa_offset = flood->cfa_offset - base.offset;
    if (snapshot->slots[MT_BASE_RA].kind == MT_VALUE_SUM) {
        out->kind = MT_RULE_PLAIN;
        out->ra_offset = snapshot->slots[MT_BASE_RA].offset - origin;
    } else {
        out->kind = MT_RULE_SPECIAL;
        out->form = MT_FORM_LINK_REGISTER;
    }
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (snapshot->slots[i].kind == MT_VALUE_SUM) {
            out->fp_saved |= 1 << i;
            out->fp_offset[i] = snapshot->slots[i].offset - origin;
        }
    }
}
