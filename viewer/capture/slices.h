/* The index of a capture's events. Consecutive chunks of events form a slice, and each slice has a
 * summary of how it changed each site. A query adds up summaries. It replays events only in the
 * slices at the edges of its range, and in the one that holds the peak.
 *
 * The bytes that were allocated in a range and not freed are the net change, plus the frees of
 * blocks from before the range. So a summary also lists the slice's frees of blocks that were
 * allocated before `old_limit`.
 *
 * Each run of MV_GROUP_SLICES slices with many changes also has one summary of the whole run, so a
 * long range needs few summaries.
 *
 * A chunk of totals that changes a counter becomes a slice with a summary and no events. */
#pragma once

#include "viewer/capture/process.h"
#include "viewer/capture/summary.h"

typedef struct {
    guint64 offset;
    guint64 floor_tick; /* Time never runs backwards: an earlier tick in the chunk means this. */
    guint64 last_tick;
    guint32 event_count; /* Up to any damage. */
} MvEventChunk;

typedef struct {
    guint32 process;
    guint64 heap_bytes;
} MvSliceHigh;

typedef struct {
    guint64 first_tick;
    guint64 last_tick;
    guint first_chunk;
    guint chunk_count;
    GByteArray *changes;    /* MvSiteChange, packed. NULL: there is no summary. */
    GByteArray *group;      /* The same for the whole group that starts here; or NULL. */
    GByteArray *old_blocks; /* MvOldBlocks, packed. */
    guint64 old_limit;
    guint64 oldest_tick; /* Of birth, in `old_blocks`. */
    GArray *highs;       /* MvSliceHigh, for each process with events. */
    GBytes *histograms;  /* NULL until a query has counted its blocks. */
} MvSlice;

/* Tests shrink these, to get many slices from few events. */
typedef struct {
    guint min_events;
    guint min_events_per_site; /* With fewer, replay is about as quick as a summary. */
    guint max_old_blocks;
} MvSliceLimits;

enum { MV_OLD_BLOCKS_SLOTS = 4096, MV_GROUP_SLICES = 8 };

typedef struct {
    MvSliceLimits limits;
    GArray *chunks; /* MvEventChunk */
    GArray *list;   /* MvSlice. The last may be open, and then has no summary yet. */
    guint64 tick;
    guint64 summary_bytes;

    gboolean is_open;
    guint64 event_count;
    GArray *touched; /* MvSiteChange, holding the counters from before the slice. */
    GArray *old_blocks;
    guint64 old_limit;
    guint32 old_blocks_slots[MV_OLD_BLOCKS_SLOTS]; /* Finds most entries that can be added to. */
} MvSlices;

MvSlices *mv_slices_new(void);
void mv_slices_free(MvSlices *self);

/* Opens a slice at `tick`, or later if time has passed that, unless one is open. */
MvSlice *mv_slices_open(MvSlices *self, guint64 tick);
gboolean mv_slices_is_full(const MvSlices *self);
void mv_slices_close(MvSlices *self, GPtrArray *processes);
/* Closes the open slice and frees the working memory. Call it when no more events are expected. */
void mv_slices_finish(MvSlices *self, GPtrArray *processes);

/* These record what happens in the open slice. Touch a site before changing its counters. */
void mv_slices_touch_slowly(MvSlices *self, MvProcess *process, guint32 site);
void mv_slices_add_old_blocks(MvSlices *self, const MvOldBlocks *blocks);
/* Where the process's highest heap size in the open slice is kept. Valid until the next call. */
guint64 *mv_slices_high(MvSlices *self, MvProcess *process);

static inline void mv_slices_touch(MvSlices *self, MvProcess *process, guint32 site)
{
    if (G_UNLIKELY(process->ledger.accounts[site].slice != self->list->len))
        mv_slices_touch_slowly(self, process, site);
}
