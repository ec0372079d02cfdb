#include "collector/ingest/announcements.h"

#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/procfs.h"
#include "collector/ingest/cap.h"
#include "collector/ingest/resources.h"
#include "collector/model/forks.h"
#include "collector/model/model.h"

/* The shim skips an id for each message that it drops, but never this many. */
enum { MAX_SKIPPED_NODES = 1 << 16, MAX_SHIM_MODULES = 1 << 15 };

uint32_t mt_announced_node(const MtProcess *process, uint32_t shim_id)
{
    if (shim_id >= 1 && shim_id <= MT_MARKER_COUNT)
        return mt_stacks_marker(&process->model->stacks, 0, shim_id - 1);
    const MtRunning *running = process->running;
    return shim_id < running->nodes.count ? running->nodes.items[shim_id].node : 0;
}

static bool add_node(MtProcess *process, const MtMessage *message)
{
    MtRunning *running = process->running;
    uint32_t id = message->node;
    uint64_t shim_module = message->size >> MT_HOW_BITS;
    MtHow how = message->size & ((1 << MT_HOW_BITS) - 1);
    uint16_t module =
        shim_module < process->loads.count ? process->loads.items[shim_module].module : 0;
    uint32_t parent = mt_announced_node(process, message->extra);
    if (!parent && process->flags & MT_PROCESS_FLAG_CUT_STACKS)
        parent = mt_cap_note_cut(process);
    /* One that has joined late, or is attached again, goes on from the ids that it used before. */
    bool skips_too_many = id > running->nodes.count + MAX_SKIPPED_NODES &&
                          (running->nodes.count ||
                           !(process->flags & (MT_PROCESS_FLAG_LATE | MT_PROCESS_FLAG_ATTACHED)));
    if (id < MT_FIRST_NODE || id >= MT_MAX_NODES || skips_too_many || !parent ||
        (shim_module && !module) || how == MT_HOW_MARKER || how > MT_HOW_INTERRUPTED)
        return false;
    uint32_t node = mt_cap_has_room_for_stacks()
                        ? mt_stacks_intern(&process->model->stacks, parent, module, how,
                                           (uintptr_t)message->address)
                        : 0;
    /* A stack for which there is no room loses its frames, but none of its events. */
    if (!mt_array_reserve(&running->nodes, id + 1) || !node)
        node = mt_cap_note_cut(process);
    if (id >= running->nodes.count && id < running->nodes.capacity)
        running->nodes.count = id + 1;
    if (id < running->nodes.count)
        running->nodes.items[id] = (MtShimNode){ .node = node };
    if (message->extra == 1 + MT_MARKER_TABLE_FULL)
        mt_cap_note_cut(process);
    if (id % MT_CAP_CHECK_PERIOD == 0)
        mt_cap_limit_stacks(process->model);
    return true;
}

static bool add_to_blob(MtWriterState *writer, const MtMessage *message)
{
    if (message->extra > MT_MAX_BLOB_BYTES - sizeof message->text ||
        (!writer->blob && !(writer->blob = mt_budget_take(MT_MAX_BLOB_BYTES))))
        return false;
    memcpy(&writer->blob[message->extra], message->text, sizeof message->text);
    return true;
}

static bool add_module(MtProcess *process, MtWriterState *writer, const MtMessage *message)
{
    uint32_t id = message->node;
    if (!writer->blob || message->size > MT_MAX_BLOB_BYTES || !id || id >= MAX_SHIM_MODULES ||
        !mt_array_reserve(&process->loads, id + 1))
        return false;
    uint16_t module =
        mt_modules_intern(&process->model->modules, mt_cursor(writer->blob, (size_t)message->size),
                          process->identity.arch);
    mt_budget_give_back(writer->blob, MT_MAX_BLOB_BYTES);
    writer->blob = NULL;
    if (id >= process->loads.count)
        process->loads.count = id + 1;
    process->loads.items[id] = (MtLoad){ .bias = message->address, .module = module };
    mt_mark_changed(&process->loads.items[id].epoch);
    return module;
}

static bool add_mark(MtProcess *process, const MtWriterState *writer, const MtMessage *message)
{
    if (message->size > MT_MAX_LABEL_BYTES || (message->size && !writer->blob))
        return false;
    mt_marks_add(&process->marks, message->size ? (const void *)writer->blob : "",
                 (size_t)message->size);
    return true;
}

static bool bind_writer(MtWriterState *writer, int entry)
{
    writer->is_known = entry >= 0;
    writer->entry = (uint16_t)entry;
    return writer->is_known;
}

static bool try_to_add_thread(MtProcess *process, const MtMessage *message)
{
    MtRunning *running = process->running;
    uint32_t count = message->thread + 1U;
    if (!mt_array_reserve(&running->writers, count))
        return false;
    if (count > running->writers.count)
        running->writers.count = count;
    MtWriterState *writer = &running->writers.items[message->thread];
    if (writer->is_known)
        mt_threads_end(&process->threads, writer->entry);
    return bind_writer(writer, mt_threads_start(&process->threads, message->extra, message->text));
}

/* Every event of a thread that is not known would be lost. */
static bool add_thread(MtProcess *process, const MtMessage *message)
{
    if (!message->thread)
        return false;
    while (!try_to_add_thread(process, message)) {
        if (!mt_cap_force_room(process->model))
            return false;
    }
    return true;
}

static void answer_mapping(const MtProcess *process, const MtMessage *message)
{
    static MtMapsSearch search;
    if (!mt_procfs_may_inspect(process->pid, process->uid) ||
        mt_procfs_search_maps(process->pid, message->address, &search) != 0)
        mt_maps_search_start(&search, message->address);

    MtMappingAnswer *answer = &process->running->reader.ring->answer;
    uint32_t writing = atomic_load(&answer->sequence) | 1;
    atomic_store(&answer->sequence, writing);
    /* Pairs with the fence before the shim's second look at the sequence. */
    atomic_thread_fence(memory_order_release);
    answer->echo = message->extra;
    answer->address = message->address;
    answer->mapping = search.found;
    atomic_store_explicit(&answer->sequence, writing + 1, memory_order_release);
    mt_futex_wake_all(&answer->sequence);
}

static void note_exit(MtProcess *process, const MtMessage *message)
{
    bool is_first = !process->running->exit.has_begun;
    process->running->exit.has_begun = true;
    process->running->exit.is_saved = false;
    process->running->exit.left_children = message->extra & MT_EXIT_HAS_CHILDREN;
    process->running->exit.wants_scan = message->extra & MT_EXIT_WANTS_SCAN;
    if (is_first)
        mt_resources_note_exit(process);
    mt_process_sample(process, mt_procfs_rss_bytes(process->pid), 0);
    if (is_first)
        mt_marks_count_generations(process);
    mt_process_set_end(process, MT_END_EXIT,
                       message->extra & MT_EXIT_HAS_STATUS ? (int)(message->size & 0xff) : -1);
}

bool mt_apply_announcement(MtProcess *process, MtWriterState *writer, const MtMessage *message)
{
    switch (message->type) {
    case MT_MESSAGE_NODE:
        return add_node(process, message);
    case MT_MESSAGE_BLOB:
        return writer && add_to_blob(writer, message);
    case MT_MESSAGE_MODULE:
        return writer && add_module(process, writer, message);
    case MT_MESSAGE_THREAD:
        return add_thread(process, message);
    case MT_MESSAGE_RENAME:
        return writer && bind_writer(writer, mt_threads_rename(&process->threads, writer->entry,
                                                               message->text));
    case MT_MESSAGE_FORK:
        mt_forks_mark(process, message->extra);
        return true;
    case MT_MESSAGE_FORK_FAILED:
        mt_forks_cancel(process, message->extra);
        return true;
    case MT_MESSAGE_EXIT:
        note_exit(process, message);
        return true;
    case MT_MESSAGE_ABANDON:
        mt_ring_reader_abandon(&process->running->reader, message->extra);
        return true;
    case MT_MESSAGE_MARK:
        return writer && add_mark(process, writer, message);
    case MT_MESSAGE_ALLOCATOR:
        process->flags |= message->extra & MT_ALLOCATOR_FLAGS;
        mt_mark_changed(&process->identity_epoch);
        return true;
    case MT_MESSAGE_ASK_MAPPING:
        answer_mapping(process, message);
        return true;
    default:
        return false;
    }
}
