#include "viewer/capture/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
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
