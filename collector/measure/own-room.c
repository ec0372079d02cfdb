#include "collector/measure/own-room.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/measure/kernel-texts.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    USUAL_SHARE = 8,
    LEAST_USUAL_BYTES = 4 << 20,
    LEAST_LIMIT_BYTES = 1 << 20,
    LEAST_SPARE_BYTES = 192 << 10,
    MARGIN_BYTES = 1 << 20,
    /* For what is outside the budget, and for a scan. */
    OTHER_ADDRESS_SPACE_BYTES = 4 << 20,
    MAX_GROUPS_PAUSE_MS = 10000,
};

static uint64_t lower(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static uint64_t less_but_at_least(uint64_t bytes, uint64_t part, uint64_t least)
{
    return bytes > part + least ? bytes - part : least;
}

uint64_t mt_own_room_spare_bytes(uint64_t room_bytes, uint64_t used_bytes)
{
    /* Half stays free, so that others can grow until the collector next looks. */
    return less_but_at_least(room_bytes + used_bytes, MARGIN_BYTES, 2 * LEAST_SPARE_BYTES) / 2;
}

static uint64_t find_address_space(void)
{
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY))
        return UINT64_MAX;
    char text[4096];
    MtKernelStatus status = { 0 };
    if (mt_procfs_read_text((uint32_t)getpid(), "status", text, sizeof text))
        mt_parse_status(text, &status);
    uint64_t other_bytes = less_but_at_least(status.address_space_bytes, mt_budget_used(), 0);
    return less_but_at_least(lower(space.rlim_cur, data.rlim_cur),
                             other_bytes + OTHER_ADDRESS_SPACE_BYTES, LEAST_LIMIT_BYTES);
}

/* A service is moved to its group soon after it starts, and seldom later. */
static void find_groups(MtOwnRoom *room, MtCgroups *groups)
{
    char text[2048];
    if (mt_clock.now_ms < room->groups_due_ms)
        return;
    room->groups_due_ms = mt_clock.now_ms + lower(mt_clock.now_ms + 1000, MAX_GROUPS_PAUSE_MS);
    room->groups.count = 0;
    if (mt_procfs_read_text((uint32_t)getpid(), "cgroup", text, sizeof text))
        mt_cgroups_find(groups, text, text, &room->groups);
}

void mt_own_room_tend(MtOwnRoom *room, MtCgroups *groups)
{
    uint64_t most_bytes = mt_meminfo_installed_bytes();
    uint64_t room_bytes = room->device_room_bytes = mt_meminfo_room_bytes();
    uint64_t spare_bytes =
        room_bytes ? mt_own_room_spare_bytes(room_bytes, mt_budget_used()) : UINT64_MAX;
    find_groups(room, groups);
    for (uint32_t i = 0; i < room->groups.count; i++) {
        const MtLimit *limit = &room->groups.items[i];
        const MtCgroup *group =
            limit->kind == MT_LIMIT_CGROUP_MEMORY ? mt_cgroups_read(groups, limit) : NULL;
        if (!group)
            continue;
        most_bytes = lower(most_bytes, group->limit.most);
        spare_bytes =
            lower(spare_bytes, mt_own_room_spare_bytes(group->limit.room, mt_budget_used()));
    }
    uint64_t limit_bytes = room->asked_bytes
                               ? room->asked_bytes
                               : less_but_at_least(most_bytes / USUAL_SHARE, 0, LEAST_USUAL_BYTES);
    mt_budget_set_limit((size_t)lower(lower(limit_bytes, find_address_space()), SIZE_MAX / 2));
    mt_budget_set_spare((size_t)lower(spare_bytes, SIZE_MAX));
}
