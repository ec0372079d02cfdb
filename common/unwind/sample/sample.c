#include "common/unwind/caller.h"
#include "common/unwind/eh-frame.h"
#include "common/unwind/how.h"
#include "common/unwind/sample/thumb.h"
#include "common/unwind/sample/walker.h"

#include <stdlib.h>

/* A rule is chosen by whether it works on one stack, so another stack can show it to be wrong. */
enum { MAX_ATTEMPTS = 4 };

MtSampleWalker *mt_sample_walker_new(void)
{
    return calloc(1, sizeof(MtSampleWalker));
}

void mt_sample_walker_free(MtSampleWalker *walker)
{
    free(walker);
}

static bool locate(const MtCpuSample *sample, MtAddress address, MtPlace *out)
{
    uint64_t offset;
    MtAddress linked;
    out->file = sample->find_file(sample->context, address, &offset);
    if (!out->file || out->file->arch != sample->arch ||
        !mt_unwind_file_address_at(out->file, offset, &linked))
        return false;
    out->bias = address - linked;
    return true;
}

static bool locate_frame(const MtCpuSample *sample, const MtRegisters *frame, MtPlace *out)
{
    MtAddress address = mt_arch_without_mode(sample->arch, frame->pc);
    /* A call that never returns can be the last instruction of its segment. */
    return locate(sample, address, out) ||
           (!frame->interrupted && locate(sample, address - 1, out));
}

static const MtModule *find_module(void *context, MtAddress address, bool likely)
{
    (void)likely;
    MtSampleWalker *self = context;
    MtPlace place;
    if (!locate(self->sample, address, &place))
        return NULL;
    if (place.file == self->deriving.file && place.bias == self->deriving.bias)
        return &self->deriving_module;
    mt_unwind_file_place(place.file, place.bias, &self->other_module);
    return &self->other_module;
}

static MtCachedRule *find_cached(const MtPlace *place, const MtRegisters *frame)
{
    return mt_rule_cache_find(&place->file->rules, (uint32_t)(frame->pc - place->bias),
                              frame->interrupted);
}

static bool is_plausible(MtSampleWalker *self, const MtRegisters *caller)
{
    MtPlace place;
    return caller->interrupted || (locate_frame(self->sample, caller, &place) &&
                                   (find_cached(&place, caller) ||
                                    mt_unwind_is_return_address(&self->unwinder, caller->pc)));
}

static bool step(MtSampleWalker *self, const MtRule *rule, const MtRegisters *frame,
                 MtRegisters *caller)
{
    return mt_unwind_step(self->sample->arch, &self->sample->stack, rule, frame, caller) &&
           is_plausible(self, caller);
}

/* Whether the frame seems sound, but ends where the copy of the stack does not reach. */
static bool is_cut_off(const MtCpuSample *sample, const MtRule *rule, const MtRegisters *frame)
{
    enum { MAX_FRAME_BYTES = 64 << 20, MAX_SIGNAL_FRAME_BYTES = 1024 };
    MtAddress base = rule->base == MT_BASE_SP ? frame->sp : frame->fp[rule->base];
    MtAddress top = mt_address_add(base, rule->cfa_offset);
    if (rule->kind == MT_RULE_SIGNAL)
        top += MAX_SIGNAL_FRAME_BYTES;
    return rule->kind != MT_RULE_NONE && top - frame->sp <= MAX_FRAME_BYTES &&
           top - sample->stack.start > sample->stack.size;
}

static void begin_deriving(MtSampleWalker *self, const MtPlace *place)
{
    self->deriving = *place;
    mt_unwind_file_place(place->file, place->bias, &self->deriving_module);
}

static bool derive_from_sections(MtSampleWalker *self, const MtRegisters *frame, MtRule *out)
{
    MtUnwindFile *file = self->deriving.file;
    MtRegisters linked = *frame, caller;
    linked.pc -= self->deriving.bias;
    MtFrameIndex *indexes[] = { &file->debug_frame, &file->eh_frame };
    for (unsigned i = 0; i < sizeof indexes / sizeof(MtFrameIndex *); i++) {
        if (mt_frame_index_open(indexes[i], file->arch, &linked, &self->work.cfi) &&
            mt_fde_find_rule(file->arch, &linked, &self->work.cfi, out) &&
            (out->kind == MT_RULE_ENTRY || step(self, out, frame, &caller)))
            return true;
    }
    return false;
}

static void derive(MtSampleWalker *self, const MtPlace *place, MtRegisters frame, bool lacks_mode,
                   MtCachedRule *out)
{
    begin_deriving(self, place);
    MtView code;
    out->mode = lacks_mode &&
                mt_view_find(self->sample->arch, &self->deriving_module, frame.pc, &code) &&
                mt_looks_like_thumb(&code, frame.pc);
    frame.pc |= out->mode;
    if (!derive_from_sections(self, &frame, &out->rule))
        mt_unwind_find_rule(&self->unwinder, &frame, &out->rule);
    out->attempts++;
}

/* Finds the frame's rule, adds any mode bit that it lacks, and returns whether the rule works. */
static bool step_by_rule(MtSampleWalker *self, MtRegisters *frame, bool lacks_mode, MtRule *rule,
                         MtRegisters *caller)
{
    const MtCpuSample *sample = self->sample;
    MtPlace place;
    *rule = (MtRule){ .kind = MT_RULE_NONE, .base = MT_BASE_SP };
    if (!locate_frame(sample, frame, &place)) {
        /* The helpers that the kernel maps into an ARM process are leaves. */
        enum { HELPERS_PAGE = 0xffff0 };
        if (mt_arch_is_arm(sample->arch) && frame->pc >> 12 == HELPERS_PAGE)
            *rule = (MtRule){ .kind = MT_RULE_SPECIAL,
                              .form = MT_FORM_LINK_REGISTER,
                              .base = MT_BASE_SP,
                              .source = MT_SOURCE_CODE };
        return step(self, rule, frame, caller);
    }

    MtCachedRule *cached = find_cached(&place, frame), uncached = { 0 };
    if (!cached)
        cached = mt_rule_cache_add(&place.file->rules, (uint32_t)(frame->pc - place.bias),
                                   frame->interrupted);
    if (!cached)
        cached = &uncached;
    bool stepped = cached->attempts && step(self, &cached->rule, frame, caller);
    if (!stepped && cached->rule.kind != MT_RULE_ENTRY && cached->attempts < MAX_ATTEMPTS &&
        !is_cut_off(sample, &cached->rule, frame)) {
        derive(self, &place, *frame, lacks_mode, cached);
        stepped = step(self, &cached->rule, frame, caller);
    }
    *rule = cached->rule;
    frame->pc |= cached->mode;
    return stepped;
}

typedef struct {
    MtSampleFrame *frames;
    unsigned max_frames, count;
    MtMarker end;
} Stack;

/* Adds `frame` and its callers. Without `may_guess` it ends where no rule works. */
static void follow(MtSampleWalker *self, MtRegisters frame, MtHow how, bool may_guess, Stack *out)
{
    const MtCpuSample *sample = self->sample;
    for (MtRegisters caller; out->count < out->max_frames; frame = caller) {
        MtRule rule;
        bool lacks_mode = !out->count && mt_lacks_thumb_bit(sample->arch, frame.pc);
        bool stepped = step_by_rule(self, &frame, lacks_mode, &rule, &caller);
        out->frames[out->count++] = (MtSampleFrame){ frame.pc, how };
        if (stepped) {
            how = caller.interrupted ? MT_HOW_INTERRUPTED : mt_how_of(rule.source);
            continue;
        }
        out->end = rule.kind == MT_RULE_ENTRY          ? MT_MARKER_ENTRY
                   : is_cut_off(sample, &rule, &frame) ? MT_MARKER_UNREADABLE
                                                       : MT_MARKER_NO_CALLER;
        unsigned source = out->end == MT_MARKER_NO_CALLER && may_guess
                              ? mt_unwind_guess(&self->unwinder, &frame, &caller)
                              : 0;
        if (!source)
            return;
        how = mt_how_of(source);
    }
    out->end = MT_MARKER_TOO_DEEP;
}

/* Returns the first rule from the code at `frame` that leads a long way, or NULL. */
static const MtRule *find_better_rule(MtSampleWalker *self, const MtPlace *place,
                                      const MtRegisters *frame, Stack *scratch)
{
    enum { CONVINCING_FRAMES = 6 };
    const MtArch *arch = self->sample->arch;
    begin_deriving(self, place);
    if (!mt_view_find(arch, &self->deriving_module, frame->pc, &self->work.code))
        return NULL;
    arch->analyse(arch, &self->work.code, frame, &self->work.analyser, &self->alternatives);
    for (unsigned i = 0; i < self->alternatives.count; i++) {
        MtRegisters caller;
        if (!step(self, &self->alternatives.rules[i], frame, &caller))
            continue;
        scratch->count = 1;
        follow(self, caller, MT_HOW_CODE, false, scratch);
        if (scratch->end == MT_MARKER_ENTRY ||
            (scratch->end != MT_MARKER_NO_CALLER && scratch->count >= CONVINCING_FRAMES))
            return &self->alternatives.rules[i];
    }
    return NULL;
}

/* A stale address in the link register or on the stack can make a wrong rule for the first frame
 * work for a step or two. So can taking Thumb code for ARM. */
static void reconsider_first_frame(MtSampleWalker *self, const MtRegisters *first, Stack *scratch)
{
    MtPlace place;
    MtCachedRule *cached =
        locate_frame(self->sample, first, &place) ? find_cached(&place, first) : NULL;
    if (!cached || cached->attempts >= MAX_ATTEMPTS)
        return;
    cached->attempts++;
    unsigned likely_mode = cached->mode;
    bool has_other_mode = mt_lacks_thumb_bit(self->sample->arch, first->pc) && !(first->pc & 2);
    for (unsigned flip = 0; flip <= has_other_mode; flip++) {
        MtRegisters frame = *first;
        frame.pc |= likely_mode ^ flip;
        const MtRule *rule = find_better_rule(self, &place, &frame, scratch);
        if (rule && (cached = find_cached(&place, first))) {
            cached->rule = *rule;
            cached->mode = (uint8_t)(likely_mode ^ flip);
            return;
        }
    }
}

unsigned mt_sample_walk(MtSampleWalker *walker, const MtCpuSample *sample, MtSampleFrame *frames,
                        unsigned max_frames, MtMarker *end)
{
    walker->sample = sample;
    walker->deriving.file = NULL;
    walker->unwinder = (MtUnwinder){
        .arch = sample->arch,
        .sources = MT_SOURCE_TABLE | MT_SOURCE_CODE | MT_SOURCE_FRAME_POINTER | MT_SOURCE_SCAN,
        .stack = sample->stack,
        .find_module = find_module,
        .context = walker,
        .work = &walker->work,
    };
    MtRegisters first = sample->registers;
    first.interrupted = true;
    Stack stack = { frames, .max_frames = max_frames };
    follow(walker, first, MT_HOW_INTERRUPTED, false, &stack);
    if (stack.end == MT_MARKER_NO_CALLER) {
        reconsider_first_frame(walker, &first, &stack);
        stack.count = 0;
        follow(walker, first, MT_HOW_INTERRUPTED, true, &stack);
    }
    *end = stack.end;
    return stack.count;
}
