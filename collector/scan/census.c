#include "collector/scan/census.h"

#include "collector/ingest/apply.h"
#include "collector/model/forks.h"
#include "collector/model/groups.h"
#include "collector/model/ledger.h"
#include "collector/scan/holder-names.h"
#include "collector/scan/other-shims.h"
#include "common/size-groups.h"

/* The states of blocks in the table. One that a hook adds meanwhile is confirmed. */
enum { CONFIRMED, UNCONFIRMED, ADDED };
enum { READS_PER_CHECK = 2048, KEPT_ROOM_BYTES = 48 << 10, NOTABLE_UNHOOKED_BYTES = 256 << 10 };

static const uint8_t *read_bytes(void *context, uintptr_t address, size_t size)
{
    static uint8_t spare[MT_HEAP_MAX_READ_BYTES];
    MtCensus *census = context;
    bool is_due = ++census->steps % READS_PER_CHECK == 0 || !address;
    if (census->is_short || (is_due && !mt_deadline_check(census->access->deadline)))
        return NULL;
    return mt_heap_cache_read(&census->cache, address, size, false, spare);
}

static bool is_blank(void *context, uintptr_t address)
{
    const MtCensus *census = context;
    return mt_access_page_state(census->access, address) == MT_PAGE_ABSENT;
}

/* In a static program, any code may be libc's. */
static bool is_libc_at_work(const MtCensus *census)
{
    bool is_static = true;
    for (uint32_t i = 0; i < census->layout->areas.count; i++)
        is_static &= !census->layout->areas.items[i].is_libc;
    for (uint32_t i = 0; i < census->freeze->threads.count; i++) {
        const MtThreadRegisters *thread = &census->freeze->threads.items[i];
        const MtArea *area = mt_layout_area_at(census->layout, (uintptr_t)thread->pc);
        if (!thread->was_asleep && area && (is_static || area->is_libc))
            return true;
    }
    return false;
}

static bool prepare(MtCensus *census, MtWalkManner manner,
                    void (*visit)(void *context, uintptr_t address, size_t size, bool is_free))
{
    MtHeapWalk *walk = &census->walk;
    MtLayout *layout = census->layout;
    mt_census_clear(census);
    *census = (MtCensus){
        .process = census->process,
        .access = census->access,
        .layout = layout,
        .freeze = census->freeze,
        .walk = { .read = read_bytes,
                  .is_blank = is_blank,
                  .visit = visit,
                  .context = census,
                  .word_bytes = census->process->identity.pointer_bytes,
                  .page_bytes = census->access->page_bytes,
                  .manner = manner },
        .cache = { .access = census->access, .layout = layout },
        .root = census->process->flags & MT_PROCESS_FLAG_INSPECTED ? MT_MARKER_INSPECTED
                : census->process->groups == MT_GROUPS_LISTED      ? MT_MARKER_PAST_HOOKS
                                                                   : MT_MARKER_BEFORE_ATTACHING,
        .tick = census->process->groups == MT_GROUPS_LISTED ? mt_clock.tick : MT_TICK_INHERITED,
    };
    census->access->cached_pages = 0;
    mt_layout_clear(layout);
    bool fits = mt_layout_read_areas(layout, census->access) &&
                mt_layout_read_segments(layout, census->access) &&
                mt_heap_cache_start(&census->cache);
    mt_other_shims_find(layout, census->access);
    for (uint32_t i = 0; fits && i < layout->segments.count; i++) {
        const MtDataSegment *segment = &layout->segments.items[i];
        fits = mt_spans_add(&walk->data, segment->start, segment->end);
    }
    for (uint32_t i = 0; fits && i < layout->areas.count; i++) {
        const MtArea *area = &layout->areas.items[i];
        if (area->is_brk_heap && !walk->break_start)
            walk->break_start = area->start;
        if (area->readable && area->writable && !area->file && !area->shared &&
            !area->is_main_stack)
            fits = mt_spans_add(&walk->areas, area->start, area->end);
    }
    walk->has_one_thread = census->freeze->threads.count == 1;
    walk->is_libc_at_work = fits && manner != MT_WALK_RUNNING && is_libc_at_work(census);
    return fits;
}

/* Returns the block's first word if it points into a module, and otherwise 0. */
static uintptr_t read_possible_vtable(MtCensus *census, uintptr_t address, size_t size)
{
    const unsigned word_bytes = census->walk.word_bytes;
    if (size < word_bytes || (address % census->walk.page_bytes == 0 && is_blank(census, address)))
        return 0;
    const uint8_t *bytes = read_bytes(census, address, word_bytes);
    const uintptr_t word = bytes ? mt_word_at(bytes, word_bytes) : 0;
    if (word & (word_bytes - 1) || word < census->layout->areas.items[0].start ||
        (word >= census->plain_area.start && word < census->plain_area.end))
        return 0;
    const MtArea *area = mt_layout_area_at(census->layout, word);
    if (area && !area->file)
        census->plain_area = (MtSpan){ area->start, area->end };
    return area && area->file ? word : 0;
}

static uint32_t find_group(MtCensus *census, uintptr_t word, size_t size)
{
    const uint32_t size_group = mt_size_group(size, census->walk.grain_bytes);
    MtKnownGroup *known =
        &census->known[mt_index_mix((uint32_t)word, size_group) % MT_KNOWN_GROUPS];
    if (!known->site_plus_one || known->word != word || known->size_group != size_group) {
        uintptr_t vtable = word;
        mt_budget_set_loan_aside();
        uint16_t module = word && mt_budget_used() < mt_budget_limit() / 4 * 3
                              ? mt_holder_names_find_class(census->process, census->access,
                                                           census->layout, &vtable)
                              : 0;
        uint32_t site = mt_groups_site(census->process, census->root, size_group, module, vtable);
        mt_budget_resume_loan();
        *known = (MtKnownGroup){ word, size_group, site + 1 };
    }
    return known->site_plus_one - 1;
}

uint32_t mt_census_find_site(MtCensus *census, uintptr_t address, size_t size)
{
    MtEntry entry;
    return mt_blocks_find(&census->process->running->blocks, address, &entry)
               ? mt_birth_site(entry.block.birth)
               : find_group(census, read_possible_vtable(census, address, size), size);
}

static void add_to_total(MtCensus *census, uint32_t site, size_t size, bool is_free)
{
    const MtTallyRow row = { .site = site,
                             .bytes = is_free ? -(uint64_t)size : size,
                             .blocks = is_free ? -(uint64_t)1 : 1 };
    const MtTallyRow *sum = is_free ? mt_tally_find(&census->totals, &row) : NULL;
    if (!is_free || (sum && sum->blocks && sum->bytes >= size))
        census->is_short |= site == MT_NO_SITE || !mt_tally_add(&census->totals, &row);
}

/* The table stays after the scan, and must leave room for what the process does next. */
static void add_to_table(MtCensus *census, const MtBlock *block)
{
    MtBlocks *table = &census->process->running->blocks;
    MtEntry entry;
    mt_budget_set_loan_aside();
    census->is_short |=
        mt_budget_used() > mt_budget_target() / 8 * 5 || !mt_blocks_put(table, block, &entry.block);
    mt_budget_resume_loan();
    if (mt_blocks_find(table, block->address, &entry))
        mt_entry_set_state(&entry, ADDED);
}

static void list_block(void *context, uintptr_t address, size_t size, bool is_free)
{
    MtCensus *census = context;
    MtBlocks *table = &census->process->running->blocks;
    MtEntry entry;
    bool is_listed = mt_blocks_find(table, address, &entry);
    if (is_listed && is_free && mt_entry_state(&entry) == ADDED) {
        add_to_total(census, mt_birth_site(entry.block.birth), size, true);
        mt_budget_set_loan_aside();
        mt_blocks_take(table, address, &entry.block);
        mt_budget_resume_loan();
    } else if (is_listed && (is_free || entry.block.size <= size)) {
        mt_entry_set_state(&entry, is_free ? UNCONFIRMED : CONFIRMED);
    } else if (!is_free) {
        uint32_t site = find_group(census, read_possible_vtable(census, address, size), size);
        /* What the table has there is an earlier block, which was larger. */
        if (is_listed) {
            mt_budget_set_loan_aside();
            mt_apply_free(census->process, address);
            mt_budget_resume_loan();
        }
        add_to_total(census, site, size, false);
        if (!census->is_short)
            add_to_table(census, &(MtBlock){ address, size, mt_birth(site, census->tick) });
    }
}

static bool doubt_block(const MtEntry *entry, void *context)
{
    (void)context;
    mt_entry_set_state(entry, UNCONFIRMED);
    return true;
}

static bool was_there_before(const MtBlock *block, void *context)
{
    const MtCensus *census = context;
    const MtProcess *process = census->process;
    return mt_birth_tick(block->birth) != census->tick ||
           !mt_site_is_group(process, &process->sites.all.items[mt_birth_site(block->birth)]);
}

typedef struct {
    const MtCensus *census;
    MT_ARRAY(uintptr_t) freed;
} Review;

/* A block that lies in other memory is from another allocator, so nothing tells if it is live. */
static bool review_block(const MtEntry *entry, void *context)
{
    Review *review = context;
    const MtCensus *census = review->census;
    const uintptr_t address = entry->block.address;
    if (mt_entry_state(entry) == ADDED && census->tick != MT_TICK_INHERITED)
        mt_ledger_allocate(census->process, &entry->block);
    if (mt_entry_state(entry) != UNCONFIRMED || address & MT_POOL_TAG)
        return true;
    const MtArea *area = mt_layout_area_at(census->layout, address);
    bool is_foreign = area && area->writable && !mt_spans_find(&census->walk.regions, address);
    uintptr_t *freed = is_foreign ? NULL : mt_array_push(&review->freed);
    if (freed)
        *freed = address;
    else
        census->process->has_unchecked_blocks = true;
    return true;
}

/* libc itself takes a few blocks past the hooks. Many mean that the program does. */
static void note_unhooked_blocks(MtProcess *process)
{
    uint64_t bytes = 0;
    for (uint32_t id = 0; id < process->sites.all.count; id++) {
        const MtSite *site = &process->sites.all.items[id];
        if (mt_site_is_group(process, site) && site->allocations)
            bytes += site->live_bytes;
    }
    if (bytes >= NOTABLE_UNHOOKED_BYTES) {
        process->flags |= MT_PROCESS_FLAG_UNSEEN_BLOCKS;
        mt_process_mark_changed(process, &process->identity_epoch);
    }
}

static void book_changes(MtCensus *census)
{
    MtProcess *process = census->process;
    Review review = { .census = census };
    process->has_unchecked_blocks = census->walk.is_unsettled;
    mt_blocks_visit(&process->running->blocks, review_block, &review);
    for (uint32_t i = 0; i < review.freed.count; i++)
        mt_apply_free(process, review.freed.items[i]);
    mt_array_clear(&review.freed);
    note_unhooked_blocks(process);
    if (process->groups != MT_GROUPS_LISTED) {
        mt_groups_set_totals(process, &census->totals);
        mt_groups_set_state(process, MT_GROUPS_LISTED);
    }
}

static void note_result(MtCensus *census, MtWalkResult result)
{
    census->is_whole = result == MT_WALK_DONE;
    if (census->is_whole && census->walk.layout == &mt_heap_glibc &&
        census->root == MT_MARKER_INSPECTED)
        census->process->flags |= MT_PROCESS_FLAG_GLIBC_MALLOC;
}

MtWalkResult mt_census_list(MtCensus *census, MtWalkManner manner)
{
    MtProcess *process = census->process;
    MtBlocks *table = &process->running->blocks;
    const uint32_t thinnings = process->running->thinnings;
    if (!prepare(census, manner, list_block))
        return MT_WALK_STOPPED;
    mt_budget_set_loan_aside();
    mt_forks_copy_for_all(process);
    mt_budget_resume_loan();
    mt_blocks_visit(table, doubt_block, NULL);
    MtWalkResult result = mt_heap_walk(&census->walk);
    mt_heap_cache_clear(&census->cache);
    census->is_short |= process->running->thinnings != thinnings;
    result = census->is_short ? MT_WALK_STOPPED : result;
    note_result(census, result);

    mt_budget_set_loan_aside();
    if (census->is_whole) {
        book_changes(census);
    } else if (census->totals.rows.count) {
        mt_blocks_filter(table, was_there_before, census);
        mt_blocks_tidy(table);
    }
    mt_budget_resume_loan();
    return result;
}

static void note_pages(MtCensus *census, uintptr_t start, uintptr_t end, bool is_free)
{
    const size_t page_bytes = census->walk.page_bytes;
    const unsigned page_bits = (unsigned)__builtin_ctzl(page_bytes);
    for (uintptr_t at = start, next; at < end; at = next) {
        next = (at | (page_bytes - 1)) < end - 1 ? (at | (page_bytes - 1)) + 1 : end;
        /* A page that has a block's header is resident, as a rule. */
        if (end - start >= page_bytes &&
            mt_access_page_state(census->access, at) != MT_PAGE_RESIDENT)
            continue;
        census->resident_bytes += is_free ? -(uint64_t)(next - at) : next - at;
        mt_address_map_set(&census->pages, (at >> page_bits) * MT_MAP_CELL_BYTES, 1);
    }
}

static void count_block(void *context, uintptr_t address, size_t size, bool is_free)
{
    MtCensus *census = context;
    MtEntry entry;
    unsigned start = is_free                       ? MT_START_NONE
                     : address % MT_MAP_CELL_BYTES ? MT_START_AT_8
                                                   : MT_START_AT_0;
    /* The totals matter more than the map, so it leaves them some room. */
    if (census->has_starts && (mt_budget_used() + KEPT_ROOM_BYTES > mt_budget_limit() ||
                               !mt_address_map_set(&census->starts, address, start))) {
        census->has_starts = false;
        mt_address_map_clear(&census->starts);
    }
    note_pages(census, address, address + size, is_free);
    if (census->process->groups != MT_GROUPS_LISTED &&
        !mt_blocks_find(&census->process->running->blocks, address, &entry))
        add_to_total(census, find_group(census, read_possible_vtable(census, address, size), size),
                     size, is_free);
}

MtWalkResult mt_census_count(MtCensus *census)
{
    MtProcess *process = census->process;
    const bool was_listed = process->groups == MT_GROUPS_LISTED;
    if (!prepare(census, MT_WALK_RUNNING, count_block))
        return MT_WALK_STOPPED;
    census->has_starts = true;
    MtWalkResult result = mt_heap_walk(&census->walk);
    if (census->is_short || !mt_access_is_sound(census->access))
        result = MT_WALK_STOPPED;
    note_result(census, result);
    if (census->is_whole && !was_listed) {
        mt_budget_set_loan_aside();
        mt_groups_set_totals(process, &census->totals);
        mt_groups_set_state(process, MT_GROUPS_COUNTED);
        mt_budget_resume_loan();
    }
    mt_tally_clear(&census->totals);
    return result;
}

void mt_census_clear(MtCensus *census)
{
    mt_heap_walk_clear(&census->walk);
    mt_heap_cache_clear(&census->cache);
    mt_tally_clear(&census->totals);
    mt_address_map_clear(&census->starts);
    mt_address_map_clear(&census->pages);
    census->is_whole = census->has_starts = false;
}
