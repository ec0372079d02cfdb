#include "viewer/ui/session.h"

#include <glib/gi18n.h>

enum { INDEX_SLICE_US = 150 * 1000, REFRESH_MS = 300 };

struct _MvSession {
    GObject parent;
    MvCapture *capture;
    MvResolver *resolver;
    MvSuppressions *suppressions; /* Kept for a job that outlasts the window. */
    MvViewRequest request;
    GHashTable *open_rows;
    gboolean is_fed;
    gboolean is_closed;
    gboolean needs_view; /* Even if the file has not grown. */
    GCancellable *running;
    guint timer;

    MvView *view;
    double progress;
    char *error;
};

typedef struct {
    MvViewRequest request;
    GHashTable *open_rows;
    gboolean is_loading;
    gboolean needs_view;
    gboolean was_live;
    gboolean is_live;
    MvUpdate update;
    double progress;
} Job;

G_DEFINE_TYPE(MvSession, mv_session, G_TYPE_OBJECT)

static guint changed_signal;

static void job_free(gpointer data)
{
    Job *job = data;
    g_hash_table_unref(job->open_rows);
    g_free(job);
}

static MvView *update_view(MvSession *self, Job *job, GCancellable *cancellable, GError **error)
{
    MvCapture *capture = self->capture;
    guint64 old_offset = capture->offset;
    job->is_live = job->is_live || mv_capture_is_being_written(capture);
    job->update = mv_capture_update(capture, g_get_monotonic_time() + INDEX_SLICE_US, error);
    guint64 size = mv_source_size(capture->source);
    job->progress = (double)capture->offset / (double)MAX(size, 1);
    if (job->update == MV_UPDATE_FAILED || (job->update == MV_UPDATE_HAS_MORE && job->is_loading))
        return NULL;
    if (!size && !job->is_live) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    _("“%s” is empty, not a memtrace capture"), capture->path);
        return NULL;
    }
    if (!job->needs_view && capture->offset == old_offset && job->is_live == job->was_live)
        return NULL;
    if (job->is_loading && !job->is_live && !mv_query_check(&job->request.query, capture, error))
        return NULL;
    MvView *view =
        mv_view_new(&job->request, capture, self->resolver, job->open_rows, cancellable, error);
    if (view)
        view->is_live = job->is_live || job->update == MV_UPDATE_HAS_MORE;
    return view;
}

static void run_job(GTask *task, gpointer session, gpointer job, GCancellable *cancellable)
{
    GError *error = NULL;
    MvView *view = update_view(session, job, cancellable, &error);
    if (error)
        g_task_return_error(task, error);
    else
        g_task_return_pointer(task, view, view ? (GDestroyNotify)mv_view_unref : NULL);
}

static void start_job(MvSession *self);

static gboolean on_timer(gpointer data)
{
    MvSession *self = data;
    self->timer = 0;
    start_job(self);
    return G_SOURCE_REMOVE;
}

static void on_job_done(GObject *object, GAsyncResult *task, G_GNUC_UNUSED gpointer data)
{
    MvSession *self = MV_SESSION(object);
    const Job *job = g_task_get_task_data(G_TASK(task));
    g_autoptr(GError) error = NULL;
    g_autoptr(MvView) view = g_task_propagate_pointer(G_TASK(task), &error);
    g_clear_object(&self->running);
    if (self->is_closed)
        return;
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        self->error = g_strdup(error->message);
    self->progress = job->progress;
    gboolean has_news = view || self->error || !self->view;
    if (view) {
        g_clear_pointer(&self->view, mv_view_unref);
        self->view = g_steal_pointer(&view);
    }
    if (has_news)
        g_signal_emit(self, changed_signal, 0);

    if (self->needs_view || job->update == MV_UPDATE_HAS_MORE)
        start_job(self);
    else if (job->is_live && !self->running && !self->is_closed)
        self->timer = g_timeout_add(REFRESH_MS, on_timer, self);
}

static void start_job(MvSession *self)
{
    if (self->running || self->is_closed || self->error)
        return;
    g_clear_handle_id(&self->timer, g_source_remove);
    Job *job = g_new0(Job, 1);
    job->request = self->request;
    job->open_rows = g_hash_table_new(NULL, NULL);
    GHashTableIter rows;
    g_hash_table_iter_init(&rows, self->open_rows);
    for (gpointer id; g_hash_table_iter_next(&rows, &id, NULL);)
        g_hash_table_add(job->open_rows, id);
    job->is_loading = !self->view;
    job->needs_view = self->needs_view || !self->view;
    job->was_live = self->view && self->view->is_live;
    job->is_live = self->is_fed;
    self->needs_view = FALSE;

    self->running = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(self, self->running, on_job_done, NULL);
    g_task_set_check_cancellable(task, FALSE);
    g_task_set_task_data(task, job, job_free);
    g_task_run_in_thread(task, run_job);
}

MvSession *mv_session_new(MvCapture *capture, const MvSymbolPaths *paths,
                          const MvViewRequest *request, gboolean is_fed)
{
    MvSession *self = g_object_new(mv_session_get_type(), NULL);
    self->capture = mv_capture_ref(capture);
    self->resolver = mv_resolver_new(capture, paths);
    self->suppressions = mv_suppressions_ref(request->query.suppressions);
    self->is_fed = is_fed;
    mv_session_set_request(self, request);
    return self;
}

void mv_session_end_feed(MvSession *self)
{
    if (!self->is_fed)
        return;
    self->is_fed = FALSE;
    self->needs_view = TRUE;
    start_job(self);
}

void mv_session_close(MvSession *self)
{
    self->is_closed = TRUE;
    g_cancellable_cancel(self->running);
    g_clear_handle_id(&self->timer, g_source_remove);
}

const MvViewRequest *mv_session_get_request(MvSession *self)
{
    return &self->request;
}

/* A running query is left to finish, or a drag over a large capture would never show a result. */
void mv_session_set_request(MvSession *self, const MvViewRequest *request)
{
    self->request = *request;
    self->needs_view = TRUE;
    start_job(self);
}

GHashTable *mv_session_get_open_rows(MvSession *self)
{
    return self->open_rows;
}

MvView *mv_session_get_view(MvSession *self)
{
    return self->view;
}

double mv_session_get_progress(MvSession *self)
{
    return self->progress;
}

const char *mv_session_get_error(MvSession *self)
{
    return self->error;
}

static void mv_session_finalize(GObject *object)
{
    MvSession *self = MV_SESSION(object);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->view, mv_view_unref);
    g_hash_table_unref(self->open_rows);
    mv_resolver_unref(self->resolver);
    mv_suppressions_unref(self->suppressions);
    mv_capture_unref(self->capture);
    g_free(self->error);
    G_OBJECT_CLASS(mv_session_parent_class)->finalize(object);
}

static void mv_session_class_init(MvSessionClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_session_finalize;
    changed_signal = g_signal_new("changed", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
}

static void mv_session_init(MvSession *self)
{
    self->open_rows = g_hash_table_new(NULL, NULL);
}
