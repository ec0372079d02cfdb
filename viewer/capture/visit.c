#include "viewer/capture/visit.h"

#include <glib/gi18n.h>

gboolean mv_set_changed_error(const MvCapture *capture, GError **error)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                _("“%s” has changed since it was opened"), capture->path);
    return FALSE;
}

gboolean mv_reread_chunk(MvCapture *capture, guint64 offset, MtCursor *out,
                         GCancellable *cancellable, GError **error)
{
    MtChunk chunk;
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;
    if (mv_chunk_reader_read_chunk(capture->reader, &offset, &chunk) == 0 &&
        mv_chunk_reader_unpack(capture->reader, &chunk, out))
        return TRUE;
    mv_set_changed_error(capture, error);
    return FALSE;
}

static gboolean visit_chunk(const MvCapture *capture, const MvEventChunk *chunk, MtCursor input,
                            MvRange range, MvEventVisitor visitor, gpointer data)
{
    MvEventReader reader = { .input = input };
    const MvProcess *process = NULL;
    guint64 tick = chunk->floor_tick;
    for (guint32 left = chunk->event_count; left && tick < range.to; left--) {
        MvEvent event;
        if (!mv_event_read(&reader, &event))
            return FALSE;
        if (event.type == MT_EVENT_TICK)
            tick = MAX(chunk->floor_tick, reader.tick);
        else if (event.type == MT_EVENT_PROCESS)
            process = mv_capture_get_process(capture, event.operand);
        else if (!process || event.operand >= process->ledger.site_count)
            return FALSE;
        else if (tick >= range.from)
            visitor(process, &event, tick, data);
    }
    return TRUE;
}

gboolean mv_visit_slice(MvCapture *capture, const MvSlice *slice, MvRange range,
                        MvEventVisitor visitor, gpointer data, GCancellable *cancellable,
                        GError **error)
{
    for (guint i = 0; i < slice->chunk_count; i++) {
        const MvEventChunk *chunk =
            &g_array_index(capture->slices->chunks, MvEventChunk, slice->first_chunk + i);
        MtCursor input;
        if (chunk->last_tick < range.from || chunk->floor_tick >= range.to)
            continue;
        if (!mv_reread_chunk(capture, chunk->offset, &input, cancellable, error))
            return FALSE;
        if (!visit_chunk(capture, chunk, input, range, visitor, data))
            return mv_set_changed_error(capture, error);
    }
    return TRUE;
}
