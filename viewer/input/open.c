#include "viewer/input/open.h"

#include "viewer/base/files.h"
#include "viewer/base/progress.h"
#include "viewer/input/console-log.h"
#include "viewer/input/heaptrack.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 64 * 1024, END_WAIT_US = G_USEC_PER_SEC, END_POLL_US = 10 * 1000 };

enum { PROGRESS_US = 100 * 1000 };

/* How much of what is not a capture is searched for a dump. A pipe may never end. */
enum { MAX_LOG_BYTES = 1 << 30, MAX_PIPED_LOG_BYTES = 64 << 20 };

static gboolean may_be_capture(const guint8 *start, gssize count)
{
    MtCursor input = mt_cursor(start, MAX(count, 0));
    return mt_stream_read_header(&input) != -EPROTO;
}

static int copy_pipe(int pipe_fd, const char *path, GError **error)
{
    MV_PROGRESS_SCOPE(_("Reading %s"), path);
    int fd = mv_create_scratch_file(NULL, error);
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    for (guint64 copied = 0, limit = G_MAXUINT64; fd >= 0 && copied < limit;) {
        gssize count = TEMP_FAILURE_RETRY(read(pipe_fd, buffer, COPY_BYTES));
        if (count < 0 || !mv_write_all(fd, buffer, count)) {
            mv_set_file_error(error, _("Could not read “%s”: %s"), path);
            close(fd);
            return -1;
        }
        if (count == 0)
            break;
        if (copied == 0 && !may_be_capture(buffer, count) && !mv_heaptrack_detect(fd))
            limit = MAX_PIPED_LOG_BYTES;
        copied += count;
    }
    return fd;
}

/* Returns NULL, with no error, unless the file is a log with a dump. */
static GBytes *read_dump(int fd, GError **error)
{
    struct stat status;
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    if (may_be_capture(buffer, pread(fd, buffer, MT_STREAM_HEADER_BYTES, 0)) ||
        fstat(fd, &status) < 0 || status.st_size > MAX_LOG_BYTES)
        return NULL;
    g_autoptr(MvConsoleLog) log = mv_console_log_new();
    for (off_t offset = 0, count;
         offset < status.st_size && (count = pread(fd, buffer, COPY_BYTES, offset)) > 0;
         offset += count)
        mv_console_log_feed(log, buffer, count);
    return mv_console_log_finish(log, error);
}

/* Takes `fd`, and returns it unless it is a log. */
static int replace_log(int fd, const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) dump = read_dump(fd, &failure);
    if (!dump && !failure)
        return fd;
    close(fd);
    if (failure) {
        g_autofree char *name = g_filename_display_name(path);
        g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                   _("Could not read the dump in “%s”: "), name);
        return -1;
    }
    fd = mv_create_scratch_file(NULL, error);
    if (fd < 0 || mv_write_all(fd, g_bytes_get_data(dump, NULL), g_bytes_get_size(dump)))
        return fd;
    mv_set_file_error(error, _("Could not read “%s”: %s"), path);
    close(fd);
    return -1;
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
    if (fd >= 0 && mv_heaptrack_detect(fd)) {
        int foreign_fd = fd;
        fd = mv_heaptrack_convert(foreign_fd, path, error);
        close(foreign_fd);
    } else if (fd >= 0) {
        fd = replace_log(fd, path, error);
    }
    return fd < 0 ? NULL : mv_capture_new(fd, path);
}

static gboolean index_all(MvCapture *self, GError **error)
{
    g_autoptr(MvProgress) progress = mv_progress_begin(_("Reading %s"), self->path);
    MvUpdate state;
    while ((state = mv_capture_update(self, g_get_monotonic_time() + PROGRESS_US, error)) ==
           MV_UPDATE_HAS_MORE)
        mv_progress_set(progress, self->offset, mv_chunk_reader_size(self->reader));
    return state != MV_UPDATE_FAILED;
}

MvCapture *mv_capture_open(const char *path, GError **error)
{
    g_autoptr(MvCapture) self = mv_capture_new_for_path(path, error);
    if (!self)
        return NULL;
    /* A program that has just died leaves its collector a moment of work. */
    for (gint64 give_up_us = 0;; g_usleep(END_POLL_US)) {
        gboolean may_grow = mv_capture_is_being_written(self);
        if (!index_all(self, error))
            return NULL;
        if (!give_up_us)
            give_up_us = g_get_monotonic_time() + END_WAIT_US;
        if (!may_grow || self->damage || mv_capture_is_complete(self) ||
            g_get_monotonic_time() > give_up_us)
            break;
    }
    if (!self->offset && !mv_chunk_reader_size(self->reader)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    _("“%s” is empty, not a memtrace capture"), self->path);
        return NULL;
    }
    return g_steal_pointer(&self);
}
