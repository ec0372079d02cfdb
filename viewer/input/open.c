#include "viewer/input/open.h"

#include "viewer/base/files.h"
#include "viewer/base/progress.h"
#include "viewer/input/console-log.h"
#include "viewer/input/heaptrack.h"
#include "viewer/input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 64 * 1024, END_WAIT_US = G_USEC_PER_SEC, END_POLL_US = 10 * 1000 };

enum { PROGRESS_US = 100 * 1000 };

/* How much of what is not a capture is searched for a dump. A pipe may never end. */
enum { MAX_LOG_BYTES = 1 << 30, MAX_PIPED_LOG_BYTES = 64 << 20 };

static gboolean may_be_capture(int fd)
{
    guint8 start[MT_STREAM_HEADER_BYTES];
    gssize count = pread(fd, start, sizeof start, 0);
    MtCursor input = mt_cursor(start, MAX(count, 0));
    return mt_stream_read_header(&input) != -EPROTO;
}

static gboolean may_be_log(int fd)
{
    g_autoptr(MvUnpacker) unpacker = mv_unpacker_new(fd, NULL);
    return !unpacker && !may_be_capture(fd) && !mv_heaptrack_detect(fd);
}

/* Text mode changes the magic's first byte or its line end, which is what they are there for. */
static gboolean was_copied_as_text(int fd)
{
    char start[4 * MT_STREAM_HEADER_BYTES];
    g_autoptr(GString) narrow = g_string_new(NULL);
    for (gssize i = 0, count = pread(fd, start, sizeof start, 0); i < count; i++) {
        if (start[i])
            g_string_append_c(narrow, start[i]);
    }
    return g_regex_match_simple("^[^A-Za-z]{0,8}MTRACE[\r\n]", narrow->str, G_REGEX_RAW, 0);
}

static int refuse(const char *format, const char *path, GError **error)
{
    g_autofree char *name = g_filename_display_name(path);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, format, name);
    return -1;
}

static int refuse_large_log(const char *path, GError **error)
{
    return refuse(_("“%s” does not begin like a capture, and is too large for a console log: the "
                    "limit is 1 GiB, or 64 MiB through a pipe"),
                  path, error);
}

static int fail_to_read(const char *path, GError **error)
{
    mv_set_file_error(error, _("Could not read “%s”: %s"), path);
    return -1;
}

static int fail_to_unpack(GError *cause, const char *path, GError **error)
{
    g_autofree char *name = g_filename_display_name(path);
    g_set_error(error, cause->domain, cause->code, _("Could not read “%s”: %s"), name,
                cause->message);
    return -1;
}

/* Copies from `unpacker`, or from `pipe_fd` if that is NULL. Returns `fd`, or -1. */
static int copy_to(int fd, MvUnpacker *unpacker, int pipe_fd, const char *path, GError **error)
{
    MV_PROGRESS_SCOPE(_("Reading %s"), path);
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    for (guint64 copied = 0, limit = unpacker ? MAX_LOG_BYTES : MAX_PIPED_LOG_BYTES;;) {
        g_autoptr(GError) damage = NULL;
        gssize count = unpacker ? mv_unpacker_read(unpacker, buffer, COPY_BYTES, &damage)
                                : TEMP_FAILURE_RETRY(read(pipe_fd, buffer, COPY_BYTES));
        /* A capture shows by itself that it is cut off. A log could have lost its last dump. */
        if (damage)
            return copied && may_be_capture(fd) ? fd : fail_to_unpack(damage, path, error);
        if (count < 0 || !mv_write_all(fd, buffer, count))
            return fail_to_read(path, error);
        if (count == 0)
            return fd;
        copied += count;
        if (copied > limit && may_be_log(fd))
            return refuse_large_log(path, error);
        limit = copied > limit ? G_MAXUINT64 : limit;
    }
}

static int copy_to_scratch(MvUnpacker *unpacker, int pipe_fd, const char *path, GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    if (fd < 0 || copy_to(fd, unpacker, pipe_fd, path, error) >= 0)
        return fd;
    close(fd);
    return -1;
}

/* Each step borrows `fd`. It returns that if it has nothing to do, or else a new file, or -1. */
typedef int (*Step)(int fd, const char *path, GError **error);

static int drain_pipe(int fd, const char *path, GError **error)
{
    return lseek(fd, 0, SEEK_CUR) < 0 ? copy_to_scratch(NULL, fd, path, error) : fd;
}

/* heaptrack's files are huge and often cut off, so their reader unpacks them as it goes. */
static int unpack(int fd, const char *path, GError **error)
{
    if (may_be_capture(fd) || mv_heaptrack_detect(fd))
        return fd;
    g_autoptr(GError) damage = NULL;
    g_autoptr(MvUnpacker) unpacker = mv_unpacker_new(fd, &damage);
    if (damage)
        return fail_to_unpack(damage, path, error);
    return unpacker ? copy_to_scratch(unpacker, -1, path, error) : fd;
}

static int convert_heaptrack(int fd, const char *path, GError **error)
{
    return mv_heaptrack_detect(fd) ? mv_heaptrack_convert(fd, path, error) : fd;
}

static int save_dump(GBytes *dump, const char *path, GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    if (fd < 0 || mv_write_all(fd, g_bytes_get_data(dump, NULL), g_bytes_get_size(dump)))
        return fd;
    fail_to_read(path, error);
    close(fd);
    return -1;
}

static int extract_dump(int fd, const char *path, GError **error)
{
    struct stat status;
    if (may_be_capture(fd) || fstat(fd, &status) < 0)
        return fd;
    if (was_copied_as_text(fd)) {
        return refuse(_("“%s” is a capture that was copied in text mode, which damaged it. Copy it "
                        "again in binary mode and not through a terminal, or use “memtraced dump "
                        "--base64”"),
                      path, error);
    }
    if (status.st_size > MAX_LOG_BYTES)
        return refuse_large_log(path, error);
    g_autofree guint8 *buffer = g_malloc(COPY_BYTES);
    g_autoptr(MvConsoleLog) log = mv_console_log_new();
    for (off_t offset = 0, count;
         offset < status.st_size && (count = pread(fd, buffer, COPY_BYTES, offset)) > 0;
         offset += count)
        mv_console_log_feed(log, buffer, count);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) dump = mv_console_log_finish(log, &failure);
    if (!failure)
        return dump ? save_dump(dump, path, error) : fd;
    g_autofree char *name = g_filename_display_name(path);
    g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                               _("Could not read the dump in “%s”: "), name);
    return -1;
}

MvCapture *mv_capture_new_for_path(const char *path, GError **error)
{
    static const Step steps[] = { drain_pipe, unpack, convert_heaptrack, extract_dump };
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_to_read(path, error);
    for (gsize i = 0; fd >= 0 && i < G_N_ELEMENTS(steps); i++) {
        int next_fd = steps[i](fd, path, error);
        if (next_fd != fd)
            close(fd);
        fd = next_fd;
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
