#include "collector/measure/cgroups.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/measure/kernel-texts.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { FRESH_MS = 100, UNUSED_MS = 30000 };

typedef struct {
    MtLimitKind kind;
    const char *name;
    const char *limit_files[2]; /* In versions 1 and 2. */
    const char *usage_files[2];
} Controller;

static const Controller memory = { MT_LIMIT_CGROUP_MEMORY,
                                   "memory",
                                   { "memory.limit_in_bytes", "memory.max" },
                                   { "memory.usage_in_bytes", "memory.current" } };
static const Controller pids = {
    MT_LIMIT_CGROUP_THREADS, "pids", { "pids.max", "pids.max" }, { "pids.current", "pids.current" }
};

static bool read_file(const MtCgroup *group, const char *name, char *text, size_t capacity)
{
    char path[MT_CGROUP_FOLDER_BYTES + 32];
    snprintf(path, sizeof path, "%s/%s", group->folder, name);
    return mt_read_text_file(path, text, capacity);
}

static bool read_number(const MtCgroup *group, const char *name, uint64_t *out)
{
    char text[32];
    return read_file(group, name, text, sizeof text) &&
           mt_text_read_number(&(const char *){ text }, 10, out);
}

/* Returns false if the group has no limit that could be reached. */
static bool read_group(MtCgroup *group)
{
    MtLimit *limit = &group->limit;
    bool is_memory = limit->kind == MT_LIMIT_CGROUP_MEMORY;
    const Controller *controller = is_memory ? &memory : &pids;
    uint64_t most, used;
    if (!read_number(group, controller->limit_files[group->is_unified], &most) ||
        (is_memory && most >= mt_meminfo_installed_bytes()) ||
        !read_number(group, controller->usage_files[group->is_unified], &used))
        return false;
    /* At its limit a group's usage stands still, while the cache gives way. */
    bool is_as_before = used == group->used && most == limit->most && used < most / 2;
    group->read_ms = mt_clock.now_ms;
    group->used = used;
    if (is_as_before)
        return true;
    char text[4096];
    uint64_t allowed = most;
    if (is_memory && read_file(group, "memory.stat", text, sizeof text))
        allowed += mt_parse_reclaimable_bytes(text, group->is_unified);
    limit->most = most;
    limit->room = allowed <= used ? 0 : allowed - used < most ? allowed - used : most;
    limit->profiler_bytes = is_memory && group->holds_collector ? mt_budget_used() : 0;
    return true;
}

static MtCgroup *find_group(MtCgroups *groups, const MtLimit *limit)
{
    for (uint32_t i = 0; i < groups->all.count; i++) {
        if (mt_limit_is_same(&groups->all.items[i].limit, limit))
            return &groups->all.items[i];
    }
    return NULL;
}

/* Returns the length of the mount point in `folder`, or 0 if the group cannot be seen. */
static size_t find_folder(const MtCgroups *groups, const char *membership,
                          const Controller *controller, MtCgroup *out)
{
    char path[MT_CGROUP_FOLDER_BYTES];
    if (!mt_parse_cgroup_path(membership, controller->name, path, sizeof path, &out->is_unified))
        return 0;
    FILE *mounts = fopen(groups->mounts_path, "re");
    size_t length = 0;
    for (char line[1024]; mounts && !length && fgets(line, sizeof line, mounts);)
        length = mt_parse_cgroup_mount(line, out->is_unified ? NULL : controller->name, path,
                                       out->folder, sizeof out->folder);
    if (mounts)
        fclose(mounts);
    return length;
}

static void add_if_limited(MtCgroups *groups, MtCgroup group, const char *own_folder,
                           MtLimits *limits)
{
    size_t length = strlen(group.folder);
    group.holds_collector = strncmp(own_folder, group.folder, length) == 0 &&
                            (!own_folder[length] || own_folder[length] == '/');
    struct stat status;
    if (!read_group(&group) || stat(group.folder, &status) != 0)
        return;
    group.limit.group = status.st_ino;
    MtCgroup *known = find_group(groups, &group.limit);
    group.low_bytes = known ? known->low_bytes : 0;
    if (known || (known = mt_array_push(&groups->all))) {
        *known = group;
        mt_limits_add(limits, &group.limit);
    }
}

void mt_cgroups_find(MtCgroups *groups, const char *membership, const char *own_membership,
                     MtLimits *limits)
{
    static const Controller *const controllers[] = { &memory, &pids };
    for (size_t i = 0; i < sizeof controllers / sizeof(const Controller *); i++) {
        MtCgroup group = { .limit.kind = controllers[i]->kind };
        size_t top = find_folder(groups, membership, controllers[i], &group);
        if (!top)
            continue;
        MtCgroup own = group;
        if (strcmp(membership, own_membership) != 0 &&
            (controllers[i] != &memory || !find_folder(groups, own_membership, &memory, &own)))
            *own.folder = '\0';
        for (;;) {
            add_if_limited(groups, group, own.folder, limits);
            char *slash = strrchr(&group.folder[top], '/');
            if (!slash)
                break;
            *slash = '\0';
        }
    }
}

const MtCgroup *mt_cgroups_read(MtCgroups *groups, const MtLimit *limit)
{
    MtCgroup *group = find_group(groups, limit);
    return group && (mt_clock.now_ms - group->read_ms < FRESH_MS || read_group(group)) ? group
                                                                                       : NULL;
}

void mt_cgroups_forget_unused(MtCgroups *groups)
{
    for (uint32_t i = groups->all.count; i--;) {
        if (mt_clock.now_ms - groups->all.items[i].read_ms >= UNUSED_MS)
            groups->all.items[i] = groups->all.items[--groups->all.count];
    }
}
