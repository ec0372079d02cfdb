/* Parses what the kernel prints about a process and its control groups. Does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t address_space_bytes;
    uint64_t anonymous_bytes; /* Resident. */
    uint64_t shared_bytes;    /* Likewise. */
    uint64_t swapped_bytes;
    uint64_t threads;
    bool splits_rss; /* Before Linux 4.5 it doesn't, and the two resident parts are 0. */
} MtKernelStatus;

/* Takes /proc/PID/status. Returns false if it shows no address space, as for a zombie. */
bool mt_parse_status(const char *text, MtKernelStatus *out);

/* Takes /proc/PID/statm, and gives the resident pages that no file or shared memory backs. */
bool mt_parse_anonymous_pages(const char *text, uint64_t *out);

/* Takes /proc/PID/limits. Returns the soft limit with this name, or 0 if there is none. */
uint64_t mt_parse_soft_limit(const char *text, const char *name);

/* Takes /proc/PID/cgroup, and gives the path of the group under which `controller` counts the
 * process. `is_unified` tells version 2 from version 1. */
bool mt_parse_cgroup_path(const char *text, const char *controller, char *path, size_t capacity,
                          bool *is_unified);

/* Takes a line of /proc/self/mountinfo, which it changes. If that mount shows the group at `path`,
 * it gives the group's folder and returns the length of the mount point in it. Otherwise 0.
 * `controller` is NULL for version 2. */
size_t mt_parse_cgroup_mount(char *line, const char *controller, const char *path, char *folder,
                             size_t capacity);

/* Takes a group's memory.stat. Returns the cache that the kernel drops before it kills. */
uint64_t mt_parse_reclaimable_bytes(const char *text, bool is_unified);
