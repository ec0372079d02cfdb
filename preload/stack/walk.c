#include "preload/stack/walk.h"

#include "preload/base/settings.h"
#include "preload/stack/depth.h"
#include "preload/stack/nodes.h"
#include "preload/stack/step.h"

/* The thread's array holds the old stack from the bottom up and the new frames from the top down:
 * [0, old_count) may still be joined, and [first_new, capacity) is new, outermost first. */
typedef struct {
    MtWalkedFrame *stack;
    uint32_t old_count;
    uint32_t first_new;
    bool old_is_checked;
    bool can_remember;
    MtMarker end; /* If the walk did not join. */
} Walk;

MT_INLINE bool same_place(const MtWalkedFrame *old, const MtRegisters *registers)
{
    return old->pc == registers->pc && old->sp == registers->sp &&
           (MT_LIKELY(!old->needed_fp) ||
            ((!(old->needed_fp & 1) || old->fp[0] == registers->fp[0]) &&
             (!(old->needed_fp & 2) || old->fp[1] == registers->fp[1])));
}

MT_INLINE MtRegisters registers_of(const MtWalkedFrame *entry)
{
    return (MtRegisters){ .pc = entry->pc, .sp = entry->sp, .fp = { entry->fp[0], entry->fp[1] } };
}

static MT_NOINLINE bool still_leads_to_caller(const MtWalkedFrame *entry, MtBounds *bounds)
{
    MtRegisters registers = registers_of(entry);
    return (mt_step_quickly(entry->frame, bounds->span.start + bounds->span.size, &registers) ||
            mt_step_slowly(entry->frame, bounds, &registers)) &&
           same_place(entry - 1, &registers);
}

/* How many of the old frames, from the root, are still linked as they were. */
MT_INLINE uint32_t count_unchanged(const MtWalkedFrame *stack, uint32_t count, MtBounds *bounds)
{
    const MtWalkedFrame *entry = &stack[1];
    for (const MtWalkedFrame *end = &stack[count]; entry < end; entry++) {
        if (MT_LIKELY(entry->return_slot) ? *entry->return_slot != entry->return_word
                                          : !still_leads_to_caller(entry, bounds))
            break;
    }
    return (uint32_t)(entry - stack);
}

MT_INLINE bool try_to_join(Walk *walk, const MtRegisters *registers, unsigned how, MtBounds *bounds)
{
    while (walk->old_count && walk->stack[walk->old_count - 1].sp < registers->sp)
        walk->old_count--;
    if (!walk->old_count)
        return false;
    const MtWalkedFrame *old = &walk->stack[walk->old_count - 1];
    if (!same_place(old, registers) || old->how != how)
        return false;
    if (walk->old_is_checked)
        return true;
    uint32_t wanted = walk->old_count;
    walk->old_count = count_unchanged(walk->stack, wanted, bounds);
    walk->old_is_checked = true;
    return walk->old_count == wanted;
}

MT_INLINE MtWalkedFrame *push(Walk *walk, const MtFrame *frame, const MtRegisters *registers,
                              unsigned how)
{
    if (MT_UNLIKELY(walk->first_new == walk->old_count))
        walk->old_count = 0;
    MtWalkedFrame *entry = &walk->stack[--walk->first_new];
    entry->pc = registers->pc;
    entry->sp = registers->sp;
    entry->fp[0] = registers->fp[0];
    entry->fp[1] = registers->fp[1];
    entry->frame = frame;
    entry->how = how;
    return entry;
}

/* Pushes frames for as long as their rules are cached and plain, which is nearly always. It works
 * on a local copy of the registers, which the compiler can keep in real ones. Returns true if it
 * joined the old stack. Otherwise `registers` and `*how` describe a frame that needs the slow
 * path. */
MT_INLINE bool collect_plain(Walk *walk, MtRegisters *registers, unsigned *how, MtBounds *bounds)
{
    MtRegisters at = { .pc = registers->pc,
                       .sp = registers->sp,
                       .fp = { registers->fp[0], registers->fp[1] } };
    const MtAddress stack_end = bounds->span.start + bounds->span.size;
    for (;;) {
        if (try_to_join(walk, &at, *how, bounds))
            return true;
        MtFrame *_Atomic *link;
        const MtFrame *frame = mt_frames_search(at.pc, false, &link);
        MtRegisters caller = at;
        const MtAddress *slot =
            MT_LIKELY(frame && walk->first_new) ? mt_step_quickly(frame, stack_end, &caller) : NULL;
        if (MT_UNLIKELY(!slot))
            break;
        MtWalkedFrame *entry = push(walk, frame, &at, *how);
        entry->return_slot = slot;
        entry->return_word = *slot;
        *how = frame->how;
        at = caller;
    }
    *registers = at;
    return false;
}

static bool end_walk(Walk *walk, MtMarker end)
{
    walk->end = end;
    walk->old_count = 0;
    walk->can_remember &= end == MT_MARKER_ENTRY;
    return false;
}

/* Pushes the frame at `registers` by any means, and moves on to its caller. Returns false at the
 * end of the stack. */
static MT_NOINLINE bool collect_unusual(Walk *walk, MtRegisters *registers, unsigned *how,
                                        MtBounds *bounds)
{
    const MtFrame *frame = mt_step_find_frame(registers, bounds);
    bool has_callee = walk->first_new < mt_settings.max_depth;
    if (!frame && has_callee)
        *registers = registers_of(&walk->stack[walk->first_new]);
    for (;; frame = NULL, has_callee = true) {
        if (!frame) {
            walk->can_remember = false;
            if (!has_callee || !(frame = mt_step_guess(bounds, registers, how)))
                return end_walk(walk, bounds->is_own ? MT_MARKER_NO_CALLER : MT_MARKER_UNREADABLE);
        }
        if (walk->first_new == 0)
            return end_walk(walk, MT_MARKER_TOO_DEEP);
        MtWalkedFrame *entry = push(walk, frame, registers, *how);
        entry->return_slot = NULL;
        if (frame->rule.kind == MT_RULE_ENTRY)
            return end_walk(walk, MT_MARKER_ENTRY);
        if (frame->rule.kind == MT_RULE_SIGNAL) {
            walk->can_remember = false;
            walk->old_count = 0;
        }
        *how = frame->how;
        entry->return_slot =
            mt_step_quickly(frame, bounds->span.start + bounds->span.size, registers);
        if (entry->return_slot)
            entry->return_word = *entry->return_slot;
        if (entry->return_slot || mt_step_slowly(frame, bounds, registers))
            return true;
    }
}

/* Walks until it joins the old stack, which leaves `old_count` above 0, or the stack ends. */
MT_INLINE void collect(Walk *walk, MtRegisters *registers, MtBounds *bounds)
{
    unsigned how = MT_HOW_TABLE;
    for (bool goes_on = true; goes_on;) {
        if (!registers->interrupted && collect_plain(walk, registers, &how, bounds))
            return;
        /* Passing copies lets the compiler keep the originals in registers. */
        Walk slow_walk = *walk;
        unsigned slow_how = how;
        goes_on = collect_unusual(&slow_walk, registers, &slow_how, bounds);
        *walk = slow_walk;
        how = slow_how;
    }
}

/* Returns the node for the innermost of the thread's `depth` frames alone, or 0. */
static MT_NOINLINE uint32_t intern_inner_frames(const MtThread *thread, uint32_t depth)
{
    uint32_t first = depth;
    for (unsigned left = mt_nodes_inner_frames(); first && left;)
        left -= !thread->stack[--first].frame->is_ours;
    uint32_t node = mt_node_of_marker(MT_MARKER_TABLE_FULL);
    for (const MtWalkedFrame *entry = &thread->stack[first]; first < depth; first++, entry++) {
        if (!entry->frame->is_ours)
            node = mt_nodes_cut_child(node, entry->frame, entry->how, thread->slot);
    }
    return node;
}

/* Moves the new frames onto the old ones, and finds the node of each. That is 0 from the first
 * frame on for which there is no room. Returns the node of the stack, or 0. */
MT_INLINE uint32_t intern(const Walk *walk, MtThread *thread)
{
    MtWalkedFrame *stack = walk->stack;
    uint32_t depth = walk->old_count;
    uint32_t node = depth ? stack[depth - 1].node : mt_node_of_marker(walk->end);
    unsigned needed_fp = depth ? stack[depth - 1].needed_fp : 0;

    const MtWalkedFrame *end = &stack[mt_settings.max_depth];
    for (const MtWalkedFrame *fresh = &stack[walk->first_new]; fresh < end; fresh++, depth++) {
        const MtFrame *frame = fresh->frame;
        if (!frame->is_ours)
            node = mt_nodes_child(node, frame, fresh->how, thread->slot);
        /* Word by word: a wider load would have to wait for the stores that just wrote them. */
        MtWalkedFrame *entry = &stack[depth];
        entry->pc = fresh->pc;
        entry->sp = fresh->sp;
        entry->fp[0] = fresh->fp[0];
        entry->fp[1] = fresh->fp[1];
        entry->return_slot = fresh->return_slot;
        entry->return_word = fresh->return_word;
        entry->frame = frame;
        entry->how = fresh->how;
        if (MT_UNLIKELY(needed_fp & frame->rule.fp_saved)) {
            entry->return_slot = NULL;
            needed_fp &= ~(unsigned)frame->rule.fp_saved;
        }
        if (MT_UNLIKELY(frame->rule.base != MT_BASE_SP) && depth)
            needed_fp |= 1U << frame->rule.base;
        entry->node = node;
        entry->needed_fp = needed_fp;
    }
    /* After a dropped message, the next walk must try for the whole stack again. */
    thread->depth = walk->can_remember && (MT_LIKELY(node) || mt_nodes_are_scarce()) ? depth : 0;
    return MT_LIKELY(node) ? node : intern_inner_frames(thread, depth);
}

static MT_NOINLINE uint32_t walk_and_remember(MtThread *thread, MtRegisters *registers,
                                              uint16_t *slot)
{
    const MtAddress sp = registers->sp;
    MtBounds bounds;
    mt_bounds_find(sp, &bounds);
    registers->interrupted = false;
    Walk walk = {
        .stack = thread->stack,
        .old_count = bounds.is_own ? thread->depth : 0,
        .first_new = mt_settings.max_depth,
        .can_remember = bounds.is_own,
    };
    thread->depth = 0; /* In case a signal handler jumps out of the walk. */
    collect(&walk, registers, &bounds);
    uint32_t node = intern(&walk, thread);
    if (MT_UNLIKELY(!node))
        node = mt_node_of_marker(MT_MARKER_TABLE_FULL);
    else if (thread->depth)
        mt_stack_cache_add(&thread->cache, slot, thread->stack, thread->depth, node);
    return mt_depth_note(thread, sp, node);
}

uint32_t mt_walk(MtThread *thread, MtRegisters *registers)
{
    uint32_t unloads = atomic_load_explicit(&mt_modules.unloads, memory_order_relaxed);
    if (MT_UNLIKELY(thread->unloads != unloads)) {
        thread->depth = 0;
        mt_stack_cache_clear(&thread->cache);
        thread->unloads = unloads;
    }
    uint16_t *slot;
    {
        /* A variable whose address is still in use would keep this frame on the stack. */
        uint16_t *found;
        uint32_t node = mt_stack_cache_find(&thread->cache, registers, &found);
        if (MT_LIKELY(node))
            return node;
        slot = found;
    }
    return walk_and_remember(thread, registers, slot);
}
