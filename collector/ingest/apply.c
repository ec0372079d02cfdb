#include "collector/ingest/apply.h"

#include "collector/base/doorbell.h"
#include "collector/ingest/announcements.h"
#include "collector/ingest/apply-plain.h"
#include "collector/ingest/cap.h"
#include "collector/ingest/resources.h"
#include "collector/model/forks.h"
#include "collector/model/ledger.h"
#include "collector/model/stacks.h"
#include "common/allocators.h"

static MtWriterState *writer_of(const MtProcess *process, const MtMessage *message)
{
    const MtRunning *running = process->running;
    if (message->thread >= running->writers.count)
        return NULL;
    MtWriterState *writer = &running->writers.items[message->thread];
    return writer->is_known ? writer : NULL;
}

static uint32_t look_up_site(MtProcess *process, uint32_t shim_node, uint16_t thread,
                             MtSiteKind kind)
{
    uint32_t node = mt_announced_node(process, shim_node);
    if (!node)
        node = mt_stacks_marker(&process->model->stacks, 0, MT_MARKER_NOT_RECORDED);
    uint32_t site = mt_cap_site(process, node, thread, kind);
    if (shim_node < process->running->nodes.count)
        process->running->nodes.items[shim_node].site_plus_one = site + 1;
    return site;
}

static uint32_t find_site(MtProcess *process, uint32_t shim_node, uint16_t thread, MtSiteKind kind)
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

static bool is_range(const MtMessage *message)
{
    return mt_ranges_can_hold(message->address, message->size);
}

static void log_change(MtProcess *process, const MtBlock *block, bool was_added)
{
    if (process->running->forks.logs_changes)
        mt_forks_log(process, block, was_added);
}

static bool detach(MtProcess *process, const MtMessage *message, MtBlock *out)
{
    if (!mt_blocks_take(&process->running->blocks, (uintptr_t)message->address, out)) {
        process->unmatched_frees += !process->sample_bytes;
        return false;
    }
    if (process->identity.sample_bytes && message->extra & MT_FOLLOWS_UNSAMPLED) {
        const MtSite *site = &process->sites.all.items[mt_birth_site(out->birth)];
        process->threads.items[site->thread].last_allocation = 0;
    }
    log_change(process, out, false);
    return true;
}

static bool attach(MtProcess *process, const MtBlock *block)
{
    MtBlock replaced;
    bool fits = mt_blocks_put(&process->running->blocks, block, &replaced);
    if (replaced.address) {
        /* Its free was lost, or went past the hooks. */
        mt_ledger_release(process, &replaced);
        log_change(process, &replaced, false);
    }
    if (fits)
        log_change(process, block, true);
    return fits;
}

/* Keeps the block, unless its site's sample passes it over. */
static bool keep(MtProcess *process, const MtBlock *block, MtSiteKind kind)
{
    do {
        uint8_t sampling = process->sites.all.items[mt_birth_site(block->birth)].sampling;
        if (sampling > MT_SAMPLED_BY_SHIM &&
            !mt_sampling_keeps(process, kind == MT_SITE_HEAP ? MT_SAMPLED_BY_SHIM : 0, sampling,
                               block->size))
            return true;
        if (attach(process, block)) {
            mt_ledger_allocate(process, block);
            return true;
        }
    } while (mt_cap_force_room(process->model));
    return false;
}

static bool allocate(MtProcess *process, const MtWriterState *writer, const MtMessage *message,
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
    if (!keep(process, &block, kind))
        return false;
    if (kind == MT_SITE_HEAP)
        process->threads.items[writer->entry].last_allocation = block.address;
    if (process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR && message->extra == MT_FROM_MALLOC) {
        /* Whatever stands in front of our malloc passes its calls on. */
        process->flags &= ~(uint32_t)MT_PROCESS_FLAG_HIDDEN_ALLOCATOR;
        mt_mark_changed(&process->identity_epoch);
    }
    return true;
}

static void end_resize(MtProcess *process, MtWriterState *writer)
{
    if (writer->resizing.address)
        mt_ledger_release(process, &writer->resizing);
    writer->resizing.address = 0;
}

static void end_unmap(MtProcess *process, MtRanges *pieces)
{
    for (uint32_t i = 0; i < pieces->count; i++)
        mt_ledger_release(process, &pieces->items[i]);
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

void mt_apply_free(MtProcess *process, uintptr_t address)
{
    MtBlock block;
    if (mt_blocks_take(&process->running->blocks, address, &block)) {
        log_change(process, &block, false);
        mt_ledger_release(process, &block);
    }
}

typedef struct {
    MtProcess *process;
    uintptr_t start;
    size_t size;
} Range;

static bool release_if_inside(const MtBlock *block, void *context)
{
    const Range *range = context;
    if (block->address - range->start >= range->size || block->address & MT_POOL_TAG)
        return true;
    mt_ledger_release(range->process, block);
    return false;
}

static bool note_first(const MtEntry *entry, void *address)
{
    *(uintptr_t *)address = entry->block.address;
    return false;
}

/* Goes through the pages of the range, or through the whole table if that is quicker. */
static bool free_range(MtProcess *process, const MtMessage *message)
{
    MtBlocks *blocks = &process->running->blocks;
    Range range = { process, (uintptr_t)message->address, (size_t)message->size };
    if (!is_range(message) || !range.size)
        return is_range(message);
    if (range.size / MT_HEAP_PAGE_BYTES > blocks->count) {
        mt_forks_copy_for_all(process);
        mt_blocks_filter(blocks, release_if_inside, &range);
        return true;
    }
    const uintptr_t last = range.start + (range.size - 1);
    for (uintptr_t at = range.start; !mt_blocks_visit_range(blocks, at, last, note_first, &at);)
        mt_apply_free(process, at);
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
            mt_ledger_release(process, &writer->unmapping.items[i]);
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

static bool apply_rare(MtProcess *process, MtWriterState *writer, const MtMessage *message)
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

static bool apply(MtProcess *process, const MtMessage *message)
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

static void apply_run(MtProcess *process, const MtRun *run)
{
    for (const MtMessage *next = run->first;
         next != run->end && (next = mt_apply_plain(process, next, run->end)) != run->end; next++) {
        MtMessage copy;
        memcpy(&copy, next, sizeof copy);
        /* Otherwise the compiler could read the ring in place of the copy. */
        atomic_signal_fence(memory_order_seq_cst);
        if (!apply(process, &copy))
            process->lost_events++;
    }
}

static void apply_batch(MtProcess *process, const MtBatch *batch)
{
    if (process->running->forks.origin)
        mt_forks_settle(process);
    mt_cap_make_room(process->model);
    mt_cap_make_room_for_newcomer(process);
    apply_run(process, &batch->runs[0]);
    mt_apply_plain_prefetch(process, batch->runs[1].first, batch->runs[1].end);
    apply_run(process, &batch->runs[1]);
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

static void note_backlog(MtProcess *process)
{
    MtRunning *running = process->running;
    uint32_t backlog = running->reader.head - running->reader.tail;
    if (running->ring_use.most_backlog < backlog)
        running->ring_use.most_backlog = backlog;
    /* Whatever was sent before the losses that are known by now is read at this tick or sooner. */
    if (running->doubted_events != process->lost_events) {
        running->doubted_events = process->lost_events;
        running->doubtful_tick = mt_clock.tick;
    }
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
    note_backlog(process);
    for (; mt_ring_reader_read(reader, &batch); any = true)
        apply_batch(process, &batch);
    if (mt_ring_reader_finish(reader))
        mt_futex_wake_all(&reader->ring->wakings);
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
