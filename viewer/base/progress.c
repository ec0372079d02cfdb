#include "viewer/base/progress.h"

#include "viewer/base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DELAY_US = 500 * 1000, REDRAW_US = 200 * 1000, BAR_COLUMNS = 20, USUAL_COLUMNS = 80 };

struct MvProgress {
    MvProgress *outer;
    char *label;
    gint64 start_us;
    int percent; /* -1: there is no telling. */
};

static struct {
    GThread *owner;
    GThread *painter;
    GMutex lock;
    GCond has_task;
    MvProgress *task;
    MvProgress *activity; /* One of the tasks, or NULL. */
    gboolean is_drawn;
    gboolean has_colour;
} line;

/* A line that wraps could not be wiped. */
static void append_to_fit(GString *text, const char *label, int taken_columns)
{
    struct winsize size = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1 - taken_columns;
    for (; *label; label = g_utf8_next_char(label)) {
        gunichar letter = g_utf8_get_char(label);
        room -= g_unichar_iswide(letter) ? 2 : 1;
        if (room < 0)
            break;
        g_string_append_unichar(text, letter);
    }
}

static void draw(const MvProgress *task, gint64 elapsed_us)
{
    g_autoptr(GString) gauge = g_string_new(NULL);
    if (task->percent < 0) {
        g_string_printf(gauge, "[%3d s] ", (int)(elapsed_us / G_USEC_PER_SEC));
    } else {
        g_autofree char *bar = g_strnfill(task->percent * BAR_COLUMNS / 100, '#');
        g_string_printf(gauge, "[%-*s] %3d%% ", BAR_COLUMNS, bar, task->percent);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, line.has_colour ? "\r\033[36m%s\033[m" : "\r%s", gauge->str);
    append_to_fit(text, task->label, (int)gauge->len);
    fprintf(stderr, "%s\033[K", text->str);
    line.is_drawn = TRUE;
}

static gpointer paint(G_GNUC_UNUSED gpointer data)
{
    for (;; g_usleep(REDRAW_US)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line.lock);
        while (!line.task)
            g_cond_wait(&line.has_task, &line.lock);
        gint64 elapsed_us = g_get_monotonic_time() - line.task->start_us;
        /* A job in the background must keep off the terminal. */
        pid_t foreground = tcgetpgrp(STDERR_FILENO);
        if (elapsed_us >= DELAY_US && (foreground < 0 || foreground == getpgrp()))
            draw(line.task, elapsed_us);
    }
    return NULL;
}

void mv_progress_enable(void)
{
    const char *no_colour = g_getenv("NO_COLOR");
    line.has_colour = !no_colour || !*no_colour;
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        line.owner = g_thread_self();
}

MvProgress *mv_progress_begin(const char *format, const char *subject)
{
    if (!line.owner || line.owner != g_thread_self())
        return NULL;
    g_autofree char *label = g_strdup_printf(format, subject);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line.lock);
    MvProgress *self = g_new(MvProgress, 1);
    *self = (MvProgress){ line.task, mv_make_printable(label),
                          line.task ? line.task->start_us : g_get_monotonic_time(), -1 };
    line.task = self;
    if (!line.painter)
        line.painter = g_thread_new("progress", paint, NULL);
    g_cond_signal(&line.has_task);
    return self;
}

void mv_progress_set(MvProgress *self, guint64 done, guint64 total)
{
    if (!self || !total)
        return;
    g_mutex_lock(&line.lock);
    self->percent = (int)(100.0 * (double)MIN(done, total) / (double)total);
    g_mutex_unlock(&line.lock);
}

void mv_progress_end(MvProgress *self)
{
    if (!self)
        return;
    g_mutex_lock(&line.lock);
    MvProgress **link = &line.task;
    while (*link != self)
        link = &(*link)->outer;
    *link = self->outer;
    if (line.is_drawn && !line.task) {
        fputs("\r\033[K", stderr);
        line.is_drawn = FALSE;
    }
    g_mutex_unlock(&line.lock);
    g_free(self->label);
    g_free(self);
}

void mv_progress_show_activity(const char *text, double fraction)
{
    enum { STEPS = 100 };
    if (!line.owner || line.owner != g_thread_self())
        return;
    if (!text) {
        mv_progress_end(g_steal_pointer(&line.activity));
        return;
    }
    if (!line.activity)
        line.activity = mv_progress_begin("%s", text);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&line.lock);
    g_free(line.activity->label);
    line.activity->label = mv_make_printable(text);
    line.activity->percent = fraction < 0 ? -1 : (int)(MIN(fraction, 1) * STEPS);
}
