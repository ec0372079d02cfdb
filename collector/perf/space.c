#include "collector/perf/space.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"

#include <string.h>

/* The first mapping that ends after `address`. */
static uint32_t search(const MtPerfSpace *space, uint64_t address)
{
    uint32_t first = 0;
    for (uint32_t end = space->mappings.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (space->mappings.items[middle].end <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* There must be room. */
static void insert(MtPerfSpace *space, uint32_t position, MtPerfMapping mapping)
{
    if (!mapping.file || mapping.start >= mapping.end)
        return;
    MtPerfMapping *place = &space->mappings.items[position];
    memmove(place + 1, place, (space->mappings.count++ - position) * sizeof *place);
    *place = mapping;
    mapping.file->users++;
}

void mt_perf_space_map(MtPerf *perf, MtPerfSpace *space, uint32_t pid, const MtMapsLine *mapping)
{
    if (mapping->start >= mapping->end ||
        !mt_array_reserve(&space->mappings, space->mappings.count + 2))
        return;
    MtPerfFile *file = mt_perf_file_find(perf, pid, mapping);
    MtPerfMapping *items = space->mappings.items;
    MtPerfMapping before = { 0 };
    MtPerfMapping after = { 0 };
    uint32_t first = search(space, mapping->start);
    uint32_t end = first;
    for (; end < space->mappings.count && items[end].start < mapping->end; end++) {
        before = items[first];
        after = items[end];
        items[end].file->users--;
    }
    memmove(&items[first], &items[end], (space->mappings.count - end) * sizeof *items);
    space->mappings.count -= end - first;

    before.end = mapping->start;
    after.offset += mapping->end - after.start;
    after.start = mapping->end;
    insert(space, first, after);
    insert(space, first, (MtPerfMapping){ mapping->start, mapping->end, mapping->offset, file });
    insert(space, first, before);
    space->has_shim |= file && file->is_shim;
    if (file && *file->path == '/' && !space->program)
        (space->program = file)->users++;
}

void mt_perf_space_load(MtPerf *perf, MtPerfSpace *space, uint32_t pid)
{
    pid = mt_procfs_find_living_task(pid);
    mt_autoclose int fd = pid ? mt_procfs_open(pid, "maps") : -1;
    MtMapsReader reader = { 0 };
    char buffer[4096];
    for (ssize_t length; fd >= 0 && (length = read(fd, buffer, sizeof buffer)) > 0;) {
        const char *text = buffer;
        size_t size = (size_t)length;
        for (MtMapsLine line; mt_maps_read_line(&reader, &text, &size, &line);) {
            if (line.executable)
                mt_perf_space_map(perf, space, pid, &line);
        }
    }
}

void mt_perf_space_copy(MtPerfSpace *space, const MtPerfSpace *original)
{
    if (!mt_array_reserve(&space->mappings, original->mappings.count))
        return;
    for (uint32_t i = 0; i < original->mappings.count; i++)
        insert(space, i, original->mappings.items[i]);
    space->has_shim = original->has_shim;
    if ((space->program = original->program))
        space->program->users++;
}

void mt_perf_space_clear(MtPerfSpace *space)
{
    for (uint32_t i = 0; i < space->mappings.count; i++)
        space->mappings.items[i].file->users--;
    if (space->program)
        space->program->users--;
    mt_array_clear(&space->mappings);
    *space = (MtPerfSpace){ 0 };
}

MtPerfFile *mt_perf_space_find(MtPerf *perf, const MtPerfSpace *space, uint64_t address,
                               uint64_t *offset)
{
    uint32_t position = search(space, address);
    if (position == space->mappings.count || address < space->mappings.items[position].start)
        return NULL;
    const MtPerfMapping *mapping = &space->mappings.items[position];
    if (!mapping->file->is_opened)
        mt_perf_file_open(perf, mapping->file, mt_perf_space_arch(perf, space));
    *offset = address - mapping->start + mapping->offset;
    return mapping->file;
}

const MtArch *mt_perf_space_arch(MtPerf *perf, const MtPerfSpace *space)
{
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        MtPerfFile *file = space->mappings.items[i].file;
        if (*file->path != '/')
            continue;
        mt_perf_file_open(perf, file, NULL);
        if (file->unwind)
            return mt_unwind_file_arch(file->unwind);
    }
    return NULL;
}
