/* What a capture says about one process. After an exec, the same pid counts as a new process. Its
 * strings are valid UTF-8. */
#pragma once

#include "viewer/capture/findings.h"
#include "viewer/capture/ledger.h"
#include "viewer/capture/limits.h"

/* Its only pointers are to the capture's strings, so a copy is valid for as long as the capture
 * is. */
typedef struct {
    guint64 serial;
    guint64 pid;
    guint64 parent; /* A serial, or 0. */
    MtOrigin origin;
    guint64 start_tick;
    const char *name;
    const char *executable;
    const char *command; /* Arguments, each ended by NUL. */
    gsize command_bytes;
    const char *arch;
    guint pointer_bytes;
    gboolean hidden_allocator;
    gboolean has_unseen_blocks; /* Some calls to one of its allocators pass no hook. */
    gboolean has_glibc_malloc;
    gboolean has_cut_stacks; /* For lack of room, some kept only their inner frames. */
    gboolean began_late;     /* It was running before this collector started. */
    gboolean is_inspected;   /* It was read once, and never traced. */
    gboolean was_attached;
    gboolean lacks_old_blocks; /* Those of either, which have no stacks, are not known. */
    gboolean lacks_shim;       /* It has samples of perf events, and no heap figures. */
    guint64 sample_bytes;
    guint64 capped_tick; /* Since when the collector's memory cap makes it sample, or 0. */
    guint64 folded;
    guint64 unscanned; /* How many of those had no leak scan at their end. */

    MtEnd end;
    guint64 end_tick;
    gboolean has_end_code;
    guint64 end_code;
    gboolean ran_out_of_memory; /* The kernel killed it for that. */
    gboolean is_paused;
    guint64 lost_events;
    guint64 unmatched_frees;
    guint64 failed_calls;
    guint64 untraced_children;
} MvProcessInfo;

typedef struct {
    guint64 tid;
    const char *name; /* NULL if the thread was never defined. */
    guint64 count;
} MvThread;

typedef struct {
    guint32 node;
    guint32 thread;
} MvSite;

/* Where a perf event was sampled. */
typedef struct {
    MvSite site;
    guint32 event; /* 0 until the site is defined. */
    guint32 key;
    guint64 count;
    guint64 weight;
} MvSampleSite;

typedef enum { MV_TROUBLE_LOSS, MV_TROUBLE_PAUSE, MV_TROUBLES } MvTroubleKind;

/* A time in which events were lost, or stacks were not recorded. */
typedef struct {
    MvTroubleKind kind;
    guint64 first_tick;
    guint64 last_tick; /* G_MAXUINT64 while a pause lasts. */
} MvTrouble;

typedef struct {
    guint64 tick;
    guint64 heap_bytes;
    guint64 heap_max_bytes; /* Since the previous sample. */
    guint64 mapped_bytes;
    guint64 rss_bytes;
    guint64 available_bytes; /* On the device; 0 if unknown. */
    guint64 profiler_bytes;
    guint64 charged_bytes; /* These three are each plus one, and 0 if unknown. */
    guint32 descriptors;
    guint32 threads;
} MvMemorySample;

typedef struct {
    MvProcessInfo info;
    guint32 index; /* In the capture's list. */
    MvLedger ledger;
    MvSite *sites; /* As many as the ledger has. */
    guint32 site_capacity;
    GArray *threads;          /* MvThread, by id. */
    GArray *samples;          /* MvMemorySample, by time. Thinned when there are many. */
    GArray *limits;           /* MvLimit; see limits.h. */
    MvFindings *findings;     /* NULL until there are any. */
    guint64 last_change_tick; /* Of any counter. */
    GArray *troubles;         /* MvTrouble */
    GArray *sample_sites;     /* MvSampleSite, by id. */
    guint64 first_sample_tick;
    guint64 last_sample_tick;

    /* The indexer's notes. */
    guint segment;       /* The last one that defined the process. */
    gboolean is_ignored; /* A sum that repeats processes which the capture already has. */
    guint64 latest_folded;
    guint64 set_marks;    /* Its part of the capture's. */
    guint64 trouble_tick; /* Keeps `troubles` in order. */
    guint pause;          /* The index in `troubles` of the pause that is going on. */
    gboolean awaits_sync;
    guint32 slice;
    guint32 slice_high_index;
} MvProcess;

static inline gboolean mv_process_is_idle_task(const MvProcessInfo *info)
{
    return info->lacks_shim && !info->pid && !info->folded;
}

/* The last tick at which anything happened to a process that has ended. */
static inline guint64 mv_process_last_tick(const MvProcess *self)
{
    return MAX(self->info.end_tick, MAX(self->last_change_tick, self->last_sample_tick));
}

MvProcess *mv_process_new(guint64 serial);
void mv_process_free(MvProcess *self);

/* New sites have no stack until they are defined. */
void mv_process_grow_sites(MvProcess *self, guint32 count);

/* Ignores a sample that is no later than the last. */
void mv_process_add_sample(MvProcess *self, const MvMemorySample *sample);
