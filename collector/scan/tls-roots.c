#include "collector/scan/roots.h"

/* Besides the modules' variables: libc's record of the thread, and room for later modules. */
enum { TLS_EXTRA_BYTES = 8 << 10 };
enum { RECORD_WORDS = 64, LAST_LINK_WORD = 3, MAX_THREADS = 1 << 15 };

/* How far past a module's variables a thread's table points. */
#ifdef __mips__
enum { TABLE_BIAS = 0x8000 };
#else
enum { TABLE_BIAS = 0 };
#endif

/* 0 unless it is in memory that is safe to read. */
static uintptr_t word_at(const MtRoots *roots, uintptr_t address, uintptr_t index)
{
    address += index * roots->graph->word_bytes;
    const MtArea *area = mt_layout_area_at(roots->layout, address);
    return area && area->writable && !area->shared && !area->is_device
               ? mt_graph_read_word(roots->graph, address)
               : 0;
}

/* A thread's table has the number of modules, and then the address of each one's variables. */
static bool read_table(const MtRoots *roots, uintptr_t table)
{
    const MtLiveBlocks *live = roots->graph->live;
    uintptr_t count = word_at(roots, table, 0);
    for (uintptr_t i = 1; count <= roots->layout->tls_modules && i <= count; i++) {
        uintptr_t start = word_at(roots, table, i) - TABLE_BIAS;
        uintptr_t end =
            mt_live_blocks_gap_end(live, start, start + roots->layout->largest_tls_bytes);
        const MtArea *area = mt_layout_area_at(roots->layout, start);
        if (area && area->writable && !area->shared &&
            !mt_roots_read_mapped(roots, start, end < area->end ? end : area->end))
            return false;
    }
    return true;
}

/* For a library that is loaded later, musl takes the variables of the threads that exist from its
 * allocator, past the hooks. Its record of a thread starts with its own address, has the next
 * thread's among its first words, and the table's at a place that depends on the version. */
static bool read_later_tls(const MtRoots *roots, uintptr_t first)
{
    uintptr_t thread = first;
    for (unsigned seen = 0; seen < MAX_THREADS; seen++) {
        uintptr_t next = first;
        for (unsigned i = 1; i < RECORD_WORDS; i++) {
            uintptr_t word = word_at(roots, thread, i);
            if (word && i <= LAST_LINK_WORD && word_at(roots, word, 0) == word)
                next = word;
            else if (word && !read_table(roots, word))
                return false;
        }
        if (!mt_deadline_check(roots->access->deadline))
            return false;
        if (next == first || next == thread)
            break;
        thread = next;
    }
    return true;
}

static bool find_musl_threads(const MtRoots *roots, uintptr_t start, uintptr_t end)
{
    uint8_t bytes[4096];
    unsigned word_bytes = roots->graph->word_bytes;
    for (uintptr_t at = start & -(uintptr_t)word_bytes; at < end; at += sizeof bytes) {
        size_t size = end - at < sizeof bytes ? end - at : sizeof bytes;
        bool is_read = mt_access_read(roots->access, at, bytes, size, true);
        for (size_t offset = 0; is_read && offset + word_bytes <= size; offset += word_bytes) {
            if (mt_word_at(&bytes[offset], word_bytes) == at + offset &&
                !read_later_tls(roots, at + offset))
                return false;
        }
    }
    return true;
}

bool mt_roots_read_tls(const MtRoots *roots)
{
    uintptr_t middle = (uintptr_t)roots->access->landmarks.main_tls;
    const MtArea *area = mt_layout_area_at(roots->layout, middle);
    if (!area)
        return true;
    mt_graph_name_root(roots->graph, MT_LINK_THREAD_LOCAL, 0);
    size_t radius = roots->layout->tls_bytes + TLS_EXTRA_BYTES;
    uintptr_t start = middle - area->start > radius ? middle - radius : area->start;
    uintptr_t end = area->end - middle > radius ? middle + radius : area->end;
    return mt_graph_read_root(roots->graph, start, end, MT_ROOT_PRIVATE) &&
           (roots->access->landmarks.loader_bias || find_musl_threads(roots, start, end));
}
