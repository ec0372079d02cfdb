#include "viewer/ui/model/feed.h"

#include "viewer/base/files.h"
#include "viewer/ui/model/local-run.h"

#include <glib/gi18n.h>
#include <unistd.h>

struct _MvFeed {
    GObject parent;
    MvFeedState state;
    char *problem;
    char *name;
    MvCapture *capture;
    char *scratch_path; /* Only a program's collector needs the file to have a name. */
    MvRemote *remote;
    char *key;
    GSubprocess *collector;
};

typedef struct {
    MvFeed *feed;
    MvFeedState state;
    char *problem;
} News;

G_DEFINE_TYPE(MvFeed, mv_feed, G_TYPE_OBJECT)

static guint changed_signal;

static void emit_changed(MvFeed *self)
{
    g_signal_emit(self, changed_signal, 0);
}

static gboolean deliver(gpointer data)
{
    g_autofree News *news = data;
    g_autoptr(MvFeed) self = news->feed;
    g_free(self->problem);
    self->problem = news->problem;
    self->state = news->state;
    emit_changed(self);
    return G_SOURCE_REMOVE;
}

/* From any thread. */
static void announce(MvFeed *self, MvFeedState state, const char *problem)
{
    News *news = g_new(News, 1);
    *news = (News){ g_object_ref(self), state, g_strdup(problem) };
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver, news, NULL);
}

static void on_link_changed(const char *problem, gpointer feed)
{
    announce(feed, problem ? MV_FEED_LINK_LOST : MV_FEED_RECORDING, problem);
}

static gpointer run_link(gpointer data)
{
    g_autoptr(MvFeed) self = data;
    g_autoptr(GError) error = NULL;
    MvLink *link = mv_remote_get_link(self->remote);
    if (!mv_link_connect(link, self->key, &error)) {
        MvFeedState state = MV_FEED_FAILED;
        if (g_error_matches(error, MV_LINK_ERROR, MV_LINK_ERROR_KEY))
            state = MV_FEED_NEEDS_KEY;
        else if (mv_link_needs_deploying(link, error))
            state = MV_FEED_NEEDS_DEPLOYING;
        announce(self, state, error->message);
        return NULL;
    }
    announce(self, MV_FEED_RECORDING, NULL);
    mv_link_record(link, mv_chunk_reader_fd(self->capture->reader), _("the temporary recording"),
                   on_link_changed, self, &error);
    announce(self, MV_FEED_ENDED, error ? error->message : NULL);
    return NULL;
}

MvFeed *mv_feed_new_for_device(const char *address, const char *key, GError **error)
{
    g_autoptr(MvFeed) self = g_object_new(mv_feed_get_type(), NULL);
    MvLink *link = mv_link_new(address, error);
    self->remote = link ? mv_remote_new(link) : NULL;
    int fd = link ? mv_create_scratch_file(NULL, error) : -1;
    if (fd < 0)
        return NULL;
    self->name = g_strdup(mv_link_address(link)->name);
    self->key = g_strdup(key);
    self->capture = mv_capture_new(fd, self->name);
    g_signal_connect_object(self->remote, "changed", G_CALLBACK(emit_changed), self,
                            G_CONNECT_SWAPPED);
    return g_steal_pointer(&self);
}

void mv_feed_connect(MvFeed *self, const MvSymbolPaths *paths)
{
    mv_link_fetch_modules(mv_remote_get_link(self->remote), paths);
    g_thread_unref(g_thread_new("link", run_link, g_object_ref(self)));
}

static void on_command_ended(GObject *collector, GAsyncResult *result, gpointer data)
{
    g_autoptr(MvFeed) self = data;
    g_subprocess_wait_finish(G_SUBPROCESS(collector), result, NULL);
    if (self->remote)
        mv_remote_close(self->remote);
    if (mv_chunk_reader_size(self->capture->reader))
        announce(self, MV_FEED_ENDED, NULL);
    else
        announce(self, MV_FEED_FAILED, _("The program was not traced; the terminal says why"));
}

MvFeed *mv_feed_new_for_command(char *const *command, GError **error)
{
    g_autoptr(MvFeed) self = g_object_new(mv_feed_get_type(), NULL);
    int fd = mv_create_scratch_file(&self->scratch_path, error);
    if (fd < 0)
        return NULL;
    self->name = g_filename_display_basename(command[0]);
    self->capture = mv_capture_new(fd, self->name);
    self->collector = mv_local_run(command, self->scratch_path, &self->remote, error);
    if (!self->collector)
        return NULL;
    self->state = MV_FEED_RECORDING;
    g_subprocess_wait_async(self->collector, NULL, on_command_ended, g_object_ref(self));
    return g_steal_pointer(&self);
}

MvFeedState mv_feed_get_state(MvFeed *self)
{
    return self->state;
}

const char *mv_feed_get_problem(MvFeed *self)
{
    return self->problem;
}

const char *mv_feed_get_name(MvFeed *self)
{
    return self->name;
}

gboolean mv_feed_is_device(MvFeed *self)
{
    return !self->collector;
}

MvRemote *mv_feed_get_remote(MvFeed *self)
{
    return self->remote;
}

MvCapture *mv_feed_get_capture(MvFeed *self)
{
    return self->capture;
}

void mv_feed_close(MvFeed *self)
{
    if (self->remote)
        mv_remote_close(self->remote);
    if (self->scratch_path)
        unlink(self->scratch_path);
    g_clear_pointer(&self->scratch_path, g_free);
}

gboolean mv_feed_command_is_running(MvFeed *self)
{
    return g_subprocess_get_identifier(self->collector) != NULL;
}

int mv_feed_wait_for_command(MvFeed *self)
{
    g_subprocess_wait(self->collector, NULL, NULL);
    return g_subprocess_get_if_exited(self->collector)
               ? g_subprocess_get_exit_status(self->collector)
               : 128 + g_subprocess_get_term_sig(self->collector);
}

static void mv_feed_finalize(GObject *object)
{
    MvFeed *self = MV_FEED(object);
    mv_feed_close(self);
    g_clear_object(&self->remote);
    g_clear_pointer(&self->capture, mv_capture_unref);
    g_clear_object(&self->collector);
    g_free(self->problem);
    g_free(self->name);
    g_free(self->key);
    G_OBJECT_CLASS(mv_feed_parent_class)->finalize(object);
}

static void mv_feed_class_init(MvFeedClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_feed_finalize;
    changed_signal = g_signal_new("changed", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
}

static void mv_feed_init(G_GNUC_UNUSED MvFeed *self)
{
}
