#include "common/unwind/caller.h"
#include "common/unwind/eh-frame.h"
#include "common/unwind/sample/thumb.h"
#include "common/unwind/sample/walker.h"

#include <stdlib.h>

/* A rule is chosen by whether it works on one stack, so another stack can show it to be wrong. */
enum { MAX_ATTEMPTS = 3 };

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

static bool works(MtSampleWalker *self, const MtRule *rule, const MtRegisters *frame)
{
    MtRegisters caller;
    return rule->kind == MT_RULE_ENTRY || step(self, rule, frame, &caller);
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

static void derive_in_mode(MtSampleWalker *self, const MtRegisters *frame, MtRule *out)
{
    MtUnwindFile *file = self->deriving.file;
    MtRegisters linked = *frame;
    linked.pc -= self->deriving.bias;
    MtFrameIndex *indexes[] = { &file->debug_frame, &file->eh_frame };
    for (unsigned i = 0; i < sizeof indexes / sizeof(MtFrameIndex *); i++) {
        if (mt_frame_index_open(indexes[i], file->arch, &linked, &self->work.cfi) &&
            mt_fde_find_rule(file->arch, &linked, &self->work.cfi, out) && works(self, out, frame))
            return;
    }
    mt_unwind_find_rule(&self->unwinder, frame, out);
}

/* Derives the rule, and with `lacks_mode` also whether the code is Thumb. */
static void derive(MtSampleWalker *self, const MtPlace *place, MtRegisters frame, bool lacks_mode,
                   MtCachedRule *out)
{
    self->deriving = *place;
    mt_unwind_file_place(place->file, place->bias, &self->deriving_module);
    MtImage code;
    if (lacks_mode && mt_image_find(self->sample->arch, &self->deriving_module, frame.pc, &code))
        frame.pc |= mt_looks_like_thumb(&code, frame.pc);
    derive_in_mode(self, &frame, &out->rule);

    if (lacks_mode && !(frame.pc & 2) && !works(self, &out->rule, &frame) &&
        !is_cut_off(self->sample, &out->rule, &frame)) {
        MtRule other;
        frame.pc ^= 1;
        derive_in_mode(self, &frame, &other);
        if (works(self, &other, &frame))
            out->rule = other;
        else
            frame.pc ^= 1;
    }
    out->mode = lacks_mode ? frame.pc & 1 : 0;
    out->attempts++;
    self->deriving.file = NULL;
}

static MtHow how_of(unsigned source)
{
    switch (source) {
    case MT_SOURCE_CODE:
        return MT_HOW_CODE;
    case MT_SOURCE_FRAME_POINTER:
        return MT_HOW_FRAME_POINTER;
    case MT_SOURCE_SCAN:
        return MT_HOW_SCAN;
    default:
        return MT_HOW_TABLE;
    }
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
    MtRegisters frame = sample->registers, caller;
    frame.interrupted = true;
    MtHow how = MT_HOW_INTERRUPTED;
    for (unsigned count = 0; count < max_frames; frame = caller) {
        MtRule rule;
        bool lacks_mode = !count && mt_lacks_thumb_bit(sample->arch, frame.pc);
        bool stepped = step_by_rule(walker, &frame, lacks_mode, &rule, &caller);
        frames[count++] = (MtSampleFrame){ frame.pc, how };
        if (stepped) {
            how = caller.interrupted ? MT_HOW_INTERRUPTED : how_of(rule.source);
            continue;
        }
        *end = rule.kind == MT_RULE_ENTRY          ? MT_MARKER_ENTRY
               : is_cut_off(sample, &rule, &frame) ? MT_MARKER_UNREADABLE
                                                   : MT_MARKER_NO_CALLER;
        unsigned source =
            *end == MT_MARKER_NO_CALLER ? mt_unwind_guess(&walker->unwinder, &frame, &caller) : 0;
        if (!source)
            return count;
        how = how_of(source);
    }
    *end = MT_MARKER_TOO_DEEP;
    return max_frames;
}
