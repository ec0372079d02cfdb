/* Replays events to work out a process's counters for a range that covers only a part of its life.
 * Private to this folder. */
#pragma once

#include "viewer/analysis/query/query.h"

typedef struct {
    guint64 bytes_before; /* Live at the range's start. */
    guint64 old_bytes;    /* The part of the range's net change that is due to older blocks. */
    guint64 old_blocks;
} MvCarry;

typedef struct {
    const MvProcess *process;
    MvLedger ledger;     /* Counts from the range's start, except for live bytes. */
    MvAccount rest;      /* The blocks that the query's sizes and lifetimes leave out. */
    MvCarry *carries;    /* By site. */
    gboolean seeks_peak; /* FALSE if the range holds the process's all-time peak. */
    gboolean met_totals; /* Events are missing in the range. */
    guint64 best_high;
    guint best_slice;
} MvReplay;

MvReplay *mv_replay_new(const MvProcess *process, const MvQuery *query, MvRange range);
void mv_replay_free(MvReplay *self); /* Accepts NULL. */

/* `replays` has an entry, perhaps NULL, for each of the capture's processes.
 * Fails if it is cancelled, or if the file is no longer what was indexed. */
gboolean mv_replay_run(MvCapture *capture, const MvQuery *query, MvRange range, GPtrArray *replays,
                       GCancellable *cancellable, GError **error);
