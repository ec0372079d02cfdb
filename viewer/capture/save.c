/* Saves a copy of a capture. */
#include "viewer/base/files.h"
#include "viewer/capture/capture.h"

#include <glib/gi18n.h>

static gboolean write_end(int fd)
{
    guint8 bytes[MT_MAX_CHUNK_HEADER_BYTES];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    mt_chunk_write(&writer, &(MtChunk){ .kind = MT_CHUNK_END });
    return mv_write_all(fd, bytes, writer.size);
}

gboolean mv_capture_save(const MvCapture *self, guint64 size, gboolean adds_end, const char *path,
                         GError **error)
{
    g_auto(MvAtomicFile) atomic_file = { 0 };
    if (!mv_atomic_file_open(&atomic_file, path, error))
        return FALSE;
    if (!mv_copy_range(mv_chunk_reader_fd(self->reader), 0, size, atomic_file.fd) ||
        (adds_end && !write_end(atomic_file.fd)))
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return mv_atomic_file_commit(&atomic_file, error);
}
