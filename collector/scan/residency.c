#include "collector/scan/residency.h"

#include "collector/base/clock.h"
#include "collector/base/procfs.h"
#include "collector/holders/pins.h"

enum { FIRST_CELL_BITS = 12, MAX_CELLS = 4096, MAX_CELL_BITS = 62 };
enum { UNSEEN_FLAGS = MT_PROCESS_FLAG_HIDDEN_ALLOCATOR | MT_PROCESS_FLAG_UNSEEN_BLOCKS };

/* Doubles the size of the cells. */
static void coarsen(MtResidency *residency)
{
    MtHeapCell *cells = residency->cells.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < residency->cells.count; i++) {
        const MtHeapCell cell = { cells[i].number / 2, cells[i].live_bytes };
        if (kept && cells[kept - 1].number == cell.number)
            cells[kept - 1].live_bytes += cell.live_bytes;
        else
            cells[kept++] = cell;
    }
    residency->cells.count = kept;
    residency->cell_bytes *= 2;
}

/* `*drawn_to` is the end of the blocks before it, which it may overlap after a lost event. */
static void draw_block(MtResidency *residency, const MtBlock *block, uint64_t *drawn_to)
{
    const uint64_t end = (uint64_t)block->address + block->size;
    for (uint64_t at = block->address > *drawn_to ? block->address : *drawn_to; at < end;) {
        uint64_t number = at >> __builtin_ctzll(residency->cell_bytes);
        uint32_t count = residency->cells.count;
        if (!count || residency->cells.items[count - 1].number != number) {
            MtHeapCell *added = count < MAX_CELLS ? mt_array_push(&residency->cells) : NULL;
            if (!added && (!count || residency->cell_bytes >> MAX_CELL_BITS))
                return;
            if (added)
                *added = (MtHeapCell){ .number = number };
            else
                coarsen(residency);
            continue;
        }
        uint64_t step = residency->cell_bytes - (at & (residency->cell_bytes - 1));
        step = step < end - at ? step : end - at;
        residency->cells.items[count - 1].live_bytes += step;
        residency->heap_bytes += step;
        *drawn_to = at += step;
    }
}

static void draw_heap_map(MtResidency *residency, const MtLiveBlocks *live)
{
    residency->cell_bytes = 1 << FIRST_CELL_BITS;
    uint64_t drawn_to = 0;
    MtSweep sweep = { .states = ~0U };
    for (uint32_t steps = 0; mt_sweep_up(live, &sweep); steps += MT_SWEEP_BLOCKS) {
        for (uint32_t i = 0; i < sweep.count; i++)
            draw_block(residency, &sweep.blocks[i], &drawn_to);
        mt_deadline_step(live->deadline, steps);
    }
}

typedef struct {
    const MtProcess *process;
    const MtLiveBlocks *live;
    MtAccess *access;
    const MtLayout *layout;
    uint64_t shim_file;
    uint64_t *parts;
    MtCensus *census;
    bool is_counted; /* The census knows where blocks are, and the table does not. */
    MtPins *pins;
} Survey;

static void add(const Survey *survey, unsigned field, uint64_t bytes)
{
    survey->parts[field - MT_RESIDENCY_BLOCKS] += bytes;
}

typedef struct {
    uintptr_t at; /* Up to here it has been counted. */
    uintptr_t end;
    size_t live_bytes;
    MtPins *pins;
} PageCount;

static bool count_block(const MtEntry *entry, void *context)
{
    PageCount *count = context;
    const MtBlock *block = &entry->block;
    uintptr_t start = block->address > count->at ? block->address : count->at;
    uintptr_t end =
        block->address + block->size < count->end ? block->address + block->size : count->end;
    if (start < end) {
        mt_pins_add_free(count->pins, start - count->at);
        if (start == block->address)
            mt_pins_add_block(count->pins, block);
        count->live_bytes += end - start;
        count->at = end;
    }
    return true;
}

static size_t live_bytes_in(const Survey *survey, uintptr_t start, uintptr_t end)
{
    PageCount count = { .at = start, .end = end, .pins = survey->pins };
    mt_live_blocks_visit_in(survey->live, start, end, count_block, &count);
    mt_pins_add_free(survey->pins, count.live_bytes ? end - count.at : 0);
    return count.live_bytes;
}

static bool is_shim_table(const MtLandmarks *landmarks, uintptr_t page)
{
    for (uint32_t i = 0; i < landmarks->own_count && i < MT_MAX_OWN_RANGES; i++) {
        if (page >= landmarks->own[i].start && page < landmarks->own[i].end)
            return true;
    }
    return false;
}

/* The kernel merges neighbouring anonymous areas, so each page is looked at by itself. */
static unsigned use_of_page(const Survey *survey, const MtArea *area, uintptr_t page, bool is_heap)
{
    if (mt_process_has_mapped(survey->process, page))
        return MT_RESIDENCY_MAPPINGS;
    if (area->is_ring || is_shim_table(&survey->access->landmarks, page))
        return MT_RESIDENCY_PROFILER;
    uint64_t file = area->file;
    for (uint32_t i = 0; !file && i < survey->layout->segments.count; i++) {
        const MtDataSegment *segment = &survey->layout->segments.items[i];
        if (page + survey->access->page_bytes > segment->start && page < segment->end)
            file = segment->file;
    }
    if (file)
        return file == survey->shim_file ? MT_RESIDENCY_PROFILER : MT_RESIDENCY_FILES;
    if (area->is_main_stack || area->is_thread_stack)
        return MT_RESIDENCY_STACKS;
    return is_heap ? MT_RESIDENCY_FREE : MT_RESIDENCY_OTHER;
}

static bool is_allocators(const Survey *survey, uintptr_t page)
{
    const MtSpans *regions = &survey->census->walk.regions;
    return mt_spans_find(regions, page) ||
           mt_spans_find(regions, page + survey->access->page_bytes - 1);
}

/* musl keeps its records in pages of their own, after a guard. */
static bool is_in_use(const Survey *survey, const MtArea *area, uintptr_t page)
{
    MtCensus *census = survey->census;
    return (census->walk.layout == &mt_heap_mallocng && area->follows_guard) ||
           (survey->is_counted &&
            mt_address_map_get(&census->pages,
                               page / survey->access->page_bytes * MT_MAP_CELL_BYTES));
}

static bool survey_area(const Survey *survey, const MtArea *area)
{
    const MtLiveBlocks *live = survey->live;
    size_t page_bytes = survey->access->page_bytes;
    MtBlock first;
    /* Nothing tells what is free in the heap of an allocator that is not known. */
    bool is_heap =
        survey->process->groups != MT_GROUPS_UNSEEN &&
        (area->is_brk_heap || mt_live_blocks_find_in(live, area->start, area->end, &first));
    for (uintptr_t page = area->start; page < area->end; page += page_bytes) {
        if (!mt_deadline_step(survey->access->deadline, (uint32_t)(page / page_bytes) * 16))
            return false;
        if (mt_access_page_state(survey->access, page) != MT_PAGE_RESIDENT)
            continue;
        is_heap = survey->census->is_whole ? is_allocators(survey, page) : is_heap;
        size_t live_bytes =
            is_heap && !survey->is_counted ? live_bytes_in(survey, page, page + page_bytes) : 0;
        add(survey, MT_RESIDENCY_BLOCKS, live_bytes);
        unsigned use = live_bytes || (is_heap && is_in_use(survey, area, page))
                           ? MT_RESIDENCY_OVERHEAD
                           : use_of_page(survey, area, page, is_heap);
        add(survey, use, page_bytes - live_bytes);
        mt_pins_add_free(survey->pins, use == MT_RESIDENCY_FREE ? page_bytes : 0);
    }
    mt_pins_end_area(survey->pins);
    return true;
}

static bool split_rss(Survey *survey)
{
    for (uint32_t i = 0; i < survey->layout->segments.count; i++) {
        const MtDataSegment *segment = &survey->layout->segments.items[i];
        uint64_t self = survey->access->landmarks.self;
        if (self >= segment->start && self < segment->end)
            survey->shim_file = segment->file;
    }
    for (uint32_t i = 0; i < survey->layout->areas.count; i++) {
        const MtArea *area = &survey->layout->areas.items[i];
        /* Address space that is only reserved can be vast. */
        if (!area->is_device && (area->readable || area->executable) && !survey_area(survey, area))
            return false;
    }
    if (survey->is_counted) {
        uint64_t bytes = survey->parts[MT_RESIDENCY_OVERHEAD - MT_RESIDENCY_BLOCKS];
        bytes = survey->census->resident_bytes < bytes ? survey->census->resident_bytes : bytes;
        add(survey, MT_RESIDENCY_BLOCKS, bytes);
        add(survey, MT_RESIDENCY_OVERHEAD, -bytes);
    }
    return mt_access_is_sound(survey->access);
}

void mt_residency_measure(MtProcess *process, const MtLiveBlocks *live, MtAccess *access,
                          const MtLayout *layout, MtCensus *census)
{
    const bool is_counted = process->groups == MT_GROUPS_COUNTED;
    MtResidency residency = {
        .id = process->scans.count,
        .tick = mt_clock.tick,
        .rss_bytes = mt_procfs_rss_bytes(process->pid),
    };
    if (is_counted)
        residency.heap_bytes = process->heap_bytes;
    else
        draw_heap_map(&residency, live);

    MtPins pins = { .sums = &residency.pins };
    Survey survey = { process,
                      live,
                      access,
                      layout,
                      .parts = residency.parts,
                      .census = census,
                      .is_counted = is_counted,
                      .pins = &pins };
    residency.has_parts = access && access->pagemap_fd >= 0 && (!is_counted || census->is_whole) &&
                          split_rss(&survey);
    if (residency.has_parts) {
        residency.rss_bytes = 0;
        for (size_t i = 0; i < MT_RESIDENCY_PARTS; i++)
            residency.rss_bytes += residency.parts[i];
    }
    /* What looks free may be blocks that the table lacks. */
    if (!residency.has_parts || mt_process_lacks_blocks(process) || process->flags & UNSEEN_FLAGS)
        mt_tally_clear(&residency.pins);
    mt_pins_finish(&pins);
    mt_residency_clear(&process->scans.residency);
    mt_process_mark_changed(process, &residency.epoch);
    process->scans.residency = residency;
}
