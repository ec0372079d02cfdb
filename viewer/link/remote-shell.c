#include "viewer/link/remote-shell.h"

#include "viewer/link/channel.h"
#include "viewer/link/ssh.h"

#include <glib/gi18n.h>
#include <stdlib.h>

enum { ANSWER_SECONDS = 120, MAX_OUTPUT_BYTES = 1 << 20 };

/* It ends a command's output, and is followed by the status and a newline. */
#define END_MARK "\n--memtrace-status "

/* Commands come on standard input, since an old dropbear takes only a short one as an argument. */
static const char interpreter[] = "sh -c 'while read -r line; do eval \"$line\"; done'";

struct MvRemoteShell {
    MvChannel *channel;
    GCancellable *cancellable;
};

static int fail(MvRemoteShell *self, gboolean is_silent, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(self->cancellable, error))
        return -1;
    g_autofree char *complaint = is_silent ? NULL : mv_channel_dup_complaint(self->channel);
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                        is_silent   ? _("it has been silent for two minutes")
                        : complaint ? complaint
                                    : _("it closed the connection"));
    return -1;
}

static int read_answer(MvRemoteShell *self, GString *output, GError **error)
{
    for (g_string_truncate(output, 0); output->len < MAX_OUTPUT_BYTES;) {
        char piece[4096];
        gint64 deadline_us = g_get_monotonic_time() + ANSWER_SECONDS * G_TIME_SPAN_SECOND;
        gssize count =
            mv_channel_receive(self->channel, piece, sizeof piece, deadline_us, self->cancellable);
        if (count <= 0) {
            mv_channel_note_text(self->channel, output->str, output->len);
            return fail(self, count < 0, error);
        }
        g_string_append_len(output, piece, count);
        const char *mark = memmem(output->str, output->len, END_MARK, strlen(END_MARK));
        if (mark && strchr(mark + 1, '\n')) {
            int status = (int)(strtoul(mark + strlen(END_MARK), NULL, 10) & 0xff);
            g_string_truncate(output, mark - output->str);
            return status;
        }
    }
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                        _("its shell does not stop writing"));
    return -1;
}

/* A failure to send shows in the answer. */
static void send_line(MvRemoteShell *self, const char *command)
{
    g_autofree char *line =
        g_strdup_printf("%s; status=$?; echo; echo \"%s$status\"\n", command, &END_MARK[1]);
    mv_channel_send_all(self->channel, line, strlen(line), self->cancellable);
}

int mv_remote_shell_run(MvRemoteShell *self, const char *command, GString *output, GError **error)
{
    g_autofree char *guarded = g_strdup_printf("(%s) </dev/null 2>&1", command);
    send_line(self, guarded);
    return read_answer(self, output, error);
}

gboolean mv_remote_shell_write(MvRemoteShell *self, const char *path, const void *data, gsize bytes,
                               GError **error)
{
    /* A small BusyBox has no way to read an exact count from a pipe but to ask dd for what is left.
     * On any failure the shell must end, or it would take the rest of the file for commands. */
    g_autofree char *command = g_strdup_printf(
        "file=%s; rm -f \"$file\"; (set -C; umask 022; exec >\"$file\" || exit; last=; "
        "while left=$((%" G_GSIZE_FORMAT " - $(wc -c <\"$file\"))); [ $left -gt 0 ]; do "
        "[ $left != \"$last\" ] || exit; last=$left; "
        "words=$(dd bs=$left count=1 2>&1 >&3) || { echo \"$words\" >&2; exit 1; }; done 3>&1) && "
        "chmod 755 \"$file\" || { rm -f \"$file\"; exit 1; }",
        path, bytes);
    g_autoptr(GString) output = g_string_new(NULL);
    send_line(self, command);
    mv_channel_send_all(self->channel, data, bytes, self->cancellable);
    return read_answer(self, output, error) >= 0;
}

MvRemoteShell *mv_remote_shell_open(const char *destination, GCancellable *cancellable,
                                    GError **error)
{
    g_auto(GStrv) arguments = mv_ssh_arguments(destination, interpreter);
    if (!arguments) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                            _("that is not of the form [USER@]HOST[:PORT]"));
        return NULL;
    }
    MvChannel *channel = mv_channel_spawn(arguments, error);
    if (!channel)
        return NULL;
    g_autoptr(MvRemoteShell) self = g_new(MvRemoteShell, 1);
    *self = (MvRemoteShell){ channel, cancellable };
    /* This passes over any banner. */
    g_autoptr(GString) banner = g_string_new(NULL);
    return mv_remote_shell_run(self, ":", banner, error) < 0 ? NULL : g_steal_pointer(&self);
}

void mv_remote_shell_free(MvRemoteShell *self)
{
    mv_channel_free(self->channel);
    g_free(self);
}
