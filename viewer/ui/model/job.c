#include "viewer/ui/model/job.h"

#include "viewer/analysis/query/run.h"
#include "viewer/ui/model/output.h"

#include <glib/gi18n.h>

enum { INDEX_SLICE_US = 100 * 1000 };

static gboolean index_slice(MvJob *self, MvCapture *capture)
{
    MvUpdate update =
        mv_capture_update(capture, g_get_monotonic_time() + INDEX_SLICE_US, &self->error);
    self->has_more = update == MV_UPDATE_HAS_MORE;
    self->progress =
        (double)capture->offset / (double)MAX(mv_chunk_reader_size(capture->reader), 1);
    return update != MV_UPDATE_FAILED;
}

static gboolean refresh_names(MvResolver *resolver, GCancellable *cancellable)
{
    gboolean have_changed = mv_resolver_refresh(resolver);
    mv_resolver_prepare(resolver, cancellable);
    return have_changed;
}

static gboolean check_first_view(MvJob *self)
{
    if (mv_chunk_reader_size(self->capture->reader))
        return mv_query_check(&self->request.query, self->capture, &self->error);
    g_set_error(&self->error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                _("“%s” is empty, not a memtrace capture"), self->capture->path);
    return FALSE;
}

void mv_job_update(MvJob *self, GCancellable *cancellable)
{
    const MvView *previous = self->previous;
    if (self->request.comparison == MV_COMPARE_CAPTURE) {
        if (!index_slice(self, self->other_capture) || self->has_more)
            return;
        self->is_stale |= refresh_names(self->other_resolver, cancellable);
    }
    self->is_live = self->is_live || mv_capture_is_being_written(self->capture);
    if (!index_slice(self, self->capture) || (self->has_more && !previous))
        return;
    if (!previous && !self->is_live && !check_first_view(self))
        return;
    self->is_stale |= refresh_names(self->resolver, cancellable);
    self->is_stale |= !previous || self->capture->offset != previous->indexed_bytes;
    if (!self->needs_view && !self->is_stale && self->is_live == previous->is_live)
        return;

    MvViewSources sources = {
        .capture = self->capture,
        .resolver = self->resolver,
        .other_capture = self->other_capture,
        .other_resolver = self->other_resolver,
        .previous = self->is_stale ? NULL : previous,
        .open_rows = self->open_rows,
        .selection = self->selection,
    };
    self->view = mv_view_new(&self->request, &sources, cancellable, &self->error);
    if (self->view)
        self->view->is_live = self->is_live || self->has_more;
}

void mv_job_trace_share(MvJob *self, GCancellable *cancellable)
{
    const MvTimeline *shown = self->previous->timeline;
    MvQuery query = self->previous->request.query;
    query.focus = mv_selection_frame(self->selection)->name;
    query.resolver = self->resolver;
    self->share = mv_timeline_new_for_span(&query, self->capture, shown->from_tick, shown->to_tick);
    if (!mv_timeline_add_share(self->share, &query, self->capture, cancellable, &self->error))
        g_clear_pointer(&self->share, g_free);
}

void mv_job_write(MvJob *self, G_GNUC_UNUSED GCancellable *cancellable)
{
    mv_output_write(self->writing, NULL, g_task_get_task_data(self->writing), NULL);
}

void mv_job_free(MvJob *self)
{
    g_clear_object(&self->writing);
    g_clear_pointer(&self->view, mv_view_unref);
    g_clear_pointer(&self->previous, mv_view_unref);
    g_clear_pointer(&self->selection, mv_selection_unref);
    g_clear_pointer(&self->open_rows, g_hash_table_unref);
    g_clear_pointer(&self->other_resolver, mv_resolver_unref);
    g_clear_pointer(&self->other_capture, mv_capture_unref);
    g_clear_error(&self->error);
    g_free(self->share);
    g_free(self);
}
