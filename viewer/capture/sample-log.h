/* Reads a chunk of the sample log, which has each sample by itself. */
#pragma once

#include "common/cursor.h"
#include "viewer/capture/capture.h"

/* Its cursors borrow from the chunk. */
typedef struct {
    MtLogRowKind kind;        /* Never MT_LOG_TASK. */
    const MvPerfEvent *event; /* NULL for MT_LOG_LOST. */
    guint64 number;           /* For MT_LOG_NUMBER and MT_LOG_LEFT_OUT: the event's latest. */
    guint64 count;            /* Of what was left out or lost. */

    /* These are for a sample. */
    guint64 time_us; /* By the kernel's clock. */
    guint32 node;
    guint64 pid;
    guint64 tid;
    MtCursor program;
    MtCursor thread;
    MtCursor values;
} MvLogRow;

typedef struct {
    const MvCapture *capture;
    MtCursor rows;
    MtCursor values;
    gboolean has_values; /* The collector sends them only to those that may see them. */
    guint64 tick;        /* At which the collector read the first row. */
    MvLogRow row;
} MvLogReader;

MvLogReader mv_log_reader(const MvCapture *capture, MtCursor chunk);

/* Fills in `row`. Returns FALSE at the end, or on damage, which sets `rows.failed`. */
gboolean mv_log_read(MvLogReader *self);
