#include "collector/scan/layout.h"

#include "collector/base/autoclose.h"

enum { MAX_GUARD_BYTES = 1 << 20, MAX_TLS_BYTES = 64 << 20 };
enum { PIECE_BYTES = 4096, TOP_BYTES = 16 << 10, MAX_SEARCHED_STACK_BYTES = 1 << 20 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What has no path, such as "anon_inode:[perf_event]", belongs to a driver too. */
static bool is_device(const MtMapsLine *line)
{
    static const char *const prefixes[] = { "/dev/", "/sys/", "/proc/", "/dmabuf", "[vvar" };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (starts_with(line->path, prefixes[i]))
            return true;
    }
    return line->file && *line->path != '/';
}

static MtArea describe(const MtMapsLine *line, const MtArea *before)
{
    const char *path = line->path;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') : path;
    bool is_memory_file = strcmp(path, "/dev/zero") == 0 || starts_with(path, "/dev/shm/") ||
                          starts_with(path, "/memfd:") || starts_with(path, "/SYSV") ||
                          starts_with(path, "/anon_hugepage") || starts_with(path, "[anon_shmem:");
    bool after_guard = before && before->end == line->start && !before->readable && !before->file &&
                       before->end - before->start <= MAX_GUARD_BYTES;
    return (MtArea){
        .start = (uintptr_t)line->start,
        .end = (uintptr_t)line->end,
        .file = line->file,
        .starts_file = line->file && line->offset == 0,
        .readable = line->readable,
        .writable = line->writable,
        .executable = line->executable,
        .shared = line->shared,
        .is_device = !is_memory_file && is_device(line),
        .is_memory_file = is_memory_file,
        .is_ring = line->shared &&
                   (strcmp(path, "/memfd:memtrace") == 0 ||
                    starts_with(path, "/memfd:memtrace-ring-") || starts_with(name, "/memtrace-")),
        .is_libc = starts_with(name, "/libc.so") || starts_with(name, "/libc-2.") ||
                   starts_with(name, "/ld-musl-"),
        .is_shim = starts_with(name, "/libmemtrace"),
        .is_brk_heap = strcmp(path, "[heap]") == 0,
        .is_main_stack = strcmp(path, "[stack]") == 0,
        .follows_guard = after_guard && !line->file && line->writable,
    };
}

bool mt_area_continues(const MtArea *lower)
{
    const MtArea *upper = lower + 1;
    return lower->end == upper->start && !lower->file && !upper->file && lower->writable &&
           upper->writable && !lower->is_brk_heap && !upper->is_brk_heap;
}

void mt_layout_join(MtLayout *layout, uint32_t first, uint32_t last)
{
    MtArea *areas = layout->areas.items;
    areas[first].end = areas[last].end;
    areas[first].is_main_stack |= areas[last].is_main_stack;
    memmove(&areas[first + 1], &areas[last + 1], (layout->areas.count - last - 1) * sizeof *areas);
    layout->areas.count -= last - first;
}

/* mlock on a local variable splits it, and so does a library that wants it executable. */
static void join_main_stack(MtLayout *layout)
{
    for (uint32_t last = layout->areas.count - 1; last > 0; last--) {
        const MtArea *lower = &layout->areas.items[last - 1];
        if (!mt_area_continues(lower) || !(lower[0].is_main_stack || lower[1].is_main_stack))
            return;
        mt_layout_join(layout, last - 1, last);
    }
}

bool mt_layout_read_areas(MtLayout *layout, MtAccess *access)
{
    mt_autoclose int fd = -1;
    MtMapsReader reader = { 0 };
    char piece[4096];
    layout->areas.count = 0;
    for (size_t size; (size = mt_access_read_maps(access, &fd, piece, sizeof piece));) {
        MtMapsLine line;
        for (const char *text = piece; mt_maps_read_line(&reader, &text, &size, &line);) {
            if (!mt_array_reserve(&layout->areas, layout->areas.count + 1))
                return false;
            MtArea *next = &layout->areas.items[layout->areas.count];
            const MtArea *before = layout->areas.count ? next - 1 : NULL;
            if (line.end > UINTPTR_MAX || (before && line.start < before->end))
                continue;
            *next = describe(&line, before);
            layout->areas.count++;
            join_main_stack(layout);
        }
        if (!mt_deadline_check(access->deadline))
            return false;
    }
    return layout->areas.count;
}

/* glibc, musl and uClibc keep a thread's record near the top of its stack. Two neighbouring words
 * there are the address and the size of the mapping, with its guard. Returns its end, or 0. */
static uintptr_t find_stack_end_in(MtAccess *access, const MtArea *area, uintptr_t piece)
{
    const unsigned word_bytes = access->process->identity.pointer_bytes;
    const uintptr_t page_mask = access->page_bytes - 1;
    uint8_t words[PIECE_BYTES + sizeof(uintptr_t)];
    size_t size = area->end - piece > PIECE_BYTES ? PIECE_BYTES + word_bytes : PIECE_BYTES;
    if (!mt_access_read(access, piece, words, size, true))
        return 0;
    const MtArea *guard = area - 1;
    for (size_t at = 0; at + word_bytes < size; at += word_bytes) {
        uintptr_t base = mt_word_at(&words[at], word_bytes);
        uintptr_t bytes = mt_word_at(&words[at + word_bytes], word_bytes);
        if (base >= guard->start && base < guard->end && !(base & page_mask) &&
            bytes > piece + at - base && bytes <= area->end - base)
            return (base + bytes + page_mask) & ~page_mask;
    }
    return 0;
}

/* Most areas end with their stack. In the others, the first pages that are in use are its own. */
static uintptr_t find_stack_end(MtAccess *access, const MtArea *area)
{
    uintptr_t end = 0;
    uintptr_t top = area->end;
    while (!end && top > area->start && area->end - top < TOP_BYTES)
        end = find_stack_end_in(access, area, top -= PIECE_BYTES);
    size_t read_bytes = 0;
    for (uintptr_t piece = area->start;
         !end && piece < top && access->pagemap_fd >= 0 && read_bytes < MAX_SEARCHED_STACK_BYTES;
         piece += PIECE_BYTES) {
        if (mt_access_page_state(access, piece) != MT_PAGE_ABSENT) {
            end = find_stack_end_in(access, area, piece);
            read_bytes += PIECE_BYTES;
        }
    }
    return end;
}

void mt_layout_cut_stacks(MtLayout *layout, MtAccess *access)
{
    for (uint32_t i = 0; !access->mailbox && i < layout->areas.count; i++) {
        const MtArea area = layout->areas.items[i];
        if (!area.follows_guard || !mt_deadline_check(access->deadline))
            continue;
        uintptr_t end = find_stack_end(access, &layout->areas.items[i]);
        layout->areas.items[i].is_thread_stack = end;
        if (!end || end == area.end || !mt_array_reserve(&layout->areas, layout->areas.count + 1))
            continue;
        MtArea *stack = &layout->areas.items[i];
        memmove(stack + 1, stack, (layout->areas.count++ - i) * sizeof *stack);
        stack[0].end = stack[1].start = end;
        stack[1].follows_guard = stack[1].is_thread_stack = false;
    }
}

typedef struct {
    MtAccess *access;
    const MtArea *area;
} AreaReader;

static bool read_area(void *context, void *out, size_t size, uint64_t offset)
{
    const AreaReader *reader = context;
    size_t available = reader->area->end - reader->area->start;
    return offset <= available && size <= available - offset &&
           mt_access_read(reader->access, reader->area->start + (uintptr_t)offset, out, size,
                          false);
}

bool mt_layout_read_headers(MtAccess *access, const MtArea *first, MtElfHeaders *out)
{
    return mt_elf_headers_read(read_area, &(AreaReader){ access, first }, out);
}

static bool add_module(MtLayout *layout, MtAccess *access, const MtArea *first)
{
    static MtElfHeaders elf;
    if (!mt_layout_read_headers(access, first, &elf))
        return true;
    MtElfTable table = mt_elf_headers_table(&elf);
    Elf64_Phdr header;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_TLS, &next, &header);) {
        layout->tls_modules++;
        if (header.p_memsz + header.p_align >= MAX_TLS_BYTES)
            continue;
        layout->tls_bytes += (size_t)(header.p_memsz + header.p_align);
        if (layout->largest_tls_bytes < header.p_memsz)
            layout->largest_tls_bytes = (size_t)header.p_memsz;
    }
    bool has_bias = false;
    uintptr_t bias = 0;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_LOAD, &next, &header);) {
        if (!has_bias)
            bias = first->start + (uintptr_t)(header.p_offset - header.p_vaddr);
        has_bias = true;
        if (!(header.p_flags & PF_W))
            continue;
        MtDataSegment *segment = mt_array_push(&layout->segments);
        if (!segment)
            return false;
        uintptr_t start = bias + (uintptr_t)header.p_vaddr;
        *segment = (MtDataSegment){ .start = start,
                                    .end = start + (uintptr_t)header.p_memsz,
                                    .file = first->file,
                                    .bias = bias };
    }
    return true;
}

bool mt_layout_read_segments(MtLayout *layout, MtAccess *access)
{
    /* A module is a run of areas of one file, from its first bytes to private, writable ones. */
    const MtArea *first = NULL;
    uint64_t file = 0;
    for (uint32_t i = 0; i < layout->areas.count; i++) {
        const MtArea *area = &layout->areas.items[i];
        if (!area->file || area->shared || area->is_device)
            continue;
        if (area->file != file || !first)
            first = area->starts_file && area->readable ? area : NULL;
        file = area->file;
        if (first && area->writable) {
            if (!add_module(layout, access, first) || !mt_deadline_check(access->deadline))
                return false;
            first = NULL;
        }
    }
    return true;
}

void mt_layout_clear(MtLayout *layout)
{
    mt_array_clear(&layout->areas);
    mt_array_clear(&layout->segments);
    *layout = (MtLayout){ 0 };
}

const MtArea *mt_layout_area_from(const MtLayout *layout, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = layout->areas.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (layout->areas.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < layout->areas.count ? &layout->areas.items[low] : NULL;
}

const MtArea *mt_layout_area_at(const MtLayout *layout, uint64_t address)
{
    const MtArea *area = mt_layout_area_from(layout, address);
    return area && area->start <= address ? area : NULL;
}
