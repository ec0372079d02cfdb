#include "viewer/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

gboolean mv_set_file_error(GError **error, const char *format, const char *path)
{
    int cause = errno;
    g_autofree char *name = g_filename_display_name(path);
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(cause), format, name, g_strerror(cause));
    return FALSE;
}

gboolean mv_write_all(int fd, const void *data, gsize size)
{
    for (const char *next = data; size;) {
        gssize count = TEMP_FAILURE_RETRY(write(fd, next, size));
        if (count < 0)
            return FALSE;
        next += count;
        size -= count;
    }
    return TRUE;
}

int mv_create_scratch_file(char **path_out, GError **error)
{
    gboolean use_default = g_getenv("TMPDIR") || access("/var/tmp", W_OK) < 0;
    const char *folder = use_default ? g_get_tmp_dir() : "/var/tmp";
    g_autofree char *path = g_build_filename(folder, "memview-XXXXXX.memtrace", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        mv_set_file_error(error, _("Could not create a temporary file in “%s”: %s"), folder);
    else if (path_out)
        *path_out = g_steal_pointer(&path);
    else
        unlink(path);
    return fd;
}

int mv_open_recording(const char *path, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    } else if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        mv_set_file_error(error, _("Another recording is writing “%s”"), path);
        close(fd);
        return -1;
    }
    return fd;
}

gboolean mv_copy_range(int from_fd, guint64 offset, guint64 bytes, int to_fd)
{
    enum { BLOCK_BYTES = 64 * 1024 };
    g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
    for (guint64 end = offset + bytes; offset < end;) {
        gssize count = pread(from_fd, block, MIN(BLOCK_BYTES, end - offset), (off_t)offset);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 || !mv_write_all(to_fd, block, count))
            return FALSE;
        offset += count;
    }
    return TRUE;
}

gboolean mv_atomic_file_open(MvAtomicFile *self, const char *path, GError **error)
{
    /* To rename a file over /dev/stdout or the like would replace the device. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        errno = EINVAL;
        return mv_set_file_error(error, _("Could not write “%s”: it is not a regular file"), path);
    }
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    self->path = path;
    self->fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0600);
    if (self->fd < 0)
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    self->temporary = g_steal_pointer(&temporary);
    return TRUE;
}

gboolean mv_atomic_file_commit(MvAtomicFile *self, GError **error)
{
    if (fsync(self->fd) < 0 || rename(self->temporary, self->path) < 0)
        return mv_set_file_error(error, _("Could not write “%s”: %s"), self->path);
    close(self->fd);
    g_clear_pointer(&self->temporary, g_free);
    return TRUE;
}

void mv_atomic_file_clear(MvAtomicFile *self)
{
    if (!self->temporary)
        return;
    unlink(self->temporary);
    close(self->fd);
    g_clear_pointer(&self->temporary, g_free);
}
