#include "common/unwind/code/epilogue.h"

enum { MAX_STEPS = 4096 };

static bool was_popped(const MtWalk *walk, MtValue value)
{
    const MtIsa *isa = walk->machine.isa;
    MtValue sp = walk->path.registers[isa->sp];
    return value.kind == MT_VALUE_LOADED && mt_value_is_sum_of(sp, value.base) &&
           value.offset < sp.offset &&
           (!isa->max_ra_depth || sp.offset - value.offset <= isa->max_ra_depth);
}

MtValue mt_epilogue_popped_address(const MtWalk *walk, MtEvent event)
{
    MtValue link = walk->path.registers[walk->machine.isa->ra];
    MtValue target = walk->path.registers[MT_REG_TARGET];
    /* Thumb-1 and MIPS16 return through any register, but a tail call can also go to an address
     * that was kept in a local variable. The return address lies above those. */
    bool link_popped = was_popped(walk, link) && walk->instruction.flow != MT_FLOW_RETURN;
    if (event == MT_EVENT_JUMP && was_popped(walk, target) &&
        (!link_popped || target.offset > link.offset))
        return target;
    return link_popped ? link : (MtValue){ 0 };
}

/* Fills in where the frame registers are restored from, counting from `origin`. */
static bool add_frame_registers(const MtWalk *walk, int32_t origin, MtRule *rule)
{
    const MtIsa *isa = walk->machine.isa;
    for (unsigned i = 0; i < MT_FRAME_REGISTERS && isa->fp[i] != MT_NO_REGISTER; i++) {
        MtValue value = walk->path.registers[isa->fp[i]];
        if (mt_value_is_initial(value, i))
            continue;
        if (value.kind != MT_VALUE_LOADED || value.base != rule->base)
            return false;
        rule->fp_saved |= 1 << i;
        rule->fp_offset[i] = value.offset - origin + mt_arch_slot_skew(walk->machine.arch);
    }
    return true;
}

/* Makes the rule for leaving with the return address `ra`. */
static bool make_rule(const MtWalk *walk, MtValue ra, MtRule *out)
{
    const MtArch *arch = walk->machine.arch;
    MtValue sp = walk->path.registers[walk->machine.isa->sp];
    int32_t cfa = sp.offset;
    bool is_loaded = ra.kind == MT_VALUE_LOADED;
    if (sp.kind != MT_VALUE_SUM || sp.base == MT_BASE_RA || cfa & 3 ||
        (sp.base == MT_BASE_SP && (is_loaded ? ra.offset : cfa) < 0))
        return false;

    MtRule rule = {
        .kind = is_loaded ? MT_RULE_PLAIN : MT_RULE_SPECIAL,
        .form = is_loaded ? 0 : MT_FORM_LINK_REGISTER,
        .source = MT_SOURCE_CODE,
        .base = sp.base,
        .cfa_offset = cfa,
        .ra_offset = is_loaded ? ra.offset - cfa + mt_arch_slot_skew(arch) : 0,
    };
    if (!add_frame_registers(walk, cfa, &rule))
        return false;
    *out = rule;
    return true;
}

static bool try_exit(MtWalk *walk, MtEvent event, MtEpilogue *out)
{
    const MtPath *path = &walk->path;
    MtValue ra = mt_epilogue_popped_address(walk, event);
    if (ra.kind == MT_VALUE_LOADED) {
        mt_walk_end_path(walk);
        return make_rule(walk, ra, &out->rule);
    }
    if (event != MT_EVENT_JUMP)
        return false;
    ra = path->registers[MT_REG_TARGET];
    if (mt_value_is_initial(ra, MT_BASE_RA))
        return make_rule(walk, ra, &out->rule);
    ra = path->registers[walk->machine.isa->ra];
    if (mt_value_is_initial(ra, MT_BASE_RA) && out->doubtful.kind == MT_RULE_NONE)
        make_rule(walk, ra, &out->doubtful);
    return false;
}

void mt_epilogue_find(MtWalk *walk, MtAddress pc, bool interrupted, MtEpilogue *out)
{
    *out = (MtEpilogue){ 0 };
    mt_walk_start(walk, pc, MAX_STEPS);
    if (!interrupted)
        mt_machine_return_from_call(&walk->machine, &walk->path);

    for (MtEvent event; (event = mt_walk_next(walk)) != MT_EVENT_DONE;) {
        out->saves_ra |= mt_path_has_saved(&walk->path, MT_BASE_RA);
        if (event != MT_EVENT_CALL && try_exit(walk, event, out)) {
            bool is_in_link = out->rule.form == MT_FORM_LINK_REGISTER;
            /* A slot that is written by way of sp and read by way of fp is not yet filled. */
            if (out->saves_ra && !is_in_link && out->rule.base != MT_BASE_SP)
                out->rule.kind = MT_RULE_NONE;
            else
                out->is_certain = !walk->path.called || is_in_link;
            return;
        }
    }
}
