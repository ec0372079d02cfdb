#include "collector/scan/rough.h"

#include "collector/holders/summary.h"
#include "collector/scan/noise.h"

enum {
    PIECE_BYTES = 512,
    MAX_PENDING = 2048,
    MAX_DOUBTFUL = 512,
    CHOICES = 16,
    MAX_STEPS = 1024,
    MAX_MEMBER_OFFSET = 1024,
    HEAVY_SHARE = 1024,
    PIECES_PER_CHECK = 512,
};

/* What is left to read of a block or a root. */
typedef struct {
    uintptr_t start;
    uintptr_t next;
    uintptr_t end;
    uint32_t site;
    uint16_t step;       /* 0 for a root. */
    uint16_t entered_at; /* The offset that the pointer to it had. */
} Source;

/* A pointer, and where it was found. */
typedef struct {
    Source source;
    MtRoot root;
    uintptr_t word;
} Pointer;

typedef struct {
    MtCensus *census;
    MtLabeller labeller;
    MtNoiseMap noise_map;
    bool has_dropped;
    bool is_late;
    uint32_t pieces;
    uint32_t pending_count;
    uint32_t doubtful_count;
    Source pending[MAX_PENDING];
    /* Pointers into the middle of blocks wait for the others, since some are only numbers. */
    Pointer doubtful[MAX_DOUBTFUL];
} Search;

/* Finds the block that `word` points to, if that has not been reached. */
static bool find_target(Search *search, uintptr_t word, MtBlock *out)
{
    MtCensus *census = search->census;
    const uintptr_t word_bytes = census->walk.word_bytes;
    if (word & (word_bytes - 1) || !mt_spans_find(&census->walk.regions, word))
        return false;
    for (uintptr_t back = 0; back <= MAX_MEMBER_OFFSET; back += MT_MAP_CELL_BYTES) {
        const uintptr_t cell = (word - back) & -(uintptr_t)MT_MAP_CELL_BYTES;
        const unsigned start = mt_address_map_get(&census->starts, cell);
        if (start == MT_START_REACHED)
            return false;
        out->address = cell + (start == MT_START_AT_8 ? 8 : 0);
        if (start == MT_START_NONE || out->address > word)
            continue;
        out->size = mt_heap_measure(&census->walk, out->address);
        /* glibc's own pointers to a chunk are to the last word of the block before it. */
        size_t lent_bytes = census->walk.layout == &mt_heap_glibc ? word_bytes : 0;
        return word == out->address || word - out->address + lent_bytes < out->size;
    }
    return false;
}

static void reach(Search *search, const Pointer *pointer, const MtBlock *block)
{
    MtCensus *census = search->census;
    const MtProcess *process = census->process;
    const Source *holder = &pointer->source;
    MtPaths *paths = &search->labeller.paths;
    const uint32_t site = mt_census_find_site(census, block->address, block->size);
    if (site == MT_NO_SITE || search->pending_count == MAX_PENDING) {
        search->has_dropped = true;
        return;
    }
    mt_address_map_set(&census->starts, block->address, MT_START_REACHED);
    bool is_heavy = process->sites.all.items[site].live_bytes >= process->heap_bytes / HEAVY_SHARE;
    MtArrival arrival = { .site = site,
                          .urgency = is_heavy ? MT_URGENCY_HEAVY : MT_URGENCY_LIGHT,
                          .place = holder->step ? holder->next - holder->start + 1 : holder->next };
    arrival.is_like_holder =
        holder->step && mt_paths_repeat_link(paths, holder->step, arrival.place);
    const uint16_t number = holder->step ? mt_paths_from_step(paths, holder->step, &arrival)
                                         : mt_paths_from_root(paths, pointer->root, &arrival);
    MtHolderStep *step = mt_paths_step(paths, number);
    MtEntry entry;
    step->bytes += mt_blocks_find(&process->running->blocks, block->address, &entry)
                       ? entry.block.size
                       : block->size;
    step->blocks++;
    step->example = block->address;
    if (step->link == MT_LINK_DIRECT && step->place != arrival.place)
        step->place = 0;
    search->pending[search->pending_count++] = (Source){
        .start = block->address,
        .next = block->address,
        .end = block->address + block->size,
        .site = site,
        .step = number,
        .entered_at = (uint16_t)(pointer->word - block->address),
    };
}

static void add_pointer(Search *search, const Pointer *pointer, const uint8_t *piece, size_t size,
                        size_t offset)
{
    MtBlock block;
    if (!find_target(search, pointer->word, &block))
        return;
    const uintptr_t inside = pointer->word - block.address;
    const MtSetting setting =
        search->census->walk.word_bytes == sizeof(uint32_t)
            ? mt_noise_setting(&search->noise_map, piece, size / 4, offset / 4)
            : MT_SETTING_PLAIN;
    bool is_sure = inside ? inside == pointer->source.entered_at : setting != MT_SETTING_AMID_NOISE;
    if (!is_sure && inside && setting == MT_SETTING_AMID_NOISE)
        return;
    if (is_sure || search->doubtful_count == MAX_DOUBTFUL)
        reach(search, pointer, &block);
    else
        search->doubtful[search->doubtful_count++] = *pointer;
}

/* Reads the next piece. The rest of a block becomes pending again, below what the piece leads to.
 */
static void read_piece(Search *search, Source source, MtRoot root)
{
    MtCensus *census = search->census;
    const unsigned word_bytes = census->walk.word_bytes;
    const size_t size =
        source.end - source.next < PIECE_BYTES ? source.end - source.next : PIECE_BYTES;
    const uintptr_t first = source.next;
    if (source.step && first + size < source.end) {
        search->pending[search->pending_count] = source;
        search->pending[search->pending_count++].next += size;
    }
    if (++search->pieces % PIECES_PER_CHECK == 0)
        search->is_late |= !mt_deadline_check(census->access->deadline);
    if (source.end - source.start > census->walk.page_bytes &&
        mt_access_page_state(census->access, first) == MT_PAGE_ABSENT &&
        mt_access_page_state(census->access, first + size - 1) == MT_PAGE_ABSENT)
        return;
    uint8_t piece[PIECE_BYTES];
    memmove(piece, mt_heap_cache_read(&census->cache, first, size, true, piece), size);
    for (size_t offset = 0; offset + word_bytes <= size; offset += word_bytes) {
        source.next = first + offset;
        const Pointer pointer = { source, root, mt_word_at(&piece[offset], word_bytes) };
        if (pointer.word)
            add_pointer(search, &pointer, piece, size, offset);
    }
}

/* Taking the latest keeps a tree's pending blocks few, and taking the oldest does so for a list
 * whose nodes have blocks of their own. Any of the last few does for both. */
static void follow(Search *search)
{
    while (search->pending_count && !search->is_late) {
        const uint32_t last = --search->pending_count;
        const uint32_t back = mt_index_mix(search->pieces, last) % CHOICES;
        Source *chosen = &search->pending[back <= last ? last - back : 0];
        const Source source = *chosen;
        *chosen = search->pending[last];
        read_piece(search, source, (MtRoot){ .id = 0 });
    }
}

static void follow_doubtful(Search *search)
{
    while (search->doubtful_count && !search->is_late) {
        const Pointer pointer = search->doubtful[0];
        memmove(search->doubtful, &search->doubtful[1], --search->doubtful_count * sizeof pointer);
        MtBlock block;
        if (find_target(search, pointer.word, &block))
            reach(search, &pointer, &block);
        follow(search);
    }
}

/* It leaves out the allocator's memory and the shim's. */
static void read_root(Search *search, MtRoot root, uintptr_t start, uintptr_t end)
{
    const MtHeapWalk *walk = &search->census->walk;
    start = (start + walk->word_bytes - 1) & -(uintptr_t)walk->word_bytes;
    for (uintptr_t at = start; at < end && !search->is_late;) {
        const MtSpan *region = mt_spans_find(&walk->regions, at);
        bool is_shims;
        uintptr_t last =
            at + mt_access_measure_stretch(search->census->access, at, end - at, &is_shims);
        uintptr_t next = region ? region->end : (at | (PIECE_BYTES - 1)) + 1;
        if (is_shims) {
            next = (last + walk->word_bytes - 1) & -(uintptr_t)walk->word_bytes;
        } else if (!region && mt_access_page_state(search->census->access, at) == MT_PAGE_ABSENT) {
            next = (at | (walk->page_bytes - 1)) + 1;
        } else if (!region) {
            next = next < last ? next : last;
            read_piece(search, (Source){ .start = at, .next = at, .end = next }, root);
        }
        follow(search);
        if (++search->pieces % PIECES_PER_CHECK == 0)
            search->is_late |= !mt_deadline_check(search->census->access->deadline);
        at = next > at ? next : end;
    }
}

/* Variables come first, and stacks last: they often have a pointer only in passing. */
static void read_roots(Search *search)
{
    const MtCensus *census = search->census;
    const MtLayout *layout = census->layout;
    for (uint32_t i = 0; i < layout->segments.count; i++) {
        const MtDataSegment *segment = &layout->segments.items[i];
        read_root(search, (MtRoot){ MT_LINK_VARIABLE, i }, segment->start, segment->end);
    }
    follow_doubtful(search);
    for (int wants_stacks = 0; wants_stacks < 2; wants_stacks++) {
        for (uint32_t i = 0; i < layout->areas.count; i++) {
            const MtArea *area = &layout->areas.items[i];
            const MtRoot root = { wants_stacks ? MT_LINK_STACK : MT_LINK_OTHER_MEMORY,
                                  area->is_main_stack ? census->process->pid : 0 };
            if (area->writable && (!area->file || area->is_memory_file) &&
                (area->is_main_stack || area->follows_guard) == wants_stacks && !area->is_ring)
                read_root(search, root, area->start, area->end);
        }
        follow_doubtful(search);
    }
}

static void count_unreached(Search *search, MtTally *out)
{
    MtCensus *census = search->census;
    for (uint32_t i = 0; i < census->walk.regions.count && !census->walk.has_stopped; i++) {
        const MtSpan region = census->walk.regions.items[i];
        for (uintptr_t cell = region.start & -(uintptr_t)MT_MAP_CELL_BYTES; cell < region.end;
             cell += MT_MAP_CELL_BYTES) {
            const unsigned start = mt_address_map_get(&census->starts, cell);
            if (start != MT_START_AT_0 && start != MT_START_AT_8)
                continue;
            MtTallyRow row = { .kind = MT_LEAK_INTERIOR,
                               .blocks = 1,
                               .first_address = cell + (start == MT_START_AT_8 ? 8 : 0) };
            const size_t size = mt_heap_measure(&census->walk, row.first_address);
            MtEntry entry;
            row.site = mt_census_find_site(census, row.first_address, size);
            row.bytes = mt_blocks_find(&census->process->running->blocks, row.first_address, &entry)
                            ? entry.block.size
                            : size;
            if (size && row.site != MT_NO_SITE)
                mt_tally_add(out, &row);
        }
    }
    mt_index_clear(&out->index);
}

void mt_rough_find_holders(MtCensus *census, uint32_t most_rows, MtHolders *out, MtTally *unreached)
{
    Search *search = mt_budget_take(sizeof *search);
    if (!search)
        return;
    search->census = census;
    for (uint32_t i = 0; census->walk.word_bytes == 4 && i < census->layout->areas.count; i++) {
        const MtArea *area = &census->layout->areas.items[i];
        mt_noise_map_add(&search->noise_map, area->start, area->end);
    }
    MtLabeller *labeller = &search->labeller;
    labeller->process = census->process;
    labeller->paths.has_groups = true;
    labeller->allowance.most = MAX_STEPS;
    labeller->paths.allowance = &labeller->allowance;
    if ((labeller->has_started = mt_paths_start(&labeller->paths)))
        read_roots(search);
    labeller->has_all_paths = labeller->has_started && !search->has_dropped && !search->is_late &&
                              !census->walk.has_stopped && mt_access_is_sound(census->access);
    if (labeller->has_all_paths && unreached)
        count_unreached(search, unreached);
    mt_holders_summarize(labeller, most_rows, out);
    mt_budget_give_back(search, sizeof *search);
}
