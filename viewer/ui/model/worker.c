#include "viewer/ui/model/worker.h"

#include "viewer/input/open.h"
#include "viewer/ui/model/job.h"
#include "viewer/ui/model/outline.h"

#include <glib/gi18n.h>

/* Work that repeats by itself waits this many times as long as it took. */
enum { REST_FACTOR = 3, SHARE_REST_FACTOR = 10 };
enum { REFRESH_MS = 300, SYMBOLS_REFRESH_MS = 1000, LONGEST_REST_MS = 5000 };

struct _MvWorker {
    GObject parent;
    MvCapture *capture;
    MvResolver *resolver;
    MvCapture *other_capture;
    MvResolver *other_resolver;
    MvSuppressions *suppressions; /* Kept for a job that outlasts the window. */
    MvRequest request;
    MvSelection *selection;
    GHashTable *open_rows;
    gboolean is_fed;
    gboolean is_closed;
    gboolean needs_view;
    gboolean is_stale;

    GQueue exports;  /* GTask */
    gboolean is_due; /* To look whether the file or the symbols have changed. */

    GCancellable *running;
    gboolean is_answering; /* The running job is for a new request. */
    gboolean is_tracing;   /* It is for the share. */
    gint64 started_us;
    guint timer;

    MvView *view;
    double progress;
    char *error;
    MvTimeline *share;
    gboolean needs_share;
    gint64 next_share_us; /* Until then, a share that is only out of date is not traced again. */
};

G_DEFINE_TYPE(MvWorker, mv_worker, G_TYPE_OBJECT)

static guint changed_signal;

static void schedule(MvWorker *self);

static void run_job(GTask *task, G_GNUC_UNUSED gpointer worker, gpointer data,
                    GCancellable *cancellable)
{
    MvJob *job = data;
    job->run(job, cancellable);
    g_task_return_boolean(task, TRUE);
}

static gboolean on_timer(gpointer data)
{
    MvWorker *self = data;
    self->timer = 0;
    self->is_due = TRUE;
    schedule(self);
    return G_SOURCE_REMOVE;
}

static void drop_share(MvWorker *self)
{
    g_clear_pointer(&self->share, g_free);
    self->needs_share = TRUE;
    self->next_share_us = 0;
    if (self->is_tracing)
        g_cancellable_cancel(self->running);
}

static void take_view(MvWorker *self, MvView *view)
{
    const MvView *old = self->view;
    if (!old || !mv_query_filters_the_same(&old->request.query, &view->request.query))
        drop_share(self);
    else if (old->timeline->from_tick != view->timeline->from_tick ||
             old->timeline->to_tick != view->timeline->to_tick)
        self->needs_share = TRUE;
    if (self->is_answering)
        self->next_share_us = 0;
    mv_view_keep(&self->view, view);
}

static void finish_update(MvWorker *self, MvJob *job, gint64 spent_us)
{
    if (job->error && !g_error_matches(job->error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        self->error = g_strdup(job->error->message);
    self->progress = job->has_more ? job->progress : -1;
    if (job->view) {
        take_view(self, job->view);
    } else {
        self->needs_view |= job->needs_view;
        self->is_stale |= job->is_stale;
    }
    /* Symbols that are missing may yet be fetched. */
    if (!job->has_more && (job->is_live || (self->view && self->view->symbol_warnings->len))) {
        guint least_ms = job->is_live ? REFRESH_MS : SYMBOLS_REFRESH_MS;
        self->timer = g_timeout_add(CLAMP(REST_FACTOR * spent_us / 1000, least_ms, LONGEST_REST_MS),
                                    on_timer, self);
    }
    self->needs_view |= job->has_more;
}

static void finish_share(MvWorker *self, MvJob *job, gint64 spent_us)
{
    if (g_cancellable_is_cancelled(self->running)) {
        self->needs_share = TRUE;
        return;
    }
    g_free(self->share);
    self->share = g_steal_pointer(&job->share);
    self->next_share_us = g_get_monotonic_time() + SHARE_REST_FACTOR * spent_us;
}

static void on_job_done(GObject *object, GAsyncResult *task, G_GNUC_UNUSED gpointer data)
{
    MvWorker *self = MV_WORKER(object);
    MvJob *job = g_task_get_task_data(G_TASK(task));
    gint64 spent_us = g_get_monotonic_time() - self->started_us;
    gboolean has_news = job->view || job->share || job->error || job->has_more;
    if (!self->is_closed && !job->writing)
        (self->is_tracing ? finish_share : finish_update)(self, job, spent_us);
    g_clear_object(&self->running);
    self->is_answering = self->is_tracing = FALSE;
    if (has_news && !self->is_closed)
        g_signal_emit(self, changed_signal, 0);
    schedule(self);
}

static void start_job(MvWorker *self, void (*run)(MvJob *job, GCancellable *cancellable))
{
    MvJob *job = g_new0(MvJob, 1);
    job->run = run;
    job->request = self->request;
    job->capture = self->capture;
    job->resolver = self->resolver;
    job->previous = self->view ? mv_view_ref(self->view) : NULL;
    job->selection = self->selection ? mv_selection_ref(self->selection) : NULL;
    if (run == mv_job_write) {
        job->writing = g_queue_pop_head(&self->exports);
    } else if (run == mv_job_trace_share) {
        self->needs_share = FALSE;
    } else {
        g_clear_handle_id(&self->timer, g_source_remove);
        job->other_capture = self->other_capture ? mv_capture_ref(self->other_capture) : NULL;
        job->other_resolver = self->other_resolver ? mv_resolver_ref(self->other_resolver) : NULL;
        job->open_rows = mv_open_rows_copy(self->open_rows);
        job->needs_view = self->is_answering = self->needs_view;
        job->is_stale = self->is_stale;
        job->is_live = self->is_fed;
        self->needs_view = self->is_stale = self->is_due = FALSE;
    }
    self->is_tracing = run == mv_job_trace_share;
    self->started_us = g_get_monotonic_time();
    self->running = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(self, self->running, on_job_done, NULL);
    g_task_set_task_data(task, job, (GDestroyNotify)mv_job_free);
    g_task_run_in_thread(task, run_job);
}

static void schedule(MvWorker *self)
{
    if (!self->running && self->exports.length)
        start_job(self, mv_job_write);
    if (self->running || self->is_closed || self->error)
        return;
    if (self->needs_view || self->is_due)
        start_job(self, mv_job_update);
    else if (self->needs_share && self->view && self->selection &&
             mv_page_has_selection(self->request.page) &&
             (!self->view->is_live || g_get_monotonic_time() >= self->next_share_us))
        start_job(self, mv_job_trace_share);
}

static void want_view(MvWorker *self, gboolean interrupts)
{
    self->needs_view = TRUE;
    if (self->is_tracing || interrupts)
        g_cancellable_cancel(self->running);
    schedule(self);
}

MvCapture *mv_capture_open_header(const char *path, GError **error)
{
    g_autoptr(MvCapture) capture = mv_capture_new_for_path(path, error);
    return capture && mv_capture_update(capture, 0, error) ? g_steal_pointer(&capture) : NULL;
}

MvWorker *mv_worker_new(MvCapture *capture, const MvSymbolPaths *paths, gboolean is_fed)
{
    MvWorker *self = g_object_new(mv_worker_get_type(), NULL);
    self->capture = mv_capture_ref(capture);
    self->resolver = mv_resolver_new(capture, paths);
    self->is_fed = is_fed;
    return self;
}

void mv_worker_end_feed(MvWorker *self)
{
    if (!self->is_fed)
        return;
    self->is_fed = FALSE;
    want_view(self, FALSE);
}

void mv_worker_close(MvWorker *self)
{
    self->is_closed = TRUE;
    g_cancellable_cancel(self->running);
    mv_resolver_cancel(self->resolver);
    if (self->other_resolver)
        mv_resolver_cancel(self->other_resolver);
    g_clear_handle_id(&self->timer, g_source_remove);
}

void mv_worker_ask(MvWorker *self, const MvRequest *request, gboolean interrupts)
{
    if (!self->suppressions)
        self->suppressions = mv_suppressions_ref(request->query.suppressions);
    self->request = *request;
    g_clear_pointer(&self->error, g_free);
    want_view(self, interrupts);
}

void mv_worker_set_selection(MvWorker *self, MvSelection *selection)
{
    g_autoptr(MvSelection) old = self->selection;
    self->selection = selection ? mv_selection_ref(selection) : NULL;
    if (g_strcmp0(old ? mv_selection_frame(old)->name : NULL,
                  selection ? mv_selection_frame(selection)->name : NULL) != 0)
        drop_share(self);
    schedule(self);
}

void mv_worker_set_symbol_paths(MvWorker *self, const MvSymbolPaths *paths)
{
    mv_resolver_set_paths(self->resolver, paths);
    if (self->other_resolver)
        mv_resolver_set_paths(self->other_resolver, paths);
    self->is_stale = TRUE;
    want_view(self, TRUE);
}

void mv_worker_set_other_capture(MvWorker *self, MvCapture *capture, const MvSymbolPaths *paths)
{
    g_clear_pointer(&self->other_resolver, mv_resolver_unref);
    g_clear_pointer(&self->other_capture, mv_capture_unref);
    self->other_capture = mv_capture_ref(capture);
    self->other_resolver = mv_resolver_new(capture, paths);
    self->is_stale = TRUE;
}

void mv_worker_write(MvWorker *self, const MvFormat *format, const char *path,
                     GAsyncReadyCallback callback, gpointer data)
{
    g_autoptr(GTask) task = g_task_new(self, NULL, callback, data);
    g_task_set_task_data(task, mv_output_new(self->view, format, path),
                         (GDestroyNotify)mv_output_free);
    if (format)
        g_queue_push_tail(&self->exports, g_steal_pointer(&task));
    else
        g_task_run_in_thread(task, mv_output_write);
    schedule(self);
}

MvResolver *mv_worker_get_resolver(MvWorker *self)
{
    return self->resolver;
}

GHashTable *mv_worker_get_open_rows(MvWorker *self)
{
    return self->open_rows;
}

MvView *mv_worker_get_view(MvWorker *self)
{
    return self->view;
}

const char *mv_worker_get_error(MvWorker *self)
{
    return self->error;
}

const MvTimeline *mv_worker_get_share(MvWorker *self)
{
    return mv_page_has_selection(self->request.page) ? self->share : NULL;
}

gboolean mv_worker_is_behind(MvWorker *self)
{
    return !self->error && (self->needs_view || self->is_answering);
}

char *mv_worker_describe_work(MvWorker *self, double *fraction)
{
    char *symbols = mv_resolver_describe_progress(self->resolver, fraction);
    if (symbols)
        return symbols;
    *fraction = self->progress;
    return g_strdup(self->progress < 0 ? _("Counting") : _("Reading the capture"));
}

static void mv_worker_finalize(GObject *object)
{
    MvWorker *self = MV_WORKER(object);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->view, mv_view_unref);
    g_clear_pointer(&self->selection, mv_selection_unref);
    g_clear_pointer(&self->other_resolver, mv_resolver_unref);
    g_clear_pointer(&self->other_capture, mv_capture_unref);
    g_clear_pointer(&self->suppressions, mv_suppressions_unref);
    g_hash_table_unref(self->open_rows);
    mv_resolver_unref(self->resolver);
    mv_capture_unref(self->capture);
    g_free(self->share);
    g_free(self->error);
    G_OBJECT_CLASS(mv_worker_parent_class)->finalize(object);
}

static void mv_worker_class_init(MvWorkerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_worker_finalize;
    changed_signal = g_signal_new("changed", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
}

static void mv_worker_init(MvWorker *self)
{
    self->open_rows = mv_open_rows_new();
}
