#include "collector/scan/roots.h"

#include "collector/base/procfs.h"
#include "collector/model/model.h"

/* Besides the modules' variables: libc's record of the thread, and room for later modules. */
enum { TLS_EXTRA_BYTES = 8 << 10 };

static uint64_t file_at(const MtLayout *layout, uint64_t address)
{
    const MtArea *area = mt_layout_area_at(layout, address);
    return area ? area->file : 0;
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
        if (!mt_graph_read_root(roots->graph, roots->access, segment->start, segment->end,
                                segment->file == allocator ? MT_ROOT_ALLOCATOR_TRACES
                                                           : MT_ROOT_PRIVATE))
            return false;
    }
    return mt_graph_read_root(roots->graph, roots->access,
                              (uintptr_t)landmarks->bootstrap_heap.start,
                              (uintptr_t)landmarks->bootstrap_heap.end, MT_ROOT_PRIVATE);
}

/* Other threads have theirs at the top of their stacks. */
static bool read_main_tls(const MtRoots *roots)
{
    uintptr_t middle = (uintptr_t)roots->access->landmarks.main_tls;
    const MtArea *area = mt_layout_area_at(roots->layout, middle);
    size_t radius = roots->layout->tls_bytes + TLS_EXTRA_BYTES;
    return !area || mt_graph_read_root(
                        roots->graph, roots->access,
                        middle - area->start > radius ? middle - radius : area->start,
                        area->end - middle > radius ? middle + radius : area->end, MT_ROOT_PRIVATE);
}

static bool can_hold_pointers(const MtArea *area)
{
    return area->readable && !area->is_device &&
           (!area->file || area->is_memory_file || (area->writable && !area->shared));
}

static bool read_mapping(const MtRoots *roots, const MtBlock *mapping)
{
    uintptr_t end = mapping->address + mapping->size;
    for (const MtArea *area = mt_layout_area_from(roots->layout, mapping->address);
         area && area->start < end; area = mt_layout_area_from(roots->layout, area->end)) {
        if (can_hold_pointers(area) &&
            !mt_graph_read_root(roots->graph, roots->access,
                                area->start > mapping->address ? area->start : mapping->address,
                                area->end < end ? area->end : end,
                                area->shared ? MT_ROOT_SHARED : MT_ROOT_PRIVATE))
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
        if (mt_site_kind(mt_process_kind_of(roots->process, &mappings.items[i]))->is_mapped)
            is_read = read_mapping(roots, &mappings.items[i]);
    }
    mt_array_clear(&mappings);
    return is_read;
}

/* glibc's loader keeps its pointers in memory that it mapped itself, and in the stacks of threads
 * that have ended. */
static void keep_loader_blocks(const MtRoots *roots)
{
    const MtProcess *process = roots->process;
    uint64_t bias = roots->access->landmarks.loader_bias;
    uint16_t loader = 0;
    for (uint32_t i = 0; bias && !loader && i < process->loads.count; i++) {
        if (process->loads.items[i].bias == bias)
            loader = process->loads.items[i].module;
    }
    const MtLiveBlocks *live = roots->graph->live;
    for (uint32_t i = 0; loader && i < live->blocks.count; i++) {
        const MtSite *site = &process->sites.all.items[live->blocks.items[i].site];
        if (mt_stacks_node(&process->model->stacks, site->node)->module == loader)
            roots->graph->reach.items[i] = MT_REACHED;
    }
}

/* An event loop may leave the only pointer to a connection with the kernel. */
static void add_epoll_data(void *context, uint64_t data)
{
    MtGraph *graph = context;
    mt_graph_add_root_words(graph, &data, sizeof data, MT_ROOT_PRIVATE);
}

bool mt_roots_read(MtRoots *roots)
{
    keep_loader_blocks(roots);
    mt_procfs_visit_epoll_data(roots->access->task, add_epoll_data, roots->graph);
    return mt_roots_read_threads(roots) && read_segments(roots) && read_main_tls(roots) &&
           read_mappings(roots);
}
