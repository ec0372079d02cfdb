#include "collector/ingest/apply.h"

#include "collector/base/doorbell.h"
#include "collector/ingest/announcements.h"
#include "collector/ingest/cap.h"
#include "collector/ingest/resources.h"
#include "collector/model/forks.h"
#include "collector/model/ledger.h"
#include "collector/model/stacks.h"
#include "common/allocators.h"

enum { PREFETCH_DISTANCE = 24, PREFETCH_FROM_CAPACITY = 1 << 12 };

static inline MtWriterState *writer_of(const MtProcess *process, const MtMessage *message)
{
    const MtRunning *running = process->running;
    if (message->thread >= running->writers.count)
        return NULL;
    MtWriterState *writer = &running->writers.items[message->thread];
    return writer->is_known ? writer : NULL;
}

static __attribute__((noinline)) uint32_t look_up_site(MtProcess *process, uint32_t shim_node,
                                                       uint16_t thread, MtSiteKind kind)
{
    uint32_t node = mt_announced_node(process, shim_node);
    if (!node)
        node = mt_stacks_marker(&process->model->stacks, 0, MT_MARKER_NOT_RECORDED);
    uint32_t site = mt_cap_site(process, node, thread, kind);
    if (shim_node < process->running->nodes.count)
        process->running->nodes.items[shim_node].site_plus_one = site + 1;
    return site;
}

static inline uint32_t find_site(MtProcess *process, uint32_t shim_node, uint16_t thread,
                                 MtSiteKind kind)
{
    const MtRunning *running = process->running;
    uint32_t last = shim_node < running->nodes.count
                        ? running->nodes.items[shim_node].site_plus_one - 1
                        : MT_NO_SITE;
    if (last != MT_NO_SITE && process->sites.all.items[last].thread == thread &&
        process->sites.all.items[last].kind == kind)
        return last;
    return look_up_site(process, shim_node, thread, kind);
}

static inline bool is_range(const MtMessage *message)
{
    return mt_ranges_can_hold(message->address, message->size);
}

/* Out of line, for all but the common free. */
static __attribute__((noinline)) void release(MtProcess *process, const MtBlock *block)
{
    mt_ledger_release(process, block);
}

static inline void log_change(MtProcess *process, const MtBlock *block, bool was_added)
{
    if (process->running->forks.logs_changes)
        mt_forks_log(process, block, was_added);
}

MT_HOT bool detach(MtProcess *process, const MtMessage *message, MtBlock *out)
{
    if (!mt_blocks_take(&process->running->blocks, (uintptr_t)message->address, out)) {
        process->unmatched_frees += !process->sample_bytes;
        return false;
    }
    if (message->extra & MT_FOLLOWS_UNSAMPLED) {
        const MtSite *site = &process->sites.all.items[mt_birth_site(out->birth)];
        process->threads.items[site->thread].last_allocation = 0;
    }
    log_change(process, out, false);
    return true;
}

MT_HOT bool attach(MtProcess *process, const MtBlock *block)
{
    MtBlock replaced;
    if (!mt_blocks_put(&process->running->blocks, block, &replaced))
        return false;
    if (replaced.address) {
        /* Its free was lost, or went past the hooks. */
        release(process, &replaced);
        log_change(process, &replaced, false);
    }
    log_change(process, block, true);
    return true;
}

MT_HOT bool allocate(MtProcess *process, const MtWriterState *writer, const MtMessage *message,
                     MtSiteKind kind)
{
    uint32_t site = find_site(process, message->node, writer->entry, kind);
    const MtBlock block = { (uintptr_t)message->address, (size_t)message->size,
                            mt_birth(site, mt_clock.tick) };
    if (site == MT_NO_SITE || !block.address || !is_range(message))
        return false;
    if (!process->sites.all.items[site].allocations && kind == MT_SITE_HEAP)
        mt_model_note_allocator(process->model, process->sites.all.items[site].node,
                                message->type == MT_MESSAGE_RESIZE_END ? MT_ALLOCATOR_REALLOC
                                                                       : message->extra);
    uint8_t sampling = process->sites.all.items[site].sampling;
    if (sampling <= MT_SAMPLED_BY_SHIM ||
        mt_sampling_keeps(process, kind == MT_SITE_HEAP ? MT_SAMPLED_BY_SHIM : 0, sampling,
                          block.size)) {
        if (!attach(process, &block))
            return false;
        mt_ledger_allocate(process, &block);
    }
    if (kind == MT_SITE_HEAP)
        process->threads.items[writer->entry].last_allocation = block.address;
    if (process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR && message->extra == MT_FROM_MALLOC) {
        /* Whatever stands in front of our malloc passes its calls on. */
        process->flags &= ~(uint32_t)MT_PROCESS_FLAG_HIDDEN_ALLOCATOR;
        mt_mark_changed(&process->identity_epoch);
    }
    return true;
}

static inline void end_resize(MtProcess *process, MtWriterState *writer)
{
    if (writer->resizing.address)
        release(process, &writer->resizing);
    writer->resizing.address = 0;
}

static void end_unmap(MtProcess *process, MtRanges *pieces)
{
    for (uint32_t i = 0; i < pieces->count; i++)
        release(process, &pieces->items[i]);
    pieces->count = 0;
}

static bool begin_unmap(MtProcess *process, MtWriterState *writer, const MtMessage *message)
{
    end_unmap(process, &writer->unmapping);
    /* The kernel refuses a range that wraps, and that failure comes next. */
    return !is_range(message) ||
           mt_ranges_cut(&process->running->mappings, (uintptr_t)message->address,
                         (size_t)message->size, &writer->unmapping);
}

static bool map(MtProcess *process, MtWriterState *writer, const MtMessage *message)
{
    uint32_t site = find_site(process, message->node, writer->entry, MT_SITE_MAPPING);
    /* It replaces whatever was there. */
    if (site == MT_NO_SITE || !message->size || !is_range(message) ||
        !begin_unmap(process, writer, message))
        return false;
    end_unmap(process, &writer->unmapping);
    const MtBlock pages = { (uintptr_t)message->address, (size_t)message->size,
                            mt_birth(site, mt_clock.tick) };
    if (!mt_ranges_insert(&process->running->mappings, &pages))
        return false;
    mt_ledger_allocate(process, &pages);
    return true;
}

static bool deepen(MtProcess *process, const MtWriterState *writer, const MtMessage *message)
{
    uint32_t site = find_site(process, message->node, writer->entry, MT_SITE_MAIN_STACK);
    if (site == MT_NO_SITE || !is_range(message))
        return false;
    mt_ledger_allocate(process, &(MtBlock){ (uintptr_t)message->address, (size_t)message->size,
                                            mt_birth(site, mt_clock.tick) });
    return true;
}

static void free_at(MtProcess *process, uintptr_t address)
{
    MtBlock block;
    if (mt_blocks_take(&process->running->blocks, address, &block)) {
        log_change(process, &block, false);
        release(process, &block);
    }
}

/* Tries each address at which a block can start, or each slot of the table if those are fewer. */
static bool free_range(MtProcess *process, const MtMessage *message)
{
    const MtBlocks *blocks = &process->running->blocks;
    const uintptr_t start = (uintptr_t)message->address;
    const size_t step = sizeof(uint32_t);
    if (!is_range(message))
        return false;
    if (message->size / step < blocks->capacity) {
        for (size_t offset = 0; offset < message->size; offset += step)
            free_at(process, start + offset);
        return true;
    }
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        /* Taking a block moves a later one into its slot. */
        while (blocks->slots[i].address && blocks->slots[i].address - start < message->size)
            free_at(process, blocks->slots[i].address);
    }
    return true;
}

/* Puts back what the call would have released. What cannot go back is released after all. */
static void undo_failed_call(MtProcess *process, MtWriterState *writer)
{
    process->failed_calls++;
    if (writer->resizing.address && attach(process, &writer->resizing))
        writer->resizing.address = 0;
    end_resize(process, writer);
    for (uint32_t i = 0; i < writer->unmapping.count; i++) {
        if (!mt_ranges_insert(&process->running->mappings, &writer->unmapping.items[i]))
            release(process, &writer->unmapping.items[i]);
    }
    writer->unmapping.count = 0;
}

static bool apply_resource(MtProcess *process, const MtWriterState *writer,
                           const MtMessage *message)
{
    MtSiteKind kind = mt_resources_kind(process, message);
    uint32_t site = writer && kind != MT_SITE_KINDS
                        ? find_site(process, message->node, writer->entry, kind)
                        : MT_NO_SITE;
    return mt_resources_apply(process, message, site);
}

static __attribute__((noinline)) bool apply_rare(MtProcess *process, MtWriterState *writer,
                                                 const MtMessage *message)
{
    mt_process_mark_changed(process, NULL);
    if (mt_message_is_resource(message))
        return apply_resource(process, writer, message);
    if (message->type == MT_MESSAGE_FREE_RANGE)
        return free_range(process, message);
    switch (writer ? message->type : 0) {
    case MT_MESSAGE_DEEPER:
        return deepen(process, writer, message);
    case MT_MESSAGE_FAILED:
        undo_failed_call(process, writer);
        return true;
    case MT_MESSAGE_POOL_BLOCK:
        return allocate(process, writer, message, MT_SITE_POOL);
    case MT_MESSAGE_MAP:
        return map(process, writer, message);
    case MT_MESSAGE_UNMAP_BEGIN:
        return begin_unmap(process, writer, message);
    case MT_MESSAGE_UNMAP_END:
        end_unmap(process, &writer->unmapping);
        return true;
    default:
        return mt_apply_announcement(process, writer, message);
    }
}

MT_HOT bool apply(MtProcess *process, const MtMessage *message)
{
    if (message->type == MT_MESSAGE_FREE) {
        MtBlock block;
        if (detach(process, message, &block))
            mt_ledger_release(process, &block);
        return true;
    }
    MtWriterState *writer = writer_of(process, message);
    if (writer && message->type == MT_MESSAGE_RESIZE_BEGIN) {
        end_resize(process, writer);
        detach(process, message, &writer->resizing);
        return true;
    }
    if (writer && message->type == MT_MESSAGE_RESIZE_END) {
        end_resize(process, writer);
        if (!message->address)
            return true;
    } else if (!writer || message->type != MT_MESSAGE_ALLOCATE) {
        return apply_rare(process, writer, message);
    }
    return allocate(process, writer, message, MT_SITE_HEAP);
}

static void apply_batch(MtProcess *process, const MtBatch *batch)
{
    const MtBlocks *blocks = &process->running->blocks;
    if (process->running->forks.origin)
        mt_forks_settle(process);
    if (blocks->count + (uint32_t)(batch->end - batch->first) > blocks->full_at)
        mt_cap_make_room(process);
    const MtMessage *ahead = blocks->capacity >= PREFETCH_FROM_CAPACITY ? batch->first : batch->end;
    for (const MtMessage *message = batch->first; message < batch->end; message++) {
        for (; ahead < batch->end && ahead - message < PREFETCH_DISTANCE; ahead++)
            mt_blocks_prefetch(blocks, (uintptr_t)ahead->address);
        if (!apply(process, message))
            process->lost_events++;
    }
}

/* The ring's counters wrap, so only their changes count. */
static uint32_t take_increase(_Atomic uint32_t *counter, uint32_t *seen)
{
    uint32_t increase = atomic_load_explicit(counter, memory_order_relaxed) - *seen;
    *seen += increase;
    return increase;
}

static bool take_pause(MtProcess *process)
{
    bool is_paused =
        atomic_load_explicit(&process->running->reader.ring->paused, memory_order_relaxed);
    if (is_paused == !!(process->state_flags & MT_STATE_FLAG_PAUSED))
        return false;
    process->state_flags ^= MT_STATE_FLAG_PAUSED;
    return true;
}

static bool take_losses(MtProcess *process)
{
    MtRunning *running = process->running;
    MtRing *ring = running->reader.ring;
    uint64_t lost = (uint64_t)take_increase(&ring->lost_events, &running->seen_lost_events) +
                    running->reader.lost;
    uint32_t untraced = take_increase(&ring->untraced_children, &running->seen_untraced_children);
    running->reader.lost = 0;
    process->lost_events += lost;
    process->untraced_children += untraced;
    return lost || untraced;
}

bool mt_apply_ring(MtProcess *process)
{
    static MtBatch batch;
    MtRingReader *reader = &process->running->reader;
    bool any = take_losses(process);
    if (process->running->exit.wants_scan)
        atomic_fetch_add(&reader->ring->mailbox.heartbeat, 1);
    mt_growth_advance(process);
    uint32_t first_ticket = reader->tail;
    mt_ring_reader_look(reader);
    for (; mt_ring_reader_read(reader, &batch); any = true)
        apply_batch(process, &batch);
    if (mt_ring_reader_finish(reader))
        mt_futex_wake_all(&reader->ring->tail);
    mt_growth_add_work(process, reader->tail - first_ticket);
    any |= take_losses(process);
    any |= take_pause(process);
    if (any) {
        mt_process_mark_changed(process, NULL);
        if (process->end)
            process->end_tick = mt_clock.tick;
    }
    return any;
}
