#include "collector/scan/graph.h"

#include "collector/scan/words.h"

enum { WINDOW_BYTES = 64 << 10, SMALLEST_PAGE_BYTES = 4096 };

static uint8_t window[WINDOW_BYTES];

bool mt_graph_init(MtGraph *graph, MtLiveBlocks *live, unsigned word_bytes)
{
    *graph = (MtGraph){ .live = live, .word_bytes = word_bytes };
    if (word_bytes == sizeof(uint32_t)) {
        for (uint32_t i = 0; i < live->blocks.count; i++) {
            if (live->blocks.items[i].site >= graph->site_count)
                graph->site_count = live->blocks.items[i].site + 1;
        }
        for (uint32_t i = 0; i < live->regions.count; i++)
            mt_noise_map_add(&graph->noise_map, live->regions.items[i].start,
                             (uint64_t)live->regions.items[i].end + 1);
    }
    if (!mt_array_reserve(&graph->noise_words, graph->site_count))
        return false;
    graph->noise_words.count = graph->site_count;
    return mt_array_reserve(&graph->reach, live->blocks.count);
}

void mt_graph_clear(MtGraph *graph)
{
    mt_array_clear(&graph->pointers);
    mt_array_clear(&graph->reach);
    mt_array_clear(&graph->suspects);
    mt_array_clear(&graph->noise_words);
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

bool mt_graph_read_blocks(MtGraph *graph, MtAccess *access)
{
    uintptr_t window_start = 0;
    uintptr_t window_end = 0;
    bool has_content = false;
    for (uint32_t i = 0; i < graph->live->blocks.count; i++) {
        MtScanBlock *block = &graph->live->blocks.items[i];
        block->first_pointer = graph->pointers.count;
        uintptr_t end = block->address + block->size;
        for (uintptr_t next = align_up(graph, block->address); next < end && next;) {
            if (next >= window_end) {
                size_t size = align_up(graph, plan_read(graph->live, i, next));
                has_content = mt_access_read(access, next, window, size, true);
                window_start = next;
                window_end = next + size;
                if (!mt_deadline_check(graph->live->deadline))
                    return false;
            }
            uintptr_t stop = end < window_end ? end : window_end;
            if (has_content && !mt_words_add_from_block(graph, &window[next - window_start],
                                                        stop - next, block->site))
                return false;
            if (stop == end)
                break;
            /* Windows overlap by a word, since a packed pointer can lie across their border. */
            next = window_end = stop - graph->word_bytes;
        }
    }
    return true;
}

void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind)
{
    graph->root_bytes += size;
    mt_words_add_from_root(graph, bytes, size, kind, MT_NO_SOURCE);
}

bool mt_graph_read_root(MtGraph *graph, MtAccess *access, uintptr_t start, uintptr_t end,
                        MtRootKind kind)
{
    const MtLiveBlocks *live = graph->live;
    uint32_t source = graph->noise_words.count;
    if (!mt_array_reserve(&graph->noise_words, source + 1))
        return false;
    graph->noise_words.count++;
    while ((start = align_up(graph, start)) < end && start) {
        uint32_t index = mt_live_blocks_find_from(live, start);
        uintptr_t stop = index < live->blocks.count ? live->blocks.items[index].address : end;
        if (stop <= start) {
            start = mt_scan_block_end(&live->blocks.items[index]);
            continue;
        }
        stop = stop < end ? stop : end;
        size_t size = stop - start < WINDOW_BYTES ? stop - start : WINDOW_BYTES;
        size_t step = start + size < stop ? size - graph->word_bytes : size;
        if (mt_access_read(access, start, window, size, kind != MT_ROOT_SHARED)) {
            graph->root_bytes += step;
            if (!mt_words_add_from_root(graph, window, size, kind, source))
                return false;
        }
        start += step;
        if (!mt_deadline_check(graph->live->deadline))
            return false;
    }
    return true;
}

uintptr_t mt_graph_read_word(const MtGraph *graph, MtAccess *access, uintptr_t address)
{
    uint8_t bytes[sizeof(uint64_t)];
    return mt_access_read(access, address, bytes, graph->word_bytes, true)
               ? mt_word_at(bytes, graph->word_bytes)
               : 0;
}
