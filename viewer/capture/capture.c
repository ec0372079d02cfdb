#include "viewer/capture/decode.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/file.h>

enum { FREE_ALLOWANCE_BYTES = 128 << 20, ALLOWANCE_PER_FILE_BYTE = 256 };

/* GLib's own hash of a 64-bit number ignores its upper half, where a capture could vary it. */
static guint hash_serial(gconstpointer serial)
{
    return mv_hash_number(*(const guint64 *)serial);
}

MvCapture *mv_capture_new(int fd, const char *path)
{
    MvCapture *self = g_atomic_rc_box_new0(MvCapture);
    self->device = (MvDevice){ .host = "", .kernel = "", .os = "" };
    self->nodes = mv_nodes_new();
    self->processes = g_ptr_array_new_with_free_func((GDestroyNotify)mv_process_free);
    self->gaps = g_array_new(FALSE, FALSE, sizeof(MvGap));
    self->notices = g_array_new(FALSE, FALSE, sizeof(MvNote));
    self->marks = g_array_new(FALSE, FALSE, sizeof(MvNote));
    self->slices = mv_slices_new();
    self->system = mv_system_new();
    self->perf = mv_perf_new();
    self->reader = mv_chunk_reader_new(fd);
    self->path = g_filename_display_name(path);
    self->processes_by_serial = g_hash_table_new(hash_serial, g_int64_equal);
    g_mutex_init(&self->modules_lock);
    self->modules = g_ptr_array_new();
    g_ptr_array_add(self->modules, NULL);
    self->owned = g_ptr_array_new_with_free_func(g_free);
    self->strings = g_string_chunk_new(MT_MAX_STRING_BYTES);
    self->seen_notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->awaiting_sync = g_ptr_array_new();
    return self;
}

static void clear_capture(gpointer data)
{
    MvCapture *self = data;
    mv_nodes_free(self->nodes);
    g_hash_table_unref(self->processes_by_serial);
    g_ptr_array_unref(self->processes);
    g_array_unref(self->gaps);
    g_array_unref(self->notices);
    g_array_unref(self->marks);
    mv_slices_free(self->slices);
    mv_system_free(self->system);
    mv_perf_free(self->perf);
    mv_chunk_reader_free(self->reader);
    g_free(self->damage);
    g_free(self->path);
    g_mutex_clear(&self->modules_lock);
    g_ptr_array_unref(self->modules);
    g_ptr_array_unref(self->owned);
    g_string_chunk_free(self->strings);
    g_hash_table_unref(self->seen_notes);
    g_ptr_array_unref(self->awaiting_sync);
}

MvCapture *mv_capture_ref(MvCapture *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_capture_unref(MvCapture *self)
{
    g_atomic_rc_box_release_full(self, clear_capture);
}

gboolean mv_capture_refuse(MvCapture *self, const char *cause)
{
    if (!self->damage) {
        g_autofree char *offset = g_strdup_printf("%" G_GUINT64_FORMAT, self->offset);
        self->damage = g_strdup_printf(_("Reading stopped at byte %s: %s"), offset, cause);
    }
    return FALSE;
}

gboolean mv_capture_spend(MvCapture *self, guint64 bytes)
{
    self->spent_bytes += bytes;
    return self->spent_bytes + self->slices->summary_bytes <=
               FREE_ALLOWANCE_BYTES + self->offset * ALLOWANCE_PER_FILE_BYTE ||
           mv_capture_refuse(self, _("it defines far more than a file of its size can"));
}

static gboolean (*const decoders[])(MvCapture *self, MtCursor *input) = {
    [MT_CHUNK_RECORDS] = mv_decode_records, [MT_CHUNK_NODES] = mv_decode_nodes,
    [MT_CHUNK_SITES] = mv_decode_sites,     [MT_CHUNK_EVENTS] = mv_decode_events,
    [MT_CHUNK_TOTALS] = mv_decode_totals,   [MT_CHUNK_FLOORS] = mv_decode_floors,
    [MT_CHUNK_HISTORY] = mv_decode_history, [MT_CHUNK_GENERATIONS] = mv_decode_generations,
    [MT_CHUNK_LEAKS] = mv_decode_leaks,     [MT_CHUNK_HEAP_MAP] = mv_decode_heap_map,
    [MT_CHUNK_SYSTEM] = mv_decode_system,   [MT_CHUNK_SAMPLE_SITES] = mv_decode_sample_sites,
    [MT_CHUNK_SAMPLES] = mv_decode_samples, [MT_CHUNK_SAMPLE_TOTALS] = mv_decode_sample_totals,
    [MT_CHUNK_COUNTS] = mv_decode_counts,   [MT_CHUNK_SYMBOLS] = mv_decode_symbols,
    [MT_CHUNK_HOLDERS] = mv_decode_holders, [MT_CHUNK_PINS] = mv_decode_pins,
};

static gboolean decode_chunk(MvCapture *self, const MtChunk *chunk)
{
    MtCursor input;
    self->ends_with_end_chunk = chunk->kind == MT_CHUNK_END;
    if (self->ends_with_end_chunk)
        mv_slices_finish(self->slices, self->processes);
    /* Only a script reads these, so nothing else pays for unpacking them. */
    if (chunk->kind == MT_CHUNK_SAMPLE_LOG)
        g_array_append_val(self->perf->logs, self->offset);
    if (chunk->kind >= G_N_ELEMENTS(decoders) || !decoders[chunk->kind])
        return TRUE;
    /* A loop that allocates can compress without bound, and its events take no memory. */
    gboolean stays_in_file = chunk->kind == MT_CHUNK_EVENTS || chunk->kind == MT_CHUNK_SAMPLES;
    if (!mv_capture_spend(self, stays_in_file ? 0 : chunk->plain_bytes))
        return FALSE;
    if (!mv_chunk_reader_unpack(self->reader, chunk, &input))
        return mv_capture_refuse(self, _("a chunk cannot be decompressed"));
    return decoders[chunk->kind](self, &input);
}

/* Returns FALSE if no further chunk can be read, whether for now or for good. */
static gboolean index_chunk(MvCapture *self)
{
    MtChunk chunk;
    guint64 next_offset = self->offset;
    guint64 size = self->ends_with_end_chunk ? mv_chunk_reader_size(self->reader) : 0;
    int status = mv_chunk_reader_read_chunk(self->reader, &next_offset, &chunk);
    self->has_trailing_bytes = status < 0 && size > self->offset;
    if (status == -EAGAIN)
        return FALSE;
    if (status == -EMSGSIZE)
        return mv_capture_refuse(self, _("a chunk is larger than 1 MiB"));
    if (status < 0)
        return mv_capture_refuse(self, status == -EBADMSG ? _("a chunk is damaged")
                                                          : g_strerror(-status));
    if (!decode_chunk(self, &chunk))
        return mv_capture_refuse(self, _("a chunk is malformed"));
    self->offset = next_offset;
    return !self->damage;
}

static void set_header_error(const MvCapture *self, int status, GError **error)
{
    if (status == -EPROTO) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _("“%s” is not a memtrace capture"),
                    self->path);
    } else if (status == -EPROTONOSUPPORT) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    _("“%s” is a capture in a later format, which needs a newer memview"),
                    self->path);
    } else {
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(-status), _("Could not read “%s”: %s"),
                    self->path, g_strerror(-status));
    }
}

MvUpdate mv_capture_update(MvCapture *self, gint64 deadline_us, GError **error)
{
    if (!self->offset) {
        int status = mv_chunk_reader_read_header(self->reader);
        if (status == -EAGAIN)
            return MV_UPDATE_CAUGHT_UP;
        if (status < 0) {
            set_header_error(self, status, error);
            return MV_UPDATE_FAILED;
        }
        self->offset = MT_STREAM_HEADER_BYTES;
    }
    while (!self->damage && index_chunk(self)) {
        if (g_get_monotonic_time() > deadline_us)
            return MV_UPDATE_HAS_MORE;
    }
    return MV_UPDATE_CAUGHT_UP;
}

gboolean mv_capture_is_complete(const MvCapture *self)
{
    return self->ends_with_end_chunk && !self->has_trailing_bytes && !self->damage;
}

gboolean mv_capture_is_being_written(const MvCapture *self)
{
    int fd = mv_chunk_reader_fd(self->reader);
    if (flock(fd, LOCK_SH | LOCK_NB) < 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return FALSE;
}

MvProcess *mv_capture_get_process(const MvCapture *self, guint64 serial)
{
    return g_hash_table_lookup(self->processes_by_serial, &serial);
}

const MvModuleInfo *mv_capture_get_module(MvCapture *self, guint64 id)
{
    g_mutex_lock(&self->modules_lock);
    const MvModuleInfo *module = id < self->modules->len ? self->modules->pdata[id] : NULL;
    g_mutex_unlock(&self->modules_lock);
    return module;
}
