#include "collector/measure/reading.h"

#include "collector/base/procfs.h"
#include "collector/measure/kernel-texts.h"
#include "collector/measure/pagemap.h"
#include "collector/scan/access.h"

#include <unistd.h>

/* What the shim's tables take for each frame, where their pages cannot be counted. */
enum { SHIM_BYTES_PER_NODE = 16 };
enum { MAX_TABLE_BYTES = 1 << 30 };

static uint64_t less(uint64_t bytes, uint64_t part)
{
    return bytes > part ? bytes - part : 0;
}

/* The doorbell has a page too. */
static uint64_t count_ring(const MtRunning *running, uint64_t page_bytes)
{
    if (!running->reader.ring)
        return 0;
    return 2 * page_bytes +
           ((mt_running_touched_slots(running) * sizeof(MtMessage) + page_bytes - 1) & -page_bytes);
}

static void count_tables(MtProcess *process)
{
    MtMeterState *meter = &process->running->meter;
    MtDeadline no_deadline = { 0 };
    MtAccess access;
    bool has_landmarks = mt_access_open(&access, process, &no_deadline) == 0;
    bool is_counted = has_landmarks && access.pagemap_fd >= 0;
    uint64_t mapped_bytes = 0;
    uint64_t bytes = 0;
    for (uint32_t i = 0; has_landmarks && i < access.landmarks.own_count && i < MT_MAX_OWN_RANGES;
         i++) {
        const MtRange *own = &access.landmarks.own[i];
        /* The program can overwrite the list. */
        if (own->end - own->start > MAX_TABLE_BYTES - mapped_bytes)
            continue;
        mapped_bytes += own->end - own->start;
        is_counted =
            is_counted && mt_pagemap_count(access.pagemap_fd, own->start,
                                           own->end + access.page_bytes - 1, false, &bytes);
    }
    mt_access_close(&access);

    /* The tables never shrink, so one failure to count them must not look like growth. */
    uint64_t estimate = (uint64_t)process->running->nodes.count * SHIM_BYTES_PER_NODE;
    if (is_counted || meter->table_bytes < estimate)
        meter->table_bytes = is_counted ? bytes : estimate;
    if (mapped_bytes < meter->table_bytes)
        mapped_bytes = meter->table_bytes;
    if (has_landmarks || meter->table_mapped_bytes < mapped_bytes)
        meter->table_mapped_bytes = mapped_bytes;
}

static bool read_status(uint32_t task, uint64_t page_bytes, MtKernelStatus *out)
{
    char text[4096];
    if (!mt_procfs_read_text(task, "status", text, sizeof text) || !mt_parse_status(text, out))
        return false;
    if (out->splits_rss)
        return true;
    uint64_t pages;
    if (!mt_procfs_read_text(task, "statm", text, sizeof text) ||
        !mt_parse_anonymous_pages(text, &pages))
        return false;
    out->anonymous_bytes = pages * page_bytes;
    return true;
}

static bool read_task(MtProcess *process, uint32_t task)
{
    MtMeterState *meter = &process->running->meter;
    uint64_t *measures = process->measures;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    /* A process that ends loses its memory before its descriptors, so they are counted first. */
    int descriptors = mt_procfs_count_descriptors(task);
    MtKernelStatus status;
    if (!read_status(task, page_bytes, &status))
        return false;
    uint64_t shared_bytes = less(status.shared_bytes, count_ring(process->running, page_bytes));
    /* The kernel also counts the program's code as shared if its files are in tmpfs. */
    meter->wants_survey |= shared_bytes != meter->counted_shared_bytes;
    meter->counted_shared_bytes = shared_bytes;
    if (meter->most_shared_bytes && meter->most_shared_bytes <= shared_bytes)
        shared_bytes = meter->most_shared_bytes - 1;
    uint64_t private_bytes = status.anonymous_bytes + status.swapped_bytes;
    if (private_bytes != meter->private_bytes)
        count_tables(process);
    meter->private_bytes = private_bytes;

    meter->reads_shared = status.splits_rss;
    if (status.splits_rss)
        measures[MT_MEASURE_SHARED] = shared_bytes + 1;
    measures[MT_MEASURE_CHARGED] =
        less(private_bytes, meter->table_bytes) + less(measures[MT_MEASURE_SHARED], 1) + 1;
    uint64_t ring_bytes = process->running->reader.ring ? sizeof(MtRing) : 0;
    measures[MT_MEASURE_ADDRESS_SPACE] =
        less(status.address_space_bytes, meter->table_mapped_bytes + ring_bytes) + 1;
    measures[MT_MEASURE_THREADS] = status.threads + 1;
    if (descriptors >= 0)
        measures[MT_MEASURE_DESCRIPTORS] = (uint64_t)descriptors + 1;
    return true;
}

void mt_reading_take(MtProcess *process)
{
    /* The first thread may have ended before the others. */
    if (!read_task(process, process->pid))
        read_task(process, mt_procfs_find_living_task(process->pid));
}
