#include "preload/walk.h"

#include "preload/nodes.h"
#include "preload/settings.h"
#include "preload/step.h"

/* The thread's array holds the old stack from the bottom up and the new frames from the top down:
 * [0, old_count) may still be joined, and [first_new, capacity) is new, outermost first. */
typedef struct {
    MtRemembered *stack;
    uint32_t old_count;
    uint32_t first_new;
    bool old_is_checked;
    bool can_remember;
    MtMarker end; /* If the walk did not join. */
} Walk;

MT_INLINE bool same_place(const MtRemembered *old, const MtRegisters *registers)
{
    return old->pc == registers->pc && old->sp == registers->sp &&
           (MT_LIKELY(!old->needed_fp) ||
            ((!(old->needed_fp & 1) || old->fp[0] == registers->fp[0]) &&
             (!(old->needed_fp & 2) || old->fp[1] == registers->fp[1])));
}

MT_INLINE MtRegisters registers_of(const MtRemembered *entry)
{
    return (MtRegisters){ .pc = entry->pc, .sp = entry->sp, .fp = { entry->fp[0], entry->fp[1] } };
}

static MT_NOINLINE bool still_leads_to_caller(const MtRemembered *entry, MtBounds *bounds)
{
    MtRegisters registers = registers_of(entry);
    return (mt_step_quickly(entry->frame, bounds->span.start + bounds->span.size, &registers) ||
            mt_step_slowly(entry->frame, bounds, &registers)) &&
           same_place(entry - 1, &registers);
}

/* How many of the old frames, from the root, are still linked as they were. */
MT_INLINE uint32_t count_unchanged(const MtRemembered *stack, uint32_t count, MtBounds *bounds)
{
    const MtRemembered *entry = &stack[1];
    for (const MtRemembered *end = &stack[count]; entry < end; entry++) {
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
    const MtRemembered *old = &walk->stack[walk->old_count - 1];
    if (!same_place(old, registers) || old->how != how)
        return false;
    if (walk->old_is_checked)
        return true;
    uint32_t wanted = walk->old_count;
    walk->old_count = count_unchanged(walk->stack, wanted, bounds);
    walk->old_is_checked = true;
    return walk->old_count == wanted;
}

MT_INLINE MtRemembered *push(Walk *walk, const MtFrame *frame, const MtRegisters *registers,
                             unsigned how)
{
    if (MT_UNLIKELY(walk->first_new == walk->old_count))
        walk->old_count = 0;
    MtRemembered *entry = &walk->stack[--walk->first_new];
    entry->pc = registers->pc;
    entry->sp = registers->sp;
    entry->fp[0] = registers->fp[0];
    entry->fp[1] = registers->fp[1];
    entry->frame = frame;
    entry->how = how;
    return entry;
}

/* Walks until it joins the old stack, which leaves `old_count` above 0, or the stack ends. */
MT_INLINE void collect(Walk *walk, MtRegisters *registers, MtBounds *bounds)
{
    MtRemembered *entry = NULL;
    unsigned how = MT_HOW_TABLE;
    bool stepped = true;
    for (;;) {
        const MtFrame *frame = NULL;
        if (MT_LIKELY(stepped)) {
            if (try_to_join(walk, registers, how, bounds))
                return;
            MtFrame *_Atomic *link;
            frame = mt_frames_search(registers->pc, registers->interrupted, &link);
            if (MT_UNLIKELY(!frame))
                frame = mt_step_find_frame(registers, bounds);
        }
        if (MT_UNLIKELY(!frame)) {
            walk->can_remember = false;
            if (entry && stepped)
                *registers = registers_of(entry);
            unsigned guessed_how;
            if (!entry || !(frame = mt_step_guess(bounds, registers, &guessed_how))) {
                walk->end = bounds->is_own ? MT_MARKER_NO_CALLER : MT_MARKER_UNREADABLE;
                break;
            }
            how = guessed_how;
        }
        if (MT_UNLIKELY(walk->first_new == 0)) {
            walk->end = MT_MARKER_TOO_DEEP;
            break;
        }

        entry = push(walk, frame, registers, how);
        how = frame->how;
        entry->return_slot =
            mt_step_quickly(frame, bounds->span.start + bounds->span.size, registers);
        stepped = true;
        if (MT_LIKELY(entry->return_slot)) {
            entry->return_word = *entry->return_slot;
        } else if (frame->rule.kind == MT_RULE_ENTRY) {
            walk->end = MT_MARKER_ENTRY;
            break;
        } else {
            stepped = mt_step_slowly(frame, bounds, registers);
            if (frame->rule.kind == MT_RULE_SIGNAL) {
                walk->can_remember = false;
                walk->old_count = 0;
            }
        }
    }
    walk->old_count = 0;
    walk->can_remember &= walk->end == MT_MARKER_ENTRY;
}

/* Moves the new frames onto the old ones, and finds the node of each. */
MT_INLINE uint32_t intern(const Walk *walk, MtThread *thread)
{
    MtRemembered *stack = walk->stack;
    uint32_t depth = walk->old_count;
    uint32_t node = depth ? stack[depth - 1].node : mt_node_of_marker(walk->end);
    unsigned needed_fp = depth ? stack[depth - 1].needed_fp : 0;

    for (uint32_t i = walk->first_new; i < mt_settings.max_depth; i++, depth++) {
        MtRemembered entry = stack[i];
        const MtFrame *frame = entry.frame;
        if (!frame->is_ours) {
            uint32_t child = mt_nodes_child(node, frame, entry.how, thread->slot);
            if (MT_UNLIKELY(!child)) {
                node |= MT_NODE_IS_CUT;
                break;
            }
            node = child;
        }
        if (MT_UNLIKELY(needed_fp & frame->rule.fp_saved)) {
            entry.return_slot = NULL;
            needed_fp &= ~(unsigned)frame->rule.fp_saved;
        }
        if (MT_UNLIKELY(frame->rule.base != MT_BASE_SP) && depth)
            needed_fp |= 1U << frame->rule.base;
        entry.node = node;
        entry.needed_fp = needed_fp;
        stack[depth] = entry;
    }
    thread->depth = walk->can_remember ? depth : 0;
    return node;
}

uint32_t mt_walk(MtThread *thread, MtRegisters *registers)
{
    MtBounds bounds;
    mt_bounds_find(registers->sp, &bounds);
    registers->interrupted = false;

    uint32_t unloads = atomic_load_explicit(&mt_modules.unloads, memory_order_relaxed);
    Walk walk = {
        .stack = thread->stack,
        .old_count = bounds.is_own && thread->unloads == unloads ? thread->depth : 0,
        .first_new = mt_settings.max_depth,
        .can_remember = bounds.is_own,
    };
    thread->unloads = unloads;
    thread->depth = 0; /* In case a signal handler jumps out of the walk. */
    collect(&walk, registers, &bounds);
    return intern(&walk, thread);
}
