/* The processes that events run on, as the kernel tells of them.
 *
 * A tracee's samples go to a process of the registry. The kernel tells of a fork or exec before the
 * shim joins, so a new tracee holds its samples back for a moment. If no shim comes, it gets a
 * process of its own. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/profile.h"
#include "collector/perf/space.h"
#include "collector/perf/support.h"

enum { MT_COMM_BYTES = MT_MESSAGE_TEXT_BYTES };

typedef struct {
    uint32_t tid;
    int32_t entry;   /* Among the process's threads, or -1 until it has a sample. */
    bool owns_entry; /* We started that entry, and must end it. */
    char name[MT_COMM_BYTES];
} MtPerfThread;

typedef struct {
    MtPerfSite samples;
    MtPerfEvent *event;
    uint32_t tid;
} MtHeldSamples;

typedef struct MtPerfTracee {
    struct MtPerfTracee *next;
    uint32_t pid;
    uint32_t roots[MT_PERF_MAX_RUNNING_EVENTS]; /* By slot; 0 where the event is not on it. */
    MtPerfSpace space;
    bool knows_space;
    uint64_t space_read_ms;
    MT_ARRAY(MtPerfThread) threads;
    MT_ARRAY(MtHeldSamples) held;
    MtProcess *process;
    MtOrigin origin;      /* MT_ORIGIN_START if we did not see it begin. */
    uint32_t parent;      /* A serial, or 0. */
    uint32_t predecessor; /* The serial of the tracee that its exec replaced, or 0. */
    uint64_t start_tick;
    uint64_t fork_ns; /* By the kernel's clock, since the collector may read of it late. */
    char name[MT_COMM_BYTES];
    bool leader_has_exited;
    bool is_gone; /* It is freed once the buffers have been read again. */
} MtPerfTracee;

MtPerfTracee *mt_perf_tracee_find(MtPerf *perf, uint32_t pid);

/* The same, but adds it if need be. NULL past the memory limit. */
MtPerfTracee *mt_perf_tracee_get(MtPerf *perf, uint32_t pid);

/* Each event reports these by itself, so they bear repeating. */
void mt_perf_tracee_fork(MtPerf *perf, MtPerfTracee *child, MtPerfTracee *parent, uint64_t time_ns);
void mt_perf_tracee_exec(MtPerf *perf, MtPerfTracee *tracee, uint64_t time_ns);

void mt_perf_tracee_rename(MtPerfTracee *tracee, const char *name);

/* Reads its mappings from /proc if some may be missing. */
void mt_perf_tracee_know_space(MtPerf *perf, MtPerfTracee *tracee);

/* `samples->thread` is ignored. */
void mt_perf_tracee_add(MtPerf *perf, MtPerfTracee *tracee, MtPerfEvent *event, uint32_t tid,
                        const MtPerfSite *samples);

/* From now on its samples go to this process, which has the shim. */
void mt_perf_tracee_bind(MtPerf *perf, MtPerfTracee *tracee, MtProcess *process);

/* Hands on the samples that have been held long enough, or all. Frees the tracees that were found
 * to be gone last time, so the buffers must have been read since. */
void mt_perf_tracees_tend(MtPerf *perf, bool releases_all);

/* Their processes stay, and go on if events are put on them again. */
void mt_perf_tracees_clear(MtPerf *perf);

/* Ends the processes without a shim that have gone while no tracee watched them. */
void mt_perf_tracees_end_unwatched(MtPerf *perf);

/* The process is about to be freed. */
void mt_perf_tracees_forget(MtPerf *perf, const MtProcess *process);
