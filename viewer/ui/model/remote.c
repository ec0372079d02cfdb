#include "viewer/ui/model/remote.h"

#include <glib/gi18n.h>

enum { POLL_MS = 400 };

struct _MvRemote {
    GObject parent;
    MvLink *link;
    GPtrArray *snapshots;
    GCancellable *closing;
    guint timer;
    guint sampling_ticket;
    guint fetches;
};

G_DEFINE_TYPE(MvRemote, mv_remote, G_TYPE_OBJECT)

static guint changed_signal, refused_signal;

static gboolean snapshots_equal(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; a->len == b->len && i < a->len; i++) {
        const MvSnapshot *left = a->pdata[i], *right = b->pdata[i];
        if (!g_str_equal(left->name, right->name) || left->wall_ms != right->wall_ms)
            return FALSE;
    }
    return a->len == b->len;
}

static gboolean look_for_news(gpointer data)
{
    MvRemote *self = data;
    g_autoptr(GPtrArray) old = self->snapshots;
    self->snapshots = mv_link_list_snapshots(self->link);
    if (!snapshots_equal(old, self->snapshots))
        g_signal_emit(self, changed_signal, 0);
    g_autoptr(MvReply) reply =
        self->sampling_ticket ? mv_link_take_reply(self->link, self->sampling_ticket) : NULL;
    if (reply)
        self->sampling_ticket = 0;
    if (reply && reply->refusal)
        g_signal_emit(self, refused_signal, 0, reply->refusal);
    return G_SOURCE_CONTINUE;
}

MvRemote *mv_remote_new(MvLink *link)
{
    MvRemote *self = g_object_new(mv_remote_get_type(), NULL);
    self->link = link;
    self->timer = g_timeout_add(POLL_MS, look_for_news, self);
    return self;
}

MvLink *mv_remote_get_link(MvRemote *self)
{
    return self->link;
}

void mv_remote_close(MvRemote *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    g_cancellable_cancel(self->closing);
    mv_link_cancel(self->link);
}

void mv_remote_sample(MvRemote *self, const char *events, guint hz)
{
    self->sampling_ticket =
        events ? mv_link_request_sampling(self->link, &(MvSampling){ .events = events, .hz = hz })
               : mv_link_stop_sampling(self->link, 0);
}

const GPtrArray *mv_remote_get_snapshots(MvRemote *self)
{
    return self->snapshots;
}

static void fetch(GTask *task, gpointer remote, gpointer snapshot, GCancellable *cancellable)
{
    GError *error = NULL;
    char *path = mv_link_fetch_snapshot(MV_REMOTE(remote)->link, snapshot, cancellable, &error);
    if (path)
        g_task_return_pointer(task, path, g_free);
    else
        g_task_return_error(task, error);
}

void mv_remote_fetch_snapshot(MvRemote *self, const char *name, GAsyncReadyCallback callback,
                              gpointer data)
{
    g_autoptr(GTask) task = g_task_new(self, self->closing, callback, data);
    self->fetches++;
    for (guint i = 0; i < self->snapshots->len; i++) {
        const MvSnapshot *snapshot = self->snapshots->pdata[i];
        if (g_str_equal(snapshot->name, name)) {
            g_task_set_task_data(task, mv_snapshot_copy(snapshot),
                                 (GDestroyNotify)mv_snapshot_free);
            g_task_run_in_thread(task, fetch);
            return;
        }
    }
    g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                            _("The device no longer has that snapshot"));
}

char *mv_remote_fetch_snapshot_finish(GAsyncResult *task, GError **error)
{
    MV_REMOTE(g_task_get_source_object(G_TASK(task)))->fetches--;
    return g_task_propagate_pointer(G_TASK(task), error);
}

typedef struct {
    MvProcessAction action;
    char word[24];
    MvOutcome outcome;
} Question;

static void question_free(gpointer question)
{
    mv_outcome_clear(&((Question *)question)->outcome);
    g_free(question);
}

static void ask(GTask *task, gpointer remote, gpointer data, GCancellable *cancellable)
{
    MvLink *link = MV_REMOTE(remote)->link;
    Question *question = data;
    MvOutcome *out = &question->outcome;
    GError *error = NULL;
    if (question->action == MV_ACTION_LIST)
        mv_link_list_processes(link, cancellable, out, &error);
    else if (question->action == MV_ACTION_INSPECT)
        mv_link_inspect(link, question->word, NULL, cancellable, out, &error);
    else if (question->action == MV_ACTION_ATTACH)
        mv_link_attach(link, question->word, cancellable, out, &error);
    else
        mv_link_detach(link, question->word, cancellable, out, &error);
    if (error)
        g_task_return_error(task, error);
    else
        g_task_return_pointer(task, out, NULL);
}

void mv_remote_ask(MvRemote *self, MvProcessAction action, guint64 pid,
                   GAsyncReadyCallback callback, gpointer data)
{
    Question *question = g_new0(Question, 1);
    question->action = action;
    g_snprintf(question->word, sizeof question->word, "%" G_GUINT64_FORMAT, pid);
    g_autoptr(GTask) task = g_task_new(self, self->closing, callback, data);
    g_task_set_task_data(task, question, question_free);
    g_task_run_in_thread(task, ask);
}

MvOutcome *mv_remote_ask_finish(GAsyncResult *task, GError **error)
{
    return g_task_propagate_pointer(G_TASK(task), error);
}

char *mv_remote_describe_work(MvRemote *self)
{
    char *work = mv_link_describe_fetch(self->link);
    return work || !self->fetches ? work : g_strdup(_("Fetching the snapshot"));
}

static void mv_remote_finalize(GObject *object)
{
    MvRemote *self = MV_REMOTE(object);
    g_clear_handle_id(&self->timer, g_source_remove);
    mv_link_free(self->link);
    g_ptr_array_unref(self->snapshots);
    g_object_unref(self->closing);
    G_OBJECT_CLASS(mv_remote_parent_class)->finalize(object);
}

static void mv_remote_class_init(MvRemoteClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_remote_finalize;
    changed_signal = g_signal_new("changed", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
    refused_signal = g_signal_new("refused", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void mv_remote_init(MvRemote *self)
{
    self->snapshots = g_ptr_array_new();
    self->closing = g_cancellable_new();
}
