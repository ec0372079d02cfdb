/* Reads a slice's events again, one call for each. */
#pragma once

#include "viewer/capture/capture.h"
#include "viewer/capture/events.h"

/* Ticks from `from` up to, and not including, `to`. */
typedef struct {
    guint64 from;
    guint64 to;
} MvRange;

static inline gboolean mv_range_has(MvRange range, guint64 tick)
{
    return tick >= range.from && tick < range.to;
}

static inline gboolean mv_slice_lies_within(const MvSlice *slice, MvRange range)
{
    return slice->first_tick >= range.from && slice->last_tick < range.to;
}

/* The event's operand is one of the process's sites. */
typedef void (*MvEventVisitor)(const MvProcess *process, const MvEvent *event, guint64 tick,
                               gpointer data);

/* Each fails if it is cancelled, or if the file is no longer what was indexed. */
gboolean mv_visit_slice(MvCapture *capture, const MvSlice *slice, MvRange range,
                        MvEventVisitor visitor, gpointer data, GCancellable *cancellable,
                        GError **error);
/* `out` is valid until the capture next reads. */
gboolean mv_reread_chunk(MvCapture *capture, guint64 offset, MtCursor *out,
                         GCancellable *cancellable, GError **error);

/* Says that the file is no longer what was indexed, and returns FALSE. */
gboolean mv_set_changed_error(const MvCapture *capture, GError **error);
