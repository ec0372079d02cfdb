#include "collector/scan/graph.h"

enum { WINDOW_BYTES = 64 << 10, SMALLEST_PAGE_BYTES = 4096 };

static uint8_t window[WINDOW_BYTES];

bool mt_graph_init(MtGraph *graph, MtLiveBlocks *live, unsigned word_bytes)
{
    *graph = (MtGraph){ .live = live, .word_bytes = word_bytes };
    return mt_array_reserve(&graph->reach, live->blocks.count);
}

void mt_graph_clear(MtGraph *graph)
{
    mt_array_clear(&graph->pointers);
    mt_array_clear(&graph->reach);
}

static uintptr_t align_up(const MtGraph *graph, uintptr_t address)
{
    return (address + graph->word_bytes - 1) & -(uintptr_t)graph->word_bytes;
}

/* How far one read from `start`, in block `first`, may go. A gap of a page could be a device. */
static size_t plan_read(const MtLiveBlocks *live, uint32_t first, uintptr_t start)
{
    uintptr_t end = mt_scan_block_end(&live->blocks.items[first]);
    for (uint32_t i = first + 1; i < live->blocks.count && end - start < WINDOW_BYTES &&
                                 live->blocks.items[i].address - end < SMALLEST_PAGE_BYTES;
         i++)
        end = mt_scan_block_end(&live->blocks.items[i]);
    return end - start < WINDOW_BYTES ? end - start : WINDOW_BYTES;
}

static bool keep_pointers(MtGraph *graph, const uint8_t *bytes, size_t size)
{
    if (!mt_array_reserve(&graph->pointers, graph->pointers.count + size / graph->word_bytes))
        return false;
    for (size_t offset = 0; offset < size; offset += graph->word_bytes) {
        uintptr_t word = mt_graph_word(graph, &bytes[offset]);
        if (mt_live_blocks_may_hold(graph->live, word))
            graph->pointers.items[graph->pointers.count++] = word;
    }
    return true;
}

bool mt_graph_read_blocks(MtGraph *graph, MtAccess *access)
{
    uintptr_t window_start = 0;
    uintptr_t window_end = 0;
    bool has_content = false;
    for (uint32_t i = 0; i < graph->live->blocks.count; i++) {
        MtScanBlock *block = &graph->live->blocks.items[i];
        block->first_pointer = graph->pointers.count;
        uintptr_t end = (block->address + block->size) & -(uintptr_t)graph->word_bytes;
        for (uintptr_t next = align_up(graph, block->address); next < end && next;) {
            if (next >= window_end) {
                size_t size = plan_read(graph->live, i, next) & -(size_t)graph->word_bytes;
                has_content = mt_access_read(access, next, window, size, true);
                window_start = next;
                window_end = next + size;
                if (!mt_deadline_check(graph->live->deadline))
                    return false;
            }
            uintptr_t stop = end < window_end ? end : window_end;
            if (has_content && !keep_pointers(graph, &window[next - window_start], stop - next))
                return false;
            next = stop;
        }
    }
    return true;
}

/* glibc points to a free chunk two words before its bytes, and lends the first of those words to
 * the block before it. */
static bool may_be_next_chunk(const MtGraph *graph, const MtScanBlock *block, uintptr_t word)
{
    return word != block->address && word % (2 * graph->word_bytes) == 0 &&
           block->address + block->size - word <= graph->word_bytes;
}

void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind)
{
    graph->root_bytes += size;
    for (size_t offset = 0; offset + graph->word_bytes <= size; offset += graph->word_bytes) {
        uintptr_t word = mt_graph_word(graph, (const uint8_t *)bytes + offset);
        if (!mt_live_blocks_may_hold(graph->live, word))
            continue;
        uint32_t index = mt_live_blocks_find_at(graph->live, word);
        if (index == MT_NO_BLOCK)
            continue;
        const MtScanBlock *block = &graph->live->blocks.items[index];
        MtReach reach = word == block->address ? MT_REACHED : MT_REACHED_INSIDE;
        if (reach > graph->reach.items[index] &&
            !(kind == MT_ROOT_ALLOCATOR_TRACES && may_be_next_chunk(graph, block, word)))
            graph->reach.items[index] = reach;
    }
}

bool mt_graph_read_root(MtGraph *graph, MtAccess *access, uintptr_t start, uintptr_t end,
                        MtRootKind kind)
{
    const MtLiveBlocks *live = graph->live;
    while ((start = align_up(graph, start)) < end && start) {
        uint32_t index = mt_live_blocks_find_from(live, start);
        uintptr_t stop = index < live->blocks.count ? live->blocks.items[index].address : end;
        if (stop <= start) {
            start = mt_scan_block_end(&live->blocks.items[index]);
            continue;
        }
        stop = stop < end ? stop : end;
        size_t size = stop - start < WINDOW_BYTES ? stop - start : WINDOW_BYTES;
        if (mt_access_read(access, start, window, size, kind != MT_ROOT_SHARED))
            mt_graph_add_root_words(graph, window, size, kind);
        start += size;
        if (!mt_deadline_check(graph->live->deadline))
            return false;
    }
    return true;
}
