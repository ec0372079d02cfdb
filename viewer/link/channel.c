#include "viewer/link/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_TEXT_BYTES = 600, EXIT_WAIT_MS = 500, EXIT_POLL_MS = 5, STATUS_NOT_FOUND = 127 };

struct MvChannel {
    int fd;
    GSocketConnection *socket; /* Owns `fd`; NULL for a command. */
    GPid pid;                  /* 0 once it is reaped. */
    int status;
    int stderr_fd;
    GString *errors;
    GString *banner;
};

static MvChannel *channel_new(int fd, int stderr_fd)
{
    MvChannel *self = g_new(MvChannel, 1);
    *self = (MvChannel){
        .fd = fd, .stderr_fd = stderr_fd, .errors = g_string_new(NULL), .banner = g_string_new(NULL)
    };
    return self;
}

MvChannel *mv_channel_new(GSocketConnection *socket)
{
    MvChannel *self = channel_new(g_socket_get_fd(g_socket_connection_get_socket(socket)), -1);
    self->socket = socket;
    return self;
}

/* The command stays in the terminal's foreground, where ssh can ask for a password. Ctrl-C must
 * leave it running until the totals have come, unless that ends this process. */
static void set_up_child(gpointer is_from_main_thread)
{
    signal(SIGINT, SIG_IGN);
    if (is_from_main_thread)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
}

MvChannel *mv_channel_spawn(GStrv command, GError **error)
{
    int ends[2], errors[2];
    gboolean has_ends = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (!has_ends || pipe2(errors, O_CLOEXEC) < 0) {
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(errno), g_strerror(errno));
        for (int i = 0; has_ends && i < 2; i++)
            close(ends[i]);
        return NULL;
    }
    MvChannel *self = channel_new(ends[0], errors[0]);
    fcntl(self->stderr_fd, F_SETFL, O_NONBLOCK);
    if (!g_spawn_async_with_fds(
            NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, set_up_child,
            GINT_TO_POINTER(gettid() == getpid()), &self->pid, ends[1], ends[1], errors[1], error))
        g_clear_pointer(&self, mv_channel_free);
    close(ends[1]);
    close(errors[1]);
    return self;
}

static void keep_tail(GString *tail, const void *text, gsize bytes)
{
    g_string_append_len(tail, text, (gssize)bytes);
    if (tail->len > KEPT_TEXT_BYTES)
        g_string_erase(tail, 0, (gssize)(tail->len - KEPT_TEXT_BYTES));
}

static void read_errors(MvChannel *self)
{
    char text[65536];
    gssize count = self->stderr_fd < 0 ? -1 : read(self->stderr_fd, text, sizeof text);
    if (count > 0) {
        keep_tail(self->errors, text, count);
    } else if (count == 0) {
        close(self->stderr_fd);
        self->stderr_fd = -1;
    }
}

static gboolean wait_for_exit(MvChannel *self)
{
    for (int waited_ms = 0; self->pid && waited_ms < EXIT_WAIT_MS; waited_ms += EXIT_POLL_MS) {
        if (waitpid(self->pid, &self->status, WNOHANG) != 0)
            self->pid = 0;
        else
            g_usleep(EXIT_POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
    return !self->pid;
}

void mv_channel_free(MvChannel *self)
{
    if (self->socket)
        g_object_unref(self->socket);
    else
        close(self->fd);
    if (!wait_for_exit(self) && kill(self->pid, SIGTERM) == 0 && !wait_for_exit(self) &&
        kill(self->pid, SIGKILL) == 0)
        waitpid(self->pid, NULL, 0);
    if (self->stderr_fd >= 0)
        close(self->stderr_fd);
    g_string_free(self->errors, TRUE);
    g_string_free(self->banner, TRUE);
    g_free(self);
}

void mv_channel_send(MvChannel *self, const void *data, gsize bytes)
{
    /* Requests are few and small, so a full buffer means that nobody reads them. */
    if (send(self->fd, data, bytes, MSG_DONTWAIT | MSG_NOSIGNAL) != (gssize)bytes)
        shutdown(self->fd, SHUT_WR);
}

static void wait_for(MvChannel *self, GIOCondition condition, int limit_ms,
                     GCancellable *cancellable)
{
    GPollFD fds[] = { { self->fd, condition, 0 }, { self->stderr_fd, G_IO_IN, 0 }, { -1, 0, 0 } };
    gboolean can_wake = g_cancellable_make_pollfd(cancellable, &fds[2]);
    g_poll(fds, G_N_ELEMENTS(fds), limit_ms);
    if (can_wake)
        g_cancellable_release_fd(cancellable);
    if (fds[1].revents)
        read_errors(self);
}

gboolean mv_channel_send_all(MvChannel *self, const void *data, gsize bytes,
                             GCancellable *cancellable)
{
    gsize sent = 0;
    while (sent < bytes && !g_cancellable_is_cancelled(cancellable)) {
        gssize count =
            send(self->fd, (const char *)data + sent, bytes - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count >= 0)
            sent += count;
        else if (errno == EAGAIN || errno == EINTR)
            wait_for(self, G_IO_OUT, -1, cancellable);
        else
            break;
    }
    return sent == bytes;
}

gssize mv_channel_receive(MvChannel *self, void *buffer, gsize bytes, gint64 deadline_us,
                          GCancellable *cancellable)
{
    while (!g_cancellable_is_cancelled(cancellable)) {
        gssize count = recv(self->fd, buffer, bytes, MSG_DONTWAIT);
        if (count >= 0 || (errno != EAGAIN && errno != EINTR))
            return MAX(count, 0);
        gint64 left_us = deadline_us - g_get_monotonic_time();
        if (left_us <= 0)
            break;
        wait_for(self, G_IO_IN, (int)(left_us / G_TIME_SPAN_MILLISECOND + 1), cancellable);
    }
    return -1;
}

void mv_channel_note_text(MvChannel *self, const void *text, gsize bytes)
{
    keep_tail(self->banner, text, bytes);
}

static char *join_lines(const GString *text)
{
    g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
    g_auto(GStrv) lines = g_strsplit_set(valid, "\r\n", -1);
    GString *joined = g_string_new(NULL);
    for (GStrv line = lines; *line; line++) {
        if (*g_strstrip(*line))
            g_string_append_printf(joined, "%s%s", joined->len ? " / " : "", *line);
    }
    return g_string_free(joined, joined->len == 0);
}

char *mv_channel_dup_complaint(MvChannel *self)
{
    wait_for_exit(self);
    read_errors(self);
    char *words = join_lines(self->errors->len ? self->errors : self->banner);
    if (words || !self->status)
        return words;
    if (WIFSIGNALED(self->status))
        return g_strdup_printf(_("the command was killed by signal %d"), WTERMSIG(self->status));
    return g_strdup_printf(_("the command ended with status %d"), WEXITSTATUS(self->status));
}

gboolean mv_channel_lacks_program(const MvChannel *self)
{
    return WIFEXITED(self->status) && WEXITSTATUS(self->status) == STATUS_NOT_FOUND;
}
