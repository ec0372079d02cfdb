#include "collector/scan/graph.h"

#include "collector/scan/words.h"

enum {
    WINDOW_BYTES = 64 << 10,
    NEAR_BYTES = 16 << 10,
    /* So there are at most this many sweeps, and the time is linear. */
    BLOCKS_PER_QUEUE_PLACE = 32,
    MIN_QUEUE_PLACES = 1024,
    /* A copy is made once the scattered reads have cost a small part of what it will. */
    BLOCKS_PER_SCATTERED_READ = 64,
    MIN_SCATTERED_READS = 1 << 14,
    BYTES_PER_STEP = 64,
    STEPS_PER_CHECK = 1024,
    MAX_READS_PER_BLOCK = 16,
};

static uint8_t window[WINDOW_BYTES];

void mt_graph_spread_to_starts(MtGraph *graph)
{
    graph->spread = (MtSpread){
        .open = 1 << MT_UNREACHED | 1 << MT_PENDING_INSIDE | 1 << MT_REACHED_INSIDE,
        .pending = MT_PENDING,
        .done = MT_REACHED,
        .needs_starts = true,
    };
}

typedef struct {
    MtGraph *graph;
    MtBlockTest *is_kept;
    void *context;
} Start;

static bool reset_block(const MtEntry *entry, void *context)
{
    const Start *start = context;
    if (entry->block.address & MT_POOL_TAG)
        return true;
    start->graph->block_count++;
    mt_entry_set_state(entry, MT_UNREACHED);
    if (start->is_kept(&entry->block, start->context))
        mt_graph_reach(start->graph, entry, false);
    return true;
}

bool mt_graph_start(MtGraph *graph, const MtProcess *process, MtBlockTest *is_kept, void *context)
{
    const MtBlocks *table = graph->live->table;
    graph->queue_capacity = table->count / BLOCKS_PER_QUEUE_PLACE + MIN_QUEUE_PLACES;
    graph->queue = mt_budget_take(graph->queue_capacity * sizeof *graph->queue);
    if (!graph->queue || !mt_heap_cache_start(&graph->cache))
        return false;
    if (graph->word_bytes == sizeof(uint32_t))
        mt_chance_start(&graph->chance, graph->layout, process->sites.all.count);
    mt_labeller_start(&graph->labeller, process, table);
    mt_graph_spread_to_starts(graph);
    mt_blocks_visit(table, reset_block, &(Start){ graph, is_kept, context });
    return true;
}

void mt_graph_clear(MtGraph *graph)
{
    mt_budget_give_back(graph->queue, graph->queue_capacity * sizeof *graph->queue);
    graph->queue = NULL;
    mt_heap_cache_clear(&graph->cache);
    mt_chance_clear(&graph->chance);
    mt_labeller_clear(&graph->labeller);
    mt_pointer_copy_clear(&graph->copy);
}

static uint32_t queue_place(const MtGraph *graph, uint32_t position)
{
    return position < graph->queue_capacity ? position : position - graph->queue_capacity;
}

static void put_in_line(MtGraph *graph, uintptr_t address)
{
    if (address - graph->reading + NEAR_BYTES < 2 * NEAR_BYTES &&
        graph->near_count < MT_NEAR_BLOCKS)
        graph->near[graph->near_count++] = address;
    else if (graph->sweep && mt_sweep_will_meet(graph->live, graph->sweep, address))
        return;
    else if (graph->queue_count < graph->queue_capacity)
        graph->queue[queue_place(graph, graph->queue_start + graph->queue_count++)] = address;
    else
        graph->needs_sweep = true;
}

void mt_graph_reach(MtGraph *graph, const MtEntry *entry, bool is_inside)
{
    unsigned state = mt_entry_state(entry);
    if (is_inside && graph->spread.needs_starts) {
        if (state == MT_UNREACHED) {
            mt_entry_set_state(entry, MT_PENDING_INSIDE);
            graph->has_pending_inside = true;
        }
    } else if (graph->spread.open >> state & 1) {
        mt_entry_set_state(entry, graph->spread.pending);
        put_in_line(graph, entry->block.address);
    }
}

void mt_graph_note_stale(MtGraph *graph, const MtEntry *entry)
{
    unsigned state = mt_entry_state(entry);
    if (graph->spread.is_rereading)
        put_in_line(graph, entry->block.address);
    else if ((state == MT_REACHED || state == MT_REACHED_INSIDE) &&
             graph->stale_count++ < MT_LISTED_STALE_BLOCKS)
        graph->stale[graph->stale_count - 1] = entry->block.address;
}

/* Labels should not be why a scan is abandoned. So they are given up as soon as the scan looks like
 * taking more than three quarters of its time. */
static bool has_time_for_labels(const MtGraph *graph)
{
    uint64_t end_us = graph->live->deadline->at_us;
    uint64_t since_us = graph->following_since_us;
    if (graph->entered_count > (graph->block_count + MIN_QUEUE_PLACES) * MAX_READS_PER_BLOCK)
        return false;
    if (!end_us || !since_us)
        return true;
    uint64_t spent_us = mt_deadline_now_us() - since_us;
    uint64_t allowed_us = end_us > since_us ? end_us - since_us : 0;
    bool is_nearly_done =
        graph->labeller.has_all_paths || graph->entered_count > graph->block_count;
    return spent_us < allowed_us / 8 ||
           (is_nearly_done
                ? spent_us < allowed_us / 4 * 3
                : spent_us * graph->block_count < allowed_us / 4 * 3 * graph->entered_count);
}

static void stop_labelling(MtGraph *graph)
{
    mt_labeller_stop(&graph->labeller);
    /* A copy takes less memory without them. */
    if (graph->copy.stage == MT_COPY_GIVEN_UP)
        graph->copy.stage = MT_COPY_UNTRIED;
}

static uintptr_t align_up(const MtGraph *graph, uintptr_t address)
{
    return (address + graph->word_bytes - 1) & -(uintptr_t)graph->word_bytes;
}

static bool take_steps(MtGraph *graph, size_t bytes)
{
    graph->steps += 1 + (uint32_t)(bytes / BYTES_PER_STEP);
    if (graph->steps < STEPS_PER_CHECK)
        return true;
    graph->steps = 0;
    if (graph->labeller.is_on && !has_time_for_labels(graph))
        stop_labelling(graph);
    return mt_deadline_check(graph->live->deadline);
}

bool mt_graph_read_block(MtGraph *graph, const MtBlock *block)
{
    const uint32_t site = mt_birth_site(block->birth);
    const uintptr_t end = block->address + block->size;
    uintptr_t start = align_up(graph, block->address);
    graph->reading = block->address;
    if (graph->copy.stage == MT_COPY_READY) {
        mt_words_add_from_copy(graph, block);
        return take_steps(graph, 0);
    }
    if (start >= end || !start)
        return true;
    if (end - start <= MT_HEAP_CACHE_MAX_READ_BYTES) {
        mt_words_add_from_block(
            graph, mt_heap_cache_read(&graph->cache, start, end - start, !graph->sweep, window),
            start, end - start, site);
        return take_steps(graph, end - start);
    }
    /* After a lost event, a device or nothing may be mapped where the table has a block. */
    for (const MtArea *area;
         (area = mt_layout_area_at(graph->layout, start)) && !area->is_device;) {
        size_t size = end - start < WINDOW_BYTES ? end - start : WINDOW_BYTES;
        size = size < area->end - start ? size : area->end - start;
        if (mt_access_read(graph->access, start, window, size, true))
            mt_words_add_from_block(graph, window, start, size, site);
        if (!take_steps(graph, size))
            return false;
        if (start + size == end)
            break;
        /* Windows overlap by a word, since a packed pointer can lie across their border. */
        start += size == WINDOW_BYTES ? size - graph->word_bytes : size;
    }
    return true;
}

static bool claim_pending(MtGraph *graph, const MtEntry *entry)
{
    if (graph->spread.is_rereading)
        return mt_labeller_is_stale(&graph->labeller, entry);
    if (mt_entry_state(entry) != graph->spread.pending)
        return false;
    mt_entry_set_state(entry, graph->spread.done);
    return true;
}

/* Whether blocks are being read only for labels, which have been given up. */
static bool is_pointless(const MtGraph *graph)
{
    return graph->spread.is_rereading && !graph->labeller.is_on;
}

/* Reads the block if it is still pending, and then those near it that it leads to. */
static bool enter(MtGraph *graph, uintptr_t address)
{
    const MtSpread *spread = &graph->spread;
    for (;; address = graph->near[--graph->near_count]) {
        MtEntry entry;
        if (mt_blocks_find(graph->live->table, address, &entry) && claim_pending(graph, &entry)) {
            if (spread->note)
                spread->note(spread->context, &entry.block);
            graph->entered_count++;
            mt_labeller_begin_block(&graph->labeller, &entry);
            bool is_read = mt_graph_read_block(graph, &entry.block);
            graph->labeller.holder.label = 0;
            if (!is_read)
                return false;
        }
        if (!graph->near_count)
            return true;
    }
}

static __attribute__((noinline)) bool sweep_pending(MtGraph *graph)
{
    MtSweep sweep = { .states = graph->spread.is_rereading
                                    ? 1 << MT_REACHED | 1 << MT_REACHED_INSIDE
                                    : 1U << graph->spread.pending };
    graph->needs_sweep = false;
    graph->queue_count = graph->near_count = 0;
    graph->sweep = &sweep;
    bool goes_on = true;
    while (goes_on && !is_pointless(graph) && mt_sweep_up(graph->live, &sweep)) {
        for (uint32_t i = 0; goes_on && i < sweep.count; i++)
            goes_on = enter(graph, sweep.blocks[i].address);
        goes_on =
            goes_on &&
            take_steps(graph, sweep.count && !graph->spread.is_rereading ? 0 : WINDOW_BYTES / 4);
    }
    graph->sweep = NULL;
    return goes_on;
}

static uintptr_t take_from_line(MtGraph *graph)
{
    if (graph->near_count)
        return graph->near[--graph->near_count];
    uintptr_t address = graph->queue[graph->queue_start];
    graph->queue_start = queue_place(graph, graph->queue_start + 1);
    graph->queue_count--;
    return address;
}

static bool copy_block(MtGraph *graph, const MtBlock *block)
{
    MtEntry entry;
    if (!mt_blocks_find(graph->live->table, block->address, &entry))
        return true;
    unsigned state = mt_entry_state(&entry);
    /* A label may still change, and have the block read again. */
    graph->copy.is_repeat = state == MT_REACHED;
    bool goes_on = state == MT_REACHED && !graph->labeller.is_on
                       ? take_steps(graph, 0)
                       : mt_graph_read_block(graph, block);
    graph->copy.is_repeat = false;
    mt_pointer_copy_add_block(&graph->copy, block, state);
    return goes_on;
}

static __attribute__((noinline)) bool go_on_with_copy(MtGraph *graph)
{
    MtPointerCopy *copy = &graph->copy;
    MtSweep sweep = { .states = ~0U };
    bool goes_on = true;
    graph->sweep = &sweep;
    mt_pointer_copy_start(copy, graph->live->table);
    while (goes_on && !copy->has_failed && !is_pointless(graph) &&
           mt_sweep_up(graph->live, &sweep)) {
        for (uint32_t i = 0; goes_on && i < sweep.count; i++)
            goes_on = copy_block(graph, &sweep.blocks[i]);
    }
    graph->sweep = NULL;
    if (!goes_on || copy->has_failed || is_pointless(graph)) {
        copy->stage = MT_COPY_GIVEN_UP;
        mt_pointer_copy_clear(copy);
        return goes_on;
    }
    copy->stage = MT_COPY_READY;
    mt_labeller_move(&graph->labeller, &copy->table);
    graph->live->table = &copy->table;
    return graph->resume(graph->resume_context);
}

static bool wants_copy(const MtGraph *graph)
{
    return graph->cache.scattered_reads >
               graph->block_count / BLOCKS_PER_SCATTERED_READ + MIN_SCATTERED_READS &&
           graph->copy.stage == MT_COPY_UNTRIED && graph->resume;
}

bool mt_graph_follow(MtGraph *graph)
{
    if (!graph->following_since_us)
        graph->following_since_us = mt_deadline_now_us();
    while ((graph->needs_sweep || graph->queue_count || graph->near_count) &&
           !is_pointless(graph)) {
        if (wants_copy(graph) && !go_on_with_copy(graph))
            return false;
        if (graph->needs_sweep ? !sweep_pending(graph) : !enter(graph, take_from_line(graph)))
            return false;
    }
    return true;
}

bool mt_graph_settle_labels(MtGraph *graph)
{
    graph->labeller.has_all_paths = graph->labeller.is_on;
    graph->spread = (MtSpread){ .is_rereading = true };
    graph->needs_sweep = graph->stale_count > MT_LISTED_STALE_BLOCKS;
    for (uint32_t i = 0; !graph->needs_sweep && i < graph->stale_count; i++)
        put_in_line(graph, graph->stale[i]);
    bool is_done = mt_graph_follow(graph);
    graph->labeller.is_settled = graph->labeller.is_on;
    mt_labeller_stop(&graph->labeller);
    graph->needs_sweep = false;
    graph->queue_count = graph->near_count = 0;
    mt_graph_spread_to_starts(graph);
    return is_done;
}

void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind)
{
    graph->root_bytes += size;
    mt_words_add_from_root(graph, bytes, 0, size, kind, MT_NO_SOURCE);
}

typedef struct {
    uintptr_t start;
    uintptr_t end;
    size_t blanked_bytes;
} Window;

static bool blank_block(const MtEntry *entry, void *context)
{
    Window *place = context;
    const MtBlock *block = &entry->block;
    uintptr_t start = block->address > place->start ? block->address : place->start;
    uintptr_t end =
        block->address + block->size < place->end ? block->address + block->size : place->end;
    if (start < end) {
        memset(&window[start - place->start], 0, end - start);
        place->blanked_bytes += end - start;
    }
    return true;
}

bool mt_graph_read_root(MtGraph *graph, uintptr_t start, uintptr_t end, MtRootKind kind)
{
    uint32_t source = mt_chance_add_source(&graph->chance);
    while ((start = align_up(graph, start)) < end && start) {
        MtEntry entry;
        if (mt_live_blocks_find_at(graph->live, start, &entry)) {
            start = mt_block_end(&entry.block);
            if (!take_steps(graph, 0))
                return false;
            continue;
        }
        bool is_own;
        size_t stretch = mt_access_measure_stretch(graph->access, start, end - start, &is_own);
        size_t size = stretch < WINDOW_BYTES || is_own ? stretch : WINDOW_BYTES;
        if (!is_own && mt_access_read(graph->access, start, window, size, kind != MT_ROOT_SHARED)) {
            Window place = { start, start + size, 0 };
            mt_live_blocks_visit_in(graph->live, place.start, place.end, blank_block, &place);
            graph->root_bytes += size > place.blanked_bytes ? size - place.blanked_bytes : 0;
            mt_words_add_from_root(graph, window, start, size, kind, source);
        }
        start += size < stretch ? size - graph->word_bytes : size;
        if (!mt_deadline_check(graph->live->deadline))
            return false;
    }
    return true;
}

uintptr_t mt_graph_read_word(const MtGraph *graph, uintptr_t address)
{
    uint8_t bytes[sizeof(uint64_t)];
    return mt_access_read(graph->access, address, bytes, graph->word_bytes, true)
               ? mt_word_at(bytes, graph->word_bytes)
               : 0;
}
