#include "collector/base/procfs.h"
#include "collector/scan/roots.h"

enum { RED_ZONE_BYTES = 128, CALL_IN_FLIGHT_BYTES = 4096, CHUNK_HEADER_BYTES = 64 };
enum { MIN_PAGE_BYTES = 4096 };
enum { ALLOCATOR_FRAMES_BYTES = 256, MUSL_GROUP_HEADER_BYTES = 16 };

typedef struct {
    MtRoots *roots;
    MtTasks unplaced; /* Threads whose own stacks have not been found. */
    bool main_stack_is_read;
} Search;

static bool read_private(const MtRoots *roots, uintptr_t start, uintptr_t end)
{
    return mt_graph_read_root(roots->graph, start, end, MT_ROOT_PRIVATE);
}

static bool read_stack(const MtRoots *roots, uintptr_t start, uintptr_t end)
{
    const MtStretch *dead = &roots->dead;
    if (start <= dead->start && dead->start < dead->end && dead->end <= end) {
        if (!mt_graph_read_root(roots->graph, start, (uintptr_t)dead->start, MT_ROOT_STACK))
            return false;
        start = (uintptr_t)dead->end;
    }
    return mt_graph_read_root(roots->graph, start, end, MT_ROOT_STACK);
}

static bool remove_task(MtTasks *tasks, uint32_t tid)
{
    for (uint32_t i = 0; i < tasks->count; i++) {
        if (tasks->items[i] == tid) {
            tasks->items[i] = tasks->items[--tasks->count];
            return true;
        }
    }
    return false;
}

static bool read_live_stack(Search *search, uint32_t tid, uintptr_t sp)
{
    const MtRoots *roots = search->roots;
    MtEntry entry;
    if (mt_live_blocks_find_at(roots->graph->live, sp, &entry)) {
        mt_graph_reach(roots->graph, &entry, false);
        return true;
    }
    const MtArea *area = mt_layout_area_from(roots->layout, sp);
    if (!area || area->is_device)
        return true;
    bool is_main = area == mt_layout_area_at(roots->layout, roots->access->landmarks.main_stack);
    search->main_stack_is_read |= is_main;
    mt_graph_name_root(roots->graph, MT_LINK_STACK, tid);
    /* A stack that the program mapped may be a coroutine's, with the thread's own elsewhere. */
    if (is_main || (area->follows_guard && !mt_process_has_mapped(roots->process, sp)))
        remove_task(&search->unplaced, tid);
    return read_stack(roots, sp > area->start ? sp : area->start, area->end);
}

/* libc keeps a thread's id at the top of its stack, and the kernel clears it when the thread ends.
 */
static bool holds_unplaced_tid(Search *search, const MtArea *area)
{
    uint32_t words[1024];
    MtEntry entry;
    for (uintptr_t at = area->end;
         at - area->start >= sizeof words && mt_deadline_check(search->roots->access->deadline);) {
        at -= sizeof words;
        if (!mt_access_read(search->roots->access, at, words, sizeof words, true))
            continue;
        bool is_blank = true;
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            is_blank &= !words[i];
            for (uint32_t task = 0; words[i] && task < search->unplaced.count; task++) {
                if (words[i] == search->unplaced.items[task])
                    return true;
            }
        }
        /* The kernel may have merged other memory into the area, but only live blocks. */
        if (is_blank && !mt_live_blocks_find_at(search->roots->graph->live, at, &entry) &&
            area->end - at > search->roots->layout->tls_bytes + 4 * sizeof words)
            break;
    }
    return false;
}

/* Heap and the program's mappings can lie just above a stack, so a piece must have the id. */
static uint32_t find_top_piece(Search *search, uint32_t first)
{
    const MtRoots *roots = search->roots;
    const MtLiveBlocks *live = roots->graph->live;
    const MtArea *areas = roots->layout->areas.items;
    uint32_t top = first;
    for (uint32_t i = first + 1; i < roots->layout->areas.count && mt_area_continues(&areas[i - 1]);
         i++) {
        MtArea piece = areas[i];
        if (mt_process_has_mapped(roots->process, piece.start))
            break;
        piece.end =
            mt_live_blocks_gap_end(live, piece.start, piece.end) & -(uintptr_t)MIN_PAGE_BYTES;
        if (piece.end > piece.start && holds_unplaced_tid(search, &piece))
            top = i;
        if (piece.end != areas[i].end)
            break;
    }
    return top;
}

/* mlock or madvise on a local variable splits a stack's area. */
static void join_split_stacks(Search *search)
{
    MtLayout *layout = search->roots->layout;
    for (uint32_t i = 0; i < layout->areas.count; i++) {
        uint32_t top = layout->areas.items[i].follows_guard ? find_top_piece(search, i) : i;
        if (top != i)
            mt_layout_join(layout, i, top);
    }
}

/* With no stack pointer to go by, the whole stack counts. */
static bool read_unplaced_stacks(Search *search, bool knows_tasks)
{
    MtRoots *roots = search->roots;
    const MtArea *main = mt_layout_area_at(roots->layout, roots->access->landmarks.main_stack);
    mt_graph_name_root(roots->graph, MT_LINK_STACK, roots->process->pid);
    if (main && !search->main_stack_is_read && !read_stack(roots, main->start, main->end))
        return false;
    remove_task(&search->unplaced, roots->process->pid);
    mt_graph_name_root(roots->graph, MT_LINK_STACK, 0);
    for (uint32_t i = 0; i < roots->layout->areas.count && (search->unplaced.count || !knows_tasks);
         i++) {
        const MtArea *area = &roots->layout->areas.items[i];
        if (area == main || !area->follows_guard ||
            (knows_tasks && !holds_unplaced_tid(search, area)))
            continue;
        roots->threads_ran |= !roots->freeze->threads.count;
        if (!read_stack(roots, area->start, area->end))
            return false;
    }
    return true;
}

/* A thread inside realloc or mremap has the contents either in the old place, or in a new one that
 * only its registers and innermost frames know. So whatever those point to outside any block is a
 * root, for the length of the contents. */
static bool read_moving_contents(const MtRoots *roots, const uint8_t *words, size_t size,
                                 size_t length)
{
    MtGraph *graph = roots->graph;
    for (size_t offset = 0; offset + graph->word_bytes <= size; offset += graph->word_bytes) {
        uintptr_t start = mt_word_at(&words[offset], graph->word_bytes);
        const MtArea *area = mt_layout_area_at(roots->layout, start);
        if (!area || area->file || !area->writable || area->is_main_stack || area->follows_guard)
            continue;
        uintptr_t end = area->end - start > length ? start + length : area->end;
        if (!read_private(roots, start, mt_live_blocks_gap_end(graph->live, start, end)))
            return false;
    }
    return true;
}

static bool read_calls_in_flight(const MtRoots *roots)
{
    const MtRunning *running = roots->process->running;
    size_t longest = 0;
    mt_graph_name_root(roots->graph, MT_LINK_UNKNOWN_HEAP, 0);
    for (uint32_t i = 0; i < running->writers.count; i++) {
        const MtWriterState *writer = &running->writers.items[i];
        MtBlock old = writer->resizing;
        if (writer->unmapping.count) {
            const MtBlock *last = &writer->unmapping.items[writer->unmapping.count - 1];
            old.address = writer->unmapping.items[0].address;
            old.size = last->address + last->size - old.address;
        }
        const MtArea *area = old.address ? mt_layout_area_at(roots->layout, old.address) : NULL;
        if (old.address && longest < old.size + CHUNK_HEADER_BYTES)
            longest = old.size + CHUNK_HEADER_BYTES;
        if (area && !area->file && !read_private(roots, old.address, old.address + old.size))
            return false;
    }
    for (uint32_t i = 0; longest && i < roots->freeze->threads.count; i++) {
        const MtThreadRegisters *thread = &roots->freeze->threads.items[i];
        uint8_t frames[CALL_IN_FLIGHT_BYTES];
        uintptr_t sp = mt_graph_narrow(roots->graph, thread->sp);
        if (!read_moving_contents(roots, thread->bytes, thread->general_bytes, longest) ||
            (mt_access_read(roots->access, sp, frames, sizeof frames, true) &&
             !read_moving_contents(roots, frames, sizeof frames, longest)))
            return false;
    }
    return true;
}

/* A thread sleeps inside a call, so its variables are in the registers that a call preserves. The
 * others keep what its last malloc or free left there, for as long as it sleeps. */
static void read_registers(MtGraph *graph, const MtThreadRegisters *thread)
{
    mt_graph_add_root_words(graph, thread->bytes, thread->size,
                            thread->was_asleep ? MT_ROOT_ALLOCATOR_TRACES : MT_ROOT_STACK);
    const uint8_t *word = thread->bytes;
    for (uint64_t rest = thread->was_asleep ? thread->callee_saved : 0; rest; rest >>= 1) {
        if (rest & 1)
            mt_graph_add_root_words(graph, word, thread->word_bytes, MT_ROOT_STACK);
        word += thread->word_bytes;
    }
}

/* A thread that is inside malloc or free may have only the address of a block's header. In musl
 * it may have only the record of a new group, whose blank first slot already looks like a block. */
static void reach_chunks_in_hand(const MtRoots *roots, const MtThreadRegisters *thread)
{
    MtGraph *graph = roots->graph;
    const size_t word_bytes = graph->word_bytes;
    uint8_t words[sizeof thread->bytes + ALLOCATOR_FRAMES_BYTES];
    size_t size = thread->general_bytes;
    memcpy(words, thread->bytes, size);
    if (mt_access_read(roots->access, mt_graph_narrow(graph, thread->sp), &words[size],
                       ALLOCATOR_FRAMES_BYTES, true))
        size += ALLOCATOR_FRAMES_BYTES;
    for (size_t offset = 0; offset + word_bytes <= size; offset += word_bytes) {
        const uintptr_t word = mt_word_at(&words[offset], word_bytes);
        MtEntry entry;
        if (mt_blocks_find(graph->live->table, word + 2 * word_bytes, &entry))
            mt_graph_reach(graph, &entry, true);
        if (thread->was_asleep || !mt_spans_find(roots->heap, word))
            continue;
        const uintptr_t group = mt_graph_read_word(graph, word + 2 * word_bytes);
        if (mt_blocks_find(graph->live->table, group + MUSL_GROUP_HEADER_BYTES, &entry))
            mt_graph_reach(graph, &entry, true);
    }
}

static bool read_stopped_threads(Search *search)
{
    const MtRoots *roots = search->roots;
    bool has_red_zone = strcmp(roots->process->identity.arch, "x86_64") == 0;
    for (uint32_t i = 0; i < roots->freeze->threads.count; i++) {
        const MtThreadRegisters *thread = &roots->freeze->threads.items[i];
        if (thread->tid == roots->exiting_tid)
            continue;
        mt_graph_name_root(roots->graph, MT_LINK_STACK, thread->tid);
        read_registers(roots->graph, thread);
        if (roots->heap)
            reach_chunks_in_hand(roots, thread);
        uintptr_t sp = mt_graph_narrow(roots->graph, thread->sp);
        if (!read_live_stack(search, thread->tid, sp) ||
            (has_red_zone &&
             !mt_graph_read_root(roots->graph, sp - RED_ZONE_BYTES, sp, MT_ROOT_ALLOCATOR_TRACES)))
            return false;
    }
    /* It has put its registers on its stack. */
    return !roots->exiting_tid || read_live_stack(search, roots->exiting_tid, roots->exiting_sp);
}

bool mt_roots_read_threads(MtRoots *roots)
{
    Search search = { .roots = roots };
    /* In another pid namespace, the ids in its memory are not the ones that we see. */
    bool knows_tasks = mt_procfs_add_tasks(roots->process->pid, &search.unplaced) &&
                       roots->access->landmarks.pid == roots->process->pid;
    if (knows_tasks)
        join_split_stacks(&search);
    bool is_read = read_calls_in_flight(roots) && read_stopped_threads(&search) &&
                   read_unplaced_stacks(&search, knows_tasks);
    mt_array_clear(&search.unplaced);
    return is_read;
}
