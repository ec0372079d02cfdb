#include "viewer/serve/poller.h"

#include "viewer/base/files.h"
#include "viewer/link/link.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum { MAX_POLL_SECONDS = 120, MAX_POLL_BYTES = 256 << 20 };

struct MvPoller {
    char *name;
    char *key;
    const MvPollSettings *settings;
    GThread *thread;
    double phase;
    guint64 fetched_modules; /* Their signature, when modules were last fetched. */
    gboolean needs_modules;
    char *problem;

    GMutex lock;
    GCond has_stopped;
    gboolean is_stopped;
    MvReading *reading;
    MvLink *link; /* Of the poll that runs. */
    int fd;
    gint64 start_us;
    gboolean passed_limit;
};

MvPoller *mv_poller_new(const char *address, const char *key, const MvPollSettings *settings,
                        GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(address, error);
    if (!link)
        return NULL;
    MvPoller *self = g_new0(MvPoller, 1);
    self->name = g_strdup(address);
    self->key = g_strdup(key);
    self->settings = settings;
    g_mutex_init(&self->lock);
    g_cond_init(&self->has_stopped);
    return self;
}

void mv_poller_stop(MvPoller *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->is_stopped = TRUE;
    if (self->link)
        mv_link_cancel(self->link);
    g_cond_signal(&self->has_stopped);
}

void mv_poller_free(MvPoller *self)
{
    mv_poller_stop(self);
    g_clear_pointer(&self->thread, g_thread_join);
    g_clear_pointer(&self->reading, mv_reading_unref);
    g_cond_clear(&self->has_stopped);
    g_mutex_clear(&self->lock);
    g_free(self->problem);
    g_free(self->key);
    g_free(self->name);
    g_free(self);
}

const char *mv_poller_name(const MvPoller *self)
{
    return self->name;
}

MvReading *mv_poller_get_reading(MvPoller *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->reading ? mv_reading_ref(self->reading) : NULL;
}

void mv_poller_supervise(MvPoller *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->link &&
        (g_get_monotonic_time() - self->start_us > (gint64)MAX_POLL_SECONDS * G_USEC_PER_SEC ||
         lseek(self->fd, 0, SEEK_CUR) > MAX_POLL_BYTES)) {
        self->passed_limit = TRUE;
        mv_link_cancel(self->link);
    }
}

static void set_poll(MvPoller *self, MvLink *link, int fd)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->link = link;
    self->fd = fd;
    if (link) {
        self->start_us = g_get_monotonic_time();
        self->passed_limit = FALSE;
    }
    if (link && self->is_stopped)
        mv_link_cancel(link);
}

static void ignore_outage(G_GNUC_UNUSED const char *problem, G_GNUC_UNUSED gpointer data)
{
}

static gboolean fetch_totals(MvPoller *self, int fd, GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(self->name, error);
    if (!link)
        return FALSE;
    mv_link_leave_no_trace(link);
    set_poll(self, link, fd);
    g_autoptr(GError) failure = NULL;
    if (mv_link_connect(link, self->key, &failure)) {
        if (self->needs_modules && self->settings->fetches_modules)
            mv_link_fetch_modules(link, &self->settings->paths);
        mv_link_finish(link);
        mv_link_record(link, fd, self->name, ignore_outage, NULL, &failure);
    }
    set_poll(self, NULL, -1);
    if (!failure)
        return TRUE;
    if (self->passed_limit)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                    _("The totals of %s took more than 2 minutes or 256 MiB"), self->name);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static MvReading *poll_device(MvPoller *self, GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    if (fd < 0)
        return NULL;
    if (!fetch_totals(self, fd, error)) {
        close(fd);
        return NULL;
    }
    MvReading *reading =
        mv_reading_new(fd, self->name, &self->settings->query, &self->settings->paths, error);
    if (!reading)
        return NULL;
    reading->figures[MV_FIGURE_POLL_SECONDS] =
        (double)(g_get_monotonic_time() - self->start_us) / G_USEC_PER_SEC;
    /* Looking for the modules' files is slow, so it is done only after they have changed. */
    if (self->needs_modules)
        self->fetched_modules = reading->modules_signature;
    self->needs_modules = reading->modules_signature != self->fetched_modules;
    return reading;
}

static void tell_change(MvPoller *self, const GError *error)
{
    g_autofree char *text = NULL;
    if (error && g_strcmp0(error->message, self->problem) != 0)
        text = g_strdup(error->message);
    else if (!error && self->problem)
        text = g_strdup_printf(_("%s answers again"), self->name);
    if (text)
        self->settings->tell(text);
    g_free(self->problem);
    self->problem = error ? g_strdup(error->message) : NULL;
}

static gpointer follow(gpointer data)
{
    MvPoller *self = data;
    gint64 interval_us = (gint64)self->settings->interval_ms * 1000;
    gint64 pause_us = (gint64)((double)interval_us * (1 - self->phase));
    for (;; pause_us = interval_us) {
        g_autoptr(GError) error = NULL;
        MvReading *reading = poll_device(self, &error);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        g_clear_pointer(&self->reading, mv_reading_unref);
        self->reading = reading;
        if (!self->is_stopped)
            tell_change(self, error);
        gint64 next_us = g_get_monotonic_time() + pause_us;
        while (!self->is_stopped && g_cond_wait_until(&self->has_stopped, &self->lock, next_us)) {
        }
        if (self->is_stopped)
            return NULL;
    }
}

void mv_poller_start(MvPoller *self, double phase)
{
    self->phase = phase;
    self->needs_modules = TRUE;
    self->thread = g_thread_new("poller", follow, self);
}
