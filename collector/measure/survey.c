#include "collector/measure/survey.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/measure/pagemap.h"
#include "collector/measure/site-pages.h"

enum {
    STEP_BYTES = 8 << 20,
    STEP_BLOCKS = 1024,
    MAX_GUARD_BYTES = 1 << 20,
    MIN_MOVED_BYTES = 64 << 10
};

#define MAX_WALKED_BYTES (256ULL << 30)

bool mt_survey_start(MtSurvey *survey, const MtProcess *process)
{
    MtDeadline no_deadline = { 0 };
    *survey = (MtSurvey){ .serial = process->serial, .maps_fd = -1 };
    bool is_open = mt_access_open(&survey->access, process, &no_deadline) == 0;
    survey->access.deadline = NULL;
    return is_open && survey->access.pagemap_fd >= 0 &&
           (survey->maps_fd = mt_procfs_open(survey->access.task, "maps")) >= 0;
}

void mt_survey_stop(MtSurvey *survey)
{
    if (!survey->serial)
        return;
    survey->serial = 0;
    mt_access_close(&survey->access);
    mt_close_if_open(&survey->maps_fd);
    mt_array_clear(&survey->unclaimed);
    mt_tally_clear(&survey->pages);
}

static bool is_shared_memory(const char *path)
{
    static const char *const prefixes[] = { "/dev/zero", "/dev/shm/", "/memfd:", "/SYSV",
                                            "[anon_shmem:" };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return !strstr(path, "memtrace");
    }
    return false;
}

static void enter_area(MtSurvey *survey, const MtMapsLine *line)
{
    MtSurveyArea *area = &survey->area;
    /* The map can repeat a part of an area that has changed since the last piece was read. */
    uintptr_t start = line->start > area->rest.end ? (uintptr_t)line->start : area->rest.end;
    if (line->end > UINTPTR_MAX || line->end <= start)
        return;
    bool is_special = strncmp(line->path, "[v", 2) == 0;
    bool has_charge = line->shared ? is_shared_memory(line->path)
                                   : line->writable || (line->readable && !line->file);
    *area = (MtSurveyArea){
        .rest = { start, (uintptr_t)line->end,
                  .follows_guard = area->is_guard && area->rest.end == start },
        .next = has_charge && !is_special ? start : (uintptr_t)line->end,
        .part = line->shared                         ? MT_MEASURE_SHARED
                : strcmp(line->path, "[stack]") == 0 ? MT_MEASURE_MAIN_STACK
                : strcmp(line->path, "[heap]") == 0  ? MT_MEASURE_ALLOCATOR
                                                     : MT_MEASURES,
        .is_shared = line->shared,
        .is_file = line->file,
        .is_guard = !line->readable && !line->file && line->end - start <= MAX_GUARD_BYTES,
    };
    if (line->shared && !has_charge && !strstr(line->path, "memtrace"))
        survey->shared_file_bytes += area->rest.end - start;
    survey->area_count++;
    survey->walked_bytes += area->rest.end - area->next;
}

static bool read_map(MtSurvey *survey)
{
    MtMapsLine line;
    while (mt_maps_read_line(&survey->reader, &survey->text, &survey->text_bytes, &line)) {
        enter_area(survey, &line);
        if (survey->area.next < survey->area.rest.end)
            return survey->walked_bytes <= MAX_WALKED_BYTES;
    }
    ssize_t size = read(survey->maps_fd, survey->piece, sizeof survey->piece);
    survey->text = survey->piece;
    survey->text_bytes = size > 0 ? (size_t)size : 0;
    if (size <= 0)
        mt_close_if_open(&survey->maps_fd);
    return size >= 0;
}

/* Whether [from, to) holds `start`. Lowers `*end` to where that changes. */
static bool clip(uint64_t from, uint64_t to, uintptr_t start, uintptr_t *end)
{
    uint64_t edge = from > start ? from : to;
    if (edge > start && edge < *end)
        *end = (uintptr_t)edge;
    return from <= start && start < to;
}

/* The kernel merges neighbouring areas, so one can have several owners. This counts one's pages. */
static bool count_stretch(MtSurvey *survey, const MtProcess *process)
{
    MtSurveyArea *area = &survey->area;
    const MtLandmarks *landmarks = &survey->access.landmarks;
    const uint64_t mask = survey->access.page_bytes - 1;
    uintptr_t start = area->next;
    uintptr_t end = area->rest.end - start > STEP_BYTES ? start + STEP_BYTES : area->rest.end;
    bool is_own = false;
    for (uint32_t i = 0; i < landmarks->own_count && i < MT_MAX_OWN_RANGES; i++)
        is_own |= clip(landmarks->own[i].start & ~mask, (landmarks->own[i].end + mask) & ~mask,
                       start, &end);
    /* A range need not be whole pages. It has those whose first byte it holds. */
    const MtBlock *range = mt_ranges_find_from(&process->running->mappings, start);
    bool is_mapped =
        range && clip((range->address + mask) & ~mask,
                      ((uint64_t)range->address + range->size + mask) & ~mask, start, &end);
    if (range && !is_mapped && range->address + range->size - start <= mask + 1)
        end = start + (uintptr_t)mask + 1;
    area->next = end;
    uint64_t bytes = 0;
    if (!is_own &&
        !mt_pagemap_count(survey->access.pagemap_fd, start, end, area->is_shared, &bytes))
        return false;

    if (is_mapped) {
        uint32_t site = mt_birth_site(range->birth);
        bool is_stack = process->sites.all.items[site].kind == MT_SITE_THREAD_STACK;
        survey->parts[area->is_shared ? MT_MEASURE_SHARED
                      : is_stack      ? MT_MEASURE_THREAD_STACKS
                                      : MT_MEASURE_MAPPINGS] += bytes;
        return !bytes ||
               mt_tally_add(&survey->pages, &(MtTallyRow){ .site = site, .bytes = bytes });
    }
    if (area->part < MT_MEASURES)
        survey->parts[area->part] += bytes;
    else if (!area->is_file)
        area->rest.bytes += (size_t)bytes;
    return true;
}

static bool count_pages(MtSurvey *survey, const MtProcess *process)
{
    const MtSurveyArea *area = &survey->area;
    if (!count_stretch(survey, process))
        return false;
    if (area->next < area->rest.end || area->is_file)
        return true;
    MtUnclaimedArea *unclaimed = mt_array_push(&survey->unclaimed);
    if (unclaimed)
        *unclaimed = area->rest;
    return unclaimed;
}

static bool stop_at_once(const MtEntry *entry, void *context)
{
    (void)entry;
    (void)context;
    return false;
}

static void look_for_blocks(MtSurvey *survey, const MtBlocks *blocks)
{
    MtUnclaimedArea *area = &survey->unclaimed.items[survey->searched_areas];
    uintptr_t start = survey->searched_to > area->start ? survey->searched_to : area->start;
    survey->searched_to = area->end - start > STEP_BYTES ? start + STEP_BYTES : area->end;
    area->holds_block =
        area->bytes &&
        !mt_blocks_visit_range(blocks, start, survey->searched_to - 1, stop_at_once, NULL);
    survey->searched_areas += !area->bytes || area->holds_block || survey->searched_to == area->end;
}

static void note_large_block(MtSurvey *survey, const MtBlock *block)
{
    uintptr_t address = block->address;
    if (block->size < MIN_MOVED_BYTES || !address)
        return;
    MtUnclaimedArea *areas = survey->unclaimed.items;
    uint32_t low = 0;
    for (uint32_t high = survey->unclaimed.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (areas[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    if (low < survey->unclaimed.count && areas[low].start <= address)
        areas[low].holds_block = true;
    else
        survey->moved_bytes += block->size;
}

/* They are all in the list. */
static void look_at_large_blocks(MtSurvey *survey, const MtBlockList *list)
{
    MtEntry entry;
    for (unsigned i = 0; i < STEP_BLOCKS && !survey->has_seen_list; i++) {
        if (mt_block_list_find_next(list, survey->next_listed, &entry)) {
            note_large_block(survey, &entry.block);
            survey->next_listed = entry.block.address + 2;
        } else {
            survey->next_listed = 0;
        }
        survey->has_seen_list = !survey->next_listed;
    }
}

static bool finish(MtSurvey *survey, MtProcess *process)
{
    /* The map of a process that has ended is cut short. */
    if (!mt_access_is_sound(&survey->access))
        return false;
    for (uint32_t i = 0; i < process->running->writers.count; i++)
        note_large_block(survey, &process->running->writers.items[i].resizing);
    uint64_t ownerless_bytes = 0;
    for (uint32_t i = 0; i < survey->unclaimed.count; i++) {
        const MtUnclaimedArea *area = &survey->unclaimed.items[i];
        if (area->holds_block || area->follows_guard)
            survey->parts[area->holds_block ? MT_MEASURE_ALLOCATOR : MT_MEASURE_THREAD_STACKS] +=
                area->bytes;
        else
            ownerless_bytes += area->bytes;
    }
    /* The table is a little behind the process, which may have resized a block to a new area. */
    survey->parts[MT_MEASURE_ALLOCATOR] +=
        survey->moved_bytes < ownerless_bytes ? survey->moved_bytes : ownerless_bytes;
    MtMeterState *meter = &process->running->meter;
    meter->area_count = survey->area_count;
    meter->most_shared_bytes = survey->parts[MT_MEASURE_SHARED] + survey->shared_file_bytes + 1;
    for (MtMeasure part = MT_MEASURE_ALLOCATOR; part <= MT_MEASURE_SHARED; part++) {
        if (part != MT_MEASURE_SHARED || !meter->reads_shared)
            process->measures[part] = survey->parts[part] + 1;
    }
    return mt_site_pages_book(process, &survey->pages);
}

MtSurveyStatus mt_survey_step(MtSurvey *survey, MtProcess *process)
{
    bool is_sound = true;
    if (survey->area.next < survey->area.rest.end)
        is_sound = count_pages(survey, process);
    else if (survey->maps_fd >= 0)
        is_sound = read_map(survey);
    else if (survey->searched_areas < survey->unclaimed.count)
        look_for_blocks(survey, &process->running->blocks);
    else if (!survey->has_seen_list)
        look_at_large_blocks(survey, &process->running->blocks.list);
    else
        return finish(survey, process) ? MT_SURVEY_DONE : MT_SURVEY_FAILED;
    return is_sound ? MT_SURVEY_GOES_ON : MT_SURVEY_FAILED;
}
