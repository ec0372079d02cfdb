/* All that the collector knows of one process. A process ends at an exec: the program that follows
 * is another process with the same pid. */
#pragma once

#include "collector/base/clock.h"
#include "collector/model/blocks.h"
#include "collector/model/growth.h"
#include "collector/model/history.h"
#include "collector/model/limits.h"
#include "collector/model/marks.h"
#include "collector/model/meter-state.h"
#include "collector/model/ranges.h"
#include "collector/model/resources.h"
#include "collector/model/ring-reader.h"
#include "collector/model/scan-results.h"
#include "collector/model/sites.h"
#include "collector/model/threads.h"
#include "collector/model/waits.h"
#include "common/session.h"

enum { MT_DAEMON_AGE_TICKS = 60000 };

typedef struct MtFork MtFork;
typedef struct MtModel MtModel;
typedef struct MtPerfProfile MtPerfProfile;

/* What the shim's thread number stands for, and the call that this thread is in the middle of. */
typedef struct {
    bool is_known;
    uint16_t entry;
    MtBlock resizing;
    MtRanges unmapping;
    uint8_t *blob; /* MT_MAX_BLOB_BYTES, or NULL. */
} MtWriterState;

/* What the shim's node id stands for, and the site that it led to last. */
typedef struct {
    uint32_t node;
    uint32_t site_plus_one;
} MtShimNode;

typedef struct {
    uint64_t bias;
    uint32_t epoch;
    uint16_t module;
} MtLoad;

typedef struct {
    MtBlock block;
    bool was_added;
} MtChange;

/* What forks.c keeps of a running process. */
typedef struct {
    MT_ARRAY(MtChange) undo_log; /* Since the oldest fork that has no copy of the blocks yet. */
    bool logs_changes;
    MtFork *origin; /* Until the inherited blocks have been taken over. */
} MtForkState;

/* How far a process has come with exiting. */
typedef struct {
    bool has_begun; /* It may still allocate. */
    bool is_saved;  /* In the output file. */
    bool left_children;
    bool wants_scan;        /* A thread waits for it, */
    MtScanCause scan_cause; /* for this reason unless the exit has begun. */
    bool had_scan;
} MtExitState;

/* What is known of the blocks that no hook saw; see groups.h. */
typedef enum {
    MT_GROUPS_NONE,    /* The process has been traced from its start. */
    MT_GROUPS_AWAITED, /* Its first scan will tell. */
    MT_GROUPS_UNSEEN,
    MT_GROUPS_COUNTED, /* Their totals are those of the latest scan. */
    MT_GROUPS_LISTED,  /* They are in the table. */
} MtGroupState;

/* What ring-size.c keeps of a running process. */
typedef struct {
    uint64_t reviewed_ms;
    uint32_t most_backlog;  /* Of the readings since then. */
    bool is_steady;         /* As the ring has been told. */
    uint32_t touched_slots; /* How many the process had written to before the latest resizing. */
} MtRingUse;

/* The part that is needed only while the process runs. */
typedef struct {
    MtBlocks blocks;
    MtRanges mappings; /* Also segments, the program's own break, and the stacks of threads. */
    MtResources resources;
    MT_ARRAY(MtWriterState) writers;
    MT_ARRAY(MtShimNode) nodes;
    MtForkState forks;
    MtExitState exit;
    MtWaits waits;
    MtMeterState meter;

    int lock_fd; /* Locking it succeeds once the process is gone. */
    uint32_t seen_lost_events;
    uint32_t seen_untraced_children;
    /* A block that was born by this tick may have been freed in one of this many lost events. */
    uint64_t doubtful_tick;
    uint64_t doubted_events;
    uint32_t thinnings; /* How often the memory cap has dropped some of its blocks. */
    bool is_scanned;    /* A scan has it stopped just now. */
    bool rings_no_doorbell;
    bool outgrew_pause;     /* A scan with its groups took too much time or memory. */
    uint64_t scanned_ms;    /* Or when it started. */
    uint64_t scanned_bytes; /* Its heap then. */
    MtRingUse ring_use;
    MtRingReader reader;
} MtRunning;

struct MtProcess {
    MtProcess *next;
    MtModel *model;
    MtRunning *running; /* NULL once it is gone. */

    uint64_t heap_bytes;
    uint64_t recent_max_bytes; /* Since the latest sample. */
    uint64_t peak_bytes;
    uint64_t peak_tick;
    uint64_t mapped_bytes;
    uint64_t lost_events;
    uint64_t unmatched_frees;
    uint64_t failed_calls;
    uint64_t untraced_children;
    MtSites sites;
    MtThreads threads;
    MT_ARRAY(MtLoad) loads; /* By the shim's module id. */
    MtHistory history;
    uint64_t measures[MT_MEASURES]; /* The latest readings, each plus one. 0 is unknown. */
    MtLimits limits;
    MtGrowth growth;
    MtMarks marks;
    MtGenerations generations;
    MtScans scans;
    MtFork *forks;
    MtPerfProfile *profile; /* Its samples of perf events, or NULL. */

    uint32_t serial;
    uint32_t pid;
    uint32_t uid;
    uint32_t parent;
    MtOrigin origin;
    uint32_t flags;       /* MT_PROCESS_FLAG_* */
    uint32_t state_flags; /* MT_STATE_FLAG_* */
    uint32_t merged_count;
    uint32_t unscanned_count; /* Those of the merged whose leaks are not known. */
    uint32_t sample_bytes;    /* The widest gap of any site; 0 while it keeps every block. */
    uint64_t capped_tick;
    uint64_t start_tick;
    MtEnd end;
    int end_code; /* -1 if unknown. */
    uint64_t end_tick;
    int fatal_signal;  /* Reported by the kernel, perhaps before the end was noticed. */
    bool end_is_noted; /* For a snapshot. */
    bool awaits_exec;
    MtGroupState groups;
    /* During a scan: it may have allocated and freed past the hooks, and nothing has shown what. */
    bool has_unchecked_blocks;
    MtGreeting identity; /* With its strings terminated. */

    uint32_t epoch;          /* Of the latest change to anything here. */
    uint32_t identity_epoch; /* Of the latest to its process record. */
    uint32_t peak_epoch;
    uint32_t announced_sites;
    /* It is odd, and changes whenever a site has to be opened anew; see ledger.h. */
    uint32_t moment;
    uint32_t moment_epoch;
};

/* Returns NULL past the memory limit. */
MtProcess *mt_process_new(MtModel *model, const MtGreeting *greeting, uint32_t serial,
                          uint32_t pid);

/* Starts reading from `ring`, which stays the caller's, and is NULL for a process that is only
 * inspected. Returns false past the memory limit. */
bool mt_process_start(MtProcess *process, MtRing *ring, unsigned ring_halvings);

/* Frees the running part. The caller has told forks.h. */
void mt_process_stop(MtProcess *process);
void mt_process_free(MtProcess *process);

/* Marks the process as changed, and with it the part that has this epoch, unless that is NULL. */
static inline void mt_process_mark_changed(MtProcess *process, uint32_t *part_epoch)
{
    mt_mark_changed(&process->epoch);
    if (part_epoch)
        mt_mark_changed(part_epoch);
}

static inline void mt_process_next_moment(MtProcess *process)
{
    process->moment += 2;
}

/* The slots are written in order, and a page is the process's from its first write on. */
uint32_t mt_running_touched_slots(const MtRunning *running);

/* Whether the table may lack blocks that are live. */
static inline bool mt_process_lacks_blocks(const MtProcess *process)
{
    return process->sample_bytes || process->lost_events || process->has_unchecked_blocks ||
           (process->groups && process->groups != MT_GROUPS_LISTED);
}

/* Whether the block's release may have been lost. */
static inline bool mt_process_doubts(const MtProcess *process, const MtBlock *block)
{
    if (process->has_unchecked_blocks)
        return true;
    return process->lost_events && (process->lost_events != process->running->doubted_events ||
                                    mt_birth_tick(block->birth) <= process->running->doubtful_tick);
}

/* Adds a point to its history, if anything has changed. A figure of 0 is as it was before. */
void mt_process_sample(MtProcess *process, uint64_t rss_bytes, uint64_t available_bytes);

/* Over the later half of its life, which leaves out how it started. */
uint64_t mt_process_recent_gain_bytes(const MtProcess *process);

/* Notes that the memory cap has left a site with this MtSite.sampling. */
void mt_process_note_cap(MtProcess *process, uint8_t sampling);

/* Returns the site's id, or MT_NO_SITE past a limit. */
uint32_t mt_process_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind);

static inline MtSiteKind mt_process_kind_of(const MtProcess *process, const MtBlock *block)
{
    return process->sites.all.items[mt_birth_site(block->birth)].kind;
}

/* Whether the running program itself has mapped `address`. libc maps the stacks of threads. */
static inline bool mt_process_has_mapped(const MtProcess *process, uintptr_t address)
{
    const MtBlock *range = mt_ranges_find(&process->running->mappings, address);
    return range && mt_site_kind(mt_process_kind_of(process, range))->is_mapped;
}

/* Counts events that the collector itself could not keep. */
void mt_process_lose(MtProcess *process, uint64_t count);

void mt_process_set_end(MtProcess *process, MtEnd end, int code);

static inline bool mt_process_has_died(const MtProcess *process)
{
    return process->end == MT_END_SIGNAL || process->end == MT_END_VANISHED;
}

/* A program that finds no memory may also exit by itself. */
static inline bool mt_process_has_failed(const MtProcess *process)
{
    return mt_process_has_died(process) ||
           (process->end == MT_END_EXIT && !process->merged_count &&
            (process->end_code > 0 || (process->end_code < 0 && process->failed_calls)));
}

/* Scripts and helpers are killed all the time. A failure is grave if memory ran out, or if the
 * process had run for as long as a daemon does. */
static inline bool mt_process_has_failed_gravely(const MtProcess *process)
{
    return mt_process_has_failed(process) &&
           (process->state_flags & MT_STATE_FLAG_OUT_OF_MEMORY || process->failed_calls ||
            process->end_tick - process->start_tick >= MT_DAEMON_AGE_TICKS);
}

/* Whether it holds less than `light_bytes`, did at the peak, and keeps no more than that alive. */
static inline bool mt_process_site_is_light(const MtProcess *process, uint32_t id,
                                            uint64_t light_bytes)
{
    const MtSite *site = &process->sites.all.items[id];
    return site->live_bytes < light_bytes &&
           mt_site_bytes_at_peak(site, process->peak_bytes) < light_bytes &&
           !mt_scans_need_site(&process->scans, id, light_bytes);
}
