#include "collector/measure/limits.h"

#include "collector/base/procfs.h"
#include "collector/measure/kernel-texts.h"
#include "common/text.h"

#include <unistd.h>

/* The stack starts at the top of what a 32-bit program can address: 2, 3 or 4 GiB. */
static uint64_t addressable_bytes(const MtProcess *process)
{
    const uint64_t step_bytes = 256 << 20;
    MtTaskStatus status;
    if (process->identity.pointer_bytes != 4)
        return 0;
    return mt_procfs_read_status(process->pid, &status) && status.stack_start
               ? (status.stack_start + step_bytes - 1) & -step_bytes
               : 1ULL << 32;
}

/* 0 is no limit. */
static uint64_t lower(uint64_t first, uint64_t second)
{
    return !first || (second && second < first) ? second : first;
}

static uint64_t read_setting(const char *path)
{
    char text[32];
    uint64_t value;
    return mt_read_text_file(path, text, sizeof text) &&
                   mt_text_read_number(&(const char *){ text }, 10, &value)
               ? value
               : 0;
}

static void add(MtLimits *limits, MtLimitKind kind, uint64_t most)
{
    if (most)
        mt_limits_add(limits, &(MtLimit){ .kind = kind, .most = most });
}

void mt_limits_find(MtProcess *process, MtCgroups *groups)
{
    char text[2048], own[2048];
    MtLimits found = { 0 };
    if (!mt_procfs_read_text(process->pid, "limits", text, sizeof text))
        return;
    add(&found, MT_LIMIT_ADDRESS_SPACE,
        lower(mt_parse_soft_limit(text, "\nMax address space"), addressable_bytes(process)));
    add(&found, MT_LIMIT_DESCRIPTORS, mt_parse_soft_limit(text, "\nMax open files"));
    add(&found, MT_LIMIT_AREAS, read_setting("/proc/sys/vm/max_map_count"));
    /* Root is not held to its limit of processes. */
    add(&found, MT_LIMIT_THREADS,
        lower(process->uid ? mt_parse_soft_limit(text, "\nMax processes") : 0,
              lower(read_setting("/proc/sys/kernel/threads-max"),
                    read_setting("/proc/sys/kernel/pid_max"))));
    if (mt_procfs_read_text(process->pid, "cgroup", text, sizeof text) &&
        mt_procfs_read_text((uint32_t)getpid(), "cgroup", own, sizeof own))
        mt_cgroups_find(groups, text, own, &found);

    MtLimits *known = &process->limits;
    bool is_same = found.count == known->count;
    for (uint32_t i = 0; is_same && i < found.count; i++)
        is_same = mt_limit_is_same(&found.items[i], &known->items[i]) &&
                  found.items[i].most == known->items[i].most;
    if (is_same)
        return;
    *known = found;
    mt_process_mark_changed(process, &known->epoch);
}

/* 0 if unknown. */
static uint64_t used_plus_one(const MtProcess *process, MtLimitKind kind)
{
    switch (kind) {
    case MT_LIMIT_ADDRESS_SPACE:
        return process->measures[MT_MEASURE_ADDRESS_SPACE];
    case MT_LIMIT_DESCRIPTORS:
        return process->measures[MT_MEASURE_DESCRIPTORS];
    case MT_LIMIT_AREAS:
        return process->running->meter.area_count + 1ULL;
    default:
        return process->measures[MT_MEASURE_THREADS];
    }
}

/* Returns false if the room is not known. */
static bool read_room(const MtProcess *process, MtCgroups *groups, MtLimit *limit)
{
    if (limit->group) {
        const MtCgroup *group = mt_cgroups_read(groups, limit);
        if (group)
            *limit = group->limit;
        return group;
    }
    uint64_t used = used_plus_one(process, limit->kind);
    limit->room = used && used - 1 < limit->most ? limit->most - (used - 1) : 0;
    return used;
}

void mt_limits_update(MtProcess *process, MtCgroups *groups)
{
    /* A change that is small beside both the use and the room is not worth a place in the stream.
     */
    enum { NOTABLE_SHARE = 64 };
    MtLimits *limits = &process->limits;
    MtLimits now = { 0 };
    bool is_news = mt_is_unsent(limits->epoch);
    for (uint32_t i = 0; i < limits->count; i++) {
        const MtLimit *before = &limits->items[i];
        MtLimit limit = *before;
        if (!read_room(process, groups, &limit)) {
            is_news = true;
            continue;
        }
        uint64_t change =
            limit.room > before->room ? limit.room - before->room : before->room - limit.room;
        uint64_t used = before->most - before->room;
        is_news |= change > (used < before->room ? used : before->room) / NOTABLE_SHARE;
        mt_limits_add(&now, &limit);
    }
    if (!is_news)
        return;
    *limits = now;
    limits->tick = mt_clock.tick;
    mt_process_mark_changed(process, &limits->epoch);
}
