#include "common/unwind/code/analyse.h"

enum {
    MAX_BACKWARD_BYTES = 128 * 1024,
    MAX_FORWARD_BYTES = 4096,
    MAX_BACKWARD_PROLOGUES = 4,
    MAX_FORWARD_PROLOGUES = 2,
    MAX_SKIMS = 3,
    MAX_FLOOD_STEPS = 65536,
    MAX_TOTAL_STEPS = 4 * MAX_FLOOD_STEPS,
};

/* Inlining these would enlarge the frames that stay on the stack during a walk. */
#define OWN_FRAME __attribute__((noinline))
/* Not inlining this would add a frame, at -Os. */
#define NO_FRAME inline __attribute__((always_inline))

static bool exists(const MtRule *rule)
{
    return rule->kind != MT_RULE_NONE;
}

static bool same_rule(const MtRule *a, const MtRule *b)
{
    return a->kind == b->kind && a->form == b->form && a->base == b->base &&
           a->cfa_offset == b->cfa_offset && a->ra_offset == b->ra_offset &&
           a->fp_saved == b->fp_saved && a->fp_offset[0] == b->fp_offset[0] &&
           a->fp_offset[1] == b->fp_offset[1];
}

static OWN_FRAME void add_rule(MtAnalysis *self, const MtRule *rule)
{
    for (unsigned i = 0; i < self->out->count; i++) {
        if (same_rule(&self->out->rules[i], rule))
            return;
    }
    if (exists(rule) && self->out->count < MT_MAX_RULES)
        self->out->rules[self->out->count++] = *rule;
}

static void add_pair(MtAnalysis *self, const MtRulePair *pair)
{
    add_rule(self, &pair->rule);
    add_rule(self, &pair->twin);
}

static OWN_FRAME bool epilogue_agrees(const MtAnalysis *self, const MtRulePair *pair)
{
    const MtRule *rule = &self->epilogue.rule;
    return exists(rule) && (same_rule(rule, &pair->rule) || same_rule(rule, &pair->twin));
}

static OWN_FRAME void make_pair(MtAnalysis *self, const MtSnapshot *snapshot, MtRulePair *out)
{
    const MtMachine *machine = &self->walk.machine;
    /* A register that points at its own saved value is a frame pointer, needed or not. */
    bool is_chained = mt_value_equal(snapshot->fp, snapshot->slots[machine->isa->frame_pointer]);
    bool from_fp = mt_value_is_sum_of(snapshot->fp, MT_BASE_SP) &&
                   (self->flood.needs_fp || is_chained || snapshot->sp.kind != MT_VALUE_SUM);
    mt_prologue_make_rule(machine, &self->flood, snapshot, from_fp, &out->rule);
    mt_prologue_make_rule(machine, &self->flood, snapshot, !from_fp, &out->twin);
    out->start = self->flood.start;
}

/* Moves `address` to the next candidate for a prologue, `step` bytes at a time. */
static OWN_FRAME bool find_candidate(const MtAnalysis *self, int step, MtAddress *address)
{
    const MtMachine *machine = &self->walk.machine;
    for (;;) {
        *address = mt_address_add(*address, step);
        bool in_range = step < 0 ? self->site - *address <= MAX_BACKWARD_BYTES
                                 : *address - self->site <= MAX_FORWARD_BYTES;
        if (!in_range || !mt_span_at(&machine->code.span, *address, 1))
            return false;
        if (machine->isa->prologue_at(&machine->code, *address) == MT_PROLOGUE_MAIN)
            return true;
    }
}

static bool is_boundary(const MtAnalysis *self, MtAddress address)
{
    const MtMachine *machine = &self->walk.machine;
    return !machine->isa->is_boundary || machine->isa->is_boundary(&machine->code, address);
}

/* The fast path, which is enough for nine sites in ten. All calls in a function share one frame, so
 * if the nearest prologue mirrors the epilogue, no path from it to the site has to be found. */
static OWN_FRAME bool nearest_prologue_agrees(MtAnalysis *self)
{
    const MtIsa *isa = self->walk.machine.isa;
    MtFlood *flood = &self->flood;
    MtAddress start = self->site;
    for (unsigned i = 0; i < MAX_SKIMS && find_candidate(self, -isa->alignment, &start); i++) {
        if (!is_boundary(self, start))
            continue;
        mt_prologue_skim(&self->walk, start, self->site, flood);
        if (!flood->typical.pc)
            continue;
        for (; flood->cfa_offset <= isa->max_lead_bytes; flood->cfa_offset += 4) {
            make_pair(self, &flood->typical, &self->current);
            if (epilogue_agrees(self, &self->current))
                return true;
        }
        break;
    }
    return false;
}

static NO_FRAME void flood_from(MtAnalysis *self, MtAddress start)
{
    uint32_t steps = self->steps_left < MAX_FLOOD_STEPS ? self->steps_left : MAX_FLOOD_STEPS;
    mt_prologue_flood(&self->walk, start, self->site, self->interrupted, steps, &self->flood);
    self->steps_left -= steps - self->walk.steps_left;
}

/* Follows every path from a candidate, and returns whether it behaves like a prologue. */
static bool try_candidate(MtAnalysis *self, MtAddress start)
{
    const MtFlood *flood = &self->flood;
    flood_from(self, start);
    if (!flood->has_good_exit && !flood->has_bad_exit) {
        /* With no exit to tell how much was pushed earlier, look for those pushes. */
        MtAddress earlier = mt_prologue_extend(&self->walk, start);
        if (earlier != start)
            flood_from(self, start = earlier);
    }
    bool aligned = is_boundary(self, start);
    self->site_was_reached |= flood->site.pc && aligned;
    if (!flood->site.pc && !flood->typical.pc && !flood->table.pc)
        return false;
    if (!aligned && flood->cfa_offset)
        return false;
    return flood->has_good_exit || (!flood->has_bad_exit && aligned);
}

/* Tries the prologues in one direction. Returns whether one has settled the matter. */
static bool search_prologues(MtAnalysis *self, int step, unsigned limit)
{
    const MtFlood *flood = &self->flood;
    MtAddress start = self->site;
    while (limit && self->steps_left && find_candidate(self, step, &start)) {
        if (!try_candidate(self, start))
            continue;
        limit--;
        if (!flood->site.pc) {
            if (step < 0 && !exists(&self->nearest.rule)) {
                self->nearest_has_table = flood->table.pc && !exists(&self->reached.rule);
                make_pair(self, flood->table.pc ? &flood->table : &flood->typical, &self->nearest);
            }
            continue;
        }
        make_pair(self, &flood->site, &self->current);
        if (epilogue_agrees(self, &self->current))
            return true;
        if (!exists(&self->current.rule))
            continue;
        if (!exists(&self->reached.rule) || flood->has_good_exit > self->reached_has_exit) {
            self->reached = self->current;
            self->reached_has_exit = flood->has_good_exit;
        }
        if (flood->has_good_exit && !exists(&self->epilogue.rule))
            break;
    }
    return false;
}

/* Returns whether a prologue agrees with the epilogue, and leaves its rules in `current`. */
static bool confirm_epilogue(MtAnalysis *self)
{
    const MtMachine *machine = &self->walk.machine;
    int step = machine->isa->alignment;
    bool has_epilogue = exists(&self->epilogue.rule);
    if (has_epilogue && !(self->interrupted && self->epilogue.saves_ra) &&
        nearest_prologue_agrees(self))
        return true;
    if (search_prologues(self, -step, MAX_BACKWARD_PROLOGUES))
        return true;
    if (exists(&self->reached.rule))
        return false;
    self->current = self->nearest;
    /* Shrink-wrapping can put a prologue after the code that it serves. */
    return epilogue_agrees(self, &self->nearest) ||
           search_prologues(self, step, MAX_FORWARD_PROLOGUES);
}

/* The rule at a function's first instruction, and throughout a PLT stub. */
static void add_frameless_rule(MtAnalysis *self)
{
    static const MtRule rule = { .kind = MT_RULE_SPECIAL,
                                 .form = MT_FORM_LINK_REGISTER,
                                 .source = MT_SOURCE_CODE,
                                 .base = MT_BASE_SP };
    add_rule(self, &rule);
}

static OWN_FRAME void add_unconfirmed_rules(MtAnalysis *self)
{
    const MtEpilogue *epilogue = &self->epilogue;
    /* A path from further back has probably strayed through data, and this is a switch's case. */
    if (self->nearest_has_table && !self->interrupted)
        add_pair(self, &self->nearest);
    /* A path that has saved the return address too early is likely from the function before. */
    if (epilogue->saves_ra && !exists(&epilogue->rule) && self->reached.rule.kind == MT_RULE_PLAIN)
        add_frameless_rule(self);
    add_pair(self, &self->reached);
    if (self->site_was_reached || self->interrupted)
        add_rule(self, &epilogue->rule);
    /* A jump with the link register intact is a tail call, unless this is a case of a switch. */
    if (self->interrupted && !self->nearest_has_table)
        add_rule(self, &epilogue->doubtful);
    if (epilogue->saves_ra)
        add_frameless_rule(self);
    add_pair(self, &self->nearest);
    add_rule(self, &epilogue->rule);
    add_rule(self, &epilogue->doubtful);
    if (self->interrupted)
        add_frameless_rule(self);
}

/* Finds the epilogue. Returns false if there is no decoder. */
static bool begin(const MtArch *arch, const MtView *code, const MtRegisters *frame,
                  MtAnalysis *self)
{
    self->walk.machine = (MtMachine){ arch, mt_arch_isa(arch, code, frame->pc), *code };
    if (!self->walk.machine.isa)
        return false;
    self->site = mt_arch_without_mode(arch, frame->pc);
    self->interrupted = frame->interrupted;
    self->site_was_reached = self->nearest_has_table = false;
    self->steps_left = MAX_TOTAL_STEPS;
    self->current = self->reached = self->nearest = (MtRulePair){ 0 };
    mt_epilogue_find(&self->walk, self->site, self->interrupted, &self->epilogue);
    return true;
}

void mt_analyse(const MtArch *arch, const MtView *code, const MtRegisters *frame, void *work,
                MtRules *out)
{
    MtAnalysis *self = work;
    self->out = out;
    out->count = 0;
    if (!begin(arch, code, frame, self))
        return;
    if (self->epilogue.is_certain || confirm_epilogue(self)) {
        add_rule(self, &self->epilogue.rule);
        add_pair(self, &self->current);
    } else {
        add_unconfirmed_rules(self);
    }
}

MtAddress mt_analyse_find_prologue(const MtArch *arch, const MtView *code, const MtRegisters *frame,
                                   MtAnalysis *self)
{
    if (!begin(arch, code, frame, self))
        return 0;
    MtAddress start;
    if (confirm_epilogue(self))
        start = self->current.start;
    else if (self->nearest_has_table && !self->epilogue.is_certain)
        start = self->nearest.start;
    else
        start = self->reached.start;
    return start ? mt_prologue_extend(&self->walk, start) : 0;
}
