/* A capture file, indexed as far as it is sound. The file may still be growing.
 * One thread updates and queries it; others may read `nodes`, call mv_capture_get_module(),
 * and look up the symbols in `perf`. */
#pragma once

#include "viewer/capture/chunk-reader.h"
#include "viewer/capture/nodes.h"
#include "viewer/capture/perf.h"
#include "viewer/capture/slices.h"
#include "viewer/capture/system.h"
#include "viewer/symbols/symbolizer.h"

#include <gio/gio.h>

/* Events are missing from `first_tick` to `last_tick`, and totals arrive at the latter. */
typedef struct {
    guint64 first_tick;
    guint64 last_tick;
} MvGap;

typedef struct {
    guint64 tick;
    const char *text;
    guint64 process; /* A serial, or 0 for all. */
} MvNote;

typedef struct {
    const char *host;
    const char *kernel;
    const char *os;
    guint64 ram_bytes;
    guint64 snapshot_reason; /* MtReason, or one that a later version added. */
    /* When the latest segment began. In a snapshot, that is when it was taken. */
    guint64 segment_tick;
    guint64 segment_wall_ms;
} MvDevice;

/* Read-only outside this folder. */
typedef struct {
    MvDevice device;
    MvNodes *nodes;
    GPtrArray *processes; /* MvProcess, in order of appearance. */
    GArray *gaps;         /* MvGap, by time. */
    GArray *notices;      /* MvNote */
    GArray *marks;        /* MvNote */
    guint64 set_marks;    /* With those that are missing. An old collector does not count them. */
    MvSlices *slices;
    MvSystem *system;
    MvPerf *perf;
    guint64 missed_processes; /* They came and went while the link was down. */
    MvChunkReader *reader;
    guint64 last_tick;
    guint64 offset; /* Of the first byte that is not indexed. */
    char *damage;   /* Why indexing has stopped for good, or NULL. */

    char *path;
    gboolean ends_with_end_chunk;
    gboolean has_trailing_bytes;
    GHashTable *processes_by_serial;
    guint64 set_common_marks; /* The part of `set_marks` that is for every process. */
    GMutex modules_lock;
    GPtrArray *modules; /* MvModuleInfo, by id. */
    GPtrArray *owned;   /* Blocks that the modules point to. */
    GStringChunk *strings;
    GHashTable *seen_notes;
    guint64 spent_bytes;

    guint64 collector;
    guint segment_count;
    gboolean in_gap;
    gboolean in_opening_gap;
    gboolean gap_is_listed;
    guint64 gap_tick;
    guint64 gap_count;        /* Of gap and segment records. */
    GPtrArray *awaiting_sync; /* MvProcess */
} MvCapture;

static inline guint mv_hash_number(guint64 number)
{
    return ((number ^ number >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)) >> 32;
}

/* Takes `fd`, and indexes nothing yet. `path` is for messages. */
MvCapture *mv_capture_new(int fd, const char *path);
MvCapture *mv_capture_ref(MvCapture *self);
void mv_capture_unref(MvCapture *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvCapture, mv_capture_unref)

typedef enum { MV_UPDATE_FAILED, MV_UPDATE_CAUGHT_UP, MV_UPDATE_HAS_MORE } MvUpdate;

/* Indexes what is new, until the monotonic clock passes `deadline_us`. */
MvUpdate mv_capture_update(MvCapture *self, gint64 deadline_us, GError **error);

gboolean mv_capture_is_complete(const MvCapture *self);
gboolean mv_capture_is_being_written(const MvCapture *self);

/* Each returns NULL if there is none. The result lives as long as the capture. */
MvProcess *mv_capture_get_process(const MvCapture *self, guint64 serial);
const MvModuleInfo *mv_capture_get_module(MvCapture *self, guint64 id);

/* Copies the first `size` bytes, and perhaps an end chunk, replacing `path` only on success.
 * Any thread may call it. */
gboolean mv_capture_save(const MvCapture *self, guint64 size, gboolean adds_end, const char *path,
                         GError **error);
