/* Opens and saves captures by path. */
#include "viewer/capture/capture.h"
#include "viewer/capture/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

enum { COPY_BYTES = 64 * 1024, END_WAIT_US = G_USEC_PER_SEC, END_POLL_US = 10 * 1000 };

static int copy_pipe(int pipe_fd, const char *path, GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    for (gboolean is_first = TRUE; fd >= 0; is_first = FALSE) {
        gssize count = TEMP_FAILURE_RETRY(read(pipe_fd, buffer, COPY_BYTES));
        if (count < 0 || !mv_write_all(fd, buffer, count)) {
            mv_set_file_error(error, _("Could not read “%s”: %s"), path);
            close(fd);
            return -1;
        }
        MtCursor start = mt_cursor(buffer, count);
        if (count == 0 || (is_first && mt_stream_read_header(&start) == -EPROTO))
            break;
    }
    return fd;
}

MvCapture *mv_capture_new_for_path(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        mv_set_file_error(error, _("Could not read “%s”: %s"), path);
        return NULL;
    }
    if (lseek(fd, 0, SEEK_CUR) < 0) {
        int pipe_fd = fd;
        fd = copy_pipe(pipe_fd, path, error);
        close(pipe_fd);
    }
    return fd < 0 ? NULL : mv_capture_new(fd, path);
}

MvCapture *mv_capture_open(const char *path, GError **error)
{
    g_autoptr(MvCapture) self = mv_capture_new_for_path(path, error);
    if (!self)
        return NULL;
    /* A program that has just died leaves its collector a moment of work. */
    for (gint64 give_up_us = 0;; g_usleep(END_POLL_US)) {
        gboolean may_grow = mv_capture_is_being_written(self);
        if (!mv_capture_update(self, G_MAXINT64, error))
            return NULL;
        if (!give_up_us)
            give_up_us = g_get_monotonic_time() + END_WAIT_US;
        if (!may_grow || self->damage || mv_capture_is_complete(self) ||
            g_get_monotonic_time() > give_up_us)
            break;
    }
    if (!self->offset && !mv_source_size(self->source)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    _("“%s” is empty, not a memtrace capture"), self->path);
        return NULL;
    }
    return g_steal_pointer(&self);
}

static gboolean copy_start(int from_fd, guint64 size, int to_fd)
{
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    for (guint64 offset = 0; offset < size;) {
        gssize count = pread(from_fd, buffer, MIN(COPY_BYTES, size - offset), (off_t)offset);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 || !mv_write_all(to_fd, buffer, count))
            return FALSE;
        offset += count;
    }
    return TRUE;
}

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
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    gboolean is_saved = copy_start(mv_source_fd(self->source), size, fd) &&
                        (!adds_end || write_end(fd)) && fsync(fd) == 0 && rename(draft, path) == 0;
    if (!is_saved) {
        mv_set_file_error(error, _("Could not write “%s”: %s"), path);
        unlink(draft);
    }
    close(fd);
    return is_saved;
}
