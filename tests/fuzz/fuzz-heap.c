/* The memory of a process, as the walk of each allocator reads it. There is a seed for each layout
 * and size of word. */
#include "collector/heap/walk.h"
#include "tests/fuzz/heap-image.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_READS = 20000, PAGE_BYTES = 4096, MEASURED_BLOCKS = 64 };

typedef struct {
    HeapLine lines[MAX_HEAP_LINES];
    size_t count;
    unsigned reads;
    uintptr_t visited[MEASURED_BLOCKS];
    unsigned visits;
} Memory;

static int compare_lines(const void *a, const void *b)
{
    const HeapLine *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

/* The first line that ends after `address`. */
static const HeapLine *find_line(const Memory *memory, uint64_t address)
{
    size_t low = 0;
    for (size_t high = memory->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((memory->lines[middle].address | (HEAP_LINE_BYTES - 1)) >= address)
            high = middle;
        else
            low = middle + 1;
    }
    return &memory->lines[low];
}

/* The bytes end where the buffer does, so that the sanitizer sees a use of any more. */
static const uint8_t *read_bytes(void *context, uintptr_t address, size_t size)
{
    static uint8_t buffer[MT_HEAP_MAX_READ_BYTES];
    Memory *memory = context;
    if (size > sizeof buffer)
        abort();
    if (++memory->reads > MAX_READS)
        return NULL;
    uint8_t *bytes = memset(&buffer[sizeof buffer - size], 0, size);
    for (const HeapLine *line = find_line(memory, address);
         line < &memory->lines[memory->count] && line->address < address + size; line++) {
        for (size_t i = 0; i < HEAP_LINE_BYTES; i++) {
            if (line->address + i - address < size)
                bytes[line->address + i - address] = line->bytes[i];
        }
    }
    return bytes;
}

static bool is_blank(void *context, uintptr_t address)
{
    Memory *memory = context;
    const HeapLine *line = find_line(memory, address & -(uintptr_t)PAGE_BYTES);
    /* Reading is what ends a search of a vast area. */
    return ++memory->reads < MAX_READS && (line == &memory->lines[memory->count] ||
                                           line->address / PAGE_BYTES != address / PAGE_BYTES);
}

static void visit(void *context, uintptr_t address, size_t size, bool is_free)
{
    Memory *memory = context;
    (void)is_free;
    if (!address || address + size < address)
        abort();
    memory->visited[memory->visits++ % MEASURED_BLOCKS] = address;
}

static void take_spans(const uint8_t **data, size_t *size, unsigned count, uint64_t mask,
                       MtSpans *out)
{
    for (HeapSpan span; count-- && *size >= sizeof span; *data += sizeof span) {
        memcpy(&span, *data, sizeof span);
        *size -= sizeof span;
        mt_spans_add(out, span.start & mask, span.end & mask);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Memory memory;
    HeapImage image;
    if (size < sizeof image)
        return 0;
    memcpy(&image, data, sizeof image);
    data += sizeof image;
    size -= sizeof image;
    MtHeapWalk walk = { .read = read_bytes,
                        .is_blank = is_blank,
                        .visit = visit,
                        .context = &memory,
                        .word_bytes = image.is_wide ? 8 : 4,
                        .page_bytes = PAGE_BYTES,
                        .manner = image.manner % (MT_WALK_RUNNING + 1),
                        .break_start = image.break_start };
    const uint64_t mask = image.is_wide ? UINT64_MAX >> 16 : UINT32_MAX;
    take_spans(&data, &size, image.data_count, mask, &walk.data);
    take_spans(&data, &size, image.area_count, mask & -PAGE_BYTES, &walk.areas);
    memory.reads = memory.visits = 0;
    memory.count =
        size / sizeof(HeapLine) < MAX_HEAP_LINES ? size / sizeof(HeapLine) : MAX_HEAP_LINES;
    memcpy(memory.lines, data, memory.count * sizeof(HeapLine));
    for (size_t i = 0; i < memory.count; i++)
        memory.lines[i].address &= mask & -HEAP_LINE_BYTES;
    qsort(memory.lines, memory.count, sizeof(HeapLine), compare_lines);

    if (mt_heap_walk(&walk) == MT_WALK_UNKNOWN && memory.visits)
        abort();
    for (uint32_t i = 1; i < walk.regions.count; i++) {
        if (walk.regions.items[i].start <= walk.regions.items[i - 1].end)
            abort();
    }
    for (unsigned i = 0; i < memory.visits && i < MEASURED_BLOCKS; i++)
        mt_heap_measure(&walk, memory.visited[i] + i % 2 * 16);
    mt_heap_walk_clear(&walk);
    return 0;
}
