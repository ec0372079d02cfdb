/* Keeps the collector's budget within the tightest of the limits that it lives under: the device's
 * RAM, its control groups and its address space. What it may take shrinks as others take more. */
#pragma once

#include "collector/measure/cgroups.h"

/* It starts as zeros, but for the first. */
typedef struct {
    uint64_t asked_bytes; /* MEMTRACE_MEMORY, or 0. */
    MtLimits groups;
    uint64_t groups_due_ms;
    uint64_t device_room_bytes; /* At the last look, or 0. */
} MtOwnRoom;

/* Sets the budget's limit, and what can be spared. Call it several times a second. */
void mt_own_room_tend(MtOwnRoom *room, MtCgroups *groups);

/* What the collector may keep under a limit that has `room_bytes` left, while it holds
 * `used_bytes`. */
uint64_t mt_own_room_spare_bytes(uint64_t room_bytes, uint64_t used_bytes);
