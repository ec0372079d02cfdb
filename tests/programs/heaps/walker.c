/* Usage: walker plain|gap|blocked|few [SEED]
 *
 * Fills its heap, walks it with the collector's code, and compares the result with its own list of
 * blocks. That needs no ptrace, so it runs under any emulator. With "gap" it moves the break itself
 * halfway, and with "blocked" it keeps the break from growing. "few" makes a small heap, and saves
 * what the walk read to SEED, as an input for tests/fuzz/fuzz-heap.c. */
#include "collector/heap/walk.h"
#include "tests/fuzz/heap-image.h"
#include "tests/programs/program.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 3, MAX_BLOCKS = 4000, MAX_FOUND = 20000, MAX_OF_LIBC = 40 };

typedef struct {
    uintptr_t address;
    size_t size;
    size_t alignment;
    bool is_freed;
} Block;

typedef struct {
    Block blocks[MAX_BLOCKS];
    unsigned count;
    uint32_t random;
} List;

extern char _end[]; /* NOLINT(*-reserved-identifier,cert-dcl*) */
static List lists[THREADS + 1];
static Block found[MAX_FOUND];
static unsigned found_count;
static pthread_barrier_t barrier;
static MtSpans readable;
static HeapLine lines[MAX_HEAP_LINES];
static uint32_t line_count;

/* The walk must leave the heap as it is, so its lists get their memory here. */
bool mt_budget_grow(void *items_pointer, uint32_t *capacity, uint32_t wanted, size_t item_bytes)
{
    static uintptr_t pool[8][8192];
    static unsigned used;
    require(!*capacity && used < 8 && wanted * item_bytes <= sizeof *pool);
    void *items = pool[used++];
    memcpy(items_pointer, &items, sizeof items);
    *capacity = sizeof *pool / item_bytes;
    return true;
}

void mt_budget_give_back(void *memory, size_t bytes)
{
    (void)memory;
    (void)bytes;
}

static uint32_t draw(List *list, uint32_t limit)
{
    list->random = list->random * 1664525 + 1013904223;
    return (list->random >> 8) % limit;
}

static Block *add(List *list, size_t size, size_t alignment)
{
    void *block = alignment ? memalign(alignment, size) : malloc(size);
    require(block && list->count < MAX_BLOCKS);
    for (size_t i = 0; i < size && i < 300; i++)
        ((uint8_t *)block)[i] = (uint8_t)draw(list, 256);
    list->blocks[list->count] = (Block){ (uintptr_t)block, size, alignment, false };
    return &list->blocks[list->count++];
}

static void resize(Block *block, size_t size)
{
    block->address = (uintptr_t)realloc((void *)block->address, block->size = size);
    require(block->address);
}

static void fill(List *list, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        size_t size = draw(list, i % 50 ? i % 5 ? 100 : 1100 : 70000);
        Block *block = add(list, size, i % 37 ? 0 : 32U << draw(list, 8));
        if (i % 41 == 0)
            resize(block, 1 + draw(list, 2000));
    }
}

static void add_large(List *list)
{
    add(list, 1 << 20, 0);
    add(list, 700001, 64);
    add(list, 500000, 1 << 16);
    add(list, 300000, 4 << 20);
    resize(add(list, 400000, 1 << 14), 3 << 20);
}

/* Enough of each small size for glibc's thread caches to overflow into its fast bins. */
static void free_some(List *list)
{
    for (Block *block = list->blocks; block < &list->blocks[list->count]; block++) {
        if (block->size < 100000 && (block->is_freed = draw(list, 5) < 2))
            free((void *)block->address);
    }
}

static void *work(void *argument)
{
    List *list = argument;
    fill(list, 2000);
    /* More than one heap of an arena holds. */
    for (int i = 0; list == lists && i < (sizeof(void *) == 8 ? 700 : 30); i++)
        add(list, 100000, 0);
    pthread_barrier_wait(&barrier);
    free_some(list);
    pthread_barrier_wait(&barrier);
    for (;;)
        pause();
    return NULL;
}

static void note_lines(uintptr_t address, size_t size)
{
    for (uintptr_t at = address & -HEAP_LINE_BYTES; at < address + size; at += HEAP_LINE_BYTES) {
        uint32_t i = 0;
        while (i < line_count && lines[i].address != at)
            i++;
        if (i == line_count && i < MAX_HEAP_LINES) {
            lines[line_count++].address = at;
            memcpy(lines[i].bytes, (const void *)at, HEAP_LINE_BYTES);
        }
    }
}

static const uint8_t *read_bytes(void *seed, uintptr_t address, size_t size)
{
    static const uint8_t zeros[MT_HEAP_MAX_READ_BYTES];
    const MtSpan *span = mt_spans_find(&readable, address);
    if (!span || size > span->end - address)
        return zeros;
    if (seed && size < MT_HEAP_MAX_READ_BYTES)
        note_lines(address, size);
    return (const uint8_t *)address;
}

static bool is_blank(void *seed, uintptr_t address)
{
    (void)seed;
    return !mt_spans_find(&readable, address);
}

static Block *find(uintptr_t address)
{
    for (unsigned i = 0; i < found_count; i++) {
        if (found[i].address == address)
            return &found[i];
    }
    return NULL;
}

static void visit(void *seed, uintptr_t address, size_t size, bool is_free)
{
    (void)seed;
    Block *block = is_free ? find(address) : &found[found_count++];
    require(block && found_count < MAX_FOUND && !block->is_freed);
    *block = (Block){ .address = address, .size = size, .is_freed = is_free };
}

static int add_segments(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        const uintptr_t start = module->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            mt_spans_add(data, start, start + header->p_memsz);
    }
    return 0;
}

static void add_areas(MtHeapWalk *walk, uintptr_t first_break)
{
    const uintptr_t data_end = ((uintptr_t)_end + walk->page_bytes - 1) & -walk->page_bytes;
    static char text[1 << 18];
    int fd = open("/proc/self/maps", O_RDONLY);
    size_t size = 0;
    for (ssize_t got; (got = read(fd, &text[size], sizeof text - 1 - size)) > 0;)
        size += (size_t)got;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        char *rest;
        const uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (rest[1] == 'r' && !strstr(line, "[v"))
            mt_spans_add(&readable, start, end);
        if (rest[2] != 'w' || strchr(line, '/') || strstr(line, "[stack]"))
            continue;
        mt_spans_add(&walk->areas, start, end);
        /* An emulator does not say which area is the break. */
        if (first_break >= start && first_break < end)
            walk->break_start = start > data_end ? start : data_end;
    }
    /* A seed should not have the paths. */
    memset(text, 0, size);
}

static bool compare(MtHeapWalk *walk)
{
    unsigned wrong = 0, others = 0;
    for (unsigned i = 0; i < found_count; i++)
        others += !found[i].is_freed;
    for (const List *list = lists; list <= &lists[THREADS]; list++) {
        for (const Block *own = list->blocks; own < &list->blocks[list->count]; own++) {
            const Block *seen = find(own->address);
            const bool is_live = seen && !seen->is_freed;
            /* glibc does not split off a rest that is smaller than any block. */
            const size_t slack = walk->grain_bytes == 1 ? 0
                                 : own->size > 100000   ? own->alignment + 2 * walk->page_bytes
                                                        : own->alignment + 3 * walk->grain_bytes;
            others -= is_live;
            if (is_live != own->is_freed &&
                (!is_live || (seen->size - own->size <= slack &&
                              mt_heap_measure(walk, own->address) == seen->size)))
                continue;
            wrong++;
            printf("%#zx: %zu bytes, %s; found %s with %zu\n", (size_t)own->address, own->size,
                   own->is_freed ? "freed" : "live", is_live ? "live" : "free",
                   seen ? seen->size : 0);
        }
    }
    printf("%s: %u wrong, and %u of libc's own\n", walk->layout->name, wrong, others);
    return !wrong && others <= MAX_OF_LIBC;
}

static void save_spans(FILE *file, const MtSpans *spans)
{
    for (uint32_t i = 0; i < spans->count; i++)
        fwrite(&(HeapSpan){ spans->items[i].start, spans->items[i].end }, sizeof(HeapSpan), 1,
               file);
}

static void save_seed(const MtHeapWalk *walk, const char *path)
{
    const HeapImage image = { .break_start = walk->break_start,
                              .is_wide = sizeof(void *) == 8,
                              .data_count = (uint8_t)walk->data.count,
                              .area_count = (uint8_t)walk->areas.count };
    FILE *file = fopen(path, "w");
    require(file != NULL);
    fwrite(&image, sizeof image, 1, file);
    save_spans(file, &walk->data);
    save_spans(file, &walk->areas);
    for (const HeapLine *line = lines; line < &lines[line_count]; line++) {
        if (memcmp(line->bytes, &(uint8_t[HEAP_LINE_BYTES]){ 0 }, HEAP_LINE_BYTES) != 0)
            fwrite(line, sizeof *line, 1, file);
    }
    fclose(file);
}

static void *work_a_little(void *list)
{
    fill(list, 8);
    return NULL;
}

static void make_small_heap(List *own)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, work_a_little, lists) == 0);
    pthread_join(thread, NULL);
    fill(own, 12);
    for (int i = 0; i < 24; i++)
        add(own, 20, 0);
    add(own, 200000, 1 << 14);
    free_some(own);
}

static void make_large_heap(List *own, const char *mode)
{
    const uintptr_t page_bytes = (uintptr_t)getpagesize();
    fill(own, 1000);
    const uintptr_t end = ((uintptr_t)syscall(SYS_brk, 0) + page_bytes - 1) & -page_bytes;
    if (strcmp(mode, "gap") == 0)
        memset(sbrk(5000), 0x5a, 5000);
    if (strcmp(mode, "blocked") == 0)
        require(mmap((void *)(end + page_bytes), page_bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    fill(own, 2900);
    add_large(own);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (List *list = lists; list < own; list++) {
        list->random = (uint32_t)(list - lists) + 1;
        require(pthread_create(&(pthread_t){ 0 }, NULL, work, list) == 0);
    }
    pthread_barrier_wait(&barrier);
    free_some(own);
    pthread_barrier_wait(&barrier);
}

int main(int argc, char **argv)
{
    require(argc >= 2);
    MtHeapWalk walk = { .read = read_bytes,
                        .is_blank = is_blank,
                        .visit = visit,
                        .context = argv[2],
                        .word_bytes = sizeof(void *),
                        .page_bytes = (size_t)getpagesize() };
    const uintptr_t first_break = (uintptr_t)syscall(SYS_brk, 0);
    if (strcmp(argv[1], "few") == 0)
        make_small_heap(&lists[THREADS]);
    else
        make_large_heap(&lists[THREADS], argv[1]);
    dl_iterate_phdr(add_segments, &walk.data);
    add_areas(&walk, first_break);
    const MtWalkResult result = mt_heap_walk(&walk);
    if (result != MT_WALK_DONE) {
        puts(result == MT_WALK_UNKNOWN ? "unknown" : "torn");
        return result != MT_WALK_UNKNOWN || found_count;
    }
    const bool is_right = compare(&walk);
    if (argv[2])
        save_seed(&walk, argv[2]);
    return !is_right;
}
