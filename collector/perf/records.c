#include "collector/perf/records.h"

#include "collector/base/clock.h"
#include "collector/perf/descriptors.h"
#include "collector/perf/keys.h"
#include "collector/perf/registers.h"
#include "collector/perf/stack.h"
#include "collector/perf/tracee-threads.h"

#include "collector/perf/state.h"
#include <string.h>

enum { LOSS_MEMORY_MS = 5000 };

/* Zeros past the end. */
static void take(MtCursor *body, void *out, size_t size)
{
    MtCursor part = mt_cursor_take(body, size);
    if (body->failed)
        memset(out, 0, size);
    else
        memcpy(out, part.next, size);
}

static uint64_t take_word(MtCursor *body)
{
    uint64_t word;
    take(body, &word, sizeof word);
    return word;
}

static uint32_t take_half(MtCursor *body)
{
    uint32_t half;
    take(body, &half, sizeof half);
    return half;
}

static MtCursor take_words(MtCursor *body, uint64_t count)
{
    return mt_cursor_take(body, count > UINT16_MAX ? UINT64_MAX : count * sizeof(uint64_t));
}

static const char *take_text(const MtCursor *body)
{
    size_t size = mt_cursor_left(body);
    return size && memchr(body->next, 0, size) ? (const char *)body->next : "";
}

static MtPerfIdentity identity_of(const MtPerfHeader *header, MtCursor body)
{
    MtPerfIdentity identity;
    mt_cursor_take(&body, header->type == MT_PERF_SAMPLE ? sizeof(uint64_t)
                                                         : mt_cursor_left(&body) - sizeof identity);
    take(&body, &identity, sizeof identity);
    return identity;
}

/* Any record of a process shows that it has the event. */
static MtPerfTracee *tracee_with(MtPerf *perf, const MtPerfEvent *event, uint32_t root,
                                 uint32_t pid)
{
    /* A task that is nearly gone has no number. */
    MtPerfTracee *tracee = pid == UINT32_MAX ? NULL : mt_perf_tracee_get(perf, pid);
    if (tracee && !tracee->roots[event->slot])
        tracee->roots[event->slot] = root;
    return tracee;
}

/* Of the events with one name, a process's samples count for one: the system's, or the first. */
static bool is_shadowed(MtPerf *perf, const MtPerfEvent *event, const MtPerfTracee *tracee)
{
    for (int slot = 0, seen = 0; seen < (int)perf->events.running_count; slot++) {
        const MtPerfEvent *other = perf->events.running[slot];
        seen += other != NULL;
        if (!other || other == event || !other->source.attr.period)
            continue;
        bool is_wide = other->wish.target == MT_TARGET_SYSTEM;
        bool comes_first =
            is_wide == (event->wish.target == MT_TARGET_SYSTEM) ? other->id < event->id : is_wide;
        if (comes_first && (is_wide || tracee->roots[slot]) &&
            strcmp(other->spec.name, event->spec.name) == 0)
            return true;
    }
    return false;
}

static void take_user_state(MtCursor *body, const MtPerfAttr *attr, MtPerfState *state)
{
    if ((state->abi = take_word(body)) != MT_REGISTERS_NONE)
        state->registers = take_words(body, (uint64_t)__builtin_popcountll(attr->register_mask));
    uint64_t room = take_word(body);
    MtCursor copy = mt_cursor_take(body, room);
    uint64_t size = room ? take_word(body) : 0;
    state->stack = mt_cursor_take(&copy, size);
    state->is_stack_cut = size && size == room;
}

static void apply_sample(MtPerf *perf, MtPerfEvent *event, uint32_t root,
                         const MtPerfHeader *header, MtCursor body)
{
    const MtPerfAttr *attr = &event->source.attr;
    /* At a kretprobe, ARM does not save the register that tells the mode. */
    bool is_in_user =
        (header->misc & MT_MISC_MODE) == MT_MISC_USER && event->spec.probe != MT_PROBE_KERNEL;
    MtPerfState state = { .ip = take_word(&body),
                          .is_in_user = is_in_user,
                          .wants_frames = event->source.has_frames,
                          .is_flat = !(attr->sample_type & MT_WITH_REGISTERS) };
    MtPerfIdentity identity;
    take(&body, &identity, sizeof identity);
    MtPerfSite samples = { .event = event->id, .count = 1, .weight = attr->period };
    if (attr->sample_type & MT_WITH_PERIOD)
        samples.weight = take_word(&body);
    if (attr->sample_type & MT_WITH_CALLCHAIN)
        state.chain = take_words(&body, take_word(&body));
    MtCursor raw = mt_cursor_take(&body, attr->sample_type & MT_WITH_RAW ? take_half(&body) : 0);
    if (!state.is_flat)
        take_user_state(&body, attr, &state);
    const MtPerfFields *fields = &event->source.fields;
    state.returned_from = mt_perf_field_number(mt_perf_field_bytes(&fields->function, raw), false);
    state.kernel_caller = mt_perf_field_number(mt_perf_field_bytes(&fields->link, raw), false);

    MtPerfTracee *tracee = tracee_with(perf, event, root, identity.pid);
    if (tracee && is_shadowed(perf, event, tracee))
        return;
    if (tracee && !body.failed) {
        mt_perf_tracee_know_space(perf, tracee);
        samples.node = mt_perf_stack_intern(perf, &state, &tracee->space);
    }
    if (!samples.node) {
        event->dropped++;
        mt_mark_changed(&event->counter_epoch);
        return;
    }
    if (event->source.field.form)
        samples.key = mt_perf_key_of(perf, &event->source.field, raw, &event->added_keys);
    mt_perf_tracee_add(perf, tracee, event, identity.tid, &samples);
    mt_perf_log_add(perf, event, tracee, &identity, samples.node, raw);
}

static void apply_mapping(MtPerf *perf, MtPerfTracee *tracee, MtCursor body)
{
    MtMapsLine mapping = { .start = take_word(&body) };
    mapping.end = mapping.start + take_word(&body);
    mapping.offset = take_word(&body);
    mapping.path = take_text(&body);
    /* Some kernels give these their address as an offset. */
    if (*mapping.path == '[')
        mapping.offset = 0;
    mt_perf_space_map(perf, &tracee->space, tracee->pid, &mapping);
}

static void apply_name(MtPerf *perf, const MtPerfEvent *event, MtPerfTracee *tracee, uint32_t tid,
                       const MtPerfHeader *header, MtCursor body)
{
    const char *name = take_text(&body);
    if (header->misc & MT_MISC_EXEC) {
        mt_perf_tracee_exec(perf, tracee, identity_of(header, body).time_ns);
        tracee->knows_space = event->source.attr.mmap;
    }
    if (tid == tracee->pid)
        mt_perf_tracee_rename(tracee, name);
    mt_perf_thread_rename(tracee, tid, name);
}

static void apply_fork(MtPerf *perf, const MtPerfEvent *event, uint32_t root, uint32_t pid,
                       uint32_t parent_pid, MtCursor body)
{
    uint32_t tid = take_half(&body);
    take_half(&body); /* The parent's thread. */
    MtPerfTracee *parent = mt_perf_tracee_get(perf, parent_pid);
    MtPerfTracee *tracee = mt_perf_tracee_get(perf, pid);
    if (!parent || !tracee)
        return;
    if (tracee != parent) {
        if (event->source.attr.period)
            mt_perf_tracee_know_space(perf, parent);
        mt_perf_tracee_fork(perf, tracee, parent, take_word(&body));
    }
    tracee_with(perf, event, root, pid);
    mt_perf_thread_get(tracee, tid);
}

static void apply_loss(MtPerf *perf, MtPerfEvent *event, uint64_t count)
{
    perf->lost_ms = mt_clock.now_ms;
    mt_perf_log_loss(perf, count);
    for (MtPerfTracee *tracee = perf->tracees; tracee; tracee = tracee->next)
        tracee->knows_space = false;
    /* The event that writes next gets the blame for all that share its buffer. */
    if (!(event->source.attr.read_format & MT_READ_LOST))
        event->dropped += count;
    mt_mark_changed(&event->counter_epoch);
}

void mt_perf_record_apply(MtPerf *perf, MtPerfEvent *event, uint32_t root,
                          const MtPerfHeader *header, MtCursor body)
{
    if (header->type == MT_PERF_SAMPLE) {
        apply_sample(perf, event, root, header, body);
        return;
    }
    uint32_t pid = take_half(&body);
    uint32_t second = take_half(&body); /* The thread, but for a fork or exit the parent. */
    MtPerfTracee *tracee;
    switch (header->type) {
    case MT_PERF_MMAP:
        if ((tracee = tracee_with(perf, event, root, pid)))
            apply_mapping(perf, tracee, body);
        break;
    case MT_PERF_COMM:
        if ((tracee = tracee_with(perf, event, root, pid)))
            apply_name(perf, event, tracee, second, header, body);
        break;
    case MT_PERF_FORK:
        apply_fork(perf, event, root, pid, second, body);
        break;
    case MT_PERF_EXIT:
        if ((tracee = mt_perf_tracee_find(perf, pid))) {
            uint32_t tid = take_half(&body);
            tracee->leader_has_exited |= tid == pid;
            mt_perf_thread_exit(tracee, tid);
        }
        break;
    case MT_PERF_LOST:
        apply_loss(perf, event, take_word(&body));
        break;
    case MT_PERF_THROTTLE:
        event->throttles++;
        mt_mark_changed(&event->counter_epoch);
        break;
    default:
        break;
    }
}

static void visit(MtPerf *perf, const MtPerfHeader *header, MtCursor body)
{
    const MtPerfDescriptor *descriptor =
        mt_perf_descriptor_find(perf, identity_of(header, body).id);
    if (descriptor)
        mt_perf_record_apply(perf, descriptor->event, descriptor->root, header, body);
}

MtBuffersState mt_perf_records_read(MtPerf *perf)
{
    MtBuffersState state = mt_perf_buffers_read(perf, visit);
    mt_perf_profiles_stamp(perf);
    return state;
}

bool mt_perf_records_were_lost(MtPerf *perf)
{
    return perf->lost_ms && mt_clock.now_ms - perf->lost_ms < LOSS_MEMORY_MS;
}
