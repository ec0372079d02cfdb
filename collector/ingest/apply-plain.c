#include "collector/ingest/apply-plain.h"

#include "collector/model/ledger.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The program can write to a message while it is being read. */
#define READ_ONCE(field) (*(const volatile __typeof__(field) *)&(field))

enum { MAX_EVENT_BYTES = 12, MAX_HEADROOM_BYTES = 1 << 30, PREFETCH_FROM_BYTES = 512 << 10 };

/* A local variable, so that the compiler knows that no store to a table changes it. */
typedef struct {
    MtProcess *process;
    MtBlockPages pages;
    MtSite *sites;
    MtThreadEntry *threads;
    MtShimNode *nodes;
    uint32_t node_count;
    uint32_t tick;
    uint8_t era;
    uint32_t moment;
    int32_t added_blocks;
    /* The heap is `high_bytes` less this, and can grow by this without reaching a new high. */
    int32_t headroom_bytes;
    uint64_t high_bytes;
    uint8_t *next_event; /* NULL if nobody wants events. */
    /* The writer of the latest allocation. */
    uint32_t shim_thread;
    uint16_t thread;
    uintptr_t *last_allocation;
} Run;

static bool is_plain(const MtSite *site)
{
    return site->kind == MT_SITE_HEAP && !site->sampling && site->allocations;
}

static __attribute__((noinline)) bool open_site(MtProcess *process, MtSite *site)
{
    uint32_t id = (uint32_t)(site - process->sites.all.items);
    if (!is_plain(site) || id >= MT_CELL_SITES)
        return false;
    mt_ledger_open_site(process, id);
    site->moment = process->moment;
    if (!site->event_code.size)
        site->event_code = mt_events_code_site(id);
    return true;
}

/* Returns false for a site that needs more than plain sums. */
MT_HOT bool prepare_site(const Run *run, MtSite *site)
{
    return LIKELY(site->moment == run->moment) || open_site(run->process, site);
}

MT_HOT bool switch_writer(Run *run, uint32_t shim_thread)
{
    const MtRunning *running = run->process->running;
    if (shim_thread >= running->writers.count || !running->writers.items[shim_thread].is_known)
        return false;
    run->shim_thread = shim_thread;
    run->thread = running->writers.items[shim_thread].entry;
    run->last_allocation = &run->threads[run->thread].last_allocation;
    return true;
}

MT_HOT void reach_new_high(Run *run)
{
    MtProcess *process = run->process;
    process->heap_bytes = run->high_bytes += (uint32_t)-run->headroom_bytes;
    run->headroom_bytes = 0;
    mt_ledger_note_high(process);
    run->moment = process->moment;
}

MT_HOT bool allocate(Run *run, const MtMessage *message, uintptr_t address, MtBlockPage *page)
{
    const uint32_t shim_thread = READ_ONCE(message->thread);
    const uint32_t shim_node = READ_ONCE(message->node);
    const size_t size = (size_t)READ_ONCE(message->size);
    if (UNLIKELY(size / MT_CELL_SIZES | address % MT_CELL_ALIGNMENT |
                 page->index[mt_granule_of(address)]) ||
        UNLIKELY(!page->free_cell) || UNLIKELY(shim_node >= run->node_count) ||
        (UNLIKELY(shim_thread != run->shim_thread) && !switch_writer(run, shim_thread)))
        return false;
    uint32_t id = run->nodes[shim_node].site_plus_one - 1;
    if (UNLIKELY(id == MT_NO_SITE))
        return false;
    MtSite *site = &run->sites[id];
    if (UNLIKELY(site->thread != run->thread)) {
        id = mt_sites_find(&run->process->sites, site->node, run->thread, MT_SITE_HEAP);
        if (id == MT_NO_SITE)
            return false;
        run->nodes[shim_node].site_plus_one = id + 1;
        site = &run->sites[id];
    }
    if (!prepare_site(run, site))
        return false;

    mt_block_page_add(page, address, (uint32_t)size, id, run->tick);
    run->added_blocks++;
    *run->last_allocation = address;
    site->allocations++;
    site->allocated_bytes += size;
    site->live_blocks++;
    site->live_bytes += size;
    if (run->next_event)
        run->next_event = mt_events_put_short(
            mt_events_put_site(run->next_event, &site->event_code, MT_EVENT_ALLOCATE),
            (uint32_t)size);
    if ((run->headroom_bytes -= (int32_t)size) < 0)
        reach_new_high(run);
    return true;
}

/* The site is prepared. */
MT_HOT void book_release(Run *run, MtSite *site, uintptr_t address, uint32_t size, uint32_t born)
{
    run->headroom_bytes += (int32_t)size;
    site->live_blocks--;
    site->live_bytes -= size;
    /* Whether a block is temporary is hard to predict, so this has no branch. */
    uintptr_t *last = &run->threads[site->thread].last_allocation;
    const unsigned is_temporary = *last == address;
    *last &= (uintptr_t)is_temporary - 1;
    site->temporary += is_temporary;
    _Static_assert(MT_EVENT_FREE + 1 == MT_EVENT_FREE_TEMPORARY, "they are told apart by a sum");
    if (run->next_event) {
        uint8_t *next =
            mt_events_put_site(run->next_event, &site->event_code, MT_EVENT_FREE + is_temporary);
        run->next_event = mt_events_put(mt_events_put_short(next, size), run->tick - born);
    }
}

/* Returns NULL if the page has no block at this address. */
MT_HOT const MtCell *find_cell(const MtBlockPage *page, uintptr_t address)
{
    const unsigned number = page->index[mt_granule_of(address)];
    return LIKELY(mt_is_cell_number(number)) &&
                   LIKELY(mt_cell_is_at(&page->cells[number - 1], address))
               ? &page->cells[number - 1]
               : NULL;
}

MT_HOT bool release(Run *run, uintptr_t address, MtBlockPage *page)
{
    const MtCell *found = find_cell(page, address);
    if (UNLIKELY(!found))
        return false;
    const MtCell cell = *found;
    MtSite *site = &run->sites[mt_cell_site(&cell)];
    if (UNLIKELY(cell.tick == MT_TICK_INHERITED) || !prepare_site(run, site))
        return false;
    mt_block_page_remove(page, mt_granule_of(address));
    run->added_blocks--;
    book_release(run, site, address, mt_cell_size(&cell), cell.tick);
    return true;
}

/* The block that the message's writer is resizing, or NULL if the writer is not known. */
MT_HOT MtBlock *find_resizing(Run *run, const MtMessage *message)
{
    const uint32_t shim_thread = READ_ONCE(message->thread);
    return shim_thread == run->shim_thread || switch_writer(run, shim_thread)
               ? &run->process->running->writers.items[shim_thread].resizing
               : NULL;
}

MT_HOT bool begin_resize(Run *run, const MtMessage *message, uintptr_t address, MtBlockPage *page)
{
    MtBlock *resizing = find_resizing(run, message);
    if (!resizing || resizing->address || !find_cell(page, address))
        return false;
    *resizing = mt_block_page_entry(page, mt_granule_of(address)).block;
    mt_block_page_remove(page, mt_granule_of(address));
    run->added_blocks--;
    return true;
}

/* Once this is done, the message is as good as an allocation. */
MT_HOT bool end_resize(Run *run, const MtMessage *message)
{
    MtBlock *old = find_resizing(run, message);
    if (!old || !old->address)
        return old;
    const uint64_t born = mt_birth_tick(old->birth);
    MtSite *site = &run->sites[mt_birth_site(old->birth)];
    if (old->size >= MT_CELL_SIZES || born == MT_TICK_INHERITED || born >> 32 != run->era ||
        !prepare_site(run, site))
        return false;
    book_release(run, site, old->address, (uint32_t)old->size, (uint32_t)born);
    old->address = 0;
    return true;
}

MT_HOT bool apply(Run *run, const MtMessage *message)
{
    const unsigned type = READ_ONCE(message->type);
    const uintptr_t address = (uintptr_t)READ_ONCE(message->address);
    MtBlockPage *page = mt_block_pages_look_up(&run->pages, address);
    if (UNLIKELY(!page) || UNLIKELY(page->era != run->era))
        return false;
    if (type == MT_MESSAGE_FREE)
        return release(run, address, page);
    if (UNLIKELY(type != MT_MESSAGE_ALLOCATE)) {
        if (type == MT_MESSAGE_RESIZE_BEGIN)
            return begin_resize(run, message, address, page);
        if (type != MT_MESSAGE_RESIZE_END || !end_resize(run, message))
            return false;
    }
    return allocate(run, message, address, page);
}

/* The page that is first in the address's bucket, which nearly always is the address's own. */
MT_HOT const MtBlockPage *guess_page(const MtBlockPages *pages, uintptr_t address)
{
    return (const MtBlockPage *)&pages
        ->memory[*mt_block_pages_bucket(pages, address >> MT_HEAP_PAGE_BITS)];
}

void mt_apply_plain_prefetch(const MtProcess *process, const MtMessage *first, const MtMessage *end)
{
    const MtRunning *running = process->running;
    const MtBlockPages pages = running->blocks.pages;
    if (pages.used_bytes < PREFETCH_FROM_BYTES)
        return;
    for (const MtMessage *message = first; message < end; message++) {
        const uintptr_t address = (uintptr_t)READ_ONCE(message->address);
        const MtBlockPage *page = guess_page(&pages, address);
        __builtin_prefetch(page, 1);
        __builtin_prefetch(&page->index[mt_granule_of(address)], 1);
    }
    for (const MtMessage *message = first; message < end; message++) {
        const uintptr_t address = (uintptr_t)READ_ONCE(message->address);
        const MtBlockPage *page = guess_page(&pages, address);
        const unsigned number = page->index[mt_granule_of(address)];
        const unsigned free_number = page->free_cell;
        __builtin_prefetch(&page->cells[number ? number : free_number] - 1, 1);
    }
}

static bool is_possible(const MtProcess *process)
{
    const MtRunning *running = process->running;
    return running->blocks.pages.count && !running->forks.logs_changes &&
           !(process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR) && !process->identity.sample_bytes;
}

const MtMessage *mt_apply_plain(MtProcess *process, const MtMessage *first, const MtMessage *end)
{
    MtRunning *running = process->running;
    MtEvents *events = &process->model->events;
    if (!is_possible(process))
        return first;
    if (process->moment_epoch != mt_clock.epoch) {
        process->moment_epoch = mt_clock.epoch;
        mt_process_next_moment(process);
    }
    uint64_t headroom_bytes = process->recent_max_bytes - process->heap_bytes;
    headroom_bytes = headroom_bytes < MAX_HEADROOM_BYTES ? headroom_bytes : MAX_HEADROOM_BYTES;
    Run run = {
        .process = process,
        .pages = running->blocks.pages,
        .sites = process->sites.all.items,
        .threads = process->threads.items,
        .nodes = running->nodes.items,
        .node_count = running->nodes.count,
        .tick = (uint32_t)mt_clock.tick,
        .era = (uint8_t)(mt_clock.tick >> 32),
        .moment = process->moment,
        .headroom_bytes = (int32_t)headroom_bytes,
        .high_bytes = process->heap_bytes + headroom_bytes,
        .next_event = mt_events_begin(events, process->serial, MT_BATCH_MESSAGES * MAX_EVENT_BYTES),
        .shim_thread = UINT32_MAX,
    };
    while (first != end && apply(&run, first))
        first++;
    process->heap_bytes = run.high_bytes - (uint32_t)run.headroom_bytes;
    running->blocks.count += (uint32_t)run.added_blocks;
    if (run.next_event)
        mt_events_end(events, run.next_event);
    return first;
}
