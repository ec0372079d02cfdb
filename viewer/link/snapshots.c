#include "viewer/link/snapshots.h"

#include "viewer/base/files.h"
#include "viewer/base/text.h"
#include "viewer/capture/capture.h"
#include "viewer/link/link-private.h"
#include "viewer/symbols/cache.h"

#include <fcntl.h>
#include <glib/gi18n.h>

static const struct {
    const char *word;
    const char *description;
} reasons[] = {
    [MT_REASON_NONE] = { "other", N_("other") },
    [MT_REASON_TIMER] = { "timer", N_("timer") },
    [MT_REASON_LOW_MEMORY] = { "low_memory", N_("low memory") },
    [MT_REASON_DEATH] = { "death", N_("a process died") },
    [MT_REASON_DUMP] = { "dump", N_("dump") },
    [MT_REASON_SHUTDOWN] = { "shutdown", N_("the collector stopped") },
};

static gsize known_reason(guint64 reason)
{
    return reason < G_N_ELEMENTS(reasons) ? reason : MT_REASON_NONE;
}

const char *mv_snapshot_describe_reason(const MvSnapshot *self)
{
    return _(reasons[known_reason(self->reason)].description);
}

const char *mv_snapshot_reason_name(guint64 reason)
{
    return reasons[known_reason(reason)].word;
}

GDateTime *mv_snapshot_dup_time(const MvSnapshot *self)
{
    guint64 seconds = self->wall_ms / 1000;
    return seconds <= G_MAXUINT32 ? g_date_time_new_from_unix_local((gint64)seconds) : NULL;
}

char *mv_snapshot_dup_file_name(const MvSnapshot *self)
{
    g_autoptr(GDateTime) time = mv_snapshot_dup_time(self);
    g_autofree char *when = time ? g_date_time_format(time, "%Y%m%d-%H%M%S") : g_strdup("0");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, self->name, -1);
    return g_strdup_printf("run%" G_GUINT64_FORMAT "-%s-%s-%.4s.memtrace", self->run, when,
                           mv_snapshot_reason_name(self->reason), digest);
}

static void add_modules_of_holders(GHashTable *ids, const MvFindings *findings)
{
    for (guint i = 0; findings && i < findings->scans->len; i++) {
        const MvHolderRows *rows = &((const MvScan *)findings->scans->pdata[i])->holders;
        for (guint j = 0; j < rows->steps->len; j++)
            g_hash_table_add(ids,
                             GUINT_TO_POINTER(g_array_index(rows->steps, MvStepRow, j).module));
        for (guint j = 0; j < rows->examples->len; j++)
            g_hash_table_add(
                ids, GUINT_TO_POINTER(g_array_index(rows->examples, MvExampleRow, j).module));
    }
}

static void fetch_modules(MvLink *self, MvCapture *capture, guint64 inspected_pid)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    for (guint32 node = 1; node < capture->nodes->count; node++)
        g_hash_table_add(ids, GUINT_TO_POINTER(mv_nodes_get(capture->nodes, node)->module));
    for (guint i = 0; i < capture->processes->len; i++)
        add_modules_of_holders(ids, ((const MvProcess *)capture->processes->pdata[i])->findings);
    g_hash_table_remove(ids, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ids);
    for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);) {
        const MvModuleInfo *module = mv_capture_get_module(capture, GPOINTER_TO_UINT(id));
        mv_fetcher_add(self->fetcher, mv_module_info_copy(module),
                       mv_device_files_find_module(self->device_files, module), inspected_pid);
    }
}

gboolean mv_link_fetch_capture(MvLink *self, const MvRemoteFile *remote, int fd,
                               guint64 inspected_pid, GCancellable *cancellable, GError **error)
{
    if (!mv_transfers_fetch(self->transfers, remote, fd, cancellable, error)) {
        g_prefix_error(error, _("Could not fetch “%s” from %s: "), remote->label,
                       self->address->name);
        return FALSE;
    }
    g_autoptr(MvCapture) capture = mv_capture_new(fcntl(fd, F_DUPFD_CLOEXEC, 0), remote->label);
    if (mv_capture_update(capture, G_MAXINT64, error) == MV_UPDATE_FAILED)
        return FALSE;
    if (self->fetcher)
        fetch_modules(self, capture, inspected_pid);
    return TRUE;
}

gboolean mv_link_save_snapshot(MvLink *self, const MvSnapshot *snapshot, const char *path,
                               GCancellable *cancellable, GError **error)
{
    g_autofree char *label = mv_make_printable(snapshot->name);
    MvRemoteFile remote = { .snapshot = snapshot->name, .label = label };
    g_auto(MvAtomicFile) atomic_file = { 0 };
    return mv_atomic_file_open(&atomic_file, path, error) &&
           mv_link_fetch_capture(self, &remote, atomic_file.fd, 0, cancellable, error) &&
           mv_atomic_file_commit(&atomic_file, error);
}

char *mv_link_fetch_snapshot(MvLink *self, const MvSnapshot *snapshot, GCancellable *cancellable,
                             GError **error)
{
    g_autofree char *name = mv_snapshot_dup_file_name(snapshot);
    g_autofree char *path = mv_cache_path(MV_CACHE_SNAPSHOTS, name);
    if (!mv_cache_make_room(MV_CACHE_SNAPSHOTS, error) ||
        !mv_link_save_snapshot(self, snapshot, path, cancellable, error))
        return NULL;
    return g_steal_pointer(&path);
}
