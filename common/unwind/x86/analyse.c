#include "common/unwind/x86/analyse.h"

#include "common/unwind/x86/depths.h"

enum { FIRST_REACH_BYTES = 1024, MAX_HOPS = 4, MIN_FAR_BYTES = 512, MAX_SEARCH_BYTES = 64 << 20 };

/* Inlined, these would swell the frames that stay on the stack during a survey. */
#define OWN_FRAME __attribute__((noinline))

/* The frame at one instruction. */
typedef struct {
    bool has_depth;
    bool has_start; /* Its prologue has been seen. */
    bool has_record;
    uint8_t cfa_slot;
    int32_t depth;
    int32_t bp_slot; /* From the CFA down. */
    MtAddress function;
} Frame;

static int32_t sum(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

static void describe_frame(MtX86Survey *self, unsigned site, Frame *out)
{
    int32_t word = self->code.word;
    *out = (Frame){ .bp_slot = MT_X86_NO_SLOT };
    out->has_depth = mt_x86_depth_from(self, 0, site, &out->depth);
    unsigned frame = mt_x86_frame_of(self, site);
    for (unsigned i = 1; i < self->count; i++) {
        const MtX86Block *block = &self->blocks[i];
        if (mt_x86_frame_of(self, i) != frame)
            continue;
        out->has_record |= block->opens_record || block->uses_record;
        out->cfa_slot |= block->cfa_slot;
        int32_t depth;
        if (!mt_x86_depth_from(self, 0, i, &depth))
            continue;
        out->has_start |= depth == word;
        /* Registers are saved above everything else that is pushed. */
        int32_t slot = sum(depth, block->bp_slot);
        if (block->bp_slot != MT_X86_NO_SLOT && slot > word && slot < out->bp_slot)
            out->bp_slot = slot;
    }
    for (unsigned i = site; i && out->has_start && !out->function; i--) {
        if (mt_x86_starts_function(self, i))
            out->function = self->start + self->blocks[i].start;
    }
}

static bool has_later_function(MtX86Survey *self, unsigned site)
{
    for (unsigned i = site + 1; i < self->count; i++) {
        if (mt_x86_starts_function(self, i))
            return true;
    }
    const MtSpan *span = &self->code.view.span;
    return self->end == span->start + span->size;
}

/* Surveys ever more code, until it holds the whole function. Returns the site's block, or 0. */
static unsigned survey_function(MtX86Survey *self, MtAddress site, bool interrupted, Frame *out)
{
    unsigned reach = FIRST_REACH_BYTES;
    for (bool is_last = false;; reach *= 3) {
        unsigned block = mt_x86_survey(self, site, interrupted, reach);
        if (!block && !is_last && reach > FIRST_REACH_BYTES) { /* Too many blocks come before it. */
            is_last = true;
            reach /= 9;
            continue;
        }
        if (!block)
            return 0;
        mt_x86_solve(self);
        describe_frame(self, block, out);
        if (is_last || reach == MT_X86_MAX_REACH_BYTES ||
            (out->has_start && has_later_function(self, block)))
            return block;
    }
}

static void find_leaving_blocks(MtX86Survey *self)
{
    enum { MAX_PASSES = 8 };
    bool changed = true;
    for (unsigned pass = 0; changed && pass < MAX_PASSES; pass++) {
        changed = false;
        for (unsigned i = self->count - 1; i; i--) {
            MtX86Block *block = &self->blocks[i];
            bool goes_on =
                i + 1 < self->count && (block->flow <= MT_X86_FORK || block[1].is_returned_to);
            bool leaves = block->flow == MT_X86_RETURN || block->flow == MT_X86_JUMP ||
                          (goes_on && block[1].leaves) || self->blocks[block->target].leaves;
            changed |= leaves != block->leaves;
            block->leaves = leaves;
        }
    }
}

/* Code that never returns may have been mistaken for the end of the function before it. Returns
 * the first block at which its own function may enter, which is past `site` if there is no doubt.
 */
static OWN_FRAME unsigned first_doubtful_block(MtX86Survey *self, unsigned site, const Frame *frame)
{
    const MtX86Block *blocks = self->blocks;
    find_leaving_blocks(self);
    for (unsigned i = 1; frame->has_start && i < self->count; i++) {
        if (blocks[i].leaves && (i == site || blocks[i].target == site))
            return site + 1;
    }
    unsigned first = site + 1;
    while (first > 1 && !mt_x86_starts_function(self, first - 1) &&
           !(frame->has_start && blocks[first - 1].leaves))
        first--;
    return first;
}

/* GCC moves a function's unlikely code far away from it. Searches the whole segment for the long
 * branch that enters nearest before `site`, and returns its address, or 0. */
static OWN_FRAME MtAddress find_far_entry(MtX86Survey *self, unsigned first, unsigned site,
                                          int32_t *deeper)
{
    const MtSpan *span = &self->code.view.span;
    MtAddress found = 0, highest = self->start + self->blocks[site].start;
    size_t size = span->size < MAX_SEARCH_BYTES ? span->size : MAX_SEARCH_BYTES;
    for (size_t at = 1; at + 5 <= size && first <= site; at++) {
        const uint8_t *bytes = &span->bytes[at];
        bool forks = bytes[-1] == 0x0f && bytes[0] >> 4 == 8;
        if (!forks && bytes[0] != 0xe9)
            continue;
        MtAddress source = span->start + at - forks;
        MtAddress target = mt_address_add(
            span->start + at + 5, (int32_t)mt_view_u32(&self->code.view, span->start + at + 1));
        if (target > highest || target < self->start ||
            source - target + MIN_FAR_BYTES < 2 * MIN_FAR_BYTES)
            continue;
        unsigned block = mt_x86_block_at(self, target);
        int32_t offset;
        if (block >= first && mt_x86_depth_from(self, block, site, &offset) &&
            mt_x86_is_boundary(&self->code, source)) {
            found = source;
            *deeper = offset;
            first = block + 1;
        }
    }
    return found;
}

static bool find_frame(MtX86Survey *self, MtAddress site, bool interrupted, Frame *out)
{
    int32_t growth = 0;
    if (site - self->code.view.span.start > self->code.view.span.size)
        return false;
    for (unsigned hops = 0; site && hops < MAX_HOPS; hops++) {
        Frame frame;
        unsigned block = survey_function(self, site, interrupted, &frame);
        if (!block)
            return hops;
        int32_t deeper = 0;
        site = find_far_entry(self, first_doubtful_block(self, block, &frame), block, &deeper);
        if (!site && !frame.has_depth && !frame.has_record) {
            mt_x86_assume_start(self, block);
            describe_frame(self, block, &frame);
        }
        if (!interrupted)
            growth = self->blocks[block].growth;
        frame.depth = sum(frame.depth, growth);
        if (!hops || frame.has_start || (frame.has_depth && !out->has_depth))
            *out = frame;
        growth = sum(growth, deeper);
        interrupted = true;
    }
    return true;
}

static void add_rule(MtRules *rules, MtRuleBase base, int32_t word, int32_t depth, int32_t bp_slot)
{
    bool is_saved = bp_slot <= depth;
    if (depth < word)
        return;
    rules->rules[rules->count++] = (MtRule){
        .kind = MT_RULE_PLAIN,
        .source = MT_SOURCE_CODE,
        .base = base,
        .cfa_offset = depth,
        .ra_offset = -word,
        .fp_saved = is_saved,
        .fp_offset = { is_saved ? -bp_slot : 0 },
    };
}

static void add_record_rule(MtRules *rules, int32_t word, unsigned cfa_slot)
{
    add_rule(rules, MT_BASE_FP0, word, 2 * word, 2 * word);
    MtRule *rule = &rules->rules[rules->count - 1];
    if (cfa_slot) {
        rule->kind = MT_RULE_SPECIAL;
        rule->form = MT_FORM_REALIGNED;
        rule->cfa_offset = -word * (int32_t)cfa_slot;
        rule->fp_offset[0] = 0;
    }
}

void mt_x86_analyse(const MtArch *arch, const MtView *code, const MtRegisters *frame, void *work,
                    MtRules *out)
{
    MtX86Survey *survey = work;
    int32_t word = arch->word_bytes;
    survey->code = (MtX86Code){ *code, word };
    out->count = 0;

    bool interrupted = frame->interrupted;
    Frame found = { 0 };
    if (!find_frame(survey, frame->pc, interrupted, &found))
        return;

    /* At the very edges of a frame with a record, bp may not point at it. */
    bool is_at_edge = interrupted && found.has_depth && found.depth <= 2 * word;
    if (found.has_record && !is_at_edge)
        add_record_rule(out, word, found.cfa_slot);
    if (found.has_depth)
        add_rule(out, MT_BASE_SP, word, found.depth, found.has_record ? 2 * word : found.bp_slot);
    if (found.has_record ? is_at_edge : !found.has_depth && !interrupted)
        add_record_rule(out, word, found.cfa_slot);
    if (interrupted && !(found.has_depth && found.depth == word))
        add_rule(out, MT_BASE_SP, word, word, MT_X86_NO_SLOT);
    if (interrupted && !found.has_depth && !found.has_record)
        add_record_rule(out, word, 0);
}

MtAddress mt_x86_find_function(const MtArch *arch, const MtView *code, const MtRegisters *frame,
                               MtX86Survey *survey)
{
    survey->code = (MtX86Code){ *code, arch->word_bytes };
    Frame found = { 0 };
    find_frame(survey, frame->pc, frame->interrupted, &found);
    return found.function;
}
