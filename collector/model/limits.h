/* The limits that one process can run into, but for the device's RAM. */
#pragma once

#include "common/format.h"

#include <stdbool.h>
#include <stdint.h>

/* In bytes, descriptors or threads. */
typedef struct {
    MtLimitKind kind;
    uint64_t group; /* Processes that share a control group's limit have the same. Otherwise 0. */
    uint64_t most;
    uint64_t room;
    uint64_t profiler_bytes; /* What the collector takes, if it is in the group too. */
} MtLimit;

typedef struct {
    uint32_t count;
    uint32_t epoch;
    uint64_t tick; /* When the room was read. */
    MtLimit items[MT_MAX_LIMITS];
} MtLimits;

static inline bool mt_limit_is_same(const MtLimit *first, const MtLimit *second)
{
    return first->kind == second->kind && first->group == second->group;
}

static inline void mt_limits_add(MtLimits *limits, const MtLimit *limit)
{
    if (limits->count < MT_MAX_LIMITS)
        limits->items[limits->count++] = *limit;
}

/* What the collector can still take: `available_bytes` of RAM, or less in a cgroup that it shares
 * with this process. A full group gives a few bytes, since 0 stands for unknown. */
static inline uint64_t mt_limits_room_for_collector(const MtLimits *limits,
                                                    uint64_t available_bytes)
{
    for (uint32_t i = 0; i < limits->count; i++) {
        if (limits->items[i].profiler_bytes && limits->items[i].room < available_bytes)
            available_bytes = limits->items[i].room + 2;
    }
    return available_bytes;
}
