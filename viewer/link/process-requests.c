#include "viewer/link/process-requests.h"

#include "viewer/base/files.h"
#include "viewer/base/text.h"
#include "viewer/link/link-private.h"
#include "viewer/symbols/cache.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum { POLL_US = 10 * 1000 };

void mv_outcome_clear(MvOutcome *self)
{
    g_free(self->remark);
    g_clear_pointer(&self->processes, g_array_unref);
    g_free(self->path);
    *self = (MvOutcome){ 0 };
}

gboolean mv_link_check_process_requests(const MvLink *self, GError **error)
{
    if (self->abilities & MT_ABILITY_PROCESS_REQUESTS)
        return TRUE;
    const char *destination = mv_link_ssh_destination(self);
    if (destination)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    _("The collector at %s is too old to list, inspect or attach to processes. "
                      "Save what it has traced with “memview record”, which a newer kit cannot "
                      "read from it, and then run: memview deploy %s"),
                    self->address->name, destination);
    else
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    _("The collector at %s is too old to list, inspect or attach to processes. "
                      "Update memtraced there, or use “memview attach” with an ssh:// address"),
                    self->address->name);
    return FALSE;
}

gboolean mv_link_has_processes(MvLink *self)
{
    MtChunk chunk;
    MtCursor bytes;
    while (
        mv_connection_read(self->connection, &chunk, &bytes, G_MAXINT64, self->cancelled, NULL)) {
        if (chunk.kind != MT_CHUNK_RECORDS)
            continue;
        MtCursor input = mv_connection_unpack(self->connection, &chunk);
        for (MtRecord record; mt_cursor_left(&input) && mt_record_read(&input, &record) == 0;) {
            if (record.type == MT_RECORD_PROCESS || record.type == MT_RECORD_SYNC)
                return record.type == MT_RECORD_PROCESS;
        }
    }
    return TRUE;
}

static guint send_request(MvLink *self, unsigned type, const char *word)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, type);
    if (word)
        mt_record_string(&record, MT_ASK_PROCESS_WORD, word);
    mt_record_end(&record);
    return mv_link_send(self, bytes, record.size);
}

static MvReply *await_reply(MvLink *self, guint ticket, GCancellable *cancellable, GError **error)
{
    for (;; g_usleep(POLL_US)) {
        gboolean is_over =
            g_cancellable_is_cancelled(cancellable) || g_cancellable_is_cancelled(self->finishing);
        MvReply *reply = mv_link_take_reply(self, ticket);
        if (!reply && is_over)
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED,
                        _("The connection to %s ended before its answer. The device may still do "
                          "what was asked"),
                        self->address->name);
        if (reply || is_over)
            return reply;
    }
}

/* `result` may be NULL. Its `result` stays 0 if there is nothing to fetch. */
static gboolean ask(MvLink *self, unsigned type, const char *word, GCancellable *cancellable,
                    MvOutcome *out, MvRemoteFile *result, GError **error)
{
    if (!mv_link_check_process_requests(self, error))
        return FALSE;
    if (word && strlen(word) > MT_MAX_PROCESS_WORD_BYTES) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                            _("The name of a process can have at most 900 bytes"));
        return FALSE;
    }
    guint ticket = send_request(self, type, word);
    g_autoptr(MvReply) reply = await_reply(self, ticket, cancellable, error);
    if (!reply)
        return FALSE;
    out->remark = reply->remark ? mv_make_printable(reply->remark) : NULL;
    out->pid = reply->pid;
    out->serial = reply->serial;
    if (result && reply->result_bytes)
        result->result = ticket;
    if (reply->refusal)
        g_set_error_literal(error, MV_LINK_ERROR, MV_LINK_ERROR_REFUSED, reply->refusal);
    return !reply->refusal;
}

static GMappedFile *fetch_list(MvLink *self, const MvRemoteFile *remote, GCancellable *cancellable,
                               GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    if (fd < 0)
        return NULL;
    GMappedFile *file =
        !remote->result || mv_transfers_fetch(self->transfers, remote, fd, cancellable, error)
            ? g_mapped_file_new_from_fd(fd, FALSE, error)
            : NULL;
    close(fd);
    return file;
}

gboolean mv_link_list_processes(MvLink *self, GCancellable *cancellable, MvOutcome *out,
                                GError **error)
{
    MvRemoteFile remote = { 0 };
    if (!ask(self, MT_RECORD_ASK_LIST, NULL, cancellable, out, &remote, error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) file = fetch_list(self, &remote, cancellable, &failure);
    if (file)
        out->processes =
            mv_process_list_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    if (!out->processes)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, _("Could not list the processes: %s"),
                    failure ? failure->message : _("the device sent a malformed list"));
    return out->processes != NULL;
}

gboolean mv_link_attach(MvLink *self, const char *word, GCancellable *cancellable, MvOutcome *out,
                        GError **error)
{
    return ask(self, MT_RECORD_ASK_ATTACH, word, cancellable, out, NULL, error);
}

gboolean mv_link_detach(MvLink *self, const char *word, GCancellable *cancellable, MvOutcome *out,
                        GError **error)
{
    return ask(self, MT_RECORD_ASK_DETACH, word, cancellable, out, NULL, error);
}

/* The name has none of the device's text. */
static char *choose_cached_path(GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *when = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *name =
        g_strdup_printf("inspection-%s-%04x.memtrace", when, g_random_int() & 0xffff);
    return mv_cache_make_room(MV_CACHE_SNAPSHOTS, error) ? mv_cache_path(MV_CACHE_SNAPSHOTS, name)
                                                         : NULL;
}

gboolean mv_link_inspect(MvLink *self, const char *word, const char *path,
                         GCancellable *cancellable, MvOutcome *out, GError **error)
{
    MvRemoteFile remote = { .label = _("inspection") };
    g_auto(MvAtomicFile) file = { 0 };
    out->path = path ? g_strdup(path) : choose_cached_path(error);
    /* The file comes first, so that no process is paused for a result that cannot be kept. */
    return out->path && mv_atomic_file_open(&file, out->path, error) &&
           ask(self, MT_RECORD_ASK_INSPECT, word, cancellable, out, &remote, error) &&
           mv_link_fetch_capture(self, &remote, file.fd, out->pid, cancellable, error) &&
           mv_atomic_file_commit(&file, error);
}
