#include "collector/scan/roots.h"

#include "collector/base/procfs.h"
#include "collector/model/model.h"
#include "collector/scan/unclaimed.h"

#include <stdio.h>

/* A larger file is read only where the program has its pages, so that the scan loads none. */
enum { MAX_LOADED_BYTES = 1 << 20 };

/* A larger area that cannot be read is only reserved, and too vast to search for pages. */
enum { MAX_SEALED_BYTES = 256 << 20 };

static uint64_t file_at(const MtLayout *layout, uint64_t address)
{
    const MtArea *area = mt_layout_area_at(layout, address);
    return area ? area->file : 0;
}

static bool read_lent_heap(const MtRoots *roots, MtRange heap)
{
    return mt_graph_read_root(roots->graph, (uintptr_t)heap.start, (uintptr_t)heap.end,
                              MT_ROOT_PRIVATE);
}

static bool read_segments(const MtRoots *roots)
{
    const MtLandmarks *landmarks = &roots->access->landmarks;
    uint64_t allocator = file_at(roots->layout, landmarks->allocator);
    for (uint32_t i = 0; i < roots->layout->segments.count; i++) {
        const MtDataSegment *segment = &roots->layout->segments.items[i];
        bool is_shim = landmarks->self >= segment->start && landmarks->self < segment->end;
        if ((is_shim && !landmarks->is_linked_in) ||
            (segment->file == allocator && !landmarks->allocator_is_libc))
            continue;
        mt_graph_name_root(roots->graph, MT_LINK_VARIABLE, i);
        if (!mt_graph_read_root(roots->graph, segment->start, segment->end,
                                segment->file == allocator ? MT_ROOT_ALLOCATOR_TRACES
                                                           : MT_ROOT_PRIVATE))
            return false;
    }
    mt_graph_name_root(roots->graph, MT_LINK_OTHER_MEMORY, 0);
    bool is_read = read_lent_heap(roots, landmarks->bootstrap_heap);
    for (uint32_t i = 0; is_read && i < roots->access->other_shim_count; i++)
        is_read = read_lent_heap(roots, roots->access->other_lent_heaps[i]);
    return is_read;
}

static bool read_unknown_heap(MtGraph *graph, uintptr_t start, uintptr_t end)
{
    const MtRoot usual = graph->labeller.root;
    mt_graph_name_root(graph, MT_LINK_UNKNOWN_HEAP, 0);
    bool is_read = mt_graph_read_root(graph, start, end, MT_ROOT_UNKNOWN_HEAP);
    mt_graph_name_root(graph, usual.link, usual.id);
    return is_read;
}

static bool read_area(const MtRoots *roots, const MtArea *area, uintptr_t start, uintptr_t end)
{
    size_t area_bytes = area->end - area->start;
    bool is_file = area->file && !area->is_memory_file;
    if (area->is_device || (is_file && !area->writable))
        return true;
    if (area->readable && !is_file && !area->shared && roots->lacks_blocks &&
        !mt_process_has_mapped(roots->process, start))
        return read_unknown_heap(roots->graph, start, end);
    if (area->readable) {
        bool loads = area->shared && area_bytes <= MAX_LOADED_BYTES;
        return (is_file && area_bytes > MAX_LOADED_BYTES && roots->access->pagemap_fd < 0) ||
               mt_graph_read_root(roots->graph, start, end,
                                  loads ? MT_ROOT_SHARED : MT_ROOT_PRIVATE);
    }
    if (area_bytes > MAX_SEALED_BYTES || !mt_access_ignore_protection(roots->access, true))
        return true;
    bool is_read = mt_graph_read_root(roots->graph, start, end, MT_ROOT_PRIVATE);
    mt_access_ignore_protection(roots->access, false);
    return is_read;
}

bool mt_roots_read_mapped(const MtRoots *roots, uintptr_t start, uintptr_t end)
{
    for (const MtArea *area = mt_layout_area_from(roots->layout, start); area && area->start < end;
         area = mt_layout_area_from(roots->layout, area->end)) {
        if (!read_area(roots, area, area->start > start ? area->start : start,
                       area->end < end ? area->end : end))
            return false;
    }
    return true;
}

static bool read_mappings(const MtRoots *roots)
{
    /* A copy, since reading lets the rings move on. */
    MtRanges mappings;
    bool is_read = mt_ranges_copy(&roots->process->running->mappings, &mappings);
    for (uint32_t i = 0; is_read && i < mappings.count; i++) {
        const MtBlock *mapping = &mappings.items[i];
        mt_graph_name_root(roots->graph, MT_LINK_MAPPING, mt_birth_site(mapping->birth));
        if (mt_site_kind(mt_process_kind_of(roots->process, mapping))->is_mapped)
            is_read =
                mt_roots_read_mapped(roots, mapping->address, mapping->address + mapping->size);
    }
    mt_array_clear(&mappings);
    return is_read;
}

/* Returns its module, or 0. */
static uint16_t find_loader(const MtRoots *roots)
{
    const MtProcess *process = roots->process;
    uint64_t bias = roots->access->landmarks.loader_bias;
    for (uint32_t i = 0; bias && i < process->loads.count; i++) {
        if (process->loads.items[i].bias == bias && process->loads.items[i].module)
            return process->loads.items[i].module;
    }
    return 0;
}

typedef struct {
    const MtRoots *roots;
    uint16_t loader;
} Kept;

/* glibc's loader keeps its pointers in memory that it mapped itself, and in the stacks of threads
 * that have ended. */
static bool is_kept(const MtBlock *block, void *context)
{
    const Kept *kept = context;
    const MtProcess *process = kept->roots->process;
    uint32_t node = process->sites.all.items[mt_birth_site(block->birth)].node;
    return (kept->roots->keeps_inherited && mt_birth_tick(block->birth) == MT_TICK_INHERITED) ||
           (kept->loader && process->model->stacks.nodes.items[node - 1].module == kept->loader);
}

/* An event loop may leave the only pointer to a connection with the kernel. */
static void add_kernel_value(void *context, uint64_t data)
{
    MtGraph *graph = context;
    mt_graph_add_root_words(graph, &data, sizeof data, MT_ROOT_PRIVATE);
}

/* So may a POSIX timer. Each has a line such as "signal: 34/00007f12a4000b70". */
static void add_timer_values(const MtRoots *roots)
{
    char line[80];
    snprintf(line, sizeof line, "/proc/%u/timers", roots->access->task);
    FILE *timers = fopen(line, "re");
    while (timers && fgets(line, sizeof line, timers)) {
        uint64_t value;
        if (strstr(line, "signal:") == line && mt_procfs_find_number(line, "/", 16, &value))
            add_kernel_value(roots->graph, value);
    }
    if (timers)
        fclose(timers);
}

bool mt_roots_read(MtRoots *roots)
{
    Kept kept = { .loader = find_loader(roots), .roots = roots };
    if (!mt_graph_start(roots->graph, roots->process, is_kept, &kept))
        return false;
    mt_graph_name_root(roots->graph, MT_LINK_KERNEL, 0);
    mt_procfs_visit_epoll_data(roots->access->task, add_kernel_value, roots->graph);
    add_timer_values(roots);
    return mt_roots_read_threads(roots) && read_segments(roots) && mt_roots_read_tls(roots) &&
           read_mappings(roots) && mt_roots_read_unclaimed(roots);
}
