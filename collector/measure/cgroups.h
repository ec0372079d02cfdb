/* The control groups, of version 1 or 2, that limit the memory or the threads of traced processes.
 * A group's limit holds for all the groups below it together. */
#pragma once

#include "collector/base/budget.h"
#include "collector/model/limits.h"

enum { MT_CGROUP_FOLDER_BYTES = 384 };

typedef struct {
    MtLimit limit;
    bool is_unified;
    bool holds_collector;
    uint64_t used;
    uint64_t read_ms;
    uint64_t low_bytes; /* The next mark for a snapshot. 0 in a new group. */
    char folder[MT_CGROUP_FOLDER_BYTES];
} MtCgroup;

/* It starts as zeros, but for `mounts_path`. */
typedef struct {
    const char *mounts_path; /* /proc/self/mountinfo */
    MT_ARRAY(MtCgroup) all;
} MtCgroups;

/* Adds to `limits` those of the groups around a process, from the inside out. `membership` is the
 * text of its /proc/PID/cgroup, and `own_membership` that of the collector's. */
void mt_cgroups_find(MtCgroups *groups, const char *membership, const char *own_membership,
                     MtLimits *limits);

/* The group that has this limit, read anew unless that was done just now. NULL if it is gone. */
const MtCgroup *mt_cgroups_read(MtCgroups *groups, const MtLimit *limit);

/* Forgets the groups that nobody has asked about for a while. */
void mt_cgroups_forget_unused(MtCgroups *groups);
